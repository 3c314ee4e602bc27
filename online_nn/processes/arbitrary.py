"""Arbitrary processes: no rate holds."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import count

from online_nn.core import citations
from online_nn.core.errors import InputError
from online_nn.core.facts import Prediction, Verdict
from online_nn.core.parameters import REQUIRED, many, number, parameter, parametrized
from online_nn.core.points import Block, Exact
from online_nn.processes.base import Process, Rng, cube
from online_nn.processes.past import Past
from online_nn.processes.patience import Relentless
from online_nn.processes.setting import Domination, Setting
from online_nn.spaces import Cube, Space


def _always_finds_one(s: Setting, how_often: str) -> Verdict | None:
    if not (s.nearest_neighbor_rule and s.crossed and s.noiseless_classes and not s.target.flips):
        return None
    reason = "The mistake rate does not go to 0: the classes touch, so 1-NN is wrong somewhere."
    return Verdict(
        "inconsistent", citations.TOUCHING, f"{reason} The process plays there {how_often}."
    )


@parametrized
class Adversary(Relentless):
    """Searches for as long as it takes, and so finds a mistake in every round that has one."""

    domination = Domination.ARBITRARY

    def calm(self, n: int) -> int:
        return 0

    def deep_rounds(self, steps: int) -> int:
        return steps

    def witness(self, setting: Setting) -> Verdict | None:
        if setting.threshold_erm and setting.crossed:
            return Verdict(
                "inconsistent",
                "the adversary's bisection",
                "The mistake rate does not go to 0: the learner's threshold is the least 1 so far, "
                "and there is always a lesser one.",
            )
        return _always_finds_one(setting, "in nearly every round")

    def closed_forms(self, setting: Setting, steps: int) -> Iterator[Prediction]:
        if setting.line and self.witness(setting):
            yield Prediction("mistakes", steps, "exact", "N")


@parametrized
class Bursts(Relentless):
    """`adversary` in the rounds j! to 2·j!, and else `iid`: the rate keeps returning to 1/2."""

    domination = Domination.ARBITRARY

    def calm(self, n: int) -> int:
        return next(max(start - n, 0) for start in map(math.factorial, count(1)) if n <= 2 * start)

    def deep_rounds(self, steps: int) -> int:
        return sum(
            max(min(steps, 2 * start) - start, 0) for start in map(math.factorial, range(1, 14))
        )

    def witness(self, setting: Setting) -> Verdict | None:
        often = "in bursts, each as long as all that came before"
        return _always_finds_one(setting, often)


@parametrized
class WorstCase(Process):
    """Closes in on a boundary point from alternate sides, three times nearer in each round.

    Row n is b + (-1/3)^n·v, so its neighbor is always across the boundary.
    """

    domination = Domination.ARBITRARY
    lookback = 0

    def deep_rounds(self, steps: int) -> int:
        return steps

    def witness(self, setting: Setting) -> Verdict | None:
        # A memory of mistakes keeps the last row too, as every round is one.
        keeps_last_row = setting.learner.keeps in ("all", "latest", "mistakes")
        follows = setting.capped or (setting.fixed_k == 1 and keeps_last_row)
        if not (follows and setting.crossed and setting.noiseless_classes):
            return None
        return Verdict(
            "inconsistent",
            citations.TOUCHING,
            "Every round is a mistake: each point's nearest neighbor is the point before, which is "
            "across the boundary.",
        )

    def closed_forms(self, setting: Setting, steps: int) -> Iterator[Prediction]:
        if self.witness(setting):
            yield Prediction("mistakes", steps, "exact", "N")

    def draw(self, past: Past, rng: Rng, limit: int) -> Exact:
        from gmpy2 import mpq

        if not past.round:
            space = cube(self, past)
            if space.gap or not (crossing := past.target.crossing(space.dim)):
                raise InputError(
                    f"worst-case needs a boundary to close in on, and {type(past.target).__name__} "
                    "offers none in this space. Try the process adversary."
                )
            past.state["crossing"] = [(mpq(b), mpq(v)) for b, v in zip(*crossing, strict=True)]
        power = mpq(-1, 3) ** past.round
        return Exact(b + power * v for b, v in past.state["crossing"])


@parametrized
class Points(Process):
    """A listed sequence, as on a blackboard. Its points are rational."""

    domination = Domination.ARBITRARY

    points: tuple[tuple[Fraction, ...], ...] = parameter(
        REQUIRED, many(many(number)), 'Numbers, or lists of coordinates; "1/3" is allowed.'
    )

    def __attrs_post_init__(self) -> None:
        if len(self.points) < 2 or len(set(map(len, self.points))) > 1:
            raise InputError("points must list two or more points, all of one dimension.")

    @property
    def dim(self) -> int:
        return len(self.points[0])

    @property
    def steps(self) -> int:
        return len(self.points) - 1

    def may_leave(self, space: Space) -> bool:
        return type(space) is not Cube or not all(0 <= c <= 1 for x in self.points for c in x)

    def draw(self, past: Past, rng: Rng, limit: int) -> Block:
        if past.round > self.steps:
            raise InputError(f"{len(self.points)} listed points allow only {self.steps} steps.")
        return Block.of(self.points[past.round : past.round + limit])
