"""Each theorem, on a run that it speaks of."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import product

import numpy as np

from online_nn import processes as p
from online_nn.processes.setting import HALF
from online_nn.processes.threshold_laws import harmonic, threshold_mistakes
from online_nn.simulation.runs import simulate
from online_nn.spaces import Cube
from online_nn.targets import Ball, Constant, FatCantor, Rational, Separated, Threshold, Wave
from online_nn.theory.approximation import approximate
from online_nn.theory.cover import best_bound, cover
from online_nn.theory.growth import checkpoints, growth, tail_supremum, totals
from online_nn.theory.margins import points_of
from online_nn.verify.base import SLOPE, Check, Outcome, mean_of, trials


def _separated() -> Outcome:
    """With a gap of 0.4, each side is shorter than its margin, and so is mutually labeling."""
    runs = trials(10, p.Adversary(), Separated(gap=0.4), steps=20)
    return Outcome(1, max(trace.mistakes for trace in runs))


def _one_mistake_a_ball() -> Outcome:
    trace = simulate(p.Smoothed(0.01), Ball(), steps=2000)
    ball = cover(Ball(), Cube(2), 0.02, draws=5000).locate(points_of(trace))
    return Outcome(1, int(np.bincount(ball[trace.mistake & (ball >= 0)]).max(initial=0)))


def _cover_bound() -> Outcome:
    trace = simulate(p.UniformlyDominated(0.25), Threshold(), steps=5000)
    return Outcome(int(best_bound(trace)[-1]), trace.mistakes, relation="≤")


def _budget() -> Outcome:
    """The attacks are √N mistakes. They only refine the cells, so the calm rounds add few."""
    runs = trials(10, p.Budgeted(), Wave(), steps=2500)
    length = 1.3114  # Of the wave.
    most = 50 + 2 / math.pi * length * 50
    return mean_of((trace.mistakes for trace in runs), most, sd=6, relation="≤")


def _bursts() -> Outcome:
    trace = simulate(p.Bursts(), Threshold(), steps=4000)
    return Outcome(0.5, tail_supremum(trace, [600]).item(), relation="≥")


def _anchors() -> Outcome:
    """The rationals have measure 0 and few of the points, yet nearly all of the neighbors."""
    trace = simulate(p.Blanchard(), Rational(), steps=2000)
    share = float(np.mean(trace.label[trace.neighbor[1:]]))
    return Outcome(1 - p.Blanchard().slack(2000), share, relation="≥")


def _fat_boundary() -> Outcome:
    """A fixed patience keeps the exponent of the i.i.d. law."""
    rounds = checkpoints(100_000)
    runs = trials(3, p.Smoothed(0.5), FatCantor(depth=24), steps=100_000)
    fit = growth(rounds, np.array([totals(trace.mistake, 1, rounds) for trace in runs]))
    return Outcome(0.5, fit.exponent or math.nan, SLOPE)


def _influence() -> Outcome:
    """Points that crowd into a tenth of the line are smoothed, and hit row 0 as uniform ones do."""
    runs = trials(200, lambda past, rng, limit: rng.random((limit, 1)) / 10, Threshold(), steps=500)
    return mean_of((trace.hits[0] for trace in runs), harmonic(500), sd=3.1)


def _packing() -> Outcome:
    """In the sup norm, all of 0 + 2^-i·v for v in {-1, 0, 1}² have the center as their neighbor."""
    star = [v for v in product((-1, 0, 1), repeat=2) if any(v)]
    shells = [tuple(HALF + Fraction(c, 2**i) for c in v) for i in range(1, 71) for v in star]
    process = p.Points(((HALF, HALF), *shells))
    trace = simulate(process, Constant(), steps=len(shells), space=Cube(2, "chebyshev"))
    return Outcome(3**2 - 1, trace.hits[0] / 70)


def _neighbors() -> Outcome:
    """A set's neighbors outnumber its points only by the rounds that reach into it from outside.

    For one half of the line, those are half of the mistakes on the threshold.
    """
    runs = trials(200, p.IID(), Threshold(), steps=2000)
    strays = (np.sum((t.label[1:] == 0) & (t.points[t.neighbor[1:], 0] >= 0.5)) for t in runs)
    return mean_of(map(float, strays), threshold_mistakes(2000) / 2, sd=1.3)


def _approximation() -> Outcome:
    """Stages 1 to 4 leave 17/32 of the line, whose ends are multiples of 2^-9, and 1/2 survives."""
    found = approximate(FatCantor(depth=24), Cube(1), depth=9)
    return mean_of([found.measure], 1 / 32, sd=math.sqrt(1 / 32 / 2**16))


def _atoms() -> Outcome:
    """Every point is on the boundary. Still the rate falls, about as N^-1/2: to a quarter here."""
    runs = [
        (t.cumulative_rate[1000], t.mistake_rate)
        for t in trials(3, p.IID(atoms=0.5), Rational(), steps=16_000)
    ]
    early, late = np.mean(runs, axis=0)
    return Outcome(0.5, late / early, relation="≤")


CHECKS = [
    Check("separated", "Most mistakes of an adversary across a wide gap", _separated),
    Check("touching", "Tail supremum of the rate under bursts", _bursts),
    Check("one-mistake", "Most mistakes in one mutually labeling ball", _one_mistake_a_ball),
    Check("cover-bound", "Mistakes, against the best cover's bound", _cover_bound),
    Check("negligible", "Mistakes on a wave: the budget plus i.i.d.'s", _budget),
    Check("anchors", "Share of Blanchard's neighbors in a null set", _anchors),
    Check("universal", "Growth exponent: smoothed on the fat Cantor set", _fat_boundary),
    Check("influence", "Hits on row 0 when points crowd together, H_N", _influence),
    Check("packing", "Hits per scale in the sup norm, 3^d - 1", _packing),
    Check("neighbors", "Neighbors in a set, of points outside it", _neighbors),
    Check("approximation", "ν(η ≠ η′): the fat Cantor set on 512 cells", _approximation),
    Check("atoms", "Rate with atoms at N = 16,000, over that at 1,000", _atoms),
]
