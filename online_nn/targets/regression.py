"""Real-valued targets, under Gaussian noise."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from online_nn.core.parameters import parameter, parametrized, within
from online_nn.core.points import Array, Block, Floats, Point, nearest_floats
from online_nn.spaces import Space
from online_nn.targets.base import Target, coordinates, first_axis_only


@parametrized
class Regression(Target):
    """A regression function f. A subclass defines `label`, or `labels` for a block at once."""

    task = "regression"

    noise: Fraction = parameter(
        0, within("[0, inf)"), "The standard deviation of the noise.", kw_only=True
    )

    def reveal(self, block: Block, truth: Array, u: Floats) -> Array:
        from scipy.special import ndtri

        return truth + float(self.noise) * ndtri(np.maximum(u, 2.0**-54))

    def excess(self, block: Block, truth: Array, prediction: Array) -> Floats:
        return (prediction - truth) ** 2  # type: ignore[no-any-return]


@parametrized
class Linear(Regression):
    """A number to predict, x₁. It has a bounded slope (it is Lipschitz)."""

    def space_for(self, space: Space) -> Space:
        return coordinates(self, space)

    def label(self, x: Point) -> float:
        return float(self.labels(Block(np.array([nearest_floats(x)])))[0])

    def labels(self, block: Block) -> Array:
        return block.x[:, 0].copy()

    reads = first_axis_only

    def smoothness(self) -> Fraction:
        return Fraction(1)


@parametrized
class Holder(Linear):
    """A number to predict that has a sharp corner: |x₁ - 1/2|^exponent."""

    exponent: Fraction = parameter(0.5, within("(0, 1]"), "The Hölder exponent.")

    def labels(self, block: Block) -> Array:
        return np.abs(block.x[:, 0] - 0.5) ** float(self.exponent)

    reads = first_axis_only

    def smoothness(self) -> Fraction:
        return self.exponent
