"""A process and a target, as a source."""

from __future__ import annotations

from copy import deepcopy
from weakref import proxy

import numpy as np

from online_nn.core.description import is_shipped
from online_nn.core.errors import InputError
from online_nn.core.limits import check_room_for_digits
from online_nn.core.points import Block, Bools, Floats, Point, Tape, detached
from online_nn.core.thinned import Thinned
from online_nn.learners.base import Answers
from online_nn.processes.base import Move, as_process
from online_nn.simulation.blame import blame
from online_nn.simulation.history import History
from online_nn.simulation.labeller import Labeller
from online_nn.simulation.parts import Parts
from online_nn.simulation.referee import Referee
from online_nn.simulation.sheet import PROCESS
from online_nn.spaces import VectorSpace

_CELLS_A_DRAW, _FIRST_DRAW = 2**18, 1024
_ROWS_TO_LABEL = 2**16
_ROWS_A_DIGIT_CHECK = 256
_SIFTED = 20
"""Candidates this many tries apart are all near the boundary, where margins spare no search."""


class Played:
    pause = 0.25

    def __init__(self, parts: Parts, referee: Referee) -> None:
        self._referee, self._sheet = referee, referee.sheet
        self._space, self._target, self._dim = parts.space, parts.target, parts.space.coordinates
        heading = self._sheet.heading
        self.labeller = Labeller(parts.target, self._sheet)
        # A cycle would keep a finished run's rows in memory.
        self.past = History(parts, referee, proxy(self))
        # A copy, so that trials share no state. A shipped process has none.
        self.process = parts.process if is_shipped(type(parts.process)) else deepcopy(parts.process)
        self.rng = np.random.default_rng(heading.seed_of(PROCESS))
        self.until: int | None = None
        """A row before which to stop. It trims `limit`, which changes draws but not their law."""
        self.draw = as_process(self.process).draw
        self._most = max(_CELLS_A_DRAW // (self._dim or 256), 16)
        self._first = min(_FIRST_DRAW, self._most)
        self._fenced = self._outside(self._sheet.points[:0]) is not None
        self._latest: Point = None
        self._checked_at = 0

    def play(self) -> bool:
        """`limit` depends on the round alone, so a run is a prefix of any longer one."""
        sheet, row = self._sheet, self._sheet.played
        if row >= (self.until or sheet.rows):
            return False
        limit = self._most if row > self._most else max(row, self._first)
        try:
            if self.until:
                limit = min(limit, self.until - row)
            self.take(self.draw(self.past, self.rng, limit))
            if sheet.exact and row > self._checked_at + _ROWS_A_DIGIT_CHECK:
                self._checked_at = row
                check_room_for_digits()
        except Exception as error:
            blame(error, sheet.played)
        return True

    def take(self, move: Move) -> None:
        """Put a point, a block or a tape on the sheet. What goes past the last row is dropped."""
        sheet, start, kind = self._sheet, self._sheet.played, type(move)
        single = kind is tuple or (kind is np.ndarray and move.shape == (self._dim,))
        if kind is Tape:
            self._take_tape(move)
        elif kind is Thinned:
            self._take_thinned(move)
        elif single or (block := self._as_block(move)) is None:
            self._take_point(self._space.point(move))
        else:
            sheet.add_block(block)
            self._latest = None
        if logged := self.past.logged:
            for name, value in logged.items():
                sheet.log(name, start, value)
            logged.clear()

    def _take_point(self, point: Point) -> None:
        self._latest = point if self._dim else detached(point)
        if self._fenced:
            self._checked(Block.of([point]))
        self._sheet.add_point(self._latest)

    def _as_block(self, move: Move) -> Block | None:
        if type(move) is np.ndarray and self._dim:
            many = move.ndim == 2 or (self._dim == 1 and move.size > 1)
            move = Block(move) if many else move
        return self._checked(move) if type(move) is Block else None

    def _outside(self, x: Floats) -> Bools | None:
        return self._space.excludes(x) if isinstance(self._space, VectorSpace) else None

    def _checked(self, block: Block) -> Block:
        if not len(block):
            raise InputError("A block must have at least one point.")
        block = self._space.block(block)
        if self._fenced and (outside := self._outside(block.x)) is not None and outside.any():
            raise InputError(f"The point {block.x[outside][0].tolist()} lies outside the space.")
        return block

    def _take_tape(self, tape: Tape) -> None:
        self.settle()
        sheet, shortcuts = self._sheet, self._referee.player.shortcuts
        patience = tape.patience[: sheet.rows - sheet.played].astype(np.int64, copy=False)
        ends = patience.cumsum()
        candidates = self._checked(tape.candidates.part(0, int(ends[-1])))
        sheet.make_room(len(ends))
        if candidates.exact or not (tapes := shortcuts and shortcuts.tapes):
            truth = self.labeller.truth(candidates)
            for first, stop in zip(ends - patience, ends, strict=True):
                self._take_point(self._first_wrong(candidates, truth, first, stop))
            return
        x, (truth, revealed) = candidates.x, self.labeller.many(candidates, patience)
        margin = self._margins(x) if ends[-1] > 2 * len(ends) else None
        self._accept(tapes.play_tape(x, truth, revealed, ends, margin), x, truth, revealed)

    def _take_thinned(self, tape: Thinned) -> None:
        self.settle()
        sheet, shortcuts = self._sheet, self._referee.player.shortcuts
        tape.tries, candidates = tape.tries[: sheet.rows - sheet.played], tape.candidates
        sheet.make_room(len(tape.tries))
        if candidates.exact or not (tapes := shortcuts and shortcuts.tapes):
            truth = self.labeller.truth(candidates)
            while (point := self._chosen(tape, truth)) is not None:
                self._take_point(point)
            return
        # Each candidate has noise of its own, as its round is not known beforehand.
        truth, revealed = self.labeller.many(candidates)
        margin = self._margins(candidates.x) if tape.gaps[:64].mean() < _SIFTED else None
        self._accept(
            tapes.play_thinned(tape, truth, revealed, margin), candidates.x, truth, revealed
        )

    def _margins(self, x: Floats) -> Floats | None:
        known = not self.labeller.noisy and 0 <= x.min() <= x.max() <= 1
        return self._target.clearance(x) if known else None

    def _accept(self, answers: Answers, x: Floats, truth: Floats, revealed: Floats) -> None:
        if len(answers.neighbor):
            self._sheet.add_block(Block(x[answers.chosen]))
            self._sheet.add_labels(truth[answers.chosen], revealed[answers.chosen])
            self._referee.accept(answers)

    def _chosen(self, tape: Thinned, truth: Floats) -> Point | None:
        past, point = self.past, tape.candidates.point
        chosen = tape.choose(lambda c: past.errs(past.code_at(point(c)), truth[c]))
        return None if chosen is None else point(chosen)

    def _first_wrong(self, candidates: Block, truth: Floats, first: int, stop: int) -> Point:
        """The first of these candidates that the learner gets wrong, or else the last."""
        errs, code_at = self.past.errs, self.past.code_at
        for c, label in enumerate(truth[first : stop - 1].tolist(), first):
            if errs(code_at(point := candidates.point(c)), label):
                return point
        return candidates.point(stop - 1)

    def settle(self) -> None:
        sheet = self._sheet
        try:
            if self._latest is not None and sheet.scored + 1 == sheet.played:
                self.labeller.label_one(self._latest)
                self._referee.score_one(self._latest)
                return
            while sheet.labelled < sheet.played:
                stop = min(sheet.played, sheet.labelled + _ROWS_TO_LABEL)
                self._label(sheet.block(sheet.labelled, stop))
        except Exception as error:
            blame(error, sheet.scored if sheet.labelled == sheet.played else sheet.labelled)
        self._referee.score()

    def _label(self, block: Block) -> None:
        try:
            self._sheet.add_labels(*self.labeller.many(block))
        except Exception:
            for row in range(len(block)):  # To find the round that fails.
                self.labeller.label_one(block.point(row))
            raise

    def redraw(self, rng: np.random.Generator, count: int) -> list[Point]:
        """Independent draws of the next point from the past as it stands, which stays unchanged."""
        past, state, points = self.past, self.past.state, []
        try:
            for _ in range(count):
                process, past.state = deepcopy((self.process, state))
                point = None
                while point is None:
                    point = self._first_point(as_process(process).draw(past, rng, 1))
                points.append(point)
        except Exception as error:
            blame(error, past.round)
        finally:
            past.state = state
            past.logged.clear()
        return points

    def _first_point(self, move: Move) -> Point | None:
        """None where the round has to go on with another tape."""
        if type(move) is Thinned:
            return self._chosen(move, self.labeller.truth(move.candidates))
        if type(move) is Tape:
            tries = self._checked(move.candidates.part(0, int(move.patience[0])))
            return self._first_wrong(tries, self.labeller.truth(tries), 0, len(tries))
        block = self._as_block(move)
        return self._space.point(move) if block is None else block.point(0)
