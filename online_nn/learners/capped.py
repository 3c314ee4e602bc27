"""A learner that is consistent on all of C1."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

import numpy as np
from attrs import frozen

from online_nn.core.facts import LearnerFacts
from online_nn.core.parameters import parameter, whole
from online_nn.core.points import NEVER, Label, Point
from online_nn.learners.base import Listener, Seed, index_of
from online_nn.learners.memory import Expiries
from online_nn.learners.started import Started
from online_nn.spaces import Space


@frozen
class Capped:
    """Blanchard's capped rule: 1-NN that retires a point once it has been used `cap` times.

    A point seen before is answered from memory, and does not count as a use.
    """

    cap: int = parameter(2, whole(1), "How often a point may be the neighbor.")

    @property
    def facts(self) -> LearnerFacts:
        return LearnerFacts(rule="capped", cap=self.cap)

    def start(self, space: Space, seed: Seed = 0) -> RunningCapped:
        return RunningCapped(space, self.cap)


class RunningCapped(Started):
    def __init__(self, space: Space, cap: int) -> None:
        super().__init__(space)
        self._index, self._cap = index_of(space), cap
        self._first_rows: dict[Hashable, int] = {}
        self._labels: dict[int, Label] = {}
        self._uses: Counter[int] = Counter()
        self.neighbor, self.size = -1, 0
        self.listener: Listener | None = None

    def _nearest(self, point: Point) -> int:
        return self._index.store.row(int(self._index.nearest(point, 1)[0]))

    def _predict(self, point: Point) -> Label:
        if not self.size:
            return None
        seen = self._first_rows.get(self._key(point))
        self.neighbor = self._nearest(point) if seen is None else seen
        return self._labels[self.neighbor]

    def _learn(self, point: Point, y: Label) -> None:
        row = self._index.store.rounds
        if self._first_rows.setdefault(self._key(point), row) != row:
            self._index.add(point, 0.0, row + 1)
            self._retire(row, row + 1)
            return
        used = self._nearest(point) if self.size else None
        self._index.add(point, 0.0, NEVER)
        self._labels[row], self.size = y, self.size + 1
        if used is not None:
            self._uses[used] += 1
            if self._uses[used] == self._cap:
                self._retire(used, row + 1)
                self.size -= 1

    def _retire(self, row: int, now: int) -> None:
        expiries = Expiries(np.array([row]), np.array([now]))
        self._index.expire(*expiries)
        if self.listener:
            self.listener(expiries)

    def _key(self, point: Point) -> Hashable:
        """What tells that a point was seen before. One that can change is known by its content."""
        if self.has_coordinates or self.space.snapshot(point) is point:
            return point  # type: ignore[no-any-return]
        import cloudpickle

        return bytes(cloudpickle.dumps(point))
