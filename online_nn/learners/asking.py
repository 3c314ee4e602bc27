"""Answer if close, else ask: a k-NN that pays for a label only where it has no row nearby."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

from online_nn.core.labels import Codebook
from online_nn.core.parameters import Parameters
from online_nn.core.points import NEVER, Array, Block, Bools, Floats, Ints, Point
from online_nn.learners.base import Answers, Late, Shortcuts
from online_nn.learners.memory import Expiries, Memory
from online_nn.learners.neighborhood import Neighborhood
from online_nn.learners.running import RunningKNN
from online_nn.learners.shortcuts import KNNShortcuts
from online_nn.learners.vote import Vote
from online_nn.neighbors.index import Index
from online_nn.spaces import Space

_FEWEST, _MOST = 64, 2**16
_CELLS = 2**19
_PASSES = 6


class RunningAsker(RunningKNN):
    """Where it would ask, `predict` gives None. Where it would answer, `learn` keeps nothing."""

    def __init__(
        self, rule: Parameters, vote: Vote, codes: Codebook, memory: Memory, space: Space
    ) -> None:
        super().__init__(rule, vote, codes, memory, space)
        self._radius: Fraction = vars(rule)["ask_beyond"]
        self.columns = (*self.columns, "log.asked")

    def _is_near(self, point: Point, row: int) -> bool:
        block = Block.of([point]) if self.has_coordinates else Block(np.fromiter([point], object))
        slots = np.array([self._store.slot(row)], np.int32)
        return row >= 0 and bool(self.index.within(block, slots, self._radius)[0])

    def predict_code(self, point: Point) -> float:
        code = super().predict_code(point)
        return code if self._is_near(point, self.neighbor) else math.nan

    def guess(self, point: Point) -> float:
        code = self.predict_code(point)
        voted = self.outcome if self.vote.needed else [code]
        self.outcome, self._asked = np.append(voted, math.isnan(code)), None
        return code

    def shares(self, point: Point, k: int | None) -> dict[float, float]:
        return {} if math.isnan(self.predict_code(point)) else super().shares(point, k)

    def memo(self, point: Point) -> Floats:
        return self.outcome[-1:]

    def learn_code(self, point: Point, code: float) -> None:
        self.learn_late(point, code, np.array([math.isnan(self.predict_code(point))]))

    def learn_late(self, point: Point, code: float, memo: Floats | None) -> None:
        if self.vote.classes:
            self.vote.check(np.array([code]), self.codes)
        asked = np.array([memo is None or memo[0]], bool)
        self.index.add(point, code, _expiries(self._rows, self._rows.planned(1), asked).item())

    def _learn_block(self, x: Array, codes: Floats) -> bool:
        fast, start = self._fast, 0
        if not (fast and fast.block_size(0, False)):
            return False
        while start < len(x):
            stop = start + fast.block_size(0, False)
            fast.play_block(x[start:stop], codes[start:stop])
            start = stop
        return True

    @cached_property
    def _fast(self) -> Shortcuts | None:
        if not (isinstance(self.index, Index) and self.plain_shortcuts):
            return None
        return _Blocks(self._rows, self.index, self.plain_shortcuts, self._radius)


def _expiries(rows: Neighborhood, planned: Ints | None, asked: Bools) -> Ints:
    """Those of the next rows. One that was answered leaves as it comes."""
    answered = rows.store.rounds + np.flatnonzero(~asked)
    rows.expire(Expiries(answered, answered + 1))
    expires = np.full(len(asked), NEVER) if planned is None else planned.copy()
    expires[~asked] = answered + 1
    return expires


class _Blocks:
    """First settles which rows of a block are asked, and then plays it as any other."""

    tapes = None

    def __init__(
        self, rows: Neighborhood, index: Index, plain: KNNShortcuts, radius: Fraction
    ) -> None:
        self._rows, self._index, self._plain, self._radius = rows, index, plain, radius

    def share(self, points: Floats, labels: Floats) -> None:
        pass

    def block_size(self, rows: int, late: bool) -> int:
        """While few rows are held, most of a block is beyond them, and has to be taken in turn."""
        if late or self._index.mixed:
            return 0
        most = min(max(_CELLS // self._index.metric.dim, _FEWEST), _MOST)
        return min(max(self._rows.store.rounds, _FEWEST), most)

    def play_block(self, x: Floats, codes: Floats) -> Answers:
        planned, start = self._rows.planned(len(x)), self._rows.store.rounds
        asked = ~self._are_near(x, self._index.nearest_many(x, 1, tick=1)[:, 0])
        far = np.flatnonzero(asked)
        # Their expiries, counted in rows that are far.
        ends = np.full(len(far), NEVER) if planned is None else planned[far] - start
        asked[far] = self._beyond_each_other(x[far], np.searchsorted(far, ends))
        outcome, neighbor, *_ = self._plain.play_kept(
            x, codes, _expiries(self._rows, planned, asked)
        )
        return Answers(np.column_stack([outcome, asked]), neighbor)

    def _beyond_each_other(self, x: Floats, expires: Ints) -> Bools:
        """Which of these rows have no earlier one nearby that is itself kept.

        Of the rows in doubt, each pass keeps those that no other crowds, and drops those that a
        kept one does. That settles the earliest at least, and for rows in no special order, most.
        """
        kept, open_ = np.zeros(len(x), bool), np.ones(len(x), bool)
        for _ in range(_PASSES):
            if not open_.any():
                return kept
            kept |= open_ & ~self._crowded(x, expires, kept | open_)
            open_ &= ~kept
            if open_.any():
                open_ &= ~self._crowded(x, expires, kept)
        index = Index(self._index.metric)
        for row in range(len(x)):
            point = Block(x).point(row)
            if open_[row]:
                slots = index.nearest(point, 1)
                kept[row] = not index.within(
                    Block(x[row : row + len(slots)]), slots, self._radius
                ).any()
            index.add(point, 0.0, int(expires[row]) if kept[row] else 0)
        return kept

    def _crowded(self, x: Floats, expires: Ints, held: Bools) -> Bools:
        index = Index(self._index.metric)
        slots = index.sweep(x, np.zeros(len(x)), np.where(held, expires, 0), 1)[:, 0]
        return index.within(Block(x), slots, self._radius)

    def _are_near(self, x: Floats, slots: Ints) -> Bools:
        return self._index.within(Block(x), slots, self._radius)

    def play_late(self, late: Late) -> Answers:
        raise AssertionError("block_size allows no late block")

    @property
    def takes_queries(self) -> bool:
        return self._plain.takes_queries

    def predict_block(self, x: Floats) -> Floats:
        near = self._are_near(x, self._index.nearest_many(x, 1)[:, 0])
        return np.where(near, self._plain.predict_block(x), math.nan)
