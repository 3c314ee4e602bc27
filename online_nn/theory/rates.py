"""How fast mistakes can grow under any process of a given rate."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from online_nn.core.facts import Prediction
from online_nn.processes.setting import Domination, Rate, Setting

_DELTAS = [10.0**-power for power in (1, 2, 3, 4, 6, 8, 12, 20, 40, 80, 160, 300)]
_STEPS = (10**6, 10**9, 10**12, 10**15)


def ceiling(s: Setting, steps: int) -> Iterator[Prediction]:
    """On a threshold, each mistake but the first at least halves the gap between the innermost
    points. That gap is below g with chance at most (N + 1)·g/σ."""
    if s.threshold and s.nearest_neighbor_rule and (sigma := s.sigma) and not s.from_nu:
        most = math.log2((steps + 1) / sigma) + 2.45
        formula = f"log₂((N+1)/σ) + 2.45, the ceiling for any process with σ = {sigma:.3g}"
        yield Prediction("mistakes", most, "mean at most", formula)


def boundary_dimension(s: Setting) -> float | None:
    """Among the coordinates that the metric sees."""
    if s.space.dimension is None or s.blind or (s.ignored and not s.cube):
        return None
    return s.target.boundary_dimension(s.space.dimension - len(s.ignored))


def exponent(s: Setting) -> Iterator[Prediction]:
    """About r^-b mutually labeling balls cover the points of margin r, and each costs k mistakes.
    The other points have measure r^(d-b), and get N·ε of that. The best r balances the two."""
    settles = s.fixed_k and s.learner.keeps in ("all", "mistakes") and s.noiseless_classes
    if not (settles and s.within(Domination.ERGODIC) and (rate := s.rate)):
        return
    b, alpha, slack = boundary_dimension(s), _power(rate), _slack_exponent(s)
    if b is None or alpha is None or slack is None or s.one_label:
        return
    d = (s.space.dimension or 0) - len(s.ignored)
    if not 0 <= b < d:
        return
    value = b / (b + alpha * (d - b))
    form = "b/d" if alpha == 1 else f"b/(b + α(d - b)) at α = {alpha:.3g}"
    formula = f"{form}, for a boundary of dimension b = {b:.4g} in d = {d}"
    if slack > value:
        value, formula = slack, "the rounds that the process may spend freely"
    yield Prediction("exponent", value, "asymptotic bound", formula)


def _slopes(function: Callable[[float], float], points: Sequence[float]) -> list[float]:
    """On log axes. There are none unless they settle, as a power's do and a logarithm's do not."""
    logs = [(math.log(x), math.log(y)) for x in points if 0 < (y := function(x)) < 1]
    slopes = [round((one[1] - next[1]) / (one[0] - next[0]), 9) for one, next in pairwise(logs)]
    return slopes if len(slopes) > 1 and math.isclose(slopes[-2], slopes[-1], rel_tol=1e-3) else []


def _power(rate: Rate) -> float | None:
    """The α for which ε(δ) is at most of order δ^α."""
    least = min(_slopes(rate, _DELTAS), default=0)
    return min(least, 1) if least > 0 else None


def _slack_exponent(s: Setting) -> float | None:
    """That of N·slack(N), the rounds by which a set may exceed its rate."""
    if s.within(Domination.UNIFORM):
        return 0
    declared = s.process.slack

    def slack(steps: float) -> float:
        value = declared(int(steps)) if callable(declared) else declared
        return 1 if value is None else value

    if slack(_STEPS[-1]) == 0:
        return 0
    fall = max(_slopes(slack, _STEPS), default=0)
    return 1 + fall if fall < 0 else None
