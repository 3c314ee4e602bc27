"""What the scans share: a frame in which rows are small numbers, and exact ranking behind them.

A scan only filters, so it may measure less than the distance, and never more. That lets the frame
pull far values in, which would otherwise leave no digits for the rest.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from online_nn.compiled import helper, inlined, lanes
from online_nn.compiled.lanes import WIDTH
from online_nn.core.points import Array, Floats, Ints
from online_nn.neighbors.gaps import gap
from online_nn.neighbors.keys import fold, fold_vector, joined, root
from online_nn.neighbors.metric import LINE, KernelMetric, Metric
from online_nn.neighbors.pages import EXPIRES, SLOT
from online_nn.neighbors.ranking import doubt, offer, time_of
from online_nn.neighbors.store import LAST, Clock
from online_nn.neighbors.wide import DIGITS

ROWS = 2 * WIDTH
"""In a page."""
TOGETHER = 4
"""So many queries share each load, and their sums stay in registers."""
_SAMPLE, _CHASM, _FAR = 64, 8, 1024


class Frame(NamedTuple):
    """A line's coordinate becomes (x, held between low and high, less the origin)·factor."""

    low: Floats
    high: Floats
    origin: Floats
    factors: Floats
    """The weights times `scale`, or less. That is also the size of a circle, or of a step."""
    scale: float


def frame_of(rows: Floats, metric: Metric, rho: KernelMetric) -> Frame:
    """Its unit is about the distance between neighbors in a sample.

    A line ends one unit into the first gap of `_CHASM` units, or else `_FAR` past the sample.
    """
    sample, lines = rows[:: len(rows) // _SAMPLE + 1], metric.kinds == LINE
    with np.errstate(all="ignore"):
        unit = _spacing(sample, metric, rho.weights)
        ordered, step = np.sort(sample, axis=0), unit / rho.weights
        middle = len(ordered) // 2
        low, high = -_end(-ordered[middle::-1], step), _end(ordered[middle:], step)
        scale = 2.0 ** -math.frexp(unit)[1]
        factors = np.minimum(rho.weights * scale, np.where(lines, 1e300, 2.0**20))
    return Frame(
        np.where(lines, low, 0), np.where(lines, high, 1), ordered[middle] * lines, factors, scale
    )


def _spacing(sample: Floats, metric: Metric, weights: Floats) -> float:
    nearest = []
    for row in sample[:: len(sample) // 8 + 1]:
        gaps = Metric.gaps(metric, sample, row) * weights
        largest = gaps.max(axis=1)
        lengths = largest * np.linalg.norm(gaps / largest[:, None], metric.norm.p, axis=1)
        nearest += np.sort(lengths[lengths > 0])[:1].tolist()
    return float(np.clip(np.median(nearest or 1), 1e-280, 1e280))


def _end(rising: Floats, step: Floats) -> Floats:
    is_last = np.diff(rising, axis=0, append=np.inf) >= _CHASM * step
    at = is_last.argmax(axis=0)
    return np.asarray(
        rising[at, np.arange(len(at))] + step * np.where(at + 1 < len(rising), 1, _FAR)
    )


@inlined
def framed(frame: Frame, value: float, axis: int) -> float:
    held = min(max(value, frame.low[axis]), frame.high[axis])
    return float((held - frame.origin[axis]) * frame.factors[axis])


class Ranks(NamedTuple):
    """The best rows so far, of each query that one thread carries through a scan."""

    found: Ints
    keys: Floats
    best: Ints
    digits: Ints
    gaps: Floats
    """If any: rising bounds that part the keys; and under each, the most that a lesser key is."""


def new_ranks(queries: int, k: int, gaps: Floats) -> Ranks:
    return Ranks(
        np.zeros(queries, np.int64),
        np.empty((queries, k + 1)),
        np.empty((queries, k + 1), np.int32),
        np.zeros(DIGITS, np.int64),
        gaps,
    )


@helper
def begin(ranks: Ranks, clock: Clock, queries: int) -> tuple[int, int]:
    """Clear the ranks. Return the earliest and the latest time of a query."""
    earliest, latest = LAST, 0
    for i in range(queries):
        ranks.found[i] = 0
        for place in range(ranks.best.shape[1]):
            ranks.best[i, place] = -1
        earliest, latest = min(earliest, time_of(clock, i)), max(latest, time_of(clock, i))
    return max(earliest, clock.now), latest


@inlined
def in_slot_order(ranks: Ranks, rho: KernelMetric) -> bool:
    """Where ties are known for ties, a later row has to be nearer by a whole step."""
    return rho.whole or ranks.gaps.shape[1] > 0


@inlined
def is_idle(tags: Ints, page: int, like: Array, earliest: int, latest: int) -> bool:
    """Whether no row of a page is live between those times."""
    lasts = lanes.tags_above(lanes.zeros(like), earliest, tags, page, EXPIRES)
    return bool(tags[page, SLOT, 0] >= latest or not lasts)


@inlined
def _key(a: Floats, q: Floats, rho: KernelMetric, axes: Ints | None) -> float:
    keys, dim, done = lanes.zeros(a), len(rho.weights), 0
    while axes is None and done + WIDTH <= dim:
        gaps = lanes.minus(lanes.load(a[done:]), lanes.load(q[done:]))
        keys = fold_vector(rho.norm, keys, lanes.times(gaps, lanes.load(rho.weights[done:])))
        done += WIDTH
    key = joined(rho.norm, keys) if done else 0.0
    for axis in range(done, dim):
        key = fold(rho.norm, key, gap(a[axis], q[axis], axes, axis) * rho.weights[axis])
    return key


@helper
def rank(
    x: Floats, rho: KernelMetric, ranks: Ranks, i: int, q: Floats, slot: int, ordered: bool
) -> float:
    """Offer a row to query i. Return how far another may be and count; -1 if none can.

    `ordered` says that all others will be later, and that `in_slot_order` holds.
    """
    keys, k = ranks.keys[i], ranks.best.shape[1] - 1
    key = _key(x[slot], q, rho, rho.axes)
    ranks.found[i] = offer(
        key, slot, keys, ranks.best[i], ranks.found[i], k, x, q, rho, ranks.digits
    )
    if ranks.found[i] < k:
        return math.inf
    key = keys[k - 1]
    if ordered and rho.whole:
        key -= 1
    elif ordered:
        at = 0
        while ranks.gaps[0, at] < key:
            at += 1
        key = ranks.gaps[1, at]
    return -1.0 if key < 0 else root(rho.norm, doubt(key, rho)[1])
