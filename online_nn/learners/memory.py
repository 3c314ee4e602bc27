"""Memory policies: which rows a k-NN keeps, and when each expires."""

from __future__ import annotations

from collections.abc import Iterable
from copy import deepcopy
from typing import Literal, NamedTuple, Self

import numpy as np

from online_nn.core.description import describe, drop_shipped_facts, named, phrase
from online_nn.core.facts import LINEAR, Order
from online_nn.core.parameters import REQUIRED, Parameters, parameter, parametrized, whole
from online_nn.core.points import Ints
from online_nn.learners.schedule import Schedule, order_of, read_schedule, sizes_at


class Expiries(NamedTuple):
    """Once `rounds[i]` rows are learned, `rows[i]` is no longer held."""

    rows: Ints
    rounds: Ints


class Memory(Parameters):
    """A subclass defines `plan` or `evict`. Each run has a copy, which may keep state on `self`."""

    capacity: int | None = None
    """The most rows that it ever holds, if there is a bound."""
    keeps: Literal["all", "latest", "sample", "mistakes"] | None = None
    """Which of the policies that the theorems know it is."""
    rng: np.random.Generator
    """The run's own, for a policy that draws."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        drop_shipped_facts(cls, Memory, ("keeps", "order", "span"))

    def start(self, seed: int | np.random.SeedSequence) -> Self:
        fresh = deepcopy(self)
        vars(fresh)["rng"] = np.random.default_rng(seed)
        return fresh

    def plan(self, rows: Ints) -> tuple[Ints, Ints]:
        """What the arrival of these rows decides: some rows, and the round in which each expires.

        It is asked ahead of time and sees no point, so the search can take whole blocks.
        """
        return rows[:0], rows[:0]

    def evict(self, row: int, neighbor: int, mistake: bool) -> Iterable[int]:
        """The rows to forget now that this one's label is known, perhaps itself."""
        return ()

    @property
    def order(self) -> Order | None:
        """For how many rounds it is sure to hold a row that was mispredicted, if that grows."""
        return LINEAR if self.keeps in ("all", "mistakes") else None

    def span(self, round: int) -> int | None:
        """If it holds the latest rows, about how many in this round."""
        return self.capacity if self.keeps == "latest" else None

    @property
    def plans(self) -> bool:
        return type(self).plan is not Memory.plan

    @property
    def evicts(self) -> bool:
        return type(self).evict is not Memory.evict

    @property
    def words(self) -> str:
        """What it keeps."""
        return f"what {phrase(describe(self))} chooses"


@parametrized
class Everything(Memory):
    """Keeps every row."""

    keeps = "all"

    def start(self, seed: int | np.random.SeedSequence) -> Self:
        return self  # Copying and seeding would be a tenth of a small run's time.


@parametrized
class _Bounded(Memory):
    size: int = parameter(REQUIRED, whole(1), "How many rows.")

    @property
    def capacity(self) -> int:  # type: ignore[override]
        return self.size


@parametrized
class Window(_Bounded):
    """Keeps the latest rows."""

    keeps = "latest"

    @property
    def words(self) -> str:
        return f"a window of {self.size:,} rows"

    def plan(self, rows: Ints) -> tuple[Ints, Ints]:
        return rows, rows + (self.size + 1)


@parametrized
class Growing(Memory):
    """Keeps the latest rows, as many as a schedule says. A forgotten row does not come back."""

    keeps = "latest"

    size: Schedule = parameter(REQUIRED, read_schedule, "How many rows, by the round.")

    @property
    def words(self) -> str:
        return f"a window of {self.size} rows"

    @property
    def order(self) -> Order | None:
        return order_of(self.size)

    def plan(self, rows: Ints) -> tuple[Ints, Ints]:
        rounds, before = rows + 1, vars(self).get("oldest", 0)
        oldest = np.maximum.accumulate(np.append(before, rounds - sizes_at(self.size, rounds)))
        vars(self)["oldest"] = int(oldest[-1])
        return np.arange(before, oldest[-1]), rounds.repeat(np.diff(oldest))

    def span(self, round: int) -> int:
        return int(sizes_at(self.size, np.array([round]))[0])


@parametrized
class Reservoir(_Bounded):
    """Keeps a uniform sample: row n takes a random one's place with chance size/(n + 1)."""

    keeps = "sample"

    @property
    def words(self) -> str:
        return f"a reservoir of {self.size:,} rows"

    def plan(self, rows: Ints) -> tuple[Ints, Ints]:
        holders = vars(self).setdefault("holders", {})  # By place. At first, row n has place n.
        rows = rows[rows >= self.size]
        # From uniform draws alone, which every version of NumPy makes alike.
        places = (self.rng.random(len(rows)) * (rows + 1)).astype(np.int64)
        leaving = rows.copy()
        for i in np.flatnonzero(places < self.size).tolist():
            place = places.item(i)
            leaving[i], holders[place] = holders.get(place, place), rows.item(i)
        return leaving, rows + 1


@parametrized
class Mistakes(Memory):
    """Keeps the first row, and each that was mispredicted."""

    keeps = "mistakes"

    @property
    def words(self) -> str:
        return "only mistakes"

    def evict(self, row: int, neighbor: int, mistake: bool) -> Iterable[int]:
        return () if mistake else (row,)


KINDS = named(
    {
        "all": Everything,
        "window": Window,
        "growing": Growing,
        "reservoir": Reservoir,
        "mistakes": Mistakes,
    }
)
