"""The learner's half of a round: it predicts a row, and only then learns a label."""

from __future__ import annotations

import math
from collections.abc import Callable
from time import perf_counter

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
    def __init__(self, player: Player, sheet: Sheet, watch: Watch | None = None) -> None:
        self.player, self.sheet, self._watch = player, sheet, watch
        self._delay, self._has_more = sheet.heading.delay, len(player.columns) > 1
        self._asks_size = not sheet.roster.told
        self._stride = 2**24 // (sheet.heading.space.coordinates + 3) ** 2 + 512
        if player.shortcuts and sheet.is_whole:
            player.shortcuts.share(sheet.points, sheet.label)

    def score_one(self, point: Point) -> None:
        """Score the next row, which has this point. Then teach the row whose label is now due."""
        sheet, player, delay = self.sheet, self.player, self._delay
        row = sheet.scored
        at, due = row - sheet.start, row - delay
        labels, predictions, neighbors, sizes = sheet.cells
        predictions[at] = player.guess(point) if due > 0 else math.nan
        neighbors[at] = player.neighbor
        if self._asks_size:
            sizes[at] = player.size
        if self._has_more and due > 0:
            self._write_outcomes(player.outcome[None])
        if due >= 0:
            player.learn_code(sheet.point(due) if delay else point, labels[at - delay])
        sheet.scored = row + 1
        if self._watch and row % _ROWS_A_REPORT == 0:
            self._watch(sheet)

    def score(self) -> None:
        """Score every row that has a label: in blocks, where the learner has that shortcut."""
        sheet, shortcuts = self.sheet, self.player.shortcuts
        deep = sheet.deep_rows(max(sheet.scored - self._delay, 0))
        if deep and self._delay:
            shortcuts = None  # A block starts with the withheld rows, and takes no deep one.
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

    def _stride_on(self, shortcuts: Shortcuts, stop: int) -> bool:
        """Score a block, if the learner takes one. It is short enough for progress to show."""
        sheet, start = self.sheet, self.sheet.scored
        if not (most := shortcuts.block_size(stop, self._delay)):
            return False
        stride = self._stride if stop - start > 2 * self._stride else stop - start
        first, end, began = max(start - self._delay, 0), start + min(most, stride), perf_counter()
        rows = slice(first - sheet.start, end - sheet.start)
        outcome, neighbor, _ = shortcuts.play_block(
            sheet.points[rows], sheet.label[rows], self._delay
        )
        self.accept(Answers(outcome[start - first :], neighbor[start - first :]))
        pace = (end - start) * min(_SECONDS_A_STRIDE / (perf_counter() - began), 64)
        self._stride = max(int(pace), end // 2, self._stride)
        return True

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

    def _report(self) -> None:
        if self._watch:
            self._watch(self.sheet)

    def dismiss(self) -> None:
        """Let go of the learner's memory, once the last round is done."""
        del self.player
