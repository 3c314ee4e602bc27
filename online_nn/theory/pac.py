"""What the empirical risk minimizers promise on i.i.d. rows, whatever their law."""

from __future__ import annotations

import math

from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, whole, within
from online_nn.learners import FiniteERM, RectangleERM, ThresholdERM


def _sides(learner: object, dim: int) -> int:
    """How many sides of its region the learner fits."""
    if not isinstance(learner, ThresholdERM | RectangleERM):
        raise InputError(
            f"PAC bounds are for ThresholdERM, RectangleERM and FiniteERM, not {learner!r:.60}."
        )
    return 2 * int(checked("dim", dim, whole(1))) if isinstance(learner, RectangleERM) else 1


def risk_bound(
    learner: object, rows: int, delta: float = 0.05, *, dim: int = 1, realizable: bool = True
) -> float:
    """After this many rows the risk is at most this, with probability 1 - δ.

    `realizable` says that some hypothesis gives every label. Without it, the bound is on the risk
    above the best hypothesis's.

    >>> round(risk_bound(ThresholdERM(), 1000, delta=0.05), 5)
    0.003
    """
    n = checked("rows", rows, whole(1))
    delta = float(checked("delta", delta, within("(0, 1)")))
    if isinstance(learner, FiniteERM):
        # A union over the class: of surviving with a risk above ε, or of Hoeffding's bound.
        count = len(learner.targets)
        if realizable:
            return min(math.log(count / delta) / n, 1)
        return min(math.sqrt(2 * math.log(2 * count / delta) / n), 1)
    sides = _sides(learner, dim)
    if realizable:
        # A risk above ε needs a strip of mass ε/sides along some side that no row fell in.
        return min(sides * math.log(sides / delta) / n, 1)
    if sides > 1:
        raise InputError("RectangleERM has no bound unless some box gives every label.")
    # With rows ordered by label and then by x₁, a threshold errs on an interval. So the
    # Dvoretzky-Kiefer-Wolfowitz bound enters twice for each of two hypotheses.
    return min(4 * math.sqrt(math.log(2 / delta) / (2 * n)), 1)


def mistake_bound(learner: object, steps: int, *, dim: int = 1) -> float:
    """A bound on E[M_N] when some hypothesis gives every label.

    Round n errs only if its row is one of those, among n + 1, that hold up a side. A finite class
    loses a hypothesis with each mistake, so its bound holds for every sequence.
    """
    from scipy.special import digamma

    steps = checked("steps", steps, whole(1))
    if isinstance(learner, FiniteERM):
        return float(min(len(learner.targets) - 1, steps))
    return float(min(_sides(learner, dim) * (digamma(steps + 2) - digamma(2)), steps))
