"""Which of two float64 points is nearer to a third, decided without rounding, in compiled code.

A difference of two floats is exactly a sum of two floats. Twice float64's precision settles
most near ties. For the rest, products are added up in a fixed-point integer that is wide enough for
any product of four floats.
"""

import math

from online_nn.compiled import helper, inlined
from online_nn.compiled.lanes import fused
from online_nn.core.points import Floats, Ints

_BITS = 27
_DIGIT = (1 << _BITS) - 1
_BIAS = 4 * 1130
# The scratch array holds the range of digits in use, one product, and then the sum.
_LOW, _HIGH, _PRODUCT, _SUM = 0, 1, 2, 14
DIGITS = _SUM + (_BIAS + 4 * 1030) // _BITS + 12


@inlined
def _two_sum(a: float, b: float) -> tuple[float, float]:
    """a + b as its nearest float and the exact remainder (Knuth)."""
    high = a + b
    back = high - a
    return high, (a - (high - back)) + (b - back)


@inlined
def _gap(a: float, b: float) -> tuple[float, float]:
    high, low = _two_sum(a, -b)
    return abs(high), low * math.copysign(1, high)


@inlined
def _in_two_floats(a: Floats, b: Floats, q: Floats, square: bool, weights: Floats) -> float:
    """A number with the sign of the keys' difference, or NaN where 106 bits cannot tell."""
    total = rest = lost = 0.0
    for i in range(len(q)):
        from_a, from_b = _gap(a[i], q[i]), _gap(b[i], q[i])
        if from_a == from_b:
            continue
        for (high, low), sign in ((from_a, 1.0), (from_b, -1.0)):
            if weights[i] != 1 or not (1e-100 < high < 1e100 or high == 0):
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
def _add_product(digits: Ints, times: float, factors: tuple[float, float, float, float]) -> None:
    scale, size, exponent = int(times), 1, _BIAS
    digits[_PRODUCT] = 1
    for factor in factors:
        if factor == 0:
            return
        if factor == 1:
            continue
        if factor < 0:
            scale = -scale
        fraction, power = math.frexp(abs(factor))
        mantissa = int(fraction * 2.0**53)
        exponent += power - 53
        carry = previous = 0
        for i in range(size + 2):
            digit = digits[_PRODUCT + i] if i < size else 0
            carry += digit * (mantissa & _DIGIT) + previous * (mantissa >> _BITS)
            digits[_PRODUCT + i] = carry & _DIGIT
            carry >>= _BITS
            previous = digit
        size += 2
    at = _SUM + exponent // _BITS
    for i in range(size):
        shifted = digits[_PRODUCT + i] << exponent % _BITS
        digits[at + i] += scale * (shifted & _DIGIT)
        digits[at + i + 1] += scale * (shifted >> _BITS)
    if digits[_LOW] == 0 or at < digits[_LOW]:
        digits[_LOW] = at
    if at + size >= digits[_HIGH]:
        digits[_HIGH] = at + size + 1


@helper
def _add_gap(digits: Ints, sign: float, gap: tuple[float, float], w: float, square: bool) -> None:
    high, low = gap
    if square:
        _add_product(digits, sign, (high, high, w, w))
        _add_product(digits, 2 * sign, (low, high, w, w))
        _add_product(digits, sign, (low, low, w, w))
    else:
        _add_product(digits, sign, (high, w, 1.0, 1.0))
        _add_product(digits, sign, (low, w, 1.0, 1.0))


@helper
def _take_sign(digits: Ints) -> int:
    """The sign of the sum, which is left at zero."""
    carry = rest = 0
    for i in range(digits[_LOW], digits[_HIGH]):
        carry += digits[i]
        rest |= carry & _DIGIT
        carry >>= _BITS
        digits[i] = 0
    digits[_LOW] = digits[_HIGH] = 0
    return -1 if carry < 0 else 1 if carry or rest else 0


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
    return _take_sign(digits)


@inlined
def _widest(
    a: Floats, q: Floats, weights: Floats, digits: Ints
) -> tuple[tuple[float, float], float]:
    widest, weight = _gap(a[0], q[0]), weights[0]
    for i in range(1, len(q)):
        gap = _gap(a[i], q[i])
        if _compare_gaps(gap, weights[i], widest, weight, digits) > 0:
            widest, weight = gap, weights[i]
    return widest, weight


@inlined
def compare_largest(a: Floats, b: Floats, q: Floats, weights: Floats, digits: Ints) -> int:
    """The sign of a's largest weighted gap to q less b's."""
    from_a, v = _widest(a, q, weights, digits)
    from_b, w = _widest(b, q, weights, digits)
    return _compare_gaps(from_a, v, from_b, w, digits)


@inlined
def compare_sums(
    a: Floats, b: Floats, q: Floats, square: bool, weights: Floats, digits: Ints
) -> int:
    """The sign of the sum of a's weighted gaps to q, or of their squares, less b's."""
    difference = _in_two_floats(a, b, q, square, weights)
    if not math.isnan(difference):
        return (difference > 0) - (difference < 0)
    for i in range(len(q)):
        if a[i] != b[i]:
            _add_gap(digits, 1.0, _gap(a[i], q[i]), weights[i], square)
            _add_gap(digits, -1.0, _gap(b[i], q[i]), weights[i], square)
    return _take_sign(digits)
