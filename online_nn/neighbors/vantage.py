"""The index for a space that has only a distance: a vantage-point tree that grows a row at a time.

A node divides its rows by their distance to one point, its *pivot*. If a query is d from the pivot,
and a child's rows are from `low` to `high` from it, none is nearer than low - d, or than d - high.
A subtree is rebuilt once it is lopsided, which keeps sorted input fast.
"""

from __future__ import annotations

import math
from bisect import insort

import numpy as np
from attrs import define

from online_nn.core.points import NEVER, Ints, Number, Point
from online_nn.neighbors.brute import BruteIndex
from online_nn.neighbors.ruler import Ruler
from online_nn.neighbors.store import Contents

_SURVEYED = 48
"""Until the memory holds this many rows it is scanned, and then they are surveyed."""
_LEAF, _BATCHED_LEAF = 8, 256
_LOPSIDED = 0.75


@define
class _Node:
    """A leaf lists slots, each with its distance to the parent's pivot."""

    earliest: int
    low: Number
    high: Number
    size: int
    built: int
    """Its size when it was made."""
    rows: list[tuple[Number, int]]
    pivot: Point = None
    children: tuple[_Node, _Node] | None = None


class MetricTree(BruteIndex):
    def __init__(self, ruler: Ruler) -> None:
        super().__init__(ruler.distance)
        self._ruler, self._leaf = ruler, _BATCHED_LEAF if ruler.distances else _LEAF
        self._root: _Node | None = None
        self._indexed = self._dropped = self._survey_at = 0
        # The last query, and its distance to each pivot: it is often the next row.
        self._asked: object = None
        self._known: dict[int, Number] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return MetricTree, (self._ruler,), self.contents()

    def restore(self, contents: Contents) -> None:
        super().restore(contents)
        self._root = None

    def nearest(self, point: Point, k: int) -> Ints:
        root, best = self._caught_up(), list[tuple[Number, int]]()
        if root is None:
            self._rank(point, self.live().tolist(), best, k)
            return np.array([slot for _, slot in best], np.int32)
        ruler, known = self._ruler, dict[int, Number]()
        while True:
            slack = ruler.slack, ruler.share
            self._search(root, point, k, best, known)
            if slack == (ruler.slack, ruler.share):
                break
            best.clear()  # It ruled out rows by too small a margin.
        self._asked, self._known = point, known
        return np.array([slot for _, slot in best], np.int32)

    def _search(
        self,
        root: _Node,
        q: Point,
        k: int,
        best: list[tuple[Number, int]],
        known: dict[int, Number],
    ) -> None:
        ruler, now, expires = self._ruler, self.store.size, self.store.expiries
        # The k-th best so far. A row must be nearer, or as near and earlier.
        reach, last = math.inf, NEVER
        waiting: list[tuple[_Node, Number, Number, Number]] = [(root, ruler.floor, math.nan, 0)]
        while waiting:
            node, bound, d, margin = waiting.pop()
            if bound > reach or (bound == reach and node.earliest > last):
                continue
            if node.children:
                d = known[id(node)] = ruler.one(q, node.pivot)
                near, far = node.children
                margin = ruler.slack + (ruler.share and ruler.share * (d + far.high))
                to_near = max(bound, near.low - d - margin, d - near.high - margin)
                to_far = max(bound, far.low - d - margin, d - far.high - margin)
                pair = (near, to_near, d, margin), (far, to_far, d, margin)
                waiting += pair if d + d > near.high + far.low else pair[::-1]
                continue
            within = reach + margin
            rows = [row for row in node.rows if not abs(row[0] - d) > within]
            if rows := [row for row in rows if expires[row[1]] > now]:
                found = self._rank(q, [slot for _, slot in rows], best, k)
                for (apart, _), length in zip(rows, found, strict=True):
                    if abs(apart - d) - margin > length:
                        ruler.breached(abs(apart - d) - ruler.for_bounds(length))
                if len(best) == k:
                    kth, last = best[-1]
                    reach = ruler.for_bounds(kth) or (math.ulp(0) if kth else 0)

    def _rank(
        self, q: Point, slots: list[int], best: list[tuple[Number, int]], k: int
    ) -> list[Number]:
        """Measure these rows, and keep the k best."""
        found = self._ruler.many(q, [self._points[slot] for slot in slots]) if slots else []
        for entry in zip(found, slots, strict=True):
            if len(best) < k or not entry[0] > best[-1][0]:
                self._ruler.for_bounds(entry[0])
                insort(best, entry)
                del best[k:]
        return found

    def _caught_up(self) -> _Node | None:
        """The tree of all slots, unless few rows are held."""
        store = self.store
        if store.dropped != self._dropped or store.size > 2 * self._indexed:
            self._root, self._dropped = None, store.dropped
        if self._root is None or store.rounds >= self._survey_at:
            if len(live := self.live()) < _SURVEYED:
                self._root = None
                return None
            if store.rounds >= self._survey_at:
                spread = live[:: len(live) // _SURVEYED][:_SURVEYED].tolist()
                self._ruler.survey([self._points[slot] for slot in spread])
                self._survey_at = 4 * store.rounds
            if self._root is None:
                self._root = self._built([(0, slot) for slot in live.tolist()])
                self._indexed, self._asked = store.size, None
        while self._indexed < store.size:
            if store.expiries[self._indexed] > store.size:
                self._insert(self._root, self._indexed)
            self._indexed += 1
        return self._root

    def _insert(self, node: _Node, slot: int) -> None:
        point, d, stale = self._points[slot], 0, None
        known = self._known if point is self._asked else {}
        path = []
        while node.children:
            near, far = node.children
            d = known[id(node)] if id(node) in known else self._ruler.one(point, node.pivot)
            child = near if d + d < near.high + far.low else far
            if stale is None and node.size > 2 * node.built and child.size > _LOPSIDED * node.size:
                stale = node
            path.append((node := child, d))
        for child, d in path:  # Only now, as a distance may raise.
            child.size += 1
            if not child.low <= d <= child.high:
                child.low, child.high = min(child.low, d), max(child.high, d)
        assert self._root
        self._root.size += 1
        node.rows.append((d, slot))
        if stale or len(node.rows) > self._leaf:
            self._rebuild(stale or node)

    def _rebuild(self, node: _Node) -> None:
        """Without the rows that have expired. Its range about its parent's pivot still holds."""
        rows, waiting, store = [], [node], self.store
        while waiting:
            part = waiting.pop()
            waiting += part.children or ()
            rows += [row for row in part.rows if store.expiries[row[1]] > store.size]
        if node.children:  # Its rows have their distances to other pivots.
            rows = [(math.nan, slot) for _, slot in rows]
        fresh = self._built(rows)
        node.size, node.built, node.rows = fresh.size, fresh.built, fresh.rows
        node.pivot, node.children, self._asked = fresh.pivot, fresh.children, None

    def _built(self, rows: list[tuple[Number, int]]) -> _Node:
        """From slots, each with its distance to the parent's pivot."""
        lengths, slots = [d for d, _ in rows] or [0], [slot for _, slot in rows]
        node = _Node(min(slots, default=0), min(lengths), max(lengths), len(rows), len(rows), rows)
        if len(rows) > self._leaf:
            # A pivot at the rim divides best, and the farthest from the last one is there.
            node.pivot, node.rows, ruler = self._points[max(rows)[1]], [], self._ruler
            found = ruler.many(node.pivot, [self._points[slot] for slot in slots])
            ranked = sorted(zip(map(ruler.for_bounds, found), slots, strict=True))
            cut = _cut([d for d, _ in ranked])
            node.children = self._built(ranked[:cut]), self._built(ranked[cut:])
        return node


def _cut(lengths: list[Number]) -> int:
    """The place nearest the middle that parts no equal lengths, unless that is too far out."""
    middle = len(lengths) // 2
    for step in range(middle - len(lengths) // 4):
        for cut in (middle - step, middle + step + 1):
            if lengths[cut - 1] != lengths[cut]:
                return cut
    return middle
