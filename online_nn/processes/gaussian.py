"""Classical smoothed analysis: the adversary aims, and its hand shakes."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from online_nn.core.parameters import parameter, parametrized, within
from online_nn.core.points import Block, Floats
from online_nn.processes.base import Move, Process, Rng, cube
from online_nn.processes.past import Past
from online_nn.processes.setting import Domination
from online_nn.spaces import Cube

_ROUNDS, _DRAWS, _HALVINGS = 512, 4, 36
_CELLS = 2**20


@parametrized
class Gaussian(Process):
    """Aims at a point where the learner is wrong, but its hand shakes by Gaussian noise.

    To find one, it tries a few random points, and then bisects between two labels. σ is one over
    the noise's largest density: about (2.5·deviation)^d.
    """

    domination = Domination.SMOOTHED
    lookback = 0

    deviation: Fraction = parameter(0.05, within("[1e-9, inf)"), "Of the noise, along each axis.")

    def peak(self) -> float:
        """The largest density of the wrapped noise along one axis. Each series is quick there."""
        s, turns = min(float(self.deviation), 10), np.arange(-8, 9)
        if s < 0.4:
            return float(np.exp(-((turns / s) ** 2) / 2).sum() / (s * math.sqrt(2 * math.pi)))
        return float(np.exp(-2 * (math.pi * s * turns) ** 2).sum())

    def rate(self, delta: float, dim: int = 1) -> float:
        return math.exp(min(math.log(delta) + dim * math.log(self.peak()), 0)) if delta else 0.0

    def draw(self, past: Past, rng: Rng, limit: int) -> Move:
        space, state = cube(self, past), past.state
        if not past.round:
            return space.sample(rng, 1)
        if not len(state.get("tries", ())):
            rounds = max(min(limit, _ROUNDS, _CELLS // (_HALVINGS * space.dim)), 1)
            state["tries"] = _tries(past, space, rng, rounds)
        tries, state["tries"] = state["tries"][0], state["tries"][1:]
        placed = map(tuple, space.place(tries.copy()).tolist())
        aim = next((i for i, x in enumerate(placed) if past.wrong(x)), -1)
        # Past a deviation of 10, the wrapped noise is uniform to all the digits of a float.
        x = (tries[aim] + rng.normal(0, min(float(self.deviation), 10), space.dim)) % 1
        return space.place(x[None])[0]


def _tries(past: Past, space: Cube, rng: Rng, rounds: int) -> Floats:
    """For each round, the points to try in turn. They depend on the target alone."""

    def labels(x: Floats) -> Floats:
        return past.target.labels(Block(space.place(x.copy())))

    tries = [rng.random((rounds, space.dim)) for _ in range(_DRAWS)]
    pool = rng.random((_ROUNDS, space.dim))
    if crossing := past.target.crossing(space.dim):  # A class may be too small to be drawn.
        b, v = np.array(crossing, float)
        pool[:2] = b + np.outer(rng.uniform(0.5, 1, 2) * (1, -1), v)
    a, in_pool = tries[-1], labels(pool)
    label = labels(a)
    others = label[:, None] != in_pool
    if others.any():
        b = pool[(others * rng.random(others.shape)).argmax(axis=1)]
        for _ in range(_HALVINGS):
            tries.append(middle := (a + b) / 2)
            same = (labels(middle) == label)[:, None]
            a, b = np.where(same, middle, a), np.where(same, b, middle)
    return np.stack(tries, axis=1)
