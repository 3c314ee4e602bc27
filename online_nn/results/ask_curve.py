"""Labels paid for against wrong answers, over several radii of `ask_beyond`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, many
from online_nn.learners import KNN
from online_nn.results.shapes import Asking
from online_nn.simulation.runs import replay
from online_nn.simulation.trace import Trace

if TYPE_CHECKING:
    from online_nn.data.arrays import Tabular


def askers(learner: object, radii: object) -> list[KNN]:
    if not (isinstance(learner, KNN) and learner.task == "classification"):
        raise InputError(
            "Several radii are compared by their wrong answers, so for k-NN on classes."
        )
    listed = checked("radii", radii, many(lambda radius: radius))
    return list(dict.fromkeys(learner.replace(ask_beyond=radius) for radius in listed))


def point(learner: KNN, steps: int, asked: int, wrong: int) -> Asking:
    radius = float(learner.ask_beyond or 0)
    return Asking(radius=radius, asked=asked, answered=steps - asked, wrong=wrong)


def outcome(trace: Trace) -> Asking:
    assert trace.asked is not None
    return point(trace.learner, trace.steps, int(np.count_nonzero(trace.asked)), trace.mistakes)


def ask_curve(
    X: Tabular, y: Tabular, radii: object, learner: KNN | None = None, **options: Any
) -> list[Asking]:
    """Each radius has a replay of its own, as each keeps other rows. `options` are `replay`'s.

    >>> ask_curve([0.0, 0.1, 0.3, 1.0], list("aabb"), [0.15, 0.5])[1]
    {'radius': 0.5, 'asked': 1, 'answered': 2, 'wrong': 1}
    """
    learners = askers(KNN() if learner is None else learner, radii)
    return [outcome(replay(X, y, one, **options)) for one in learners]
