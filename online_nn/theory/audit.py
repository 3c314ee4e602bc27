"""How adversarial is a stream? An audit can refute a claim. It never proves one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, evolve, frozen

from online_nn.catalog.scenario import Scenario
from online_nn.core.description import Table
from online_nn.core.errors import InputError, unknown
from online_nn.core.parameters import checked, many, significance, whole, within
from online_nn.core.points import Block, Floats, Number
from online_nn.core.text import aligned
from online_nn.learners.base import AnyLearner
from online_nn.processes import Domination
from online_nn.processes.setting import Rate
from online_nn.simulation.games import Trial, played_game
from online_nn.simulation.loop import Game
from online_nn.simulation.parts import resolve
from online_nn.simulation.played import Played
from online_nn.spaces import Space, VectorSpace
from online_nn.targets import AnyTarget
from online_nn.theory.audit_stream import StreamAudit, audit_stream
from online_nn.theory.domination import (
    ON_MEASURES,
    Candidate,
    Curve,
    Finding,
    choose,
    shares,
    time_average,
)
from online_nn.theory.families import MOST_SAMPLED, Reference, families
from online_nn.theory.margins import as_points, points_of

TRIALS, PILOTS, DRAWS = 40, 8, 512
_REDRAWS, _AVERAGES = 3, 4  # Streams of random numbers that no game uses.

Progress = Callable[[float], None]
"""Told what fraction of the work is done."""


@frozen
class Claim:
    """The rate ε(δ) = δ^α/σ."""

    sigma: Number = 1
    alpha: Number = 1

    def __attrs_post_init__(self) -> None:
        for name in ("sigma", "alpha"):
            value = checked(f"The claimed {name}", getattr(self, name), within("[1e-300, 1]"))
            object.__setattr__(self, name, float(value))

    def __call__(self, delta: float) -> float:
        return float(min(delta**self.alpha / self.sigma, 1))

    def __str__(self) -> str:
        power = f"^{self.alpha:g}" if self.alpha != 1 else ""
        return f"ε(δ) = δ{power}" + (f"/{self.sigma:g}" if self.sigma != 1 else "")


@frozen
class Sense:
    """One reading of ε(δ): on time average, or given the past."""

    curve: Curve
    claimed: bool
    """Whether the rate is claimed in this sense. It is tested either way."""
    allowed: Rate | None

    @property
    def result(self) -> str:
        if self.allowed is None:
            return "no rate to test"
        return "refuted" if self.curve.witness else "not refuted"

    def to_dict(self) -> Table:
        witness, allowed = self.curve.witness, self.allowed
        return {
            "result": self.result,
            "claimed": self.claimed,
            "count": self.curve.count,
            "witness": witness and asdict(witness),
            "estimates": [
                {"delta": delta, "epsilon": allowed and allowed(delta)} | asdict(found)
                for delta, found in self.curve.estimates.items()
            ],
            "suspects": [asdict(found) for found in self.curve.suspects],
        }

    def lines(self, title: str, how: str) -> list[str]:
        aside = " (the process does not claim this)" if self.allowed and not self.claimed else ""
        lines = ["", f"{title}: {self.result}{aside}", f"  {how}"]
        if found := self.curve.witness:
            when = f"In round {found.round:,}" if found.round else "Over all rounds"
            lines += [
                f"  {when}: {found.set}, of volume at most {found.measure:.3g},",
                f"  got a share of {found.share:.3g} (at least {found.at_least:.3g}). "
                f"The rate allows {found.allowed:.3g}.",
            ]
        rows = [["δ", "allowed", "measured", "at least", "set"]]
        for delta, found in self.curve.estimates.items():
            allowed = f"{self.allowed(delta):.3g}" if self.allowed else "-"
            where = found.set + (f", round {found.round:,}" if found.round else "")
            least = f"{found.at_least:.3g}" if found.at_least > 1e-99 else "0"
            rows.append(
                [f"{delta:g}", allowed, f"{found.share:.3g}", least, where * (found.share > 0)]
            )
        return lines + aligned(rows, "  ")


@frozen
class ProcessAudit:
    """An honest rate is refuted, in either sense, with chance at most `level`."""

    name: str
    claim: str
    level: float
    steps: int
    seed: int
    slack: float
    rounds: tuple[int, ...]
    """The rounds that were redrawn from a frozen past."""
    time_average: Sense
    given_past: Sense

    @property
    def refuted(self) -> bool:
        """Whether the rate fails in a sense in which it is claimed."""
        return any(s.claimed and s.curve.witness for s in (self.time_average, self.given_past))

    @property
    def result(self) -> str:
        return "refuted" if self.refuted else self.time_average.result

    def to_dict(self) -> Table:
        senses = {name: getattr(self, name).to_dict() for name in ("time_average", "given_past")}
        return {"kind": "process", "result": self.result} | asdict(self, recurse=False) | senses

    def __str__(self) -> str:
        averaged, redrawn = self.time_average, self.given_past
        trials = f"{averaged.curve.count:,} independent trials of {self.steps:,} rounds"
        slack = f", with a slack of {self.slack:.3g}" if self.slack else ""
        if self.slack >= 1 and averaged.allowed:
            slack = ".\n  No finite run refutes a limit. To test one, declare slack(steps) below 1"
        draws = f"{redrawn.curve.count:,} draws from each of {len(self.rounds)} frozen pasts"
        lines = [f"{self.name}: {self.result}", f"  Claim: {self.claim}."]
        if averaged.allowed:
            lines.append("  A rate limits how often the process may hit a set of volume δ.")
            lines.append(f"  The chance of a false alarm is at most {self.level:g}.")
        lines += averaged.lines("On time average", f"{trials}{slack}.")
        lines += redrawn.lines("Given the past", f"{draws}, up to round {self.rounds[-1]:,}.")
        return "\n".join(lines)


def audit(
    subject: Any,
    target: AnyTarget = None,
    learner: AnyLearner = None,
    *,
    space: Space | None = None,
    rate: Rate | None = None,
    level: float = 0.05,
    steps: int | None = None,
    trials: int | None = None,
    draws: int | None = None,
    rounds: Sequence[int] | None = None,
    seed: int | None = None,
    progress: Progress | None = None,
) -> ProcessAudit | StreamAudit:
    """Audit a scenario (or its name or path), a process with a target, or rows X with labels y.

    For a process, `rate` replaces the declared one and is claimed in both senses. `trials` score
    the time averages, and `draws` each of the `rounds` that is redrawn. For a recorded stream,
    `trials` is the number of shuffles. `steps` defaults to as many as take seconds.
    """
    level = checked("level", level, significance)
    steps, trials, draws, seed = (
        None if value is None else checked(name, value, whole(*limits))
        for name, value, *limits in (
            ("steps", steps, 1),
            ("trials", trials, 1, 10**6),
            ("draws", draws, 1, 10**6),
            ("seed", seed, 0, 2**63 - 1),
        )
    )
    if isinstance(subject, str | Path | Scenario):
        if not (target is learner is space is None):
            raise InputError("A scenario has its own target, learner and space. Change them there.")
        scenario, rows = subject if isinstance(subject, Scenario) else Scenario.open(subject), None
    elif target is None:
        raise InputError("Audit a scenario, a process with a target, or rows X with labels y.")
    elif callable(getattr(subject, "draw", subject)):
        name = getattr(subject, "__name__", type(subject).__name__)
        scenario, rows = Scenario(subject, target, learner, space, name=name), None
    else:
        scenario, rows = Scenario(learner=learner, space=space, name="stream"), (subject, target)
    scenario = scenario if seed is None else evolve(scenario, seed=seed)
    report = progress or (lambda done: None)
    if scenario.process is not None:
        return _audit_process(scenario, rate, level, steps, trials, draws or DRAWS, rounds, report)
    if rate or draws or rounds:
        raise InputError(
            "A recorded stream cannot be redrawn, so it takes no rate, draws or rounds."
        )
    return audit_stream(scenario, rows, level, steps, trials, report)


def _audit_process(
    scenario: Scenario,
    rate: Rate | None,
    level: float,
    steps: int | None,
    trials: int | None,
    draws: int,
    rounds: Sequence[int] | None,
    progress: Progress,
) -> ProcessAudit:
    process, trials = scenario.process, trials or max(TRIALS, scenario.trials)
    scenario = evolve(scenario, steps=(steps := steps or _quick_steps(scenario)))
    asked = sorted(set(checked("rounds", rounds, many(whole(1))))) if rounds is not None else []

    parts = resolve(process, scenario.target, scenario.learner, scenario.space)

    def game_until(n: int) -> Game[Played]:
        """Each frozen past is a trial of its own."""
        return played_game(parts, max(n, steps), Trial(scenario.seed, PILOTS + trials + n))

    heading, declared = game_until(max([steps, *asked])).referee.sheet.heading, parts.setting()
    claim, each_round = str(rate) if isinstance(rate, Claim) else "the given rate", True
    if rate is None:
        kind, rate = declared.domination, declared.rate
        if not kind and (name := getattr(process, "domination", None)):
            raise unknown("domination", str(name), list(Domination))
        each_round = kind is None or kind.within(Domination.UNIFORM)
        claim = f"{kind or 'no class'}, {'at its declared rate' if rate else 'with no rate'}"
    slack = getattr(process, "slack", None)
    slack = slack(steps) if callable(slack) else slack
    # A rate that holds in each round needs no slack. One for the limit alone may need any.
    slack = float(slack if slack is not None else 0 if each_round else 1)
    wrong, closeness = np.zeros(steps + 1), np.zeros(steps + 1)

    def runs() -> Iterator[Block]:
        for trial in range(PILOTS + trials):
            trace = scenario.trace(trial)
            if trial < PILOTS:
                wrong[:] += trace.mistake
                closeness[:] -= np.log(trace.distance.clip(1e-300, 1e300))
            progress((trial + 1) / (PILOTS + trials) / 2)
            yield points_of(trace).part(1, len(trace))

    rng = np.random.default_rng(heading.seed_of(_AVERAGES))
    now, overall = _allowing(rate, 0), _allowing(rate, slack)
    averaged = time_average(parts.space, parts.target, runs(), PILOTS, overall, level / 2, rng)
    frozen_at = asked or _suspicious(wrong, closeness)
    redrawn = _given_past(game_until, frozen_at, now, draws, level / 2, progress)
    return ProcessAudit(
        name=scenario.name,
        claim=claim,
        level=level,
        steps=steps,
        seed=scenario.seed,
        slack=slack,
        rounds=tuple(frozen_at),
        time_average=Sense(averaged, rate is not None, overall),
        given_past=Sense(redrawn, rate is not None and each_round, now),
    )


def _allowing(rate: Rate | None, slack: float) -> Rate | None:
    def allowed(delta: float) -> float:
        value = rate(delta) if callable(rate) else None
        if value is None or not value + slack >= 0:
            raise InputError(f"A rate must give a number ≥ 0 for each δ; at {delta:g} it did not.")
        return float(min(value + slack, 1))

    return None if rate is None else allowed


def _quick_steps(scenario: Scenario) -> int:
    """Exact points are slow, deep ones ever more so, and so are sets in a space of objects."""
    searched = scenario.space is None or isinstance(scenario.space, VectorSpace)
    most = 40_000 // max(getattr(scenario.space, "dim", 1), 4) if searched else 128
    steps = min(scenario.rounds, max(most, 128))
    while hasattr(scenario.process, "deep_rounds") and scenario.process.deep_rounds(steps) > 200:
        steps //= 2
    probe = evolve(scenario, steps=min(steps, 1024)).trace()
    if (exact := len(probe.exact) / len(probe)) > 0.25:
        steps = min(steps, int(1000 / exact))
    return steps


def _suspicious(wrong: Floats, closeness: Floats) -> list[int]:
    """Between each two powers of 2, the round that most often went wrong, or else came closest."""
    starts = [2**j for j in range((len(wrong) - 1).bit_length())]
    return [n + int(np.lexsort((closeness[n : 2 * n], wrong[n : 2 * n]))[-1]) for n in starts]


def _right(source: Played, block: Block) -> Floats:
    """0 where the learner would now be wrong, and else 1."""
    return np.array(
        ~source.past.errs(source.past.codes_at(block), source.labeller.truth(block)), float
    )


def _given_past(
    game_until: Callable[[int], Game[Played]],
    rounds: list[int],
    allowed: Rate | None,
    draws: int,
    level: float,
    progress: Progress,
) -> Curve:
    """At each round, freeze the past and redraw: to suggest sets, to choose, and then to score."""
    error = level * ON_MEASURES / MOST_SAMPLED / len(rounds)
    leaders: dict[float, tuple[Candidate, Finding]] = {}
    suspects = []

    for done, n in enumerate(rounds, 1):
        # A round's draws depend on no other round, so one that refutes can be audited alone.
        game = game_until(n)
        source, past = game.source, game.source.past
        rng = np.random.default_rng(game.referee.sheet.heading.seed_of(_REDRAWS))
        source.until = n
        game.advance()
        if past.round != n:
            raise InputError(
                f"The past cannot be frozen before round {n}: the process played more rounds than "
                "`limit` allowed. Have draw(past, rng, limit) return at most `limit` points."
            )
        seen, pilot, scoring = (
            as_points(past.space, source.redraw(rng, count))
            for count in (max(draws // 8, 16), max(draws // 4, 16), draws)
        )
        reference = Reference(past.space.draw(rng, 4 * draws), error)
        offered = [*families(past.space, past.target, seen, reference)]
        offered.append(reference.family("the learner's region of error", partial(_right, source)))
        best, suspect = choose(offered, pilot, allowed)
        *found, last = shares([*best.values(), suspect], scoring)
        suspects.append(suspect.finding(last, n))
        for (delta, candidate), share in zip(best.items(), found, strict=True):
            if delta not in leaders or candidate.appeal > leaders[delta][0].appeal:
                leaders[delta] = candidate, candidate.finding(share, n)
        progress(0.5 + done / len(rounds) / 2)
    estimates = {delta: leaders[delta][1] for delta in sorted(leaders, reverse=True)}
    return Curve.of(estimates, suspects, draws, level)
