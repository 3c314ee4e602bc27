"""The Chernoff–KL bound, for the mean of independent values in [0, 1].

If `count` such values have expectation at most q, their mean reaches p > q with chance at most
exp(-count·KL(p‖q)). The values may be coin flips, or each one a whole trial's share of its rounds.
They must not be the rounds of one run, which depend on each other.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, significance
from online_nn.core.points import Number


def kl(p: Number, q: Number) -> Number:
    """The divergence of a coin with chance p from one with chance q, in nats."""
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def tail(mean: float, count: int, expected: float) -> float:
    """A bound on the chance of a mean this high, if its expectation is at most `expected`.

    >>> round(tail(1.0, 10, 0.5) * 1024, 9)
    1.0
    """
    return math.exp(-count * kl(mean, expected)) if mean > expected else 1.0


def lower(mean: Number, count: int, error: Number) -> Number:
    """A number that the expectation is below with chance at most `error`. It takes arrays."""
    p, allowed = np.asarray(mean, float), -np.log(error) / count
    # Bisect the logarithm, as the answer may be very small. `low` stays on the safe side.
    low, high = np.full(p.shape, -800.0), np.log(p.clip(1e-300))
    for _ in range(64):
        middle = (low + high) / 2
        rejected = kl(p, np.exp(middle)) >= allowed
        low, high = np.where(rejected, middle, low), np.where(rejected, high, middle)
    return np.exp(low)[()]


def upper(mean: Number, count: int, error: Number) -> Number:
    """A number that the expectation is above with chance at most `error`."""
    return 1 - lower(1 - np.asarray(mean, float), count, error)


def interval(values: ArrayLike, level: float = 0.05) -> tuple[Number, Number]:
    """Bounds that miss the expectation with chance at most `level`. Trials run along axis 0.

    >>> [round(float(end), 3) for end in interval([0, 1] * 50)]
    [0.367, 0.633]
    """
    x, error = np.asarray(values, float), checked("level", level, significance) / 2
    if not (x.ndim and x.size and 0 <= x.min() <= x.max() <= 1):
        raise InputError("An interval needs values in [0, 1], one for each independent trial.")
    return lower(x.mean(axis=0), len(x), error), upper(x.mean(axis=0), len(x), error)
