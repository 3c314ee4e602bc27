"""Targets that are the sign of one formula, evaluated in floats, and exactly where in doubt."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from online_nn.core.parameters import parametrized
from online_nn.core.points import Array, Block, Exact, Floats, Number, Point
from online_nn.spaces import Space
from online_nn.targets.base import Boundary, Target, coordinates


class _Size:
    """Stands for a number in a formula, and yields a bound on the size of every partial result."""

    def __init__(self, bound: Number) -> None:
        self.bound = max(abs(float(bound)), 1e-100)

    def __add__(self, other: Number) -> _Size:
        return _Size(self.bound + abs(other.bound if isinstance(other, _Size) else other))

    def __mul__(self, other: Number) -> _Size:
        return _Size(self.bound * abs(other.bound if isinstance(other, _Size) else other))

    def __abs__(self) -> _Size:
        return self

    __radd__ = __sub__ = __rsub__ = __add__
    __rmul__ = __mul__


def _converted(values: Number, kind: Callable[[Number], Number]) -> Number:
    return [_converted(v, kind) for v in values] if isinstance(values, tuple) else kind(values)


@parametrized
class Formula(Target):
    """Label 1 where `level` ≥ 0.

    `level` uses +, -, * and abs, and no float literal, so it runs on floats, arrays and rationals.
    """

    boundary = Boundary.NEGLIGIBLE
    polynomial = True
    """Whether it does without abs."""

    def constants(self, dim: int) -> tuple[Number, ...]:
        """The exact numbers, or tuples of them, that `level` takes after x."""
        raise NotImplementedError

    def level(self, x: Number, *constants: Number) -> Number:
        raise NotImplementedError

    def space_for(self, space: Space) -> Space:
        return coordinates(self, space)

    @cached_property
    def _prepared(self) -> dict[int, tuple[list[float], float, float]]:
        """By dimension: the constants as floats, a tolerance, and the norm up to which it holds."""
        return {}

    def _floats(self, dim: int) -> tuple[list[float], float, float]:
        if dim not in self._prepared:
            constants, reach = _converted(self.constants(dim), float), math.sqrt(dim)
            self._prepared[dim] = constants, self.tolerance(dim, reach + 1), reach
        return self._prepared[dim]

    def tolerance(self, dim: int, largest: float) -> float:
        """A bound on the rounding error of `levels`, for coordinates no larger than this."""
        size = self.level([_Size(largest)] * dim, *_converted(self.constants(dim), _Size))
        return float(size.bound * (dim + 32) * 2.0**-50)

    def _exactly(self, x: Point) -> int:
        from gmpy2 import mpq

        point = x if type(x) is Exact else tuple(map(mpq, x))
        return int(self.level(point, *_converted(self.constants(len(x)), mpq)) >= 0)

    def label(self, x: Point) -> int:
        near = x.near if type(x) is Exact else x
        constants, tolerance, reach = self._prepared.get(len(near)) or self._floats(len(near))
        level = self.level(near, *constants)
        if abs(level) > tolerance and math.hypot(*near) <= reach:
            return 1 if level > 0 else 0
        return self._exactly(x)

    def levels(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.level(x.T, *self._floats(x.shape[1])[0])  # type: ignore[no-any-return]

    def labels(self, block: Block) -> Array:
        x, dim = block.x, block.x.shape[1]
        level, largest = self.levels(x), max(x.max(initial=1), -x.min(initial=0))
        labels = (level >= 0).view(np.int8)
        tolerance = self._floats(dim)[1] if largest == 1 else self.tolerance(dim, largest)
        for row in np.flatnonzero(~(np.abs(level) > tolerance)).tolist():
            labels[row] = self._exactly(block.point(row))
        return labels
