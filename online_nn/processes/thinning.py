"""Finite patience, drawn only as far as it is used and only where a mistake may lie."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from attrs import define

from online_nn.core.points import Block, Floats
from online_nn.core.thinned import CANDIDATE, DRAWN, ROUND, Thinned
from online_nn.processes import sieve
from online_nn.processes.base import Rng
from online_nn.processes.past import Past
from online_nn.processes.sieve import Sieve
from online_nn.spaces import Cube

_FEWEST, _MOST_NUMBERS = 64, 2**17
_SIFTING, _ROOM = 8, 4
"""The cells are sifted once each has had the first number of candidates, and may then grow to one
for every second number. That keeps sifting to a share of the work."""


def waits(chance: float | Floats, rng: Rng, count: int) -> Floats:
    """Geometric numbers of tries up to a success, as floats, since they may be vast."""
    with np.errstate(all="ignore"):
        tries = np.log1p(-rng.random(count)) / np.log1p(-np.asarray(chance, float))
    return np.asarray(np.floor(np.nan_to_num(tries, nan=1e300).clip(0, 1e300)) + 1)


@define
class Thinner:
    """What one trial carries from tape to tape."""

    cells: Sieve | None
    tape: Thinned | None = None
    drawn: int = 0
    """Since the cells were sifted."""

    @classmethod
    def of(cls, past: Past) -> Thinner:
        if "thinner" not in past.state:
            past.state["thinner"] = cls(Sieve.whole(past.dim) if sieve.applies(past) else None)
        found: Thinner = past.state["thinner"]
        return found

    @property
    def in_vain(self) -> int:
        """The candidates that an unfinished round has taken."""
        return int(self.tape.cursor[DRAWN]) if self.tape else 0

    def draw(
        self, past: Past, rng: Rng, limit: int, tries_of: Callable[[int], Floats], most: int
    ) -> Thinned:
        last, space = self.tape, past.space
        rounds, taken = last.cursor[[ROUND, CANDIDATE]].tolist() if last else (1, 1)
        self.drawn += taken
        # Tapes are short while the learner is young, as the cells then soon grow out of date.
        limit, each = min(limit, past.round // 4 + 1), taken / max(rounds, 1 / 2)
        size = int(
            min(max(1.1 * each * limit, _FEWEST), _MOST_NUMBERS / (space.coordinates or 256) + 1)
        )
        tries = tries_of(min(limit, size))
        if self.cells is None:
            candidates, mass = space.draw(rng, size + len(tries)), 1.0
        else:
            assert isinstance(space, Cube)
            if self.drawn > _SIFTING * len(self.cells.centers):
                self.cells, self.drawn = self.cells.sifted(past, space, self.drawn / _ROOM), 0
            pool, mass = self.cells.sample(space, rng, size), self.cells.mass
            candidates = Block(np.vstack([pool, space.sample(rng, len(tries))]))
        tape = Thinned(
            candidates, waits(mass, rng, size) if mass else np.full(size, np.inf), tries, most
        )
        if last and self.in_vain:  # Beginning it afresh would give that round more tries.
            tape.tries[0], tape.cursor[DRAWN] = last.tries[rounds], self.in_vain
        self.tape = tape
        return tape
