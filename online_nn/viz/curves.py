"""The numbers behind the plots. A trial becomes a few hundred values, and its trace is let go.

Thinning picks rounds and never averages across them: a count that is drawn is the exact count.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
from attrs import define, evolve, field, frozen

from online_nn.catalog import kinds
from online_nn.core.errors import InputError, unknown
from online_nn.core.points import Array, Floats, Ints
from online_nn.results.diagnosis import Diagnosis
from online_nn.results.shapes import Asking
from online_nn.results.statistics import EXCESS_RISK, RATE, SQUARED_ERROR, Shown, listed
from online_nn.simulation.trace import Trace
from online_nn.theory.growth import student, totals
from online_nn.viz.guides import Guide, guides_of
from online_nn.viz.style import literal

SAMPLE = 501
"""A median distance is of at most this many rounds."""
BANDS = {"interval": "95% interval", "spread": "middle 80%", "none": ""}
DIAGNOSED = frozenset({"rolling", "by-age", "by-distance", "confusion"})

Values = tuple[Array, Array]


@lru_cache(8)
def drawn_rounds(steps: int) -> Ints:
    """Every round of a short run; of a long one, enough for a log axis and for a linear one."""
    spaced = 10 ** (np.arange(100 * np.log10(steps)) / 100)
    return np.unique(np.rint(np.append(spaced, np.linspace(1, steps, 500))).astype(np.int64))


def _mistakes(trace: Trace, n: Ints) -> Values | None:
    if trace.task == "regression":
        return None
    stretches = np.split(trace.mistake[trace.first :], n[:-1])
    return n, np.cumsum([np.count_nonzero(stretch) for stretch in stretches])


def _tail(trace: Trace, n: Ints) -> Values | None:
    from online_nn.theory.growth import tail_supremum

    return None if trace.task == "regression" else (n, tail_supremum(trace, n))


def _mean(statistic: Shown, trace: Trace, n: Ints) -> Values | None:
    values = statistic.values(trace)
    return None if values is None else (n, totals(values, trace.first, n) / n)


def _memory(trace: Trace, n: Ints) -> Values | None:
    return (n, trace.memory[trace.first - 1 + n]) if trace.memory[-1] >= 0 else None


def _hits(trace: Trace, n: Ints) -> Values | None:
    """How many rows have at least h hits."""
    at_least = np.append(np.bincount(trace.hits)[::-1].cumsum()[::-1], 0)
    h = np.append(0, n)
    return (h, at_least[np.minimum(h, len(at_least) - 1)]) if at_least[1] else None


def _stretches(trace: Trace) -> tuple[Floats, list[Floats]]:
    """Eight stretches of rounds to a decade: the middle of each, and log₁₀ of its distances."""
    count = round(8 * np.log10(trace.steps + 1)) + 1
    bounds = np.unique(np.geomspace(1, trace.steps + 1, count).round().astype(int))
    starts, stops = bounds[:-1], bounds[1:]
    # One round at random from each equal part: a fixed stride could fall in step with a cycle.
    rng, samples = np.random.default_rng(0), []
    for start, stop in zip(starts, stops, strict=True):
        edges = np.linspace(start, stop, min(stop - start, SAMPLE) + 1).round().astype(int)
        samples.append(rng.integers(edges[:-1], edges[1:]))
    logs = _log_distance(trace, trace.first - 1 + np.concatenate(samples)) / np.log(10)
    return (starts + stops - 1) / 2, np.split(logs, np.cumsum(list(map(len, samples)))[:-1])


def _log_distance(trace: Trace, rows: Ints) -> Floats:
    """`trace.log_distance[rows]`, without working out all the others."""
    if "log_distance" in vars(trace):
        return trace.log_distance[rows]
    near, count = trace.neighbor[rows], len(rows)
    kept = np.append(rows, near)
    pairs = evolve(
        trace,
        points=trace.points[kept],
        label=trace.label[kept],
        neighbor=np.append(np.where(near < 0, -1, count + np.arange(count)), np.full(count, -1)),
        exact={i: trace.exact[row] for i, row in enumerate(kept.tolist()) if row in trace.exact},
    )
    return pairs.log_distance[:count]


def _distances(trace: Trace) -> Iterator[tuple[str, Values]]:
    """log₁₀ of the median distance above 0; and the share at 0, which has no logarithm."""
    middles, stretches = _stretches(trace)
    repeats = np.array([np.isneginf(logs).mean() for logs in stretches])
    apart = [logs[np.isfinite(logs)] for logs in stretches]
    medians = np.array([np.median(logs) if len(logs) else np.nan for logs in apart])
    if repeats.any() or not np.isnan(medians).all():
        yield from (("distance", (middles, medians)), ("repeats", (middles, repeats)))


class Measure(NamedTuple):
    """What a panel shows."""

    values: Callable[[Trace, Ints], Values | None]
    """None for a trace that does not have it."""
    y: str
    caption: str
    absent: str
    x: str = "Round $n$"
    whole: bool = False
    least: float = 0

    @classmethod
    def of(cls, statistic: Shown, y: str, least: float = 0) -> Measure:
        return cls(partial(_mean, statistic), y, statistic.caption, statistic.absent, least=least)


_NEIGHBORS = "The learner names no neighbor"
MEASURES = {
    "mistakes": Measure(
        _mistakes,
        "Mistakes so far",
        "The number of mistakes in the first n rounds.",
        RATE.absent,
        whole=True,
    ),
    "rate": Measure.of(RATE, "Mistake rate so far"),
    "tail": Measure(
        _tail,
        "Highest rate to come",
        "Each trial's highest mistake rate from round n to the end of the run (the tail supremum).",
        RATE.absent,
    ),
    "error": Measure.of(SQUARED_ERROR, "Mean squared error"),
    "excess": Measure.of(EXCESS_RISK, "Mean excess risk"),
    "distance": Measure(
        lambda trace, n: None,  # It comes with a second series: see `_distances`.
        "Neighbor distance",
        "The median distance to the nearest neighbor in each stretch of rounds, repeats aside.",
        _NEIGHBORS,
        least=-np.inf,
    ),
    "hits": Measure(
        _hits,
        r"Rows with $\geq h$ hits",
        "How many rows were the nearest neighbor in at least h rounds.",
        _NEIGHBORS,
        x="Hits $h$",
        whole=True,
    ),
    "memory": Measure(
        _memory,
        "Rows in memory",
        "How many rows the learner held in round n.",
        "The learner does not give its size",
        whole=True,
    ),
}


def measure_of(name: str) -> Measure:
    """Any other name is that of a statistic which the scenario lists."""
    return MEASURES.get(name) or Measure.of(listed(name), literal(f"Mean {name}"), -np.inf)


@frozen(eq=False)
class Bundle:
    """One measure, with a row of `values` for each trial."""

    x: Array
    values: Floats
    least: float = -np.inf
    most: Array | float = np.inf
    """What no value can pass, and so no band does."""

    def _known(self) -> np.ma.MaskedArray:
        return np.ma.masked_invalid(self.values)

    @property
    def mean(self) -> Floats:
        """Over the trials that have a finite value; NaN where none has."""
        return np.asarray(self._known().mean(axis=0).filled(np.nan))

    def band(self, kind: str) -> tuple[Floats, Floats] | None:
        """The lower and upper edges, from the trials alone: rounds are not independent."""
        if kind not in BANDS:
            raise unknown("band", kind, BANDS)
        if len(self.values) < 2 or kind == "none":
            return None
        known, (low, high) = self._known(), np.full((2, len(self.x)), np.nan)
        count = known.count(axis=0)
        known, enough = known[:, count > 1], count > 1
        if kind == "interval":
            error = known.std(axis=0, ddof=1).filled(0) / np.sqrt(count[enough])
            half, mean = student(count[enough] - 1) * error, self.mean[enough]
            low[enough], high[enough] = mean - half, mean + half
        elif enough.any():
            low[enough], high[enough] = np.nanquantile(known.filled(np.nan), [0.1, 0.9], axis=0)
        return np.maximum(low, self.least), np.minimum(high, self.most)


@define(eq=False)
class Curves:
    """The measures of one run. As in its summary, a partial trial counts only if it is alone."""

    name: str
    measures: Sequence[str] | None = None
    """By default every one, but for the excess risk where it is the mistake rate."""
    trials: int = 0
    steps: int = 0
    partial: bool = False
    forgets: bool = False
    diagnosis: Diagnosis | None = None
    """Of the first trial, if it is of a recorded stream."""
    ask_curve: Sequence[Asking] = ()
    guides: Sequence[Guide] = ()
    _setting: object = None
    _rows: dict[str, list[Values]] = field(factory=dict)

    @classmethod
    def of(
        cls, traces: Iterable[Trace], name: str = "", measures: Sequence[str] | None = None
    ) -> Curves:
        """Measure the trials of one run, holding one at a time."""
        run = cls(name, measures)
        for trace in traces:
            run.add(trace)
            del trace  # Before the next one is made.
        if not run.trials:
            raise InputError("There is no trace to plot.")
        return run

    def add(self, trace: Trace) -> None:
        if not isinstance(trace, Trace):
            raise InputError(f"A trial is a Trace, not {trace!r:.60}.")
        if self.trials and trace.partial:
            return
        if self.partial:
            self.trials, self._rows = 0, {}
        if self.trials and self._setting != _setting(trace):
            raise InputError(
                "These traces differ in setting or length, so they are not trials of one run. "
                'To overlay them, pass a dict: {"a": first, "b": second}.'
            )
        self.trials, self.steps, self.partial = self.trials + 1, trace.steps, trace.partial
        self._setting = _setting(trace)
        wanted = self.measures is None or not DIAGNOSED.isdisjoint(self.measures)
        if trace.process is None and trace.steps and self.trials == 1 and wanted:
            self.diagnosis = Diagnosis()
            self.diagnosis.add(trace)
        if trace.steps and (self.trials == 1 or "gave_up" in trace.log):
            self.guides = guides_of(trace, drawn_rounds(trace.steps))
        if trace.steps:
            self.forgets |= (
                0 <= trace.memory[-1] < trace.lateness.known_before(np.array(len(trace) - 1))
            )
            for measure, values in _measured(trace, self.measures):
                self._rows.setdefault(measure, []).append(values)

    @cached_property
    def series(self) -> dict[str, Bundle]:
        """Ask once every trial is added."""
        series = {}
        for measure, trials in self._rows.items():
            x, least = trials[0][0], measure_of(measure).least
            most = x if measure == "mistakes" else 1.0 if measure == "rate" else np.inf
            series[measure] = Bundle(x, np.array([y for _, y in trials], float), least, most)
        return series


def _measured(trace: Trace, measures: Sequence[str] | None) -> Iterator[tuple[str, Values]]:
    if measures is None:
        measures = [name for name in MEASURES if name != "excess" or trace.truth is not None]
        measures += trace.statistics
    for measure in measures:
        if measure == "distance":
            yield from _distances(trace)
        elif values := measure_of(measure).values(trace, drawn_rounds(trace.steps)):
            yield measure, values


def _setting(trace: Trace) -> list[object]:
    parts = (kinds.describe(key, getattr(trace, key)) for key in ("process", "target", "learner"))
    return [*parts, trace.steps, trace.points.shape[1:], getattr(trace.space, "metric", None)]
