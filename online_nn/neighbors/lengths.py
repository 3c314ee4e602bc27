"""Distances to neighbors that are already known, in float64."""

import math

import numpy as np

from online_nn.compiled import every, inlined, kernel, spread
from online_nn.compiled.lanes import prefetch
from online_nn.core.points import Floats, Ints
from online_nn.neighbors.keys import fold, root
from online_nn.neighbors.metric import Metric


@inlined
def length(a: Floats, b: Floats, norm: int, weights: Floats) -> float:
    key = largest = 0.0
    for axis in range(len(a)):
        gap = abs(a[axis] - b[axis]) * weights[axis]
        key, largest = fold(norm, key, gap), max(largest, gap)
    if 1e-290 < key < 1e290 or largest == 0 or largest == math.inf:
        return root(norm, key)
    key = 0.0  # A power of the gaps may have left the range of floats, so measure in the largest.
    for axis in range(len(a)):
        key = fold(norm, key, (a[axis] - b[axis]) * weights[axis] / largest)
    return largest * root(norm, key)


@kernel
def _measure(
    queries: Floats, x: Floats, slots: Ints, norm: int, weights: Floats, out: Floats
) -> None:
    for i in range(len(slots)):
        for j in range(slots.shape[1]):
            prefetch(x, slots[min(i + 32, len(slots) - 1), j] * x.shape[1])
            slot = slots[i, j]
            out[i, j] = length(queries[i], x[slot], norm, weights) if slot >= 0 else np.inf


def lengths(queries: Floats, x: Floats, slots: Ints, metric: Metric) -> Floats:
    """The distance from queries[i] to x[slots[i, j]]; infinity where the slot is -1."""
    if metric.norm.kernel is None:
        found = [metric.lengths(queries, x[column]) for column in slots.T]
        return np.where(slots < 0, np.inf, np.transpose(found))
    out = np.empty(slots.shape)

    def run(a: int, b: int) -> None:
        _measure(queries[a:b], x, slots[a:b], metric.kernel, metric.factors, out[a:b])

    spread(run, every(2**18 // metric.dim, len(slots)))
    return out if metric.unit == 1 else out / metric.unit
