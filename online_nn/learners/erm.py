"""Empirical risk minimizers: rivals that know a class of hypotheses, and nothing of distance.

They only compare coordinates, so they are exact on deep points. `theory.pac` has their bounds.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from random import Random
from typing import Any

from attrs import define, frozen

from online_nn.errors import InputError, unknown
from online_nn.learners.started import Started
from online_nn.parameters import as_given, many, parameter
from online_nn.points import Point
from online_nn.spaces import Space, VectorSpace
from online_nn.targets import Threshold


def _pair(values: Any) -> tuple[Any, ...]:
    if len(pair := many(as_given)(values)) != 2 or pair[0] == pair[1]:
        raise ValueError("two different labels")
    return tuple(pair)


@frozen
class _OfRegions:
    """Each hypothesis is a region of R^d, with one label outside and another inside."""

    task = "classification"

    classes: tuple[Any, ...] = parameter((0, 1), _pair, "The labels outside and inside the region.")

    def _dim(self, space: Space) -> int:
        if not isinstance(space, VectorSpace):
            raise InputError(
                f"{type(self).__name__} needs coordinates, and {type(space).__name__} has none."
            )
        return space.dim

    def inside(self, label: Any) -> bool:
        if label not in self.classes:
            raise InputError(
                f"{type(self).__name__} knows the labels {list(self.classes)}, not "
                f"{as_given(label)!r:.60}. Set its `classes` to the stream's two labels."
            )
        return bool(label == self.classes[1])


@frozen
class ThresholdERM(_OfRegions):
    """Predicts 1 where x₁ ≥ c, for the largest c with the fewest errors so far, noise or not."""

    guarantee = (
        "If the target is a threshold, then after n i.i.d. rows the risk is at most ln(1/δ)/n, "
        "with probability 1 - δ."
    )

    def start(self, space: Space, seed: Any = 0) -> RunningThreshold:
        self._dim(space)
        return RunningThreshold(self, space)


@define
class _Node:
    """A treap over the values of x₁. `gain` is a value's ones less its zeros.

    Against c = ∞, a threshold saves as many errors as the gains from it upward add up to.
    `saving` is the most that one in this subtree saves, and `c` the largest that does.
    """

    value: Any
    priority: float
    below: _Node | None = None
    above: _Node | None = None
    gain: int = 0
    total: int = 0
    saving: int = 0
    c: Any = math.inf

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
        self.c: Any = math.inf

    def _predict(self, point: Point) -> Any:
        return self._erm.classes[bool(point[0] >= self.c)]

    def _learn(self, point: Point, y: Any) -> None:
        self._root = self._added(self._root, point[0], 2 * self._erm.inside(y) - 1)
        self.c = self._root.c

    def _added(self, node: _Node | None, value: Any, gain: int) -> _Node:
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
class RectangleERM(_OfRegions):
    """Predicts 1 in the smallest axis-parallel box that holds every 1 so far.

    That minimizes the errors whenever some box makes none. Otherwise it may not, as it ignores 0s.
    """

    guarantee = (
        "If the target is an axis-parallel box, then after n i.i.d. rows the risk is at most "
        "2d·ln(2d/δ)/n, with probability 1 - δ."
    )

    def start(self, space: Space, seed: Any = 0) -> RunningRectangle:
        return RunningRectangle(self, space, self._dim(space))


class RunningRectangle(Started):
    def __init__(self, erm: RectangleERM, space: Space, dim: int) -> None:
        super().__init__(space)
        self._erm = erm
        self.low: list[Any] = [math.inf] * dim
        self.high: list[Any] = [-math.inf] * dim

    def _predict(self, point: Point) -> Any:
        sides = zip(self.low, point, self.high, strict=True)
        return self._erm.classes[all(low <= c <= high for low, c, high in sides)]

    def _learn(self, point: Point, y: Any) -> None:
        if self._erm.inside(y):
            self.low, self.high = list(map(min, self.low, point)), list(map(max, self.high, point))


class _Hypothesis(dict[str, Any]):
    """A target as the table that a scenario file holds for it. `target` is the thing itself."""

    def __init__(self, given: Any) -> None:
        from online_nn import kinds
        from online_nn.runs import as_target

        if isinstance(given, _Hypothesis):
            given = given.target
        elif isinstance(given, Mapping):
            if given.get("kind") not in (known := list(kinds.KINDS["target"])):
                raise unknown("hypothesis kind", given.get("kind"), known)
            given = kinds.build("target", given)
        self.target: Any = as_target(given)
        super().__init__(kinds.describe("target", self.target))

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self["kind"])


@frozen
class FiniteERM:
    """Predicts with the first of a list of hypotheses that has the fewest errors so far."""

    task = "classification"
    guarantee = (
        "If the target is among the hypotheses H, then after n i.i.d. rows the risk is at most "
        "ln(|H|/δ)/n, with probability 1 - δ."
    )

    hypotheses: tuple[_Hypothesis, ...] | None = parameter(
        None,
        many(_Hypothesis),
        'Targets, as in [{kind = "threshold", c = 0.25}]; by default thresholds at 0, 0.1, …, 1.',
    )

    @property
    def targets(self) -> list[Any]:
        if self.hypotheses:
            return [hypothesis.target for hypothesis in self.hypotheses]
        return [Threshold(Fraction(tenths, 10)) for tenths in range(11)]

    def start(self, space: Space, seed: Any = 0) -> RunningFinite:
        for target in (targets := self.targets):
            target.space_for(space)
        return RunningFinite(targets, space)


class RunningFinite(Started):
    def __init__(self, targets: list[Any], space: Space) -> None:
        super().__init__(space)
        self._targets = targets
        self.errors, self.best = [0] * len(targets), targets[0]

    def _predict(self, point: Point) -> Any:
        return self.best.label(point)

    def _learn(self, point: Point, y: Any) -> None:
        for i, target in enumerate(self._targets):
            self.errors[i] += bool(target.label(point) != y)
        self.best = self._targets[self.errors.index(min(self.errors))]
