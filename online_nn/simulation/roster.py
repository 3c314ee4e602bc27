"""Which rows the learner holds, as it tells. It is all that a long run keeps of its past."""

from __future__ import annotations

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.facts import LearnerFacts
from online_nn.core.points import NEVER, Block, Ints
from online_nn.learners.base import Player
from online_nn.learners.memory import Expiries
from online_nn.simulation.arrivals import Arrivals
from online_nn.simulation.chunk import Chunk, Earlier, Settled

_FOR_GOOD = np.int64(NEVER).tobytes()
_NO_ROWS = np.empty(0, np.int64)
_BATCH = 2**16  # Fresh memory is slow to touch, so temporaries are kept small.
_AHEAD = 4096  # A memory plans a little past the rows that are played.


class Roster:
    def __init__(self, player: Player, delay: int, facts: LearnerFacts, room: int) -> None:
        self.told = player.tell_expiries(self._note)
        """Whether the learner tells when its rows expire."""
        self._may_name_rows = self.told or not facts.forgets
        self._delay, self._capacity = delay, facts.capacity or NEVER
        self._room, self._asks = room, facts.ask_beyond is not None
        self._start = self._gone = 0
        self._coming: Ints = _NO_ROWS
        """The expiries of the rows from `_start` on, as far as any is known."""
        # The rows before `_start` that are still held.
        self._rows: Ints = _NO_ROWS
        self._hits: Ints = _NO_ROWS
        self._expires: Ints = _NO_ROWS
        self._points: Block | None = None

    def _note(self, expiries: Expiries) -> None:
        rows, rounds = expiries
        if self._start and (early := rows < self._start).any():
            if len(self._rows):
                places = np.searchsorted(self._rows, rows[early]).clip(max=len(self._rows) - 1)
                held = self._rows[places] == rows[early]
                np.minimum.at(self._expires, places[held], rounds[early][held])
            rows, rounds = rows[~early], rounds[~early]
        if len(rows):
            self._cover(int(rows.max()) + 1 - self._start)
            np.minimum.at(self._coming, rows - self._start, rounds)

    def _cover(self, count: int) -> None:
        if count > (known := len(self._coming)):
            longer = np.full(max(count, self._room) + _AHEAD, NEVER)
            longer[:known], self._coming = self._coming, longer

    def account(
        self, memory: Ints, first: int, last: bool, arrivals: Arrivals | None
    ) -> Ints | None:
        """Fill in how many rows were held in each of the next rounds, and give their expiries."""
        if not self.told:
            return None
        if arrivals:
            return self._account_by_turns(memory, first, arrivals)
        count, learned = len(memory), self._start - self._delay
        memory[:] = np.arange(learned - self._gone, learned - self._gone + count, dtype=np.int32)
        memory[: max(-learned, 0)] = 0
        if not (len(self._coming) or self._start):
            return np.ndarray(count, np.int64, _FOR_GOOD, strides=(0,))
        self._cover(count)
        own, leaving = self._coming[:count], np.zeros(count + 1, np.int32)
        for expires in (self._expires, own):
            for start in range(0, len(expires), _BATCH):
                rounds = np.minimum(expires[start : start + _BATCH] - learned, count)
                np.add.at(leaving, rounds, np.int32(1))
        memory -= leaving.cumsum(out=leaving)[:count]
        self._check(memory[first:], self._start + first)
        own = own if last else own.copy()
        own[own > learned + count] = NEVER
        return own

    def _account_by_turns(self, memory: Ints, first: int, arrivals: Arrivals) -> Ints:
        """Such a run is one chunk."""
        self._cover(learned := len(arrivals.order))
        by_turn, known = self._coming[:learned], arrivals.known[: len(memory)]
        memory[:] = known - np.searchsorted(np.sort(by_turn), known, side="right")
        self._check(memory[first:], first)
        expires = np.full(len(arrivals.known), NEVER)
        expires[arrivals.order] = np.where(by_turn > learned, NEVER, by_turn)
        return expires[: len(memory)]

    def _check(self, sizes: Ints, start: int) -> None:
        if sizes.min(initial=1) < 1 and not self._asks:
            raise InputError(
                f"Round {start + sizes.argmin()}: the memory is empty, so there is no neighbor. "
                "A memory must keep at least one row."
            )
        if int(sizes.max(initial=0)) > self._capacity:
            raise InputError(
                f"Round {start + sizes.argmax()}: the memory holds {sizes.max():,} rows, which is "
                f"over its declared capacity of {self._capacity:,}."
            )

    def turn(self, chunk: Chunk, last: bool) -> None:
        """Give a chunk what it needs of earlier rows, and keep those of its own that are held."""
        if last and not chunk.start:
            return
        stop = chunk.start + len(chunk)
        points = self._points or chunk.block.part(0, 0)
        chunk.earlier = Earlier(self._rows, points)
        named = chunk.neighbor[(chunk.neighbor >= 0) & (chunk.neighbor < chunk.start)]
        hits = self._hits + np.bincount(np.searchsorted(self._rows, named), minlength=len(points))
        expired = self._expires <= stop - self._delay
        done, stay = np.flatnonzero(expired | last), np.flatnonzero(~(expired | last))
        finals = self._rows[done], hits[done], np.where(expired, self._expires, NEVER)[done]
        self._cover(len(chunk))
        kept = np.flatnonzero(self._coming[: len(chunk)] > stop - self._delay)
        kept = kept if self._may_name_rows and not last else kept[:0]
        self._gone += len(done) + len(chunk) - len(kept)
        self._rows = np.append(self._rows[stay], chunk.start + kept)
        self._hits = np.append(hits[stay], chunk.hits[kept])
        self._expires = np.append(self._expires[stay], self._coming[kept])
        self._points = points.take(stay) + chunk.block.take(kept)
        self._start, self._coming = stop, self._coming[len(chunk) :].copy()
        chunk.settled = Settled(*finals, before=int(self._rows.min(initial=stop)))
