"""The closed forms of a setting: its process's own, and those for i.i.d. points."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Literal

from online_nn import targets
from online_nn.catalog.kinds import KINDS
from online_nn.core.errors import unknown
from online_nn.core.facts import Prediction, Verdict
from online_nn.learners import ThresholdERM
from online_nn.learners.hedge import regret_bound
from online_nn.neighbors.norms import Euclidean
from online_nn.processes.setting import HALF, Domination, Setting
from online_nn.processes.threshold_laws import HALF_A_LOG, SHRINKAGE, at_the_middle, threshold_rate
from online_nn.spaces import Cube
from online_nn.theory.asking import asking_predictions
from online_nn.theory.pac import mistake_bound
from online_nn.theory.rates import ceiling, exponent

SURFACE = {2: 2 / math.pi, 3: 0.41547}
"""By dimension d: i.i.d. mistakes tend to this times the boundary's area times N^(1 - 1/d)."""
_QUANTITIES = ("mistakes", "late_rate", "per_log", "exponent", "excess_exponent", "regret")
FAT_CANTOR = 3.616
"""Mistakes on the fat Cantor set, over √N."""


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


def bayes_risk(s: Setting) -> float | None:
    """The lowest error that any learner can have, where the noise is the same everywhere."""
    noise = float(s.target.noise)
    if s.target.smoothness() is not None and s.regression:
        return noise * noise
    if s.target.flips is None or s.regression:
        return None
    return 1 - max(1 - noise, noise / (len(s.target.classes) - 1))


def predictions(s: Setting, found: Verdict, steps: int) -> list[Prediction]:
    if s.blind or s.on_the_edge or not steps:
        return []
    if s.learner.rule == "asking":
        return list(asking_predictions(s, steps))
    own = s.closed_forms(steps)
    means = ["squared_error", "excess_risk", *KINDS["statistic"]]
    known = [*_QUANTITIES, *means, *(f"late_{name}" for name in means)]
    if odd := [form.quantity for form in own if form.quantity not in known]:
        raise unknown("quantity in closed_forms", odd[0], known)
    own += _regret(s, steps)
    if s.noisy:
        return [*own, *_limits(s), *_rates(s, found)]
    closed = [*own, *_threshold(s, steps), *_fat_cantor(s, steps), *_surfaces(s, steps)]
    return [*closed, *ceiling(s, steps), *exponent(s)]


def _regret(s: Setting, steps: int) -> Iterator[Prediction]:
    cells, cube = s.learner.thresholds, isinstance(s.space, Cube) and not s.space.gap
    if cells and cube and s.within(Domination.UNIFORM) and (rate := s.rate):
        bound = regret_bound(cells, steps, rate(1 / cells))
        if bound < steps:
            yield Prediction("regret", bound, "mean at most", "√(2N·ln K), and the fullest cell")


def _threshold(s: Setting, steps: int) -> Iterator[Prediction]:
    if s.threshold is None:
        return
    if s.iid and s.threshold_erm:
        bound = mistake_bound(ThresholdERM(), steps)
        yield Prediction("mistakes", bound, "mean at most", "H_(N+1) - 1")
    if not (s.from_nu and s.fixed_k == 1):
        return
    keeps, rows = s.learner.keeps, s.learner.capacity or 0
    if keeps == "all":
        yield at_the_middle(steps) if s.threshold == HALF else HALF_A_LOG
    elif keeps == "mistakes":
        yield Prediction("per_log", 1 / SHRINKAGE, "asymptotic", f"ln N/{SHRINKAGE}")
    elif keeps and s.threshold == HALF and 0 < rows <= steps // 2:
        formula = f"1/(2(m+1)) + 2^-(m+1) for m = {rows:,} rows"
        yield Prediction("late_rate", threshold_rate(rows), "on average", formula)


def _fat_cantor(s: Setting, steps: int) -> Iterator[Prediction]:
    plain = s.line and s.from_nu and s.nearest_neighbor_rule
    if plain and type(s.target) is targets.FatCantor and 4**s.target.depth > 1000 * steps:
        yield Prediction("mistakes", FAT_CANTOR * steps**0.5, "asymptotic", f"{FAT_CANTOR}·√N")


def _surfaces(s: Setting, steps: int) -> Iterator[Prediction]:
    target, space, dim = s.target, s.space, s.space.coordinates
    if not (s.from_nu and s.nearest_neighbor_rule and s.whole_cube and s.two_labels):
        return
    assert isinstance(space, Cube)
    round_balls = isinstance(space.rho.norm, Euclidean) and len(set(space.weights or [1])) == 1
    if dim not in SURFACE or not round_balls:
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


def _limits(s: Setting) -> Iterator[Prediction]:
    """Where the risk goes under noise. Beside other processes, where it would go if i.i.d."""
    k, noise = s.fixed_k, float(s.target.noise)
    if not (s.full_memory and s.vectors and (k == 1 or s.learner.uniform_votes)):
        return
    # At an atom the same rows vote forever, so that a fixed k has a random limit.
    if (k and getattr(s.process, "atoms", 0)) or not (k or s.k_exponent is not None):
        return
    kind: Literal["asymptotic", "if i.i.d."] = "asymptotic" if s.iid_in_the_end else "if i.i.d."
    if s.target.smoothness() is not None and s.stays_inside:
        value, formula = (1 + 1 / k, "noise²·(1 + 1/k)") if k else (1, "the Bayes risk, noise²")
        yield Prediction("late_squared_error", noise * noise * value, kind, formula)
    if s.target.flips is None or s.regression:
        return
    stray = noise / (len(s.target.classes) - 1)
    if not k:
        yield Prediction("late_rate", bayes_risk(s) or 0, kind, "the Bayes risk")
    elif k == 1:
        yield Prediction(
            "late_rate", 1 - (1 - noise) ** 2 - noise * stray, kind, "Cover and Hart's limit"
        )
    elif len(s.target.classes) == 2 and k <= 10_000 and 0 < noise < 1:
        yield Prediction("late_rate", cover_hart(noise, k), kind, "Cover and Hart's limit")


def _rates(s: Setting, found: Verdict) -> Iterator[Prediction]:
    """A vote's squared error is of order 1/k + (k/n)^(2γ/d), for a target of Hölder exponent γ."""
    target, smooth, power = s.target, s.target.smoothness(), Fraction(1)
    if not (found.status == "consistent" and s.k_exponent and s.from_nu and s.whole_cube):
        return
    if not s.full_memory:
        return
    if type(target) is targets.Tsybakov and not s.pure_noise:
        smooth, power = min(1 / target.beta, Fraction(1)), (target.beta + 1) / 2
    if smooth is None:
        return
    dim = s.space.coordinates - len(s.ignored)
    fall = power * min(s.k_exponent, 2 * smooth * (1 - s.k_exponent) / dim)
    formula = "the regression rate" if s.regression else "the Tsybakov rate"
    yield Prediction("excess_exponent", max(1 - float(fall), 0.0), "asymptotic bound", formula)
