"""A space that is not doubling."""

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.parameters import parametrized
from online_nn.spaces.base import Space

LEVELS = 11
BITS = LEVELS * (LEVELS + 1) // 2
# By the length in bits of a XOR b: level j spends j bits, from the top down.
_DISTANCES = [0.0] + [2.0 ** (1 - j) for j in range(LEVELS, 0, -1) for _ in range(j)]


@parametrized
class Ultrametric(Space):
    """Paths down a tree whose nodes at level j have 2^j children. It is not doubling.

    Paths that part at level j are 2^(1-j) apart, and ν picks each child evenly. A path is an
    integer whose 66 bits spell its first 11 turns; no run is long enough to need more.
    """

    totally_bounded = True

    def distance(self, a: int, b: int) -> float:
        return _DISTANCES[(a ^ b).bit_length()]

    def sample(self, rng: np.random.Generator, count: int) -> list[int]:
        halves = rng.integers(1 << BITS // 2, size=(count, 2)).tolist()
        return [high << BITS // 2 | low for high, low in halves]

    def point(self, x: object) -> int:
        if not isinstance(x, int | np.integer) or not 0 <= int(x) < 1 << BITS:
            raise InputError(
                f"A point of the tree is a whole number below 2^{BITS}, not {x!r:.60}."
            )
        return int(x)
