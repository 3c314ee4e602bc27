"""The kernels of cosine distance: directions in floats, and which angle is smaller, exactly."""

import math

import numpy as np

from online_nn.compiled import every, helper, inlined, kernel, lanes, spread
from online_nn.compiled.lanes import WIDTH
from online_nn.core.points import Floats, Ints
from online_nn.neighbors.norms import CHEBYSHEV, EUCLIDEAN
from online_nn.neighbors.wide import (
    REGISTERS,
    add_product,
    compare_numbers,
    multiply,
    take_number,
    take_sign,
)


@kernel
def fill_directions(x: Floats, weights: Floats, out: Floats) -> None:
    """Dividing by the largest coordinate first gives every multiple of a point the same row."""
    dim = len(weights)
    for row in range(len(x)):
        point, direction = x[row], out[row]
        for axis in range(dim):
            direction[axis] = point[axis] * weights[axis]
        largest = _size(CHEBYSHEV, direction, dim)
        if not 1e-290 < largest < 1e308:
            largest = _rescaled(point, weights, direction)
        for axis in range(dim):
            direction[axis] /= largest
        factor = 1 / math.sqrt(_size(EUCLIDEAN, direction, dim))
        for axis in range(dim):
            direction[axis] *= factor
        given = direction[dim:]
        for axis in range(len(given)):
            given[axis] = point[axis]


@inlined
def _size(norm: int, x: Floats, dim: int) -> float:
    """The largest size of a coordinate, or the sum of their squares."""
    squares, sizes, done = norm == EUCLIDEAN, lanes.zeros(x), dim - dim % WIDTH
    for at in range(0, done, WIDTH):
        some = lanes.absolute(lanes.load(x[at:]))
        sizes = lanes.add_square(sizes, some) if squares else lanes.larger(sizes, some)
    size = 0.0 if not done else lanes.total(sizes) if squares else lanes.greatest(sizes)
    for axis in range(done, dim):
        size = size + x[axis] * x[axis] if squares else max(size, abs(x[axis]))
    return size


@helper
def _rescaled(x: Floats, weights: Floats, out: Floats) -> float:
    """Products that leave the range of floats, over a power of two. Return the largest."""
    top, largest = -4000, 0.0
    for axis in range(len(x)):
        if x[axis] and weights[axis]:
            top = max(top, math.frexp(x[axis])[1] + math.frexp(weights[axis])[1])
    for axis in range(len(x)):
        (a, first), (b, second) = math.frexp(x[axis]), math.frexp(weights[axis])
        out[axis] = math.ldexp(a * b, first + second - top)
        largest = max(largest, abs(out[axis]))
    return largest


def directions(x: Floats, weights: Floats, out: Floats) -> Floats:
    """Fill `out` with each row's direction; and then with the row, if it has the room."""
    x = np.ascontiguousarray(x, np.float64)
    spread(
        lambda a, b: fill_directions(x[a:b], weights, out[a:b]), every(2**18 // x.shape[1], len(x))
    )
    return out


@inlined
def _in_whole_numbers(a: Floats, b: Floats, q: Floats, weights: Floats, digits: Ints) -> int:
    """`compare_angles` for counts, whose inner products floats hold; 2 for other points."""
    aq = bq = aa = bb = qq = 0.0
    for i in range(len(q)):
        for value in (a[i], b[i], q[i], weights[i]):
            if value != np.rint(value):
                return 2
        s, t, u = a[i] * weights[i], b[i] * weights[i], q[i] * weights[i]
        aq, bq, aa, bb, qq = aq + s * u, bq + t * u, aa + s * s, bb + t * t, qq + u * u
    if not aa + bb + qq < 2.0**52:
        return 2
    add_product(digits, 1.0, (bq, abs(bq), aa, 1.0))
    add_product(digits, -1.0, (aq, abs(aq), bb, 1.0))
    return take_sign(digits)


@helper
def _inner(a: Floats, b: Floats, weights: Floats, digits: Ints, out: Ints) -> int:
    """Put the size of an inner product in `out`, and return its sign."""
    for i in range(len(a)):
        if a[i] and b[i]:
            add_product(digits, 1.0, (a[i], b[i], weights[i], weights[i]))
    return take_number(digits, out)


@helper
def compare_angles(a: Floats, b: Floats, q: Floats, weights: Floats, digits: Ints) -> int:
    """The sign of cos(b, q) - cos(a, q), which is that of (b·q)|b·q|·‖a‖² - (a·q)|a·q|·‖b‖²."""
    sign = _in_whole_numbers(a, b, q, weights, digits)
    if sign != 2:
        return sign
    of_a, of_b = digits[REGISTERS[0] :], digits[REGISTERS[1] :]
    square, size = digits[REGISTERS[2] :], digits[REGISTERS[3] :]
    first, second = _inner(a, q, weights, digits, of_a), _inner(b, q, weights, digits, of_b)
    if first != second or first == 0:
        return (second > first) - (second < first)
    for inner, other in ((of_a, b), (of_b, a)):
        multiply(inner, inner, square)
        _inner(other, other, weights, digits, size)
        multiply(square, size, inner)
    return first * compare_numbers(of_b, of_a)
