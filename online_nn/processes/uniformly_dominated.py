"""Uniformly dominated processes: given the past, small sets are hit with small chance."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from online_nn.core.facts import Prediction
from online_nn.core.parameters import parameter, parametrized, within
from online_nn.core.points import Floats, Ints
from online_nn.core.thinned import Thinned
from online_nn.processes.base import Rng
from online_nn.processes.past import Past
from online_nn.processes.patience import Patient
from online_nn.processes.setting import HALF, Domination, Setting
from online_nn.processes.thinning import Thinner, waits
from online_nn.processes.threshold_laws import SHRINKAGE

MOST_TRIES = 10**4


@parametrized
class UniformlyDominated(Patient):
    """Tries random points until one is a mistake, but quits after its j-th miss with chance α/j.

    It hits a set of volume δ with chance at most δ^α.

    It also quits after 10⁴ tries that it had to draw, as its mean patience is infinite. Tries that
    land where the learner is known to be right are not drawn, and have no limit.
    """

    domination = Domination.UNIFORM

    alpha: Fraction = parameter(
        0.5, within("(0, 1]"), "α: the smaller, the more patient. At 1 it has one try."
    )

    @property
    def from_nu(self) -> bool:
        return type(self) is UniformlyDominated and self.alpha == 1

    def closed_forms(self, setting: Setting, steps: int) -> Iterator[Prediction]:
        plain = setting.nearest_neighbor_rule and setting.threshold and not setting.target.flips
        slope = 1 / (SHRINKAGE * max(float(self.alpha), 1e-300))
        if plain and self.alpha <= HALF and slope < steps / 1000:
            yield Prediction("per_log", slope, "asymptotic", f"ln N/({SHRINKAGE}·α)")

    def rate(self, delta: float, dim: int = 1) -> float:
        bound: float = delta ** float(self.alpha)
        return bound

    def thins(self, past: Past) -> bool:
        return self.alpha < 1 and Thinner.of(past).cells is not None

    def thinned(self, past: Past, rng: Rng, limit: int) -> Thinned:
        """Its tries are geometric, given a chance to quit that has the law Beta(α, 1 - α)."""
        shape = max(float(self.alpha), 1e-300), max(float(1 - self.alpha), 1e-300)

        def tries_of(count: int) -> Floats:
            return waits(rng.beta(*shape, count), rng, count)

        return Thinner.of(past).draw(past, rng, limit, tries_of, MOST_TRIES - 1)

    def patience(self, rng: Rng, count: int) -> Ints:
        quit_by = 1 - np.cumprod(1 - float(self.alpha) / np.arange(1, MOST_TRIES))
        return 1 + np.searchsorted(quit_by, rng.random(count), side="right")

    def chance(self, log_mass: float) -> float:
        return math.exp(float(self.alpha) * log_mass)
