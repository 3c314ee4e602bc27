"""A smoothed adversary that thinks of later rounds.

Every point teaches the learner something. So the planner spends its spare chances far from the
boundary, where they teach nothing, or right beside it, where they push the error to the other side.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from online_nn.core.parameters import parameter, parametrized, whole
from online_nn.core.points import Block, Floats, Ints, Number, Tape, rounding
from online_nn.processes import interval
from online_nn.processes.base import Move, Rng
from online_nn.processes.constructions import Smooth
from online_nn.processes.past import Past
from online_nn.processes.patience import TAPE_ROUNDS, fresh_tape
from online_nn.processes.smoothed import tries_for
from online_nn.targets import Threshold

# Both were tuned by simulation, on the threshold and on the disc at 10,000 rounds.
STRIP = 1.2
"""The width of the strip that it aims at, over √(width of the error·σ/rounds left)."""
BAND = 0.35
"""How near the boundary a point must be to be planted, over the spacing of all the run's tries."""


class _Piece(NamedTuple):
    """An interval, from the end that the planner likes best. It is hit with chance length/σ."""

    best: Number
    worst: Number

    @property
    def length(self) -> Number:
        return abs(self.worst - self.best)

    def cut(self, length: Number) -> _Piece:
        step = min(length, self.length)
        return _Piece(self.best, self.best + (step if self.worst > self.best else -step))


@parametrized
class Planner(Smooth):
    """Aims no better than `smoothed`, but plans ahead, for more mistakes in the end.

    Against a threshold on the line, it plants points ever closer on one side, and aims at the outer
    edge of the error on the other, so that a mistake does little more than halve the gap. Elsewhere
    it has 1/σ tries. It plays a wrong one; or else one that all but touches the boundary; or else
    the farthest from it. Under noise, or without a target's `clearance`, it is `smoothed`.
    """

    lookback = 0

    horizon: int | None = parameter(
        None,
        whole(1, 10**15),
        "The round that it plans for, doubled once it is past; by default the run's last.",
    )

    def draw(self, past: Past, rng: Rng, limit: int) -> Move:
        if not past.round:
            return past.space.draw(rng, 1)
        if interval.applies(past):
            return self._on_the_line(past, rng, limit)
        tape = fresh_tape(past, rng, tries_for(self.sigma, rng, min(limit, TAPE_ROUNDS)), limit)
        x = tape.candidates.x
        # Under noise, a point anywhere may leave a wrong label behind for later rounds.
        plans = past.space.coordinates and not past.target.noisy
        if plans and (margin := past.target.clearance(x)) is not None:
            last = tape.patience.cumsum() - 1
            spare = self._spares(past, margin, tape)
            x[last], x[spare] = x[spare], x[last]
        return tape

    def _end(self, past: Past) -> int:
        end = self.horizon or past.steps
        while end < past.round:
            end *= 2
        return end

    def _spares(self, past: Past, margin: Floats, tape: Tape) -> Ints:
        """For each round, the candidate to play if none is wrong."""
        appeal = margin
        if past.learner_facts.nearest_neighbor_rule:
            spacing = float(self.sigma / self._end(past)) ** (
                1 / (past.space.dimension or past.dim)
            )
            appeal = np.where(margin < BAND * spacing, 1e3 - margin, margin)
        starts = tape.patience.cumsum() - tape.patience
        best = np.fmax.reduceat(appeal, starts).repeat(tape.patience)
        leaders = np.flatnonzero(~(appeal < best))
        return np.asarray(leaders[np.searchsorted(leaders, starts)])

    def _on_the_line(self, past: Past, rng: Rng, limit: int) -> Block:
        """The rounds up to the next that lands between the two innermost points."""
        from gmpy2 import mpq

        assert isinstance(past.target, Threshold)
        c, sigma, left = mpq(past.target.c), mpq(self.sigma), self._end(past) + 1 - past.round
        below, above = interval.bracket_of(past, c)
        pieces = list(_pieces(c, below, above, sigma, left))
        ends = np.cumsum([float(piece.length / sigma) for piece in pieces])
        # The plan holds for a while: it changes slowly with the rounds that are left.
        limit = min(limit, max(left // 8, 1))
        wait = interval.waiting_time(float(ends[-1]) if pieces else 0, limit, rng)
        x = interval.outside(float(below or 0), float(1 if above is None else above), wait, rng)
        if wait == limit:
            return interval.played(past, x, None, c, below, above)
        piece = pieces[np.searchsorted(ends[:-1], rng.random() * ends[-1], side="right")]
        point = interval.between(min(piece), max(piece), rng)
        return interval.played(past, x, point, c, below, above)


def _pieces(c: Number, below: Number, above: Number, sigma: Number, left: int) -> Iterator[_Piece]:
    """Where it plays between the innermost points. What is left of σ goes outside them."""
    low, high = 0 if below is None else below, 1 if above is None else above
    if above is None or (below is not None and c - low < high - c):
        near, far, edge = low, high, high if above is None else (low + high) / 2
    else:
        near, far, edge = high, low, low if below is None else (low + high) / 2
    error, room = _Piece(edge, c), sigma
    share = STRIP * float(rounding().sqrt(sigma / (left * error.length))) if error.length else 0
    strip = error.cut(error.length * type(c)(min(max(share, math.ulp(0)), 1)))
    if abs(near - c) * left > 3 * sigma:  # There is still time to plant a closer point.
        strip = strip.cut(sigma / 2)
    wanted = [strip, _Piece(c, near), _Piece(strip.worst, c), _Piece(far, edge)]
    for rank, piece in enumerate(wanted):
        # The last two only if the outside is too small for the rest.
        spare = 1 - (high - low) if rank >= 2 else 0
        if room > spare and piece.length:
            yield (piece := piece.cut(room - spare))
            room -= piece.length
