"""Where the mean of a series shifts, by the partition into level stretches that costs least."""

from __future__ import annotations

import math

import numpy as np

from online_nn.core.points import Floats

_SHORTEST = 2
_PENALTY = 4
"""A cut must save this many times ln(bins) variances. Half of that is Schwarz's criterion, which
cuts too freely where the variance is itself an estimate."""
_MEDIAN_GAP = 0.9539  # Between two independent standard normal draws.
FEWEST_BINS = 16


def rate_changes(rates: Floats, rounds: float) -> list[int]:
    """The bins at which a new level begins. Each holds the share of so many rounds."""
    return _cuts(2 * np.arcsin(np.sqrt(rates)), 1 / rounds)


def size_changes(means: Floats, rounds: float) -> list[int]:
    """The same for squared errors, which spread in proportion to their size."""
    if not 0 < means.max() < math.inf:
        return []
    return _cuts(np.log(means / means.max() + 1e-12), 2 / rounds)


def _cuts(y: Floats, least_variance: float) -> list[int]:
    """The least variance is that of independent rounds. Bins two apart show if there is more."""
    if len(y) < FEWEST_BINS:
        return []
    spread = float(np.median(np.abs(y[2:] - y[:-2]))) / _MEDIAN_GAP
    variance = max(
        least_variance, spread**2 * (1 + FEWEST_BINS / len(y))
    )  # Few bins tell it badly.
    penalty = _PENALTY * math.log(len(y)) * variance
    sums, lengths = np.append(0, (y - y.mean()).cumsum()), np.arange(len(y), 0, -1)
    cost, last_cut = np.full(len(y) + 1, math.inf), np.zeros(len(y) + 1, int)
    cost[0] = 0
    for end in range(_SHORTEST, len(y) + 1):
        count = end - _SHORTEST + 1
        costs = cost[:count] - (sums[end] - sums[:count]) ** 2 / lengths[-end:][:count]
        last_cut[end] = costs.argmin()
        cost[end] = costs[last_cut[end]] + penalty
    cuts, end = [], len(y)
    while end := int(last_cut[end]):
        cuts.append(end)
    return cuts[::-1]
