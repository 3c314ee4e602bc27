"""What a space provides."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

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
from online_nn.core.points import LARGEST, Array, Block, Exact, Number, Point, as_point, detached
from online_nn.neighbors.metric import Metric
from online_nn.neighbors.norms import NORMS


class Space(Parameters):
    """A metric space with a probability measure ν. Its points are any Python objects.

    Subclass it with `distance` and `sample`, and declare what holds. Verdicts use what is declared.
    """

    totally_bounded: ClassVar[bool] = False
    upper_doubling: ClassVar[bool] = False

    def distance(self, a: Point, b: Point) -> Number:
        raise NotImplementedError

    def sample(self, rng: np.random.Generator, count: int) -> Sequence[Point] | Array:
        """A sequence of independent draws from ν."""
        raise NotImplementedError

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


def _a_norm(name: object) -> str:
    return one_of("metric", *NORMS)(name)


@parametrized
class VectorSpace(Space):
    """A subset of R^dim under a norm, which the compiled engines can search."""

    dim: int = parameter(1, whole(1, 100_000), "The number of coordinates.")
    metric: str = parameter("euclidean", _a_norm, ", ".join(NORMS) + ".")
    weights: tuple[Fraction, ...] | None = parameter(
        None, many(within("[0, inf)")), "What each coordinate's difference is multiplied by."
    )

    def __attrs_post_init__(self) -> None:
        if self.weights and len(self.weights) != self.dim:
            raise InputError(f"There are {len(self.weights)} weights for {self.dim} coordinates.")
        if any(weight and not float(weight) for weight in self.weights or ()):
            raise InputError("A weight is 0, or else at least 1e-300.")
        if self.weights and not any(self.weights):
            raise InputError("At least one weight must be above 0.")

    @cached_property
    def rho(self) -> Metric:
        return Metric(self.dim, self.metric, self.weights)

    def distance(self, a: Point, b: Point) -> float:
        return float(self.rho.length(self.rho.key(Exact(a), Exact(b))))

    def draw(self, rng: np.random.Generator, count: int) -> Block:
        return Block(np.asarray(self.sample(rng, count)))

    def point(self, x: Point) -> Point:
        return as_point(x, self.dim)

    def block(self, block: Block) -> Block:
        x = block.x[:, None] if block.x.ndim == 1 and self.dim == 1 else block.x
        if x.shape[1:] != (self.dim,):
            raise InputError(
                f"A block has shape {x.shape}, but the space has {self.dim} coordinates."
            )
        if x.dtype.kind != "f" or x.dtype.itemsize > 8:
            return Block.of(x.tolist())
        if not -LARGEST <= x.min(initial=0) <= x.max(initial=0) <= LARGEST:
            self.point(x[(np.abs(x) <= LARGEST).all(axis=1).argmin()])  # It names the fault.
        return Block(np.ascontiguousarray(x, np.float64), block.exact)

    @property
    def coordinates(self) -> int:
        return self.dim

    def excludes(self, x: Array) -> Array | None:
        """Which rows lie where no process may play, or None if there is no such place."""
        return None
