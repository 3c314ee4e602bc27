"""The sink that sums up one trial, chunk by chunk, and keeps none of them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from attrs import frozen

from online_nn.core.points import Floats, Ints
from online_nn.learners.base import facts_of
from online_nn.results.regret import Regret
from online_nn.results.shapes import Cell, Chosen, Summary
from online_nn.results.statistics import EXCESS_RISK, RATE, SQUARED_ERROR, statistics_of
from online_nn.simulation.chunk import Chunk
from online_nn.simulation.trace import first_half
from online_nn.theory.growth import checkpoints, tail_start
from online_nn.theory.series import Series

if TYPE_CHECKING:
    from online_nn.results.diagnosis import Diagnosis

_MOST_HIT = 5


@frozen
class Digest:
    """What a summary needs of one trial."""

    rounds: Ints
    mistakes: Floats
    """M_n for each n in `rounds`."""
    means: dict[str, float]
    """Figures that are averaged over trials."""
    details: Summary
    """Figures that are shown for the first trial alone."""
    partial: bool
    tail_supremum: float | None
    """The highest M_n/n from `tail_start` on; None for regression."""
    excess: Floats | None
    """Under noise, the running total of the excess risk."""
    strayed: bool
    curve: tuple[str, Floats]
    """The name and the running total of the excess risk, or else of the loss."""

    @classmethod
    def of(cls, trace: Chunk, details: bool = True) -> Digest:
        tally = Tally(details)
        tally.add(trace)
        return tally.digest()

    @property
    def steps(self) -> int:
        return int(self.rounds[-1])


class Tally:
    def __init__(self, details: bool = True) -> None:
        self._series: dict[str, Series] = defaultdict(Series)
        self._losses: dict[str, float] = defaultdict(float)
        self._counts: dict[str, float] = defaultdict(float)
        self._partial = self._strayed = False
        self._regret: Regret | None = None
        self._details = Details() if details else None

    def add(self, chunk: Chunk) -> None:
        for name, values in statistics_of(chunk):
            self._series[name].add(values[chunk.first :])
        for k, prediction in chunk.by_k.items():
            self._losses[f"k={k}"] += float(chunk.loss_of(prediction).sum())
        if "gave_up" in chunk.log:
            self._counts["gave_up"] += float(np.nansum(chunk.log["gave_up"]))
        if (asked := chunk.asked) is not None:
            self._counts["asked"] += np.count_nonzero(asked)
        if not chunk.start and facts_of(chunk.learner).rule == "hedge":
            self._regret = Regret(chunk)
        if self._regret:
            self._regret.add(chunk)
        self._partial, self._strayed = chunk.partial, self._strayed or chunk.strayed
        if self._details:
            self._details.add(chunk)

    def digest(self) -> Digest:
        mistakes = self._series[RATE.name]
        steps, half = len(mistakes), first_half(len(mistakes))
        rounds = checkpoints(steps) if steps else np.array([0])
        sums = {name: series.sums(rounds) for name, series in self._series.items()}
        means = {}
        for name, stretches in sums.items():
            if name != RATE.name:
                means[name] = float(stretches.sum() / max(steps, 1))
            means[f"late_{name}"] = float(stretches[rounds > half].sum() / max(steps - half, 1))
        means |= {name: loss / max(steps, 1) for name, loss in self._losses.items()}
        means |= self._regret.figures() if self._regret else {}
        # What a consistent learner keeps from growing in proportion to the rounds.
        total = next(s.name for s in (EXCESS_RISK, SQUARED_ERROR, RATE) if s.name in sums)
        return Digest(
            rounds,
            sums[RATE.name].cumsum(),
            means | self._counts,
            self._details.summary() if self._details else {},
            self._partial,
            None if SQUARED_ERROR.name in sums else mistakes.highest_rate(tail_start(steps)),
            sums[EXCESS_RISK.name].cumsum() if EXCESS_RISK.name in sums else None,
            self._strayed,
            ("mistakes" if total == RATE.name else total, sums[total].cumsum()),
        )


class Details:
    """The most-hit cells, the memory, what `auto` chose, and a recorded stream's diagnosis."""

    def __init__(self) -> None:
        self._hits: Counter[int] = Counter()
        self._memory = -1
        self._chosen: Counter[tuple[float, float]] = Counter()
        """By k and window, with 0 for one that is not chosen."""
        self._diagnosis: Diagnosis | None = None

    def add(self, chunk: Chunk) -> None:
        # Hits only rise, so a row's last count is its largest.
        self._hits |= {chunk.start + at: chunk.hits.item(at) for at in _leading(chunk.hits)}
        if settled := chunk.settled:
            rows, hits = settled.rows, settled.hits
            self._hits |= {rows.item(at): hits.item(at) for at in _leading(hits)}
        self._hits = Counter({cell["row"]: cell["hits"] for cell in self._most_hit()})
        self._memory = int(chunk.memory[-1]) if len(chunk) else self._memory
        if facts_of(chunk.learner).rule == "auto" and chunk.steps:
            self._count_choices(chunk)
        if chunk.process is None and chunk.steps:
            from online_nn.results.diagnosis import Diagnosis

            self._diagnosis = self._diagnosis or Diagnosis()
            self._diagnosis.add(chunk)

    def _count_choices(self, chunk: Chunk) -> None:
        k, window = (chunk.log.get(name, np.zeros(len(chunk))) for name in ("k", "window"))
        k = k * (facts_of(chunk.learner).k == "auto")
        pairs = np.column_stack([k, window])[chunk.first :]
        starts = np.flatnonzero(np.append(True, (pairs[1:] != pairs[:-1]).any(axis=1)))
        lengths = np.diff(starts, append=len(pairs))
        for pair, rounds in zip(pairs[starts].tolist(), lengths.tolist(), strict=True):
            self._chosen[tuple(pair)] += rounds

    def _choices(self) -> Iterator[Chosen]:
        for (k, window), rounds in self._chosen.most_common():
            choice = Chosen(rounds=rounds)
            if k:
                choice["k"] = int(k)
            if window:
                choice["window"] = None if window == np.inf else int(window)
            yield choice

    def _most_hit(self) -> list[Cell]:
        ranked = sorted(self._hits.items(), key=lambda cell: (-cell[1], cell[0]))
        return [Cell(row=row, hits=hits) for row, hits in ranked[:_MOST_HIT]]

    def summary(self) -> Summary:
        found = Summary(most_hit=self._most_hit())
        if self._memory >= 0:
            found["memory"] = self._memory
        if self._chosen:
            found["chosen"] = list(self._choices())
        return found | self._diagnosis.summary() if self._diagnosis else found


def _leading(hits: Ints) -> list[int]:
    """The places of the few largest counts above 0. A tie goes to the earliest."""
    least = np.partition(hits, -_MOST_HIT)[-_MOST_HIT] if len(hits) > _MOST_HIT else 0
    places = np.flatnonzero(hits >= max(least, 1))
    return list(places[np.argsort(-hits[places], kind="stable")[:_MOST_HIT]].tolist())
