"""Targets with a smooth boundary."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from online_nn.core.description import named
from online_nn.core.errors import InputError
from online_nn.core.parameters import many, number, parameter, parametrized, within
from online_nn.core.points import Array, Block, Floats, Number
from online_nn.spaces import Cube, Space, Sphere, Torus
from online_nn.targets.base import (
    Boundary,
    Crossing,
    Target,
    Variety,
    a_surface,
    coordinates,
    first_axis_only,
    two_on_a_cube,
)
from online_nn.targets.formula import Formula

HALF = Fraction(1, 2)
_TINY = 1e-100  # A formula with a smaller scale underflows in floats.


def _along(axis: int, b: tuple[Fraction, ...], reach: Fraction = HALF) -> Crossing | None:
    """The crossing at b along an axis, as far as `reach` and the cube allow."""
    reach = min(reach, b[axis], 1 - b[axis])
    if reach <= 0 or not all(0 <= c <= 1 for c in b):
        return None
    return b, tuple(reach * (i == axis) for i in range(len(b)))


def _variety(levels: Sequence[Fraction]) -> Variety | None:
    """From the least and the greatest value of a formula on a space, among others."""
    low, high = min(levels), max(levels)
    return Variety.ONE if low >= 0 or high < 0 else Variety.TWO if high > 0 else None


def _halves(cube: Cube) -> list[list[tuple[Fraction, Fraction]]]:
    """The boxes on each side of the cube's gap, as the ends of each axis."""
    edge, rest = (1 - cube.gap) / 2, [(Fraction(0), Fraction(1))] * (cube.dim - 1)
    return [[(Fraction(0), edge), *rest], [(1 - edge, Fraction(1)), *rest]]


@parametrized
class Threshold(Formula):
    """Label 1 where x₁ ≥ c. The classes touch, but their boundary has no volume."""

    c: Fraction = parameter(HALF, within("[0, 1]"), "Where the label changes.")

    def constants(self, dim: int) -> tuple[Number, ...]:
        return (self.c,)

    def level(self, x: Number, *constants: Number) -> Number:
        return x[0] - constants[0]

    def crossing(self, dim: int) -> Crossing | None:
        return _along(0, (self.c,) + (HALF,) * (dim - 1))

    def clearance(self, x: Floats) -> Floats:
        return np.abs(self.levels(x))

    reads = first_axis_only
    boundary_dimension = a_surface

    def variety(self, space: Space) -> Variety | None:
        return _variety([-self.c, 1 - self.c]) if type(space) in (Cube, Sphere) else None


@parametrized
class Halfspace(Formula):
    """Label 1 where normal·x ≥ offset."""

    normal: tuple[Fraction, ...] | None = parameter(None, many(number), "By default all ones.")
    offset: Fraction | None = parameter(None, number, "By default through the cube's center.")

    def __attrs_post_init__(self) -> None:
        if self.normal and not any(self.normal):
            raise InputError("normal must have a coordinate that is not 0.")

    @property
    def dim(self) -> int:
        return len(self.normal) if self.normal else 2

    def space_for(self, space: Space) -> Space:
        return coordinates(self, space, exactly=(self.normal and self.dim) or None)

    def constants(self, dim: int) -> tuple[Number, ...]:
        normal = self.normal or (Fraction(1),) * dim
        return normal, sum(normal) / 2 if self.offset is None else self.offset

    def level(self, x: Number, *constants: Number) -> Number:
        normal, offset = constants
        return sum(x[i] * w for i, w in enumerate(normal)) - offset

    def crossing(self, dim: int) -> Crossing | None:
        # The diagonal between the lowest and the highest corner meets the plane if the cube does.
        normal, offset = self.constants(dim)
        t = (offset - sum(min(w, 0) for w in normal)) / sum(map(abs, normal))
        b = tuple(t if w > 0 else 1 - t for w in normal)
        return _along(max(range(dim), key=lambda i: abs(normal[i])), b)

    def clearance(self, x: Floats) -> Floats | None:
        steepness = math.hypot(*self.constants(x.shape[1])[0])
        return np.abs(self.levels(x)) / steepness if steepness > _TINY else None

    boundary_dimension = a_surface

    def reads(self, axis: int) -> bool:
        return not self.normal or self.normal[axis] != 0

    def variety(self, space: Space) -> Variety | None:
        if type(space) is not Cube:
            return None
        normal, offset = self.constants(space.dim)
        return _variety(
            [
                sum(end(w * a, w * b) for w, (a, b) in zip(normal, box, strict=True)) - offset
                for box in _halves(space)
                for end in (min, max)
            ]
        )


@parametrized
class Ball(Formula):
    """Label 1 in a closed Euclidean ball. On the torus, it wraps round the edges."""

    center: tuple[Fraction, ...] | None = parameter(None, many(number), "By default the cube's.")
    radius: Fraction = parameter(0.3, within("(0, 1e100]"), "The radius.")

    @property
    def dim(self) -> int:
        return len(self.center) if self.center else 2

    def space_for(self, space: Space) -> Space:
        return coordinates(self, space, exactly=(self.center and self.dim) or None)

    def within(self, space: Space) -> Target:
        wraps = isinstance(space, Torus)
        if wraps == isinstance(self, _WrappedBall):
            return self
        return (_WrappedBall if wraps else Ball)(self.center, self.radius, noise=self.noise)

    boundary_dimension = a_surface

    def constants(self, dim: int) -> tuple[Number, ...]:
        return self.center or (HALF,) * dim, self.radius**2

    def level(self, x: Number, *constants: Number) -> Number:
        center, level = constants
        for i in range(len(center)):
            gap = x[i] - center[i]
            level = level - gap * gap
        return level

    def crossing(self, dim: int) -> Crossing | None:
        center, r = self.constants(dim)[0], self.radius
        # Rational points of the sphere: on each axis, and then on 3-4-5 triangles.
        steps = [{i: s * r} for i in range(dim) for s in (1, -1)]
        steps += [{0: s * r * 4 / 5, 1: t * r * 3 / 5} for s in (1, -1) for t in (1, -1) if dim > 1]
        for step in steps:
            axis, b = min(step), tuple(c + step.get(i, 0) for i, c in enumerate(center))
            if crossing := _along(axis, b, abs(step[axis])):
                return crossing
        return None

    def clearance(self, x: Floats) -> Floats | None:
        if self.radius < _TINY:
            return None
        # |r - ‖x - c‖| = |level| / (r + ‖x - c‖).
        radius, level = float(self.radius), self.levels(x)
        from_center = np.sqrt(np.maximum(radius * radius * (1 + 1e-13) - level, 0))
        return np.asarray(np.abs(level) / (radius + from_center) * (1 - 1e-12) - radius * 1e-12)

    def variety(self, space: Space) -> Variety | None:
        if type(space) is Sphere and {self.radius, *(self.center or ())} == {HALF}:
            return Variety.BY_ROUNDING
        if type(space) is not Cube:
            return None
        (center, square), levels = self.constants(space.dim), []
        for box in _halves(space):
            sides = list(zip(center, box, strict=True))
            levels.append(square - sum(max(c - a, b - c) ** 2 for c, (a, b) in sides))
            levels.append(square - sum(max(a - c, c - b, 0) ** 2 for c, (a, b) in sides))
        return _variety(levels)


@parametrized
class _WrappedBall(Ball):
    polynomial = False

    def constants(self, dim: int) -> tuple[Number, ...]:
        return tuple(c % 1 for c in self.center or (HALF,) * dim), self.radius**2, HALF

    def level(self, x: Number, *constants: Number) -> Number:
        center, level, half = constants
        for i in range(len(center)):
            gap = half - abs(half - abs(x[i] - center[i]))
            level = level - gap * gap
        return level

    def crossing(self, dim: int) -> None:
        return None

    def clearance(self, x: Floats) -> Floats | None:
        return Ball.clearance(self, x)

    within = Ball.within
    boundary_dimension = a_surface


named({"ball": _WrappedBall})


@parametrized
class Wave(Formula):
    """Label 1 above a wave: where x₂ ≥ 1/2 + 2·x₁(1 - x₁)(1 - 2x₁)."""

    @property
    def dim(self) -> int:
        return 2

    def space_for(self, space: Space) -> Space:
        return coordinates(self, space, least=2)

    def constants(self, dim: int) -> tuple[Number, ...]:
        return (HALF,)

    def level(self, x: Number, *constants: Number) -> Number:
        return x[1] - constants[0] - 2 * x[0] * (1 - x[0]) * (1 - 2 * x[0])

    def crossing(self, dim: int) -> Crossing | None:
        return _along(1, (HALF,) * dim)

    def clearance(self, x: Floats) -> Floats:
        # Within 0.14 of the cube, the curve's slope is under 4, and its second derivative under 16.
        level, t = np.abs(self.levels(x)), x[:, 0]
        slope = np.minimum(np.abs(2 - 12 * t * (1 - t)) + 16 * level, 4)
        return np.asarray(np.minimum(level / np.hypot(1, slope), 0.14))

    def reads(self, axis: int) -> bool:
        return axis < 2

    boundary_dimension = a_surface
    variety = two_on_a_cube


@parametrized
class Separated(Formula):
    """Label 1 where x₁ ≥ 1/2, with a gap between the classes that no process enters."""

    boundary = Boundary.SEPARATED

    gap: Fraction = parameter(0.1, within("(0, 1)"), "The width of the strip.")

    def space_for(self, space: Space) -> Space:
        if not isinstance(space, Cube) or isinstance(space, Torus):
            raise InputError("The target Separated cuts its strip out of a cube.")
        return space.replace(gap=self.gap)

    def constants(self, dim: int) -> tuple[Number, ...]:
        return (HALF,)

    level = Threshold.level
    clearance = Threshold.clearance
    reads = first_axis_only
    variety = two_on_a_cube


@parametrized
class Tsybakov(Threshold):
    """A threshold whose labels blur into a coin toss toward the boundary.

    P(Y = 1 | x) = 1/2 ± |2(x₁ - c)|^(1/β)/2, so that P(|f - 1/2| < t) ≤ (2t)^β.
    """

    beta: Fraction = parameter(1, within("(0, inf)"), "The margin exponent β.")

    reads = first_axis_only

    @property
    def noisy(self) -> bool:
        return True

    def _edge(self, block: Block) -> Floats:
        """|2·P(Y = 1 | x) - 1|, after any further flips."""
        edge: Floats = np.minimum(2 * np.abs(self.levels(block.x)), 1) ** float(1 / self.beta)
        return edge * float(1 - 2 * self.noise)

    def reveal(self, block: Block, truth: Array, u: Floats) -> Array:
        return np.where(2 * u < 1 - self._edge(block), 1 - truth, truth)

    def excess(self, block: Block, truth: Array, prediction: Array) -> Floats:
        edge = self._edge(block)
        return np.where((prediction == truth) == (edge >= 0), 0, np.abs(edge))
