"""Building the tree, and growing it a row at a time.

A node is rebuilt once insertions have tripled it, and the root once they have doubled it. That
keeps the tree balanced on sorted input at a logarithmic cost, and sheds expired rows on the way.
"""

from typing import NamedTuple

import numpy as np

from online_nn.compiled import helper, inlined, kernel, lanes
from online_nn.compiled.lanes import WIDTH, integer
from online_nn.core.points import Floats, Ints
from online_nn.neighbors.gaps import kind_of
from online_nn.neighbors.metric import DISCRETE, KernelMetric
from online_nn.neighbors.pages import (
    BUDGET,
    CHILD,
    COUNT,
    DEPTH,
    EXPIRES,
    FREE,
    LEAF,
    ROOT,
    SIZE,
    SLAB,
    SLOT,
    TWIN,
    UP,
    Pages,
    alive,
    box_keys,
)
from online_nn.neighbors.store import LAST

_FEWEST = WIDTH // 4
SMALL = 8 * WIDTH
"""A tree of up to this many pages is rebuilt in place, by one thread."""
# Columns of `todo`: order[start:stop] becomes the child at `up`, `depth` levels down.
START, STOP, PLACE, LEVEL = range(4)


class Site(NamedTuple):
    """What one thread needs for building. `order` lists rows of x; if x is not the whole store,
    `slots` says which slots they are."""

    order: Ints
    slots: Ints
    spare: Ints
    todo: Ints
    stats: Floats


def new_site(order: Ints, dim: int, slots: Ints | None = None) -> Site:
    slots = order[:0] if slots is None else slots
    return Site(
        order,
        slots,
        np.empty_like(order),
        np.empty((DEPTH * WIDTH, 4), np.int64),
        np.empty((2, dim)),
    )


def pages_for(rows: int) -> int:
    """No build takes more: a leaf has `_FEWEST` rows or more, a bottom node over WIDTH."""
    return rows * 2 // _FEWEST + 8


_pages_for = helper(pages_for)


@helper
def _widest_axis(
    x: Floats, rho: KernelMetric, site: Site, start: int, size: int, samples: int
) -> tuple[int, float]:
    """The axis of the largest mean deviation in a sample, and the mean there; -1 if all agree."""
    mean, spread, dim = site.stats[0], site.stats[1], len(rho.weights)
    origin, stride, share = x[site.order[start]], size // samples, 1.0 / samples
    for axis in range(dim):
        mean[axis] = spread[axis] = 0.0
    for measuring in range(2):
        for i in range(samples):
            # The jitter keeps a periodic stream from showing the sample one phase only.
            jitter = (((start + i) * 2654435761 & 0xFFFFFFFF) * stride) >> 32
            row = x[site.order[start + i * stride + jitter]]
            if measuring:
                for axis in range(dim):
                    spread[axis] += abs(row[axis] - origin[axis] - mean[axis]) * share
            else:
                for axis in range(dim):
                    mean[axis] += (row[axis] - origin[axis]) * share
    widest, most = -1, 0.0
    for axis in range(dim):
        reach = min(spread[axis], 1.0) if kind_of(rho.axes, axis) == DISCRETE else spread[axis]
        if reach * rho.weights[axis] > most and spread[axis] > 1e-9 * abs(mean[axis]):
            widest, most = axis, reach * rho.weights[axis]
    return widest, origin[widest] + mean[widest]


@helper
def divide(x: Floats, rho: KernelMetric, site: Site, start: int, stop: int, slab: int) -> int:
    """Reorder order[start:stop] into two parts, each in its old order, and return the cut.

    More than `slab` rows are cut by time, so that a window's searches skip whole subtrees. So are
    copies of one point.
    """
    size, order, spare = stop - start, site.order, site.spare
    if size > slab:
        return start + size // 2
    samples = 8 if size < 128 else 16 if size < 1024 else 128
    axis, mean = _widest_axis(x, rho, site, start, size, samples)
    if axis < 0:
        axis, mean = _widest_axis(x, rho, site, start, size, size)
    if axis < 0:
        return start + size // 2
    left = right = np.uint64(start)
    for i in range(np.uint64(start), np.uint64(stop)):
        slot = order[i]
        small = np.uint64(x[np.uint32(slot), np.uint64(axis)] < mean)
        order[left] = spare[right] = slot
        left += small
        right += np.uint64(1) - small
    for i in range(right - np.uint64(start)):
        order[left + i] = spare[np.uint64(start) + i]
    cut: int = integer(left)
    if cut == start or cut == stop:  # noqa: SIM109
        return start + size // 2
    return min(max(cut, start + _FEWEST), stop - _FEWEST)


@inlined
def _cover(pages: Pages, up: int, low: Floats, high: Floats, slot: int, expires: int) -> None:
    """Widen the child at `up`, and its ancestors, to hold this box and this span of time."""
    box, tags = pages.box, pages.tags
    while up >= 0:
        node, lane = up // WIDTH, up % WIDTH
        twin, grew = pages.meta[node, TWIN], False
        for axis in range(box.shape[1]):
            if low[axis] < box[node, axis, lane]:
                box[node, axis, lane], grew = low[axis], True
            if high[axis] > box[twin, axis, lane]:
                box[twin, axis, lane], grew = high[axis], True
        if slot < tags[node, SLOT, lane]:
            tags[node, SLOT, lane], grew = slot, True
        if expires > tags[node, EXPIRES, lane]:
            tags[node, EXPIRES, lane], grew = expires, True
        up = pages.meta[node, UP] if grew else -1


@kernel
def build(
    pages: Pages,
    x: Floats,
    expires: Ints,
    rho: KernelMetric,
    site: Site,
    jobs: int,
    free: int,
    once: bool,
) -> tuple[int, int]:
    """Build the subtrees in site.todo[:jobs], taking pages from below pages.free[free].

    With `once`, stop after one node and leave its children in `todo`. Return `jobs` and `free`.
    """
    box, tags, meta, todo = pages.box, pages.tags, pages.meta, site.todo
    low, high, dim = site.stats[0], site.stats[1], len(rho.weights)
    while jobs:
        jobs -= 1
        start, stop = todo[jobs, START], todo[jobs, STOP]
        up, level, size = todo[jobs, PLACE], todo[jobs, LEVEL], stop - start
        free -= 1
        page = pages.free[free]
        # On steady input the root is rebuilt first, and that serves for all.
        meta[page, UP], meta[page, BUDGET] = up, size if up < 0 else min(2 * size, LAST)
        for lane in range(WIDTH):
            tags[page, SLOT, lane], tags[page, EXPIRES, lane] = LAST, 0
        for axis in range(dim):
            lanes.store(lanes.zeros(box), box, page, axis)
        if up < 0:
            pages.head[ROOT] = page
        else:
            node, lane = up // WIDTH, up % WIDTH
            twin = meta[node, TWIN]
            tags[twin, CHILD, lane], tags[node, SLOT, lane], tags[node, EXPIRES, lane] = (
                page,
                LAST,
                0,
            )
            for axis in range(dim):
                box[node, axis, lane], box[twin, axis, lane] = np.inf, -np.inf
        if size <= WIDTH:
            meta[page, TWIN], meta[page, COUNT] = LEAF, size
            earliest, latest = integer(LAST), integer(0)
            for lane in range(size):
                row = site.order[start + lane]
                slot = site.slots[row] if len(site.slots) else row
                tags[page, SLOT, lane], tags[page, EXPIRES, lane] = slot, expires[row]
                earliest, latest = min(earliest, slot), max(latest, expires[row])
                for axis in range(dim):
                    box[page, axis, lane] = x[row, axis]
            used = np.uint64((1 << size) - 1)
            for axis in range(dim):
                values = lanes.load(box, page, axis)
                low[axis] = lanes.least(values, used)
                high[axis] = -lanes.least(lanes.times(values, -1.0), used)
            _cover(pages, up, low, high, earliest, latest)
        else:
            free -= 1
            twin = meta[page, TWIN] = pages.free[free]
            for axis in range(dim):
                lanes.store(lanes.zeros(box), box, twin, axis)
            # Children are sized so that the nodes just above the leaves come out well filled.
            most = WIDTH
            while most * (WIDTH // 2) < size:
                most *= WIDTH // 2
            if once:
                most = min(most, max(size // 8, WIDTH))
            slab = pages.head[SLAB] if level < DEPTH // 2 else 0
            children = 1
            while children < WIDTH:
                largest = jobs
                for job in range(jobs, jobs + children):
                    if (
                        todo[job, STOP] - todo[job, START]
                        > todo[largest, STOP] - todo[largest, START]
                    ):
                        largest = job
                start, stop = todo[largest, START], todo[largest, STOP]
                if stop - start <= most:
                    break
                cut = divide(x, rho, site, start, stop, slab)
                for job in range(jobs + children, largest, -1):
                    todo[job, START], todo[job, STOP] = todo[job - 1, START], todo[job - 1, STOP]
                todo[largest, STOP] = todo[largest + 1, START] = cut
                children += 1
            meta[page, COUNT] = children
            for lane in range(children):
                todo[jobs + lane, PLACE], todo[jobs + lane, LEVEL] = page * WIDTH + lane, level + 1
            jobs += children
        if once:
            break
    return jobs, free


@helper
def _take_apart(pages: Pages, site: Site, top: int, now: int) -> int:
    """Free a subtree's pages, list its rows that have not expired, and return their number."""
    meta, tags, head, stack = pages.meta, pages.tags, pages.head, site.todo
    size, depth = 0, 1
    stack[0, 0] = top
    while depth:
        depth -= 1
        page = stack[depth, 0]
        twin = meta[page, TWIN]
        for lane in range(meta[page, COUNT]):
            if twin != LEAF:
                stack[depth, 0] = tags[twin, CHILD, meta[page, COUNT] - 1 - lane]
                depth += 1
            elif tags[page, EXPIRES, lane] > now:
                site.order[size] = tags[page, SLOT, lane]
                size += 1
        for freed in (page, integer(twin)):
            if freed != LEAF:
                pages.free[head[FREE]], meta[freed, TWIN] = freed, 0
                head[FREE] += 1
    return size


@inlined
def insert(
    pages: Pages,
    x: Floats,
    expires: Ints,
    rho: KernelMetric,
    site: Site,
    stop: int,
    now: int,
    near: int,
) -> bool:
    """Add the slots up to `stop`; no search will come before `now`.

    `near` is 0, or the leaf that a search for the one new point reached first. False asks
    the caller to build the whole tree afresh, with more room.
    """
    box, tags, meta, head, todo = pages.box, pages.tags, pages.meta, pages.head, site.todo
    while head[SIZE] < stop:
        slot = head[SIZE]
        head[SIZE] += 1
        if expires[slot] <= max(now, slot + 1):
            continue
        q, page, near = x[slot], near or head[ROOT], 0
        while meta[page, TWIN] != LEAF:
            keys = box_keys(box, page, meta[page, TWIN], q, rho)
            used = np.uint64((1 << meta[page, COUNT]) - 1)
            # A subtree that has expired is left to wither.
            used = (used & alive(keys, tags, page, slot)) or used
            lane = lanes.last(used & lanes.at_most(keys, lanes.least(keys, used)))
            page = tags[meta[page, TWIN], CHILD, lane]
        node, level = page, 0
        while meta[node, UP] >= 0:
            node, level = meta[node, UP] // WIDTH, level + 1
            meta[node, BUDGET] -= 1
            if meta[node, BUDGET] < 0:
                page, level = node, 0
        if page == head[ROOT] and head[FREE] < len(pages.free) - SMALL:
            return False  # The caller has threads.
        up, lane, leaf = meta[page, UP], meta[page, COUNT], meta[page, TWIN] == LEAF
        if leaf and lane < WIDTH:
            meta[page, COUNT] += 1
            tags[page, SLOT, lane], tags[page, EXPIRES, lane] = slot, expires[slot]
            for axis in range(box.shape[1]):
                box[page, axis, lane] = q[axis]
            _cover(pages, integer(up), q, q, slot, integer(expires[slot]))
            continue
        size = _take_apart(pages, site, page, now) + 1
        if head[FREE] <= _pages_for(size) or level > DEPTH - 10 or size >= len(site.order):
            return False
        site.order[size - 1] = slot
        for i in range(min(size, 2 * WIDTH)):
            lanes.prefetch(x, site.order[i] * len(q))
            lanes.prefetch(expires, site.order[i])
        todo[0, START], todo[0, STOP], todo[0, PLACE], todo[0, LEVEL] = 0, size, up, level
        jobs = integer(1)
        if leaf and size > WIDTH and up >= 0 and meta[up // WIDTH, COUNT] < WIDTH:
            todo[0, STOP] = todo[1, START] = divide(x, rho, site, todo[0, START], size, size)
            todo[1, STOP], todo[1, LEVEL] = size, level
            todo[1, PLACE] = up - up % WIDTH + meta[up // WIDTH, COUNT]
            meta[up // WIDTH, COUNT] += 1
            jobs += 1
        head[FREE] = build(pages, x, expires, rho, site, jobs, head[FREE], size < 0)[1]
    return True


@kernel
def insert_block(
    pages: Pages, x: Floats, expires: Ints, rho: KernelMetric, site: Site, stop: int, now: int
) -> bool:
    return insert(pages, x, expires, rho, site, stop, now, integer(0))
