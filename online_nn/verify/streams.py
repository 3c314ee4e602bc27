"""Every option of a recorded stream, from file to summary, against a replay in fractions."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from statistics import pvariance
from tempfile import TemporaryDirectory

import numpy as np
from attrs import frozen

from online_nn.catalog.scenario import Scenario
from online_nn.core.description import Table
from online_nn.results.trials import run_trials
from online_nn.simulation.runs import replay
from online_nn.verify.base import Check, Outcome

ROWS, WARMUP = 120, 30
Row = tuple[list[float], int]


@frozen
class Options:
    k: int | str = 1
    window: int | None = None
    weights: str = "uniform"
    costs: tuple[tuple[int, ...], ...] | None = None
    feature_weights: tuple[int, int] = (1, 1)
    scale: str = "none"
    delay: int = 0
    horizon: int = 0
    gaps: tuple[int, ...] = ()
    """The rows that lack a feature."""

    @property
    def lag(self) -> int:
        return self.delay + max(self.horizon, 1)

    @property
    def first(self) -> int:
        return WARMUP if self.scale == "standard" else self.lag


def _table() -> list[Row]:
    """Its second feature is narrow in the warm-up and wide later, so that a leak shows."""
    draws = np.random.default_rng(0).random((ROWS, 3))
    draws[:WARMUP, 1] /= 8
    return [([a, b], int(3 * c)) for a, b, c in draws.tolist()]


@contextmanager
def _scenario(o: Options) -> Iterator[Scenario]:
    lines = [f"{'' if n in o.gaps else a},{b},{y}" for n, ((a, b), y) in enumerate(_table())]
    data = {"file": "rows.csv", "label": "y", "skip_incomplete": True, "warmup": WARMUP}
    data |= {"scale": o.scale, "delay": o.delay, "horizon": o.horizon}
    learner = {"k": o.k, "window": o.window, "weights": o.weights, "costs": o.costs}
    with TemporaryDirectory() as folder:
        Path(folder, "rows.csv").write_text("\n".join(["a,b,y", *lines]))
        table = {"data": data, "learner": learner, "space": {"weights": o.feature_weights}}
        yield Scenario.from_table(table, Path(folder))


def _pairs(o: Options) -> list[Row]:
    table = _table()
    whole = [n for n in range(ROWS - o.horizon) if not {n, n + o.horizon} & set(o.gaps)]
    return [(table[n][0], table[n + o.horizon][1]) for n in whole]


def _predictions(o: Options) -> Iterator[int]:
    """What the manual's rules give, for each scored row."""
    pairs = _pairs(o)
    x = [list(map(Fraction, point)) for point, _ in pairs]
    spreads = map(pvariance, zip(*x[:WARMUP], strict=True)) if o.scale == "standard" else (1, 1)
    factors = [Fraction(w * w) / s for w, s in zip(o.feature_weights, spreads, strict=True)]
    for n in range(o.first, len(pairs)):
        known = n - o.lag + 1
        squares = {
            row: sum(f * (s - t) ** 2 for f, s, t in zip(factors, x[n], x[row], strict=True))
            for row in range(max(known - (o.window or known), 0), known)
        }
        schedules = {"log": max(int(math.log(known)), 1), "sqrt": math.isqrt(known)}
        k = schedules[o.k] if isinstance(o.k, str) else o.k
        votes: dict[int, float] = {}
        for row in sorted(squares, key=squares.__getitem__)[:k]:
            weight = 1 / math.sqrt(squares[row]) if o.weights == "distance" else 1
            votes[pairs[row][1]] = votes.get(pairs[row][1], 0) + weight
        costs = o.costs or 1 - np.eye(3, dtype=int)
        risks = {j: sum(v * costs[i][j] for i, v in votes.items()) for j in [*votes, 0, 1, 2]}
        yield min(risks, key=risks.__getitem__)


def _wrong_rounds(o: Options) -> Outcome:
    with _scenario(o) as scenario:
        traces = [scenario.trace()]
    if not o.gaps:
        points, labels = zip(*_table(), strict=True)
        timing: Table = {"delay": o.delay, "horizon": o.horizon, "warmup": WARMUP}
        metric: Table = {"weights": o.feature_weights, "scale": o.scale}
        traces.append(replay(points, labels, scenario.learner, **timing, **metric))
    right = list(zip(_predictions(o), (y for _, y in _pairs(o)[o.first :]), strict=True))
    wrong = 0
    for trace in traces:
        given = list(zip(trace.prediction[trace.first :], trace.label[trace.first :], strict=True))
        wrong += abs(len(given) - len(right)) + sum(map(tuple.__ne__, given, right))
    return Outcome(0, wrong)


def _summary(o: Options) -> Outcome:
    """How many of a summary's figures are not what counting gives."""
    with _scenario(o) as scenario:
        summary = run_trials(scenario)
    labels = [y for _, y in _pairs(o)]
    scored, leaders, counts = range(o.first, len(labels)), labels[:1], Counter(labels[:1])
    for label in labels[1:]:
        counts[label] += 1
        leaders.append(label if counts[label] > counts[leaders[-1]] else leaders[-1])
    wrong = [guess != labels[n] for n, guess in zip(scored, _predictions(o), strict=True)]
    late = wrong[len(wrong) // 2 :]
    figures = [
        (summary["mistakes"], [sum(wrong)]),
        (summary["mistake_rate"], sum(wrong) / len(wrong)),
        (summary["late_rate"], sum(late) / len(late)),
    ]
    for name, guesses in ("last_label", labels), ("majority", leaders):
        missed = sum(guesses[n - o.lag] != labels[n] for n in scored)
        figures.append((summary["baselines"][name]["mistakes"], missed))
    for entry in summary["classes"]:
        rounds = [w for n, w in zip(scored, wrong, strict=True) if labels[n] == entry["label"]]
        figures.append((entry["recall"], rounds.count(False) / len(rounds)))
    return Outcome(0, sum(given != right for given, right in figures))


_CASES = {
    "delay": ("labels that come late", Options(k=3, window=20, delay=5)),
    "horizon": ("the label three rows ahead", Options(horizon=3)),
    "horizon-gaps": ("the same, across skipped rows", Options(horizon=3, gaps=(7, 50, 51))),
    "scale": ("a scale fitted on the warm-up alone", Options(scale="standard")),
    "weighted-features": ("weighted features", Options(feature_weights=(1, 5))),
    "weighted-votes": ("votes weighted by 1/distance", Options(k=5, weights="distance")),
    "costs": ("unequal costs", Options(k=5, costs=((0, 1, 1), (4, 0, 4), (1, 2, 0)))),
    "k-log": ("k = ⌊ln n⌋", Options(k="log")),
    "k-sqrt": ("k = ⌊√n⌋", Options(k="sqrt")),
}
CHECKS = [
    *(
        Check(n, f"Wrong rounds: {say}", partial(_wrong_rounds, o))
        for n, (say, o) in _CASES.items()
    ),
    Check("summary", "Wrong figures: rates, baselines, recall", partial(_summary, Options())),
    Check("summary-delay", "The same, with late labels", partial(_summary, Options(delay=4))),
]
