"""Which of two float64 points is nearer to a third, decided without rounding, in compiled code.

A difference of two floats is exactly a sum of two floats. Twice float64's precision settles
most near ties, and the arithmetic of `wide.py` the rest.
"""

import math

from online_nn.compiled import helper, inlined
from online_nn.compiled.lanes import fused
from online_nn.core.points import Floats, Ints
from online_nn.neighbors.gaps import unrolled
from online_nn.neighbors.metric import KernelMetric
from online_nn.neighbors.wide import add_product, take_sign


@inlined
def _two_sum(a: float, b: float) -> tuple[float, float]:
    """a + b as its nearest float and the exact remainder (Knuth)."""
    high = a + b
    back = high - a
    return high, (a - (high - back)) + (b - back)


@inlined
def _gap(a: Floats, q: Floats, axis: int, rho: KernelMetric) -> tuple[float, float]:
    first, second = unrolled(a[axis], q[axis], rho.axes, axis)
    high, low = _two_sum(first, -second)
    return abs(high), low * math.copysign(1, high)


@inlined
def _in_two_floats(a: Floats, b: Floats, q: Floats, square: bool, rho: KernelMetric) -> float:
    """A number with the sign of the keys' difference, or NaN where 106 bits cannot tell."""
    total = rest = lost = 0.0
    for i in range(len(q)):
        from_a, from_b = _gap(a, q, i, rho), _gap(b, q, i, rho)
        if from_a == from_b:
            continue
        for (high, low), sign in ((from_a, 1.0), (from_b, -1.0)):
            if rho.weights[i] != 1 or not (1e-100 < high < 1e100 or high == 0):
                return math.nan
            if square:
                cross, error = 2 * high * low, fused(high, high, -(high * high))
                lost += (abs(cross) + abs(error)) * 2.0**-50 + 1e-290 if low else 0.0
                high, low = high * high, error + cross
            total, carry = _two_sum(total, sign * high)
            low, first = _two_sum(sign * low, carry)
            rest, second = _two_sum(rest, low)
            lost += abs(first) + abs(second)
    return total + rest if lost == 0 or abs(total + rest) > 2 * lost else math.nan


@helper
def _add_gap(digits: Ints, sign: float, gap: tuple[float, float], w: float, square: bool) -> None:
    high, low = gap
    if square:
        add_product(digits, sign, (high, high, w, w))
        add_product(digits, 2 * sign, (low, high, w, w))
        add_product(digits, sign, (low, low, w, w))
    else:
        add_product(digits, sign, (high, w, 1.0, 1.0))
        add_product(digits, sign, (low, w, 1.0, 1.0))


@inlined
def _compare_gaps(
    a: tuple[float, float], v: float, b: tuple[float, float], w: float, digits: Ints
) -> int:
    """The sign of v·a - w·b."""
    if v == w and v > 0:
        return (a > b) - (a < b)
    square = v < 0  # Never; a literal False would compile a second copy of the callee.
    _add_gap(digits, 1.0, a, v, square)
    _add_gap(digits, -1.0, b, w, square)
    return take_sign(digits)


@inlined
def _widest(
    a: Floats, q: Floats, rho: KernelMetric, digits: Ints
) -> tuple[tuple[float, float], float]:
    widest, weight = _gap(a, q, 0, rho), rho.weights[0]
    for i in range(1, len(q)):
        gap = _gap(a, q, i, rho)
        if _compare_gaps(gap, rho.weights[i], widest, weight, digits) > 0:
            widest, weight = gap, rho.weights[i]
    return widest, weight


@inlined
def compare_largest(a: Floats, b: Floats, q: Floats, rho: KernelMetric, digits: Ints) -> int:
    """The sign of a's largest weighted gap to q less b's."""
    from_a, v = _widest(a, q, rho, digits)
    from_b, w = _widest(b, q, rho, digits)
    return _compare_gaps(from_a, v, from_b, w, digits)


@inlined
def compare_sums(
    a: Floats, b: Floats, q: Floats, square: bool, rho: KernelMetric, digits: Ints
) -> int:
    """The sign of the sum of a's weighted gaps to q, or of their squares, less b's."""
    difference = _in_two_floats(a, b, q, square, rho)
    if not math.isnan(difference):
        return (difference > 0) - (difference < 0)
    for i in range(len(q)):
        if a[i] != b[i]:
            _add_gap(digits, 1.0, _gap(a, q, i, rho), rho.weights[i], square)
            _add_gap(digits, -1.0, _gap(b, q, i, rho), rho.weights[i], square)
    return take_sign(digits)
