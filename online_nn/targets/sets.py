"""Targets that no one formula describes."""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from types import MappingProxyType

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.parameters import parameter, parametrized, whole, within
from online_nn.core.points import Array, Block, Exact, Floats, Number, Point
from online_nn.spaces import Space, Ultrametric
from online_nn.spaces.ultrametric import BITS, turns_of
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

_FEW = 16  # Fewer points than this are quicker one at a time.


@parametrized
class Constant(Target):
    """Label 0 everywhere, in any space."""

    boundary = Boundary.SEPARATED

    def label(self, x: Point) -> int:
        return 0

    def labels(self, block: Block) -> Array:
        return np.zeros(len(block), np.int8)

    def reads(self, axis: int) -> bool:
        return False

    def variety(self, space: Space) -> Variety:
        return Variety.ONE


@parametrized
class Rational(Target):
    """Label 1 where x is rational, so the boundary is everywhere. A random draw has label 0."""

    boundary = Boundary.POSITIVE
    meanings = MappingProxyType({0: "irrational", 1: "rational"})

    def space_for(self, space: Space) -> Space:
        return coordinates(self, space)

    def label(self, x: Point) -> int:
        return int(type(x) is Exact and not x.generic)

    def labels(self, block: Block) -> Array:
        labels = np.zeros(len(block), np.int8)
        labels[[row for row, point in block.exact.items() if not point.generic]] = 1
        return labels


@parametrized
class RationalLine(Target):
    """Label 1 where x is rational and x₂ = 1/2. The boundary is that line, which has no area."""

    boundary = Boundary.NEGLIGIBLE
    boundary_dimension = a_surface
    meanings = MappingProxyType({1: "rational"})

    @property
    def dim(self) -> int:
        return 2

    def space_for(self, space: Space) -> Space:
        return coordinates(self, space, least=2)

    def label(self, x: Point) -> int:
        return int(type(x) is Exact and not x.generic and 2 * x[1] == 1)

    def labels(self, block: Block) -> Array:
        labels = np.zeros(len(block), np.int8)
        labels[[row for row, point in block.exact.items() if self.label(point)]] = 1
        return labels


@parametrized
class _ByFirstCoordinate(Target):
    """A target whose exact `label` is needed only where its `classify` in floats is in doubt."""

    def classify(self, x: Array, number: Number = float) -> tuple[Array, Array]:
        """The labels of x₁, and how near it came to a border. `number` converts a constant."""
        raise NotImplementedError

    def space_for(self, space: Space) -> Space:
        return coordinates(self, space)

    def _labels(self, block: Block) -> Array:
        if len(block) < _FEW:
            return np.array([self.label(block.point(row)) for row in range(len(block))], int)
        labels, near = self.classify(block.x[:, 0])
        for row in np.flatnonzero(near < 2.0**-49).tolist():
            labels[row] = self.label(block.point(row))
        return labels


@parametrized
class FatCantor(_ByFirstCoordinate):
    """Label 1 where x₁ is in the fat Cantor set: stage m cuts the middle 4^-m out of each piece.

    Its boundary has measure 1/2, at every scale above 4^-depth.
    """

    boundary = Boundary.POSITIVE

    depth: int = parameter(40, whole(1, 500), "The number of stages.")

    reads = first_axis_only
    variety = two_on_a_cube

    def label(self, x: Point) -> int:
        """Each stage folds the two halves that remain onto one, [0, length]."""
        from gmpy2 import mpq

        t, whole = mpq(x[0]), 1
        for length in _lengths(self.depth):
            t, whole = min(t, whole - t), length
            if not 0 <= t <= length:
                return 0
        return 1

    labels = _ByFirstCoordinate._labels

    def classify(self, x: Array, number: Number = float) -> tuple[Array, Array]:
        inside, near, whole = (x >= 0) & (x <= 1), np.minimum(abs(x), abs(x - 1)), 1
        for length in map(number, _lengths(self.depth)):
            x, whole = np.minimum(x, whole - x), length
            near = np.where(inside, np.minimum(near, abs(x - length)), near)
            inside &= x <= length
        return inside.astype(np.int8), near


@cache
def _lengths(depth: int) -> list[Number]:
    """Of the fat Cantor set's pieces after each stage."""
    from gmpy2 import mpq

    return [mpq(2**stage + 1, 2 * 4**stage) for stage in range(1, depth + 1)]


@parametrized
class Stripes(_ByFirstCoordinate):
    """Several classes, in stripes of equal width along x₁."""

    boundary = Boundary.NEGLIGIBLE

    count: int = parameter(3, whole(2, 1000), "The number of classes.")

    reads = first_axis_only
    variety = two_on_a_cube
    boundary_dimension = a_surface

    @property
    def classes(self) -> tuple[int, ...]:  # type: ignore[override]
        return tuple(range(self.count))

    def label(self, x: Point) -> int:
        from gmpy2 import mpq

        return min(max(int(mpq(x[0]) * self.count), 0), self.count - 1)

    labels = _ByFirstCoordinate._labels

    def classify(self, x: Array, number: Number = float) -> tuple[Array, Array]:
        scaled = np.clip(x, 0, 1) * self.count
        border = np.clip((2 * scaled + 1) // 2, 1, self.count - 1)
        labels = np.minimum(scaled // 1, self.count - 1).astype(np.int64)
        return labels, abs(scaled - border) / self.count

    def crossing(self, dim: int) -> Crossing:
        width, rest = Fraction(1, self.count), dim - 1
        return (width,) + (Fraction(1, 2),) * rest, (width / 2,) + (Fraction(0),) * rest

    def clearance(self, x: Floats) -> Floats:
        return self.classify(x[:, 0])[1]


def _the_tree(target: Target, space: Space) -> Space:
    if not isinstance(space, Ultrametric):
        name = type(target).__name__
        raise InputError(f'The target {name} lives on the tree: set space.kind = "ultrametric".')
    return space


@parametrized
class Branch(Target):
    """On the tree: label 0 for the leftmost share c of the paths, and 1 for the rest."""

    boundary = Boundary.NEGLIGIBLE

    c: Fraction = parameter("1/3", within("[0, 1]"), "The measure of class 0.")

    def space_for(self, space: Space) -> Space:
        return _the_tree(self, space)

    def label(self, x: Point) -> int:
        return int(x * self.c.denominator >= self.c.numerator << BITS)

    def variety(self, space: Space) -> Variety | None:
        return Variety.TWO if 0 < self.c < 1 else None


@parametrized
class ZeroTurn(Target):
    """On the tree: label 1 if the path takes turn 0 at some level from the third on.

    The other paths have measure 0.77, and each is a limit of paths with label 1.
    """

    boundary = Boundary.POSITIVE

    def space_for(self, space: Space) -> Space:
        return _the_tree(self, space)

    def label(self, x: Point) -> int:
        return int(self.labels(Block(np.array([x], object)))[0])

    def labels(self, block: Block) -> Array:
        return np.asarray((turns_of(block.x)[:, 2:] == 0).any(axis=1), np.int8)

    def variety(self, space: Space) -> Variety:
        return Variety.TWO
