"""How the mistakes of a run grow, and how sure that is.

The rounds of one run depend on each other, so every interval here is taken over whole trials.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from attrs import frozen

from online_nn.core.citations import FINITELY_MANY
from online_nn.core.facts import Verdict
from online_nn.core.parameters import checked, significance
from online_nn.core.points import Array, Floats, Ints, Number
from online_nn.simulation.trace import Trace, first_half
from online_nn.theory.series import Series

Law = Literal["flat", "paused", "log", "power", "linear", "saturated", "irregular", "unclear"]
FEWEST_ROUNDS, FEWEST_MISTAKES = 100, 20
MISFIT = 0.12
"""The share of the total by which a curve may stray from its fit, beyond what chance explains."""
SATURATED = 0.75
"""While the mistake rate is above this, the count shows the number of rounds and no law."""
_EXPONENTS = np.linspace(-3, 3, 600)  # An even count, which leaves out 0.


def checkpoints(steps: int) -> Ints:
    """Twenty rounds to a decade, with every power of ten, the middle round and the last."""
    spaced = np.rint(10 ** (np.arange(20 * len(str(steps))) / 20)).astype(np.int64)
    return np.array(sorted({*spaced[spaced < steps].tolist(), max(first_half(steps), 1), steps}))


def totals(values: Array, first: int, rounds: Ints) -> Floats:
    """The running total of a per-row array, after each of these numbers of scored rounds."""
    return Series(values[first : first + rounds[-1]]).sums(rounds).cumsum()


def student(freedom: Number, level: float = 0.05) -> Number:
    """How many standard errors Student's interval reaches to each side."""
    from scipy.special import stdtrit

    return stdtrit(freedom, 1 - level / 2)


def interval(values: Sequence[float] | Array, level: float = 0.05) -> list[float] | None:
    """Student's interval for the mean of independent trials. It misses with chance `level`.

    Trials that all agree give none: five runs without a late mistake do not show a rate of 0.
    """
    level = checked("level", level, significance)
    if len(values) < 2 or not np.ptp(values):
        return None
    half = student(len(values) - 1, level) * np.std(values, ddof=1) / len(values) ** 0.5
    return [float(np.mean(values) - half), float(np.mean(values) + half)]


def tail_supremum(trace: Trace, rounds: Sequence[int] | Ints | None = None) -> Floats:
    """The highest M_m/m over m ≥ n, for each row or each given round n.

    Consistency says that it tends to 0.

    >>> from online_nn import replay
    >>> tail_supremum(replay([[0], [1], [9], [8], [7]], list("aabbb")), [1, 2, 3, 4]).round(2)
    array([0.5 , 0.5 , 0.33, 0.25])
    """
    n = np.maximum(np.arange(len(trace)) - trace.first + 1 if rounds is None else rounds, 1)
    # The rate only rises at a mistake, so the supremum is reached at n or at a later mistake.
    wrong = np.flatnonzero(trace.mistake[trace.first :]) + 1
    peaks = np.append(np.arange(1, len(wrong) + 1) / wrong, 0)
    np.maximum.accumulate(peaks[::-1], out=peaks[::-1])
    so_far = np.searchsorted(wrong, n, side="right")
    highest: Floats = np.maximum(so_far / n, peaks[so_far])
    return highest


def tail_start(steps: int) -> int:
    """The round from which a summary takes the tail supremum: a tenth of the way."""
    return max(steps // 10, 1)


@frozen
class Growth:
    """A fit of b + c·N^a to a running total, in which a = 0 stands for b + c·ln N."""

    law: Law
    """`paused`: nothing was added after `tail_start`; `flat`: nor can there be more than finitely
    many. `saturated`: nearly every round is a mistake. `irregular`: no one exponent fits.
    `unclear`: the evidence does not rule out the other laws."""
    since: int
    """The fit takes the rounds after this one."""
    added: float
    """What they added, on average."""
    per_log: float | None = None
    """That amount for each unit of ln N."""
    per_log_interval: list[float] | None = None
    exponent: float | None = None
    interval: list[float] | None = None
    """The exponent's, at 95%."""


def growth(
    rounds: Ints,
    totals: Floats,
    counts: bool = True,
    verdict: Verdict | None = None,
    noisy: bool = False,
) -> Growth:
    """The growth of totals[trial, i], taken after rounds[i], over the last two decades.

    `counts` says that these are counts of mistakes, of which a handful fit any law. The `verdict`
    tells a pause from an end, and a long start from a rate that stays high. Under a failing
    learner, or with `noisy` labels, a slower law than linear is only such a start.

    >>> rounds = np.unique(np.geomspace(1, 10**4, 80).round())
    >>> fit = growth(rounds, np.array([rounds**0.49, rounds**0.5, rounds**0.51]))
    >>> fit.law, np.round(fit.interval, 2).tolist()
    ('power', [0.48, 0.53])
    """
    steps, start = int(rounds[-1]), int(np.searchsorted(rounds, rounds[-1] / 100))
    crowded = np.flatnonzero(totals.mean(axis=0) > SATURATED * rounds) if counts else ()
    last_crowded = int(max(crowded, default=0))
    if saturated := 10 * rounds[last_crowded] > steps:
        last_crowded = 0
    start = max(start, last_crowded)
    rounds, rises = rounds[start:], np.diff(totals[:, start:], axis=1)
    since, added = int(rounds[0]), rises.sum(axis=1)
    if steps < FEWEST_ROUNDS or not np.isfinite(added).all():
        return Growth("unclear", since, float(added.mean()))
    slopes = added / math.log(steps / since)
    known = since, float(added.mean()), float(slopes.mean()), interval(slopes)
    if not rises[:, rounds[1:] > tail_start(steps)].any():
        return Growth("flat" if verdict and verdict.theorem in FINITELY_MANY else "paused", *known)
    if counts and added.sum() < FEWEST_MISTAKES:
        return Growth("unclear", *known)
    logs = np.log(rounds)
    fit = _Fit.of(logs, rises)
    if fit.misfit > MISFIT + (added.sum() ** -0.5 if counts else MISFIT):
        return Growth("irregular", *known)
    fails = verdict is not None and verdict.status == "inconsistent"
    if saturated:
        stays_high = fails and fit.exponent > 0.97
        return Growth("linear" if stays_high else "saturated", *known)
    law, half = law_within(fit.ends), len(logs) // 2
    if fit.ends and rises[:, :half].any() and rises[:, half:].any():
        early, late = (
            _Fit.of(logs[: half + 1], rises[:, :half]),
            _Fit.of(logs[half:], rises[:, half:]),
        )
        if early.differs_from(late):
            return Growth("irregular", *known)
        # Between a slow start and a linear end, the mean exponent looks like a power's.
        low, high = late.ends or (late.exponent, late.exponent)
        if law == "power" and not 0 < low <= high < 1:
            law = "unclear"
    if law != "linear" and (fails or noisy):
        law = "unclear"
    return Growth(law, *known, fit.exponent, fit.ends)


@frozen
class _Fit:
    """The exponent that puts the increments at their observed mean of ln n.

    So mistakes before the fit do not bias it, as they do the slope of ln M_N.
    """

    exponent: float
    ends: list[float] | None
    misfit: float

    @classmethod
    def of(cls, logs: Floats, rises: Floats) -> _Fit:
        middles, added = (logs[1:] + logs[:-1]) / 2, rises.sum(axis=1)
        shapes = np.abs(np.diff(np.exp(np.outer(_EXPONENTS, logs - logs[-1])), axis=1))
        centers = shapes @ middles / shapes.sum(axis=1)
        center = float((rises @ middles).sum() / added.sum())
        exponent = float(np.interp(center, centers, _EXPONENTS))
        fitted = shapes[np.abs(_EXPONENTS - exponent).argmin()].cumsum()
        misfit = np.abs(rises.sum(axis=0).cumsum() / added.sum() - fitted / fitted[-1]).max()
        # The center is a ratio of two means over trials, so each trial enters by its linearization.
        ends = interval(center + rises @ (middles - center) / added.mean())
        return cls(exponent, ends and np.interp(ends, centers, _EXPONENTS).tolist(), float(misfit))

    def differs_from(self, other: _Fit) -> bool:
        if not (self.ends and other.ends):
            return False
        doubt = math.hypot(np.ptp(self.ends), np.ptp(other.ends)) / 2
        return abs(self.exponent - other.exponent) > doubt + 0.05


def law_within(ends: list[float] | None) -> Law:
    """The law whose rivals an exponent's interval rules out.

    Two decades cannot tell log N from N^0.1, nor N^0.95 from N.
    """
    low, high = ends or (-math.inf, math.inf)
    if low <= 0.05 and high < 0.2:
        return "log"
    if low > 0.9 and high >= 0.98:
        return "linear"
    return "power" if low > 0.1 and high < 0.95 else "unclear"
