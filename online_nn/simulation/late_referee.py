"""The learner's half of a round, where labels come late."""

from __future__ import annotations

import numpy as np

from online_nn.core.points import Floats, Ints, Point
from online_nn.learners.base import Answers, Late, Player, Shortcuts
from online_nn.simulation.referee import Referee, Watch
from online_nn.simulation.sheet import Sheet


class LateReferee(Referee):
    """The learner numbers rows by the turn in which it learns them, and the sheet by their own."""

    def __init__(self, player: Player, sheet: Sheet, watch: Watch | None = None) -> None:
        super().__init__(player, sheet, watch)
        assert sheet.heading.lateness
        self._lateness, self._learned = sheet.heading.lateness, 0
        self._memos: dict[int, Floats] = {}
        """By row, for the labels that are still to come."""

    def score_one(self, point: Point) -> None:
        """Score the next row. Then teach those whose labels come before the one after it."""
        sheet, player, row = self.sheet, self.player, self.sheet.scored
        self._guess(point, row - sheet.start, self._learned > 0)
        if self._learned:
            sheet.neighbor[row - sheet.start] = self._lateness.rows_of(np.array(player.neighbor))
            if (memo := player.memo(point)) is not None:
                self._memos[row] = memo
        for due in self._coming(row + 1).tolist():
            code = sheet.label.item(due - sheet.start)
            player.learn_late(sheet.point(due), code, self._memos.pop(due, None))
        sheet.scored = row + 1
        self._report()

    def _coming(self, row: int) -> Ints:
        """The rows that are still to be learned before this one."""
        first, self._learned = self._learned, int(self._lateness.known_before(np.array(row)))
        return self._lateness.rows_of(np.arange(first, self._learned))

    def _plan(self) -> tuple[Shortcuts | None, list[int]]:
        """A block also learns earlier rows, and takes no deep one."""
        return None if self.sheet.deep_rows(self.sheet.start) else self.player.shortcuts, []

    def _play(self, shortcuts: Shortcuts, start: int, end: int) -> Answers:
        sheet, due = self.sheet, self._coming(end)
        known, places = self._lateness.known_before(np.arange(start, end)), due - sheet.start
        early = np.flatnonzero(due < start).tolist() if self._memos else []
        memos = {i: self._memos.pop(due.item(i)) for i in early if due.item(i) in self._memos}
        queries, same = sheet.points[sheet.places(start, end - start)], np.maximum(due - start, -1)
        answers = shortcuts.play_late(
            Late(queries, known, sheet.points[places], sheet.label[places], same, memos)
        )
        if answers.memos is not None:
            waiting = known > 0
            waiting[same[same >= 0]] = False
            rows = (start + np.flatnonzero(waiting)).tolist()
            self._memos.update(zip(rows, answers.memos[waiting], strict=True))
        return answers._replace(neighbor=self._lateness.rows_of(answers.neighbor))
