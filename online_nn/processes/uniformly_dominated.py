"""Uniformly dominated processes: given the past, small sets are hit with small chance."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from online_nn.core.facts import Prediction
from online_nn.core.parameters import parameter, parametrized, within
from online_nn.core.points import Ints
from online_nn.processes.base import Rng
from online_nn.processes.patience import Patient
from online_nn.processes.setting import HALF, Domination, Setting
from online_nn.processes.threshold_laws import SHRINKAGE

MOST_TRIES = 10**4


@parametrized
class UniformlyDominated(Patient):
    """The adversary that quits after its j-th miss with chance α/j. ε(δ) = δ^α.

    Where it draws its tries (anywhere but 1-NN against a noiseless threshold on the line), it stops
    at 10⁴ of them, so that ε(δ) ≤ 10⁴·δ as well.
    """

    domination = Domination.UNIFORM

    alpha: Fraction = parameter(0.5, within("(0, 1]"), "α; at 1 the process is i.i.d.")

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
        return min(bound, MOST_TRIES * delta) if dim > 1 else bound

    def patience(self, rng: Rng, count: int) -> Ints:
        quit_by = 1 - np.cumprod(1 - float(self.alpha) / np.arange(1, MOST_TRIES))
        return 1 + np.searchsorted(quit_by, rng.random(count), side="right")

    def chance(self, log_mass: float) -> float:
        return math.exp(float(self.alpha) * log_mass)
