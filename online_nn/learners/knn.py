"""The k-nearest-neighbor rule, as a description. `start` gives a learner with an empty memory."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.facts import BOUNDED, LearnerFacts
from online_nn.core.labels import Codebook
from online_nn.core.parameters import (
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
from online_nn.core.points import Label
from online_nn.learners.asking import RunningAsker
from online_nn.learners.base import Seed
from online_nn.learners.memory import Everything, Growing, Memory, Mistakes, Reservoir, Window
from online_nn.learners.running import RunningKNN
from online_nn.learners.schedule import (
    AUTO,
    FORMS,
    LOCAL,
    Computed,
    Schedule,
    order_of,
    read_k,
    read_schedule,
    sizes_at,
)
from online_nn.learners.vote import Vote
from online_nn.spaces import Cube, Space

_ASKED = "the rows that it asked about"


def _a_memory(value: object) -> Memory:
    if not isinstance(value, Memory):
        raise ValueError("an instance of a subclass of online_nn.Memory, or of a registered kind")
    return value


@parametrized
class KNN(Parameters):
    """Predicts by a vote of the k nearest rows in memory.

    A distance tie goes to the earliest row, and a vote tie to the label with the nearest neighbor.
    """

    k: Schedule | tuple[Schedule, ...] = parameter(
        1,
        read_k,
        f'A number; a schedule in the round n, {FORMS}; "local", chosen by point; or "auto". '
        "A list scores all from one search, and the first one plays.",
    )
    window: Schedule | None = parameter(
        None,
        lambda value: read_schedule(value, AUTO),
        'Keep only this many of the latest rows: a number, a schedule as for k, or "auto".',
    )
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
    classes: tuple[Label, ...] | None = parameter(
        None, many(as_given), "The labels in the order of `costs`; by default 0, 1, …"
    )
    memory: Memory | None = parameter(
        None, _a_memory, 'Any other policy, as in {kind = "my-memory"}.', table="memory"
    )

    ask_beyond: Fraction | None = parameter(
        None,
        within("[0, inf)"),
        "Answer only if a row is within this distance. Otherwise ask for the label, and keep it.",
    )

    def __attrs_post_init__(self) -> None:
        if self.window == AUTO and len(self.ks) > 1:
            raise InputError('window = "auto" takes one k, or k = "auto".')
        if self.ask_beyond is not None and self.adapts:
            raise InputError('"auto" needs every label, and ask_beyond goes without most of them.')
        if self.ask_beyond is not None and self.policy.evicts:
            raise InputError(
                "ask_beyond never learns of a mistake, so its memory cannot go by them."
            )
        if sum(map(bool, (self.window, self.reservoir, self.keep != "all", self.memory))) > 1:
            raise InputError('Choose one memory: window, reservoir, keep = "mistakes" or memory.')
        if self.task == "regression" and (self.costs or self.policy.keeps == "mistakes"):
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
    def ks(self) -> tuple[Schedule, ...]:
        return self.k if isinstance(self.k, tuple) else (self.k,)

    @property
    def adapts(self) -> bool:
        return AUTO in (self.k, self.window)

    def k_at(self, n: int) -> int:
        """The k that plays in round n; 1 if it is chosen then."""
        if self.k == AUTO:
            return 1
        return int(sizes_at(self.ks[0], np.array([n]))[0])

    @cached_property
    def policy(self) -> Memory:
        """Its memory, whichever parameter gave it."""
        if self.window and self.window != AUTO:
            return (Window if isinstance(self.window, int) else Growing)(self.window)
        if self.reservoir:
            return Reservoir(self.reservoir)
        return self.memory or (Mistakes() if self.keep == "mistakes" else Everything())

    @cached_property
    def facts(self) -> LearnerFacts:
        k, order = self.ks[0], None if self.k == AUTO else order_of(self.ks[0])
        asks = self.ask_beyond is not None
        return LearnerFacts(
            task=self.task,
            rule="asking" if asks else "auto" if self.adapts else "k-NN",
            ask_beyond=self.ask_beyond,
            k=str(k) if isinstance(k, Computed) else k,
            k_exponent=order.power if order and order > BOUNDED and k != LOCAL else None,
            k_order=order,
            memory_order=self.policy.order,
            k_at=self.k_at,
            uniform_votes=self.weights == "uniform",
            equal_costs=not self.costs,
            memory=self.policy.words if self.policy.keeps != "all" else _ASKED if asks else None,
            capacity=self.policy.capacity,
            keeps=self.policy.keeps,
        )

    @property
    def is_nearest_neighbor_rule(self) -> bool:
        return self.facts.nearest_neighbor_rule

    def start(
        self,
        space: Space | int | None = None,
        seed: Seed = 0,
        *,
        dim: int = 1,
        metric: str = "euclidean",
    ) -> RunningKNN:
        """A learner for this space, or for R^dim. The seed is for its memory.

        >>> learner = KNN(k=1).start(dim=2)
        >>> learner.learn((0.0, 0.0), "dry")
        >>> learner.learn((1.0, 1.0), "rain")
        >>> learner.predict((0.9, 0.7)), learner.neighbor
        ('rain', 1)
        """
        if isinstance(seed, int | np.integer):
            checked("seed", seed, whole(0, 2**128))
        codes = Codebook(self.task == "regression")
        classes = list(map(codes.encode, self.classes or range(len(self.costs or ()))))
        vote = Vote(
            self.ks, codes.regression, self.weights == "distance", self.costs or (), classes
        )
        space = space if isinstance(space, Space) else Cube(space or dim, metric)
        return self._running()(self, vote, codes, self.policy.start(seed), space)

    def _running(self) -> type[RunningKNN]:
        if self.adapts:
            from online_nn.learners.auto import RunningAuto  # It loads Numba.

            return RunningAuto
        return RunningKNN if self.ask_beyond is None else RunningAsker
