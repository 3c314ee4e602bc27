"""What a learner on a recorded stream has to beat."""

from __future__ import annotations

from collections import Counter, defaultdict

import numpy as np

from online_nn.core.labels import Codebook
from online_nn.core.points import Array, Floats, Ints, joined
from online_nn.results.shapes import Baseline
from online_nn.simulation.chunk import Chunk
from online_nn.theory.batch_means import level
from online_nn.theory.series import Series

NAMES = {
    "last_label": "repeating the last label",
    "majority": "the majority so far",
    "mean": "the mean so far",
}


def numbered(codes: Floats) -> tuple[list[float], Ints]:
    classes = np.unique(codes)
    return classes.tolist(), np.searchsorted(classes, codes)


class Baselines:
    """Give it the chunks of a trial in order. The baselines wait for labels as the learner does."""

    def __init__(self) -> None:
        self._book = Codebook()
        self._counts: Counter[float] = Counter()
        self._most, self._sum = 0, 0.0
        self._withheld: dict[str, Array] = {}
        """Each baseline's latest guesses, which are for the first rows of the next chunk."""
        self.leads: dict[str, Series] = defaultdict(Series)
        """Each baseline's loss less the learner's."""
        self._losses: dict[str, float] = defaultdict(float)
        self._costs: dict[str, float] = defaultdict(float)
        self._regression, self._steps = False, 0

    def _majority(self, labels: Array) -> Array:
        """The commonest label up to each row. A tie keeps the earlier leader."""
        classes, ids = numbered(self._book.encode_all(labels))
        order = np.argsort(ids.astype(np.min_scalar_type(len(classes))), kind="stable")
        sizes, before = np.bincount(ids), [self._counts[code] for code in classes]
        count = np.empty(len(ids), np.int64)
        count[order] = np.arange(1, len(ids) + 1) + np.repeat(
            before + sizes - sizes.cumsum(), sizes
        )
        most = np.maximum(np.maximum.accumulate(count), self._most)
        takes_lead = np.diff(most, prepend=self._most) > 0
        self._counts.update(dict(zip(classes, sizes.tolist(), strict=True)))
        self._most = int(most[-1])
        leaders = joined([self._withheld.get("majority", labels)[-1:], labels])
        return leaders[np.maximum.accumulate(np.arange(1, len(ids) + 1) * takes_lead)]

    def _mean(self, labels: Array, start: int) -> Floats:
        sums = np.append(self._sum, labels).cumsum()[1:]
        self._sum = sums[-1]
        means: Floats = sums / np.arange(start + 1, start + len(labels) + 1)
        return means

    def predictions(self, chunk: Chunk) -> dict[str, Array]:
        """Each baseline's prediction for every row of the next chunk."""
        label, lag, arrivals = chunk.label, chunk.delay + 1, chunk.arrivals
        came = label[arrivals.order[: arrivals.known[len(chunk) - 1]]] if arrivals else label
        if chunk.task == "regression":
            known = {"last_label": came, "mean": self._mean(came, chunk.start)}
        else:
            known = {"last_label": came, "majority": self._majority(came)}
        for name, guesses in known.items():
            if arrivals:
                shifted = guesses[arrivals.known[: len(chunk)] - 1]
            else:
                shifted = joined([self._withheld.get(name, label[:lag]), guesses])
                self._withheld[name] = shifted[-lag:].copy()
            known[name] = joined([label[: chunk.first], shifted[chunk.first : len(label)]])
        return known

    def add(self, chunk: Chunk) -> None:
        self._regression, self._steps = chunk.task == "regression", self._steps + chunk.steps
        guesses, scored = self.predictions(chunk), slice(chunk.first, None)
        own = chunk.loss[scored].astype(float if self._regression else np.int8)
        for name, guess in guesses.items():
            loss = chunk.loss_of(guess)[scored]
            self._losses[name] += float(loss.sum())
            self.leads[name].add(loss - own)
        if getattr(chunk.learner, "costs", None):
            for name, guess in ({"learner": chunk.prediction} | guesses).items():
                self._costs[name] += float(costs_of(chunk, guess)[scored].sum())

    def scores(self) -> dict[str, Baseline]:
        """Mistakes and their rate, or the mean squared error; and the learner's `lead` a round."""
        scores = {}
        for name, loss in self._losses.items():
            mean, lead = loss / self._steps, level(self.leads[name])
            scores[name] = (
                Baseline(squared_error=mean)
                if self._regression
                else Baseline(mistakes=int(loss), mistake_rate=mean)
            )
            ends = list(lead.interval) if lead.interval else None
            scores[name]["lead"] = {"mean": lead.mean, "interval": ends}
        return scores

    def mean_costs(self) -> dict[str, float]:
        """The learner's mean cost a round, and each baseline's, if it has costs."""
        return {name: cost / self._steps for name, cost in self._costs.items()}


def has_baselines(trace: Chunk) -> bool:
    """A learner that asks has none, as they would use every label."""
    return (
        trace.process is None and trace.target is None and trace.asked is None and trace.steps > 0
    )


def baseline_totals(trace: Chunk) -> dict[str, Floats]:
    """Each baseline's total loss after each round, by its name in words."""
    return {
        NAMES[name]: trace.loss_of(guess)[trace.first :].cumsum(dtype=float)
        for name, guess in Baselines().predictions(trace).items()
    }


def costs_of(chunk: Chunk, prediction: Array) -> Floats:
    """Each row's loss: by the learner's cost matrix if it has one, and else `loss_of`."""
    if not (costs := getattr(chunk.learner, "costs", None)):
        return chunk.loss_of(prediction).astype(float)
    book = Codebook()
    listed = np.array([book.encode(label) for label in chunk.learner.classes or range(len(costs))])
    order = listed.argsort()
    came, said = (
        order[np.searchsorted(listed[order], book.encode_all(a))] for a in (chunk.label, prediction)
    )
    return np.array(costs, float)[came, said]
