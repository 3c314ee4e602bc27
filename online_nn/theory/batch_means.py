"""Intervals for means over the rounds of one stream, which are not independent.

The rounds are averaged in a few long consecutive blocks, and Student's interval is taken over
those. It holds when the stream forgets its past well within a block. Where shorter batches show
that it does not, the interval widens to take in what each block says by itself.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from attrs import asdict, frozen

from online_nn.core.points import Array, Floats
from online_nn.theory.growth import student
from online_nn.theory.series import Series

BLOCKS = 8
BATCHES = 64
FEWEST_ROUNDS = 10 * BLOCKS
LAGS, SLOW = (2, 3, 4), 0.05
"""A stream is slow to forget if batches that far apart have a mean correlation above this."""


@frozen
class Estimate:
    mean: float
    interval: tuple[float, float] | None
    """At 95%. None if the rounds are too few."""

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval lies on that side of 0, and otherwise 0."""
        low, high = self.interval or (0, 0)
        return (low > 0) - (high < 0)

    to_table = asdict


def level(values: Series | Array) -> Estimate:
    """The mean of a series."""
    values = values if isinstance(values, Series) else Series(values)
    mean = float(values.means(1)[0])
    if len(values) < FEWEST_ROUNDS:
        return Estimate(mean, None)
    blocks = values.means(BLOCKS)
    half = _half_width(blocks - mean, fitted=1, leverage=1 / BLOCKS)
    return _about(mean, half, blocks if _is_slow(values) else ())


def change(rounds: Array) -> Estimate:
    """By how much a straight line through the series rises from its start to its end."""
    values = Series(rounds)
    blocks = values.means(BLOCKS)
    rise, residual, leverage = _line(blocks)
    if len(values) < FEWEST_ROUNDS:
        return Estimate(rise, None)
    half = _half_width(residual, fitted=2, leverage=leverage)
    return _about(rise, half, np.diff(blocks) * BLOCKS if _is_slow(values) else ())


def _line(means: Floats) -> tuple[float, Floats, float]:
    """The fitted rise, the residuals, and the rise's variance over that of one mean."""
    time = (np.arange(len(means)) + 0.5) / len(means) - 0.5
    rise = float(time @ (means - means[0]) / (time @ time))
    return rise, means - means.mean() - rise * time, float(1 / (time @ time))


def _is_slow(values: Series) -> bool:
    residual = _line(values.means(BATCHES))[1]
    residual /= max(np.abs(residual).max(), 1e-300)
    return bool(
        np.mean([residual[lag:] @ residual[:-lag] for lag in LAGS]) > SLOW * (residual @ residual)
    )


def _half_width(residual: Floats, fitted: int, leverage: float) -> float:
    freedom = BLOCKS - fitted
    return float(student(freedom)) * math.hypot(*residual) * math.sqrt(leverage / freedom)


def _about(mean: float, half: float, taken_in: Iterable[float]) -> Estimate:
    ends = [mean - half, mean + half, *map(float, taken_in)]
    return Estimate(mean, (min(ends), max(ends)))
