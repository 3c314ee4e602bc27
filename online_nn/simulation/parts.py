"""The four parts of a setting, with their defaults."""

from __future__ import annotations

from typing import NamedTuple

from online_nn.learners import KNN
from online_nn.learners.base import AnyLearner, facts_of
from online_nn.processes.base import AnyProcess, as_process
from online_nn.processes.setting import Setting
from online_nn.spaces import Cube, Space
from online_nn.targets import AnyTarget, Target, as_target


class Parts(NamedTuple):
    process: AnyProcess
    target: Target
    learner: AnyLearner
    space: Space

    def setting(self, strayed: bool = False) -> Setting:
        """What they declare."""
        process, facts = as_process(self.process), facts_of(self.learner)
        return Setting(process, self.target, facts, self.space, strayed)


def default_dim(process: AnyProcess, target: Target | None) -> int:
    return int(getattr(process, "dim", None) or (target and target.dim) or 1)


def resolve(
    process: AnyProcess, target: AnyTarget, learner: AnyLearner = None, space: Space | None = None
) -> Parts:
    """The learner defaults to 1-NN for the target's task, and the space to the unit cube."""
    target = as_target(target)
    learner = KNN(task=target.task) if learner is None else learner
    space = Cube(default_dim(process, target)) if space is None else space
    return Parts(process, target.within(space), learner, target.space_for(space))
