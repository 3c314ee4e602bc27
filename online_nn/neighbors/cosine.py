"""Cosine distance, 1 - cos. It is half the squared chord between two directions.

So the engines search directions under the Euclidean norm. A stored row is the direction, rounded,
and then the point as it was given, from which near ties are settled.
"""

from __future__ import annotations

import math
from functools import cached_property
from struct import pack

import numpy as np
from attrs import field, frozen

from online_nn.core.points import Array, Bools, Exact, Floats, Number, Point, rounding
from online_nn.neighbors.metric import KernelMetric, Metric


@frozen(slots=False)
class Cosine(Metric):
    """The key is 1 - cos·|cos|, which is rational."""

    stretched: Metric = field(kw_only=True)
    """The Euclidean metric whose weights multiply a point before its direction is taken."""

    converts = True

    @property
    def width(self) -> int:
        return 2 * self.dim

    def stored(self, x: Array, out: Floats | None = None) -> Floats:
        from online_nn.neighbors.angles import directions

        out = np.empty((len(x), self.width)) if out is None else out
        return directions(x, self.stretched.factors, out)

    def measured(self, x: Array) -> Floats:
        return self.stored(x, np.empty((len(x), self.dim)))

    def stored_one(self, point: Point) -> tuple[float, ...]:
        from online_nn.neighbors.angles import fill_directions

        row = np.ndarray((1, self.dim), float, bytearray(pack(f"{self.dim}d", *point)))
        fill_directions(row, self.stretched.factors, direction := np.empty_like(row))
        return (*direction[0].tolist(), *point)

    def may_refuse(self, point: tuple[float, ...]) -> bool:
        return bool(self.stretched.weights) or not any(point)

    def restored(self, rows: Floats) -> Array:
        return np.ascontiguousarray(rows[:, self.dim :])

    @cached_property
    def refusal(self) -> str:
        vector = "is zero wherever it has weight" if self.stretched.weights else "is a zero vector"
        return f"{vector}, so it has no cosine with any other. Leave it out, or use another metric"

    def refuses(self, x: Floats) -> Bools:
        weighty = np.flatnonzero(self.stretched.factors)
        refused: Bools = x[:, weighty[0]] == 0
        if refused.any():
            refused[refused] = ~x[refused][:, weighty].any(axis=1)
        return refused

    @cached_property
    def for_lengths(self) -> KernelMetric:
        return self.stretched.for_lengths._replace(
            weights=self.factors, angular=self.stretched.factors
        )

    def gaps(self, a: Floats, b: Floats) -> Floats:
        a, b = self.measured(a), self.measured(b)
        return np.abs(a - b)

    def lengths(self, a: Floats, b: Floats) -> Floats:
        halves: Floats = np.square(self.gaps(a, b)).sum(axis=1) / 2
        return halves

    def blur(self, point: Exact) -> float:
        weighty = np.array(point.near)[self.stretched.factors > 0]
        if point.deep and np.abs(weighty).min() < 1e-300 and self._is_lopsided(weighty):
            return math.inf
        return (self.dim + 32) * 2.0**-49

    def _is_lopsided(self, weighty: Floats) -> bool:
        """Whether a coordinate that underflows may still turn the direction."""
        return bool(self.stretched.weights) or np.abs(weighty).max() < 1e-250

    def key_of(self, length: Number) -> Number:
        return 1 - (1 - length) * abs(1 - length)

    def key(self, a: Exact, b: Exact) -> Number:
        squares = [w * w for w in self.stretched.exact_factors]

        def product(u: Exact, v: Exact) -> Number:
            return sum(s * t * w for s, t, w in zip(u, v, squares, strict=True))

        dot = product(a, b)
        return 1 - dot * abs(dot) / (product(a, a) * product(b, b))

    def key_along(self, axis: int, gap: Number) -> Number:
        return 0

    def length(self, key: Number) -> Number:
        context = rounding()
        more = context.add(1, context.sqrt(abs(1 - key)))
        return context.div(key, more) if key <= 1 else more  # 1 - cos would cancel.
