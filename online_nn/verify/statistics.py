"""Known answers on noise, regression, dimension, bounded memory and the risk minimizers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from online_nn.core.points import Floats
from online_nn.learners import KNN, FiniteERM, RectangleERM, ThresholdERM
from online_nn.processes import IID, Adversary, NoiseSorter, Process, Smoothed
from online_nn.processes.threshold_laws import (
    SHRINKAGE,
    harmonic,
    threshold_mistakes,
    threshold_rate,
)
from online_nn.simulation.runs import simulate
from online_nn.spaces import Cube
from online_nn.targets import Ball, Constant, Halfspace, Linear, Threshold, Tsybakov
from online_nn.theory.dimension import intrinsic_dimension
from online_nn.theory.pac import risk_bound
from online_nn.theory.predictions import cover_hart
from online_nn.verify.base import SLOPE, Check, Outcome, mean_of, trials

NOISY = Threshold(noise=Fraction(1, 5))
NOISE = float(NOISY.noise)


def _late_rates(count: int, *setting: Any, **options: Any) -> Iterator[float]:
    return (trace.late_rate for trace in trials(count, *setting, **options))


# Noise.


def _fixed_k(k: int) -> Outcome:
    rates = _late_rates(2, IID(), NOISY, KNN(k), steps=100_000)
    return mean_of(rates, cover_hart(NOISE, k), sd=0.0026)


def _bayes_risk(process: Process, steps: int, count: int) -> Outcome:
    rates = _late_rates(count, process, NOISY, KNN("sqrt"), steps=steps)
    return mean_of(rates, NOISE, sd=math.sqrt(NOISE * (1 - NOISE) / (steps / 2)), bias=0.005)


def _smoothed_noise() -> Outcome:
    return mean_of(_late_rates(2, Smoothed(0.01), NOISY, steps=20_000), 0.63, sd=0.007, bias=0.005)


def _sorter(k: int | str, predicted: float) -> Outcome:
    trace = simulate(NoiseSorter(), Constant(noise=NOISY.noise), KNN(k), steps=20_000)
    return mean_of([trace.mistake_rate], predicted, sd=0.004, bias=0.005)


def _regression_noise() -> Outcome:
    """Each label has the variance s², and so has 1-NN's guess."""
    runs = trials(4, IID(), Linear(noise=Fraction(1, 2)), steps=5000)
    return mean_of((float(trace.loss[1:].mean()) for trace in runs), 2 / 4, sd=0.014)


# Rates.


def _radius() -> Outcome:
    """The disc out to the 5th of n points has an area of law Beta(5, n - 4)."""

    def measured(trial: int) -> float:
        trace, learner = simulate(IID(), Ball(), steps=999, trial=trial), KNN().start(dim=2)
        learner.learn_many(trace.points, trace.label)
        return learner.nearest((0.5, 0.5), 5)[4].distance

    log_mean = math.lgamma(5.5) - math.lgamma(5) + math.lgamma(1001) - math.lgamma(1001.5)
    return mean_of(map(measured, range(500)), math.exp(log_mean) / math.sqrt(math.pi), sd=0.0088)


def _squared_error(dim: int, rows: int, probes: int, trial: int) -> float:
    """That of k = n^(2/(2+d)) after these rows, at fresh points. It skips the votes on the way."""
    space = Cube(dim)
    data = simulate(IID(), Linear(noise=Fraction(1)), steps=rows + probes, trial=trial, space=space)
    points = list(map(tuple, data.points.tolist()))
    learner = KNN(f"n^(2/{2 + dim})", task="regression").start(space)
    for point, label in zip(points[:rows], data.label[:rows].tolist(), strict=True):
        learner.learn(point, label)
    return float(np.mean([(learner.predict(x) - x[0]) ** 2 for x in points[rows:]]))


def _regression(dim: int) -> Outcome:
    early, late = (
        np.mean([_squared_error(dim, rows, probes, trial) for trial in range(count)])
        for rows, probes, count in ((300, 20, 40), (30_000, 200, 3))
    )
    return Outcome(-2 / (2 + dim), math.log(late / early) / math.log(100), SLOPE)


def _tsybakov() -> Outcome:
    def late_excess(steps: int, count: int) -> float:
        runs = trials(count, IID(), Tsybakov(), KNN("sqrt"), steps=steps, space=Cube(2))
        return float(np.mean([np.asarray(trace.excess)[steps // 2 :] for trace in runs]))

    return Outcome(-1 / 2, math.log(late_excess(8000, 12) / late_excess(200, 120), 40), SLOPE, "≤")


def _growth(
    predicted: float, count: int, *setting: Any, steps: int = 30_000, **options: Any
) -> Outcome:
    """The exponent g of M_N ~ N^g over the last decade.

    A bias of 0.02 allows for a constant in M_N that is 5% of the count at the decade's start.
    """
    exponents = (
        math.log10(trace.mistakes / trace.cumulative_mistakes[steps // 10])
        for trace in trials(count, *setting, steps=steps, **options)
    )
    return mean_of(exponents, predicted, bias=0.02)


def _weighted_away() -> Outcome:
    """With all weight on x₁, the count is that of the line."""
    runs = trials(
        60, IID(), Threshold(), steps=1000, space=Cube(3, weights=tuple(map(Fraction, (1, 0, 0))))
    )
    return mean_of((trace.mistakes for trace in runs), threshold_mistakes(1000), sd=1.15)


def _sheet_dimension() -> Outcome:
    """The estimate has to round to the dimension."""
    trace = simulate(IID(sheet=2), Threshold(), steps=2000, space=Cube(20))
    return Outcome(2, intrinsic_dimension(trace) or 0, 0.5)


def _growth_with_sigma() -> Outcome:
    """A heuristic: correct rounds teach little, so N rounds act as N/σ i.i.d. ones: √(N/σ)."""
    mild, harsh = (
        np.mean([trace.mistakes for trace in trials(3, Smoothed(sigma), Ball(), steps=10_000)])
        for sigma in (0.1, 0.01)
    )
    return Outcome(0.5, math.log10(harsh / mild), SLOPE)


# Bounded memory.


def _floor(memory: str, count: int, steps: int, sd: float, m: int = 10) -> Outcome:
    learner = KNN(window=m) if memory == "window" else KNN(reservoir=m)
    rates = _late_rates(count, IID(), Threshold(), learner, steps=steps)
    return mean_of(rates, threshold_rate(m), sd=sd)


def _reservoir_ages(size: int = 10, rows: int = 200) -> Outcome:
    """Each row so far is as likely as any other to be the neighbor. A window keeps the latest."""
    runs = trials(300, IID(), Constant(), KNN(reservoir=size), steps=rows)
    return mean_of((trace.neighbor[-1] / (rows - 1) for trace in runs), 0.5, sd=12**-0.5)


def _only_mistakes(since: int, predicted: float, sd: float) -> Outcome:
    runs = trials(200, IID(), Threshold(), KNN(keep="mistakes"), steps=10_000)
    counts = (trace.mistakes - trace.cumulative_mistakes[since] for trace in runs)
    return mean_of(counts, predicted, sd=sd, error=0.02)


# Risk minimizers.


def _pac_threshold(rows: int = 60, delta: float = 0.2) -> Outcome:
    """The risk is the gap from 1/2 to the least 1, so the bound fails with chance (1 - ε)^n ≈ δ."""
    bound = risk_bound(ThresholdERM(), rows, delta)

    def fails(x: Floats) -> bool:
        learner = ThresholdERM().start(Cube(1))
        for c in x.tolist():
            learner.learn(c, int(c >= 0.5))
        return bool(learner.predict(0.5 + bound) == 0)

    samples = np.random.default_rng(0).random((600, rows))
    return mean_of(map(fails, samples), delta, sd=math.sqrt(delta * (1 - delta)), bias=0.005)


def _pac_rectangle(steps: int = 60) -> Outcome:
    """On the line, the j-th 1 widens the box with chance min(2/j, 1). Row 0 is free."""
    ways = [math.comb(steps + 1, ones) * (2 * harmonic(ones) - 1) for ones in range(1, steps + 2)]
    runs = trials(300, IID(), Threshold(), RectangleERM(), steps=steps)
    return mean_of((t.mistakes for t in runs), sum(ways) / 2 ** (steps + 1) - 0.5, sd=1.7)


def _pac_finite() -> Outcome:
    """Of the five tenths below 1/2, each costs a mistake if it is hit before those above it."""
    runs = trials(300, IID(), Threshold(), FiniteERM(), steps=100)
    return mean_of((trace.mistakes for trace in runs), harmonic(5) - 0.5, sd=1)


def _erm_defeated() -> Outcome:
    return Outcome(1000, simulate(Adversary(), Threshold(), ThresholdERM(), steps=1000).mistakes)


_ROWS: list[tuple[str, str, Any]] = [
    ("cover-hart", "iid, noise 0.2, 1-NN: late rate", partial(_fixed_k, 1)),
    *((f"noise-k{k}", f"iid, noise 0.2, k = {k}: late rate", partial(_fixed_k, k)) for k in (3, 5)),
    ("stone", "iid, noise 0.2, k = √n: the Bayes risk", partial(_bayes_risk, IID(), 20_000, 3)),
    ("smoothed-noise", "σ = 0.01, noise 0.2, 1-NN: above twice Bayes", _smoothed_noise),
    (
        "smoothed-noise-sqrt",
        "σ = 0.01, noise 0.2, k = √n: the Bayes risk",
        partial(_bayes_risk, Smoothed(0.01), 4000, 1),
    ),
    ("noise-sorter", "noise-sorter, noise 0.2, 1-NN: rate", partial(_sorter, 1, 0.8)),
    ("noise-sorter-sqrt", "noise-sorter, noise 0.2, k = √n: rate", partial(_sorter, "sqrt", 0.73)),
    ("regression-noise", "regression, noise 0.5, 1-NN: squared error 2s²", _regression_noise),
    ("neighbor-radius", "from the square's center to the 5th of 1,000", _radius),
    *(
        (f"regression-d{d}", f"regression, d = {d}: slope -2/(2+d)", partial(_regression, d))
        for d in (1, 2, 3)
    ),
    ("tsybakov", "β = 1, d = 2: slope of excess risk, -(β+1)/(2+d)", _tsybakov),
    (
        "curse-of-dimension",
        "halfspace, d = 6: M_N grows as N^(1-1/d)",
        partial(_growth, 5 / 6, 6, IID(), Halfspace(), space=Cube(6)),
    ),
    (
        "sheet",
        "a 2-D sheet in R^20: M_N grows as √N",
        partial(_growth, 1 / 2, 12, IID(sheet=2), Threshold(), steps=10_000, space=Cube(20)),
    ),
    ("sheet-dimension", "a 2-D sheet in R^20: estimated dimension", _sheet_dimension),
    (
        "irrelevant-features",
        "threshold, 2 idle features: M_N grows as N^(2/3)",
        partial(_growth, 2 / 3, 20, IID(), Threshold(), space=Cube(3)),
    ),
    ("feature-weights", "the same, weighted 0: mistakes as on the line", _weighted_away),
    ("window", "window of 10: late rate", partial(_floor, "window", 5, 100_000, 0.0011)),
    ("reservoir", "reservoir of 10: late rate", partial(_floor, "reservoir", 500, 500, 0.036)),
    ("reservoir-ages", "reservoir: the neighbor's place in the past", _reservoir_ages),
    ("mistakes-only", "memory of mistakes: M_N at 10,000", partial(_only_mistakes, 0, 7.33, 1.35)),
    (
        "mistakes-only-growth",
        "the same, after round 100: 0.888·ln(N/100)",
        partial(_only_mistakes, 100, math.log(100) / SHRINKAGE, 1.2),
    ),
    ("growth-with-sigma", "smoothed, disc: M_N grows as (1/σ)^(1/2)", _growth_with_sigma),
    ("pac-threshold", "erm-threshold: share of runs past the bound, δ", _pac_threshold),
    ("pac-rectangle", "erm-rectangle: mistakes on the line in 60 rounds", _pac_rectangle),
    ("pac-finite", "erm-finite: mistakes, H_5 - 1/2", _pac_finite),
    ("erm-adversary", "adversary, erm-threshold: mistakes in 1,000", _erm_defeated),
]
CHECKS = [Check(*row) for row in _ROWS]
