"""What a learner provides, and what the loop asks of one that is started."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from online_nn.core.facts import LearnerFacts
from online_nn.core.labels import Codebook
from online_nn.core.points import Array, Floats, Ints, Label, Point
from online_nn.core.thinned import Thinned
from online_nn.learners.memory import Expiries
from online_nn.neighbors.brute import BruteIndex, ScanIndex
from online_nn.neighbors.index import Index
from online_nn.neighbors.vantage import MetricTree
from online_nn.spaces import Space

AnyLearner: TypeAlias = Any
"""As a user gives it: a `Learner`, or an object whose `start(space, seed)` returns one."""
Seed: TypeAlias = int | np.random.SeedSequence
Listener: TypeAlias = Callable[[Expiries], None]


class Learner(Protocol):
    """Enough for any rival. `predict` may be called many times a round, and changes nothing.

    It may also keep `neighbor`, the row behind its last prediction, and `size`, the number of rows
    in its memory. The trace records both.
    """

    def predict(self, x: Point) -> Label: ...

    def learn(self, x: Point, y: Label) -> None: ...


class Answers(NamedTuple):
    """What a shortcut played, with a row for each round."""

    outcome: Floats
    neighbor: Ints
    chosen: Ints | None = None
    """On a tape, the candidate that was played."""
    memos: Floats | None = None


class Late(NamedTuple):
    """Rounds to predict, and the rows whose labels come meanwhile."""

    queries: Array
    known: Ints
    """How many rows have been learned, in all, before each query."""
    points: Array
    codes: Floats
    same: Ints
    """Which of the queries each of those rows is; -1 if it was asked before."""
    memos: dict[int, Floats]
    """For such a row, by its place among `points`."""


class Shortcuts(Protocol):
    """Many rounds at once, of points that float64 holds. They give what single rounds would."""

    def share(self, points: Floats, labels: Floats) -> None:
        """These arrays will hold every row, so a memory of every row needs no copy."""

    def block_size(self, rows: int, late: bool) -> int:
        """The most rows that a block should have, up to this row; 0 if none can be taken."""

    def play_block(self, x: Floats, codes: Floats) -> Answers:
        """Predict each row from those before it."""

    def play_late(self, late: Late) -> Answers: ...

    @property
    def takes_queries(self) -> bool: ...

    def predict_block(self, x: Floats) -> Floats:
        """The code of the prediction for each point. Nothing is learned."""

    @property
    def tapes(self) -> Tapes | None: ...


class Tapes(Protocol):
    def play_tape(
        self, candidates: Floats, truth: Floats, revealed: Floats, ends: Ints, margin: Floats | None
    ) -> Answers:
        """Round i has the candidates up to ends[i]. A row within one's `margin` has its label."""

    def play_thinned(
        self, tape: Thinned, truth: Floats, revealed: Floats, margin: Floats | None
    ) -> Answers: ...

    def voters(self, x: Floats, k: int) -> Floats | None:
        """The k nearest rows of each point; None if fewer are held."""


class Player(Protocol):
    """A started learner as the loop sees it. Points are checked, and labels are codes."""

    codes: Codebook
    columns: tuple[str, ...]
    """The name of each entry of `outcome`: the prediction, other predictions `k.…`, and `log.…`."""
    outcome: Floats
    neighbor: int

    @property
    def shortcuts(self) -> Shortcuts | None: ...

    @property
    def size(self) -> int:
        """The number of rows in memory; -1 if it does not say."""

    def predict_code(self, point: Point) -> float:
        """The likeliest prediction, which a process may see. NaN if it gives none."""

    def guess(self, point: Point) -> float:
        """The prediction that is scored. It sets `neighbor`, and `outcome` if that has more."""

    def chances(self, point: Point) -> dict[Label, float]: ...

    def learn_code(self, point: Point, code: float) -> None: ...

    def memo(self, point: Point) -> Floats | None:
        """What it wants to be reminded of, about its last guess, when that label comes late."""

    def learn_late(self, point: Point, code: float, memo: Floats | None) -> None: ...

    def tell_expiries(self, listener: Listener) -> bool:
        """Have the listener told when each row expires. False if this learner cannot say."""


def facts_of(learner: AnyLearner) -> LearnerFacts:
    """A subclass may predict otherwise, so it has only what any learner may declare."""
    if isinstance(vars(type(learner)).get("facts"), property | cached_property) and (
        isinstance(own := learner.facts, LearnerFacts)
    ):
        return own
    if getattr(learner, "is_nearest_neighbor_rule", False):
        return LearnerFacts(task="classification", rule="k-NN", k=1)
    return LearnerFacts(
        task=getattr(learner, "task", None), guarantee=getattr(learner, "guarantee", None)
    )


def index_of(space: Space, window: int | None = None) -> Index | BruteIndex:
    if (metric := space.searchable()) is None:
        return space.special_index() or MetricTree(space.ruler())
    if metric.norm.kernel is None:
        metric.norm.check(metric.dim)
        return ScanIndex(metric)
    return Index(metric, window)
