"""The index of deep points, those that float64 cannot hold.

Points that converge collapse onto one float, where a float index could only rescan them all. Here
they are sorted exactly along one axis. A search starts from where the last one ended and walks
outward until the gap along that axis alone is too large.
"""

from bisect import bisect_left, insort
from functools import cache
from heapq import heappop, heappush

from online_nn.core.points import NEVER, Exact, Number
from online_nn.neighbors.metric import CIRCLE, Metric


class DeepIndex:
    def __init__(self, metric: Metric) -> None:
        self.metric = metric
        self.points: dict[int, Exact] = {}
        # One entry for each distinct point: its place in the order, itself, and its rows.
        self._entries: list[tuple[tuple[Number, ...], Exact, list[int]]] = []
        self.expiries: dict[int, int] = {}
        self._due: list[tuple[int, int]] = []  # A heap of rounds, each with a row that expires.
        self._axis = int(metric.factors.argmax())
        self._finger = self._wasted = 0
        self._asked: Exact | None = None  # The point at `_finger`: it is often added next.

    def _place(self, point: Exact) -> tuple[Number, ...]:
        return point[self._axis :] + point[: self._axis]

    def _locate(self, place: tuple[Number, ...]) -> int:
        """Gallop from the last position: comparing two deep numbers is the costly step."""
        entries, size, self._asked = self._entries, len(self._entries), None
        low = high = min(self._finger, size)
        step = 1
        while high < size and entries[high][0] < place:
            low, high, step = high + 1, min(high + step, size), 2 * step
        if step == 1:
            while low > 0 and not entries[low - 1][0] < place:
                high, low, step = low - 1, max(low - step, 0), 2 * step
        self._finger = bisect_left(entries, place, low, high, key=lambda entry: entry[0])
        return self._finger

    def add(self, point: Exact, row: int, expires: int) -> None:
        place = self._place(point)
        at = self._finger if point is self._asked else self._locate(place)
        if at == len(self._entries) or self._entries[at][0] != place:
            self._entries.insert(at, (place, point, []))
        self._entries[at][2].append(row)
        self.points[row], self.expiries[row] = point, NEVER
        self.expire(row, expires)

    def expire(self, row: int, expires: int) -> None:
        if expires < self.expiries.get(row, 0):
            self.expiries[row] = expires
            heappush(self._due, (expires, row))

    def drop_expired(self, now: int) -> None:
        while self._due and self._due[0][0] <= now:
            row = heappop(self._due)[1]
            if self.expiries.pop(row, None) is not None:
                at = self._locate(self._place(self.points.pop(row)))
                self._entries[at][2].remove(row)
                if not self._entries[at][2]:
                    del self._entries[at]

    def nearest(self, point: Exact, k: int) -> list[int]:
        """The rows of the k nearest, nearest first."""
        right, self._asked = self._locate(self._place(point)), point
        on_the_line = self.metric.dim == 1 and self.metric.flat
        return (self._merge if on_the_line else self._walk)(point, right, k)[:k]

    def _merge(self, point: Exact, right: int, k: int) -> list[int]:
        """On the line each side is in order already, so whole runs are taken unmeasured."""
        entries, rows = self._entries, list[int]()
        gap = cache(lambda at: abs(entries[at][1][0] - point[0]))
        near, far = range(right - 1, -1, -1)[:k], range(right, len(entries))[:k]
        while len(rows) < k and near and far:
            if run := bisect_left(near, gap(far[0]), key=gap):
                rows += [row for at in near[:run] for row in entries[at][2][:k]]
            elif gap(near[0]) == gap(far[0]):
                rows += sorted(entries[near[0]][2][:k] + entries[far[0]][2][:k])
                run, far = 1, far[1:]
            near, far = far, near[run:]
        return rows + [row for at in near or far for row in entries[at][2][:k]]

    def _walk(self, point: Exact, right: int, k: int) -> list[int]:
        metric, entries, axis = self.metric, self._entries, self._axis
        ranked: list[tuple[Number, int]] = []

        size, wraps = len(entries), metric.kinds[axis] == CIRCLE

        def bound(at: int) -> Number:
            if not (0 <= at < size or (wraps and size)):
                return None
            turns, at = divmod(at, size)
            return metric.key_along(axis, abs(entries[at][0][0] + turns - point[axis]))

        left = right - 1
        below, above = bound(left), bound(right)
        while right - left <= size:
            leftward = above is None or (below is not None and below < above)
            least = below if leftward else above
            if len(ranked) == k and least > ranked[-1][0]:
                break
            _, other, rows = entries[(left if leftward else right) % size]
            key = metric.key(point, other)
            for row in rows[:k]:
                insort(ranked, (key, row))
            del ranked[k:]
            if leftward:
                below = bound(left := left - 1)
            else:
                above = bound(right := right + 1)
        if (wasted := right - left - 4 * k - 8) > 0:
            self._wasted += wasted
            if self._wasted > 4 * len(entries):
                self._turn(entries[(left + 1) % size][1], entries[(right - 1) % size][1])
        return [row for _, row in ranked]

    def _turn(self, a: Exact, b: Exact) -> None:
        """Long walks mean a poor axis: sort along the one on which their two ends differ most."""
        gaps = [abs(s - t) * w for s, t, w in zip(a, b, self.metric.exact_factors, strict=True)]
        self._axis, self._wasted, self._asked = gaps.index(max(gaps)), 0, None
        entries = [(self._place(point), point, rows) for _, point, rows in self._entries]
        self._entries = sorted(entries, key=lambda entry: entry[0])
