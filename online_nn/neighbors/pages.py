"""The layout of the tree: a hierarchy of bounding boxes, `WIDTH` children to a node.

A leaf is one page, with a point in each lane. An inner node is two pages, with a child in each
lane: its own page holds the boxes' low corners, and its *twin* the high corners. Either way one
vector operation measures a whole node. Boxes are computed from what they hold, so the way in which
rows are divided affects speed and never a result.
"""

from typing import NamedTuple

import numpy as np

from online_nn.compiled import inlined, lanes
from online_nn.compiled.lanes import WIDTH, Vector
from online_nn.core.points import Array, Floats, Ints
from online_nn.neighbors.gaps import box_gaps, gaps
from online_nn.neighbors.keys import fold_vector
from online_nn.neighbors.metric import KernelMetric
from online_nn.neighbors.wide import DIGITS

DEPTH = 40

# Rows of `tags`. In an inner node: the earliest slot and the latest expiry below each child.
SLOT, EXPIRES = 0, 1
CHILD = 0  # In a twin.
# Columns of `meta`. UP is parent·WIDTH + lane. BUDGET counts insertions until a node is rebuilt.
UP, TWIN, COUNT, BUDGET = range(4)
LEAF = -1  # As a TWIN. Page 0 is never used, so 0 there marks a page that is not a node.
# Entries of `head`. SIZE: the slots dealt with so far. SLAB: see `build.divide`.
ROOT, FREE, SIZE, SLAB = range(4)


class Pages(NamedTuple):
    box: Floats
    tags: Ints
    meta: Ints
    free: Ints
    head: Ints


class Scratch(NamedTuple):
    """What one thread needs for a search."""

    keys: Floats
    trail: Ints
    best_keys: Floats
    best: Ints
    pool_keys: Floats
    pool: Ints
    points: Floats
    digits: Ints


def aligned(shape: tuple[int, ...], dtype: type[np.generic]) -> Array:
    """An empty array on a cache line's boundary, so that no vector load straddles two lines."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    skip = -raw.ctypes.data % 64
    return np.ndarray(shape, dtype, raw, skip)


def new_pages(count: int, dim: int) -> Pages:
    """Pages that are never used are never touched, so they cost no memory."""
    return Pages(
        aligned((count, dim, WIDTH), np.float64),
        aligned((count, 2, WIDTH), np.int32),
        np.zeros((count, 4), np.int32),
        np.arange(count, 0, -1, dtype=np.int32) - 1,
        np.zeros(4, np.int64),
    )


def new_scratch(width: int, k: int) -> Scratch:
    return Scratch(
        aligned((DEPTH + 1, WIDTH), np.float64),
        np.zeros((DEPTH, 2), np.int64),
        np.empty(k + 1),
        np.empty(k + 1, np.int32),
        np.empty(2 * k + WIDTH),
        np.empty((3, 2 * k + WIDTH + 1), np.int32),
        np.empty((2, width)),
        np.zeros(DIGITS, np.int64),
    )


@inlined
def point_keys(box: Floats, page: int, q: Floats, rho: KernelMetric) -> Vector:
    keys = lanes.zeros(box)
    for axis in range(len(rho.weights)):
        gap = gaps(lanes.load(box, page, axis), q[axis], rho.axes, axis, 1.0)
        keys = fold_vector(rho.norm, keys, lanes.times(gap, rho.weights[axis]))
    return keys


@inlined
def box_keys(box: Floats, page: int, twin: int, q: Floats, rho: KernelMetric) -> Vector:
    """The keys of each box's point that is nearest to q."""
    keys = lanes.zeros(box)
    for axis in range(len(rho.weights)):
        low, high = lanes.load(box, page, axis), lanes.load(box, twin, axis)
        gap = box_gaps(low, high, q[axis], rho.axes, axis)
        keys = fold_vector(rho.norm, keys, lanes.times(gap, rho.weights[axis]))
    return keys


@inlined
def alive(like: Vector, tags: Ints, page: int, now: int) -> Vector:
    """The lanes with slot < now < expires."""
    begun = lanes.tags_below(like, now, tags, page, SLOT)
    return begun & lanes.tags_above(like, now, tags, page, EXPIRES)
