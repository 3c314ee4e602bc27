"""What a space provides."""

from __future__ import annotations

from contextlib import suppress
from copy import copy
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from online_nn.errors import InputError
from online_nn.neighbors.metric import NORMS, Metric
from online_nn.parameters import Parameters, many, one_of, parameter, parametrized, whole, within
from online_nn.points import Array, Block, Exact, Point, as_point, detached


class Space(Parameters):
    """A metric space with a probability measure ν. Its points are any Python objects.

    Subclass it with `distance` and `sample`, and declare what holds. Verdicts use what is declared.
    """

    totally_bounded: ClassVar[bool] = False
    upper_doubling: ClassVar[bool] = False

    def distance(self, a: Point, b: Point) -> Any:
        raise NotImplementedError

    def sample(self, rng: np.random.Generator, count: int) -> Any:
        """A sequence of independent draws from ν."""
        raise NotImplementedError

    def draw(self, rng: np.random.Generator, count: int) -> Block:
        """The same, as a block that a process can play."""
        return Block(np.fromiter(self.sample(rng, count), object, count))

    def point(self, x: Any) -> Point:
        """Check a point, and return it in the form that learners and targets get."""
        return x

    def snapshot(self, point: Point) -> Point:
        """A point to remember, which later changes to the given one leave alone.

        An object that the distance knows by its identity, such as a graph's node, stays itself.
        """
        if type(point).__hash__ is not object.__hash__:
            return detached(point)
        with suppress(Exception):
            twin = copy(point)
            for name, value in getattr(point, "__dict__", {}).items():
                vars(twin)[name] = copy(value) if type(value).__hash__ is None else value
            if self.distance(twin, point) == 0:
                return twin
        return point


@parametrized
class VectorSpace(Space):
    """A subset of R^dim under a norm, which the compiled engines can search."""

    dim: int = parameter(1, whole(1, 100_000), "The number of coordinates.")
    metric: str = parameter("euclidean", one_of("metric", *NORMS), ", ".join(NORMS) + ".")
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
        return Block(self.sample(rng, count))

    def point(self, x: Any) -> Point:
        return as_point(x, self.dim)

    def excludes(self, x: Array) -> Array | None:
        """Which rows lie where no process may play, or None if there is no such place."""
        return None
