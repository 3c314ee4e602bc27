"""A distance of one's own, and how far its triangle inequality can be trusted.

A rounded distance breaks the inequality a little, so a row is ruled out only by more than a margin.
The margin covers float32 and what the space declares. It grows past any breach that is seen: for a
distance that is far from a metric, the search so becomes a scan.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
from attrs import define
from numpy.typing import ArrayLike

from online_nn.core.errors import InputError
from online_nn.core.points import Number, Point

_RELATIVE = 1e-6
_CANCELLATION = 1e-7
"""Of a typical distance. A root or an arc cosine near 0 keeps only half of its digits."""
_CAUTION = 4


@define
class Ruler:
    distance: Callable[[Point, Point], Number]
    distances: Callable[[Point, list[Point]], ArrayLike] | None = None
    slack: float = 0
    """The margin is this, and `share` of the distances involved. Whole numbers need neither."""
    share: float = 0
    floor: float = 0
    """No distance is below this."""
    plain: type[Number] = int
    """The type of distance that `for_bounds` would leave as it is."""

    def many(self, point: Point, others: list[Point]) -> list[Number]:
        if not (self.distances and others):
            return [self.distance(point, other) for other in others]
        given = self.distances(point, others)
        found = given.tolist() if isinstance(given, np.ndarray) else given
        if not isinstance(found, list | tuple) or len(found) != len(others):
            raise InputError("distances(point, others) must give one number for each of `others`.")
        return list(found)

    def for_bounds(self, found: Number) -> Number:
        """A whole number as it is, and any other as a float. What is no number is refused."""
        if isinstance(found, int | np.integer) and abs(int(found)) < 2**53:
            length: Number = int(found)
        else:
            length, self.share, self.plain = _as_float(found), _RELATIVE, float
        if length < 0:
            self.floor, self.slack = -math.inf, math.inf
        return length

    def breached(self, excess: Number) -> None:
        """The triangle inequality was seen to fail by this much."""
        self.slack = max(self.slack, _CAUTION * excess)

    def survey(self, points: Sequence[Point]) -> None:
        """Test every triangle among these points."""
        table = np.array(
            [[self.for_bounds(self.distance(a, b)) for b in points] for a in points], float
        )
        if self.share and len(finite := table[np.isfinite(table)]):
            self.slack = max(self.slack, _CANCELLATION * float(np.median(finite)))
        with np.errstate(invalid="ignore"):
            detours = (table[:, :, None] + table).min(axis=1)
            excess = np.fmax(table - detours, table - table.T) - self.share * table
        self.breached(float(np.nanmax([*excess.ravel(), *table.diagonal()])))


def _as_float(found: Number) -> float:
    try:
        if not (isinstance(found, str) or math.isnan(found)):
            return float(found)
    except OverflowError:
        return math.inf
    except TypeError:
        pass
    raise InputError(f"A distance must be a number, not {found!r:.60}.")
