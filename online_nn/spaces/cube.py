"""The unit cube."""

from fractions import Fraction

import numpy as np

from online_nn.core.parameters import parameter, parametrized, within
from online_nn.core.points import Array, Floats
from online_nn.spaces.base import VectorSpace


@parametrized
class Cube(VectorSpace):
    """The line, the square or a higher cube, [0, 1]^dim. Random points are uniform in it."""

    totally_bounded = upper_doubling = True

    gap: Fraction = parameter(
        0, within("[0, 1)"), "The width of a strip about x₁ = 1/2 that is left out."
    )

    @property
    def dimension(self) -> int:
        return self.dim

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        return self.place(rng.random((count, self.dim)))

    def place(self, x: Floats) -> Floats:
        """Carry points of the whole cube into this space, and the uniform law onto ν, in place."""
        if self.gap:
            # A hair more than the gap, so that rounding puts no point inside the strip.
            gap = float(self.gap) + 2.0**-50
            x[:, 0] = x[:, 0] * (1 - gap) + gap * (x[:, 0] >= 0.5)
        return x

    def excludes(self, x: Array) -> Array | None:
        if not self.gap:
            return None
        return (x[:, 0] > float((1 - self.gap) / 2)) & (x[:, 0] < float((1 + self.gap) / 2))
