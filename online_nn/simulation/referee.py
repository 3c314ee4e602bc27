"""The learner's half of a round: it predicts a row, and only then learns a label."""

from __future__ import annotations

import math
from collections.abc import Callable
from time import perf_counter

import numpy as np

from online_nn.core.points import Floats, Point
from online_nn.learners.base import Answers, Player, Shortcuts
from online_nn.simulation.blame import blame
from online_nn.simulation.sheet import Sheet

Watch = Callable[[Sheet], object]
"""Shown the sheet as its rows are scored."""

_FEW = 8  # Fewer rows than this are quicker one at a time.
_ROWS_A_REPORT = 64
_SECONDS_A_STRIDE = 3


class Referee:
    """Each label comes at once."""

    def __init__(self, player: Player, sheet: Sheet, watch: Watch | None = None) -> None:
        self.player, self.sheet, self._watch = player, sheet, watch
        self._has_more, self._asks_size = len(player.columns) > 1, not sheet.roster.told
        self._stride = 2**24 // (sheet.heading.space.coordinates + 3) ** 2 + 512

    def score_one(self, point: Point) -> None:
        """Score the next row, which has this point, and then teach it."""
        sheet = self.sheet
        row = sheet.scored
        self._guess(point, row - sheet.start, row > 0)
        self.player.learn_code(point, sheet.cells.label[row - sheet.start])
        sheet.scored = row + 1
        if self._watch and row % _ROWS_A_REPORT == 0:
            self._watch(sheet)

    def _guess(self, point: Point, at: int, knows_any: bool) -> None:
        player, (_, predictions, neighbors, sizes) = self.player, self.sheet.cells
        predictions[at] = player.guess(point) if knows_any else math.nan
        neighbors[at] = player.neighbor
        if self._asks_size:
            sizes[at] = player.size
        if self._has_more and knows_any:
            self._write_outcomes(player.outcome[None])

    def score(self) -> None:
        """Score every row that has a label: in blocks, where the learner has that shortcut."""
        sheet = self.sheet
        shortcuts, deep = self._plan()
        try:
            for stop in [*deep, sheet.labelled]:
                while (
                    shortcuts and stop - sheet.scored >= _FEW and self._stride_on(shortcuts, stop)
                ):
                    self._report()
                for row in range(sheet.scored, min(stop + 1, sheet.labelled)):
                    self.score_one(sheet.point(row))
        except Exception as error:
            blame(error, sheet.scored)
        self._report()

    def _plan(self) -> tuple[Shortcuts | None, list[int]]:
        """The shortcuts to use, and the waiting rows that they cannot take."""
        return self.player.shortcuts, self.sheet.deep_rows(self.sheet.scored)

    def _stride_on(self, shortcuts: Shortcuts, stop: int) -> bool:
        """Score a block, if the learner takes one. It is short enough for progress to show."""
        start = self.sheet.scored
        if not (most := shortcuts.block_size(stop, self.sheet.heading.lateness is not None)):
            return False
        stride = self._stride if stop - start > 2 * self._stride else stop - start
        end, began = start + min(most, stride), perf_counter()
        self.accept(self._play(shortcuts, start, end))
        pace = (end - start) * min(_SECONDS_A_STRIDE / (perf_counter() - began), 64)
        self._stride = max(int(pace), end // 2, self._stride)
        return True

    def _play(self, shortcuts: Shortcuts, start: int, end: int) -> Answers:
        rows = self.sheet.places(start, end - start)
        return shortcuts.play_block(self.sheet.points[rows], self.sheet.label[rows])

    def accept(self, answers: Answers) -> None:
        """Record the next rounds, as a shortcut played them."""
        sheet = self.sheet
        rows = sheet.places(sheet.scored, len(answers.neighbor))
        sheet.prediction[rows], sheet.neighbor[rows] = answers.outcome[:, 0], answers.neighbor
        if self._has_more:
            self._write_outcomes(answers.outcome)
        sheet.scored += len(answers.neighbor)

    def _write_outcomes(self, outcomes: Floats) -> None:
        rows = self.sheet.places(self.sheet.scored, len(outcomes))
        for j, name in enumerate(self.player.columns):
            if "." in name:
                self.sheet.column(name)[rows] = outcomes[:, j]
        if (
            self.player.columns[-1] == "log.asked"
        ):  # It was told those labels, and so has them right.
            asked = rows.start + np.flatnonzero(outcomes[:, -1])
            for name in ("prediction", *(n for n in self.player.columns if n.startswith("k."))):
                self.sheet.column(name)[asked] = self.sheet.label[asked]

    def _report(self) -> None:
        if self._watch:
            self._watch(self.sheet)

    def dismiss(self) -> None:
        """Let go of the learner's memory, once the last round is done."""
        del self.player
