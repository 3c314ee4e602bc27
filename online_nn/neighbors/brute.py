"""The index for a space that is not R^d: every row is measured with the space's own distance."""

from collections.abc import Callable
from heapq import nsmallest
from typing import Any

import numpy as np

from online_nn.neighbors.store import NEVER, Contents, Store
from online_nn.points import Block, Floats, Ints, Point


class BruteIndex:
    """The single-round half of `Index`. The distance is taken at its word."""

    def __init__(self, distance: Callable[[Point, Point], Any]) -> None:
        self.store, self._distance = Store(0), distance
        self._points: list[Point] = []  # By slot.

    def __reduce__(self) -> tuple[object, ...]:
        return BruteIndex, (self._distance,), self.contents()

    def __setstate__(self, contents: Contents) -> None:
        self.restore(contents)

    def add(self, point: Point, payload: float, expires: int = NEVER) -> None:
        store = self.store
        if store.size >= store.tidy_at and (keep := store.tidy(store.size)) is not None:
            self._points = [self._points[slot] for slot in keep.tolist()]
        store.add_one((), payload, expires)
        self._points.append(point)

    def nearest(self, point: Point, k: int) -> Ints:
        distance, points = self._distance, self._points
        live = self.live().tolist()
        ranked = nsmallest(k, ((distance(point, points[slot]), slot) for slot in live))
        return np.array([slot for _, slot in ranked], np.int32)

    def proportions(self, point: Point, slots: Ints) -> Floats:
        return np.array([float(self._distance(point, self._points[s])) for s in slots.tolist()])

    def expire(self, rows: Ints, rounds: Ints) -> None:
        self.store.expire(rows, rounds)

    def live(self) -> Ints:
        return self.store.live(self.store.size)

    def contents(self) -> Contents:
        slots = self.live()
        points = np.fromiter((self._points[slot] for slot in slots.tolist()), object, len(slots))
        return self.store.contents(slots)._replace(points=Block(points))

    def restore(self, contents: Contents) -> None:
        self._points = list(contents.points.x)
        self.store.restore(contents, np.empty((len(self._points), 0)))
