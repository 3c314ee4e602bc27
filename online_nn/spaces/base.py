"""What a space provides."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.parameters import (
    Parameters,
    many,
    one_of,
    parameter,
    parametrized,
    whole,
    within,
)
from online_nn.core.points import (
    LARGEST,
    Array,
    Block,
    Exact,
    Number,
    Point,
    as_point,
    detached,
    listed,
    nearest_floats,
)
from online_nn.neighbors.cosine import Cosine
from online_nn.neighbors.metric import DISCRETE, LINE, Metric
from online_nn.neighbors.norms import NORMS
from online_nn.neighbors.ruler import Ruler

if TYPE_CHECKING:
    from online_nn.neighbors.brute import BruteIndex


class Space(Parameters):
    """A metric space with a probability measure ν. Its points are any Python objects.

    Subclass it with `distance` and `sample`, and declare what holds. Verdicts use what is declared.
    """

    totally_bounded: ClassVar[bool] = False
    upper_doubling: ClassVar[bool] = False
    rounding: ClassVar[float] = 0
    """How far `distance` may be from a true metric, if it is rounded more than float32 is."""

    def distance(self, a: Point, b: Point) -> Number:
        raise NotImplementedError

    def distances(self, point: Point, others: list[Point]) -> Sequence[Number] | Array:
        """From one point to many. Define it where that is quicker than one at a time."""
        return [self.distance(point, other) for other in others]

    def searchable(self) -> Metric | None:
        """The metric, if it is one that the compiled engines know."""
        return None

    def special_index(self) -> BruteIndex | None:
        return None

    def ruler(self) -> Ruler:
        batched = type(self).distances is not Space.distances
        if not (isinstance(self.rounding, Real) and self.rounding >= 0):
            raise InputError(f"A space's rounding is a number from 0, not {self.rounding!r:.60}.")
        # Each of a triangle's three sides may be off.
        return Ruler(self.distance, self.distances if batched else None, 3 * self.rounding)

    @property
    def dimension(self) -> int | None:
        """The d for which a ball of radius r has a measure of order r^d, if there is one."""
        return None

    @property
    def normed(self) -> bool:
        """Whether its distance is a norm of the difference of coordinates."""
        return False

    def sample(self, rng: np.random.Generator, count: int) -> Sequence[Point] | Array:
        """A sequence of independent draws from ν. A space for `replay` alone needs none."""
        raise InputError(f"{type(self).__name__} needs the method sample(rng, count).")

    def draw(self, rng: np.random.Generator, count: int) -> Block:
        """The same, as a block that a process can play."""
        return Block(np.fromiter(self.sample(rng, count), object, count))

    def point(self, x: Point) -> Point:
        """Check a point, and return it in the form that learners and targets get."""
        return x

    def block(self, block: Block) -> Block:
        """Check many points."""
        points = (detached(self.point(x)) for x in block.x)
        return Block(np.fromiter(points, object, len(block)))

    def gathered(self, points: Iterable[Point]) -> Block:
        """The checked block of a list or an array of points."""
        return self.block(Block(np.fromiter(listed(points, "points"), object)))

    @property
    def coordinates(self) -> int:
        """How many a point has; 0 in a space of objects."""
        return 0

    def snapshot(self, point: Point) -> Point:
        """A point to remember, which later changes to the given one leave alone.

        An object that the distance knows by its identity, such as a graph's node, stays itself.
        """
        if type(point).__hash__ != object.__hash__:  # type: ignore[comparison-overlap]
            return detached(point)
        with suppress(Exception):
            twin = copy(point)
            for name, value in getattr(point, "__dict__", {}).items():
                vars(twin)[name] = copy(value) if type(value).__hash__ is None else value
            if self.distance(twin, point) == 0:
                return twin
        return point


_NO_NORMS = ("cosine", "hamming")


def _a_metric(name: object) -> str:
    return one_of("metric", *NORMS, *_NO_NORMS)(name)


@parametrized
class VectorSpace(Space):
    """A subset of R^dim, which the compiled engines can search."""

    dim: int = parameter(1, whole(1, 100_000), "The number of coordinates.")
    metric: str = parameter(
        "euclidean",
        _a_metric,
        ", ".join(NORMS)
        + "; cosine, for 1 - cos; or hamming, the number of coordinates that differ.",
    )
    weights: tuple[Fraction, ...] | None = parameter(
        None, many(within("[0, inf)")), "What each coordinate's difference is multiplied by."
    )

    categories: tuple[int, ...] | None = parameter(
        None,
        many(whole(1)),
        "The coordinates, from 1, in which any two different values are 1 apart.",
        kw_only=True,
    )

    def __attrs_post_init__(self) -> None:
        if self.categories and max(self.categories) > self.dim:
            raise InputError(f"The categories must be among the {self.dim} coordinates.")
        if self.categories and self.metric == "cosine":
            raise InputError(
                "Categories have no angle. Leave those columns out, or use another metric."
            )
        if self.weights and len(self.weights) != self.dim:
            raise InputError(f"There are {len(self.weights)} weights for {self.dim} coordinates.")
        if any(weight and not float(weight) for weight in self.weights or ()):
            raise InputError("A weight is 0, or else at least 1e-300.")
        if self.weights and not any(self.weights):
            raise InputError("At least one weight must be above 0.")

    @cached_property
    def rho(self) -> Metric:
        if self.metric == "cosine":
            return Cosine(self.dim, stretched=Metric(self.dim, weights=self.weights))
        if self.metric == "hamming":
            return Metric(self.dim, "manhattan", self.weights, (DISCRETE,) * self.dim)
        return Metric(self.dim, self.metric, self.weights, self._axes(LINE))

    def _axes(self, kind: int) -> tuple[int, ...] | None:
        """All of this kind, but for the categories."""
        if kind == LINE and not self.categories:
            return None
        discrete = set(self.categories or ())
        return tuple(DISCRETE if axis + 1 in discrete else kind for axis in range(self.dim))

    def searchable(self) -> Metric:
        if type(self).distance is not VectorSpace.distance:
            raise InputError("A space with a distance of its own must subclass Space, not a cube.")
        return self.rho

    @property
    def normed(self) -> bool:
        return self.rho.flat

    @property
    def keeps_neighborhoods(self) -> bool:
        """Whether points are close just when their weighted coordinates are."""
        return self.metric not in _NO_NORMS and not self.categories

    def distance(self, a: Point, b: Point) -> float:
        a, b = Exact(a), Exact(b)
        if self.rho.refusal:
            self.check(np.array([a.near, b.near]))
        return float(self.rho.length(self.rho.key(a, b)))

    def draw(self, rng: np.random.Generator, count: int) -> Block:
        return Block(np.asarray(self.sample(rng, count)))

    def point(self, x: Point) -> Point:
        point = as_point(x, self.dim)
        if self._picky and self.rho.may_refuse(near := nearest_floats(point)):
            self.check(np.array([near]))
        return point

    @cached_property
    def _picky(self) -> bool:
        return bool(self.rho.refusal)

    def check(self, x: Array, first_row: int | None = None) -> None:
        """Refuse the points that the metric does not take."""
        if self._picky and (refused := self.rho.refuses(x)).any():
            row = int(refused.argmax())
            point = f"The point {x[row].tolist()!r:.60}"
            name = point if first_row is None else f"Row {first_row + row:,} (counting from 0)"
            raise InputError(f"{name} {self.rho.refusal}.")

    def block(self, block: Block) -> Block:
        x = block.x[:, None] if block.x.ndim == 1 and self.dim == 1 else block.x
        if x.shape[1:] != (self.dim,):
            raise InputError(
                f"A block has shape {x.shape}, but the space has {self.dim} coordinates."
            )
        if x.dtype.kind != "f" or x.dtype.itemsize > 8:
            return self.block(Block.of(x.tolist()))
        if not -LARGEST <= x.min(initial=0) <= x.max(initial=0) <= LARGEST:
            self.point(x[(np.abs(x) <= LARGEST).all(axis=1).argmin()])  # It names the fault.
        self.check(x)
        return Block(np.ascontiguousarray(x, np.float64), block.exact)

    def gathered(self, points: Iterable[Point]) -> Block:
        if not len(given := listed(points, "points")):
            return Block(np.empty((0, self.dim)))
        if isinstance(given, np.ndarray):
            return self.block(Block(given))
        return Block.of([self.point(x) for x in given])

    @property
    def coordinates(self) -> int:
        return self.dim

    def excludes(self, x: Array) -> Array | None:
        """Which rows lie where no process may play, or None if there is no such place."""
        return None
