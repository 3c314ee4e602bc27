"""A k-NN that has been started: it predicts, learns, forgets and can be saved."""

from __future__ import annotations

import math
from collections.abc import Iterable
from copy import deepcopy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import evolve

from online_nn.core.errors import InputError
from online_nn.core.labels import Codebook
from online_nn.core.parameters import Parameters, checked, whole
from online_nn.core.points import NEVER, Array, Block, Floats, Ints, Label, Point, as_labels, listed
from online_nn.core.writing import File
from online_nn.learners.base import Listener, Shortcuts
from online_nn.learners.memory import Expiries, Memory
from online_nn.learners.neighborhood import Neighborhood
from online_nn.learners.shortcuts import KNNShortcuts
from online_nn.learners.snapshot import Snapshot
from online_nn.learners.started import NAMELESS, Started, reader_of
from online_nn.learners.timetable import Timetable
from online_nn.learners.vote import NO_LENGTHS, Teller, Vote
from online_nn.neighbors.index import Index
from online_nn.neighbors.store import Contents
from online_nn.spaces import Space

_NOTHING = object()
_MANY_LABELS = 1024


class Neighbor(NamedTuple):
    row: int
    distance: float
    label: Label


class RunningKNN(Started):
    """Rows are numbered from 0, in the order in which they are learned."""

    def __init__(
        self, rule: Parameters, vote: Vote, codes: Codebook, memory: Memory, space: Space
    ) -> None:
        super().__init__(space)
        self.rule, self.vote, self.codes, self.columns = rule, vote, codes, vote.columns
        self._rows = Neighborhood(space, memory)
        self.index, self._store = self._rows.index, self._rows.store
        self.neighbor, self.outcome = -1, np.empty(0)
        self._votes, self._read = vote.needed, reader_of(space)
        self._evicts, self._forgets = memory.evicts, memory.evicts or memory.plans
        # A point of R^d cannot change, so the answer to the last one is kept, with its round.
        self._asked: object = _NOTHING
        self._answer, self._asked_in = math.nan, 0
        self._prune_at = _MANY_LABELS

    # For users. `predict` and `learn` spell out their steps, as calls were a fifth of their time.

    def predict(self, x: Point) -> Label:
        point = self._read(x) if type(x) in NAMELESS else self._point(x)
        with self._lock:
            code = self.predict_code(point)
            return self.codes.decode(code) if code == code else None

    def learn(self, x: Point, y: Label) -> None:
        plain = type(x) in NAMELESS and self.has_coordinates
        with self._lock:
            point = self._read(x) if plain else self._to_keep(x)
            self.learn_code(point, self.codes.encode(y))
            if self.codes.count > self._prune_at:
                self._prune()

    @property
    def size(self) -> int:
        """The number of rows in memory."""
        with self._lock:
            return self._rows.size

    def neighbors(self, x: Point, k: int | None = None) -> list[int]:
        """The rows of the k nearest points in memory, nearest first."""
        with self._lock:
            return [self._store.row(slot) for slot in self._nearest(self._point(x), k)]

    def nearest(self, x: Point, k: int | None = None) -> list[Neighbor]:
        """The same rows, each with its distance and its label."""
        with self._lock:
            point, store = self._point(x), self._store
            return [
                Neighbor(
                    store.row(slot),
                    float(self.space.distance(point, self.index.point(slot))),
                    self.codes.decode(store.payload.item(slot)),
                )
                for slot in self._nearest(point, k)
            ]

    def predict_proba(self, x: Point) -> dict[Label, float]:
        """Each label's share of the vote."""
        if self.codes.regression:
            raise InputError("Regression has no class probabilities.")
        with self._lock:
            shares = self.shares(self._point(x), None)
            return {self.codes.decode(code): share for code, share in shares.items()}

    def predict_many(self, X: Iterable[Point]) -> Array:
        """`predict` for each row of an array, a frame or a list."""
        with self._lock:
            block, fast = self._block(X), self._fast
            if block.exact or not (len(block) and fast and fast.takes_queries and self._rows.size):
                return as_labels([self.predict(block.point(row)) for row in range(len(block))])
            return self.codes.decode_some(fast.predict_block(block.x))

    def learn_many(self, X: Iterable[Point], y: Iterable[Label]) -> None:
        """`learn` for each row in turn. If a point or a label is refused, none is learned."""
        with self._lock:
            names, labels = (
                self.feature_names,
                y if isinstance(y, np.ndarray) else as_labels(list(listed(y, "labels"))),
            )
            try:
                block, codes = self._block(X, learning=True), self.codes.encode_all(labels)
                if codes.shape != (len(block),):
                    raise InputError(f"Give one label for each of the {len(block):,} rows.")
                self.vote.check(codes, self.codes)
            except InputError:
                self.feature_names = names
                raise
            if block.exact or not (len(block) and self._learn_block(block.x, codes)):
                for row, code in enumerate(codes.tolist()):
                    self.learn_code(self.space.snapshot(block.point(row)), code)
            if self.codes.count > self._prune_at:
                self._prune()

    def forget(self, row: int) -> None:
        """Take a row out of memory. The others keep their numbers."""
        with self._lock:
            if not self._store.rounds:
                raise InputError("There is no row to forget: none has been learned.")
            row = checked("row", row, whole(0, self._store.rounds - 1))
            self._rows.expire(Expiries(np.array([row]), np.array([self._store.rounds])))
            self._asked = _NOTHING

    def save(self, path: File) -> None:
        """Write the rows in memory, and all else that `load_learner` needs to go on from here."""
        self.__getstate__().save(path)

    def __getstate__(self) -> Snapshot:
        """A copy or a pickle holds the live rows, and nothing of those that are forgotten."""
        with self._lock:
            contents, rows = self.index.contents(), self._rows
            codes = self.codes.only([*self.vote.classes, *contents.payload.tolist()])
            policy = deepcopy(rows.memory), deepcopy(rows.timetable)
            vote = evolve(self.vote)  # Without what it has cached.
            return Snapshot(
                self.rule,
                vote,
                codes,
                *policy,
                self.space,
                contents,
                self.feature_names,
                np.empty(0),
            )

    def __setstate__(self, state: Snapshot) -> None:
        type(self).__init__(self, state.rule, state.vote, state.codes, state.memory, state.space)
        self._rows.timetable, self.feature_names = state.timetable, state.feature_names
        self.index.restore(state.contents)

    # For the loop, as a `Player`.

    @cached_property
    def _fast(self) -> Shortcuts | None:
        return self.plain_shortcuts

    @cached_property
    def plain_shortcuts(self) -> KNNShortcuts | None:
        if not isinstance(self.index, Index):
            return None
        return KNNShortcuts(self._rows, self.index, self.vote, self.codes)

    @property
    def shortcuts(self) -> Shortcuts | None:
        return None if self._evicts and self._rows.memory.keeps != "mistakes" else self._fast

    def predict_code(self, point: Point) -> float:
        store = self._store
        if point is self._asked and self._asked_in == store.size + store.dropped:
            return self._answer
        if self._votes:
            self._count(point, self.vote.ks_now(store.rounds))
            answer: float = self.outcome.item(0)
        elif len(slots := self.index.nearest(point, 1)):
            slot = slots.item()
            answer = store.payload.item(slot)
            self.neighbor = store.row(slot) if store.dropped else slot
        else:
            answer, self.neighbor = math.nan, -1
        if self.has_coordinates:
            self._asked, self._asked_in, self._answer = point, store.size + store.dropped, answer
        return answer

    guess = predict_code  # A subclass repeats this line.

    def chances(self, point: Point) -> dict[Label, float]:
        code = self.predict_code(point)
        return {self.codes.decode(code): 1.0} if code == code else {}

    def learn_code(self, point: Point, code: float) -> None:
        if self.vote.classes:
            self.vote.check(np.array([code]), self.codes)
        if self._forgets:
            mistake = self._evicts and self.predict_code(point) != code
            self.index.add(point, code, self._rows.expiry(self.neighbor, mistake))
        else:
            self.index.add(point, code, NEVER)

    def memo(self, point: Point) -> Floats | None:
        return None

    def learn_late(self, point: Point, code: float, memo: Floats | None) -> None:
        self.learn_code(point, code)

    def tell_expiries(self, listener: Listener) -> bool:
        self._rows.listener = listener
        return True

    # Behind both.

    def shares(self, point: Point, k: int | None) -> dict[float, float]:
        """Each code's share of the vote of k rows; by default, of as many as would decide."""
        self._asked = _NOTHING
        if k is None:
            self._count(point, self.vote.ks_now(self._store.rounds))
            k = int(self.outcome[-1])
        self._count(point, np.array([[k]]))
        return self._teller.shares()

    def ballots(self, code: float) -> Floats:
        """The prediction of each k, where the first's was this."""
        return self.outcome[: len(self.vote.ks)].copy() if self._votes else np.array([code])

    def hold_latest(self, contents: Contents, size: int) -> None:
        """Start from those of another learner's rows that a window of this size holds."""
        kept = np.flatnonzero(contents.rows >= contents.rounds - size)
        rows, points = contents.rows[kept], contents.points.take(kept)
        self.index.restore(
            Contents(contents.rounds, rows, points, contents.payload[kept], rows + size + 1)
        )
        self._rows.timetable = Timetable(contents.rounds)

    def _learn_block(self, x: Array, codes: Floats) -> bool:
        """False if the rows have to be learned one at a time."""
        if not isinstance(self.index, Index) or self._evicts:
            return False
        self.index.add_block(x, codes, self._rows.planned(len(x)))
        return True

    def _prune(self) -> None:
        """Let go of the labels that no row in memory has."""
        live = self._store.payload[self.index.live()].tolist()
        # In place, as the shortcuts share the book.
        self.codes.restore(self.codes.only([*self.vote.classes, *live]).state())
        self._prune_at = self.codes.count + len(live) + _MANY_LABELS

    def _block(self, X: Point, learning: bool = False) -> Block:
        X = listed(X, "points")
        if not (self.has_coordinates and len(X)):
            return self.space.gathered(X)
        if not hasattr(X, "columns") and not isinstance(X, np.ndarray):
            return Block.of([self._point(x, learning) for x in X])
        block = self.space.block(Block(np.asarray(X)))
        order = self._order(list(getattr(X, "columns", ())), learning)
        return self.space.block(Block(np.asarray(X)[:, order])) if order else block

    def _nearest(self, point: Point, k: int | None) -> list[int]:
        rounds = self._store.rounds
        k = self.vote.ks_now(rounds).item(0) if k is None else checked("k", k, whole(1))
        return list(self.index.nearest(point, max(min(k, rounds), 1)).tolist())

    @cached_property
    def _teller(self) -> Teller:
        return Teller(self.vote)

    def _count(self, point: Point, ks: Ints) -> None:
        store = self._store
        slots = self.index.nearest(point, self._rows.most(ks, store.rounds))
        weigh = self.vote.weighted and len(slots)
        lengths = self.index.proportions(point, slots)[None] if weigh else NO_LENGTHS
        self.outcome = self._teller.count(store.payload, slots, lengths, ks, store.rounds)
        self.neighbor = store.row(slots.item(0)) if len(slots) else -1
