"""Why a learner errs on a recorded stream: when, with which neighbors, and on which classes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from online_nn.core.points import Array, Floats, Ints
from online_nn.results.baselines import Baselines
from online_nn.results.classes import Classes
from online_nn.results.profiles import AGE, DISTANCE, Profile
from online_nn.results.shapes import Change, Moment, Stretch, Summary
from online_nn.simulation.chunk import Chunk
from online_nn.theory.changes import FEWEST_BINS, rate_changes, size_changes
from online_nn.theory.series import Series

_STRETCHES = 8
_BINS, _FEWEST_ROUNDS = 1024, 50
"""Changes are sought among at most so many bins, of at least so many rounds."""
MOST_CLASSES, _MIXUPS = 20, 5


class Course(NamedTuple):
    """The scored rounds, in consecutive stretches."""

    rows: Ints
    """Where each begins, and then where the last ends."""
    means: dict[str, Floats]
    """The `loss` a round, each baseline's, and the share of rounds that were `asked`."""


def per_answer(means: dict[str, Floats]) -> dict[str, Floats]:
    """Without the rounds that were asked about. NaN where all were."""
    answered = 1 - means.get("asked", 0)
    return means | {"loss": means["loss"] / np.where(answered > 1e-12, answered, np.nan)}


class Diagnosis:
    """Give it the chunks of a trial in order."""

    def __init__(self) -> None:
        self.classes, self.by_age, self.by_distance = Classes(), Profile(AGE), Profile(DISTANCE)
        self.regression = False
        self._baselines = Baselines()
        self._loss, self._asked, self._time = Series(), Series(), Series()
        self._unscored = 0

    @property
    def steps(self) -> int:
        return len(self._loss)

    def add(self, chunk: Chunk) -> None:
        self._unscored, self.regression = self._unscored + chunk.first, chunk.task == "regression"
        scored, loss = slice(chunk.first, None), chunk.loss
        self._loss.add(loss[scored])
        if chunk.time is not None:
            self._time.add(chunk.time[scored])
        answered = np.arange(len(chunk)) >= chunk.first
        if (asked := chunk.asked) is None:
            self._baselines.add(chunk)
        else:  # The baselines would use labels that it never had.
            self._asked.add(asked[scored])
            answered &= ~asked
        if not self.regression and answered.any():
            self.classes.add(chunk.label[answered], chunk.prediction[answered])
        rows = np.flatnonzero(answered & (chunk.neighbor >= 0))
        self.by_age.add(chunk.start + rows - chunk.neighbor[rows], loss[rows])
        self.by_distance.add(chunk.distance[rows], loss[rows])

    def course(self, count: int) -> Course:
        ends = self._loss.ends(count)
        own, sizes = self._loss.sums(ends), np.diff(ends, prepend=0)
        means = {"loss": own / sizes}
        for name, lead in self._baselines.leads.items():
            means[name] = np.maximum(lead.sums(ends) + own, 0) / sizes
        if len(self._asked):
            means["asked"] = self._asked.means(count)
        return Course(self._unscored + np.append(0, ends), means)

    def times(self, rows: Ints) -> Array | None:
        return self._time.at(rows - self._unscored) if len(self._time) else None

    def _moments(self, rows: Ints) -> list[Moment]:
        moments = [Moment(row=row) for row in rows.tolist()]
        if (times := self.times(rows)) is not None:
            shown = np.datetime_as_string(times, "auto") if times.dtype.kind == "M" else times
            for moment, time in zip(moments, shown.tolist(), strict=True):
                moment["time"] = time
        return moments

    def changes(self) -> list[Change] | None:
        """None if the rounds are too few to look, or if only some were answered."""
        if (count := min(_BINS, self.steps // _FEWEST_ROUNDS)) < FEWEST_BINS or len(self._asked):
            return None
        find, ends = size_changes if self.regression else rate_changes, self._loss.ends(count)
        cuts = np.append(0, ends)[find(self._loss.means(count), self.steps / count)]
        ends = np.append(cuts, self.steps)
        levels = (self._loss.sums(ends) / np.diff(ends, prepend=0)).tolist()
        return [
            Change(**moment, before=levels[i], after=levels[i + 1])
            for i, moment in enumerate(self._moments(self._unscored + cuts))
        ]

    def summary(self) -> Summary:
        rows, means = self.course(min(_STRETCHES, max(self.steps // _FEWEST_ROUNDS, 1)))
        known = {k: np.where(np.isnan(v), None, v) for k, v in per_answer(means).items()}  # type: ignore[call-overload]
        found = Summary(
            unscored=self._unscored,
            stretches=[
                Stretch(**moment, means={name: mean.item(i) for name, mean in known.items()})
                for i, moment in enumerate(self._moments(rows[:-1]))
            ],
            changes=self.changes(),
            by_age=self.by_age.groups(0.01),
            by_distance=self.by_distance.groups(0.19),
        )
        if baselines := self._baselines.scores():
            found["baselines"] = baselines
        if classes := self.classes.scores():
            found |= Summary(
                classes=classes,
                confusion=self.classes.confusion(MOST_CLASSES),
                mixups=self.classes.mixups(_MIXUPS),
                kappa=self.classes.kappa(),
            )
        if classes and baselines:
            own, last = self._loss.sums(np.array([self.steps])), baselines["last_label"]["mistakes"]
            found["temporal_kappa"] = 1 - own.item() / last if last else None
        if costs := self._baselines.mean_costs():
            found["mean_cost"] = costs
        return found
