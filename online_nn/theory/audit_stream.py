"""A recorded stream against shuffles of its own rows.

If the order does not matter (the rows are exchangeable, as i.i.d. rows are), the recorded order is
one more shuffle, and its rank among them is uniform. That holds however the rounds of one replay
depend on each other.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from attrs import asdict, evolve, frozen

from online_nn.catalog.scenario import Scenario
from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.points import Block, Floats, Ints
from online_nn.core.text import aligned
from online_nn.data import as_stream
from online_nn.data.arrays import Tabular
from online_nn.simulation.runs import replay
from online_nn.spaces import Cube, Torus
from online_nn.theory.margins import distances

DELTAS = (0.01, 0.03, 0.1, 0.3)
CENTERS, FOLLOWING = 256, 8
_TESTS = 3
MOST_SHUFFLES = 100_000


@frozen
class Comparison:
    """One statistic, of the recorded order and of each shuffle."""

    name: str
    recorded: float
    shuffled: Floats

    @property
    def p_value(self) -> float:
        """Two-sided, and multiplied by the number of statistics that are tested."""
        sides = self.shuffled >= self.recorded, self.shuffled <= self.recorded
        beyond = min(int(side.sum()) for side in sides)
        return min(2 * _TESTS * (beyond + 1) / (len(self.shuffled) + 1), 1)

    @property
    def usual(self) -> tuple[float, float, float]:
        """The shuffles' 2.5th, 50th and 97.5th percentiles."""
        low, middle, high = np.quantile(self.shuffled, (0.025, 0.5, 0.975)).tolist()
        return low, middle, high

    @property
    def cells(self) -> list[str]:
        low, middle, high = self.usual
        return [f"{self.recorded:.4g}", f"{middle:.4g} ({low:.4g} to {high:.4g})"]

    def to_dict(self) -> Table:
        usual = dict(zip(("low", "median", "high"), self.usual, strict=True))
        return {"name": self.name, "recorded": self.recorded, "shuffled": usual}


@frozen
class StreamAudit:
    """Rows whose order does not matter are refuted with chance at most `level`."""

    name: str
    level: float
    rows: int
    """How many were audited, from the first on."""
    all_rows: int
    shuffles: int
    seed: int
    tests: list[Comparison]
    concentration: dict[float, Comparison]
    """By δ: how often the rows just after a row lie in the ball about it that holds δ of all."""

    @property
    def refuted(self) -> bool:
        return any(test.p_value <= self.level for test in self.tests)

    @property
    def result(self) -> str:
        return "refuted" if self.refuted else "not refuted"

    def to_dict(self) -> Table:
        tests = [test.to_dict() | {"p_value": test.p_value} for test in self.tests]
        curve = [{"delta": delta} | c.to_dict() for delta, c in self.concentration.items()]
        parts = {"tests": tests, "concentration": curve}
        return {"kind": "stream", "result": self.result} | asdict(self, recurse=False) | parts

    def __str__(self) -> str:
        rows = f"the first {self.rows:,} of {self.all_rows:,} rows (--steps takes more)"
        rows = rows if self.rows < self.all_rows else f"all {self.rows:,} rows"
        heads = ["recorded", "shuffled (middle 95%)"]
        tests = [
            [
                t.name,
                *t.cells,
                f"{t.p_value:.3g}",
                ("not " if t.p_value > self.level else "") + "refuted",
            ]
            for t in self.tests
        ]
        curve = [[f"{delta:g}", *c.cells] for delta, c in self.concentration.items()]
        return "\n".join(
            [
                f"{self.name}: {self.result}",
                "  Claim: the order of the rows does not matter, as for i.i.d. rows.",
                f"  The chance of a false alarm is at most {self.level:g}.",
                "",
                f"Against {self.shuffles:,} shuffles of {rows}",
                *aligned([["", *heads, "p", ""], *tests], "  "),
                "",
                "Concentration: the share of the next rows in a ball that holds δ of all rows",
                *aligned([["δ", *heads], *curve], "  "),
            ]
        )


def audit_stream(
    scenario: Scenario,
    given: tuple[Tabular, Tabular] | None,
    level: float,
    steps: int | None,
    shuffles: int | None,
    progress: Callable[[float], None],
) -> StreamAudit:
    """Audit the scenario's data, or else the `given` X and y."""
    task, space = getattr(scenario.learner, "task", ""), scenario.space or Cube()
    if not isinstance(space, Cube):
        raise InputError("Recorded data lies in R^d: its [space] takes metric and weights alone.")
    timing: Table
    if scenario.data:
        if (when := scenario.data.timing).by_the_clock:
            raise InputError("An audit shuffles the rows, so its delay is a number of them.")
        stream, timing = (
            scenario.data.pairs(task),
            {"scale": when.scale, "warmup": when.warmup, "delay": when.lag},
        )
        if stream.filled is not None and stream.filled.any():
            raise InputError(
                "A filled gap copies an earlier row, which an audit would take for order in the "
                "data. Pass --skip-incomplete in place of --fill-gaps."
            )
    elif given:
        stream, timing = as_stream(*given, numeric_label=task == "regression"), {}
    else:
        raise InputError("The scenario has neither a process nor data to audit.")
    shuffles = _enough(shuffles, level)
    dim, all_rows = stream.points.shape[1], len(stream.labels)
    quick = (
        max(min(40_000 // dim, 10_000), 1000) + timing.get("delay", 0) + timing.get("warmup", 100)
    )
    rows = min(all_rows, steps + 1 if steps else min(quick, (scenario.steps or quick) + 1))
    stream = evolve(stream.take(np.arange(rows)), times=None, label_times=None)
    space = space.replace(dim=dim, categories=stream.categories)
    timing |= {"space": space, "seed": scenario.seed}

    def scores(order: Ints) -> list[float]:
        trace = replay(stream.take(order), None, scenario.learner, **timing)
        distance = trace.distance[trace.neighbor >= 0]
        return [float(trace.loss.sum() / trace.steps), float((distance / len(distance)).sum())]

    # Not the bare seed, with which a user may have drawn or shuffled these very rows.
    rng, recorded = np.random.default_rng(scenario.seed).spawn(1)[0], scores(np.arange(rows))
    crowding = _Crowding(stream.points, space, timing.get("scale") == "standard", rng)
    results = [recorded + crowding(np.arange(rows))]
    for done in range(1, shuffles + 1):
        order = rng.permutation(rows)
        results.append(scores(order) + crowding(order))
        progress(done / shuffles)
    names = ["mean squared error" if task == "regression" else "mistake rate"]
    names += ["mean neighbor distance", "rank of the next rows", *["share"] * len(DELTAS)]
    compared = [
        Comparison(name, float(column[0]), column[1:])
        for name, column in zip(names, np.array(results).T, strict=True)
    ]
    concentration = dict(zip(DELTAS, compared[_TESTS:], strict=True))
    counts = rows, all_rows, shuffles, scenario.seed
    return StreamAudit(scenario.name, level, *counts, compared[:_TESTS], concentration)


def _enough(shuffles: int | None, level: float) -> int:
    least = math.ceil(2 * _TESTS / level) - 1
    if least > MOST_SHUFFLES:
        raise InputError(f"A level of {level:g} needs {least:,} shuffles. Use 0.0001 or more.")
    if shuffles is not None and shuffles < least:
        raise InputError(
            f"{shuffles:,} shuffles can refute nothing at level {level:g}. Use {least:,} or more "
            "trials, or a higher level."
        )
    return shuffles or max(least, 199)


class _Crowding:
    """Balls about rows that are picked at random, without regard to the order.

    A ball's measure is the share of the other rows that it holds. The rows that come just after
    its center score it.
    """

    def __init__(self, x: Floats, space: Cube, standard: bool, rng: np.random.Generator) -> None:
        if standard and not isinstance(space, Torus):
            x = x / abs(x).max(axis=0).clip(1e-290)
            x = x / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
        rows = len(x)
        self.centers = rng.permutation(rows)[: min(CENTERS, max(2**23 // rows, 8))]
        self.gaps = distances(space, Block(x[self.centers]), Block(x))
        self.ranked = np.sort(self.gaps, axis=1)[:, 1:]

    def __call__(self, order: Ints) -> list[float]:
        place, rows = np.empty_like(order), len(order)
        place[order] = np.arange(rows)
        nearer, within = [], []
        for at, gaps, ranked in zip(place[self.centers], self.gaps, self.ranked, strict=True):
            following = gaps[order[at + 1 : at + 1 + FOLLOWING]]
            nearer.append(ranked.searchsorted(following))
            within.append(ranked.searchsorted(following, side="right"))
        low, high = np.concatenate(nearer), np.concatenate(within)
        rank = (low.sum() + high.sum()) / (2 * (rows - 1) * len(low))
        return [float(rank), *(float(np.mean(high <= delta * (rows - 1))) for delta in DELTAS)]
