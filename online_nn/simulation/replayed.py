"""Recorded rows, as a source."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from online_nn.core.points import Array, Block
from online_nn.simulation.referee import Referee
from online_nn.spaces import VectorSpace

Rows = tuple[Block, Array]
"""Points, and their labels."""


class Replayed:
    pause = 0.0  # The next rows may be long in coming.

    def __init__(self, parts: Iterable[Rows], referee: Referee) -> None:
        self._referee, self._sheet = referee, referee.sheet
        self._parts = self._fitted(parts)

    def _fitted(self, parts: Iterable[Rows]) -> Iterator[Rows]:
        """The same rows, cut where the sheet is full."""
        for points, labels in parts:
            start = 0
            while start < len(labels):
                stop = start + min(self._sheet.full_at, self._sheet.rows) - self._sheet.played
                yield points.part(start, min(stop, len(labels))), labels[start:stop]
                start = stop

    def play(self) -> bool:
        sheet = self._sheet
        if sheet.played == sheet.rows or (rows := next(self._parts, None)) is None:
            return False
        if isinstance(space := sheet.heading.space, VectorSpace):
            space.check(rows[0].x, sheet.played)
        sheet.add_block(rows[0])
        sheet.add_labels(codes := sheet.codes.encode_all(rows[1]), codes)
        return True

    def settle(self) -> None:
        self._referee.score()
