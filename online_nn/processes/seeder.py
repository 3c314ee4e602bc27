"""A smoothed process that defeats 1-NN, in a space that is not doubling."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.facts import Prediction, Verdict
from online_nn.core.parameters import parametrized
from online_nn.core.points import Block
from online_nn.processes.base import Process, Rng
from online_nn.processes.past import Past
from online_nn.processes.setting import HALF, Domination, Setting
from online_nn.processes.smoothed import smooth_rate
from online_nn.spaces import Ultrametric
from online_nn.spaces.ultrametric import LEVELS, paths_of
from online_nn.targets import ZeroTurn

_UNSEEDED = math.prod(1 - 2.0**-j for j in range(3, 60))
FLOOR = math.exp(-1) * (1 - math.exp(-1)) ** 2 * _UNSEEDED / 2
"""The limit of the share of rounds that seeds mislead. docs/research.md derives it."""


def stage_end(j: int) -> int:
    """N_j, which is also the number of nodes at level j."""
    return 1 << j * (j + 1) // 2


@parametrized
class Seeder(Process):
    """On the tree: plants a rare label in empty nodes, and then fills them. Its σ is 1/2.

    Stage j ≥ 4 ends at row 2^(j(j+1)/2). In its first half a path starts with turn 0; but with
    chance 2^-j it is a seed, with turn 1 at first and turn 0 at level j. In its second half every
    path starts with turn 1. A seed is the earliest row of its node, and so wins every tie there.
    """

    domination = Domination.SMOOTHED
    lookback = 0

    def rate(self, delta: float, dim: int = 1) -> float:
        return smooth_rate(delta, HALF)

    def witness(self, setting: Setting) -> Verdict | None:
        on_the_tree = type(setting.space) is Ultrametric and type(setting.target) is ZeroTurn
        if not (on_the_tree and setting.nearest_neighbor_rule and not setting.noisy):
            return None
        return Verdict(
            "inconsistent",
            "the seeder",
            "The mistake rate does not go to 0: planted points keep winning ties, and mislead. "
            "The space has no finite dimension (it is not doubling), so poor aim is no obstacle.",
        )

    def closed_forms(self, setting: Setting, steps: int) -> Iterator[Prediction]:
        if self.witness(setting) and steps in map(stage_end, range(4, LEVELS + 1)):
            formula = "(1 - 1/e)²·∏(1 - 2^-j)/e, over j ≥ 3"
            yield Prediction("late_rate", 2 * FLOOR, "asymptotic", formula)

    def draw(self, past: Past, rng: Rng, limit: int) -> Block:
        if not isinstance(past.space, Ultrametric):
            raise InputError('Seeder plays on the tree: set space.kind = "ultrametric".')
        j = next(j for j in range(3, LEVELS + 1) if past.round < stage_end(j))
        middle = (stage_end(j - 1) + stage_end(j)) // 2
        sowing = j > 3 and past.round < middle
        count = min(limit, (middle if sowing else stage_end(j)) - past.round)
        turns = (rng.random((count, LEVELS)) * 2 ** np.arange(1, LEVELS + 1)).astype(np.int64)
        if sowing:
            turns[:, 0] = seeds = rng.random(count) < 2.0**-j
            turns[seeds, j - 1] = 0
        elif j > 3:
            turns[:, 0] = 1
        return Block(paths_of(turns))
