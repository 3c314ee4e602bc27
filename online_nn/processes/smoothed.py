"""Smoothed processes: given the past, a set of measure δ is hit with chance at most δ/σ."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.parameters import parameter, parametrized, within
from online_nn.core.points import Floats, Ints
from online_nn.core.thinned import Thinned
from online_nn.processes.base import Process, Rng, cube
from online_nn.processes.past import Past
from online_nn.processes.patience import Patient
from online_nn.processes.setting import Domination
from online_nn.processes.thinning import Thinner

MOST_TRIES = 10**6
_MANY_TRIES = 100
"""With more than these a round, they are thinned; where no sieve helps, with five times as many."""
_IN_VAIN = 2**25


def smooth_rate(delta: float, sigma: Fraction) -> float:
    return float(min(Fraction(delta) / sigma, Fraction(1)))


def tries_for(sigma: Fraction, rng: Rng, count: int) -> Ints:
    """For each of `count` rounds, a number of candidates whose mean is 1/σ."""
    tries, extra = divmod(1 / sigma, 1)
    if tries > MOST_TRIES:
        raise InputError(f"sigma must be at least {1 / MOST_TRIES:g} here, as every try is drawn.")
    return tries + (rng.random(count) < float(extra)) if extra else np.full(count, tries)


@parametrized
class Smoothed(Patient):
    """Draws up to 1/σ random points, and plays the first that the learner would get wrong.

    If 1/σ is not whole, that is its mean. It hits a set of volume δ with chance at most δ/σ.
    """

    domination = Domination.SMOOTHED

    sigma: Fraction = parameter(
        0.1, within("(0, 1]"), "σ: the smaller, the better its aim. At 1 it has none."
    )

    @property
    def from_nu(self) -> bool:
        return type(self) is Smoothed and self.sigma == 1

    def rate(self, delta: float, dim: int = 1) -> float:
        return smooth_rate(delta, self.sigma)

    def patience(self, rng: Rng, count: int) -> Ints:
        return tries_for(self.sigma, rng, count)

    def thins(self, past: Past) -> bool:
        if _MANY_TRIES * self.sigma >= 1:
            return False
        return 5 * _MANY_TRIES * self.sigma < 1 or Thinner.of(past).cells is not None

    def thinned(self, past: Past, rng: Rng, limit: int) -> Thinned:
        if (thinner := Thinner.of(past)).in_vain > _IN_VAIN:
            raise InputError(
                f"One round has drawn {thinner.in_vain:,} tries and found no mistake, and none can "
                "be ruled out unseen here. Use a larger sigma, or the process adversary."
            )
        tries, extra = divmod(min(1 / self.sigma, Fraction(10**300)), 1)

        def tries_of(count: int) -> Floats:
            return np.where(rng.random(count) < float(extra), float(tries + 1), float(tries))

        return thinner.draw(past, rng, limit, tries_of, 2 * _IN_VAIN)

    def chance(self, log_mass: float) -> float:
        if log_mass >= 0:
            return 1.0
        tries, extra = divmod(self.sigma.denominator, self.sigma.numerator)
        # 1 - (1 - ν(E))^tries, where ν(E) may underflow and tries may overflow.
        log_miss = math.log(-math.log1p(-math.exp(log_mass))) if log_mass > -30 else log_mass
        hit = -math.expm1(-math.exp(min(math.log(tries) + log_miss, 10)))
        return hit + (1 - hit) * (extra / self.sigma.numerator) * math.exp(log_mass)


@parametrized
class RandomWalk(Process):
    """Takes a uniform step of at most `step` along each axis, and wraps round the edges.

    Its σ is (2·step)^d.
    """

    domination = Domination.SMOOTHED
    lookback = 0

    step: Fraction = parameter(0.1, within("(0, 0.5]"), "The largest step.")

    def rate(self, delta: float, dim: int = 1) -> float:
        return smooth_rate(delta, (2 * self.step) ** dim)

    def draw(self, past: Past, rng: Rng, limit: int) -> Floats:
        space, step = cube(self, past), float(self.step)
        start = past.state["at"] if past.round else rng.random(space.dim)
        x = (start + rng.uniform(-step, step, (limit, space.dim)).cumsum(axis=0)) % 1
        past.state["at"] = x[-1].copy()
        return space.place(x)
