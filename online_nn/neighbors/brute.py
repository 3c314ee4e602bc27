"""Indexes that measure one row at a time: the base of the metric tree, and a scan for a norm."""

from collections.abc import Callable
from fractions import Fraction
from heapq import nsmallest

import numpy as np

from online_nn.core.points import (
    NEVER,
    Block,
    Bools,
    Exact,
    Floats,
    Ints,
    Number,
    Point,
    nearest_floats,
)
from online_nn.neighbors.metric import Metric
from online_nn.neighbors.store import Contents, Store


class BruteIndex:
    """The single-round half of `Index`. The distance is taken at its word."""

    def __init__(self, distance: Callable[[Point, Point], Number], dim: int = 0) -> None:
        self.store, self._distance = Store(dim), distance
        self._points: list[Point] = []  # By slot.

    def __reduce__(self) -> tuple[object, ...]:
        return BruteIndex, (self._distance,), self.contents()

    def __setstate__(self, contents: Contents) -> None:
        self.restore(contents)

    def _floats(self, point: Point) -> tuple[float, ...]:
        return ()

    def _candidates(self, point: Point, k: int) -> Ints:
        return self.live()

    def add(self, point: Point, payload: float, expires: int = NEVER) -> None:
        store = self.store
        if store.size >= store.tidy_at and (keep := store.tidy()) is not None:
            self._points = [self._points[slot] for slot in keep.tolist()]
        store.add_one(self._floats(point), payload, expires)
        self._points.append(point)

    def nearest(self, point: Point, k: int) -> Ints:
        distance, points, slots = self._distance, self._points, self._candidates(point, k).tolist()
        ranked = nsmallest(k, ((distance(point, points[slot]), slot) for slot in slots))
        return np.array([slot for _, slot in ranked], np.int32)

    def proportions(self, point: Point, slots: Ints) -> Floats:
        return np.array([float(self._distance(point, self._points[s])) for s in slots.tolist()])

    def within(self, points: Block, slots: Ints, radius: Fraction) -> Bools:
        pairs = zip(map(points.point, range(len(points))), map(self.point, slots), strict=True)
        return np.array([self._is_within(*pair, radius) for pair in pairs], bool)

    def _is_within(self, a: Point, b: Point, radius: Fraction) -> bool:
        distance = self._distance(a, b)
        return bool((distance.item() if isinstance(distance, np.generic) else distance) <= radius)

    def point(self, slot: int) -> Point:
        return self._points[slot]

    def expire(self, rows: Ints, rounds: Ints) -> None:
        self.store.expire(rows, rounds)

    def live(self) -> Ints:
        return self.store.live(self.store.size)

    def contents(self) -> Contents:
        slots = self.live()
        points = np.fromiter(map(self.point, slots.tolist()), object, len(slots))
        return self.store.contents(slots)._replace(points=Block(points))

    def restore(self, contents: Contents) -> None:
        self._points = [contents.points.point(slot) for slot in range(len(contents.points))]
        x = np.array(list(map(self._floats, self._points)))
        self.store.restore(contents, x.reshape(len(x), self.store.x.shape[1]))


class ScanIndex(BruteIndex):
    """Floats rule out most rows, and exact keys rank the rest."""

    def __init__(self, metric: Metric) -> None:
        super().__init__(lambda a, b: metric.key(Exact(a), Exact(b)), metric.dim)
        self._metric = metric

    def __reduce__(self) -> tuple[object, ...]:
        return ScanIndex, (self._metric,), self.contents()

    def _floats(self, point: Point) -> tuple[float, ...]:
        return nearest_floats(point)

    def _candidates(self, point: Point, k: int) -> Ints:
        slots, metric, near = self.live(), self._metric, np.array(nearest_floats(point))
        if len(slots) <= k:
            return slots
        lengths = metric.lengths(self.store.x[slots], near)
        # A deep point lies up to an ulp from its floats.
        rounding = 8 * np.spacing(abs(near)) @ metric.factors / metric.unit + 1e-300
        return slots.compress(
            lengths <= np.partition(lengths, k - 1)[k - 1] * (1 + 1e-9) + rounding
        )

    def proportions(self, point: Point, slots: Ints) -> Floats:
        return self._metric.proportions(point, list(map(self.point, slots.tolist())))

    def _is_within(self, a: Point, b: Point, radius: Fraction) -> bool:
        return super()._is_within(a, b, self._metric.key_of(radius * self._metric.unit))

    def contents(self) -> Contents:
        contents = super().contents()
        return (
            contents._replace(points=Block.of(list(contents.points.x)))
            if len(contents.rows)
            else contents
        )
