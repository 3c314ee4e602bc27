"""Targets made of a user's function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from attrs import field

from online_nn.core.errors import InputError
from online_nn.core.parameters import parametrized
from online_nn.core.points import Array, Block, Floats, Label, Point, as_labels
from online_nn.targets.base import Boundary, Target


@parametrized
class Function(Target):
    """η(x) = function(x). A deep point arrives as a tuple of `mpq`, any other as one of floats."""

    function: Callable[[Point], Label]
    classes: tuple[Label, ...] = field(default=(0, 1), converter=tuple)  # type: ignore[misc]
    boundary: Boundary | None = None  # type: ignore[misc]

    def label(self, x: Point) -> Label:
        return self.function(x)


@parametrized
class Conditional(Target):
    """Labels drawn from P(Y | x), which `function` gives: a list by class, or P(Y = 1 | x) alone.

    η is the Bayes rule.
    """

    function: Callable[[Point], float | Sequence[float]]
    classes: tuple[Label, ...] = field(default=(0, 1), converter=tuple)  # type: ignore[misc]

    @property
    def noisy(self) -> bool:
        return True

    def _chances(self, points: Sequence[Point]) -> Floats:
        chances = np.array([self.function(x) for x in points], float)
        if chances.ndim == 1:
            chances = np.column_stack([1 - chances, chances])
        count = len(self.classes)
        if chances.shape[1] != count or not (chances.min() >= 0 and np.allclose(chances.sum(1), 1)):
            raise InputError(f"P(Y | x) must be {count} chances that add up to 1.")
        noise = float(self.noise)
        return np.asarray(chances * (1 - noise) + (1 - chances) * noise / (count - 1))

    def _of(self, block: Block) -> Floats:
        return self._chances([block.point(row) for row in range(len(block))])

    def label(self, x: Point) -> Label:
        return self.classes[int(self._chances([x]).argmax())]

    def reveal(self, block: Block, truth: Array, u: Floats) -> Array:
        drawn = (u[:, None] >= self._of(block).cumsum(axis=1)[:, :-1]).sum(axis=1)
        return as_labels(self.classes)[drawn]  # type: ignore[no-any-return]

    def excess(self, block: Block, truth: Array, prediction: Array) -> Floats:
        chances, chosen = self._of(block), prediction[:, None] == as_labels(self.classes)
        return chances.max(axis=1) - (chances * chosen).sum(axis=1)  # type: ignore[no-any-return]


AnyTarget: TypeAlias = Any
"""As a user gives it: a `Target`, any object with `label`, or a function in its place."""


def as_target(target: AnyTarget) -> Target:
    if isinstance(target, Target):
        return target
    if isinstance(target, type) or not callable(function := getattr(target, "label", target)):
        raise InputError(
            f"A target is a Target, such as Ball(), or a function; not {target!r:.60}."
        )
    return Function(function)
