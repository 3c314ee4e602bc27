"""Setting up a game: checking what it is given, and choosing how much of the past it keeps."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from fractions import Fraction
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.limits import bytes_of_rows, check_depth, check_memory, fits
from online_nn.core.parameters import checked, whole
from online_nn.core.points import NEVER, Floats
from online_nn.learners.base import AnyLearner, facts_of
from online_nn.learners.players import new_player
from online_nn.processes.base import as_process
from online_nn.simulation.late_referee import LateReferee
from online_nn.simulation.loop import Game
from online_nn.simulation.parts import Parts
from online_nn.simulation.played import Played
from online_nn.simulation.referee import Referee, Watch
from online_nn.simulation.replayed import Replayed, Rows
from online_nn.simulation.roster import Roster
from online_nn.simulation.sheet import LEARNER, Extent, Heading, Sheet
from online_nn.simulation.statistic import Statistic
from online_nn.simulation.timing import Timing
from online_nn.spaces import Space, VectorSpace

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
    features: Sequence[str] = (),
) -> Game[Replayed]:
    """With the scale, if one is asked for, fitted to the first rows.

    Where labels come by the clock, the first part must have all the rows.
    """
    ahead = list(islice(parts, timing.by_the_clock))
    arrivals = timing.arrivals(ahead[0].part(0, min(rows, len(ahead[0].labels)))) if ahead else None
    if timing.scale == "standard":
        while sum(len(part.labels) for part in ahead) < timing.first and (
            part := next(parts, None)
        ):
            ahead.append(part)
        if ahead and isinstance(space, VectorSpace):
            prefix = np.concatenate([part.points.x[: timing.warmup] for part in ahead])
            weights = _standardized(prefix[: timing.warmup], space, timing.fill_gaps)
            space = space.replace(weights=weights)
    heading = Heading(space, learner, first=timing.first, delay=timing.lag, features=features)
    if arrivals:
        first = max(timing.first, int(np.searchsorted(arrivals.known, 1)))
        heading, trial = (
            heading._replace(first=first, delay=0, arrivals=arrivals),
            trial._replace(whole=True),
        )
    return replayed_game(heading, chain(ahead, parts), rows, trial)


def _standardized(prefix: Floats, space: VectorSpace, filled: bool) -> tuple[Fraction, ...]:
    """Scaling is a weight in the metric, so points keep their values and ties stay ties.

    A category is left as it is, and so is a feature that is constant in the prefix.
    """
    if filled:  # The zeros before a feature's first value are no measurements.
        begun = np.logical_or.accumulate(prefix != 0)
        prefix = np.where(begun, prefix, prefix[begun.argmax(axis=0), np.arange(space.dim)])
    size, varies = np.abs(prefix).max(axis=0).clip(1e-290), np.ptp(prefix, axis=0) > 0
    varies[np.array(space.categories or (), int) - 1] = False
    deviation = np.where(varies, (prefix / size).std(axis=0) * size, 1)
    return tuple(map(Fraction, np.array(space.weights or 1, float) / deviation.clip(1e-290)))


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
    sheet = Sheet(heading, extent, player.codes, roster)
    if heading.lateness:
        return LateReferee(player, sheet, trial.watch)
    if player.shortcuts and sheet.is_whole:
        player.shortcuts.share(sheet.points, sheet.label)
    return Referee(player, sheet, trial.watch)
