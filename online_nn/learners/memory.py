"""Bounded memories, as the round in which each row expires."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from online_nn.neighbors.store import NEVER
from online_nn.points import Ints

_LOOKAHEAD = 1024


class Expiries(NamedTuple):
    """Once `rounds[i]` rows are learned, `rows[i]` is no longer held."""

    rows: Ints
    rounds: Ints


class Window:
    """The latest `size` rows."""

    def __init__(self, size: int) -> None:
        self.size = size

    def plan(self, rows: Ints) -> Expiries:
        return Expiries(rows, rows + (self.size + 1))


class Reservoir:
    """A uniform sample: row n takes a random one's place with chance size/(n + 1)."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.size, self._rng = size, rng
        self._holders: dict[int, int] = {}  # By place. At first, row n has place n.

    def plan(self, rows: Ints) -> Expiries:
        rows = rows[rows >= self.size]
        # From uniform draws alone, which every version of NumPy makes alike.
        places = (self._rng.random(len(rows)) * (rows + 1)).astype(np.int64)
        leaving = rows.copy()
        for i in np.flatnonzero(places < self.size).tolist():
            place = places.item(i)
            leaving[i], self._holders[place] = self._holders.get(place, place), rows.item(i)
        return Expiries(leaving, rows + 1)


class Timetable:
    """The expiries of the rows to come. It asks a memory about many rows at a time."""

    def __init__(self, memory: Window | Reservoir) -> None:
        self.memory = memory
        self._first = 0
        self._expires: Ints = np.empty(0, np.int64)  # Of the rows from `_first` on.

    def expiry(self, row: int, decided: Callable[[Expiries], None]) -> int:
        if row - self._first >= len(self._expires):
            self._extend(row, row + 1, decided)
        return self._expires.item(row - self._first)

    def expiries(self, start: int, stop: int, decided: Callable[[Expiries], None]) -> Ints:
        """Those of the next rows. `decided` hears of all that is new, for earlier rows too."""
        if stop - self._first > len(self._expires):
            self._extend(start, stop, decided)
        return self._expires[start - self._first : stop - self._first]

    def _extend(self, start: int, stop: int, decided: Callable[[Expiries], None]) -> None:
        planned = self._first + len(self._expires)
        coming = np.arange(planned, max(stop, planned + _LOOKAHEAD))
        rows, rounds = self.memory.plan(coming)
        rounds = np.minimum(rounds, NEVER)
        decided(Expiries(rows, rounds))
        known = self._expires[start - self._first :]
        self._first, self._expires = start, np.concatenate([known, np.full(len(coming), NEVER)])
        ahead = rows >= start
        self._expires[rows[ahead] - start] = rounds[ahead]
