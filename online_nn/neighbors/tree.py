"""The growing tree: the one engine that serves blocks, tapes and single rounds."""

from collections.abc import Callable

import numpy as np

from online_nn.compiled import aside, bound, every, kernel, spread, threads
from online_nn.compiled.lanes import WIDTH, integer
from online_nn.core.points import Floats, Ints, first_row_writer
from online_nn.neighbors.build import (
    SMALL,
    START,
    STOP,
    Site,
    build,
    insert,
    insert_block,
    new_site,
    pages_for,
)
from online_nn.neighbors.metric import KernelMetric, Metric
from online_nn.neighbors.pages import (
    CHILD,
    COUNT,
    EXPIRES,
    FREE,
    LEAF,
    ROOT,
    SIZE,
    SLAB,
    SLOT,
    TWIN,
    Pages,
    Scratch,
    new_pages,
    new_scratch,
)
from online_nn.neighbors.search import search, search_block
from online_nn.neighbors.store import LAST, Clock, Store

_NO_LEAVES = np.empty(0, np.int64)


@kernel
def _ask(
    pages: Pages,
    x: Floats,
    expires: Ints,
    rho: KernelMetric,
    site: Site,
    work: Scratch,
    size: int,
    now: int,
    k: int,
) -> int:
    """Catch up with the store and search from work.points[0], in one call. -1: build afresh."""
    if not insert(pages, x, expires, rho, site, size, now, integer(0)):
        return -1
    return search(pages, x, rho, work, work.points[0], now, k, pages.head[ROOT])[0]


@kernel
def _revise(pages: Pages, x: Floats, expires: Ints, slots: Ints, stack: Ints) -> None:
    """Copy these slots' expiries into their leaves. Those of the boxes above remain bounds."""
    box, tags, meta = pages.box, pages.tags, pages.meta
    for slot in slots:
        stack[0, 0], depth = pages.head[ROOT], 1
        while depth:
            depth -= 1
            page = stack[depth, 0]
            twin = meta[page, TWIN]
            for lane in range(meta[page, COUNT]):
                if twin == LEAF:
                    if tags[page, SLOT, lane] == slot:
                        tags[page, EXPIRES, lane], depth = expires[slot], 0
                    continue
                holds = tags[page, SLOT, lane] <= slot
                for axis in range(box.shape[1]):
                    holds &= box[page, axis, lane] <= x[slot, axis] <= box[twin, axis, lane]
                if holds:
                    stack[depth, 0] = tags[twin, CHILD, lane]
                    depth += 1


class Tree:
    """An index of a store's slots, brought up to date when it is asked."""

    def __init__(self, store: Store, metric: Metric, slab: int, now: int) -> None:
        self.store, self.metric, self.slab = store, metric, slab
        self.rebuild(now)

    def rebuild(self, now: int) -> None:
        store, dim, rho = self.store, self.metric.dim, self.metric.for_lengths
        order = store.live(now)
        size = len(order)
        self._k, self._asks = 0, list[Callable[..., int]]()
        self.pages = new_pages(1, dim)  # Let the old pages go first.
        large = size * dim > 20_000 and size > SMALL * 4
        # Room to grow, so that rebuilds are rare; but a page is large in many dimensions.
        spare = min(2048, max(2**17 // dim, size, WIDTH))
        pages = self.pages = new_pages(pages_for(size + spare) + SMALL * (large or dim < 64), dim)
        pages.head[[SIZE, SLAB]] = store.size, self.slab
        site = new_site(order, dim)
        site.todo[0] = 0, size, -1, 0
        # Building waits on memory, so it gets no more of a row than it reads.
        x = store.x if self.metric.width == dim else store.x[: store.size, :dim].copy()
        arguments = pages, x, store.expires, rho
        jobs, free = aside(lambda: build(*arguments, site, 1, len(pages.free), large), size)
        left = pages.free[:free]
        if jobs:
            left = self._build_children(x, order, site.todo[:jobs], free)
        left = left[left > 0]
        pages.free[: len(left)], pages.head[FREE] = left, len(left)
        room = len(pages.free) * WIDTH
        self.site = new_site(np.empty(room, np.int32), dim)
        rho = self.metric.for_ranking(store.x[: store.size], False)
        self.kernel_metrics = [rho, rho._replace(whole=True)]

    def _build_children(self, x: Floats, order: Ints, todo: Ints, free: int) -> Ints:
        """Each thread builds a run of the root's children from its share of the free pages.

        Return the pages that are left over.
        """
        store, pages, ends = self.store, self.pages, todo[:, STOP]

        def run(first: int, stop: int) -> Ints:
            bottom, top = (
                free * int(at) // len(order) for at in (todo[first, START], ends[stop - 1])
            )
            for start, end, up, level in todo[first:stop].tolist():
                # A child's rows lie all over the store, and a copy of them stays in the cache.
                slots = order[start:end]
                site = new_site(np.arange(len(slots), dtype=np.int32), self.metric.dim, slots)
                site.todo[0] = 0, len(slots), up, level
                expires = store.expires.take(slots) if store.forgets else np.full_like(slots, LAST)
                rows = x.take(slots, axis=0)
                top = build(pages, rows, expires, self.metric.for_lengths, site, 1, top, False)[1]
            return pages.free[bottom:top]

        shares = np.linspace(0, len(order), threads() + 1)[1:]
        cuts = {0, *(int(abs(ends - share).argmin()) + 1 for share in shares)}
        return np.concatenate(spread(run, sorted(cuts)))

    def catch_up(self, now: int) -> None:
        """Index every slot; when many are waiting, by building afresh."""
        store = self.store
        if not (waiting := store.size - int(self.pages.head[SIZE])):
            return
        if waiting > max(store.size // 16, 256) or not insert_block(
            self.pages, store.x, store.expires, self.kernel_metrics[0], self.site, store.size, now
        ):
            self.rebuild(now)

    def nearest(self, point: tuple[float, ...], now: int, k: int, whole: bool) -> Ints:
        """The k nearest live slots, as a view that the next search overwrites."""
        store = self.store
        if k > self._k or store.x is not self._x:
            self._bind(k)
        self._put(*point)
        while (count := self._asks[whole](store.size, now, k)) < 0:
            self.rebuild(now)
            self._bind(k)
            self._put(*point)
        return self._best[:count]

    def _bind(self, k: int) -> None:
        """Fix all but three arguments of `_ask`: checking their types costs more than a search."""
        store, work = self.store, new_scratch(self.metric.width, 2 * k)
        self._k, self._x, self._put, self._best = (
            2 * k,
            store.x,
            first_row_writer(work.points),
            work.best,
        )
        variant = self.metric.axes is None, self.metric.for_lengths.angular is None
        self._asks = [
            bound(_ask, (self.pages, store.x, store.expires, rho, self.site, work), 3, variant)
            for rho in self.kernel_metrics
        ]

    def search(
        self, queries: Floats, clock: Clock, k: int, whole: bool, own: bool = False
    ) -> tuple[Ints, int]:
        """The neighbors of each query, and the number of nodes visited.

        `own` says that the queries are the last slots of the store, and all in the tree.
        """
        pages, dim = self.pages, self.metric.dim
        out = np.empty((len(queries), k), np.int32)
        leaves = np.flatnonzero(pages.meta[:, TWIN] == LEAF) if own else _NO_LEAVES
        fixed = queries, self.store.size - len(queries), clock, leaves

        def run(start: int, stop: int) -> int:
            work = new_scratch(self.metric.width, k)
            return search_block(
                pages, self.store.x, self.kernel_metrics[whole], work, *fixed, start, stop, out
            )

        items = len(leaves) if own else len(queries)
        share = max(2**16 // (dim * (k + 3) // 4), 64)
        return out, sum(spread(run, every(share * items // len(queries), items)))

    def revise(self, slots: Ints) -> None:
        """Take note that these slots now expire sooner."""
        store, pages = self.store, self.pages
        indexed = slots[slots < pages.head[SIZE]].astype(np.int64)
        _revise(pages, store.x, store.expires, indexed, self.site.todo)
