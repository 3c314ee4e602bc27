"""The index for a space that has only a distance: a vantage-point tree that grows a row at a time.

A fork divides its rows by their distance to one point, its *pivot*. If a query is d from the pivot,
no row within `inner` of the pivot is nearer than d - inner, and none beyond `outer` is nearer than
outer - d. A subtree that has grown too deep is rebuilt, which keeps sorted input fast.

The loops are spelled out: a call for each node made a round three times as long.
"""

from __future__ import annotations

import math
from bisect import insort
from collections.abc import Iterator

import numpy as np
from attrs import define

from online_nn.core.points import NEVER, Ints, Number, Point
from online_nn.neighbors.brute import BruteIndex
from online_nn.neighbors.ruler import Ruler
from online_nn.neighbors.store import Contents

_SURVEYED = 48
"""Until the memory holds this many rows it is scanned, and then they are surveyed."""
_LEAF, _BATCHED_LEAF = 16, 256
_DEEP = 1.6
"""A path may be this many times as long as in a balanced tree."""

Row = tuple[Number, int, Point]
"""Its distance to the pivot above it, or NaN; its slot; and its point."""
Best = list[tuple[Number, int]]


@define
class _Node:
    """A fork, or else a leaf with `rows`."""

    earliest: int
    rows: list[Row] | None
    pivot: Point = None
    inner: Number = 0
    outer: Number = 0
    near: _Node = None  # type: ignore[assignment]
    far: _Node = None  # type: ignore[assignment]

    def all_rows(self) -> Iterator[Row]:
        waiting = [self]
        while waiting:
            if (node := waiting.pop()).rows is None:
                waiting += node.near, node.far
            else:
                yield from node.rows


Path = list[tuple[Number, _Node, Number, _Node]]
"""For each fork on the way to a leaf: how near the side not taken may be, that side, the distance
to the pivot, and the fork."""


class MetricTree(BruteIndex):
    def __init__(self, ruler: Ruler) -> None:
        super().__init__(ruler.distance)
        self._ruler, self._leaf = ruler, _BATCHED_LEAF if ruler.distances else _LEAF
        self._root: _Node | None = None
        self._indexed = self._dropped = self._survey_at = 0
        # The last query is often the next row, and has been led to its leaf already.
        self._led: tuple[Point, Path, _Node] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return MetricTree, (self._ruler,), self.contents()

    def restore(self, contents: Contents) -> None:
        super().restore(contents)
        self._root = None

    def nearest(self, point: Point, k: int) -> Ints:
        ruler, root = self._ruler, self._caught_up()
        while True:
            margin = ruler.slack, ruler.share
            best = self._search(root, point, k)
            if margin == (ruler.slack, ruler.share):  # Else it ruled out rows too readily.
                return np.array([slot for _, slot in best], np.int32)

    def _descend(self, node: _Node, q: Point, path: Path) -> _Node:
        """To the leaf in which q belongs. Forks are widened on the way, so that it may be added."""
        ruler = self._ruler
        distance, plain, less, more = ruler.distance, ruler.plain, 1 - ruler.share, 1 + ruler.share
        while node.rows is None:
            d = distance(q, node.pivot)
            if type(d) is not plain:
                d = ruler.for_bounds(d)
            if d <= node.inner or d < node.outer:
                if d > node.inner:
                    node.inner = d
                path.append((less * node.outer - more * d, node.far, d, node))
                node = node.near
            else:
                path.append((less * d - more * node.inner, node.near, d, node))
                node = node.far
        return node

    def _search(self, root: _Node, q: Point, k: int) -> Best:
        best: Best = []
        path: Path = []
        leaf, slack, floor = self._descend(root, q, path), self._ruler.slack, self._ruler.floor
        self._led = q, path, leaf
        reach, last = self._rank(q, leaf, path[-1][2] if path else math.nan, best, k, math.inf)
        within = reach + slack
        waiting = [side for side in path if not side[0] > within]
        while waiting:
            bound, node, d, _ = waiting.pop()
            # A row must be nearer than the k-th best so far, or as near and earlier.
            if bound > within or (node.earliest > last and (bound == within or reach == floor)):
                continue
            if node.rows is None:
                node = self._descend(node, q, waiting)
                d = waiting[-1][2]
            reach, last = self._rank(q, node, d, best, k, reach)
            within = reach + slack
        return best

    def _rank(
        self, q: Point, leaf: _Node, d: Number, best: Best, k: int, reach: Number
    ) -> tuple[Number, int]:
        """Measure a leaf's rows, and keep the k best. Return the last one's distance and slot."""
        ruler, store, rows, found = self._ruler, self.store, leaf.rows or [], None
        distance, share, plain = ruler.distance, ruler.share, ruler.plain
        keep = 1 - share  # With the margin, that takes off the share of both sides of a triangle.
        margin = ruler.slack + (share and 2 * share * d)
        if store.forgets:
            now, expires = store.size, store.expiries
            rows = leaf.rows = [row for row in rows if expires[row[1]] > now]
        if ruler.distances:
            rows = [row for row in rows if not keep * abs(row[0] - d) - margin > reach]
            found = iter(ruler.many(q, [row[2] for row in rows]))
        limit = math.inf if found else (reach + margin) / keep
        for apart, slot, point in rows:
            if apart - d > limit or d - apart > limit:
                continue
            length = next(found) if found else distance(q, point)
            rough: Number = length if type(length) is plain else ruler.for_bounds(length)
            if keep * abs(apart - d) - margin > rough:
                ruler.breached(abs(apart - d) - rough)
            if not rough > reach:
                if rough != rough or rough < 0:
                    ruler.for_bounds(length)
                insort(best, (length, slot))
                if len(best) >= k:
                    del best[k:]
                    reach = rough if best[-1][1] == slot else ruler.for_bounds(best[-1][0])
                    limit = math.inf if found else (reach + margin) / keep
        if len(best) < k:
            return math.inf, NEVER
        return reach or (math.ulp(0) if best[-1][0] else 0), best[-1][1]

    def _caught_up(self) -> _Node:
        """The tree of all slots. While few rows are held, it is one leaf."""
        store, root = self.store, self._root
        current = store.dropped == self._dropped and store.size <= 2 * self._indexed
        if root and current and store.rounds < self._survey_at:
            while self._indexed < store.size:
                if store.expiries[self._indexed] > store.size:
                    self._insert(root, self._indexed)
                self._indexed += 1
            return root
        rows: list[Row] = [(math.nan, slot, self._points[slot]) for slot in self.live().tolist()]
        self._root = self._led = None
        if len(rows) < _SURVEYED:
            return _Node(0, rows)
        if store.rounds >= self._survey_at:
            self._ruler.survey([row[2] for row in rows[:: len(rows) // _SURVEYED][:_SURVEYED]])
            self._survey_at = 16 * store.rounds
        self._root, self._indexed, self._dropped = self._built(rows), store.size, store.dropped
        return self._root

    def _insert(self, root: _Node, slot: int) -> None:
        point = self._points[slot]
        if self._led and self._led[0] is point:
            _, path, leaf = self._led
        else:
            leaf = self._descend(root, point, path := [])
        assert leaf.rows is not None
        rows, self._led = leaf.rows, None
        row = path[-1][2] if path else math.nan, slot, point
        if len(rows) < self._leaf:
            rows.append(row)
            return
        rows = [*rows, row]
        if self._too_deep(len(path), self.store.size):
            # The lowest subtree that is too deep for its size is rebuilt whole.
            for depth, (_, other, _, fork) in enumerate(reversed(path), 1):
                leaf, rows = fork, [*rows, *other.all_rows()]
                if self._too_deep(depth, len(rows)):
                    break
        live = [row for row in rows if self.store.expiries[row[1]] > self.store.size]
        fresh = self._built(live if leaf.rows else [(math.nan, *row[1:]) for row in live])
        leaf.rows, leaf.pivot, leaf.near, leaf.far = fresh.rows, fresh.pivot, fresh.near, fresh.far
        leaf.inner, leaf.outer = fresh.inner, fresh.outer

    def _too_deep(self, depth: int, rows: int) -> bool:
        return depth > 2 + _DEEP * math.log2(2 * rows / self._leaf)

    def _built(self, rows: list[Row]) -> _Node:
        earliest, ruler = min((row[1] for row in rows), default=0), self._ruler
        if len(rows) <= self._leaf:
            return _Node(earliest, rows)
        # A pivot at the rim divides best, and the farthest from the last one is there.
        pivot, (_, slots, points) = max(rows)[2], zip(*rows, strict=True)
        lengths = ruler.many(pivot, list(points))
        if set(map(type, lengths)) != {ruler.plain}:
            lengths = list(map(ruler.for_bounds, lengths))
        ranked = sorted(zip(lengths, slots, points, strict=True))
        cut = _cut(ranked)
        sides = self._built(ranked[:cut]), self._built(ranked[cut:])
        return _Node(earliest, None, pivot, ranked[cut - 1][0], ranked[cut][0], *sides)


def _cut(ranked: list[Row]) -> int:
    """The place nearest the middle that parts no equal distances, unless that is too far out."""
    middle = len(ranked) // 2
    for step in range(len(ranked) // 8 + 1):
        for cut in (middle - step, middle + step + 1):
            if ranked[cut - 1][0] != ranked[cut][0]:
                return cut
    return middle
