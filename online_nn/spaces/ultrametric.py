"""A space that is not doubling."""

from fractions import Fraction

import numpy as np
from attrs import frozen

from online_nn.core.errors import InputError
from online_nn.core.parameters import parametrized
from online_nn.core.points import Array, Block, Floats, Ints
from online_nn.neighbors.metric import DISCRETE, Metric
from online_nn.spaces.base import Space

LEVELS = 11
BITS = LEVELS * (LEVELS + 1) // 2
# By the length in bits of a XOR b: level j spends j bits, from the top down.
_DISTANCES = [0.0] + [2.0 ** (1 - j) for j in range(LEVELS, 0, -1) for _ in range(j)]
_SPANS = [(BITS - j * (j + 1) // 2, 2**j - 1) for j in range(1, LEVELS + 1)]
"""Where each turn lies in a path: its shift, and its mask."""


def turns_of(paths: Array) -> Ints:
    """A row for each path. Column j - 1 is its turn at level j."""
    paths = paths.astype(object, copy=False)
    # All but the last turn fit 64 bits.
    early, turns = (paths >> LEVELS).astype(np.int64), np.empty((LEVELS, len(paths)), np.int64)
    for level, (shift, mask) in enumerate(_SPANS[:-1]):
        turns[level] = early >> shift - LEVELS & mask
    turns[-1] = paths & _SPANS[-1][1]
    return turns.T


def paths_of(turns: Ints) -> Array:
    early = turns[:, :-1] @ np.array([1 << shift - LEVELS for shift, _ in _SPANS[:-1]])
    return np.asarray(early.astype(object) << LEVELS | turns[:, -1].astype(object))


@frozen(slots=False)
class _ByTurns(Metric):
    """The first level at which two paths part is the heaviest at which their turns differ."""

    converts = True

    def stored(self, x: Array, out: Floats | None = None) -> Floats:
        return np.ascontiguousarray(turns_of(x), float)

    def stored_one(self, point: int) -> tuple[float, ...]:
        return tuple([float(point >> shift & mask) for shift, mask in _SPANS])

    def restored(self, rows: Floats) -> Array:
        return paths_of(rows.astype(np.int64))


_METRIC = _ByTurns(
    LEVELS, "chebyshev", tuple(Fraction(1, 2**j) for j in range(LEVELS)), (DISCRETE,) * LEVELS
)


@parametrized
class Ultrametric(Space):
    """Paths down a tree whose nodes at level j have 2^j children. It has no finite dimension.

    Paths that part at level j are 2^(1-j) apart, and ν picks each child evenly. A path is an
    integer whose 66 bits spell its first 11 turns; no run is long enough to need more.
    """

    totally_bounded = True

    def distance(self, a: int, b: int) -> float:
        return _DISTANCES[(a ^ b).bit_length()]

    def searchable(self) -> Metric | None:
        return _METRIC if type(self).distance is Ultrametric.distance else None

    def sample(self, rng: np.random.Generator, count: int) -> list[int]:
        halves = rng.integers(1 << BITS // 2, size=(count, 2)).tolist()
        return [high << BITS // 2 | low for high, low in halves]

    def point(self, x: object) -> int:
        if not isinstance(x, int | np.integer) or not 0 <= int(x) < 1 << BITS:
            raise InputError(
                f"A point of the tree is a whole number below 2^{BITS}, not {x!r:.60}."
            )
        return int(x)

    def block(self, block: Block) -> Block:
        paths = block.x.tolist()
        checked = set(map(type, paths)) == {int} and 0 <= min(paths) <= max(paths) < 1 << BITS
        return Block(block.x.astype(object)) if checked else super().block(block)
