"""Learners that toss a coin. A process may see their chances, and never this round's coin."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np

from online_nn.errors import InputError
from online_nn.points import Point


def is_randomized(learner: object) -> bool:
    return hasattr(learner, "chances") and not hasattr(learner, "predict")


class Randomized:
    """Plays a learner that has `chances(x)` in place of `predict(x)`."""

    def __init__(self, learner: Any, seed: np.random.SeedSequence) -> None:
        self._learner, self.learn = learner, learner.learn
        # Not the learner's own seed, from which it could foresee the coins.
        coins = np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, 2**32 - 1))
        self._coins = np.random.default_rng(coins)

    @property
    def neighbor(self) -> int:
        return int(getattr(self._learner, "neighbor", -1))

    @property
    def size(self) -> int:
        return int(getattr(self._learner, "size", -1))

    def chances(self, x: Point) -> dict[Any, float]:
        given = self._learner.chances(x)
        chances = {y: float(p) for y, p in given.items()} if isinstance(given, Mapping) else {}
        if not (
            math.isclose(sum(chances.values()), 1, abs_tol=1e-6) and min(chances.values()) >= 0
        ):
            raise InputError(
                "chances(x) must give a dict of labels whose chances add up to 1, "
                f"not {given!r:.60}."
            )
        return chances

    def predict(self, x: Point) -> Any:
        """The likeliest label; of several, the first."""
        chances = self.chances(x)
        return max(chances, key=chances.__getitem__)

    def toss(self, x: Point) -> Any:
        """The prediction that is scored."""
        chances = self.chances(x)
        ends = list(accumulate(chances.values()))
        coin = self._coins.random() * ends[-1]
        return next(label for label, end in zip(chances, ends, strict=True) if coin < end)
