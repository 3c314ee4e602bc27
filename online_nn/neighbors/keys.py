"""All that the kernels know of each norm. A norm with a `kernel` has a branch in each function."""

import math

from online_nn.compiled import helper, inlined, lanes
from online_nn.compiled.lanes import Vector
from online_nn.core.points import Floats, Ints
from online_nn.neighbors.angles import compare_angles
from online_nn.neighbors.exact import compare_largest, compare_sums
from online_nn.neighbors.metric import KernelMetric
from online_nn.neighbors.norms import CHEBYSHEV, EUCLIDEAN, MANHATTAN


@inlined
def fold_vector(norm: int, keys: Vector, gaps: Vector) -> Vector:
    """Take one more coordinate's gaps into a vector of keys."""
    if norm == EUCLIDEAN:
        return lanes.add_square(keys, gaps)
    if norm == MANHATTAN:
        return lanes.add(keys, lanes.absolute(gaps))
    if norm == CHEBYSHEV:
        return lanes.larger(keys, lanes.absolute(gaps))
    return lanes.times(keys, math.nan)


@inlined
def joined(norm: int, keys: Vector) -> float:
    """The key of all the coordinates that these lanes have taken."""
    return float(lanes.greatest(keys) if norm == CHEBYSHEV else lanes.total(keys))


@inlined
def fold(norm: int, key: float, gap: float) -> float:
    """The same for one key."""
    if norm == EUCLIDEAN:
        return key + gap * gap
    if norm == MANHATTAN:
        return key + abs(gap)
    if norm == CHEBYSHEV:
        return max(key, abs(gap))
    return math.nan


@inlined
def root(norm: int, key: float) -> float:
    """The length that a key stands for."""
    if norm == EUCLIDEAN:
        return math.sqrt(key)
    if norm == MANHATTAN or norm == CHEBYSHEV:  # noqa: SIM109
        return key
    return math.nan


@helper
def compare(
    a: Floats, b: Floats, q: Floats, rho: KernelMetric, angular: Floats | None, digits: Ints
) -> int:
    """The exact sign of ρ(a, q) - ρ(b, q). `digits` starts as `DIGITS` zeros."""
    if angular is not None:
        dim = len(angular)
        return compare_angles(a[dim:], b[dim:], q[dim:], angular, digits)
    if rho.norm == EUCLIDEAN or rho.norm == MANHATTAN:
        return compare_sums(a, b, q, rho.norm == EUCLIDEAN, rho, digits)
    if rho.norm == CHEBYSHEV:
        return compare_largest(a, b, q, rho, digits)
    return 0
