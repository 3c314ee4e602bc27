"""The closed forms that apply to a setting, to be shown beside what a run measured."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Literal

from attrs import frozen

from online_nn import processes, targets
from online_nn.theory.hypotheses import HALF, Setting
from online_nn.theory.pac import mistake_bound
from online_nn.theory.verdict import Verdict

SURFACE = {2: 2 / math.pi, 3: 0.41547}
"""By dimension d: i.i.d. mistakes tend to this times the boundary's area times N^(1 - 1/d)."""
FAT_CANTOR = 3.616
"""Mistakes on the fat Cantor set, over √N."""
SHRINKAGE = 1.126
"""By how much ln ν(E) falls, on average, with each mistake against a threshold."""


@frozen
class Prediction:
    quantity: Literal["mistakes", "per_log", "late_rate", "late_squared_error", "excess_exponent"]
    value: float
    kind: Literal[
        "exact",
        "on average",
        "asymptotic",
        "at least",
        "asymptotic bound",
        "mean at most",
        "if i.i.d.",
    ]
    formula: str


def harmonic(n: int) -> float:
    """H_n = 1 + 1/2 + … + 1/n."""
    if n < 1000:
        return math.fsum(1 / i for i in range(1, n + 1))
    return math.log(n) + 0.5772156649015329 + 1 / (2 * n) - 1 / (12 * n * n)


def threshold_rate(rows: int) -> float:
    """The chance that 1-NN on this many uniform rows errs against the threshold 1/2."""
    return 1 / (2 * (rows + 1)) + 0.5 ** (rows + 1)


def threshold_mistakes(steps: int) -> float:
    """The sum of `threshold_rate` over the rounds."""
    return harmonic(steps + 1) / 2 - 0.5 ** (steps + 1)


def surface_mistakes(dim: int, area: float, steps: int) -> float:
    return SURFACE[dim] * area * math.pow(steps, 1 - 1 / dim)


def cover_hart(noise: float, k: int = 1) -> float:
    """The limit of k-NN's mistake rate when each of two labels is flipped with chance `noise`."""

    def chance(flipped: int) -> float:
        ways = math.lgamma(k + 1) - math.lgamma(flipped + 1) - math.lgamma(k - flipped + 1)
        return math.exp(ways + flipped * math.log(noise) + (k - flipped) * math.log1p(-noise))

    # A tied vote goes to the nearest neighbor, which is a flipped one half of the time.
    misled = sum(chance(j) / (1 + (2 * j == k)) for j in range((k + 1) // 2, k + 1))
    return noise + (1 - 2 * noise) * misled


def predictions(s: Setting, found: Verdict, steps: int) -> list[Prediction]:
    if s.blind or s.on_the_edge or not steps:
        return []
    if s.noisy:
        return [*_limits(s, found), *_rates(s, found)]
    return [*_attacks(s, found, steps), *_on_the_line(s, steps), *_surfaces(s, steps)]


def _attacks(s: Setting, found: Verdict, steps: int) -> Iterator[Prediction]:
    process = type(s.process)
    if found.status != "inconsistent":
        return
    if process is processes.WorstCase or (process is processes.Adversary and s.line):
        yield Prediction("mistakes", steps, "exact", "N")
    elif process is processes.Blanchard:
        yield Prediction("late_rate", 1, "asymptotic", "Blanchard, 2022")


def _on_the_line(s: Setting, steps: int) -> Iterator[Prediction]:
    process, target, rule = type(s.process), type(s.target), s.nearest_neighbor_rule
    if not s.line:
        return
    if target is targets.FatCantor and s.from_nu and rule and 4**s.target.depth > 1000 * steps:
        yield Prediction("mistakes", FAT_CANTOR * steps**0.5, "asymptotic", f"{FAT_CANTOR}·√N")
    if target is not targets.Threshold or not s.two_labels:
        return
    middle = s.target.c == HALF
    if rule and middle and (s.from_nu or process is processes.RandomWidth):
        yield Prediction(
            "mistakes", threshold_mistakes(steps), "on average", "H_(N+1)/2 - 2^-(N+1)"
        )
    elif rule and (s.from_nu or process is processes.Sticky):
        yield Prediction("per_log", 0.5, "asymptotic", "(ln N)/2")
    elif rule and process is processes.UniformlyDominated and not s.flips:
        slope = 1 / (SHRINKAGE * max(float(s.process.alpha), 1e-300))
        if s.process.alpha <= HALF and slope < steps / 1000:
            yield Prediction("per_log", slope, "asymptotic", f"ln N/({SHRINKAGE}·α)")
    elif rule and process is processes.Budgeted and not s.flips:
        yield Prediction("mistakes", math.isqrt(steps), "at least", "⌊√N⌋")
    elif s.iid and s.threshold_erm:
        yield Prediction("mistakes", mistake_bound(s.learner, steps), "mean at most", "H_(N+1) - 1")
    elif s.from_nu and s.fixed_k == 1:
        if s.learner.keep == "mistakes":
            yield Prediction("per_log", 1 / SHRINKAGE, "asymptotic", f"ln N/{SHRINKAGE}")
        elif middle and (rows := s.learner.capacity) <= steps // 2:
            formula = f"1/(2(m+1)) + 2^-(m+1) for m = {rows:,} rows"
            yield Prediction("late_rate", threshold_rate(rows), "on average", formula)


def _surfaces(s: Setting, steps: int) -> Iterator[Prediction]:
    if not (s.from_nu and s.nearest_neighbor_rule and s.whole_cube and s.two_labels):
        return
    target, dim = s.target, s.space.dim
    if dim not in SURFACE or s.space.metric != "euclidean" or len(set(s.space.weights or [1])) > 1:
        return
    if type(target) is targets.Threshold:
        area = 1.0
    elif type(target) is targets.Ball and all(
        target.radius < c < 1 - target.radius for c in target.constants(dim)[0]
    ):
        area = 2 * math.pi * float(target.radius) * (2 * float(target.radius)) ** (dim - 2)
    else:
        return
    formula = "(2/π)·perimeter·√N" if dim == 2 else f"{SURFACE[3]}·area·N^(2/3)"
    yield Prediction("mistakes", surface_mistakes(dim, area, steps), "asymptotic", formula)


def _limits(s: Setting, found: Verdict) -> Iterator[Prediction]:
    """Where the risk goes under noise. Beside other processes, where it would go if i.i.d."""
    k, noise = s.fixed_k, float(s.target.noise)
    if type(s.process) is processes.NoiseSorter and found.status == "inconsistent":
        yield Prediction("late_rate", 1 - noise, "asymptotic", "1 - noise")
    if not (s.full_memory and s.vectors and (k == 1 or s.learner.weights == "uniform")):
        return
    # At an atom the same rows vote forever, so that a fixed k has a random limit.
    if (k and getattr(s.process, "atoms", 0)) or not (k or s.k_exponent is not None):
        return
    kind: Literal["asymptotic", "if i.i.d."] = "asymptotic" if s.iid else "if i.i.d."
    if type(s.target) in (targets.Linear, targets.Holder) and s.stays_inside:
        value, formula = (1 + 1 / k, "noise²·(1 + 1/k)") if k else (1, "the Bayes risk, noise²")
        yield Prediction("late_squared_error", noise * noise * value, kind, formula)
    if s.flips is None or s.regression:
        return
    stray = noise / (len(s.target.classes) - 1)
    if not k:
        yield Prediction("late_rate", 1 - max(1 - noise, stray), kind, "the Bayes risk")
    elif k == 1:
        yield Prediction(
            "late_rate", 1 - (1 - noise) ** 2 - noise * stray, kind, "Cover and Hart's limit"
        )
    elif len(s.target.classes) == 2 and k <= 10_000 and 0 < noise < 1:
        yield Prediction("late_rate", cover_hart(noise, k), kind, "Cover and Hart's limit")


def _rates(s: Setting, found: Verdict) -> Iterator[Prediction]:
    """A vote's squared error is of order 1/k + (k/n)^(2γ/d), for a target of Hölder exponent γ."""
    target, smooth, power = s.target, getattr(s.target, "exponent", 1), Fraction(1)
    if not (found.status == "consistent" and s.k_exponent and s.from_nu and s.whole_cube):
        return
    if type(target) is targets.Tsybakov and not s.pure_noise:
        smooth, power = min(1 / target.beta, Fraction(1)), (target.beta + 1) / 2
    elif type(target) not in (targets.Linear, targets.Holder):
        return
    dim = s.space.dim - len(s.ignored)
    fall = power * min(s.k_exponent, 2 * smooth * (1 - s.k_exponent) / dim)
    formula = "the regression rate" if s.regression else "the Tsybakov rate"
    yield Prediction("excess_exponent", max(1 - float(fall), 0.0), "asymptotic bound", formula)
