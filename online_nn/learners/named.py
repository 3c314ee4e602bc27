"""A k-NN for points whose features have names, and come and go. One that is absent is 0."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.points import Block, Exact, Number, Point, as_point, rounds
from online_nn.learners.knn import KNN
from online_nn.learners.running import RunningKNN
from online_nn.spaces import Cube, Space
from online_nn.spaces.sparse import SparseSpace

Features = Mapping[Hashable, Number]
_MOST_COLUMNS = 64
"""Features that keep coming are given columns up to this many. Then the points go sparse."""


class Named:
    """Each name has a column, with spare ones for those to come."""

    def __init__(self, rule: KNN, metric: str, first: Features) -> None:
        self._metric, self._names = metric, dict.fromkeys(first)
        self._width = max(len(first), 1)
        self.learner = rule.start(dim=self._width, metric=metric)

    def point(self, x: Features) -> Point:
        """For `learner`, which this may replace by one with more room."""
        if self._width and not x.keys() <= self._names.keys():
            _numbers(x)  # Before anything changes.
            self._admit(x)
        if not self._width:
            return dict(zip(x, _numbers(x), strict=True))
        values = _floats([x.get(name, 0.0) for name in self._names], x)
        return values + (0.0,) * (self._width - len(values))

    def _admit(self, x: Features) -> None:
        self._names |= dict.fromkeys(x)
        if len(self._names) <= self._width:
            return
        held = self.learner.__getstate__()
        points = map(held.contents.points.point, range(len(held.contents.rows)))
        space: Space
        if len(self._names) > _MOST_COLUMNS:
            space, self._width = SparseSpace(self._metric), 0
            moved = space.gathered([dict(zip(self._names, p, strict=False)) for p in points])
        else:
            spare = (0.0,) * (min(2 * len(self._names), _MOST_COLUMNS) - self._width)
            self._width += len(spare)
            space = Cube(self._width, self._metric)
            rows = [space.point((*point, *spare)) for point in points]
            moved = Block.of(rows) if rows else Block(np.empty((0, self._width)))
        self.learner = RunningKNN.__new__(type(self.learner))
        self.learner.__setstate__(
            held._replace(space=space, contents=held.contents._replace(points=moved))
        )


def _floats(values: list[Number], x: Features) -> tuple[Number, ...]:
    """Or as they are, where a float would change them."""
    try:
        return tuple([c if type(c) is float or rounds(c) else float(c) for c in values])
    except (TypeError, ValueError):
        raise InputError(
            f"Every feature must be a number: encode or drop the rest of {x!r:.200}."
        ) from None


def _numbers(x: Features) -> tuple[float, ...] | Exact:
    checked: tuple[float, ...] | Exact = as_point(_floats(list(x.values()), x), len(x))
    return checked
