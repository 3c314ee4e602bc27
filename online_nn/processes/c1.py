"""Hanneke's class C1: the processes under which some learner learns every target."""

from collections.abc import Iterator

from online_nn.core import citations
from online_nn.core.errors import InputError
from online_nn.core.facts import Prediction, Verdict
from online_nn.core.parameters import parametrized
from online_nn.core.points import Block, Exact, Floats
from online_nn.processes.base import Process, Rng, cube
from online_nn.processes.ergodically_dominated import Blanchard, anchored
from online_nn.processes.past import Past
from online_nn.processes.setting import HALF, Domination, Setting
from online_nn.processes.threshold_laws import at_the_middle
from online_nn.targets import RationalLine


@parametrized
class RandomWidth(Process):
    """Picks a random width W once, and then plays independent points in 1/2 ± W/2.

    No one limit on its aim holds for every W.
    """

    domination = Domination.C1
    lookback = 0
    iid_given = "its width"

    def closed_forms(self, setting: Setting, steps: int) -> Iterator[Prediction]:
        if setting.nearest_neighbor_rule and setting.threshold == HALF:
            yield at_the_middle(steps)

    def draw(self, past: Past, rng: Rng, limit: int) -> Floats:
        space = cube(self, past, line=past.space.coordinates > 1)
        if not past.round:
            past.state["width"] = rng.random()
        x: Floats = 0.5 + (rng.random((limit, 1)) - 0.5) * past.state["width"]
        return space.place(x)


@parametrized
class BlanchardLine(Process):
    """`blanchard` on the midline of the square, a set with no area."""

    domination = Domination.C1
    lookback = 0
    dim = 2

    def deep_rounds(self, steps: int) -> int:
        return Blanchard().deep_rounds(steps)

    def witness(self, setting: Setting) -> Verdict | None:
        plain = setting.nearest_neighbor_rule and setting.whole_cube and not setting.noisy
        if not (plain and type(setting.target) is RationalLine and not setting.ignored):
            return None
        return Verdict(
            "inconsistent",
            citations.ERGODIC_IS_NOT_ENOUGH,
            "The mistake rate goes to 100%: nearly every point is irrational, with a rational "
            "neighbor. The boundary has no volume, but this process spends all its time there.",
        )

    def closed_forms(self, setting: Setting, steps: int) -> Iterator[Prediction]:
        if self.witness(setting):
            yield Prediction("late_rate", 1, "asymptotic", "Blanchard, 2022")

    def draw(self, past: Past, rng: Rng, limit: int) -> Block:
        if (space := cube(self, past)).dim != 2 or space.gap:
            raise InputError("The process BlanchardLine plays in the whole unit square.")
        return Block.of([Exact((x[0], HALF), x.generic) for x in anchored(past, rng, limit)])
