"""Arithmetic without rounding, in compiled code.

Products are added up in a fixed-point *sum* that is wide enough for any product of four floats. A
*register* holds a number to be multiplied: the place of its lowest digit, its length, its digits.
"""

import math

from online_nn.compiled import helper, inlined
from online_nn.core.points import Ints

_BITS = 27
_DIGIT = (1 << _BITS) - 1
_BIAS = 4 * 1130
# The scratch array holds the range of digits in use, one product, the sum, and four registers.
_LOW, _HIGH, _PRODUCT, _SUM = 0, 1, 2, 14
_REGISTERS = _SUM + (_BIAS + 4 * 1030) // _BITS + 12
_REGISTER = 3 * _REGISTERS
_PLACE, _LENGTH, _FIRST = range(3)
DIGITS = _REGISTERS + 4 * _REGISTER
REGISTERS = tuple(range(_REGISTERS, DIGITS, _REGISTER))
"""Where each begins."""


@helper
def add_product(digits: Ints, times: float, factors: tuple[float, float, float, float]) -> None:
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
def take_sign(digits: Ints) -> int:
    """The sign of the sum, which is left at zero."""
    carry = rest = 0
    for i in range(digits[_LOW], digits[_HIGH]):
        carry += digits[i]
        rest |= carry & _DIGIT
        carry >>= _BITS
        digits[i] = 0
    digits[_LOW] = digits[_HIGH] = 0
    return -1 if carry < 0 else 1 if carry or rest else 0


@helper
def take_number(digits: Ints, out: Ints) -> int:
    """`take_sign`, which also moves the size of the sum into a register."""
    low, carry = digits[_LOW], 0
    for i in range(low, digits[_HIGH]):
        carry = (carry + digits[i]) >> _BITS
    sign, carry = -1 if carry < 0 else 1, 0
    out[_PLACE], out[_LENGTH] = low, digits[_HIGH] - low + 2
    for i in range(out[_LENGTH]):
        carry += sign * digits[low + i] if i + 2 < out[_LENGTH] else 0
        out[_FIRST + i] = carry & _DIGIT
        carry >>= _BITS
    return take_sign(digits)


@helper
def multiply(a: Ints, b: Ints, out: Ints) -> None:
    out[_PLACE], out[_LENGTH] = a[_PLACE] + b[_PLACE], a[_LENGTH] + b[_LENGTH]
    for i in range(out[_LENGTH]):
        out[_FIRST + i] = 0
    for i in range(a[_LENGTH]):
        carry = 0
        for j in range(b[_LENGTH]):
            carry += out[_FIRST + i + j] + a[_FIRST + i] * b[_FIRST + j]
            out[_FIRST + i + j] = carry & _DIGIT
            carry >>= _BITS
        out[_FIRST + i + b[_LENGTH]] = carry


@inlined
def _digit(number: Ints, place: int) -> int:
    at = place - number[_PLACE]
    return int(number[_FIRST + at]) if 0 <= at < number[_LENGTH] else 0


@helper
def compare_numbers(a: Ints, b: Ints) -> int:
    """The sign of a - b."""
    top = max(a[_PLACE] + a[_LENGTH], b[_PLACE] + b[_LENGTH])
    for place in range(top, min(a[_PLACE], b[_PLACE]) - 1, -1):
        first, second = _digit(a, place), _digit(b, place)
        if first != second:
            return 1 if first > second else -1
    return 0
