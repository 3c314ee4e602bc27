"""Searching the tree."""

import numpy as np

from online_nn.compiled import inlined, kernel, lanes
from online_nn.compiled.lanes import WIDTH, integer
from online_nn.core.points import Floats, Ints
from online_nn.neighbors.gaps import kind_of
from online_nn.neighbors.keys import compare
from online_nn.neighbors.metric import CIRCLE, KernelMetric
from online_nn.neighbors.pages import (
    CHILD,
    COUNT,
    DEPTH,
    LEAF,
    ROOT,
    SLOT,
    TWIN,
    UP,
    Pages,
    Scratch,
    alive,
    box_keys,
    point_keys,
)
from online_nn.neighbors.ranking import doubt, offer, precedes, time_of
from online_nn.neighbors.store import Clock


@inlined
def search(
    pages: Pages, x: Floats, rho: KernelMetric, work: Scratch, q: Floats, now: int, k: int, top: int
) -> tuple[int, int, int]:
    """Rank the k nearest live rows into `work.best`. Return their number, the number of nodes
    visited, and the first leaf reached (or 0).

    The search covers the subtree `top`, then climbs to the root, so any node is a valid start and
    one near q is a quick one.
    """
    box, tags, meta = pages.box, pages.tags, pages.meta
    best, trail = work.best, work.trail
    pool_keys, pool, order = work.pool_keys, work.pool[0], work.pool[1]
    count = visits = leaf = depth = pooled = integer(0)
    low = high = np.inf
    # Once the k-th key is known to be exact, a row must be nearer or earlier to count.
    sharp = False
    page, done = top, -1
    while True:
        if page >= 0:
            visits += 1
            twin = meta[page, TWIN]
            if twin == LEAF:
                keys, leaf = point_keys(box, page, q, rho), leaf or page
            else:
                keys = box_keys(box, page, twin, q, rho)
            mask = alive(keys, tags, page, now) & lanes.at_most(keys, high)
            if done >= 0:
                mask = lanes.without(mask, done)
            if mask and twin != LEAF:
                lanes.store(keys, work.keys, depth)
                trail[depth, 0], trail[depth, 1] = page, mask
                depth += 1
            elif mask:
                lanes.store(keys, work.keys, DEPTH)
                if sharp:
                    mask &= lanes.below(keys, low) | lanes.tags_below(
                        keys, best[k - 1], tags, page, SLOT
                    )
                if k == 1:
                    mask &= lanes.at_most(keys, doubt(lanes.least(keys, mask), rho)[1])
                while mask:
                    lane = lanes.first(mask)
                    mask = lanes.without(mask, lane)
                    pool_keys[pooled], pool[pooled] = work.keys[DEPTH, lane], tags[page, SLOT, lane]
                    order[pooled] = pooled
                    pooled += 1
        # The first rows are pooled and roughly sorted, so that few have to move for a later one.
        if pooled and (count == k or pooled >= 2 * k - 1 or page < 0):
            if count < k and k > 2:
                _sort_roughly(pool_keys, pooled, order, work.pool[2])
            for i in range(pooled):
                key, slot = pool_keys[order[i]], pool[order[i]]
                if key > high or (sharp and key >= low and slot > best[k - 1]):
                    continue
                count = offer(key, slot, work.best_keys, best, count, k, x, q, rho, work.digits)
                if count == k:
                    low, high = doubt(work.best_keys[k - 1], rho)
                    sharp = rho.whole or (
                        work.best_keys[k - 1] == 0 and _coincide(x[best[k - 1]], q, rho, work)
                    )
            pooled = 0
        if page < 0:
            return count, visits, leaf
        page = done = -1
        while depth and page < 0:
            node = trail[depth - 1, 0]
            keys = lanes.load(work.keys, depth - 1)
            mask = np.uint64(trail[depth - 1, 1]) & lanes.at_most(keys, high)
            if sharp:
                mask &= lanes.below(keys, low) | lanes.tags_below(
                    keys, best[k - 1], tags, node, SLOT
                )
            if not mask:
                depth -= 1
                continue
            nearest = mask & lanes.at_most(keys, 0.0)
            if not nearest:
                nearest = mask & lanes.at_most(keys, lanes.least(keys, mask))
            lane = lanes.first(nearest)
            trail[depth - 1, 1] = lanes.without(mask, lane)
            twin = meta[node, TWIN]
            doubtful = count == k and work.keys[depth - 1, lane] >= low
            if doubtful and _find_corner(pages, node, lane, rho, rho.angular, q, work.points[1]):
                # No row of a box beats its nearest point standing in its earliest slot.
                slot = tags[node, SLOT, lane]
                if not precedes(work.points[1], slot, x, best[k - 1], q, rho, work.digits):
                    continue
            page = tags[twin, CHILD, lane]
        if page < 0 and meta[top, UP] >= 0:
            top, done = divmod(meta[top, UP], WIDTH)
            page = top


@inlined
def _sort_roughly(keys: Floats, size: int, order: Ints, starts: Ints) -> None:
    """One pass of bucket sort."""
    largest = 0.0
    for i in range(size):
        largest, starts[i + 1] = max(largest, keys[i]), 0
    if not 1e-290 < largest < 1e290:
        return
    scale, starts[0] = (size - 0.5) / largest, 0
    for i in range(size):
        starts[np.uint64(keys[i] * scale + 1)] += 1
    for i in range(size):
        starts[i + 1] += starts[i]
    for i in range(size):
        bucket = np.uint64(keys[i] * scale + 1) - np.uint64(1)
        order[np.uint32(starts[bucket])] = i
        starts[bucket] += 1


@inlined
def _find_corner(
    pages: Pages,
    node: int,
    lane: int,
    rho: KernelMetric,
    angular: Floats | None,
    q: Floats,
    corner: Floats,
) -> bool:
    """Put a box's point that is nearest to q in `corner`, where that is plain to see."""
    if angular is not None:
        return False
    twin = pages.meta[node, TWIN]
    for axis in range(len(q)):
        low, high = pages.box[node, axis, lane], pages.box[twin, axis, lane]
        corner[axis] = min(max(low, q[axis]), high)
        outside = not low <= q[axis] <= high
        if (
            kind_of(rho.axes, axis) == CIRCLE
            and outside
            and max(high - q[axis], q[axis] - low) >= 0.5
        ):
            return False
    return True


@inlined
def _coincide(a: Floats, q: Floats, rho: KernelMetric, work: Scratch) -> bool:
    """Whether their distance is exactly 0."""
    for axis in range(len(a)):
        if a[axis] != q[axis]:
            return compare(a, q, q, rho, rho.angular, work.digits) == 0
    return True


@kernel
def search_block(
    pages: Pages,
    x: Floats,
    rho: KernelMetric,
    work: Scratch,
    queries: Floats,
    first: int,
    clock: Clock,
    leaves: Ints,
    start: int,
    stop: int,
    out: Ints,
) -> int:
    """Fill out[i] with the neighbors of queries[i]. Return the number of nodes visited.

    With no `leaves`, i runs from start to stop. Otherwise the queries are the tree's own rows from
    slot `first` on, and are taken from leaves[start:stop], where neighbors share their cache lines.
    """
    k, total, q = out.shape[1], 0, work.points[0]
    for item in range(start, stop):
        page = leaves[item] if len(leaves) else pages.head[ROOT]
        if len(leaves) and len(q) > len(rho.weights):
            for lane in range(pages.meta[page, COUNT]):
                lanes.prefetch(x, (pages.tags[page, SLOT, lane] + 1) * len(q) - 1)
        for lane in range(pages.meta[page, COUNT] if len(leaves) else 1):
            i = pages.tags[page, SLOT, lane] - first if len(leaves) else item
            if i < 0:
                continue
            lanes.prefetch(out, i * k)
            for axis in range(len(q)):
                at_hand = len(leaves) and axis < len(rho.weights)
                q[axis] = pages.box[page, axis, lane] if at_hand else queries[i, axis]
            count, visits, _ = search(pages, x, rho, work, q, time_of(clock, i), k, page)
            total += visits
            for j in range(k):
                out[i, j] = work.best[j] if j < count else -1
    return total
