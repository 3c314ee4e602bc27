"""A regression's squared error, split into bias and variance over independent trials."""

from __future__ import annotations

from functools import partial

import numpy as np
from attrs import evolve, frozen

from online_nn.catalog.scenario import Scenario
from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, whole
from online_nn.core.points import Floats, Number, Point
from online_nn.learners import KNN
from online_nn.learners.base import AnyLearner, Player
from online_nn.processes.base import AnyProcess
from online_nn.simulation.referee import Referee
from online_nn.spaces import Space
from online_nn.targets import AnyTarget

PROBES = 200
_SPARE_TRIAL = 2**32


@frozen(eq=False)
class BiasVariance:
    """The learner after its last round, at fixed probe points. Arrays have an entry for each k."""

    k: tuple[str, ...]
    """Empty for a learner that has no k, whose arrays have one entry."""
    squared_bias: Floats
    variance: Floats
    noise: float
    """The variance of a label about the target. Add it for the error against a fresh label."""
    trials: int

    @property
    def error(self) -> Floats:
        """The mean squared distance from the target."""
        return self.squared_bias + self.variance

    def to_table(self) -> Table:
        return {
            "k": list(self.k),
            "squared_bias": self.squared_bias.tolist(),
            "variance": self.variance.tolist(),
            "noise": self.noise,
            "trials": self.trials,
        }

    def __str__(self) -> str:
        parts = zip(self.k or [""], self.squared_bias, self.variance, self.error, strict=True)
        lines = [
            (f"k = {k}: " if len(self.k) > 1 else "")
            + f"bias² {b:.3g} + variance {v:.3g} = {error:.3g}"
            for k, b, v, error in parts
        ]
        return "\n".join([*lines, f"after the last round; label noise adds {self.noise:.3g}"])


class Prober:
    """Asks the final learner of each of a regression's trials about the same points.

    Those are the first rows of a trial of their own, so they follow an i.i.d. process's law.
    """

    def __init__(self, scenario: Scenario) -> None:
        if not self.applies(scenario):
            raise InputError(
                "Bias and variance need a real-valued target, such as Linear, and 2 or more trials."
            )
        self._scenario = scenario
        steps = min(PROBES - 1, getattr(scenario.process, "steps", None) or PROBES)
        probes = evolve(scenario, steps=steps, statistics=()).trace(_SPARE_TRIAL)
        self._points = [probes.point(row) for row in range(len(probes))]
        self._truth = probes.label if probes.truth is None else probes.truth
        self._count = 0
        self._mean: Number = 0.0
        self._scatter: Number = 0.0

    @staticmethod
    def applies(scenario: Scenario) -> bool:
        return scenario.trials > 1 and getattr(scenario.target, "task", None) == "regression"

    def ask(self, referee: Referee) -> None:
        errors = (
            np.array([_answers(referee.player, x) for x in self._points]) - self._truth[:, None]
        )
        # Welford's update, which does not cancel when the bias dwarfs the variance.
        step, self._count = errors - self._mean, self._count + 1
        self._mean = self._mean + step / self._count
        self._scatter = self._scatter + step * (errors - self._mean)

    def split(self) -> BiasVariance | None:
        """Of the trials so far, once there are two."""
        if (count := self._count) < 2:
            return None
        error = (self._mean**2 + self._scatter / count).mean(axis=0)
        # The unbiased variance, since a mean of few trials would pass its own scatter off as bias.
        variance = np.minimum(self._scatter.mean(axis=0) / (count - 1), error)
        assert self._scenario.target
        learner, noise = self._scenario.learner, float(self._scenario.target.noise) ** 2
        ks = tuple(map(str, learner.ks)) if isinstance(learner, KNN) else ()
        return BiasVariance(ks, error - variance, variance, noise, count)


def _answers(player: Player, x: Point) -> list[float]:
    """One for each k."""
    answer = player.predict_code(x)
    count = sum(name.startswith("k.") for name in player.columns)
    return list(player.outcome[:count]) if count else [answer]


def bias_variance(
    process: AnyProcess,
    target: AnyTarget,
    learner: AnyLearner = None,
    *,
    steps: int,
    trials: int = 30,
    seed: int = 0,
    space: Space | None = None,
) -> BiasVariance:
    """Split the error after `steps` rounds. A list of k gives the whole curve, from one search."""
    learner = KNN(task="regression") if learner is None else learner
    trials = checked("trials", trials, whole(2))
    scenario = Scenario(process, target, learner, space, None, steps, trials, seed)
    prober = Prober(scenario)
    for trial in range(trials):
        game = scenario.game(trial, whole=False)
        game.play(at_end=partial(prober.ask, game.referee))
    split = prober.split()
    assert split
    return split
