"""Vectors with few coordinates that are not 0, among any number of named ones.

A distance is known from the two vectors' sizes and the coordinates that they share. So each name
lists the rows that have it, floats rule out most rows, and exact keys rank the rest.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from online_nn.core.errors import InputError
from online_nn.core.points import NEVER, Floats, Ints, Number, rounding
from online_nn.neighbors.brute import BruteIndex
from online_nn.neighbors.metric import in_proportion
from online_nn.neighbors.norms import NORMS
from online_nn.neighbors.store import Contents

_SLACK = 2.0**-50
"""Of a float key, for each coordinate, as a share of the sizes that went into it."""
_SAFE = 1e-100, 1e100  # Products of floats in this range keep their precision.


class Sparse(NamedTuple):
    values: dict[Hashable, Number]
    """Rationals, none of them 0."""
    size: Number
    plain: bool
    """Whether the values are floats in the safe range."""


class Gauge:
    """An exact key that orders pairs as their distance does. This one takes any norm."""

    filters = False

    def __init__(self, metric: str) -> None:
        self.metric = metric

    def vector(self, given: Mapping[Hashable, Number]) -> Sparse:
        values = {name: mpq(value) for name, value in given.items() if value}
        plain = all(_SAFE[0] < abs(v) < _SAFE[1] and v == float(v) for v in values.values())
        return Sparse(values, sum(map(self.term, values.values()), mpq(0)), plain)

    def term(self, gap: Number) -> Number:
        """What a coordinate adds to a size."""
        return abs(gap)

    def key(self, a: Sparse, b: Sparse) -> Number:
        names = a.values.keys() | b.values.keys()
        gaps = [abs(a.values.get(name, 0) - b.values.get(name, 0)) for name in names]
        return NORMS[self.metric].key(gaps or [mpq(0)])

    def length(self, key: Number) -> Number:
        degree = NORMS[self.metric].degree if self.metric in NORMS else 1
        return rounding().root(key, degree)

    def shared(self, a: Number, b: Number) -> Number:
        """What a coordinate that both have adds to their overlap. It takes arrays too."""
        raise NotImplementedError

    def overlap(self, a: Sparse, b: Sparse) -> Number:
        names = a.values.keys() & b.values.keys()
        return sum(self.shared(a.values[name], b.values[name]) for name in names)

    def estimates(self, size: float, sizes: Floats, overlaps: Floats) -> tuple[Floats, Floats]:
        """Floats in the keys' order, and the scale of their rounding."""
        raise NotImplementedError


class _Summed(Gauge):
    """A key that has a term for each coordinate."""

    filters = True

    def term(self, gap: Number) -> Number:
        if self.metric == "hamming":
            return (gap != 0) * 1
        return gap * gap if self.metric == "euclidean" else abs(gap)

    def shared(self, a: Number, b: Number) -> Number:
        return self.term(a) + self.term(b) - self.term(a - b)

    def key(self, a: Sparse, b: Sparse) -> Number:
        return a.size + b.size - self.overlap(a, b)

    def estimates(self, size: float, sizes: Floats, overlaps: Floats) -> tuple[Floats, Floats]:
        return sizes - overlaps, 4 * (size + sizes)


class _Angle(Gauge):
    """The key is -cos·|cos|."""

    filters = True

    def vector(self, given: Mapping[Hashable, Number]) -> Sparse:
        if not any(given.values()):
            raise InputError("This is a zero vector, which has no angle. Use another metric.")
        return super().vector(given)

    def term(self, gap: Number) -> Number:
        return gap * gap

    def shared(self, a: Number, b: Number) -> Number:
        return a * b

    def key(self, a: Sparse, b: Sparse) -> Number:
        product = self.overlap(a, b)
        return -product * abs(product) / (a.size * b.size)

    def length(self, key: Number) -> Number:
        cosine = rounding().sqrt(abs(key))
        return 1 + cosine if key > 0 else rounding().div(1 + key, 1 + cosine)

    def estimates(self, size: float, sizes: Floats, overlaps: Floats) -> tuple[Floats, Floats]:
        return -overlaps / np.sqrt(sizes), np.full(len(sizes), 4 * size**0.5)


def gauge_of(metric: str) -> Gauge:
    summed = metric in ("euclidean", "manhattan", "hamming")
    return (_Summed if summed else _Angle if metric == "cosine" else Gauge)(metric)


def _listing() -> tuple[array[int], array[float]]:
    return array("q"), array("d")


class SparseIndex(BruteIndex):
    def __init__(self, gauge: Gauge) -> None:
        super().__init__(gauge.key)
        self._gauge = gauge
        self._list_again()

    def __reduce__(self) -> tuple[object, ...]:
        return SparseIndex, (self._gauge,), self.contents()

    def _list_again(self) -> None:
        self._having: dict[Hashable, tuple[array[int], array[float]]] = defaultdict(_listing)
        """By name, the slots that have it, and their values."""
        self._sizes = array("d")
        """By slot; NaN for a vector that floats cannot stand for."""
        for point in self._points:
            self._list(point)

    def _list(self, point: Sparse) -> None:
        for name, value in point.values.items() if point.plain else ():
            slots, values = self._having[name]
            slots.append(len(self._sizes))
            values.append(float(value))
        self._sizes.append(float(point.size) if point.plain else np.nan)

    def add(self, point: Sparse, payload: float, expires: int = NEVER) -> None:
        super().add(point, payload, expires)
        if len(self._points) == len(self._sizes) + 1:
            self._list(point)
        else:
            self._list_again()

    def restore(self, contents: Contents) -> None:
        super().restore(contents)
        self._list_again()

    def _candidates(self, point: Sparse, k: int) -> Ints:
        live, gauge = self.live(), self._gauge
        if len(live) <= k or not (gauge.filters and point.plain):
            return live
        overlaps = np.zeros(len(self._sizes))
        for name in point.values.keys() & self._having.keys():
            slots, values = map(np.asarray, self._having[name])
            overlaps[slots] += gauge.shared(float(point.values[name]), values)
        sizes = np.asarray(self._sizes)[live]
        keys, scale = gauge.estimates(float(point.size), sizes, overlaps[live])
        doubt = _SLACK * (len(point.values) + 4) * scale
        # A comparison with NaN fails, so such a row stays.
        return live.compress(~(keys - doubt > np.partition(keys + doubt, k - 1)[k - 1]))

    def proportions(self, point: Sparse, slots: Ints) -> Floats:
        keys = (self._gauge.key(point, self._points[slot]) for slot in slots.tolist())
        return in_proportion(list(map(self._gauge.length, keys)))
