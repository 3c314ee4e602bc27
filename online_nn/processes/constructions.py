"""Two ways to write a process that is smoothed whatever it does."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from operator import index

import numpy as np
from numpy.typing import ArrayLike

from online_nn.core.errors import InputError
from online_nn.core.parameters import parameter, parametrized, within
from online_nn.core.points import Array, Floats
from online_nn.processes.base import Move, Process, Rng, cube
from online_nn.processes.past import Past
from online_nn.processes.setting import Domination
from online_nn.processes.smoothed import smooth_rate, tries_for

_NARROWEST = 1e-12


@parametrized
class Smooth(Process):
    """Its density is at most 1/σ in every round."""

    domination = Domination.SMOOTHED

    sigma: Fraction = parameter(0.1, within("(0, 1]"), "σ, as for `smoothed`.")

    def rate(self, delta: float, dim: int = 1) -> float:
        return smooth_rate(delta, self.sigma)


class Chooser(Smooth):
    """Plays any one of 1/σ candidates from ν. A subclass defines `choose`."""

    def choose(self, past: Past, candidates: Array) -> int:
        """The index of the candidate to play."""
        raise InputError("A Chooser needs the method choose(past, candidates).")

    def draw(self, past: Past, rng: Rng, limit: int) -> Move:
        candidates = past.space.draw(rng, tries_for(self.sigma, rng, 1).item())
        if not past.round:
            return candidates.part(0, 1)
        given = self.choose(past, past.space.block(candidates).x.copy())
        try:
            return candidates.point(range(len(candidates))[index(given)])
        except (TypeError, IndexError):
            raise InputError(
                f"choose must give the index of one of {len(candidates):,} candidates, not "
                f"{given!r:.60}."
            ) from None


class Aimer(Smooth):
    """Hits a set of its choice as often as σ allows. A subclass defines `aim`.

    A set of measure σ or more is hit for sure. Inside a smaller one the density is 1/σ, and the
    chance that is left is spread over the whole cube.
    """

    def aim(self, past: Past) -> Sequence[tuple[ArrayLike, ArrayLike]]:
        """Boxes that do not overlap, each as its lowest and its highest corner."""
        raise InputError("An Aimer needs the method aim(past).")

    def draw(self, past: Past, rng: Rng, limit: int) -> Move:
        space, sigma = cube(self, past), float(self.sigma)
        if space.gap:
            raise InputError("An Aimer plays in a cube with no gap.")
        low, high = _boxes(self.aim(past) if past.round else (), space.dim)
        ends = (high - low).prod(axis=1).cumsum()
        measure, x = float(ends[-1]) if len(ends) else 0.0, rng.random(space.dim)
        # With this chance c, the density in the set is c/measure + 1 - c = 1/σ.
        if measure < sigma and rng.random() * sigma * (1 - measure) >= (1 - sigma) * measure:
            return x
        box = np.searchsorted(ends[:-1], rng.random() * measure, side="right")
        return low[box] + x * (high[box] - low[box])


def _boxes(given: Sequence[tuple[ArrayLike, ArrayLike]], dim: int) -> tuple[Floats, Floats]:
    """Their parts inside the cube. One that is too thin for floats to fill is left out."""
    try:
        corners = np.array(given, float).reshape(len(given), 2, dim)
    except (TypeError, ValueError):
        raise InputError(
            f"aim must list boxes as (low, high), with {dim} coordinates each, not {given!r:.60}."
        ) from None
    if not (corners[:, 0] <= corners[:, 1]).all():
        raise InputError(f"A box's low corner must not exceed its high one: {given!r:.80}.")
    corners = corners.clip(0, 1)
    low, high = corners[(corners[:, 1] - corners[:, 0]).min(axis=1) > _NARROWEST].transpose(1, 0, 2)
    meets = (np.maximum(low[:, None], low) < np.minimum(high[:, None], high)).all(axis=2)
    if np.count_nonzero(meets) > len(low):
        raise InputError("The boxes of aim overlap, which would double the density. Part them.")
    return low, high
