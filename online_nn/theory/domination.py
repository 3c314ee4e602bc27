"""Measuring ε(δ): choose sets on some draws, and score them on others."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
from attrs import evolve, frozen

from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, significance
from online_nn.core.points import Block, Floats, Ints
from online_nn.processes import Domination
from online_nn.processes.setting import Rate
from online_nn.simulation.trace import Trace
from online_nn.spaces import Space
from online_nn.targets import Target
from online_nn.theory import proportions
from online_nn.theory.families import MOST_SAMPLED, TINY, Family, Reference, families, spaced
from online_nn.theory.margins import missing, points_of

DELTAS = (0.1, 0.01, 1e-3, 1e-4, 1e-6, 1e-12)
"""The measures at which ε is estimated."""
ON_MEASURES = 0.2
"""The part of a level that is spent on estimated measures. The rest is spent on shares."""


@frozen
class Finding:
    """How often one set was hit, by draws that had no part in choosing it."""

    set: str
    measure: float
    """At least its measure under ν."""
    share: float
    allowed: float | None
    """The share that the rate allows it, slack included."""
    round: int | None = None
    """The round that was redrawn, if the past was frozen."""
    at_least: float = 0.0
    """A lower confidence bound on the true share. Those of one curve hold all at once."""

    @property
    def refutes(self) -> bool:
        return self.allowed is not None and self.at_least > self.allowed


@frozen
class Curve:
    """What was found of ε(δ). A better set may exist, so these are estimates from below."""

    estimates: dict[float, Finding]
    """For each δ, the set of at most that measure that had looked most crowded."""
    suspects: list[Finding]
    """The sets, of any measure, that had looked furthest above the rate."""
    count: int
    """How many independent draws or trials scored each set."""

    @property
    def findings(self) -> list[Finding]:
        return [*self.estimates.values(), *self.suspects]

    @property
    def witness(self) -> Finding | None:
        """The set that refutes the rate by the most, if any does."""
        refuting = (found for found in self.findings if found.refutes)
        return max(refuting, key=lambda found: found.at_least - (found.allowed or 0), default=None)

    @classmethod
    def of(
        cls, estimates: dict[float, Finding], suspects: list[Finding], count: int, level: float
    ) -> Curve:
        """Add the confidence bounds, with Bonferroni's correction."""
        error = level * (1 - ON_MEASURES) / (len(estimates) + len(suspects))

        def bounded(found: Finding) -> Finding:
            return evolve(found, at_least=float(proportions.lower(found.share, count, error)))

        estimates = {delta: bounded(found) for delta, found in estimates.items()}
        return cls(estimates, list(map(bounded, suspects)), count)


@frozen
class Candidate:
    family: Family
    threshold: float
    measure: float
    promise: float
    """Its share of the draws that it was chosen on."""
    allowed: float | None

    @property
    def appeal(self) -> tuple[float, float]:
        return self.promise, self.measure

    @property
    def excess(self) -> float:
        """How far it looks above the rate, or else above ν."""
        limit = max(self.measure if self.allowed is None else self.allowed, TINY)
        return float(proportions.kl(self.promise, limit)) if self.promise > limit else 0.0

    def finding(self, share: float, round: int | None = None) -> Finding:
        return Finding(self.family.name, self.measure, float(share), self.allowed, round)


def choose(
    offered: Iterable[Family], pilot: Block, allowed: Rate | None
) -> tuple[dict[float, Candidate], Candidate]:
    """The most crowded set for each δ that has one, and the set furthest above the rate."""
    candidates = []
    for family in offered:
        scores = np.sort(family.score(pilot))
        ranks = (len(scores) - 1) * np.array([1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 0.9, 1])
        thresholds = np.unique(np.append(scores[ranks.astype(int)], _widest(family)))
        # The draw that fixed a threshold is no evidence for it.
        shares = (np.searchsorted(scores, thresholds, side="right") - 1).clip(0) / len(scores)
        columns = thresholds.tolist(), family.measure(thresholds).tolist(), shares.tolist()
        candidates += [
            Candidate(family, t, measure, share, allowed(measure) if allowed else None)
            for t, measure, share in zip(*columns, strict=True)
        ]
    small = {delta: [c for c in candidates if c.measure <= delta] for delta in DELTAS}
    best = {delta: max(some, key=lambda c: c.appeal) for delta, some in small.items() if some}
    return best, max(candidates, key=lambda c: c.excess)


def _widest(family: Family) -> Floats:
    """For each δ, the largest threshold whose set has at most that measure."""
    low, high = np.full(len(DELTAS), -700.0), np.full(len(DELTAS), 50.0)
    for _ in range(22):
        middle = (low + high) / 2
        fits = family.measure(np.exp(middle)) <= DELTAS
        low, high = np.where(fits, middle, low), np.where(fits, high, middle)
    return np.exp(low)  # type: ignore[no-any-return]


def shares(candidates: Sequence[Candidate], block: Block) -> Floats:
    scores = {family: family.score(block) for family in {c.family for c in candidates}}
    return np.array([np.mean(scores[c.family] <= c.threshold) for c in candidates])


def time_average(
    space: Space,
    target: Target,
    trials: Iterator[Block],
    pilots: int,
    allowed: Rate | None,
    level: float,
    rng: np.random.Generator,
) -> Curve:
    """The first `pilots` trials choose sets. Each later one gives a single share of each set."""
    seen, pilot = (_pooled(list(islice(trials, n))) for n in (pilots // 2, pilots - pilots // 2))
    reference = Reference(space.draw(rng, 8192), level * ON_MEASURES / MOST_SAMPLED)
    best, suspect = choose(families(space, target, seen, reference), pilot, allowed)
    chosen = [*best.values(), suspect]
    scored = np.array(list(map(partial(shares, chosen), trials)))
    *found, last = map(Candidate.finding, chosen, scored.mean(axis=0))
    return Curve.of(dict(zip(best, found, strict=True)), [last], len(scored), level)


def _pooled(blocks: list[Block]) -> Block:
    parts, exact, start = [spaced(block, 4096) for block in blocks], {}, 0
    for part in parts:
        exact.update({start + row: point for row, point in part.exact.items()})
        start += len(part)
    return Block(np.concatenate([part.x for part in parts]), exact)


def undominated(trace: Trace) -> str | None:
    """Why the bounds on influence and on the neighbors do not speak of this run, or None."""
    if reason := missing(trace):
        return reason
    s = trace.setting
    if not s.within(Domination.UNIFORM):
        return "the process is not declared uniformly dominated under the space's ν"
    if not s.rate:
        return "the process declares no rate"
    return None if s.space.upper_doubling else "the space is not declared upper doubling"


def trials_of(traces: Trace | Iterable[Trace]) -> list[Trace]:
    """Trials of one setting, in each round of which the learner named a neighbor."""
    trials = [traces] if isinstance(traces, Trace) else list(traces)
    if len({(len(trace), trace.first) for trace in trials}) != 1:
        raise InputError("Give one or more trials of one scenario, all of the same length.")
    if any((trace.neighbor[trace.first :] < 0).any() for trace in trials):
        raise InputError("This needs each round's neighbor, and the learner names none.")
    return trials


@frozen
class NeighborDomination:
    """The long-run share of small sets, for the points and for their nearest neighbors."""

    points: Curve
    neighbors: Curve
    order: dict[float, float] | None
    """ε(δ)·ln(1/δ). Some multiple bounds the neighbors' share (Dasgupta and So, Theorem 14)."""
    missing: str | None
    """Why there is no `order`."""


def neighbor_domination(traces: Iterable[Trace], level: float = 0.05) -> NeighborDomination:
    """The domination curve of the nearest-neighbor process, from independent trials.

    A quarter of the trials choose the sets, and the others score them.
    """
    trials, error = trials_of(traces), checked("level", level, significance) / 2
    first, pilots = trials[0], max(len(trials) // 4, 2)
    if len(trials) < 4 or first.target is None:
        raise InputError("A domination curve needs 4 or more independent trials of a process.")

    def curve(rows: Callable[[Trace], Ints]) -> Curve:
        blocks = (points_of(trace).take(rows(trace)[trace.first :]) for trace in trials)
        rng = np.random.default_rng(first.seed)
        return time_average(first.space, first.setting.target, blocks, pilots, None, error, rng)

    reason, rate = undominated(first), first.setting.rate
    order = {d: rate(d) * math.log(1 / d) for d in DELTAS} if rate and not reason else None
    points = curve(lambda trace: np.arange(len(trace)))
    return NeighborDomination(points, curve(lambda trace: trace.neighbor), order, reason)
