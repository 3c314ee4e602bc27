"""How often 1-NN errs against a threshold on the line."""

import math

from online_nn.core.facts import Prediction

SHRINKAGE = 1.126
"""By how much ln ν(E) falls, on average, with each mistake."""
HALF_A_LOG = Prediction("per_log", 0.5, "asymptotic", "(ln N)/2")
_EULER = 0.5772156649015329


def harmonic(n: int) -> float:
    """H_n = 1 + 1/2 + … + 1/n."""
    if n < 1000:
        return math.fsum(1 / i for i in range(1, n + 1))
    return math.log(n) + _EULER + 1 / (2 * n) - 1 / (12 * n * n)


def threshold_rate(rows: int) -> float:
    """The chance that 1-NN on this many uniform rows errs against the threshold 1/2."""
    return 1 / (2 * (rows + 1)) + 0.5 ** (rows + 1)


def threshold_mistakes(steps: int) -> float:
    """The sum of `threshold_rate` over the rounds."""
    return harmonic(steps + 1) / 2 - 0.5 ** (steps + 1)


def at_the_middle(steps: int) -> Prediction:
    return Prediction("mistakes", threshold_mistakes(steps), "on average", "H_(N+1)/2 - 2^-(N+1)")
