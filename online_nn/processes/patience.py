"""The adversaries of every class, as one construction.

Write E for the set of points that the learner would mispredict right now. The adversary keeps
sampling ν in the hope of hitting E, and its class is set by how many samples it will wait for.
"""

from __future__ import annotations

import math

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.limits import fits
from online_nn.core.points import Ints, Tape
from online_nn.core.thinned import Thinned
from online_nn.processes import bisection, interval
from online_nn.processes.base import Move, Process, Rng
from online_nn.processes.past import Past

TAPE_ROUNDS = 8192


class Patient(Process):
    """Finite patience, the same in law for every round."""

    lookback = 0

    def patience(self, rng: Rng, count: int) -> Ints:
        """The number of tries in each of `count` rounds."""
        raise NotImplementedError

    def chance(self, log_mass: float) -> float:
        """The chance to land in E, given ln ν(E)."""
        raise NotImplementedError

    def thins(self, past: Past) -> bool:
        """Whether `thinned` is the quicker way to the same law."""
        return False

    def thinned(self, past: Past, rng: Rng, limit: int) -> Thinned:
        raise NotImplementedError

    def draw(self, past: Past, rng: Rng, limit: int) -> Move:
        if interval.applies(past):
            return interval.draw(past, rng, limit, self.chance)
        if past.round == 0:
            return past.space.draw(rng, 1)
        if self.thins(past):
            return self.thinned(past, rng, min(limit, TAPE_ROUNDS))
        return fresh_tape(past, rng, self.patience(rng, min(limit, TAPE_ROUNDS)), limit)


def fresh_tape(past: Past, rng: Rng, patience: Ints, limit: int) -> Tape:
    """Candidates from ν, for as many of these rounds as fill a tape."""
    # The round that fills the tape is kept: dropping it would favor short ones.
    patience = patience[: np.searchsorted(patience.cumsum(), min(64 * limit, 2**16)) + 1]
    if not fits(24 * int(patience.sum()) * (past.space.coordinates or 1)):
        raise InputError(
            f"{patience.max():,} tries a round do not fit in memory. Use a less patient "
            "process, or fewer dimensions."
        )
    return Tape(past.space.draw(rng, int(patience.sum())), patience)


class Relentless(Process):
    """Unlimited patience in some rounds, and one try in the others.

    Where no mistake can be found, it plays from ν and logs the round as `gave_up`.
    """

    lookback = bisection.TRIES

    def calm(self, n: int) -> int:
        """How many rounds from n on have one try; 0 if round n has unlimited patience."""
        raise NotImplementedError

    def draw(self, past: Past, rng: Rng, limit: int) -> Move:
        calm = min(self.calm(past.round) if past.round else 1, limit)
        if interval.applies(past):
            return interval.draw(past, rng, calm or 1, math.exp if calm else None)
        return past.space.draw(rng, calm) if calm else bisection.draw(past, rng)
