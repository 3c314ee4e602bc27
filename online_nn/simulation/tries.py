"""The candidates that an adversary passed over. A trace does not keep them, but a seed does."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from online_nn.core.description import is_shipped
from online_nn.core.points import Floats, Tape
from online_nn.processes.base import Move, Rng
from online_nn.processes.past import Past
from online_nn.processes.patience import Patient
from online_nn.simulation.games import Trial, played_game
from online_nn.simulation.parts import Parts
from online_nn.simulation.trace import Trace


class Tries(NamedTuple):
    passed: Floats
    """In order. The point that was played came next."""
    allowed: int


def tries_of(trace: Trace, rows: Collection[int]) -> dict[int, Tries]:
    """Play the run again, and keep the tries of these rows.

    There are none where a run samples their outcome directly, or cannot be played again: a user's
    own parts may do anything, and a rematch's points were aimed at another learner.
    """
    process, target, last = trace.process, trace.target, max(rows, default=0)
    shipped = all(is_shipped(type(part)) for part in (process, target, trace.learner, trace.space))
    if not (isinstance(process, Patient) and target and shipped and last):
        return {}
    parts = Parts(process, target, trace.learner, trace.space)
    game = played_game(parts, last, Trial(trace.seed, trace.trial))
    drawn: dict[int, Floats] = {}

    def draw(past: Past, rng: Rng, limit: int) -> Move:
        move = process.draw(past, rng, limit)
        if isinstance(move, Tape):
            ends = np.append(0, move.patience.cumsum())
            for row in rows:
                if 0 <= (i := row - past.round) < len(move.patience):
                    drawn[row] = move.candidates.x[ends[i] : ends[i + 1]].copy()
        return move

    game.source.draw = draw
    if not np.array_equal(game.play().points, trace.points[: last + 1]):
        return {}
    return {
        row: Tries(x[: (x == trace.points[row]).reshape(len(x), -1).all(axis=1).argmax()], len(x))
        for row, x in drawn.items()
    }
