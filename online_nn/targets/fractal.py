"""A target whose boundary has any dimension between 1 and 2."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.parameters import parameter, parametrized, within
from online_nn.core.points import Array, Block, Number, Point, nearest_floats
from online_nn.spaces import Cube, Space
from online_nn.targets.base import Boundary, Crossing, Target, coordinates, two_on_a_cube

_QUARTER, _HALF = Fraction(1, 4), Fraction(1, 2)
_TERMS = 64
_ROUNDING = 1e-13
"""More than the rounding of that many terms. Doubling and folding x₁ round nothing."""


@parametrized
class Fractal(Target):
    """Label 1 above a curve that is rough at every scale.

    It is x₂ = 1/4 + (1 - w)·Σ wʲ·s(2ʲ·x₁), s being the distance to the nearest integer.

    That is a curve of Takagi and Landsberg, of dimension 2 + log₂ w. The terms from the j-th on add
    up to between 0 and wʲ/2, so a few of them label most points.
    """

    boundary = Boundary.NEGLIGIBLE

    roughness: Fraction = parameter(0.75, within("(0.5, 1)"), "w: the nearer to 1, the rougher.")

    @property
    def dim(self) -> int:
        return 2

    def space_for(self, space: Space) -> Space:
        if not isinstance(coordinates(self, space, least=2), Cube):
            raise InputError("The target Fractal lies in a cube.")
        return space

    def boundary_dimension(self, dim: int) -> float:
        return dim + math.log2(self.roughness)

    def crossing(self, dim: int) -> Crossing:
        rest = dim - 2
        height = _QUARTER + (1 - self.roughness) / 2
        return (_HALF, height) + (_HALF,) * rest, (Fraction(0), _QUARTER) + (Fraction(0),) * rest

    def reads(self, axis: int) -> bool:
        return axis < 2

    variety = two_on_a_cube

    def label(self, x: Point) -> int:
        if not getattr(x, "deep", False):
            w, (s, above, *_) = float(self.roughness), nearest_floats(x)
            s, above, weight = abs(s) % 1, above - 0.25, 1.0
            for _ in range(_TERMS):
                if not -_ROUNDING < above < weight / 2 + _ROUNDING:
                    return int(above > 0)
                s = min(s, 1 - s)
                s, above, weight = 2 * s, above - (1 - w) * weight * s, weight * w
        return self._exactly(x)

    def labels(self, block: Block) -> Array:
        w, labels = float(self.roughness), np.zeros(len(block), np.int8)
        rows, s, above = np.arange(len(block)), np.abs(block.x[:, 0]) % 1, block.x[:, 1] - 0.25
        for j in range(_TERMS):
            # Once s is 0, so are all further terms.
            rest = np.where(s > 0, w**j / 2, 0)
            labels[rows[above > rest + _ROUNDING]] = 1
            doubtful = np.flatnonzero((above > -_ROUNDING) & (above <= rest + _ROUNDING))
            if not len(rows := rows[doubtful]):
                break
            s = np.minimum(s[doubtful], 1 - s[doubtful])
            s, above = 2 * s, above[doubtful] - (1 - w) * w**j * s
        for row in {*rows.tolist(), *block.exact}:
            labels[row] = self._exactly(block.point(row))
        return labels

    def _exactly(self, x: Point) -> int:
        """The sum ends at a dyadic x₁, and at any other rational it repeats."""
        from gmpy2 import mpq

        w, s, above, weight = mpq(self.roughness), mpq(x[0]) % 1, mpq(x[1]) - mpq(1, 4), mpq(1)
        seen: dict[Number, tuple[Number, Number]] = {}
        while 0 <= above < weight / 2 and s not in seen:
            seen[s] = above, weight
            s = min(s, 1 - s)
            s, above, weight = 2 * s, above - (1 - w) * weight * s, weight * w
        if s in seen:
            first_above, first_weight = seen[s]
            above = first_above - (first_above - above) / (1 - weight / first_weight)
        return int(above >= 0)
