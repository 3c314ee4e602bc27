"""The k-nearest-neighbor rule, as a description. `start` gives a learner with an empty memory."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from online_nn.errors import InputError
from online_nn.learners.schedule import K, k_at, read_k
from online_nn.parameters import (
    Parameters,
    as_given,
    checked,
    many,
    one_of,
    parameter,
    parametrized,
    whole,
    within,
)
from online_nn.spaces import Cube, Space

if TYPE_CHECKING:
    from online_nn.learners.running import RunningKNN


@parametrized
class KNN(Parameters):
    """Predicts by a vote of the k nearest rows in memory.

    A distance tie goes to the earliest row, and a vote tie to the label with the nearest neighbor.
    """

    k: K | tuple[K, ...] = parameter(
        1,
        read_k,
        'A number; "log", "sqrt" or like "n^0.4" of the round n; or "local", chosen by point. '
        "A list scores all from one search, and the first one plays.",
    )
    window: int | None = parameter(None, whole(1), "Keep only this many of the latest rows.")
    weights: str = parameter(
        "uniform", one_of("weights", "uniform", "distance"), "uniform, or distance for 1/distance."
    )
    task: str = parameter(
        "classification",
        one_of("task", "classification", "regression"),
        "classification, or regression for the neighbors' mean.",
    )
    reservoir: int | None = parameter(
        None, whole(1, 2_000_000), "Keep only a uniform sample of this many rows."
    )
    keep: str = parameter(
        "all",
        one_of("keep", "all", "mistakes"),
        "all, or mistakes for the mispredicted rows alone.",
    )
    costs: tuple[tuple[Fraction, ...], ...] | None = parameter(
        None,
        many(many(within("[0, inf)"))),
        "costs[i][j]: the cost of predicting class j for class i.",
    )
    classes: tuple[Any, ...] | None = parameter(
        None, many(as_given), "The labels in the order of `costs`; by default 0, 1, …"
    )

    def __attrs_post_init__(self) -> None:
        if (self.window is not None) + (self.reservoir is not None) + (self.keep != "all") > 1:
            raise InputError('Choose one memory: window, reservoir or keep = "mistakes".')
        if self.task == "regression" and (self.costs or self.keep != "all"):
            raise InputError('costs and keep = "mistakes" need classes, so not regression.')
        size = len(self.classes or self.costs or ())
        if [len(row) for row in self.costs or ()] != [size] * size:
            raise InputError(f"costs must be {size} rows of {size} numbers, one for each class.")
        costs = [cost for row in self.costs or () for cost in row if cost]
        if costs and max(costs) > 10**15 * min(costs):
            raise InputError(
                "The largest cost is over 1e15 times the smallest, which a sum of the two would "
                "lose. Bring them closer, or make the smallest 0."
            )

    @property
    def ks(self) -> tuple[K, ...]:
        return self.k if isinstance(self.k, tuple) else (self.k,)

    def k_at(self, n: int) -> int:
        """The k that plays in round n."""
        return int(k_at(self.ks[0], np.array([n]))[0])

    @property
    def capacity(self) -> int | None:
        return self.window or self.reservoir

    @property
    def is_nearest_neighbor_rule(self) -> bool:
        """Whether it plays 1-NN with full memory, which is what the theorems are about."""
        plain = self.task == "classification" and self.keep == "all"
        return plain and self.ks[0] == 1 and not (self.capacity or self.costs)

    def start(
        self,
        space: Space | int | None = None,
        seed: Any = 0,
        *,
        dim: int = 1,
        metric: str = "euclidean",
    ) -> RunningKNN:
        """A learner for this space, or for R^dim. The seed is for a reservoir.

        >>> learner = KNN(k=1).start(dim=2)
        >>> learner.learn((0.0, 0.0), "dry")
        >>> learner.learn((1.0, 1.0), "rain")
        >>> learner.predict((0.9, 0.7)), learner.neighbor
        ('rain', 1)
        """
        from online_nn.learners.running import RunningKNN

        if isinstance(seed, int | np.integer):
            checked("seed", seed, whole(0, 2**128))
        return RunningKNN(
            self, space if isinstance(space, Space) else Cube(space or dim, metric), seed
        )
