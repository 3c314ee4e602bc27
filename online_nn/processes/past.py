"""What a process sees."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol

from online_nn.core.description import Table
from online_nn.core.facts import LearnerFacts
from online_nn.core.points import Array, Bools, Floats, Label, Point
from online_nn.spaces import Space
from online_nn.targets import Target


class Past(Protocol):
    """The rounds so far, the setting, and the learner's current predictions.

    Rounds are only scored when a process asks for labels or predictions. One that never does is
    oblivious, and its points are searched in large blocks, however it plays them.
    """

    space: Space
    target: Target
    learner: object
    learner_facts: LearnerFacts
    state: Table
    """For the process to keep what it likes between rounds."""

    @property
    def round(self) -> int:
        """The row that is about to be played."""

    @property
    def steps(self) -> int:
        """The last row that will be played. A process that reads it may plan for the end."""

    @property
    def dim(self) -> int: ...

    @property
    def points(self) -> Array:
        """The nearest floats of the points so far. `point(row)` is exact."""

    def recent(self, count: int) -> Array:
        """The last few of `points`. A long run keeps as many as the process's `lookback`."""

    def point(self, row: int) -> Point: ...

    def label(self, row: int) -> Label:
        """The label that was revealed in one row."""

    def mistake(self, row: int) -> bool: ...

    @property
    def labels(self) -> Array:
        """All revealed labels. This copies them: in every round, prefer `label(row)`."""

    @property
    def mistakes(self) -> Bools: ...

    def truth(self, x: Point) -> Label:
        """The target's label for x, before noise."""

    def predict(self, x: Point) -> Label:
        """What the learner would now say for x; None in round 0."""

    def chances(self, x: Point) -> dict[Label, float]:
        """The chance of each prediction at x. `predict` and `wrong` go by the likeliest."""

    def wrong(self, x: Point) -> bool:
        """Whether the learner would now disagree with the target at x."""

    def truth_many(self, X: Iterable[Point]) -> Array:
        """`truth` for each row of an array, or each point of a list."""

    def predict_many(self, X: Iterable[Point]) -> Array: ...

    def wrong_many(self, X: Iterable[Point]) -> Bools: ...

    def voters(self, x: Floats, k: int) -> Floats | None:
        """For each of these points, its k nearest points in memory. None if it cannot say."""

    def log(self, **values: object) -> None:
        """Put values in `trace.log` for this draw: one for all its rows, or one for each."""
