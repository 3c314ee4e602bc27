"""The `Past` that a process is shown: a view of the sheet, and questions to the learner."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.points import Array, Block, Bools, Floats, Label, Number, Point, detached
from online_nn.learners.base import facts_of
from online_nn.simulation.loop import Source
from online_nn.simulation.parts import Parts
from online_nn.simulation.referee import Referee

_FEW = 24  # Fewer points than this are quicker one at a time.


class History:
    def __init__(self, parts: Parts, referee: Referee, source: Source) -> None:
        self.space, self.target, self.learner = parts.space, parts.target, parts.learner
        self.learner_facts = facts_of(parts.learner)
        self._asks = self.learner_facts.ask_beyond is not None
        self.state: Table = {}
        self.logged: dict[str, object] = {}
        self._referee, self._sheet = referee, referee.sheet
        self._source = source

    @property
    def round(self) -> int:
        return self._sheet.played

    @property
    def steps(self) -> int:
        return self._sheet.rows - 1

    @property
    def dim(self) -> int:
        return int(self._sheet.points.shape[1])

    @property
    def points(self) -> Array:
        return self.recent(self.round)

    def recent(self, count: int) -> Array:
        points = self._sheet.points[self._since(max(self.round - count, 0))]
        points.flags.writeable = False
        return points

    def point(self, row: int) -> Point:
        point = self._sheet.point(self._sheet.start + self._place(row))
        return point if self.space.coordinates else detached(point)

    def label(self, row: int) -> Label:
        self._catch_up()
        return self._sheet.codes.decode(self._sheet.label.item(self._place(row)))

    def mistake(self, row: int) -> bool:
        self._catch_up()
        sheet, at = self._sheet, self._place(row)
        return sheet.start + at > 0 and bool(sheet.label[at] != sheet.prediction[at])

    @property
    def labels(self) -> Array:
        self._catch_up()
        return self._sheet.codes.decode_all(self._sheet.label[self._since(0)].copy())

    @property
    def mistakes(self) -> Bools:
        self._catch_up()
        rows = self._since(0)
        mistakes: Bools = self._sheet.label[rows] != self._sheet.prediction[rows]
        mistakes[:1] = False
        return mistakes

    def truth(self, x: Point) -> Label:
        return self.target.label(self.space.point(x))

    def predict(self, x: Point) -> Label:
        code = self.code_at(self.space.point(x))
        return None if math.isnan(code) else self._sheet.codes.decode(code)

    def chances(self, x: Point) -> dict[Label, float]:
        self._catch_up()
        return self._referee.player.chances(self.space.point(x)) if self.round else {}

    def wrong(self, x: Point) -> bool:
        point = self.space.point(x)
        truth, code = self._sheet.codes.encode(self.target.label(point)), self.code_at(point)
        return code != truth and (code == code or not self._asks)

    def truth_many(self, X: Iterable[Point]) -> Array:
        return self.target.labels(self.space.gathered(X))

    def predict_many(self, X: Iterable[Point]) -> Array:
        codes = self.codes_at(self.space.gathered(X))
        return self._sheet.codes.decode_some(codes)

    def wrong_many(self, X: Iterable[Point]) -> Bools:
        block = self.space.gathered(X)
        truth = self._sheet.codes.encode_all(self.target.labels(block))
        return np.asarray(self.errs(self.codes_at(block), truth))

    def errs(self, code: Number, truth: Number) -> Number:
        """For one code or many. To ask is no mistake."""
        return (code != truth) & ((code == code) | (not self._asks))

    def codes_at(self, block: Block) -> Floats:
        self._catch_up()
        shortcuts = self._referee.player.shortcuts
        many = len(block) >= _FEW and not block.exact
        if many and self.round and shortcuts and shortcuts.takes_queries:
            return shortcuts.predict_block(block.x)
        return np.array([self.code_at(block.point(row)) for row in range(len(block))], float)

    def voters(self, x: Floats, k: int) -> Floats | None:
        self._catch_up()
        shortcuts = self._referee.player.shortcuts
        return shortcuts.tapes.voters(x, k) if shortcuts and shortcuts.tapes else None

    def log(self, **values: object) -> None:
        self.logged.update(values)

    def code_at(self, point: Point) -> float:
        """The code of the learner's prediction for a checked point; NaN in round 0."""
        sheet = self._sheet
        if sheet.scored < sheet.played:
            self._source.settle()
        return self._referee.player.predict_code(point) if sheet.played else math.nan

    def _catch_up(self) -> None:
        if self._sheet.scored < self._sheet.played:
            self._source.settle()

    def _place(self, row: int) -> int:
        return int(self._since(range(self.round)[row]).start)

    def _since(self, row: int) -> slice:
        """Where the rows from this one on lie in the sheet."""
        if row < self._sheet.start:
            raise InputError(
                f"the process asked for row {row:,}, and a run this long keeps only its latest "
                "rows. Read fewer, with past.recent(n), and declare `lookback = n`."
            )
        return slice(row - self._sheet.start, self.round - self._sheet.start)
