"""The part of the cube where k-NN may still be wrong, as equal cells.

Where k rows are nearer than any other class, every voter has the true label. With full memory and
no noise that stays so. The points with a given row nearer than any other class are an intersection
of half-spaces, so a cell is dropped for good once the same k rows serve all its corners.
"""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np

from online_nn.core.points import Bools, Floats
from online_nn.processes.base import Rng
from online_nn.processes.past import Past
from online_nn.spaces import Cube

_MOST_DIMENSIONS, _MOST_CELLS, _AT_ONCE = 4, 2**22, 2**15


def applies(past: Past) -> bool:
    space, learner = past.space, past.learner_facts
    votes = learner.rule == "k-NN" and isinstance(learner.k, int) and learner.equal_costs
    keeps = (
        votes and learner.keeps == "all" and learner.task == past.target.task == "classification"
    )
    if not (keeps and type(space) is Cube and space.normed) or past.target.noisy:
        return False
    if space.metric != "euclidean" or space.dim > _MOST_DIMENSIONS or not space.rho.least_stretch:
        return False
    return past.target.clearance(np.zeros((1, space.dim))) is not None


class Sieve(NamedTuple):
    """The cells lie in the whole cube, from which `Cube.place` carries them into the space."""

    centers: Floats
    sides: Floats

    @classmethod
    def whole(cls, dim: int) -> Sieve:
        """In two halves, so that no cell lies across the cube's gap."""
        return cls(np.full((1, dim), 0.5), np.ones(dim)).halved(0)

    @property
    def mass(self) -> float:
        return len(self.centers) * float(self.sides.prod())

    def halved(self, axis: int) -> Sieve:
        step = np.eye(len(self.sides))[axis] * self.sides / 4
        # Halves stay side by side, so that searches from them share the cache.
        centers = np.stack([self.centers - step, self.centers + step], axis=1)
        return Sieve(centers.reshape(-1, len(step)), self.sides - 2 * step)

    def sample(self, space: Cube, rng: Rng, count: int) -> Floats:
        x = rng.random((count, len(self.sides)))
        if len(self.centers):
            x *= self.sides
            x += (
                self.centers.take(rng.integers(len(self.centers), size=count), axis=0)
                - self.sides / 2
            )
        return space.place(x)

    def sifted(self, past: Past, space: Cube, room: float) -> Sieve:
        """Halved and sifted for as long as there is room for the cells."""
        sieve = self
        while len(sieve.centers):
            parts = np.split(sieve.centers, range(_AT_ONCE, len(sieve.centers), _AT_ONCE))
            kept = [part[~_are_safe(part, sieve.sides, past, space)] for part in parts]
            sieve = Sieve(np.concatenate(kept), sieve.sides)
            if 2 * len(sieve.centers) > min(room, _MOST_CELLS) or sieve.sides.max() < 1e-12:
                break
            sieve = sieve.halved(int(sieve.sides.argmax()))
        return sieve


def _are_safe(centers: Floats, sides: Floats, past: Past, space: Cube) -> Bools:
    x, k, rho = space.place(centers.copy()), past.learner_facts.k, space.rho
    assert isinstance(k, int)
    safe, voters = np.zeros(len(x), bool), past.voters(x, k)
    if voters is None:
        return safe
    cells, squares = np.arange(len(x)), (rho.factors / rho.least_stretch) ** 2
    for signs in product((-0.5, 0.5), repeat=space.dim):
        corners = x.take(cells, axis=0) + sides * signs
        margin = past.target.clearance(corners)
        assert margin is not None
        gaps = voters.take(cells, axis=0) - corners[:, None]
        reach = np.sqrt(np.einsum("ijk,ijk,k->ij", gaps, gaps, squares).max(axis=1))
        cells = cells[reach + 1e-12 < margin]
    safe[cells] = True
    return safe
