"""Known answers for noiseless 1-NN: closed forms, and means of thousands of reference runs.

Each row states the standard deviation of one run, and for a simulated answer its standard error.
"""

from __future__ import annotations

import math
from typing import Any

from online_nn import processes as p
from online_nn.core.description import Table
from online_nn.learners import KNN, Capped
from online_nn.learners.base import AnyLearner
from online_nn.processes import Process
from online_nn.processes.threshold_laws import SHRINKAGE, harmonic, threshold_mistakes
from online_nn.simulation.runs import simulate
from online_nn.spaces import Cube, Space, Sphere
from online_nn.targets import Ball, Constant, FatCantor, Rational, Target, Threshold
from online_nn.theory.predictions import FAT_CANTOR, surface_mistakes
from online_nn.verify.base import Check, Outcome, mean_of, trials

N = 10_000
_ROUNDED = 0.005  # A reference mean is given to two decimals.


def _mistakes(
    name: str,
    claim: str,
    setting: tuple[Process, Target],
    predicted: float,
    count: int,
    steps: int = N,
    space: Space | None = None,
    **doubt: Any,
) -> Check:
    def measure() -> Outcome:
        runs = trials(count, *setting, steps=steps, space=space)
        return mean_of((trace.mistakes for trace in runs), predicted, **doubt)

    return Check(name, f"Mistakes: {claim}", measure)


def _threshold(
    name: str, claim: str, process: Process, predicted: float, sd: float, count: int, runs: int = 0
) -> Check:
    """`runs` is the number behind a simulated answer."""
    doubt: Table = {"error": sd / math.sqrt(runs), "bias": _ROUNDED} if runs else {}
    return _mistakes(name, claim, (process, Threshold()), predicted, count, sd=sd, **doubt)


def _sticky_mistakes(stay: float) -> float:
    """Only the K fresh draws can be mistakes. This is the mean of H_(K+1)/2, for large N."""
    return (harmonic(N) + math.log(1 - stay) + 1 / ((N + 1) * (1 - stay))) / 2


def _alpha_slope() -> Outcome:
    runs = trials(60, p.UniformlyDominated(0.25), Threshold(), steps=N)
    slopes = (trace.mistake[101:].sum() / math.log(N / 100) for trace in runs)
    return mean_of(slopes, 1 / (SHRINKAGE * 0.25), sd=0.46)


def _fractional_tries() -> Outcome:
    """Half of the line is wrong. One try finds it half the time, and two do three times in four."""
    runs = trials(1000, p.Smoothed("2/3"), Threshold(), steps=1)
    return mean_of((trace.mistakes for trace in runs), 5 / 8, sd=math.sqrt(15) / 8)


def _hits(row: int) -> Check:
    def measure() -> Outcome:
        runs = trials(300, p.IID(), Constant(), steps=1000, space=Cube(2))
        return mean_of((trace.hits[row] for trace in runs), harmonic(1000) - harmonic(row))

    return Check(f"hits-{row}", f"Hits on row {row} in 1,000 rounds: H_N - H_i", measure)


def _blanchard(name: str, learner: AnyLearner, steps: int, predicted: float, sd: float) -> Check:
    """The reference is one run too, with the same deviation. The capped rule's count has none."""

    def measure() -> Outcome:
        rate = simulate(p.Blanchard(), Rational(), learner, steps=steps).mistake_rate
        return mean_of([rate], predicted, sd=sd, error=sd)

    return Check(
        f"blanchard-{name}-{steps}", f"Rate: {name} on the rationals, N = {steps:,}", measure
    )


_IID = threshold_mistakes(N)
_DISC, _BALL = Ball((0.5, 0.5), 0.3), Ball((0.5, 0.5, 0.5), 0.3)
_CANTOR = FatCantor(depth=24)  # Further stages are finer than these runs can see.

CHECKS = [
    _threshold("iid", "i.i.d. on a threshold, H_(N+1)/2", p.IID(), _IID, 1.25, 800),
    _threshold("smoothed-1", "smoothed, σ = 1", p.Smoothed(1), _IID, 1.25, 300),
    Check("smoothed-tries", "Mistake chance in round 1 at σ = 2/3: 1.5 tries", _fractional_tries),
    _threshold("smoothed-0.1", "smoothed, σ = 0.1", p.Smoothed(0.1), 8.82, 1.4, 300, 8000),
    _threshold("smoothed-0.01", "smoothed, σ = 0.01", p.Smoothed(0.01), 11.46, 1.6, 300, 8000),
    *(
        _threshold(
            f"dominated-{a}",
            f"uniformly dominated, α = {a}",
            p.UniformlyDominated(a),
            mean,
            sd,
            count,
            8000,
        )
        for a, mean, sd, count in [
            (0.5, 13.93, 1.8, 200),
            (0.25, 27.25, 2.3, 100),
            (0.1, 61.69, 3.5, 80),
        ]
    ),
    Check("dominated-growth", "Mistakes per ln N: 1/(1.126·α) at α = 0.25", _alpha_slope),
    _mistakes(
        "budgeted",
        "budgeted",
        (p.Budgeted(), Threshold()),
        100.4,
        30,
        sd=0.6,
        error=0.01,
        bias=0.05,
    ),
    _threshold("worst-case", "the worst case, every round", p.WorstCase(), N, 0, 1),
    _threshold("adversary", "unlimited patience, every round", p.Adversary(), N, 0, 1),
    _threshold("random-walk", "a random walk, step 0.1", p.RandomWalk(0.1), 4.38, 1.3, 300, 4000),
    _threshold("rotation", "the golden rotation", p.Rotation(), 5.77, 1.3, 300, 4000),
    _threshold("sticky", "sticky, stay 0.9", p.Sticky(0.9), _sticky_mistakes(0.9), 1.1, 300),
    _threshold("random-width", "a random width, H_(N+1)/2", p.RandomWidth(), _IID, 1.25, 300),
    # An asymptotic answer leaves out lower-order terms, which `bias` allows for.
    _mistakes(
        "disc",
        "i.i.d. on a disc, 1.2·√N",
        (p.IID(), _DISC),
        surface_mistakes(2, 0.6 * math.pi, N),
        100,
        sd=10,
        bias=1,
    ),
    _mistakes(
        "disc-smoothed",
        "smoothed on a disc, σ = 0.1",
        (p.Smoothed(0.1), _DISC),
        555,
        60,
        sd=18,
        error=2,
    ),
    _mistakes(
        "disc-dominated",
        "dominated on a disc, α = 0.5",
        (p.UniformlyDominated(0.5), _DISC),
        702,
        20,
        sd=22,
        error=3,
    ),
    _mistakes(
        "ball",
        "i.i.d. on a ball, 0.47·N^(2/3)",
        (p.IID(), _BALL),
        surface_mistakes(3, 0.36 * math.pi, N),
        60,
        sd=14,
        bias=2,
    ),
    # The sphere has area π and an equator of length π.
    _mistakes(
        "sphere",
        "i.i.d. on a hemisphere, 2·√(N/π)",
        (p.IID(), Threshold()),
        2 * math.sqrt(N / math.pi),
        40,
        space=Sphere(),
        sd=10,
        bias=1,
    ),
    _mistakes(
        "fat-cantor", "i.i.d. on the fat Cantor set", (p.IID(), _CANTOR), 337, 200, sd=22, error=4
    ),
    _mistakes(
        "fat-cantor-long",
        "the same, N = 100,000",
        (p.IID(), _CANTOR),
        1117,
        30,
        10 * N,
        sd=37,
        error=6,
    ),
    _mistakes(
        "fat-cantor-limit",
        "the same, N = 10^6, 3.616·√N",
        (p.IID(), _CANTOR),
        FAT_CANTOR * 1000,
        3,
        100 * N,
        sd=65,
        bias=40,
    ),
    _hits(0),
    _hits(100),
    _blanchard("1-nn", KNN(), 2000, 0.985, 0.001),
    _blanchard("1-nn", KNN(), 20_000, 0.995, 0.0002),
    _blanchard("capped", Capped(), 2000, 0.0915, 0),
    _blanchard("capped", Capped(), 20_000, 0.0297, 0),
]
