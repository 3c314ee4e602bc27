"""The sphere."""

import numpy as np

from online_nn.core.parameters import parameter, parametrized, whole
from online_nn.core.points import Floats
from online_nn.spaces.base import VectorSpace


@parametrized
class Sphere(VectorSpace):
    """The sphere that just fits in the unit cube. Random points are uniform on it.

    Distances are chords, which rank neighbors as great-circle distances do.
    """

    totally_bounded = upper_doubling = True

    dim: int = parameter(3, whole(2, 100_000), "The number of coordinates.")

    @property
    def dimension(self) -> int:
        return self.dim - 1

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        x = rng.standard_normal((count, self.dim))
        x /= 2 * np.linalg.norm(x, axis=1, keepdims=True)
        return x + 0.5
