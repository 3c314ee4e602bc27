"""When labels become known."""

from __future__ import annotations

from typing import Protocol

import numpy as np
from attrs import frozen

from online_nn.core.points import Array, Ints


class Lateness(Protocol):
    def known_before(self, rows: Ints) -> Ints:
        """How many labels have come before each of these rows."""

    def rows_of(self, turns: Ints) -> Ints:
        """The rows whose labels come in these turns, counting from 0. -1 stays -1."""


@frozen
class Delay:
    """Each label is withheld for so many further rounds."""

    rounds: int

    def known_before(self, rows: Ints) -> Ints:
        return np.maximum(rows - self.rounds, 0)

    def rows_of(self, turns: Ints) -> Ints:
        return turns


@frozen(eq=False)
class Arrivals:
    """Each label comes at a time of its own. Between two rows, they come in row order."""

    known: Ints
    order: Ints
    """The rows whose labels come before the last row, in turn."""

    @classmethod
    def at(cls, due: Ints) -> Arrivals:
        """Row r is the first that may use label j, if due[j] = r."""
        order = np.argsort(due, kind="stable")
        known = np.searchsorted(due[order], np.arange(len(due)), side="right")
        return cls(known, order[: known[-1]])

    @classmethod
    def of(cls, times: Array, label_times: Array, delay: int) -> Arrivals:
        later, kind = np.arange(len(times)) + (delay + 1), np.result_type(times, label_times)
        times, label_times = times.astype(kind), label_times.astype(kind)
        return cls.at(np.maximum(np.searchsorted(times, label_times), later))

    def due(self, rows: int) -> Ints:
        """For each of the first rows, the first that may use its label; `rows` if none may."""
        due = np.full(len(self.known), rows)
        due[self.order] = np.searchsorted(self.known[:rows], np.arange(len(self.order)), "right")
        return due[:rows]

    def known_before(self, rows: Ints) -> Ints:
        return np.take(self.known, rows, mode="clip")

    def rows_of(self, turns: Ints) -> Ints:
        return np.where(turns < 0, -1, np.take(self.order, turns, mode="clip"))
