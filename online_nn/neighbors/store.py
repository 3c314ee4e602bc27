"""The rows that an index holds."""

from collections.abc import Iterable
from typing import NamedTuple, cast

import numpy as np

from online_nn.core.points import NEVER, Array, Block, Floats, Ints, row_writer

LAST = 2**31 - 1
"""`NEVER`, as a slot's time. Kernels hold those in 32 bits."""
_FEW = 4096


class Contents(NamedTuple):
    """The live rows of an index, after this many were added."""

    rounds: int
    rows: Ints
    points: Block
    payload: Floats
    expires: Ints


class Clock(NamedTuple):
    """When each of some queries is asked: the i-th at now + tick·i, unless `times` lists them.

    A listed time is `now` or later; or else 0, at which no row is live.
    """

    now: int
    tick: int = 0
    times: Ints = np.empty(0, np.int64)

    def of(self, queries: slice) -> "Clock":
        if len(self.times):
            return self._replace(times=self.times[queries].copy())
        return Clock(self.now + self.tick * queries.start, self.tick * (queries.step or 1))


def grown(array: Array, used: int, size: int) -> Array:
    larger = np.empty((size, *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger


class Store:
    """One *slot* per row, in row order, with its point, its expiry and a payload.

    A row is live at time `now` when slot < now < expires. Compaction drops expired rows, which
    keeps a bounded memory bounded. Time is counted in slots: it is the round less `dropped`.
    """

    def __init__(self, dim: int) -> None:
        self.use(np.empty((8, dim)), np.empty(8), np.empty(8, np.int32))
        self.size = self.dropped = 0
        self.forgets = False
        self._kept: Ints = np.empty(0, np.int32)
        self.tidy_at = _FEW

    def use(self, x: Floats, payload: Floats, expires: Ints) -> None:
        """Keep the rows in these arrays, which are contiguous and of one length."""
        self.x, self.payload, self.expires = x, payload, expires
        self._put_x, self._room = row_writer(x), len(payload)
        # One entry of a memoryview is read or set in half the time that an array takes.
        self._payloads, self.expiries = cast(Floats, payload.data), cast(Ints, expires.data)

    @property
    def rounds(self) -> int:
        """The number of rows ever added."""
        return self.size + self.dropped

    def reserve(self, count: int) -> None:
        if self.size + count > len(self.payload):
            size = max(self.size + count, 2 * len(self.payload))
            self.use(*(grown(a, self.size, size) for a in (self.x, self.payload, self.expires)))

    def add(self, x: Floats, payload: Floats, expires: Ints | None) -> None:
        """Add rows that expire in the given rounds, or never."""
        self.reserve(len(x))
        new = slice(self.size, self.size + len(x))
        self.x[new], self.payload[new] = x, payload
        self.expires[new] = LAST if expires is None else self._times(expires)
        self.forgets |= expires is not None
        self.size += len(x)

    def _times(self, rounds: Ints) -> Ints:
        return np.clip(rounds - self.dropped, 0, LAST)

    def add_one(self, x: tuple[float, ...], payload: float, expires: int) -> None:
        slot = self.size
        if slot == self._room:
            self.reserve(1)
        self._put_x(slot, x)
        self._payloads[slot] = payload
        if expires == NEVER:
            self.expiries[slot] = LAST
        else:
            self.expiries[slot], self.forgets = min(max(expires - self.dropped, 0), LAST), True
        self.size += 1

    def live(self, now: int) -> Ints:
        """The slots that are live at `now` or will be later."""
        slots = np.arange(self.size, dtype=np.int32)
        if not self.forgets:
            return slots
        return slots[self.expires[: self.size] > np.maximum(slots + 1, now)]

    def tidy(self, spared: Iterable[int] = ()) -> Ints | None:
        """Drop the rows that have expired if they outnumber the others, but for spared rows.

        Then every slot changes, and the result lists the old slots of those that remain.
        """
        keep, now = None, self.size
        if self.forgets:
            stays = self.expires[:now] > now
            stays[[self.slot(row) for row in spared]] = True
            if np.count_nonzero(stays) < now // 2:
                keep = np.flatnonzero(stays)
                self._kept = self.rows(keep)
                self._compact(keep)
        self.tidy_at = 2 * self.size + _FEW
        return keep

    def _compact(self, keep: Ints) -> None:
        gone, self.size = self.size - len(keep), len(keep)
        for array in (self.x, self.payload, self.expires):
            array[: self.size] = array[keep]
        times = self.expires[: self.size]
        times[times < LAST] -= np.minimum(times[times < LAST], gone)
        self.dropped += gone

    def expire(self, rows: Ints, rounds: Ints) -> Ints:
        """Let rows expire by these rounds at the latest. Return the slots that this changes."""
        slots = np.searchsorted(self._kept, rows)
        slots = np.where(rows - self.dropped >= len(self._kept), rows - self.dropped, slots)
        times = self._times(rounds)
        held = self.rows(slots) == rows
        held[held] = times[held] < self.expires[slots[held]]
        self.expires[slots[held]], self.forgets = times[held], True
        return slots.compress(held)

    def contents(self, slots: Ints) -> Contents:
        times = self.expires[slots].astype(np.int64)
        expires = np.where(times == LAST, NEVER, times + self.dropped)
        return Contents(
            self.rounds, self.rows(slots), Block(self.x[slots]), self.payload[slots], expires
        )

    def restore(self, contents: Contents, x: Floats) -> None:
        """Fill an empty store."""
        self.dropped, self._kept = contents.rounds - len(x), contents.rows
        self.add(x, contents.payload, contents.expires)
        self.forgets = bool(self.dropped or (contents.expires < NEVER).any())

    def row(self, slot: int) -> int:
        return int(self._kept[slot]) if slot < len(self._kept) else slot + self.dropped

    def rows(self, slots: Ints) -> Ints:
        """The rows in these slots; -1 stays -1."""
        rows = np.where(slots < 0, -1, slots + np.int64(self.dropped)) if self.dropped else slots
        if len(self._kept) and self.dropped:
            early = (slots >= 0) & (slots < len(self._kept))
            rows[early] = self._kept[slots[early]]
        return rows

    def slot(self, row: int) -> int:
        recent = row - self.dropped
        return recent if recent >= len(self._kept) else int(np.searchsorted(self._kept, row))
