"""The dense engine: a scan of every row, for data with too many dimensions for the tree.

The scan runs in float32 and only filters. It measures differences, not inner products, so it does
not cancel far from the origin, and it serves every norm. What passes is ranked exactly.
"""

import math
from typing import NamedTuple

import numpy as np

from online_nn.compiled import every, helper, inlined, kernel, lanes, spread
from online_nn.core.points import Array, Floats, Ints
from online_nn.neighbors.gaps import gap, gaps, kind_of
from online_nn.neighbors.keys import fold, fold_vector, root
from online_nn.neighbors.metric import DISCRETE, LINE, KernelMetric, Metric
from online_nn.neighbors.norms import CHEBYSHEV, EUCLIDEAN, MANHATTAN
from online_nn.neighbors.pages import EXPIRES, SLOT, aligned, alive
from online_nn.neighbors.ranking import doubt, offer, time_of
from online_nn.neighbors.store import LAST, Clock, Store
from online_nn.neighbors.wide import DIGITS

ROWS = 2 * lanes.WIDTH
_TOGETHER = 4


class Sketch(NamedTuple):
    """Rows as (x - origin)·weights·scale in float32, a page of `ROWS` at a time."""

    box: Array
    tags: Ints
    origin: Floats
    scale: float
    sizes: Floats
    """weights·scale, which is the size of an axis's circle or step."""


class Batch(NamedTuple):
    """The state of the queries that one thread carries through a scan."""

    sketches: Array
    error: Floats
    reach: Floats
    found: Ints
    best_keys: Floats
    best: Ints
    digits: Ints


@inlined
def _sketched(x: Floats, axis: int, sketch: Sketch, rho: KernelMetric) -> float:
    if kind_of(rho.axes, axis) == DISCRETE:
        return float(x[axis])  # Rounding may hide a difference, but makes none.
    return float((x[axis] - sketch.origin[axis]) * rho.weights[axis] * sketch.scale)


@kernel
def _fill(
    sketch: Sketch, x: Floats, expires: Ints, slots: Ints, rho: KernelMetric, start: int, stop: int
) -> None:
    for i in range(start * ROWS, stop * ROWS):
        page, lane = divmod(i, ROWS)
        slot = slots[min(i, len(slots) - 1)]
        sketch.tags[page, SLOT, lane] = slot if i < len(slots) else LAST
        sketch.tags[page, EXPIRES, lane] = expires[slot]
        for axis in range(len(rho.weights)):
            sketch.box[page, axis, lane] = _sketched(x[slot], axis, sketch, rho)


@helper
def _admit(
    x: Floats, rho: KernelMetric, scale: float, batch: Batch, i: int, q: Floats, slot: int
) -> None:
    """Rank a row that passed the filter, and tighten the filter."""
    key, k, dim = 0.0, batch.best.shape[1] - 1, len(rho.weights)
    for axis in range(dim):
        key = fold(rho.norm, key, gap(x[slot, axis], q[axis], rho.axes, axis) * rho.weights[axis])
    keys = batch.best_keys[i]
    batch.found[i] = offer(
        key, slot, keys, batch.best[i], batch.found[i], k, x, q, rho, batch.digits
    )
    if batch.found[i] == k:
        # Whole keys are scanned in slot order, so a later row has to be nearer by 1.
        key = keys[k - 1] - 1 if rho.whole else doubt(keys[k - 1], rho)[1]
        length = root(rho.norm, max(key, 0.0)) * scale
        # A row this near is rounded by at most as much as the query, plus its share of the length.
        length = (length + 2 * batch.error[i]) * (1 + (dim + 8) * 2.0**-23)
        batch.reach[i] = -1 if key < 0 else fold(rho.norm, 0.0, length)


@kernel
def _scan(
    sketch: Sketch, x: Floats, rho: KernelMetric, batch: Batch, queries: Floats, clock: Clock
) -> None:
    box, tags, sketches, norm = sketch.box, sketch.tags, batch.sketches, rho.norm
    size, dim = len(queries), len(rho.weights)
    latest = 0
    for i in range(size):
        total, latest = 0.0, max(latest, time_of(clock, i))
        for axis in range(dim):
            sketches[i, axis] = value = _sketched(queries[i], axis, sketch, rho)
            total = fold(
                norm, total, value if kind_of(rho.axes, axis) == LINE else 2 * sketch.sizes[axis]
            )
        batch.error[i] = root(norm, total) * 2.0**-23 + dim * 1e-18
    for step in range(len(box)):
        # In a drifting stream the latest rows are the nearest, and tighten the filter soonest.
        page = step if rho.whole else len(box) - 1 - step
        if tags[page, SLOT, 0] >= latest or not lanes.tags_above(
            lanes.zeros(box), clock.now, tags, page, EXPIRES
        ):
            continue
        for group in range(0, size, _TOGETHER):
            p, q, r, s = (
                sketches[group],
                sketches[group + 1],
                sketches[group + 2],
                sketches[group + 3],
            )
            # The usual norms as constants, so that the loop over the axes has no branch in it.
            if norm == EUCLIDEAN:
                a, b, c, d = _four_keys(EUCLIDEAN, sketch, rho.axes, page, p, q, r, s)
            elif norm == CHEBYSHEV:
                a, b, c, d = _four_keys(CHEBYSHEV, sketch, rho.axes, page, p, q, r, s)
            elif norm == MANHATTAN:
                a, b, c, d = _four_keys(MANHATTAN, sketch, rho.axes, page, p, q, r, s)
            else:
                a, b, c, d = _four_keys(norm, sketch, rho.axes, page, p, q, r, s)
            reach = batch.reach[group:]
            near = lanes.at_most(a, reach[0]) | lanes.at_most(b, reach[1])
            if not near | lanes.at_most(c, reach[2]) | lanes.at_most(d, reach[3]):
                continue
            for i in range(group, min(group + _TOGETHER, size)):
                keys = a if i == group else b if i == group + 1 else c if i == group + 2 else d
                mask = alive(keys, tags, page, time_of(clock, i)) & lanes.at_most(
                    keys, batch.reach[i]
                )
                while mask:
                    lane = lanes.first(
                        mask if rho.whole else mask & lanes.at_most(keys, lanes.least(keys, mask))
                    )
                    _admit(x, rho, sketch.scale, batch, i, queries[i], tags[page, SLOT, lane])
                    mask = lanes.without(mask, lane) & lanes.at_most(keys, batch.reach[i])


@inlined
def _four_keys(
    norm: int, sketch: Sketch, axes: Ints | None, page: int, p: Array, q: Array, r: Array, s: Array
) -> tuple[lanes.Vector, ...]:
    """Four queries share each load, and their sums stay in registers."""
    a = b = c = d = lanes.zeros(sketch.box)
    for axis in range(len(p)):
        values, size = lanes.load(sketch.box, page, axis), sketch.sizes[axis]
        a = fold_vector(norm, a, gaps(values, p[axis], axes, axis, size))
        b = fold_vector(norm, b, gaps(values, q[axis], axes, axis, size))
        c = fold_vector(norm, c, gaps(values, r[axis], axes, axis, size))
        d = fold_vector(norm, d, gaps(values, s[axis], axes, axis, size))
    return a, b, c, d


def scan(store: Store, metric: Metric, whole: bool, queries: Floats, clock: Clock, k: int) -> Ints:
    """The k nearest live slots of each query."""
    dim, slots, rows = metric.dim, store.live(clock.now), store.x[: store.size, : metric.dim]
    rho, pages = metric.for_ranking(rows, whole), -(-len(slots) // ROWS)
    lines = metric.kinds == LINE
    parts = (
        (rows, queries[:, :dim]) if lines.all() else (rows[:, lines], queries[:, :dim][:, lines])
    )
    least = 0 if lines.all() else 1
    span = max(least, np.ptp([end for x in parts if x.size for end in (x.min(), x.max())] or 0))
    # The scale keeps the largest sum of squares within float32.
    scale = 2.0 ** min(40 - math.frexp(span)[1] - math.frexp(rho.weights.max())[1], 900)
    sketch = Sketch(
        aligned((pages, dim, ROWS), np.float32),
        aligned((pages, 2, ROWS), np.int32),
        np.median(rows[:: len(rows) // 15 + 1], axis=0) * lines,
        scale,
        np.where(lines, 0, rho.weights) * scale,
    )
    spread(
        lambda *part: _fill(sketch, store.x, store.expires, slots, rho, *part),
        every(2**14 // dim, pages),
    )
    out = np.empty((len(queries), k), np.int32)

    def run(start: int, stop: int) -> None:
        size = stop - start
        padded = size + _TOGETHER
        batch = Batch(
            np.zeros((padded, dim), np.float32),
            np.empty(size),
            np.where(np.arange(padded) < size, np.inf, -1.0),
            np.zeros(size, np.int64),
            np.empty((size, k + 1)),
            np.full((size, k + 1), -1, np.int32),
            np.zeros(DIGITS, np.int64),
        )
        _scan(sketch, store.x, rho, batch, queries[start:stop], clock.of(slice(start, stop)))
        out[start:stop] = batch.best[:, :k]

    # A batch's sketches stay in cache, and it ends soon enough for Ctrl-C.
    size = max(min(2**16 // dim, 2**28 // (dim * pages + 1), 512), _TOGETHER)
    spread(run, every(size - size % _TOGETHER, len(queries)))
    return out
