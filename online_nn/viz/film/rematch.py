"""A second learner on the stream of a finished run."""

from __future__ import annotations

from typing import Any

from attrs import evolve

from online_nn.errors import InputError
from online_nn.loop import Game
from online_nn.points import Block
from online_nn.spaces import Space
from online_nn.trace import Trace


def rematch(trace: Trace, learner: Any, space: Space | None = None) -> Trace:
    """Give a learner the trace's exact points and revealed labels. `space` may change the metric.

    An adaptive process is not asked again: its points were aimed at the first learner.

    >>> import online_nn as nn
    >>> first = nn.Scenario.open("worst-case", {"steps": 19}).trace()
    >>> rematch(first, nn.KNN(window=1))
    <Trace: 19 mistakes in 19 rounds>
    """
    space = space or trace.space
    if space is None or getattr(space, "dim", None) != getattr(trace.space, "dim", None):
        raise InputError(
            "A second learner needs the first one's space; only the metric may change."
        )
    if getattr(learner, "task", trace.task) != trace.task:
        raise InputError(f'The second learner needs task = "{trace.task}", as the first had.')
    game = Game(None, None, learner, space, len(trace), trace.seed, trace.trial, trace.delay)
    game.reveal(Block(trace.points, trace.exact), trace.label)
    game.settled()
    kept = {name: getattr(trace, name) for name in ("process", "target", "truth", "partial")}
    return evolve(game.trace(trace.first), **kept)
