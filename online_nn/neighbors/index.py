"""The index for a `Metric`. It picks an engine from the data; all give the same answers."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from online_nn.compiled import aside
from online_nn.core.points import (
    NEVER,
    Array,
    Block,
    Bools,
    Exact,
    Floats,
    Ints,
    Point,
    nearest_floats,
)
from online_nn.neighbors.line import nearest_earlier
from online_nn.neighbors.metric import DISCRETE, Metric
from online_nn.neighbors.store import LAST, Clock, Contents, Store

if TYPE_CHECKING:
    from online_nn.neighbors.mixed import Mixed
    from online_nn.neighbors.scan import Scan
    from online_nn.neighbors.tree import Tree


class Index:
    """Rows are added in order, each with a payload and the round in which it expires.

    Searches return slots of `store`, nearest first, and a tie goes to the earliest row. Engines
    are imported on first use, as loading Numba takes longer than a small run on the line.
    """

    def __init__(self, metric: Metric, window: int | None = None) -> None:
        self.metric, self.store = metric, Store(metric.width)
        self.mixed: Mixed | None = None
        self._tree: Tree | None = None
        self._scan: Scan | None = None
        self._for_rounds: Tree | Scan | None = None
        """Which of them takes single queries, until the store has doubled."""
        self.expect_window(window)
        self._scan_until = self._review_at = 0
        self._converts = metric.converts
        self._converted: tuple[Point, tuple[float, ...]] = None, ()
        # While all coordinates but discrete ones are integers below this, no key is ever rounded.
        factors, rho = metric.factors, metric.for_lengths
        self._largest_whole = 2.0**25 / math.sqrt(metric.dim) / max(factors.max(), 1)
        self._measured = np.flatnonzero(metric.kinds != DISCRETE) if metric.axes else slice(None)
        fits = self._largest_whole > 1 or not metric.axes
        self.whole = fits and rho.angular is None and bool((factors == np.rint(factors)).all())

    def __reduce__(self) -> tuple[object, ...]:
        return Index, (self.metric, self._window), self.contents()

    def __setstate__(self, contents: Contents) -> None:
        self.restore(contents)

    def expect_window(self, window: int | None) -> None:
        """Rows will expire after about this many rounds. The tree is shaped for that."""
        self._window = window
        self._slab = min(max(2 * window, 32), LAST) if window else LAST
        if self._tree:
            self._tree.slab = self._slab

    def tree(self, now: int) -> Tree:
        if self._tree is None:
            from online_nn.neighbors.tree import Tree

            self._tree = Tree(self.store, self.metric, self._slab, now)
        return self._tree

    def _scanner(self, now: int) -> Scan:
        from online_nn.neighbors.scan import Scan

        self._scan = self._scan or Scan(self.store, self.metric, now)
        self._tree = self._for_rounds = None
        return self._scan

    def _is_whole(self, row: tuple[float, ...]) -> bool:
        if isinstance(self._measured, np.ndarray):
            row = tuple(map(row.__getitem__, self._measured))
        return all(c.is_integer() and abs(c) < self._largest_whole for c in row)

    def are_whole(self, rows: Floats) -> bool:
        """Whether keys are exact among these stored rows and those so far."""
        if not (self.whole and len(rows)):
            return self.whole
        if not self._is_whole(tuple(rows[-1].tolist())):
            return False
        x = rows[:, self._measured]
        return bool((x == np.rint(x)).all() and np.abs(x).max(initial=0) < self._largest_whole)

    def _convert(self, point: Point) -> tuple[float, ...]:
        """A point that was asked about is often added next."""
        if point is not self._converted[0]:
            self._converted = point, self.metric.stored_one(point)
        return self._converted[1]

    def _mix(self) -> Mixed:
        if self.mixed is None:
            from online_nn.neighbors.mixed import Mixed

            self.mixed = Mixed(self.metric)
        return self.mixed

    def tidy(self) -> None:
        """Drop expired rows once they may outnumber the others, and choose the engine afresh."""
        store = self.store
        if store.size < self._review_at:
            return
        if store.size >= store.tidy_at and store.tidy(self._deep_rows()) is not None:
            self._tree = self._scan = None
        sooner = 2 * store.size + 64 if self.metric.dim > 16 else NEVER
        self._for_rounds, self._review_at = None, min(store.tidy_at, sooner)

    def _deep_rows(self) -> dict[int, Exact]:
        if not self.mixed:
            return {}
        self.mixed.deep.drop_expired(self.store.rounds)
        return self.mixed.deep.points

    def add(self, point: Point, payload: float, expires: int = NEVER) -> None:
        store = self.store
        if store.size >= self._review_at:
            self.tidy()
        if type(point) is Exact:
            if point.deep:
                self._mix().add(point, store.rounds, expires)
                expires = 0  # It keeps a slot for its payload, which no float engine sees.
            point = point.near
        if self._converts:
            point = self._convert(point)
        self.whole = self.whole and self._is_whole(point)
        store.add_one(point, payload, expires)

    def nearest(self, point: Point, k: int) -> Ints:
        """The k nearest of the rows added so far. The result is valid until the next search."""
        now = self.store.size
        if type(point) is Exact:
            if point.deep:
                return self._settle(point, now, k)
            point = point.near
        if self.mixed:
            return self._settle(Exact(point), now, k)
        if self._converts:
            point = self._convert(point)
        engine = self._for_rounds or self._choose_for_rounds(k)
        return engine.nearest(point, now, k, self.whole and self._is_whole(point))

    def _choose_for_rounds(self, k: int) -> Tree | Scan:
        """The latest rows stand in for the queries to come, each as its own extra neighbor."""
        now = self.store.size
        latest = self.store.x[max(now - 64, 0) : now]
        scans = self._should_scan(latest, Clock(now), k + 1, self.whole, alone=True)
        self._for_rounds = self._scanner(now) if scans else self.tree(now)
        return self._for_rounds

    def _settle(self, point: Exact, now: int, k: int) -> Ints:
        rows = self._mix().settle(point, self.tree(now), now, k)
        return np.array([self.store.slot(row) for row in rows], np.int32)

    def add_block(self, x: Array, payload: Floats, expires: Ints | None) -> None:
        """Add rows that float64 holds."""
        self.tidy()
        self.store.reserve(len(x))
        rows = self.metric.stored(x, self.store.x[self.store.size :][: len(x)])
        self.whole = self.are_whole(rows)
        self.store.add(rows, payload, expires)

    def nearest_many(self, x: Array, k: int, tick: int = 0) -> Ints:
        """`nearest` for each of many points, where no row is deep. Missing neighbors are -1.

        The i-th does not see the rows that expire in the next tick·i rounds.
        """
        return self._search(self.metric.stored(x), Clock(self.store.size, tick), k)

    def sweep(self, points: Array, payload: Floats, expires: Ints | None, k: int) -> Ints:
        """Add a block, and find for each row the k nearest before it. Missing neighbors are -1."""
        self.add_block(points, payload, expires)
        store, first = self.store, self.store.size - len(points)
        on_the_line = self.metric.dim == 1 and self.metric.flat and not store.forgets
        if on_the_line and k == 1 and 8 * len(points) > store.size:
            self._tree = self._for_rounds = None
            values = store.x[: store.size, 0]
            return aside(lambda: nearest_earlier(values), len(points))[first:, None]
        x = store.x[first : store.size]
        slots = self._search(x, Clock(first, 1), k, own=True)
        if self.mixed:
            radius = self.lengths(points, np.ascontiguousarray(slots[:, -1:]))[:, 0]
            for i in np.flatnonzero(self.mixed.may_affect(x, radius)).tolist():
                found = self._settle(Exact(points[i].tolist()), first + i, k)
                slots[i, : len(found)] = found
        return slots

    def among_latest(self, count: int, queries: Array, rounds: Ints, same: Ints, k: int) -> Ints:
        """The neighbors of each query once so many rounds were added, where no row is deep.

        All those rounds came with the last `count` rows, of which the j-th is the query same[j], or
        else has -1 there. Such queries are searched in the tree's order, which is quicker.
        """
        store, first, times = self.store, self.store.size - count, rounds - self.store.dropped
        slots, rest = np.empty((len(queries), k), np.int32), np.ones(len(queries), bool)
        if 2 * len(own := np.flatnonzero(same >= 0)) > count:
            rows, asked, each = _as_slice(own), _as_slice(same[own]), np.zeros(count, np.int64)
            each[rows] = times[asked]
            found = self._search(store.x[first : store.size], Clock(first, times=each), k, own=True)
            slots[asked], rest[asked] = found[rows], False
        if rest.any():
            clock = Clock(first, times=times[rest])
            slots[rest] = self._search(self.metric.stored(queries[rest]), clock, k)
        return slots

    def _search(self, x: Floats, clock: Clock, k: int, own: bool = False) -> Ints:
        """`own` says that the queries are the store's last rows."""
        store, whole = self.store, self.whole if own else self.are_whole(x)
        if self._should_scan(x, clock, k, whole):
            return self._scanner(clock.now).search(x, clock, k, whole)
        tree = self.tree(clock.now)
        tree.catch_up(clock.now)
        if own := own and 64 * len(x) > store.size:
            slots = np.arange(store.size - len(x), store.size)
            own = not store.forgets or bool((store.expires[slots] > slots + 1).all())
        return tree.search(x, clock, k, whole, own)[0]

    def _should_scan(
        self, x: Floats, clock: Clock, k: int, whole: bool, alone: bool = False
    ) -> bool:
        """Try the tree on a few queries, and set its cost against a scan's."""
        store, metric, now = self.store, self.metric, clock.now
        if metric.dim < 6 or self.mixed:
            return False
        if store.rounds < self._scan_until and (self._scan or len(x) >= 64):
            return True
        if len(x) < 64 or len(live := store.live(now)) < 64:
            return bool(self._scan and not self._tree)
        from online_nn.neighbors.choice import scan_cost, walk_cost, walk_cost_up_to

        seen = max(min(len(live) - (store.size - now) / 2, self._slab / 2 + 512), k)
        scan, some = scan_cost(metric, seen, k, alone), slice(len(x) // 32, None, len(x) // 16)

        def on_a_few(tree: Tree) -> float:
            return walk_cost(tree, x[some], Clock(tree.store.size), k, whole)

        sampled = live[-int(seen) :] if self._window else live
        if (walk := walk_cost_up_to(scan, store, sampled, metric, on_a_few)) <= 2 * scan:
            tree = self.tree(now)
            tree.catch_up(now)
            walk = walk_cost(tree, x[some], clock.of(some), k, whole)
        if walk > 2 * scan:
            self._scan_until = 4 * store.rounds
        return bool(walk > scan)

    def within(self, points: Block, slots: Ints, radius: Fraction) -> Bools:
        """Whether each point lies within the radius of the row in its slot, exactly."""
        metric = self.metric
        near = self.lengths(points.x, np.array(slots[:, None], np.int32))[:, 0]
        inside = near <= float(radius)
        blur = 1e-9 * float(radius) + (1e-12 if metric.for_lengths.angular is not None else 1e-300)
        doubtful = (abs(near - float(radius)) < blur) | bool(self.mixed or points.exact)
        for i in np.flatnonzero(doubtful & (slots >= 0)).tolist():
            key = metric.key(Exact(points.point(i)), Exact(self.point(slots.item(i))))
            inside[i] = key <= metric.key_of(radius * metric.unit)
        return inside & (slots >= 0)

    def lengths(self, x: Array, slots: Ints) -> Floats:
        """The distances from ordinary points to the ordinary rows in their slots."""
        from online_nn.neighbors.lengths import lengths

        return lengths(self.metric.measured(x), self.store.x, slots, self.metric)

    def proportions(self, point: Point, slots: Ints) -> Floats:
        """The distances from a point to its neighbors, up to a common factor."""
        deep = self.mixed.deep.points if self.mixed else {}
        rows = self.store.rows(slots).tolist()
        if not (getattr(point, "deep", False) or any(row in deep for row in rows)):
            return self.lengths(np.array([nearest_floats(point)]), slots[None]).ravel()
        return self.metric.proportions(point, list(map(self.point, slots.tolist())))

    def point(self, slot: int) -> Point:
        deep = self.mixed.deep.points if self.mixed else {}
        ordinary = Block(self.metric.restored(self.store.x[slot : slot + 1]))
        return deep.get(self.store.row(slot)) or ordinary.point(0)

    def expire(self, rows: Ints, rounds: Ints) -> None:
        """Let rows that were added expire by these rounds at the latest."""
        if self.mixed:
            for row, last in zip(rows.tolist(), rounds.tolist(), strict=True):
                self.mixed.deep.expire(row, last)
        slots = self.store.expire(rows, rounds)
        if self._tree:
            self._tree.revise(slots)
        if self._scan:
            self._scan.revise(slots)

    def live(self) -> Ints:
        """The slots of the rows that a search would now see."""
        store = self.store
        deep = np.array([store.slot(row) for row in self._deep_rows()], np.int32)
        return np.sort(np.concatenate([store.live(store.size), deep]))

    def contents(self) -> Contents:
        contents = self.store.contents(self.live())
        contents.points.x = self.metric.restored(contents.points.x)
        if self.mixed:
            for row, point in self.mixed.deep.points.items():
                at = int(np.searchsorted(contents.rows, row))
                contents.points.exact[at] = point
                contents.expires[at] = self.mixed.deep.expiries[row]
        return contents

    def restore(self, contents: Contents) -> None:
        """Fill an empty index."""
        x = self.metric.stored(contents.points.x)
        self.store.restore(contents, x)
        self.whole = self.are_whole(x)
        for slot, point in sorted(contents.points.exact.items()):
            self._mix().add(point, int(contents.rows[slot]), int(contents.expires[slot]))
            self.store.expires[slot], self.store.forgets = 0, True


def _as_slice(places: Ints) -> Ints | slice:
    """Consecutive ones, as under a fixed delay, are then copied several times as fast."""
    consecutive = (places[1:] == places[:-1] + 1).all()
    return slice(places[0], places[-1] + 1) if consecutive else places
