"""What the loop asks of a learner."""

from __future__ import annotations

from copy import deepcopy
from typing import TYPE_CHECKING, Any, Protocol

from online_nn.errors import InputError
from online_nn.learners.randomized import Randomized, is_randomized
from online_nn.neighbors.index import Index
from online_nn.points import Point
from online_nn.spaces import Space, VectorSpace

if TYPE_CHECKING:
    from online_nn.neighbors.brute import BruteIndex


class Learner(Protocol):
    """Enough for any rival. `predict` may be called many times a round, and changes nothing.

    It may also keep `neighbor`, the row behind its last prediction, and `size`, the number of rows
    in its memory. The trace records both.
    """

    def predict(self, x: Point) -> Any: ...

    def learn(self, x: Point, y: Any) -> None: ...


def started(learner: Any, space: Space, seed: Any) -> Learner:
    """A fresh learner: `learner.start(space, seed)`, or else a copy, so that runs share nothing."""
    fresh = learner.start(space, seed) if hasattr(learner, "start") else deepcopy(learner)
    if hasattr(fresh, "learn_one") and not hasattr(fresh, "learn"):
        raise InputError("This looks like a River model: wrap it in online_nn.river.Rival.")
    if is_randomized(fresh) and hasattr(fresh, "learn"):
        return Randomized(fresh, seed)
    if not (hasattr(fresh, "predict") and hasattr(fresh, "learn")):
        raise InputError(f"A learner needs predict(x) and learn(x, y); {learner!r:.60} lacks them.")
    return fresh  # type: ignore[no-any-return]


def index_of(space: Space, window: int | None = None) -> Index | BruteIndex:
    if isinstance(space, VectorSpace):
        if type(space).distance is not VectorSpace.distance:
            raise InputError("A space with a distance of its own must subclass Space, not a cube.")
        return Index(space.rho, window)
    from online_nn.neighbors.brute import BruteIndex

    return BruteIndex(space.distance)
