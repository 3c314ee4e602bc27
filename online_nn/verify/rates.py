"""Rates, and the stronger adversaries, against bounds and separate simulations."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from online_nn import processes as p
from online_nn.core.points import Floats, Tape
from online_nn.learners import KNN, Hedge
from online_nn.learners.hedge import regret_bound
from online_nn.processes.base import Move, Rng
from online_nn.processes.past import Past
from online_nn.processes.seeder import stage_end
from online_nn.processes.threshold_laws import threshold_rate
from online_nn.results.tally import Digest
from online_nn.simulation.runs import simulate
from online_nn.spaces import Torus, Ultrametric
from online_nn.targets import Ball, Fractal, RationalLine, Threshold, ZeroTurn
from online_nn.theory.audit import audit
from online_nn.theory.growth import checkpoints, growth, totals
from online_nn.theory.predictions import surface_mistakes
from online_nn.verify.base import Check, Outcome, mean_of, trials

N = 10_000
_FRACTALS = {
    0.6: ((108, 11), (432, 31), (1762, 46)),
    0.75: ((166, 9), (945, 35), (5774, 132)),
    0.9: ((222, 19), (1838, 44), (15_074, 174)),
}
"""By roughness: the mean of 6 runs and the deviation of one, at 10⁴, 10⁵ and 10⁶ rounds."""
_STAGES = {
    "seeder": ((0.205, 0.024), (0.133, 0.005), (0.0937, 0.001)),
    "iid": ((0.162, 0.022), (0.080, 0.005), (0.0388, 0.0003)),
}
"""The mistake rate at the ends of stages 4, 5 and 6, and the deviation of one run."""


@cache
def _on_the_line(sigma: float) -> tuple[int, ...]:
    return tuple(trace.mistakes for trace in trials(60, p.Planner(sigma), Threshold(), steps=N))


def _planner(sigma: float, least: float) -> Iterator[Check]:
    """`least` is what a planner with fixed strips, and the best by dynamic programming, reach."""
    most = math.log2((N + 1) / sigma) + 2.45
    yield Check(
        f"planner-{sigma:g}",
        f"Mistakes: the planner on a threshold, σ = {sigma:g}",
        lambda: Outcome(least, float(np.mean(_on_the_line(sigma))), relation="≥"),
    )
    yield Check(
        f"ceiling-{sigma:g}",
        "The same, against log₂((N+1)/σ) + 2.45",
        lambda: Outcome(most, float(np.mean(_on_the_line(sigma))), relation="≤"),
    )


def _greedy_slope() -> Outcome:
    """For small σ. At σ = 0.1 the last try of a round teaches the learner, and it is 0.81."""
    runs = trials(200, p.Smoothed(0.001), Threshold(), steps=N)
    return mean_of((t.mistake[101:].sum() / math.log(N / 100) for t in runs), 0.888, sd=0.25)


def _greedy() -> Outcome:
    runs = trials(100, p.Smoothed(1e-6), Threshold(), steps=N)
    return mean_of((trace.mistakes for trace in runs), 19.7, sd=1.9, error=0.2)


def _shy(past: Past, rng: Rng, limit: int) -> Move:
    """Of ten candidates: a wrong one, outside and far for choice; or else the farthest."""
    if not past.round:
        return rng.random(2)
    x = rng.random((limit, 10, 2))
    height = np.linalg.norm(x - 0.5, axis=2) - 0.3
    order = np.c_[np.argsort(-(abs(height) + (height > 0)), axis=1), abs(height).argmax(axis=1)]
    tries = np.take_along_axis(x, order[:, :, None], axis=1)
    return Tape(tries.reshape(-1, 2), np.full(limit, 11))


def _disc(process: object, mean: float, relation: str) -> Outcome:
    mistakes = [trace.mistakes for trace in trials(30, process, Ball(), steps=N)]
    if relation == "≥":
        return Outcome(mean, float(np.mean(mistakes)), relation="≥")
    return mean_of(mistakes, mean, sd=19, error=6)


def _honest() -> Outcome:
    settings = (p.Planner(0.1), Threshold()), (p.Planner(0.1), Ball()), (p.Gaussian(), Ball())
    audits = (audit(*setting, steps=100, trials=20, draws=64) for setting in settings)
    return Outcome(0, sum(found.result == "refuted" for found in audits))


@cache
def _fractal_curves(roughness: float) -> Floats:
    runs = trials(3, p.IID(), Fractal(roughness), steps=100 * N)
    return np.array([totals(trace.mistake, 1, checkpoints(100 * N)) for trace in runs])


def _fractal(roughness: float, decade: int) -> Outcome:
    """The deviation of 6 runs is itself unsure, so it counts as no less than a Poisson count's."""
    (mean, sd), at = _FRACTALS[roughness][decade - 4], checkpoints(100 * N) == 10**decade
    sd = max(sd, math.isqrt(mean))
    return mean_of(_fractal_curves(roughness)[:, at].ravel(), mean, sd=sd, error=sd / math.sqrt(6))


def _fractal_exponent(roughness: float) -> Outcome:
    fit = growth(checkpoints(100 * N), _fractal_curves(roughness))
    return Outcome(1 + math.log2(roughness) / 2, fit.exponent or math.nan, 0.05)


def _slow_start(steps: int, exponent: float) -> Outcome:
    """Over the last two decades, whether or not most rounds are still mistakes there."""
    rounds, trace = checkpoints(steps), simulate(p.Smoothed(0.001), Ball(), steps=steps)
    fit = growth(rounds, totals(trace.mistake, 1, rounds)[None], counts=False)
    return Outcome(exponent, fit.exponent or math.nan, 0.05)


@cache
def _stage_rates(kind: str) -> Floats:
    trace = simulate(p.KINDS[kind](), ZeroTurn(), steps=stage_end(6), space=Ultrametric())
    return np.take(trace.cumulative_rate, [stage_end(j) for j in (4, 5, 6)])


def _stage(kind: str, j: int) -> Outcome:
    mean, sd = _STAGES[kind][j - 4]
    return mean_of([_stage_rates(kind)[j - 4]], mean, sd=sd, error=sd / 2)


def _on_a_line() -> Outcome:
    return Outcome(
        0.98, simulate(p.BlanchardLine(), RationalLine(), steps=1000).mistake_rate, 0.005
    )


def _torus() -> Outcome:
    """A disc about a corner has its whole rim on the torus."""
    runs = trials(40, p.IID(), Ball((0, 0)), steps=N, space=Torus(2))
    return mean_of((t.mistakes for t in runs), surface_mistakes(2, 0.6 * math.pi, N), sd=10, bias=1)


def _growing_window() -> Outcome:
    mean = sum(threshold_rate(min(max(int(5 * math.log(n)), 1), n)) for n in range(1, N + 1))
    runs = trials(60, p.IID(), Threshold(), KNN(window="5*log"), steps=N)
    return mean_of((trace.mistakes for trace in runs), mean, sd=11)


def _regret() -> Outcome:
    runs = trials(5, p.Smoothed(0.1), Threshold(noise=0.2), Hedge(), steps=1000)
    regrets = (Digest.of(trace, details=False).means["regret"] for trace in runs)
    return mean_of(regrets, regret_bound(1000, 1000, 0.01), relation="≤")


CHECKS = [
    Check("greedy-growth", "Mistakes per ln N: smoothed, σ = 0.001", _greedy_slope),
    Check("greedy-1e-06", "Mistakes: smoothed on a threshold, σ = 1e-06", _greedy),
    *_planner(0.1, 12.6),
    *_planner(1e-6, 27.8),
    Check(
        "shy-disc", "Mistakes on a disc: teach as little as can be", partial(_disc, _shy, 611, "=")
    ),
    Check("planner-disc", "The planner, against that", partial(_disc, p.Planner(0.1), 611, "≥")),
    Check("honest", "Audits that refute the planner or the Gaussian", _honest),
    *(
        Check(
            f"fractal-{w}-1e{e}", f"Mistakes: fractal, w = {w}, N = 10^{e}", partial(_fractal, w, e)
        )
        for w in _FRACTALS
        for e in (4, 5, 6)
    ),
    *(
        Check(
            f"fractal-{w}", f"Growth exponent: fractal, w = {w}, b/2", partial(_fractal_exponent, w)
        )
        for w in _FRACTALS
    ),
    Check("slow-start", "Exponent: σ = 0.001, disc, N = 10,000", partial(_slow_start, N, 0.66)),
    Check("slow-end", "The same, N = 300,000", partial(_slow_start, 30 * N, 0.5)),
    *(
        Check(f"{kind}-stage-{j}", f"Rate on the tree: {kind}, stage {j}", partial(_stage, kind, j))
        for kind in _STAGES
        for j in (4, 5, 6)
    ),
    Check("anchors-on-a-line", "Rate in C1, on a negligible boundary", _on_a_line),
    Check("torus", "Mistakes: a disc that wraps, 1.2·√N", _torus),
    Check("growing-window", "Mistakes: a window of 5·ln n", _growing_window),
    Check("regret", "Regret of exponential weights, and its bound", _regret),
]
