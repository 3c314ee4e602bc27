"""A randomized rival: exponential weights over thresholds."""

from __future__ import annotations

import math

import numpy as np
from attrs import frozen

from online_nn.core.facts import LearnerFacts
from online_nn.core.parameters import parameter, whole
from online_nn.core.points import Label, Point
from online_nn.learners.base import Seed
from online_nn.learners.erm import OfRegions
from online_nn.spaces import Space


@frozen
class Hedge(OfRegions):
    """Follows a random threshold on x₁. The fewer errors one has made, the likelier it is.

    With K thresholds, one with e errors in n rows has the weight exp(-e·√(8·ln K/(n + 1))).
    """

    cells: int = parameter(1000, whole(1, 10**6), "The thresholds are 0, 1/cells, 2/cells, …, 1.")

    @property
    def facts(self) -> LearnerFacts:
        guarantee = "On any sequence, its mean regret against its own thresholds is of order √N."
        return LearnerFacts(
            task=self.task, rule="hedge", thresholds=self.cells, guarantee=guarantee
        )

    def start(self, space: Space, seed: Seed = 0) -> RunningHedge:
        self._dim(space)
        return RunningHedge(self, space)


class RunningHedge:
    """It gives `chances`, so that the simulator tosses the coin after the point is played."""

    def __init__(self, hedge: Hedge, space: Space) -> None:
        self._hedge, self._space, self._rows = hedge, space, 0
        self._errors = np.zeros(hedge.cells + 1)
        self._weigh()

    def _weigh(self) -> None:
        pace = math.sqrt(8 * math.log(len(self._errors)) / (self._rows + 1))
        self._below = np.exp(pace * (self._errors.min() - self._errors)).cumsum()

    def _passed(self, x: Point) -> int:
        """How many thresholds are at most x₁."""
        top, bottom = self._space.point(x)[0].as_integer_ratio()
        return int(min(max(top * self._hedge.cells // bottom + 1, 0), len(self._errors)))

    def chances(self, x: Point) -> dict[Label, float]:
        passed, (outside, inside) = self._passed(x), self._hedge.classes
        chance = float(self._below[passed - 1] / self._below[-1]) if passed else 0.0
        return {outside: 1 - chance, inside: chance}

    def learn(self, x: Point, y: Label) -> None:
        passed = self._passed(x)
        self._errors[slice(passed, None) if self._hedge.inside(y) else slice(passed)] += 1
        self._rows += 1
        self._weigh()


def regret_bound(cells: int, steps: int, cell_chance: float) -> float:
    """On the mean regret against the best of all thresholds, if no cell is hit with more chance.

    Against its own K thresholds, n rows cost it at most √(2n·ln K) + √(ln K/8), and row 0 is not
    scored. The best threshold beats the nearest of those by at most the rows in one cell. By their
    exponential moments, the fullest cell has at most ln K + (e - 1)·N·chance on average.
    """
    log = math.log(cells + 1)
    own = math.sqrt(2 * (steps + 1) * log) + math.sqrt(log / 8) + 1
    return own + log + (math.e - 1) * steps * cell_chance
