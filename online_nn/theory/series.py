"""A number for each round of a run of any length.

Where the second half begins is known only at the end, so every number is kept. All but the latest
lie in a temporary file, which takes a bit a round for yes-or-no values.
"""

from __future__ import annotations

from typing import IO, NamedTuple

import numpy as np

from online_nn.core.points import Array, Floats, Ints, Number
from online_nn.core.writing import scratch_file


class _Stored(NamedTuple):
    start: int
    stop: int
    total: float
    offset: int
    dtype: np.dtype[np.generic]


class Series:
    def __init__(self, values: Array | None = None) -> None:
        self._stored: list[_Stored] = []
        self._file: IO[bytes] | None = None
        self._start, self._latest = 0, np.empty(0) if values is None else values

    def __len__(self) -> int:
        return self._start + len(self._latest)

    def add(self, values: Array) -> None:
        if len(self._latest):
            self._store(self._latest)
        self._start, self._latest = len(self), values

    def _store(self, values: Array) -> None:
        self._file = self._file or scratch_file(self)
        yes_or_no = values.dtype == bool
        if values.dtype.kind == "M":  # Times have no sum.
            total: Number = 0
        else:
            total = np.count_nonzero(values) if yes_or_no else values.sum(dtype=float)
        offset = self._file.seek(0, 2)
        self._file.write((np.packbits(values) if yes_or_no else values).tobytes())
        self._stored.append(_Stored(self._start, len(self), float(total), offset, values.dtype))

    def _read(self, part: _Stored) -> Array:
        assert self._file
        self._file.seek(part.offset)
        count = part.stop - part.start
        if part.dtype == bool:
            packed = np.frombuffer(self._file.read((count + 7) // 8), np.uint8)
            return np.unpackbits(packed, count=count).view(bool)
        return np.frombuffer(self._file.read(count * part.dtype.itemsize), part.dtype)

    def sums(self, ends: Ints) -> Floats:
        """The sum of each stretch. The ends rise, and the last is that of the series."""
        sums = np.zeros(len(ends))

        def spread(start: int, values: Array) -> None:
            inner = ends[(ends > start) & (ends < start + len(values))]
            starts = np.append(start, inner)
            found = np.add.reduceat(values, starts - start, dtype=float)
            sums[np.searchsorted(ends, starts, "right")] += found

        for part in self._stored:
            if ends[at := np.searchsorted(ends, part.start, "right")] >= part.stop:
                sums[at] += part.total
            else:
                spread(part.start, self._read(part))
        if len(self._latest):
            spread(self._start, self._latest)
        return sums

    def ends(self, count: int) -> Ints:
        """Of this many consecutive stretches, as equal in length as can be."""
        sizes = np.full(count := min(count, len(self)), len(self) // count)
        sizes[: len(self) % count] += 1
        return sizes.cumsum()

    def means(self, count: int) -> Floats:
        ends = self.ends(count)
        means: Floats = self.sums(ends) / np.diff(ends, prepend=0)
        return means

    def at(self, places: Ints) -> Array:
        """The places rise."""
        found = [
            self._read(part)[inside - part.start]
            for part in self._stored
            if len(inside := places[(places >= part.start) & (places < part.stop)])
        ]
        return np.concatenate([*found, self._latest[places[places >= self._start] - self._start]])

    def highest_rate(self, since: int) -> float:
        """Of yes-or-no values: the highest share of yes in the first n, for any n ≥ `since`."""
        highest = before = 0.0

        def scan(start: int, values: Array) -> float:
            # The share only rises at a yes, so it is highest at `since` or at a later yes.
            rounds = start + np.flatnonzero(values) + 1
            early = int(np.searchsorted(rounds, since, "right"))
            peaks = (before + np.arange(early + 1, len(rounds) + 1)) / rounds[early:]
            return float(peaks.max(initial=(before + early) / max(since, start)))

        for part in self._stored:
            if part.stop >= since and before + part.total > highest * max(part.start, since):
                highest = max(highest, scan(part.start, self._read(part)))
            before += part.total
        return max(highest, scan(self._start, self._latest))
