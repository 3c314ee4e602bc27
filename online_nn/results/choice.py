"""Choosing k and a window on the first half of a recorded stream, and judging on the second."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import evolve, frozen

from online_nn.core.description import Table, values_of
from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, many
from online_nn.core.points import Floats, Ints
from online_nn.core.text import aligned
from online_nn.learners import KNN
from online_nn.learners.schedule import AUTO, LOCAL
from online_nn.results.baselines import NAMES, Baselines, costs_of
from online_nn.results.statistics import show_loss
from online_nn.simulation.runs import replay
from online_nn.simulation.trace import Trace, first_half
from online_nn.theory.batch_means import Estimate, change, level

if TYPE_CHECKING:
    from online_nn.data.arrays import Tabular


@frozen
class Candidate:
    """A learner, and its mean loss in each half."""

    learner: KNN
    first_half: float
    second_half: float

    @property
    def name(self) -> str:
        window = self.learner.window
        size = f"{window:,}" if isinstance(window, int) else window
        return f"k = {self.learner.k}" + (f", window {size}" if window else "")

    def to_table(self) -> Table:
        scores = {"first_half": self.first_half, "second_half": self.second_half}
        values = values_of(self.learner)
        return {"k": values["k"], "window": values.get("window")} | scores


@frozen(eq=False, repr=False)
class Choice:
    """`str(choice)` is the conclusion, in one sentence."""

    winner: Candidate
    candidates: list[Candidate]
    baselines: dict[str, float]
    """Their mean losses in the second half."""
    leads: dict[str, Estimate]
    """There, each baseline's loss less the winner's."""
    trend: Estimate
    """By how much a straight line through the winner's loss rises over the second half."""
    trace: Trace
    """The winner's, over the whole stream."""

    @property
    def loss(self) -> str:
        if self.trace.task == "regression":
            return "squared error"
        return "mean cost" if self.winner.learner.costs else "mistake rate"

    @property
    def beats_baselines(self) -> bool | None:
        """True if it clearly beats all, False if it clearly loses to one, and else None."""
        return {1: True, 0: None, -1: False}[min(lead.sign for lead in self.leads.values())]

    @property
    def improving(self) -> bool | None:
        """True if its loss is clearly falling, False if clearly rising, and else None."""
        return {-1: True, 0: None, 1: False}[self.trend.sign]

    def _show(self, loss: float) -> str:
        return show_loss(loss, self.loss != "mistake rate")

    def _against(self) -> Iterator[str]:
        for sign, verb in ((1, "beats"), (0, "cannot be told from"), (-1, "loses to")):
            if rivals := [name for name, lead in self.leads.items() if lead.sign == sign]:
                yield f"{verb} " + (" and " if sign else " or ").join(
                    f"{NAMES[name]} ({self._show(self.baselines[name])})" for name in rivals
                )

    def __str__(self) -> str:
        opening = (
            f"Chosen on the first half, {self.winner.name} has a {self.loss} of "
            f"{self._show(self.winner.second_half)} on the second"
        )
        if self.trend.interval is None:
            return (
                f"{opening}, which is too short to say if it beats the baselines or is improving."
            )
        trend = {
            True: "is still improving",
            None: "shows no clear sign of still improving",
            False: "is getting worse",
        }
        return f"{opening}; it {', '.join(self._against())}, and {trend[self.improving]}."

    def __repr__(self) -> str:
        return f"<Choice: {self}>"

    def scores(self) -> str:
        """Every candidate's loss in each half, a line for each."""
        rows = [["", "first half", "second half", ""]]
        for one in self.candidates:
            scores = map(self._show, (one.first_half, one.second_half))
            rows.append([one.name, *scores, "chosen" if one is self.winner else ""])
        return "\n".join(aligned(rows, right_from=1))

    def to_table(self) -> Table:
        return {
            "loss": self.loss,
            "winner": self.winner.to_table(),
            "candidates": [candidate.to_table() for candidate in self.candidates],
            "baselines": {
                name: {"second_half": loss, "lead": self.leads[name].to_table()}
                for name, loss in self.baselines.items()
            },
            "trend": self.trend.to_table(),
            "beats_baselines": self.beats_baselines,
            "improving": self.improving,
            "sentence": str(self),
        }


def searches(learner: KNN, k: object = None, window: object = None) -> list[KNN]:
    """The learners that between them try every k with every window; "all" is no window."""
    if not isinstance(learner, KNN):
        raise InputError(f"Only a KNN has a k and a window to choose, not {learner!r:.60}.")
    ks: list[object] = list(dict.fromkeys(KNN(k=one).k for one in _listed("k", k, learner.ks)))
    together = [one for one in ks if one not in (LOCAL, AUTO)]
    found = []
    for size in _listed("window", window, [learner.window]):
        # Under these, each k keeps other rows or follows other windows.
        shared = [] if learner.keep == "mistakes" or str(size).lower() == AUTO else together
        for group in filter(None, [shared, *([one] for one in ks if one not in shared)]):
            kept = None if str(size).lower() == "all" else size
            found.append(learner.replace(k=tuple(group), window=kept))
    return list(dict.fromkeys(found))


def _listed(name: str, given: object, default: Sequence[object]) -> Sequence[object]:
    return default if given is None else tuple(checked(name, given, many(lambda item: item)))


def choose_among(learners: Sequence[KNN], play: Callable[[KNN], Trace]) -> Choice:
    """Each learner is played once, for all of its k. A tie goes to the earliest candidate."""
    candidates: list[Candidate] = []
    best: tuple[Candidate, Trace] | None = None
    for learner in learners:
        trace = play(learner)
        early, late = _halves(trace)
        for k in learner.ks:
            prediction = trace.by_k.get(str(k), trace.prediction)
            loss = costs_of(trace, prediction)
            means = float(loss[early].mean()), float(loss[late].mean())
            candidates.append(candidate := Candidate(learner.replace(k=k), *means))
            if best is None or candidate.first_half < best[0].first_half:
                log = trace.log if k == learner.ks[0] else {}  # It describes the first k's vote.
                alone = evolve(
                    trace, prediction=prediction, by_k={}, log=log, learner=candidate.learner
                )
                best = candidate, alone
    assert best
    winner, trace = best
    own = costs_of(trace, trace.prediction)[late]
    rivals: dict[str, Floats] = {
        name: costs_of(trace, guess)[late] for name, guess in Baselines().predictions(trace).items()
    }
    return Choice(
        winner,
        candidates,
        {name: float(np.mean(loss)) for name, loss in rivals.items()},
        {name: level(loss - own) for name, loss in rivals.items()},
        change(own),
        trace,
    )


def _halves(trace: Trace) -> tuple[Ints, slice]:
    """The rows to choose on and to judge on. Labels still withheld at the middle choose nothing."""
    middle, lateness = trace.first + first_half(trace.steps), trace.lateness
    known = lateness.rows_of(np.arange(int(lateness.known_before(np.array(middle)))))
    if trace.steps < (need := 2 * trace.delay + 3) or not (known >= trace.first).any():
        raise InputError(
            f"Choosing takes {'more' if trace.arrivals else f'at least {need:,}'} scored rounds "
            f"here, and there are {trace.steps:,}. Give one k and one window."
        )
    return np.sort(known[known >= trace.first]), slice(middle, None)


def choose(
    X: Tabular,
    y: Tabular,
    learner: KNN | None = None,
    *,
    k: object = None,
    window: object = None,
    **options: Any,
) -> Choice:
    """Try each k with each window, in one search a window. `options` are those of `replay`.

    >>> X = np.random.default_rng(0).random((2000, 1))
    >>> choose(X, X[:, 0] > 0.5, k=[1, 15], window=[5, "all"]).winner.name
    'k = 1'
    """
    learners = searches(KNN() if learner is None else learner, k, window)
    return choose_among(learners, lambda one: replay(X, y, one, **options))
