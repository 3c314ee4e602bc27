"""The rows that a k-NN holds: an index, kept as its memory policy says."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.points import NEVER, Ints
from online_nn.learners.base import Listener, index_of
from online_nn.learners.memory import Expiries, Memory
from online_nn.learners.timetable import Timetable
from online_nn.neighbors.index import Index
from online_nn.spaces import Space


class Neighborhood:
    def __init__(self, space: Space, memory: Memory) -> None:
        self.index = index_of(space, memory.span(0))
        self.store, self.memory = self.index.store, memory
        self.capacity = memory.capacity or NEVER
        self.timetable = Timetable() if memory.plans else None
        self.listener: Listener | None = None

    @property
    def size(self) -> int:
        return len(self.index.live()) if self.store.forgets else self.store.size

    def most(self, ks: Ints, rounds: int) -> int:
        """How many neighbors to find."""
        largest = max(ks[0].tolist()) if len(ks) == 1 else ks.max()
        return int(max(min(largest, rounds, self.capacity), 1))

    def planned(self, count: int) -> Ints | None:
        """The expiries of the next rows."""
        if not (table := self.timetable):
            return None
        start = self.store.rounds
        if start + count > table.stop:
            self.expire(table.extend(self.memory, start, start + count))
            if isinstance(self.index, Index):
                self.index.expect_window(self.memory.span(table.stop))
        return table.expires[start - table.first : start - table.first + count]

    def expiry(self, neighbor: int, mistake: bool) -> int:
        """Carry out what the next row's arrival decides, and return its own expiry."""
        row, planned = self.store.rounds, self.planned(1)
        given = self.memory.evict(row, neighbor, mistake)
        if not isinstance(given, Iterable | None):
            raise InputError(f"evict must give a list of rows, not {given!r:.60}.")
        if leaving := [] if given is None else list(given):
            rows = np.array(leaving)
            if rows.dtype.kind not in "iu" or not 0 <= min(leaving) <= max(leaving) <= row:
                raise InputError(f"evict must list rows from 0 to {row}, not {leaving!r:.60}.")
            self.expire(Expiries(rows, np.full(len(rows), row + 1)))
        return row + 1 if row in leaving else NEVER if planned is None else planned.item()

    def expire(self, expiries: Expiries) -> None:
        if (added := expiries.rows < self.store.rounds).any():
            self.index.expire(expiries.rows[added], expiries.rounds[added])
        if self.listener:
            self.listener(expiries)
