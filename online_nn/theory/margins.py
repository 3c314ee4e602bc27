"""Margins, the share of rounds in a set, and what the proofs' other tools have in common."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from attrs import frozen
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from online_nn import targets
from online_nn.core.errors import InputError
from online_nn.core.labels import Codebook
from online_nn.core.parameters import REQUIRED, many, number, parameter
from online_nn.core.points import Array, Block, Bools, Exact, Floats, Number, Point
from online_nn.simulation.trace import Trace
from online_nn.spaces import Space, VectorSpace
from online_nn.spaces.ultrametric import BITS
from online_nn.targets import AnyTarget, Target, as_target
from online_nn.targets.base import coordinates

ULP = 2.0**-52


def missing(trace: Trace) -> str | None:
    """Why the theorems do not speak of this run, or None if they do."""
    if trace.target is None:
        return "the run has no target, as in a recorded stream"
    if trace.target.noisy:
        return "the labels are noisy"
    if not getattr(trace.learner, "is_nearest_neighbor_rule", False):
        return "the learner is not 1-NN with full memory"
    return None


def points_of(trace: Trace) -> Block:
    return Block(trace.points, trace.exact)


def as_points(space: Space, points: Block | Sequence[Point]) -> Block:
    """A block of checked points of the space."""
    if isinstance(points, Block):
        return points
    if not (checked := [space.point(x) for x in points]):
        raise InputError("There are no points: list at least one.")
    if isinstance(space, VectorSpace):
        return Block.of(checked)
    return Block(np.fromiter(checked, object, len(checked)))


def weights(space: VectorSpace) -> Floats:
    return space.rho.factors / space.rho.unit


def scale_for(space: VectorSpace, *arrays: Floats) -> tuple[Floats, float]:
    """Weights under which no square of these coordinates overflows, and their unit of length."""
    unit = max(float(abs(x * weights(space)).max(initial=1e-300)) for x in arrays)
    unit = 2.0 ** np.frexp(unit)[1]
    return weights(space) / unit, unit


def distances(space: Space, a: Block, b: Block) -> Floats:
    """From each row of a to each of b, in floats."""
    if not isinstance(space, VectorSpace):
        return np.array([[space.distance(s, t) for t in b.x] for s in a.x], float)
    if not space.normed:
        return np.array([space.rho.lengths(b.x, point[None]) for point in a.x])
    scale, unit = scale_for(space, a.x, b.x)
    return cdist(a.x * scale, b.x * scale, "minkowski", p=space.rho.p) * unit


# Margins.


class Slopes(NamedTuple):
    most: Array
    """Along each axis, the most that the formula changes per unit."""
    sure: float
    """Along some axis it changes by just this, everywhere."""


def slopes(target: AnyTarget, dim: int) -> Slopes | None:
    """For the formulas that are linear along an axis. The wave's hold within the cube."""
    kind = type(target)
    if kind in (targets.Threshold, targets.Separated, targets.Tsybakov):
        return Slopes(np.array([1.0] + [0.0] * (dim - 1)), 1)
    if kind is targets.Halfspace:
        normal = abs(np.array(target.constants(dim)[0], float))
        return Slopes(normal, normal.max())
    return Slopes(np.pad([2.0, 1.0], (0, dim - 2)), 1) if kind is targets.Wave else None


def levels(target: AnyTarget, block: Block) -> tuple[Floats, Floats]:
    """The size of a target's formula at each point, and a bound on its error. Exact near 0."""
    dim = block.x.shape[1]
    level = abs(target.levels(block.x))
    error = np.full(len(block), target.tolerance(dim, abs(block.x).max(initial=1)))
    for row in np.flatnonzero(~(level > 2**20 * error)).tolist():
        exact = abs(target.level(Exact(block.point(row)), *target.constants(dim)))
        level[row] = min(exact, 1e300)
        error[row] = level[row] * ULP
    return level, error


def margins(target: AnyTarget, space: Space, points: Block | Sequence[Point]) -> Floats:
    """A lower bound on each point's distance to the nearest point that has another label.

    It is in the space's own metric, and within rounding of the margin for a threshold, stripes, a
    branch, and a half-space or Euclidean ball whose nearest boundary point lies in the space.

    >>> from online_nn import Ball, Cube
    >>> margins(Ball(radius=0.3), Cube(2), [(0.5, 0.5), (0.5, 0.9)]).round(9).tolist()
    [0.3, 0.1]
    """
    target = as_target(target)
    space, kind = target.space_for(space), type(target)
    block = as_points(space, points)
    if kind in (targets.Constant, targets.Rational):
        return np.full(len(block), np.inf if kind is targets.Constant else 0.0)
    if kind is targets.Branch:
        return _on_tree(target, space, block)
    found = None
    if isinstance(space, VectorSpace):
        space.rho.check_flat("Margins")
        found = _in_coordinates(target, space, block)
    if found is not None:
        # A float below 1e-300 has too few digits to be rounded down in proportion.
        return np.where(found > 1e-300, found * (1 - 1e-12), 0)
    raise InputError(
        f"The margins of the target {kind.__name__} are not known here. Give it a clearance(x), "
        "for points of the unit cube, or use observed_margins(trace)."
    )


def _on_tree(target: AnyTarget, space: Space, block: Block) -> Floats:
    first = -(-(target.c.numerator << BITS) // target.c.denominator)
    if first in (0, 1 << BITS):
        return np.full(len(block), np.inf)
    return np.array([space.distance(x, first - (x >= first)) for x in block.x], float)


def _in_coordinates(target: AnyTarget, space: VectorSpace, block: Block) -> Number:
    kind, w, x = type(target), weights(space), block.x
    stretch, in_cube = space.rho.least_stretch / space.rho.unit, 0 <= x.min() <= x.max() <= 1
    if kind in (targets.Stripes, targets.FatCantor):
        from gmpy2 import mpq

        near = target.classify(x[:, 0], float)[1] - 2.0**-46
        if len(rows := np.flatnonzero(near < 2.0**-30)):
            exact = np.array([mpq(block.point(row)[0]) for row in rows.tolist()], object)
            near[rows] = target.classify(exact, mpq)[1]
        return near * w[0]
    if kind is targets.Ball:
        level, error = levels(target, block)
        center = np.array(target.constants(space.dim)[0], float)
        reach = float(target.radius) + np.hypot.reduce(abs(x - center), axis=1)
        return (level - error) / (reach + ULP * (abs(center).sum() + abs(x).sum(1))) * stretch
    if (slope := slopes(target, space.dim)) and (in_cube or kind is not targets.Wave):
        level, error = levels(target, block)
        beyond = max(float(target.gap) / 2 - ULP, 0) if kind is targets.Separated else 0
        with np.errstate(divide="ignore"):
            steepness = slope.most[slope.most > 0] / w[slope.most > 0]
        return (level - error + beyond) / np.linalg.norm(steepness, space.rho.norm.dual)
    if in_cube and (clearance := target.clearance(x)) is not None:
        return (clearance - 1e-9) * stretch
    return None


def observed_margins(trace: Trace) -> Floats:
    """Each row's distance to the nearest row with another label: an upper bound on its margin.

    It needs no target. Labels are taken before noise, and distances between the nearest floats.
    """
    if trace.task != "classification":
        raise InputError("Margins need classes, and this run is a regression.")
    codes = Codebook().encode_all(trace.label if trace.truth is None else trace.truth)
    space, x, result = trace.space, trace.points, np.full(len(trace), np.inf)
    for code in classes if len(classes := np.unique(codes)) > 1 else ():
        own = codes == code
        if isinstance(space, VectorSpace) and space.normed:
            scale, unit = scale_for(space, x)
            others = KDTree(np.unique(x[~own], axis=0) * scale)
            result[own] = others.query(x[own] * scale, p=space.rho.p)[0] * unit
        else:
            rest = Block(x[~own])
            result[own] = [distances(space, Block(a), rest).min() for a in x[own][:, None]]
    return result


# The share of rounds in a set.


@frozen(slots=False)
class Box(Target):
    """The closed box from `low` to `high`, as a set for `occupancy`."""

    low: tuple[Fraction, ...] = parameter(REQUIRED, many(number), "The lowest corner.")
    high: tuple[Fraction, ...] = parameter(REQUIRED, many(number), "The highest corner.")

    def __attrs_post_init__(self) -> None:
        if len(self.low) != len(self.high) or any(map(Fraction.__gt__, self.low, self.high)):
            raise InputError("A box needs one low and one high for each axis, with low ≤ high.")

    def space_for(self, space: Space) -> Space:
        return coordinates(self, space, exactly=len(self.low))

    def label(self, x: Point) -> int:
        return int(all(a <= c <= b for a, c, b in zip(self.low, Exact(x), self.high, strict=True)))

    def labels(self, block: Block) -> Array:
        # Rounding keeps order, so only a float that equals a corner's is in doubt.
        x, low, high = block.x, np.array(self.low, float), np.array(self.high, float)
        inside: Bools = np.all((low <= x) & (x <= high), axis=1)
        for row in np.flatnonzero(inside & ((x == low) | (x == high)).any(axis=1)).tolist():
            inside[row] = self.label(block.point(row))
        return inside


@frozen
class Occupancy:
    """Running shares of the scored rounds, with an entry for each round from the first."""

    point: Floats
    """Of rounds whose point lies in the set."""
    neighbor: Floats | None
    """Of rounds whose nearest neighbor does. None if the learner names no neighbor."""

    @classmethod
    def of(cls, trace: Trace, inside: Bools) -> Occupancy:
        neighbor = trace.neighbor[trace.first :]
        named = bool((neighbor >= 0).all())
        return cls(running(inside[trace.first :]), running(inside[neighbor]) if named else None)


def running(flags: Array) -> Floats:
    return flags.cumsum() / np.arange(1, len(flags) + 1)  # type: ignore[no-any-return]


def occupancy(trace: Trace, region: AnyTarget) -> Occupancy:
    """How often the point, and its neighbor, lie in a set.

    The set is a `Box`, a target (where its label is not 0), or a function that takes a point and
    says whether it is inside. A deep point reaches the function with all its digits.
    """
    region = as_target(region)
    region.space_for(trace.space)
    return Occupancy.of(trace, region.labels(points_of(trace)).astype(bool))
