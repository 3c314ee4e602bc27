"""Recorded rows, as a source."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from online_nn.core.points import Array, Block
from online_nn.simulation.referee import Referee
from online_nn.spaces import VectorSpace

if TYPE_CHECKING:
    from online_nn.data import Stream


class Rows(NamedTuple):
    points: Block
    labels: Array
    times: Array | None = None
    label_times: Array | None = None

    @classmethod
    def of(cls, stream: Stream) -> Rows:
        return cls(stream.block, stream.labels, stream.times, stream.label_times)

    def part(self, start: int, stop: int) -> Rows:
        times, label_times = (None if t is None else t[start:stop] for t in self[2:])
        return Rows(self.points.part(start, stop), self.labels[start:stop], times, label_times)


class Replayed:
    pause = 0.0  # The next rows may be long in coming.

    def __init__(self, parts: Iterable[Rows], referee: Referee) -> None:
        self._referee, self._sheet = referee, referee.sheet
        self._parts = self._fitted(parts)

    def _fitted(self, parts: Iterable[Rows]) -> Iterator[Rows]:
        """The same rows, cut where the sheet is full."""
        for rows in parts:
            start = 0
            while start < len(rows.labels):
                stop = start + min(self._sheet.full_at, self._sheet.rows) - self._sheet.played
                yield rows.part(start, min(stop, len(rows.labels)))
                start = stop

    def play(self) -> bool:
        sheet = self._sheet
        if sheet.played == sheet.rows or (rows := next(self._parts, None)) is None:
            return False
        if isinstance(space := sheet.heading.space, VectorSpace):
            space.check(rows.points.x, sheet.played)
        sheet.add_block(rows.points)
        sheet.add_labels(codes := sheet.codes.encode_all(rows.labels), codes)
        if rows.times is not None:
            sheet.add_times(rows.times)
        return True

    def settle(self) -> None:
        self._referee.score()
