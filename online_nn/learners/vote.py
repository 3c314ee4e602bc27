"""How a k-NN's neighbors decide. The counting itself is compiled, in `ballot.py`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from attrs import frozen

from online_nn.compiled import every, spread
from online_nn.core.errors import InputError
from online_nn.core.labels import Codebook
from online_nn.core.points import Floats, Ints
from online_nn.learners.schedule import LOCAL, Schedule, sizes_at

if TYPE_CHECKING:
    from online_nn.learners.ballot import Ballot, Rule

NO_LENGTHS = np.empty((0, 0))
_VOTES_A_TASK = 2**19


@frozen(slots=False)
class Vote:
    ks: tuple[Schedule, ...]
    regression: bool = False
    weighted: bool = False
    costs: Sequence[Sequence[Fraction]] = ()
    classes: Sequence[float] = ()
    """The codes of the labels that the costs are for."""

    @cached_property
    def needed(self) -> bool:
        """Whether there is more to it than the nearest row's label."""
        return self.ks != (1,) or bool(self.costs)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """What the entries of an outcome are. An empty name marks one that is of no interest."""
        if not self.needed:
            return ("prediction",)
        predictions = [f"k.{k}" for k in self.ks] if len(self.ks) > 1 else ["prediction"]
        share, used = "" if self.regression else "log.share", "log.k" if LOCAL in self.ks else ""
        return (*predictions, share, used)

    @cached_property
    def rule(self) -> Rule:
        from online_nn.learners.ballot import Rule

        costs, size = [cost for row in self.costs for cost in row], len(self.classes)
        # Whole costs add up without rounding.
        unit = min(math.lcm(*(cost.denominator for cost in costs)), 2**53)
        unit = unit if max(costs, default=0) * unit < 1e290 else 1
        table = np.array([float(cost * unit) for cost in costs]).reshape(size, size)
        return Rule(self.regression, self.weighted, LOCAL in self.ks, np.array(self.classes), table)

    @cached_property
    def _fixed(self) -> Ints | None:
        return np.array([self.ks]) if all(isinstance(k, int) for k in self.ks) else None

    def check(self, labels: Floats, codes: Codebook) -> None:
        if self.classes and len(strays := labels[~np.isin(labels, self.classes)]):
            raise InputError(f"The label {codes.decode(strays[0])!r} has no costs: list `classes`.")

    def ks_at(self, rounds: Ints) -> Ints:
        """Each k, in each of these rounds."""
        return np.column_stack([sizes_at(k, rounds) for k in self.ks])

    def ks_now(self, round: int) -> Ints:
        return self.ks_at(np.array([round])) if self._fixed is None else self._fixed

    def count(self, labels: Floats, slots: Ints, lengths: Floats, ks: Ints, rounds: Ints) -> Floats:
        """The outcome for each row of voters' slots."""
        from online_nn.learners.ballot import new_ballot, vote_block

        rule, most, outcome = self.rule, slots.shape[1], np.empty((len(slots), ks.shape[1] + 2))

        def count_part(start: int, stop: int) -> None:
            part = slice(start, stop)
            voters = labels, slots[part], lengths[part], ks[part], rounds[part]
            vote_block(rule, new_ballot(most), *voters, outcome[part])

        spread(count_part, every(_VOTES_A_TASK // most, len(slots)))
        return outcome


class Teller:
    """Counts single votes, with scratch space that it keeps."""

    def __init__(self, vote: Vote) -> None:
        from online_nn.learners.ballot import new_ballot, vote_block

        self._rule, self._new_ballot, self._vote = vote.rule, new_ballot, vote_block
        self._round = np.zeros(1, np.int64)
        self._ballot: Ballot = new_ballot(1)
        self._outcomes, self._labels = np.empty((1, len(vote.ks) + 2)), 0

    def count(self, labels: Floats, slots: Ints, lengths: Floats, ks: Ints, round: int) -> Floats:
        if len(self._ballot.names) <= len(slots):
            self._ballot = self._new_ballot(2 * len(slots))
        self._round[0] = round
        voters = labels, slots[None], lengths, ks, self._round
        self._labels = self._vote(self._rule, self._ballot, *voters, self._outcomes)
        return self._outcomes[0]  # type: ignore[no-any-return]

    def shares(self) -> dict[float, float]:
        """Each label's share of the last vote, by its code."""
        codes, totals = self._ballot.names[: self._labels], self._ballot.totals[: self._labels]
        return dict(zip(codes.tolist(), (totals / totals.sum()).tolist(), strict=True))
