"""What the shipped learners share, once they are started."""

from __future__ import annotations

from _thread import RLock
from collections.abc import Callable, Hashable

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.points import Label, Point
from online_nn.spaces import Space

NAMELESS = frozenset({tuple, list, np.ndarray})


class Lock(RLock):  # type: ignore[misc]
    """A copy of a learner gets a lock of its own."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Lock, ()


def reader_of(space: Space) -> Callable[[Point], Point]:
    """`space.point`. A long array that comes twice, to be predicted and learned, is read once."""
    if space.coordinates <= 64:
        return space.point
    latest: tuple[object, Point] = None, None

    def read(x: Point) -> Point:
        nonlocal latest
        if type(x) is not np.ndarray or x.dtype.kind != "f":
            return space.point(x)
        content, (before, point) = (x.dtype, x.shape, x.tobytes()), latest
        if content != before:
            latest = content, (point := space.point(x))
        return point

    return read


class Started:
    """`predict` and `learn` check the point, and let threads in one at a time."""

    def __init__(self, space: Space) -> None:
        self.space, self._lock = space, Lock()
        self.has_coordinates = bool(space.coordinates)
        self.feature_names: list[Hashable] = []
        """Those of the first point learned that had any, as a row of a pandas frame has."""

    def predict(self, x: Point) -> Label:
        """The label for x. A learner that has nothing to go by may answer None."""
        with self._lock:
            return self._predict(self._point(x))

    def learn(self, x: Point, y: Label) -> None:
        with self._lock:
            self._learn(self._to_keep(x), y)

    def _to_keep(self, x: Point) -> Point:
        point = self._point(x, learning=True)
        return point if self.has_coordinates else self.space.snapshot(point)

    def _predict(self, point: Point) -> Label:
        raise NotImplementedError

    def _learn(self, point: Point, y: Label) -> None:
        raise NotImplementedError

    def _point(self, x: Point, learning: bool = False) -> Point:
        point = self.space.point(x)
        if type(x) in NAMELESS or not self.has_coordinates:
            return point
        names = list(x.index) if hasattr(x, "iloc") else list(getattr(x, "_fields", ()))
        order = self._order(names, learning)
        return self.space.point([point[i] for i in order]) if order else point

    def _order(self, names: list[Hashable], learning: bool) -> list[int] | None:
        if learning and not self.feature_names:
            self.feature_names = names
        return by_name(names, self.feature_names) if names and self.feature_names else None


def by_name(given: list[Hashable], wanted: list[Hashable]) -> list[int] | None:
    """Where each wanted name stands among the given ones; None to go by position."""
    if given == wanted:
        return None
    places = {name: i for i, name in enumerate(given)}
    if len(places) == len(given) and places.keys() == set(wanted):
        return [places[name] for name in wanted]
    if all(isinstance(name, str) for name in given + wanted):
        raise InputError(
            f"The features are {wanted!r:.100}, and here they are {given!r:.100}. To go by "
            "position, pass an array."
        )
    return None
