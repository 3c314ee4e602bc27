"""The engine that looks at every row, for data with too many dimensions for the tree."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from types import ModuleType

import numpy as np

from online_nn.compiled import bound, every, lanes, spread
from online_nn.core.points import Floats, Ints, first_row_writer
from online_nn.neighbors import coarse, dense
from online_nn.neighbors.metric import Metric
from online_nn.neighbors.norms import CHEBYSHEV, EUCLIDEAN
from online_nn.neighbors.pages import EXPIRES, SLOT, aligned
from online_nn.neighbors.sketch import ROWS, TOGETHER, frame_of, new_ranks
from online_nn.neighbors.store import LAST, Clock, Store

_FEWEST_FOR_BYTES, _MOST_FOR_BYTES = 24, 2**17
"""In fewer dimensions, testing the products costs more than bytes save. In more, they overflow."""
_STRIKES, _FEW_VALUES = 3, 16
_NO_GAPS = np.empty((2, 0))


def takes_bytes(metric: Metric) -> bool:
    plain = metric.norm.kernel == EUCLIDEAN and not metric.axes
    return plain and _FEWEST_FOR_BYTES <= metric.dim <= _MOST_FOR_BYTES and lanes.multiplies_bytes()


class _Filter:
    """The rows in `coarse`'s form or in `dense`'s, which is made only once it is needed."""

    def __init__(self, kernels: ModuleType, pages: int, dim: int) -> None:
        self.kernels, self.sketch, self.filled = kernels, kernels.new_sketch(pages, dim), 0
        self.strikes = 0
        """By how many the searches that it gave up outnumber the others, lately."""

    @property
    def is_worth_trying(self) -> bool:
        return self.strikes < _STRIKES

    def note(self, done: bool) -> None:
        self.strikes = max(self.strikes - 1, 0) if done else self.strikes + 1


class Scan:
    """Pages of a store's live slots, brought up to date when it is asked."""

    def __init__(self, store: Store, metric: Metric, now: int) -> None:
        self.store, self.metric = store, metric
        self._k, self._x = 0, store.x
        self._rebuild(now)

    def _rebuild(self, now: int) -> None:
        store, dim, live = self.store, self.metric.dim, self.store.live(now)
        rows = store.x[live[:: len(live) // 256 + 1] if len(live) else [0], :dim]
        rho = self.metric.for_ranking(rows, False)
        self._metrics = [rho, rho._replace(whole=True)]
        self._frame = frame_of(rows, self.metric, rho)
        pages = 2 * len(live) // ROWS + 4
        self._slots = np.empty(pages * ROWS, np.int32)
        self._tags = aligned((pages, 2, ROWS), np.int32)
        self._tags[:, SLOT], self._tags[:, EXPIRES] = LAST, 0
        kinds = [coarse, dense] if takes_bytes(self.metric) else [dense]
        self._filters = [_Filter(kernels, pages, dim) for kernels in kinds]
        self._count, self._asks = 0, dict[object, tuple[Callable[..., int], ...]]()
        self._append(live)

    def _append(self, slots: Ints) -> None:
        places = np.arange(self._count, self._count + len(slots))
        self._slots[places] = self._tags[places // ROWS, SLOT, places % ROWS] = slots
        self._tags[places // ROWS, EXPIRES, places % ROWS] = self.store.expires[slots]
        self._count, self._seen = self._count + len(slots), self.store.size

    def _catch_up(self, now: int) -> None:
        store, seen, count = self.store, self._seen, self._count
        if count + store.size - seen > len(self._slots):
            self._rebuild(now)
        elif store.size == seen + 1:  # A round at a time, without NumPy's cost for each call.
            if (expires := store.expiries[seen]) > now:
                page, lane = divmod(count, ROWS)
                self._slots[count] = self._tags[page, SLOT, lane] = seen
                self._tags[page, EXPIRES, lane], self._count = expires, count + 1
            self._seen = store.size
        elif store.size > seen:
            self._append(seen + np.flatnonzero(store.expires[seen : store.size] > now))

    def revise(self, slots: Ints) -> None:
        """Take note that these slots now expire sooner."""
        places = np.searchsorted(self._slots[: self._count], slots)
        places = places[places < self._count]
        self._tags[places // ROWS, EXPIRES, places % ROWS] = self.store.expires[self._slots[places]]

    def nearest(self, point: tuple[float, ...], now: int, k: int, whole: bool) -> Ints:
        """The k nearest live slots, as a view that the next search overwrites."""
        self._catch_up(now)
        if not self._asks or k != self._k or self.store.x is not self._x:
            self._k, self._x, self._asks = k, self.store.x, {}
            self._query, self._ranks = np.empty((1, self.metric.width)), new_ranks(1, k, _NO_GAPS)
            self._put, self._clock = first_row_writer(self._query), Clock(0, times=np.zeros(1, int))
        self._put(*point)
        self._clock.times[0] = now
        for one in self._filters:
            if one.is_worth_trying:
                fill, scan = self._asks.get((one, whole)) or self._bind(one, whole)
                fill(one.filled, self._count)
                one.filled, done = self._count, bool(scan(self._pages))
                one.note(done)
                if done:
                    break
        return self._ranks.best[0, : self._ranks.found[0]]

    def _bind(self, one: _Filter, whole: bool) -> tuple[Callable[..., int], ...]:
        fixed, rho = self._arguments(one, 1, self._k, whole), self._metrics[whole]
        variant = rho.axes is None, rho.angular is None
        search = (*fixed, self._tags, self._ranks, self._query, self._clock)
        self._asks[one, whole] = found = (
            bound(one.kernels.fill, (*fixed, self._slots), 2, variant),
            bound(one.kernels.scan, search, 1, variant),
        )
        return found

    def search(self, queries: Floats, clock: Clock, k: int, whole: bool) -> Ints:
        """The k nearest live slots of each query."""
        self._catch_up(clock.now)
        out = np.empty((len(queries), k), np.int32)
        gaps = _NO_GAPS if whole else self._possible_gaps(queries)

        def attempt(one: _Filter, rows: slice) -> bool:
            if not one.is_worth_trying:
                return False
            some = queries[rows]
            fixed, ranks = self._arguments(one, len(some), k, whole), new_ranks(len(some), k, gaps)
            done = one.kernels.scan(*fixed, self._tags, ranks, some, clock.of(rows), self._pages)
            out[rows] = ranks.best[:, :k]
            one.note(done)
            return bool(done)

        # A batch's sketches stay in cache, and it ends soon enough for Ctrl-C.
        dim = self.metric.dim
        most = min(2**17 // dim, 2**28 // (dim * (self._count // ROWS) + 1), 256)
        size = max(most // TOGETHER, 1) * TOGETHER
        todo = [slice(start, start + size) for start in range(0, len(queries), size)]
        for one in self._filters:
            if todo and one.is_worth_trying:
                self._fill(one)
                todo = _failing(partial(attempt, one), todo)
        return out

    @property
    def _pages(self) -> int:
        return -(-self._count // ROWS)

    def _arguments(self, one: _Filter, queries: int, k: int, whole: bool) -> tuple[object, ...]:
        """Those that `fill` and `scan` both begin with, with fresh scratch space."""
        batch = one.kernels.new_batch(queries, self.metric.dim, k)
        return one.sketch, self._frame, batch, self.store.x, self._metrics[whole]

    def _fill(self, one: _Filter) -> None:
        dim, first = self.metric.dim, one.filled

        def run(start: int, stop: int) -> None:
            fixed = self._arguments(one, 1, 1, False)
            one.kernels.fill(*fixed, self._slots, first + start, first + stop)

        spread(run, every(ROWS * (2**13 // dim + 1), self._count - first))
        one.filled = self._count

    def _possible_gaps(self, queries: Floats) -> Floats:
        """Rows of a few values tie often. See `Ranks.gaps`."""
        rho, rows = self._metrics[0], self.store.x[: self.store.size]
        if not self.metric.flat or (rho.weights != 1).any():
            return _NO_GAPS
        values = np.unique(queries[:: len(queries) // 16 + 1, :64])
        few = len(values) <= (_FEW_VALUES if rho.norm == CHEBYSHEV else 2)
        if not (few and 1e-100 < np.ptp(values) < 1e100):
            return _NO_GAPS
        if not all(np.isin(x, values).all() for x in (queries, rows)):
            return _NO_GAPS
        if rho.norm != CHEBYSHEV:  # A key counts the coordinates that differ.
            counts = np.arange(self.metric.dim + 1)
            return np.array([counts + 0.5, counts - 1]) * float(self.metric.key_of(np.ptp(values)))
        exact = {abs(Fraction(a) - Fraction(b)) for a in values.tolist() for b in values.tolist()}
        keys, meanings = np.unique(list(map(float, exact)), return_counts=True)
        return np.array([keys, np.where(meanings == 1, np.append(-1, keys[:-1]), keys)])


def _failing(attempt: Callable[[slice], bool], batches: list[slice]) -> list[slice]:
    done = spread(lambda i, _: attempt(batches[i]), range(len(batches) + 1))
    return [batch for batch, finished in zip(batches, done, strict=True) if not finished]
