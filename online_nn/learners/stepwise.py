"""k-NN with a memory, one round at a time."""

from __future__ import annotations

import math
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from online_nn.errors import InputError
from online_nn.labels import Codebook
from online_nn.learners.base import index_of
from online_nn.learners.memory import Expiries, Reservoir, Timetable, Window
from online_nn.learners.schedule import LOCAL, k_at
from online_nn.learners.started import Forgetful
from online_nn.neighbors.store import NEVER
from online_nn.parameters import checked, whole
from online_nn.points import Floats, Ints, Point
from online_nn.spaces import Space

if TYPE_CHECKING:
    from online_nn.learners.knn import KNN
    from online_nn.learners.vote import Ballot, Rule

NOTHING = object()
NO_LENGTHS = np.empty((0, 0))
_MANY_LABELS = 1024


class StepwiseKNN(Forgetful):
    def __init__(self, knn: KNN, space: Space, seed: Any) -> None:
        super().__init__(space)
        self.knn = knn
        self.codes = Codebook(knn.task == "regression")
        self.index = index_of(space, knn.window)
        self.neighbor = -1
        self.outcome = np.empty((1, len(knn.ks) + 2))
        self.votes = knn.k != 1 or bool(knn.costs)
        self._store, self._only_mistakes = self.index.store, knn.keep == "mistakes"
        self._capacity = knn.capacity or NEVER
        self._memory = Timetable(Window(knn.window)) if knn.window else None
        if knn.reservoir:
            self._memory = Timetable(Reservoir(knn.reservoir, np.random.default_rng(seed)))
        labels = knn.classes or range(len(knn.costs or ()))
        self._classes = [self.codes.encode(label) for label in labels]
        self._fixed = np.array([knn.ks]) if all(isinstance(k, int) for k in knn.ks) else None
        # A point of R^d cannot change, so the answer to the last one is kept.
        self._asked: Any = NOTHING
        self._answer = math.nan
        self._ballot: Ballot | None = None
        self._tallied = 0
        self._prune_at = _MANY_LABELS

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle holds the live rows, and nothing of those that are forgotten."""
        with self._lock:
            contents = self.index.contents()
            return {
                "start": (self.knn, self.space, 0),
                "contents": contents,
                "codes": self.codes.only([*self._classes, *contents.payload.tolist()]),
                "_memory": deepcopy(self._memory),
                "feature_names": self.feature_names,
                "neighbor": self.neighbor,
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        StepwiseKNN.__init__(self, *state.pop("start"))
        self.index.restore(state.pop("contents"))
        vars(self).update(state)

    @property
    def size(self) -> int:
        """The number of rows in memory."""
        with self._lock:
            return len(self.index.live()) if self._store.mortal else self._store.size

    def _predict(self, point: Point) -> Any:
        code = self.predict_code(point)
        return self.codes.decode(code) if code == code else None

    def _learn(self, point: Point, y: Any) -> None:
        self.learn_code(point, self.codes.encode(y))
        if self.codes.count > self._prune_at:
            live = self._store.payload[self.index.live()].tolist()
            self.codes = self.codes.only([*self._classes, *live])
            self._prune_at = self.codes.count + len(live) + _MANY_LABELS

    def neighbors(self, x: Point, k: int | None = None) -> list[int]:
        """The rows of the k nearest points in memory, nearest first."""
        with self._lock:
            rounds = self._store.rounds
            k = self.knn.k_at(rounds) if k is None else checked("k", k, whole(1))
            slots = self.index.nearest(self._point(x), max(min(k, rounds), 1))
            return [self._store.row(slot) for slot in slots.tolist()]

    def predict_proba(self, x: Point) -> dict[Any, float]:
        """Each label's share of the vote."""
        if self.codes.regression:
            raise InputError("Regression has no class probabilities.")
        with self._lock:
            point = self._point(x)
            self._vote(point, self._ks(self._store.rounds, 1))
            ballot = self._vote(point, self.outcome[:, -1:].astype(np.int64))
            self._asked = NOTHING
            names, totals = ballot.names[: self._tallied], ballot.totals[: self._tallied]
            labels = map(self.codes.decode, names.tolist())
            return dict(zip(labels, (totals / totals.sum()).tolist(), strict=True))

    def predict_code(self, point: Point) -> float:
        """`predict` for a checked point, as a code; NaN while the memory is empty."""
        if point is self._asked and self.has_coordinates:
            return self._answer
        store = self._store
        if self.votes:
            self._vote(point, self._ks(store.rounds, 1))
            answer: float = self.outcome.item(0)
        elif len(slots := self.index.nearest(point, 1)):
            slot = slots.item()
            answer = store.payload.item(slot)
            self.neighbor = store.row(slot) if store.dropped else slot
        else:
            answer, self.neighbor = math.nan, -1
        self._asked, self._answer = point, answer
        return answer

    def learn_code(self, point: Point, code: float) -> None:
        if self._classes:
            self._check_classes(np.array([code]))
        row = self._store.rounds
        expires = self._memory.expiry(row, self._decided) if self._memory else NEVER
        if self._only_mistakes and self.predict_code(point) == code:
            expires = row + 1
            self._announce(np.array([row]))
        self._asked = NOTHING
        self.index.add(point, code, expires)

    def _vote(self, point: Point, ks: Ints) -> Ballot:
        from online_nn.learners.vote import new_ballot, vote_block

        store, k = self._store, self._most(ks, self._store.rounds)
        slots = self.index.nearest(point, k)
        if self._ballot is None or len(self._ballot.names) <= k:
            self._ballot = new_ballot(2 * k)
        weigh = self._rule.weighted and len(slots)
        lengths = self.index.proportions(point, slots)[None] if weigh else NO_LENGTHS
        arguments = store.payload, slots[None], lengths, ks, store.rounds, self.outcome
        self._tallied = vote_block(self._rule, self._ballot, *arguments)
        self.neighbor = store.row(slots.item(0)) if len(slots) else -1
        return self._ballot

    # Shared with the shortcuts.

    @cached_property
    def _rule(self) -> Rule:
        from online_nn.learners.vote import Rule

        knn, size = self.knn, len(self._classes)
        costs = [cost for row in knn.costs or () for cost in row]
        # Whole costs add up without rounding.
        unit = min(math.lcm(*(cost.denominator for cost in costs)), 2**53)
        unit = unit if max(costs, default=0) * unit < 1e290 else 1
        table = np.array([float(cost * unit) for cost in costs]).reshape(size, size)
        return Rule(
            self.codes.regression,
            knn.weights == "distance",
            knn.k == LOCAL,
            np.array(self._classes),
            table,
        )

    def _ks(self, start: int, count: int) -> Ints:
        if count == 1 and self._fixed is not None:
            return self._fixed
        rounds = np.arange(start, start + count)
        return np.column_stack([k_at(k, rounds) for k in self.knn.ks])

    def _most(self, ks: Ints, rounds: int) -> int:
        """How many neighbors to find. Schedules never fall, so the last round needs the most."""
        return max(min(max(ks[-1].tolist()), rounds, self._capacity), 1)

    def _check_classes(self, codes: Floats) -> None:
        if self._classes and len(strays := codes[~np.isin(codes, self._classes)]):
            raise InputError(
                f"The label {self.codes.decode(strays[0])!r} has no costs: list `classes`."
            )

    def _expiry(self, start: int, count: int) -> Ints | None:
        return self._memory.expiries(start, start + count, self._decided) if self._memory else None

    def _decided(self, expiries: Expiries) -> None:
        if (added := expiries.rows < self._store.rounds).any():
            self.index.expire(expiries.rows[added], expiries.rounds[added])
        if self.on_expiry:
            self.on_expiry(expiries)

    def _announce(self, not_kept: Ints) -> None:
        if self.on_expiry:
            self.on_expiry(Expiries(not_kept, not_kept + 1))
