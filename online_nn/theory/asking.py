"""What the margin guarantees to a learner that answers only within R of a row, and else asks."""

from __future__ import annotations

import math
from collections.abc import Iterator

from online_nn.core.facts import Prediction, Verdict
from online_nn.processes.setting import Domination, Setting
from online_nn.spaces import Cube
from online_nn.targets import Separated, Threshold

_MARGIN = "the margin"


def _copies_a_true_label(s: Setting) -> bool:
    plain = s.learner.k == 1 and s.learner.equal_costs and s.learner.task == "classification"
    return plain and s.noiseless_classes


def _first_axis(s: Setting) -> float:
    """Two points that differ by t in x₁ are at least this times t apart; 0 if that is not known."""
    if not (isinstance(s.space, Cube) and s.cube and s.stays_inside) or s.space.categories:
        return 0
    return (s.space.weights or [1])[0]  # type: ignore[return-value]


def _never_wrong(s: Setting) -> bool:
    if not (_copies_a_true_label(s) and type(s.target) is Separated):
        return False
    return (s.learner.ask_beyond or 0) < s.target.gap * _first_axis(s)


def asking_verdict(s: Setting) -> Verdict:
    radius = f"{float(s.learner.ask_beyond or 0):g}"
    if not _copies_a_true_label(s):
        reason = "No theorem here covers an answer other than the true label of the nearest point."
        return Verdict("unknown", None, reason, ("k = 1, equal costs and noiseless classes",))
    if _never_wrong(s):
        reason = f"The classes are more than {radius} apart, so no answer is ever wrong."
        return Verdict("consistent", _MARGIN, reason)
    reason = (
        f"An answer is right wherever the margin is above {radius}: that is, farther than {radius} "
        "from every other class. Nearer than that it can be wrong, and is never corrected."
    )
    return Verdict("unknown", None, reason, (f"classes that are known to be over {radius} apart",))


def asking_predictions(s: Setting, steps: int) -> Iterator[Prediction]:
    radius, space = float(s.learner.ask_beyond or 0), s.space
    if _never_wrong(s):
        yield Prediction("mistakes", 0, "exact", "the classes are over R apart")
    elif _copies_a_true_label(s) and type(s.target) is Threshold and _first_axis(s) and radius:
        rate = s.rate if s.whole_cube and s.within(Domination.UNIFORM) else None
        if rate and (chance := rate(min(2 * radius / _first_axis(s), 1))) < 1:
            formula = "the chance of a margin of at most R"
            yield Prediction("late_rate", chance, "mean at most", formula)
    if radius and s.learner.keeps == "all" and s.cube and s.stays_inside:
        dim = space.coordinates
        across = float(space.distance((0.0,) * dim, (1.0,) * dim)) / radius * (1 + 1e-12)
        if across < steps and (cells := (math.floor(across) + 1) ** dim) <= steps:
            yield Prediction("asked", cells - 1, "at most", "one row to a cell of diameter R")
