"""Hanneke's class C1: the processes under which some learner learns every target."""

from collections.abc import Iterator

from online_nn.core.facts import Prediction
from online_nn.core.parameters import parametrized
from online_nn.core.points import Floats
from online_nn.processes.base import Process, Rng, cube
from online_nn.processes.past import Past
from online_nn.processes.setting import HALF, Domination, Setting
from online_nn.processes.threshold_laws import at_the_middle


@parametrized
class RandomWidth(Process):
    """Draws a uniform W once, and is then i.i.d. on 1/2 ± W/2. No one rate holds for every W."""

    domination = Domination.C1
    lookback = 0

    def closed_forms(self, setting: Setting, steps: int) -> Iterator[Prediction]:
        if setting.nearest_neighbor_rule and setting.threshold == HALF:
            yield at_the_middle(steps)

    def draw(self, past: Past, rng: Rng, limit: int) -> Floats:
        space = cube(self, past, line=past.space.coordinates > 1)
        if not past.round:
            past.state["width"] = rng.random()
        x: Floats = 0.5 + (rng.random((limit, 1)) - 0.5) * past.state["width"]
        return space.place(x)
