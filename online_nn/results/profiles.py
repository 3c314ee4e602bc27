"""The loss by something of each round's nearest neighbor, over a run of any length."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from online_nn.core.points import Array, Floats, Ints
from online_nn.results.shapes import Group

_FEWEST_ROUNDS = 20
_AGES = np.outer(10 ** np.arange(16), [1, 3]).ravel()
_DROPPED_BITS = 46  # Of a float's 52, which leaves 64 bins to each doubling.


class Bins(NamedTuple):
    of: Callable[[Array], Ints]
    start: Callable[[int], float]


AGE = Bins(lambda ages: np.searchsorted(_AGES, ages, "right") - 1, _AGES.item)
DISTANCE = Bins(
    lambda distances: np.abs(distances).view(np.int64) >> _DROPPED_BITS,
    lambda number: np.int64(number << _DROPPED_BITS).view(float).item(),
)


class Profile:
    def __init__(self, bins: Bins) -> None:
        self._bins = bins
        self._sums: dict[int, Floats] = {}
        """By bin, its rounds and their loss."""

    def add(self, values: Array, loss: Array) -> None:
        bins = self._bins.of(values)
        rounds, losses = np.bincount(bins), np.bincount(bins, loss)
        for number in np.flatnonzero(rounds).tolist():
            sums = self._sums.setdefault(number, np.zeros(2))
            sums += rounds[number], losses[number]

    def groups(self, share: float) -> list[Group]:
        """Bins are joined until they hold about this share of the rounds."""
        total = sum(sums[0] for sums in self._sums.values())
        enough = max(share * total, _FEWEST_ROUNDS)
        starts: list[int] = []
        joined: list[Floats] = []
        for number in sorted(self._sums):
            if not joined or (joined[-1][0] >= enough and total >= enough / 2):
                starts.append(number)
                joined.append(np.zeros(2))
            joined[-1] += self._sums[number]
            total -= self._sums[number][0]
        return [
            Group(least=self._bins.start(number), rounds=int(rounds), loss=float(loss / rounds))
            for number, (rounds, loss) in zip(starts, joined, strict=True)
        ]
