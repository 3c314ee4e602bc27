"""Setting up a game: checking what it is given, and choosing how much of the past it keeps."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

import numpy as np
from attrs import frozen

from online_nn.core.errors import InputError
from online_nn.core.limits import bytes_of_rows, check_depth, check_memory, fits
from online_nn.core.parameters import checked, one_of, parameter, whole
from online_nn.core.points import NEVER, Floats
from online_nn.core.text import counted
from online_nn.learners.base import AnyLearner, facts_of
from online_nn.learners.players import new_player
from online_nn.processes.base import as_process
from online_nn.simulation.loop import Game
from online_nn.simulation.parts import Parts
from online_nn.simulation.played import Played
from online_nn.simulation.referee import Referee, Watch
from online_nn.simulation.replayed import Replayed, Rows
from online_nn.simulation.roster import Roster
from online_nn.simulation.sheet import LEARNER, Extent, Heading, Sheet
from online_nn.simulation.statistic import Statistic
from online_nn.spaces import Space, VectorSpace

WARMUP = 100
MOST_STEPS = 10**15
CHUNK_CELLS, FEWEST_CHUNK_ROWS = 2**19, 1024
"""A chunk has about that many numbers, and at least that many rows."""
_LOOKBACK = 1024  # For a process that declares none.


class Trial(NamedTuple):
    """Which trial a game is, and what is wanted of it."""

    seed: int = 0
    number: int = 0
    statistics: Sequence[Statistic] = ()
    watch: Watch | None = None
    whole: bool = True
    """Whether every row is to be kept. If not, a long run of a bounded learner goes in chunks."""


@frozen
class Timing:
    """When the rows of a recorded stream are scored."""

    scale: str = parameter("none", one_of("scale", "none", "standard"), "How features are scaled.")
    warmup: int = WARMUP
    delay: int = parameter(0, whole(0), "For how many further rounds a label is withheld.")
    horizon: int = parameter(0, whole(0), "How many rows ahead the label is.")

    @property
    def lag(self) -> int:
        """A label from H rows ahead is only known then."""
        return self.delay + max(self.horizon - 1, 0)

    @property
    def first(self) -> int:
        warmup = checked("warmup", self.warmup, whole(2)) if self.scale == "standard" else 0
        return max(self.lag + 1, warmup)

    def check(self, pairs: int, rows: int) -> None:
        if pairs <= self.first:
            raise InputError(
                f"There is nothing to score: the stream has {counted(rows, 'row')}, and needs over "
                f"{self.first + self.horizon:,} (one to start, and any delay, horizon and warm-up)."
            )


def played_game(parts: Parts, steps: int, trial: Trial) -> Game[Played]:
    steps = checked("steps", steps, whole(1, MOST_STEPS))
    process, target, facts = as_process(parts.process), parts.target, facts_of(parts.learner)
    if target.task == "regression" and facts.task not in (None, target.task):
        raise InputError('The target is real-valued, so the learner needs task = "regression".')
    if isinstance(parts.process, type) or not callable(process.draw):
        given = f"{parts.process!r:.60}"
        raise InputError(f"A process is an object with draw(past, rng, limit), not {given}.")
    check_depth(process.deep_rounds(steps))
    needs_all = process.lookback is None and fits(bytes_of_rows(steps, parts.space.coordinates))
    heading = Heading(parts.space, parts.learner, parts.process, target)
    behind = _LOOKBACK if process.lookback is None else process.lookback
    referee = _referee(heading, steps + 1, behind, trial._replace(whole=trial.whole or needs_all))
    return Game(Played(parts, referee), referee)


def replayed_game(
    heading: Heading, parts: Iterable[Rows], rows: int, trial: Trial
) -> Game[Replayed]:
    """`rows` is the most that will be played, and `NEVER` if there is no telling."""
    referee = _referee(heading, rows, heading.delay, trial)
    return Game(Replayed(parts, referee), referee)


def recorded_game(
    parts: Iterator[Rows],
    rows: int,
    learner: AnyLearner,
    space: Space,
    timing: Timing,
    trial: Trial,
) -> Game[Replayed]:
    """With the scale, if one is asked for, fitted to the first rows."""
    ahead: list[Rows] = []
    if timing.scale == "standard":
        while sum(len(labels) for _, labels in ahead) < timing.first and (
            part := next(parts, None)
        ):
            ahead.append(part)
    if ahead and isinstance(space, VectorSpace):
        prefix = np.concatenate([points.x[: timing.warmup] for points, _ in ahead])
        space = space.replace(weights=_standardized(prefix[: timing.warmup], space.weights))
    heading = Heading(space, learner, first=timing.first, delay=timing.lag)
    return replayed_game(heading, chain(ahead, parts), rows, trial)


def _standardized(prefix: Floats, weights: Sequence[Fraction] | None) -> tuple[Fraction, ...]:
    """Scaling is a weight in the metric, so points keep their values and ties stay ties.

    A feature that is constant in the prefix is left as it is.
    """
    size = np.abs(prefix).max(axis=0).clip(1e-290)
    deviation = np.where(np.ptp(prefix, axis=0) > 0, (prefix / size).std(axis=0) * size, 1)
    return tuple(map(Fraction, np.array(weights or 1, float) / deviation.clip(1e-290)))


def _referee(heading: Heading, rows: int, behind: int, trial: Trial) -> Referee:
    heading = heading._replace(
        seed=checked("seed", trial.seed, whole(0, 2**63 - 1)),
        trial=checked("trial", trial.number, whole(0, 2**63 - 1)),
        statistics=list(map(deepcopy, trial.statistics)),  # So that trials share no state.
    )
    facts, dim = facts_of(heading.learner), heading.space.coordinates
    regression = (facts.task or (heading.target and heading.target.task)) == "regression"
    player = new_player(heading.learner, heading.space, heading.seed_of(LEARNER), regression)
    # A cut takes time for each row that is held, so a chunk is no shorter than the memory.
    chunk = max(CHUNK_CELLS // (dim + 2), FEWEST_CHUNK_ROWS, facts.capacity or 0, 2 * heading.first)
    in_chunks = rows == NEVER or (facts.forgets and not trial.whole and rows > 2 * chunk)
    check_memory(2 * chunk + behind if in_chunks else rows, dim, len(player.columns), facts.forgets)
    extent = Extent(rows, chunk if in_chunks else None, behind)
    roster = Roster(player, heading.delay, facts, chunk if in_chunks else rows)
    return Referee(player, Sheet(heading, extent, player.codes, roster), trial.watch)
