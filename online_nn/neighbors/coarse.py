"""The scan in bytes, for the Euclidean norm: a quarter of float32's memory, and of its time.

A row is rounded to s·a, with whole |aᵢ| ≤ 127, and e is how far that moved it. The distance between
two rounded rows comes from the exact a·b, and is within e + e' of the true one. Rows that pass
wait in a heap, so that the nearest are measured first and most never are.
"""

import math
from typing import NamedTuple

import numpy as np

from online_nn.compiled import helper, inlined, kernel, lanes
from online_nn.compiled.lanes import WIDTH, Vector, integer
from online_nn.core.points import Array, Floats, Ints
from online_nn.neighbors.metric import KernelMetric
from online_nn.neighbors.pages import SLOT, aligned, alive
from online_nn.neighbors.ranking import time_of
from online_nn.neighbors.sketch import (
    ROWS,
    TOGETHER,
    Frame,
    Ranks,
    begin,
    framed,
    is_idle,
    rank,
)
from online_nn.neighbors.store import Clock

# Of a row or a query: s, e, and ‖s·a‖² less its slack. A row's SIZE is also less e².
STEP, ERROR, SIZE = range(3)
# Of a query: how far a row may be; and the two numbers that test that on a page.
REACH, SLOPE, LIMIT = range(3, 6)
_SLACK = 2.0**-19  # For float32's few roundings, as a share of each square that goes into a test.
_OFFSET = np.int32(-0x7F7F7F80)  # Flips the top bit of four bytes, which adds 128 to each.


class Sketch(NamedTuple):
    words: Ints
    """Four unsigned bytes to an int32."""
    terms: Array


class Batch(NamedTuple):
    values: Floats
    bytes: Array
    words: Ints
    """The same memory."""
    sums: Ints
    terms: Floats
    near: Array
    waiting: Ints
    bounds: Floats
    slots: Ints
    """For each query, the rows that wait, with the least that their distances can be."""


def new_sketch(pages: int, dim: int) -> Sketch:
    words = aligned((pages, -(-dim // 4), ROWS), np.int32)
    return Sketch(words, aligned((pages, 3, ROWS), np.float32))


def new_batch(queries: int, dim: int, k: int) -> Batch:
    padded, room = queries + TOGETHER, 2 * k + 16 + dim // 8 + ROWS
    words, terms = np.zeros((padded, -(-dim // 4)), np.int32), np.zeros((padded, 6))
    terms[:, LIMIT] = -np.inf
    return Batch(
        np.zeros(-(-dim // WIDTH) * WIDTH),
        words.view(np.int8),
        words,
        np.zeros(padded, np.int32),
        terms,
        np.empty(ROWS, np.float32),
        np.empty(queries, np.int64),
        np.empty((queries, room)),
        np.empty((queries, room), np.int32),
    )


@helper
def _round(row: Floats, frame: Frame, batch: Batch, i: int) -> None:
    values, out, dim = batch.values, batch.bytes[i], len(frame.factors)
    for axis in range(dim):
        values[axis] = framed(frame, row[axis], axis)
    largest = moved = lanes.zeros(values)
    for at in range(0, dim, WIDTH):
        largest = lanes.larger(largest, lanes.absolute(lanes.load(values[at:])))
    step = np.float64(np.float32(max(lanes.greatest(largest) / 127, 1e-12)))
    total = squares = 0
    for axis in range(dim):
        whole = np.rint(values[axis] * (1 / step))
        values[axis] -= whole * step
        out[axis] = small = integer(np.int32(whole))
        total, squares = total + small, squares + small * small
    for at in range(0, dim, WIDTH):
        moved = lanes.add_square(moved, lanes.load(values[at:]))
    batch.sums[i], terms = -128 * total, batch.terms[i]
    terms[STEP], terms[SIZE] = step, step * step * squares * (1 - _SLACK)
    terms[ERROR] = math.sqrt(lanes.total(moved)) * (1 + _SLACK) + step * 1e-6


@kernel
def fill(
    sketch: Sketch,
    frame: Frame,
    batch: Batch,
    x: Floats,
    rho: KernelMetric,
    slots: Ints,
    start: int,
    stop: int,
) -> None:
    terms = batch.terms[0]
    for i in range(start, stop):
        page, lane = divmod(i, ROWS)
        _round(x[slots[i]], frame, batch, integer(0))
        for word in range(batch.words.shape[1]):
            sketch.words[page, word, lane] = batch.words[0, word] ^ _OFFSET
        sketch.terms[page, STEP, lane], sketch.terms[page, ERROR, lane] = terms[STEP], terms[ERROR]
        sketch.terms[page, SIZE, lane] = terms[SIZE] - terms[ERROR] ** 2 * (1 + 2 * _SLACK)


@inlined
def _set_reach(terms: Floats, reach: float) -> None:
    """A row passes if the rounded distance is at most reach + e + e'; here that is squared."""
    wider = reach + terms[ERROR]
    terms[REACH], terms[SLOPE] = reach, -2 * wider
    terms[LIMIT] = wider * wider * (1 + _SLACK) - terms[SIZE]


@helper
def _sink(bounds: Floats, slots: Ints, at: int, count: int) -> None:
    bound, slot = bounds[at], slots[at]
    while 2 * at + 1 < count:
        child = 2 * at + 1
        child += child + 1 < count and bounds[child + 1] < bounds[child]
        if bounds[child] >= bound:
            break
        bounds[at], slots[at], at = bounds[child], slots[child], child
    bounds[at], slots[at] = bound, slot


@helper
def _measure(
    x: Floats,
    rho: KernelMetric,
    scale: float,
    batch: Batch,
    ranks: Ranks,
    i: int,
    q: Floats,
    left: int,
) -> int:
    """Rank the nearest rows that wait, until at most `left` still may count. Return how many."""
    bounds, slots, terms, count = batch.bounds[i], batch.slots[i], batch.terms[i], batch.waiting[i]
    measured, turn = 0, ranks.best.shape[1] - 1
    while count > left or (count and not measured):
        for at in range(count // 2 - 1, -1, -1):
            _sink(bounds, slots, at, count)
        for _ in range(turn if left else count):
            if not count or bounds[0] > terms[REACH]:
                break
            _set_reach(terms, rank(x, rho, ranks, i, q, slots[0], left < 0) * scale * (1 + _SLACK))
            count, measured = count - 1, measured + 1
            bounds[0], slots[0] = bounds[count], slots[count]
            _sink(bounds, slots, integer(0), count)
        kept = 0
        for at in range(count):
            bounds[kept], slots[kept] = bounds[at], slots[at]
            kept += bounds[at] <= terms[REACH]
        count, turn = kept, 2 * turn
    batch.waiting[i] = count
    return measured


@inlined
def _test(products: Vector, sketch: Sketch, page: int, terms: Floats) -> tuple[Vector, Vector]:
    """The squared rounded distances, but for the query's SIZE and the rows' e²; and which pass."""
    scaled = lanes.times(lanes.as_floats(products), lanes.load(sketch.terms, page, STEP))
    near = lanes.add_product(lanes.load(sketch.terms, page, SIZE), scaled, -2 * terms[STEP])
    sides = lanes.add_product(near, lanes.load(sketch.terms, page, ERROR), terms[SLOPE])
    return near, lanes.at_most(sides, terms[LIMIT])


@inlined
def _four_products(
    words: Ints, page: int, batch: Batch, group: int, alone: bool
) -> tuple[Vector, ...]:
    sums, four = batch.sums[group:], batch.words[group:]
    a, b = lanes.full(words, sums[0]), lanes.full(words, sums[1])
    c, d = lanes.full(words, sums[2]), lanes.full(words, sums[3])
    p, q, r, s = four[0], four[1], four[2], four[3]
    for word in range(len(p) if alone else 0):
        a = lanes.add_byte_products(a, lanes.load(words, page, word), p[word])
    for word in range(0 if alone else len(p)):
        rows = lanes.load(words, page, word)
        a = lanes.add_byte_products(a, rows, p[word])
        b = lanes.add_byte_products(b, rows, q[word])
        c = lanes.add_byte_products(c, rows, r[word])
        d = lanes.add_byte_products(d, rows, s[word])
    return a, b, c, d


@kernel
def scan(
    sketch: Sketch,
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
    """False where so many rows pass that float32 would be quicker."""
    size, k, full = len(queries), ranks.best.shape[1] - 1, batch.bounds.shape[1] - ROWS
    earliest, latest = begin(ranks, clock, size)
    for i in range(size):
        _round(queries[i], frame, batch, i)
        _set_reach(batch.terms[i], np.inf)
        batch.waiting[i] = 0
    allowed = size * (8 * k + 32)
    for step in range(pages):
        # The latest rows first. But lone queries go to and fro, to start on what is in the cache.
        page = step if size == 1 and latest % 2 else pages - 1 - step
        if is_idle(tags, page, sketch.terms, earliest, latest):
            continue
        allowed += size // 2 + 1
        for group in range(0, size, TOGETHER):
            a, b, c, d = _four_products(sketch.words, page, batch, group, size == 1)
            terms = batch.terms[group:]
            passing = _test(a, sketch, page, terms[0])[1] | _test(b, sketch, page, terms[1])[1]
            passing |= _test(c, sketch, page, terms[2])[1] | _test(d, sketch, page, terms[3])[1]
            for i in range(group, min(group + TOGETHER, size) if passing else group):
                sums = a if i == group else b if i == group + 1 else c if i == group + 2 else d
                near, mask = _test(sums, sketch, page, batch.terms[i])
                mask &= alive(near, tags, page, time_of(clock, i))
                if mask:
                    lanes.store(near, batch.near)
                    _enlist(sketch, tags, page, mask, batch, i)
                    if batch.waiting[i] > (full if ranks.found[i] == k else 2 * k):
                        allowed -= _measure(
                            x, rho, frame.scale, batch, ranks, i, queries[i], full // 2
                        )
        if allowed < 0:
            return False
    for i in range(size):
        _measure(x, rho, frame.scale, batch, ranks, i, queries[i], integer(0))
    return True


@inlined
def _enlist(sketch: Sketch, tags: Ints, page: int, mask: int, batch: Batch, i: int) -> None:
    terms, count = batch.terms[i], batch.waiting[i]
    while mask:
        lane = lanes.first(mask)
        mask = lanes.without(mask, lane)
        error = np.float64(sketch.terms[page, ERROR, lane])
        apart = math.sqrt(max(batch.near[lane] + error * error + terms[SIZE], 0.0))
        batch.bounds[i, count] = apart - error - terms[ERROR]
        batch.slots[i, count] = tags[page, SLOT, lane]
        count += 1
    batch.waiting[i] = count
