"""The scan in float32, for every norm and processor.

It measures differences, not inner products, so it does not cancel far from the origin.
"""

from typing import NamedTuple

import numpy as np

from online_nn.compiled import inlined, kernel, lanes
from online_nn.core.points import Array, Floats, Ints
from online_nn.neighbors.gaps import gaps, kind_of
from online_nn.neighbors.keys import fold, fold_vector, root
from online_nn.neighbors.metric import DISCRETE, LINE, KernelMetric
from online_nn.neighbors.norms import CHEBYSHEV, EUCLIDEAN, MANHATTAN
from online_nn.neighbors.pages import SLOT, aligned, alive
from online_nn.neighbors.ranking import time_of
from online_nn.neighbors.sketch import (
    ROWS,
    TOGETHER,
    Frame,
    Ranks,
    begin,
    framed,
    in_slot_order,
    is_idle,
    rank,
)
from online_nn.neighbors.store import Clock


class Batch(NamedTuple):
    sketches: Array
    error: Floats
    reach: Floats


def new_sketch(pages: int, dim: int) -> Array:
    return aligned((pages, dim, ROWS), np.float32)


def new_batch(queries: int, dim: int, k: int) -> Batch:
    padded = queries + TOGETHER
    return Batch(np.zeros((padded, dim), np.float32), np.empty(queries), np.full(padded, -1.0))


@inlined
def _sketched(x: Floats, axis: int, frame: Frame, rho: KernelMetric) -> float:
    if kind_of(rho.axes, axis) == DISCRETE:
        return float(x[axis])  # Rounding may hide a difference, but makes none.
    return framed(frame, x[axis], axis)


@kernel
def fill(
    box: Array,
    frame: Frame,
    batch: Batch,
    x: Floats,
    rho: KernelMetric,
    slots: Ints,
    start: int,
    stop: int,
) -> None:
    for i in range(start, stop):
        for axis in range(len(rho.weights)):
            box[i // ROWS, axis, i % ROWS] = _sketched(x[slots[i]], axis, frame, rho)


@kernel
def scan(
    box: Array,
    frame: Frame,
    batch: Batch,
    x: Floats,
    rho: KernelMetric,
    tags: Ints,
    ranks: Ranks,
    queries: Floats,
    clock: Clock,
    pages: int,
) -> bool:
    sketches, norm, size, dim = batch.sketches, rho.norm, len(queries), len(rho.weights)
    earliest, latest = begin(ranks, clock, size)
    ordered = in_slot_order(ranks, rho)
    for i in range(size):
        total = 0.0
        for axis in range(dim):
            sketches[i, axis] = value = _sketched(queries[i], axis, frame, rho)
            kind = kind_of(rho.axes, axis)
            if kind != DISCRETE:
                total = fold(norm, total, value if kind == LINE else 2 * frame.factors[axis])
        batch.error[i], batch.reach[i] = root(norm, total) * 2.0**-23 + dim * 1e-18, np.inf
    for step in range(pages):
        # In a drifting stream the latest rows are the nearest, and tighten the filter soonest.
        page = step if ordered else pages - 1 - step
        if is_idle(tags, page, box, earliest, latest):
            continue
        for group in range(0, size, TOGETHER):
            four = sketches[group:]
            # The usual norms as constants, so that the loop over the axes has no branch in it.
            if norm == EUCLIDEAN:
                a, b, c, d = _four_keys(EUCLIDEAN, box, frame, rho.axes, page, four)
            elif norm == CHEBYSHEV:
                a, b, c, d = _four_keys(CHEBYSHEV, box, frame, rho.axes, page, four)
            elif norm == MANHATTAN:
                a, b, c, d = _four_keys(MANHATTAN, box, frame, rho.axes, page, four)
            else:
                a, b, c, d = _four_keys(norm, box, frame, rho.axes, page, four)
            reach = batch.reach[group:]
            near = lanes.at_most(a, reach[0]) | lanes.at_most(b, reach[1])
            if not near | lanes.at_most(c, reach[2]) | lanes.at_most(d, reach[3]):
                continue
            for i in range(group, min(group + TOGETHER, size)):
                keys = a if i == group else b if i == group + 1 else c if i == group + 2 else d
                mask = alive(keys, tags, page, time_of(clock, i))
                mask &= lanes.at_most(keys, batch.reach[i])
                while mask:
                    nearest = lanes.at_most(keys, lanes.least(keys, mask))
                    lane = lanes.first(mask if ordered else mask & nearest)
                    length = rank(x, rho, ranks, i, queries[i], tags[page, SLOT, lane], ordered)
                    # A row this near is rounded by as much as the query, and a share of the length.
                    blurred = (length * frame.scale + 2 * batch.error[i]) * (
                        1 + (dim + 8) * 2.0**-23
                    )
                    batch.reach[i] = -1 if length < 0 else fold(norm, 0.0, blurred)
                    mask = lanes.without(mask, lane) & lanes.at_most(keys, batch.reach[i])
    return True


@inlined
def _four_keys(
    norm: int, box: Array, frame: Frame, axes: Ints | None, page: int, four: Array
) -> tuple[lanes.Vector, ...]:
    a = b = c = d = lanes.zeros(box)
    p, q, r, s = four[0], four[1], four[2], four[3]
    for axis in range(len(p)):
        values, size = lanes.load(box, page, axis), frame.factors[axis]
        a = fold_vector(norm, a, gaps(values, p[axis], axes, axis, size))
        b = fold_vector(norm, b, gaps(values, q[axis], axes, axis, size))
        c = fold_vector(norm, c, gaps(values, r[axis], axes, axis, size))
        d = fold_vector(norm, d, gaps(values, s[axis], axes, axis, size))
    return a, b, c, d
