"""Points with any number of named coordinates, of which few are not 0."""

from __future__ import annotations

from functools import cached_property

from online_nn.core.parameters import parameter, parametrized, text
from online_nn.core.points import Number, Point
from online_nn.neighbors.sparse import Gauge, Sparse, SparseIndex, gauge_of
from online_nn.spaces.base import Space


@parametrized
class SparseSpace(Space):
    """A point is given as a mapping from names to numbers."""

    metric: str = parameter("euclidean", text, "As for a cube.")

    @cached_property
    def gauge(self) -> Gauge:
        return gauge_of(self.metric)

    def point(self, x: Point) -> Point:
        return x if isinstance(x, Sparse) else self.gauge.vector(x)

    def snapshot(self, point: Point) -> Point:
        return point

    def distance(self, a: Point, b: Point) -> Number:
        return self.gauge.length(self.gauge.key(self.point(a), self.point(b)))

    def special_index(self) -> SparseIndex:
        return SparseIndex(self.gauge)
