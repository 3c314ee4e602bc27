"""A second learner on the stream of a finished run."""

from __future__ import annotations

from attrs import evolve

from online_nn.core.errors import InputError
from online_nn.learners.base import AnyLearner, facts_of
from online_nn.simulation.games import Trial, replayed_game
from online_nn.simulation.replayed import Rows
from online_nn.simulation.runs import trace_of
from online_nn.simulation.sheet import Heading
from online_nn.simulation.trace import Trace
from online_nn.spaces import Space


def rematch(trace: Trace, learner: AnyLearner, space: Space | None = None) -> Trace:
    """Give a learner the trace's exact points and revealed labels. `space` may change the metric.

    An adaptive process is not asked again: its points were aimed at the first learner.

    >>> import online_nn as nn
    >>> first = nn.Scenario.open("worst-case", {"steps": 19}).trace()
    >>> rematch(first, nn.KNN(window=1))
    <Trace: 19 mistakes in 19 rounds>
    """
    space = space or trace.space
    if space is None or space.coordinates != getattr(trace.space, "coordinates", None):
        raise InputError(
            "A second learner needs the first one's space; only the metric may change."
        )
    if facts_of(learner).task not in (None, trace.task):
        raise InputError(f'The second learner needs task = "{trace.task}", as the first had.')
    heading = Heading(space, learner, first=trace.first, delay=trace.delay, arrivals=trace.arrivals)
    rows, trial = [Rows(trace.block, trace.label, trace.time)], Trial(trace.seed, trace.trial)
    second = trace_of(replayed_game(heading, rows, len(trace), trial))
    kept = "process", "target", "truth", "partial", "features"
    return evolve(second, **{name: getattr(trace, name) for name in kept})
