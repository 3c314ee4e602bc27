"""The expiries that a memory has planned for the rows to come."""

from __future__ import annotations

import numpy as np
from attrs import define, field

from online_nn.core.errors import InputError
from online_nn.core.points import NEVER, Ints
from online_nn.learners.memory import Expiries, Memory

_LOOKAHEAD = 1024  # A round at a time, each question would cost more than the search.


@define
class Timetable:
    first: int = 0
    expires: Ints = field(factory=lambda: np.empty(0, np.int64))
    """Of the rows from `first` on."""

    @property
    def stop(self) -> int:
        return self.first + len(self.expires)

    def extend(self, memory: Memory, start: int, stop: int) -> Expiries:
        """Cover the rows from `start` to `stop`. Return what is new, for earlier rows too."""
        coming = np.arange(self.stop, max(stop, self.stop + _LOOKAHEAD))
        rows, rounds = _checked(memory.plan(coming), coming)
        ahead = np.concatenate([self.expires[start - self.first :], np.full(len(coming), NEVER)])
        if rows is coming:
            ahead[-len(coming) :] = rounds
        else:
            np.minimum.at(ahead, rows[rows >= start] - start, rounds[rows >= start])
        self.first, self.expires = start, ahead
        return Expiries(rows, rounds)


def _checked(plan: tuple[Ints, Ints], coming: Ints) -> Expiries:
    parts = [np.asarray(part) for part in plan] if isinstance(plan, tuple) else []
    whole = all(part.ndim == 1 and (part.dtype.kind in "iu" or not len(part)) for part in parts)
    if not (whole and len(parts) == 2 and len(parts[0]) == len(parts[1])):
        raise InputError(
            "plan(rows) returns two arrays of whole numbers: rows, and their expiries."
        )
    rows, rounds = (part.astype(np.int64, copy=False) for part in parts)
    if rows is not coming and len(rows) and not 0 <= rows.min() <= rows.max() <= coming[-1]:
        raise InputError("plan(rows) can only decide about those rows and earlier ones.")
    # No row leaves before it has come, and the past stays as it was.
    return Expiries(rows, np.maximum(rounds, np.maximum(rows, coming[0]) + 1))
