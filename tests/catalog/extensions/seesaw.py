"""A process with a verdict and a closed form."""

from fractions import Fraction

import online_nn as nn


@nn.register("process", "seesaw")
class Seesaw:
    """Closes in on 1/2 from alternate sides."""

    domination = nn.processes.Domination.ARBITRARY

    def draw(self, past, rng, limit):
        return Fraction(1, 2) + Fraction(-1, 4) ** (past.round + 1)

    def witness(self, setting):
        if setting.nearest_neighbor_rule and setting.threshold == Fraction(1, 2):
            return nn.Verdict("inconsistent", "the seesaw", "The neighbor is always across.")
        return None

    def closed_forms(self, setting, steps):
        if self.witness(setting):
            yield nn.Prediction("mistakes", steps, "exact", "every round")
