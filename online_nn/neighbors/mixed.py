"""Searches in which deep and ordinary points meet."""

from bisect import insort
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

import numpy as np
from gmpy2 import mpq

from online_nn.core.points import NEVER, Bools, Exact, Floats, Number
from online_nn.neighbors.deep import DeepIndex
from online_nn.neighbors.lengths import lengths
from online_nn.neighbors.metric import Metric
from online_nn.neighbors.store import LAST, Clock, Store
from online_nn.neighbors.tree import Tree

_SHORT = 1 - 1e-9  # Takes a float64 distance to below the true one.
_CROWD = 32  # More deep rows than this about one float are left to the sorted index.


class Mixed:
    """The deep rows, and a tree of their nearest floats to show which queries they affect."""

    def __init__(self, metric: Metric) -> None:
        self.metric, self.deep = metric, DeepIndex(metric)
        self._reset()

    def _reset(self) -> None:
        self._seen: dict[tuple[float, ...], list[int]] = {}  # The rows at each stand-in.
        self._stand_ins = Tree(Store(self.metric.width), self.metric, LAST, 0)
        self._error = 0.0

    def add(self, point: Exact, row: int, expires: int) -> None:
        self.deep.add(point, row, expires)
        stale = len(self._seen) > 2 * len(self.deep.points) + 1024
        if stale:
            self._reset()
        for at, new in self.deep.points.items() if stale else [(row, point)]:
            if new.near not in self._seen:
                self._stand_ins.store.add_one(self.metric.stored_one(new.near), 0.0, NEVER)
                self._error = max(self._error, self.metric.blur(new))
            self._seen.setdefault(new.near, []).append(at)

    def may_affect(self, queries: Floats, radius: Floats) -> Bools:
        """Whether a deep row may lie within the radius of each ordinary query, as it is stored."""
        tree = self._stand_ins
        tree.catch_up(tree.store.size)
        slots, _ = tree.search(queries, Clock(tree.store.size), 1, False)
        nearest = lengths(queries, tree.store.x, slots, self.metric)[:, 0]
        return nearest * _SHORT - self._error <= radius

    def settle(self, point: Exact, tree: Tree, now: int, k: int) -> list[int]:
        """The k nearest rows of both kinds. Floats are taken in order until none can matter."""
        store, metric = tree.store, self.metric
        self.deep.drop_expired(now + store.dropped)
        if metric.dim > 2 and metric.flat and (found := self._by_floats(point, tree, now, k)):
            return found

        @cache
        def rank(row: int) -> tuple[Number, int]:
            other = self.deep.points.get(row) or Exact(self._floats(store, store.slot(row)))
            return metric.key(point, other), row

        rows = self._scattered(point, k, rank) or self.deep.nearest(point, k)
        floats = self._outward(point, tree, now, 1 if len(rows) == k else k, 0.0)
        for seen, (slot, least) in enumerate(floats, 1):
            if len(rows) == k and least and least > rank(rows[-1])[0]:
                break
            insort(rows, store.row(slot), key=rank)
            del rows[k:]
            if seen == k and not point.deep:
                break
        return rows

    def _by_floats(self, point: Exact, tree: Tree, now: int, k: int) -> list[int] | None:
        """The k nearest rows, where their distances differ so much that floats show the order."""
        others, query = self._stand_ins, np.array([point.near])
        ranked: list[tuple[float, int]] = []
        for one, time in ((tree, now), (others, others.store.size)):
            slots = one.nearest(point.near, time, k + 1, False)
            near = lengths(query, one.store.x, slots[None], self.metric)[0].tolist()
            rows = map(tree.store.row if one is tree else self._only_row, slots.tolist())
            ranked += zip(near, rows, strict=True)
        best, error = sorted(ranked)[: k + 1], 2 * (self._error + self.metric.blur(point)) + 1e-300
        clear = all(
            row >= 0 and length < following * _SHORT - error
            for (length, row), (following, _) in pairwise(best)
        )
        return [row for _, row in best[:k]] if clear and len(best) > k else None

    def _only_row(self, stand_in: int) -> int:
        """-1 if several rows have had this stand-in, or its row is gone."""
        first, *more = self._seen[self._floats(self._stand_ins.store, stand_in)][:2]
        return first if first in self.deep.points and not more else -1

    def _floats(self, store: Store, slot: int) -> tuple[float, ...]:
        return tuple(store.x[slot, -self.metric.dim :].tolist())

    def _scattered(self, point: Exact, k: int, rank: Callable[[int], Number]) -> list[int] | None:
        """The k nearest deep rows, if their stand-ins tell them apart.

        One sorted axis serves points that converge, but prunes little among those that do not.
        """
        tree, live, effort = self._stand_ins, self.deep.points, 8 * k + _CROWD
        if self.metric.dim == 1 or len(live) < 2 * k + 4 * _CROWD:
            return None
        if len(self._seen.get(point.near, ())) > _CROWD:
            return None
        rows: list[int] = []
        for slot, least in self._outward(point, tree, tree.store.size, k + 1, self._error):
            if len(rows) == k and least > rank(rows[-1])[0]:
                break
            crowd = self._seen[self._floats(tree.store, slot)]
            if (effort := effort - len(crowd)) < 0:
                return None
            for row in filter(live.__contains__, crowd):
                insort(rows, row, key=rank)
            del rows[k:]
        return rows

    def _outward(
        self, point: Exact, tree: Tree, now: int, ask: int, error: float
    ) -> Iterator[tuple[int, Number]]:
        """A tree's slots, nearest to the point's floats first, each with a bound from below on the
        key of anything within `error` of it or of a later one."""
        metric, seen, error = self.metric, 0, error + self.metric.blur(point)
        row = metric.stored_one(point.near)
        while True:
            slots = tree.nearest(row, now, ask, False)[seen:]
            near = lengths(np.array([row]), tree.store.x, slots[None], metric)[0]
            for slot, length in zip(slots.tolist(), near.tolist(), strict=True):
                least = min(length, 1e308 / metric.unit) * _SHORT - error - 1e-318
                yield slot, metric.key_of(mpq(least) * metric.unit) if least > 0 else 0
            seen += len(slots)
            if seen < ask:
                return
            ask *= 4
