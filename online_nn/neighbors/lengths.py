"""Distances to neighbors that are already known, in float64."""

import math

import numpy as np

from online_nn.compiled import every, inlined, kernel, spread
from online_nn.compiled.lanes import prefetch
from online_nn.core.points import Floats, Ints
from online_nn.neighbors.gaps import gap
from online_nn.neighbors.keys import fold, root
from online_nn.neighbors.metric import KernelMetric, Metric


@inlined
def length(a: Floats, b: Floats, rho: KernelMetric, angular: Floats | None) -> float:
    """Between two stored rows."""
    key = largest = 0.0
    for axis in range(len(rho.weights)):
        size = abs(gap(a[axis], b[axis], rho.axes, axis)) * rho.weights[axis]
        key, largest = fold(rho.norm, key, size), max(largest, size)
    if angular is not None:
        return key / 2
    if 1e-290 < key < 1e290 or largest == 0 or largest == math.inf:
        return root(rho.norm, key)
    key = 0.0  # A power of the gaps may have left the range of floats, so measure in the largest.
    for axis in range(len(rho.weights)):
        size = gap(a[axis], b[axis], rho.axes, axis) * rho.weights[axis]
        key = fold(rho.norm, key, size / largest)
    return largest * root(rho.norm, key)


@kernel
def _measure(queries: Floats, x: Floats, slots: Ints, rho: KernelMetric, out: Floats) -> None:
    for i in range(len(slots)):
        for j in range(slots.shape[1]):
            prefetch(x, slots[min(i + 32, len(slots) - 1), j] * x.shape[1])
            slot = slots[i, j]
            out[i, j] = length(queries[i], x[slot], rho, rho.angular) if slot >= 0 else np.inf


def lengths(queries: Floats, x: Floats, slots: Ints, metric: Metric) -> Floats:
    """The distance from the stored row queries[i] to x[slots[i, j]]; infinity for the slot -1."""
    if metric.norm.kernel is None:
        found = [metric.lengths(queries, x[column]) for column in slots.T]
        return np.where(slots < 0, np.inf, np.transpose(found))
    out = np.empty(slots.shape)

    def run(a: int, b: int) -> None:
        _measure(queries[a:b], x, slots[a:b], metric.for_lengths, out[a:b])

    spread(run, every(2**18 // metric.dim, len(slots)))
    return out if metric.unit == 1 else out / metric.unit
