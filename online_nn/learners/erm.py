"""Empirical risk minimizers: rivals that know a class of hypotheses, and nothing of distance.

They only compare coordinates, so they are exact on deep points. `theory.pac` has their bounds.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from random import Random
from typing import Literal

from attrs import define, frozen

from online_nn.core.errors import InputError, unknown
from online_nn.core.facts import LearnerFacts
from online_nn.core.parameters import as_given, many, parameter
from online_nn.core.points import Label, Number, Point
from online_nn.learners.base import Seed
from online_nn.learners.started import Started
from online_nn.spaces import Space, VectorSpace
from online_nn.targets import KINDS, AnyTarget, Target, Threshold, as_target


def _pair(values: object) -> tuple[Label, ...]:
    if len(pair := many(as_given)(values)) != 2 or pair[0] == pair[1]:
        raise ValueError("two different labels")
    return tuple(pair)


@frozen
class OfRegions:
    """Each hypothesis is a region of R^d, with one label outside and another inside."""

    task = "classification"

    classes: tuple[Label, ...] = parameter(
        (0, 1), _pair, "The labels outside and inside the region."
    )

    def _dim(self, space: Space) -> int:
        if not isinstance(space, VectorSpace):
            raise InputError(
                f"{type(self).__name__} needs coordinates, and {type(space).__name__} has none."
            )
        return space.dim

    def inside(self, label: Label) -> bool:
        if label not in self.classes:
            raise InputError(
                f"{type(self).__name__} knows the labels {list(self.classes)}, not "
                f"{as_given(label)!r:.60}. Set its `classes` to the stream's two labels."
            )
        return bool(label == self.classes[1])


@frozen
class ThresholdERM(OfRegions):
    """Predicts 1 where x₁ ≥ c, for the largest c with the fewest errors so far, noise or not."""

    guarantee = (
        "If the target is a threshold, then after n i.i.d. rows the risk is at most ln(1/δ)/n, "
        "with probability 1 - δ."
    )

    @property
    def facts(self) -> LearnerFacts:
        rule: Literal["threshold ERM"] | None = "threshold ERM" if self.classes == (0, 1) else None
        return LearnerFacts(task=self.task, rule=rule, guarantee=self.guarantee)

    def start(self, space: Space, seed: Seed = 0) -> RunningThreshold:
        self._dim(space)
        return RunningThreshold(self, space)


@define
class _Node:
    """A treap over the values of x₁. `gain` is a value's ones less its zeros.

    Against c = ∞, a threshold saves as many errors as the gains from it upward add up to.
    `saving` is the most that one in this subtree saves, and `c` the largest that does.
    """

    value: Number
    priority: float
    below: _Node | None = None
    above: _Node | None = None
    gain: int = 0
    total: int = 0
    saving: int = 0
    c: Number = math.inf

    def refreshed(self) -> _Node:
        above, below = self.above, self.below
        total, saving, c = (above.total, above.saving, above.c) if above else (0, 0, math.inf)
        total += self.gain
        if total > saving:
            saving, c = total, self.value
        if below:
            if total + below.saving > saving:
                saving, c = total + below.saving, below.c
            total += below.total
        self.total, self.saving, self.c = total, saving, c
        return self


class RunningThreshold(Started):
    def __init__(self, erm: ThresholdERM, space: Space) -> None:
        super().__init__(space)
        self._erm = erm
        self._root: _Node | None = None
        self._shuffle = Random(0)  # It shapes the treap, and decides no prediction.
        self.c: Number = math.inf
        self._ones = 0

    @property
    def errors(self) -> int:
        """Those of the best threshold on the rows so far."""
        return self._ones - (self._root.saving if self._root else 0)

    def _predict(self, point: Point) -> Label:
        return self._erm.classes[bool(point[0] >= self.c)]

    def _learn(self, point: Point, y: Label) -> None:
        one = self._erm.inside(y)
        self._root = self._added(self._root, point[0], 2 * one - 1)
        self.c, self._ones = self._root.c, self._ones + one

    def _added(self, node: _Node | None, value: Number, gain: int) -> _Node:
        node = node or _Node(value, self._shuffle.random())
        if value < node.value:
            child = node.below = self._added(node.below, value, gain)
            if child.priority > node.priority:
                node.below = child.above
                child.above, node = node.refreshed(), child
        elif value > node.value:
            child = node.above = self._added(node.above, value, gain)
            if child.priority > node.priority:
                node.above = child.below
                child.below, node = node.refreshed(), child
        else:
            node.gain += gain
        return node.refreshed()


@frozen
class RectangleERM(OfRegions):
    """Predicts 1 in the smallest axis-parallel box that holds every 1 so far.

    That minimizes the errors whenever some box makes none. Otherwise it may not, as it ignores 0s.
    """

    guarantee = (
        "If the target is an axis-parallel box, then after n i.i.d. rows the risk is at most "
        "2d·ln(2d/δ)/n, with probability 1 - δ."
    )

    @property
    def facts(self) -> LearnerFacts:
        return LearnerFacts(task=self.task, guarantee=self.guarantee, memory="a box")

    def start(self, space: Space, seed: Seed = 0) -> RunningRectangle:
        return RunningRectangle(self, space, self._dim(space))


class RunningRectangle(Started):
    def __init__(self, erm: RectangleERM, space: Space, dim: int) -> None:
        super().__init__(space)
        self._erm = erm
        self.low: list[Number] = [math.inf] * dim
        self.high: list[Number] = [-math.inf] * dim

    def _predict(self, point: Point) -> Label:
        sides = zip(self.low, point, self.high, strict=True)
        return self._erm.classes[all(low <= c <= high for low, c, high in sides)]

    def _learn(self, point: Point, y: Label) -> None:
        if self._erm.inside(y):
            self.low, self.high = list(map(min, self.low, point)), list(map(max, self.high, point))


def _hypothesis(given: AnyTarget) -> Target:
    if not isinstance(given, Mapping):
        return as_target(given)
    if (kind := given.get("kind")) not in KINDS:
        raise unknown("target kind", kind, KINDS)
    return KINDS[kind](**{name: value for name, value in given.items() if name != "kind"})


@frozen
class FiniteERM:
    """Predicts with the first of a list of hypotheses that has the fewest errors so far."""

    task = "classification"
    guarantee = (
        "If the target is among the hypotheses H, then after n i.i.d. rows the risk is at most "
        "ln(|H|/δ)/n, with probability 1 - δ."
    )

    hypotheses: tuple[Target, ...] | None = parameter(
        None,
        many(_hypothesis),
        'Targets, as in [{kind = "threshold", c = 0.25}]; by default thresholds at 0, 0.1, …, 1.',
        table="target",
    )

    @property
    def targets(self) -> tuple[Target, ...]:
        return self.hypotheses or tuple(Threshold(Fraction(tenths, 10)) for tenths in range(11))

    @property
    def facts(self) -> LearnerFacts:
        return LearnerFacts(task=self.task, guarantee=self.guarantee, memory="error counts")

    def start(self, space: Space, seed: Seed = 0) -> RunningFinite:
        for target in (targets := self.targets):
            target.space_for(space)
        return RunningFinite(targets, space)


class RunningFinite(Started):
    def __init__(self, targets: tuple[Target, ...], space: Space) -> None:
        super().__init__(space)
        self._targets = targets
        self.errors, self.best = [0] * len(targets), targets[0]

    def _predict(self, point: Point) -> Label:
        return self.best.label(point)

    def _learn(self, point: Point, y: Label) -> None:
        for i, target in enumerate(self._targets):
            self.errors[i] += bool(target.label(point) != y)
        self.best = self._targets[self.errors.index(min(self.errors))]
