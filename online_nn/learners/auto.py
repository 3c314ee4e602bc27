"""k and the window, chosen round by round: every candidate predicts, and the leader is followed.

Each window has a k-NN of its own, which gives the prediction of all its k from one search.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import evolve

from online_nn.core.labels import Codebook
from online_nn.core.parameters import Parameters
from online_nn.core.points import NEVER, Array, Floats, Point
from online_nn.learners import leader
from online_nn.learners.base import Answers, Late, Shortcuts
from online_nn.learners.memory import Memory, Window
from online_nn.learners.running import RunningKNN
from online_nn.learners.schedule import AUTO
from online_nn.learners.shortcuts import KNNShortcuts
from online_nn.learners.snapshot import Snapshot
from online_nn.learners.vote import Vote
from online_nn.spaces import Space

KS = (1, 3, 7, 15, 31, 63, 127)
WINDOWS = {4096: 31, 1024: 31, 256: 31, 64: 15, 16: 7, 1: 1}
"""Those that are tried beside a memory of every row, each with its largest k."""
_BLOCK = 2**16


class _Candidate(NamedTuple):
    rung: int
    column: int


class RunningAuto(RunningKNN):
    """It is the first *rung*, with the longest memory. A tie goes to that, and the least k."""

    def __init__(
        self, rule: Parameters, vote: Vote, codes: Codebook, memory: Memory, space: Space
    ) -> None:
        chooses_k = getattr(rule, "k", None) == AUTO

        def up_to(most: int) -> Vote:
            return evolve(vote, ks=tuple(k for k in KS if k <= most)) if chooses_k else vote

        super().__init__(rule, up_to(memory.capacity or NEVER), codes, memory, space)
        windows = WINDOWS if getattr(rule, "window", None) == AUTO else {}
        self._shorter = [
            RunningKNN(rule, up_to(most), codes, Window(size), space)
            for size, most in windows.items()
        ]
        self.candidates = [
            _Candidate(rung, column)
            for rung, learner in enumerate([self, *self._shorter])
            for column in range(len(learner.vote.ks))
        ]
        self.scores = leader.new_scores(len(self.candidates))
        self.columns = ("prediction", "log.k" * chooses_k, "log.window" * bool(windows))
        sizes = [math.inf, *windows]
        self.choices = np.array([(KS[column], sizes[rung]) for rung, column in self.candidates])
        """What the trace logs for each candidate."""

    def forget(self, row: int) -> None:
        with self._lock:
            super().forget(row)
            for learner in self._shorter:
                learner.forget(row)

    def __getstate__(self) -> Snapshot:
        with self._lock:
            return super().__getstate__()._replace(scores=self.scores.copy())

    def __setstate__(self, state: Snapshot) -> None:
        super().__setstate__(state)
        self.scores, contents = state.scores.copy(), state.contents
        for learner, size in zip(self._shorter, WINDOWS, strict=False):
            learner.hold_latest(contents, size)

    def _rung(self, number: int) -> RunningKNN:
        return self._shorter[number - 1] if number else self

    def _predictions(self, rung: int, point: Point) -> Floats:
        learner = self._rung(rung)
        code = RunningKNN.predict_code(learner, point)
        return learner.ballots(code)

    def leading(self) -> int:
        """The candidate to follow. Where `forget` has emptied its window, the first."""
        chosen = leader.pick(self.scores, self._blank_memo)
        rung = self.candidates[chosen].rung
        return 0 if rung and not self._rung(rung).size else chosen

    @cached_property
    def _blank_memo(self) -> Floats:
        return np.zeros(len(self.candidates) + leader.HORIZONS)

    def predict_code(self, point: Point) -> float:
        rung, column = self.candidates[self.leading()]
        return float(self._predictions(rung, point)[column])

    def guess(self, point: Point) -> float:
        chosen, code = self.leading(), self.predict_code(point)
        self.neighbor = self._rung(self.candidates[chosen].rung).neighbor
        self.outcome, self._asked = np.append(code, self.choices[chosen]), None
        return code

    def shares(self, point: Point, k: int | None) -> dict[float, float]:
        rung, column = self.candidates[self.leading()]
        ks = self._rung(rung).vote.ks
        return RunningKNN.shares(self._rung(rung), point, KS[column] if len(ks) > 1 else None)

    def _nearest(self, point: Point, k: int | None) -> list[int]:
        if k is None and len(self.vote.ks) > 1:
            k = KS[self.candidates[self.leading()].column]
        return super()._nearest(point, k)

    def memo(self, point: Point) -> Floats | None:
        parts = [self._predictions(rung, point) for rung in range(len(self._shorter) + 1)]
        memo = np.concatenate([*parts, np.empty(leader.HORIZONS)])
        leader.pick(self.scores, memo)
        return None if np.isnan(memo).any() else memo

    def learn_code(self, point: Point, code: float) -> None:
        self.learn_late(point, code, self.memo(point))

    def learn_late(self, point: Point, code: float, memo: Floats | None) -> None:
        super().learn_code(point, code)
        for learner in self._shorter:
            learner.learn_code(point, code)
        if memo is not None:
            leader.update(self.scores, self.vote.rule, memo, code)

    def _learn_block(self, x: Array, codes: Floats) -> bool:
        if not ((fast := self.shortcuts) and fast.block_size(self._store.rounds + len(x), False)):
            return False
        for start in range(0, len(x), _BLOCK):
            fast.play_block(x[start : start + _BLOCK], codes[start : start + _BLOCK])
        return True

    @cached_property
    def _fast(self) -> Shortcuts | None:
        rungs = [learner.plain_shortcuts for learner in [self, *self._shorter]]
        return None if self._evicts or not rungs[0] else _Blocks(self, list(filter(None, rungs)))


class _Blocks:
    tapes = None

    def __init__(self, auto: RunningAuto, rungs: Sequence[KNNShortcuts]) -> None:
        self._auto, self._rungs = auto, rungs

    def share(self, points: Floats, labels: Floats) -> None:
        self._rungs[0].share(points, labels)

    def block_size(self, rows: int, late: bool) -> int:
        return min(self._rungs[0].block_size(rows, late), _BLOCK)

    def play_block(self, x: Floats, codes: Floats) -> Answers:
        each = np.arange(len(x))
        late = Late(x, self._auto.index.store.rounds + each, x, codes, each, {})
        return self._followed(late, [rung.play_block(x, codes) for rung in self._rungs])

    def play_late(self, late: Late) -> Answers:
        return self._followed(late, [rung.play_late(late) for rung in self._rungs])

    def _followed(self, late: Late, answers: Sequence[Answers]) -> Answers:
        auto, count = self._auto, len(late.known)
        memos = np.empty((count + len(late.memos), len(auto.candidates) + leader.HORIZONS))
        for i, (rung, column) in enumerate(auto.candidates):
            if not column:
                width = sum(other.rung == rung for other in auto.candidates)
                memos[:count, i : i + width] = answers[rung].outcome[:, :width]
        answered = np.all([answer.neighbor >= 0 for answer in answers], axis=0)
        of = np.where((late.same >= 0) & answered[late.same], late.same, -1)
        for at, (place, memo) in enumerate(late.memos.items(), count):
            of[place], memos[at] = at, memo
        known = late.known - (auto.index.store.rounds - len(late.codes))
        chosen, each = np.empty(count, np.int64), np.arange(count)
        leader.follow(auto.scores, auto.vote.rule, memos, known, of, late.codes.copy(), chosen)
        rungs = np.array([candidate.rung for candidate in auto.candidates])[chosen]
        neighbor = np.array([answer.neighbor for answer in answers])[rungs, each]
        outcome = np.column_stack([memos[each, chosen], auto.choices[chosen]])
        return Answers(outcome, neighbor, memos=memos[:count])

    @property
    def takes_queries(self) -> bool:
        return self._rungs[0].takes_queries

    def predict_block(self, x: Floats) -> Floats:
        rung, column = self._auto.candidates[self._auto.leading()]
        return self._rungs[rung].answer_block(x).outcome[:, column]
