"""The one streaming loop: a process plays, the learner predicts, the label is revealed."""

from __future__ import annotations

import math
from copy import deepcopy
from time import perf_counter
from typing import Any

import numpy as np

from online_nn.errors import InputError
from online_nn.limits import check_room_for_digits
from online_nn.past import Past
from online_nn.points import LARGEST, Block, Exact, Floats, Point, Tape, detached, row_writer
from online_nn.scorer import PROCESS, Scorer
from online_nn.spaces import VectorSpace


class Game(Scorer):
    """A run in progress. It takes a process's moves, and queues them to be scored."""

    def __init__(self, process: Any, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.process, self.past = process, Past(self)
        # A copy of the process, so that trials share no state.
        self._drawing = deepcopy(process), np.random.default_rng(self.seed(PROCESS))
        self._put_point = row_writer(self.record.points)
        space = self.space
        self._fenced = (
            isinstance(space, VectorSpace) and space.excludes(self.record.points[:0]) is not None
        )

    def advance(self, until: int | None = None) -> None:
        """Let the process play to the end, or up to row `until`.

        `limit` depends on the round alone, so a run is a prefix of any longer one. `until` trims
        it, which changes the draws but not their law.
        """
        (process, rng), past = self._drawing, self.past
        draw, rows = getattr(process, "draw", process), min(until or math.inf, self.record.rows)
        most, due = max(2**18 // (self.dim or 256), 16), perf_counter() + 0.25
        with self._blamed(lambda: self.size):
            while (size := self.size) < rows:
                limit = most if size > most or most < 1024 else size if size > 1024 else 1024
                self.play(draw(past, rng, min(limit, until - size) if until else limit))
                # Score now and then, for progress and Ctrl-C; but a large block rebuilds the
                # tree, and so waits until it is larger than all before it.
                if perf_counter() > due and not 2**17 < self.size - self.scored < 2 * self.scored:
                    self.settled()
                    self._report()
                    if self.record.exact:
                        check_room_for_digits()
                    due = perf_counter() + 0.25
        self.settled()

    def redraw(self, rng: np.random.Generator, count: int) -> list[Point]:
        """Independent draws of the next point from the past as it stands, which stays unchanged."""
        past, state, points = self.past, self.past.state, []
        try:
            with self._blamed(lambda: self.size):
                for _ in range(count):
                    process, past.state = deepcopy((self._drawing[0], state))
                    points.append(self._first(getattr(process, "draw", process)(past, rng, 1)))
        finally:
            past.state = state
            past.logged.clear()
        return points

    def _first(self, move: Any) -> Point:
        if type(move) is Tape:
            tries = self._checked(move.candidates.part(0, int(move.patience[0])))
            truth = self.record.codes.encode_all(self.target.labels(tries))
            return self.choose(tries, truth, 0, len(tries))
        return self.space.point(move) if (block := self._block(move)) is None else block.point(0)

    def _block(self, move: Any) -> Block | None:
        if type(move) is np.ndarray and self.dim and (move.ndim == 2 or self.dim == 1 < move.size):
            move = Block(move)
        return self._checked(move) if type(move) is Block else None

    def play(self, move: Any) -> None:
        """Take a point, a block or a tape. What goes past the last row is dropped."""
        record, start, kind = self.record, self.size, type(move)
        if kind is Tape:
            self._play_tape(move)
        elif (
            kind is tuple
            or (kind is np.ndarray and move.shape == (self.dim,))
            or (block := self._block(move)) is None
        ):
            self._queue_point(self.space.point(move))
        else:
            self._queue(block)
        if self.past.logged:
            for name, value in self.past.logged.items():
                record.note(name, start, self.size, value)
            self.past.logged.clear()

    def _queue_point(self, point: Point) -> None:
        self._last = point = point if self.dim else detached(point)
        if type(point) is Exact:
            self.record.exact[self.size], point = point, point.near
        self._put_point(self.size, point)
        if self._fenced:
            self._checked(Block(self.record.points[self.size : self.size + 1]))
        self.size += 1

    def _queue(self, block: Block) -> None:
        record, start = self.record, self.size
        if len(block) > record.rows - start:
            block = block.part(0, record.rows - start)
        record.points[start : start + len(block)] = block.x
        record.exact.update({start + row: block.exact[row] for row in sorted(block.exact)})
        self._last = None
        self.size += len(block)

    def _checked(self, block: Block) -> Block:
        if not len(block):
            raise InputError("A block must have at least one point.")
        if not isinstance(self.space, VectorSpace):
            points = (detached(self.space.point(x)) for x in block.x)
            return Block(np.fromiter(points, object, len(block)))
        x = block.x[:, None] if block.x.ndim == 1 and self.dim == 1 else block.x
        if x.shape[1:] != (self.dim,):
            raise InputError(
                f"A block has shape {x.shape}, but the space has {self.dim} coordinates."
            )
        if x.dtype.kind != "f" or x.dtype.itemsize > 8:
            return self._checked(Block.of(x.tolist()))
        if not -LARGEST <= x.min() <= x.max() <= LARGEST:
            self.space.point(x[(np.abs(x) <= LARGEST).all(axis=1).argmin()])
        if self._fenced and (outside := self.space.excludes(x)) is not None and outside.any():
            raise InputError(f"The point {x[outside][0].tolist()} lies outside the space.")
        return Block(np.ascontiguousarray(x, np.float64), block.exact)

    def _play_tape(self, tape: Tape) -> None:
        record, start, knn = self.settled(), self.size, self._knn
        patience = tape.patience[: record.rows - start].astype(np.int64, copy=False)
        ends = patience.cumsum()
        candidates = self._checked(tape.candidates.part(0, int(ends[-1])))
        truth = self.target.labels(candidates)
        codes = record.codes.encode_all(truth)
        if not (knn and knn.takes_tapes) or candidates.exact:
            for first, stop in zip(ends - patience, ends, strict=True):
                self._queue_point(self.choose(candidates, codes, first, stop))
            return
        revealed, margin = codes, None
        if record.truth is not None:
            u = np.repeat(self._noise.random(len(ends)), patience)
            revealed = record.codes.encode_all(self.target.reveal(candidates, truth, u))
        elif ends[-1] > 2 * len(ends) and 0 <= candidates.x.min() <= candidates.x.max() <= 1:
            margin = self.target.clearance(candidates.x)
        rounds = knn.play_tape(candidates.x, codes, revealed, ends, margin)
        self._queue(Block(candidates.x[rounds.chosen]))
        record.label[start : self.size] = revealed[rounds.chosen]
        if record.truth is not None:
            record.truth[start : self.size] = codes[rounds.chosen]
        self._labelled = self.size
        self._write(rounds)

    def choose(self, candidates: Block, truth: Floats, first: int, stop: int) -> Point:
        """The first of these candidates that the learner gets wrong, or else the last."""
        for c in range(first, stop - 1):
            if self.ask(point := candidates.point(c)) != truth[c]:
                return point
        return candidates.point(stop - 1)

    def release(self) -> None:
        """Let go of the learner's memory, once the last round is done."""
        del self.player, self._knn, self._predict, self._guess, self.past
