"""Any learner as a `Player`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from copy import deepcopy
from itertools import accumulate

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.labels import Codebook
from online_nn.core.points import Floats, Label, Point
from online_nn.learners.base import AnyLearner, Listener, Player, Shortcuts
from online_nn.learners.capped import RunningCapped
from online_nn.learners.running import RunningKNN
from online_nn.spaces import Space

_COINS = 2**32 - 1


def new_player(
    learner: AnyLearner, space: Space, seed: np.random.SeedSequence, regression: bool = False
) -> Player:
    """From `learner.start(space, seed)`, or else from a copy, so that runs share nothing."""
    if isinstance(learner, type):
        raise InputError(f"A learner is an object, not a class: write {learner.__name__}().")
    fresh = learner.start(space, seed) if hasattr(learner, "start") else deepcopy(learner)
    if isinstance(fresh, RunningKNN):
        return fresh
    if hasattr(fresh, "learn") and hasattr(fresh, "predict"):
        return Plain(fresh, regression)
    if hasattr(fresh, "learn") and hasattr(fresh, "chances"):
        return Randomized(fresh, regression, seed)
    if hasattr(fresh, "learn_one"):
        raise InputError("This looks like a River model: wrap it in online_nn.river.Rival.")
    raise InputError(f"A learner needs predict(x) and learn(x, y); {learner!r:.60} lacks them.")


class Plain:
    """Plays a learner through `predict` and `learn`."""

    columns: tuple[str, ...] = ("prediction",)
    shortcuts: Shortcuts | None = None

    def __init__(self, learner: AnyLearner, regression: bool) -> None:
        self.learner, self.codes = learner, Codebook(regression)
        self.neighbor, self.outcome = -1, np.empty(0)

    @property
    def size(self) -> int:
        return int(getattr(self.learner, "size", -1))

    def predict_code(self, point: Point) -> float:
        return self.codes.encode(self.learner.predict(point))

    def guess(self, point: Point) -> float:
        code = self._scored_code(point)
        self.neighbor = getattr(self.learner, "neighbor", -1)
        return code

    _scored_code = predict_code

    def chances(self, point: Point) -> dict[Label, float]:
        return {self.learner.predict(point): 1.0}

    def learn_code(self, point: Point, code: float) -> None:
        self.learner.learn(point, self.codes.decode(code))

    def memo(self, point: Point) -> Floats | None:
        return None

    def learn_late(self, point: Point, code: float, memo: Floats | None) -> None:
        self.learn_code(point, code)

    def tell_expiries(self, listener: Listener) -> bool:
        if tells := isinstance(self.learner, RunningCapped):
            self.learner.listener = listener
        return tells


class Randomized(Plain):
    """Plays a learner by its `chances(x)`. A process may see those, but not this round's coin."""

    def __init__(self, learner: AnyLearner, regression: bool, seed: np.random.SeedSequence) -> None:
        super().__init__(learner, regression)
        # Not the learner's own seed, from which it could foresee the coins.
        coins = np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, _COINS))
        self._coins = np.random.default_rng(coins)

    def chances(self, point: Point) -> dict[Label, float]:
        given = self.learner.chances(point)
        chances = {y: float(p) for y, p in given.items()} if isinstance(given, Mapping) else {}
        if not math.isclose(sum(chances.values()), 1, abs_tol=1e-6) or min(chances.values()) < 0:
            raise InputError(
                "chances(x) must give a dict of labels whose chances add up to 1, "
                f"not {given!r:.60}."
            )
        return chances

    def predict_code(self, point: Point) -> float:
        chances = self.chances(point)
        return self.codes.encode(max(chances, key=chances.__getitem__))

    def _scored_code(self, point: Point) -> float:
        chances = self.chances(point)
        ends = list(accumulate(chances.values()))
        coin = self._coins.random() * ends[-1]
        return self.codes.encode(
            next(y for y, end in zip(chances, ends, strict=True) if coin < end)
        )
