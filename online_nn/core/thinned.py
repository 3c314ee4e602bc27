"""A tape for an adversary with very many tries, of which only some can be mistakes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from attrs import define, field

from online_nn.core.points import Block, Floats, Ints

ROUND, CANDIDATE, DRAWN = range(3)
"""Entries of a cursor. DRAWN counts the candidates that this round has taken."""


@define(eq=False)
class Thinned:
    """The rounds take turns at one pool of candidates, each until it finds a mistake.

    The tries between two candidates are known to be no mistakes, and are only counted. A round that
    runs out of tries plays a point of its own. Playing moves the cursor and uses up `tries`, and
    ends with the last round or the last of the pool.
    """

    candidates: Block
    """The pool, and then a point for each round."""
    gaps: Floats
    """How many tries each of the pool comes after the one before."""
    tries: Floats
    """Those that each round has left, with the last one."""
    most: int
    """A round takes no more candidates than this from the pool."""
    cursor: Ints = field(factory=lambda: np.zeros(3, np.int64))

    def choose(self, is_wrong: Callable[[int], bool]) -> int | None:
        """The candidate that the next round plays; None once the tape has ended."""
        cursor, chosen = self.cursor, None
        while (
            chosen is None
            and cursor[ROUND] < len(self.tries)
            and cursor[CANDIDATE] < len(self.gaps)
        ):
            c = advance(cursor, self.gaps, self.tries, self.most)
            chosen = c if c >= len(self.gaps) or is_wrong(c) else None
        if chosen is not None:
            cursor[ROUND], cursor[DRAWN] = cursor[ROUND] + 1, 0
        return chosen


def advance(cursor: Ints, gaps: Floats, tries: Floats, most: int) -> int:
    """Take the next candidate. Kernels compile this very function."""
    r, c = cursor[ROUND], cursor[CANDIDATE]
    tries[r] -= gaps[c]
    cursor[CANDIDATE], cursor[DRAWN] = c + 1, cursor[DRAWN] + 1
    return int(c if tries[r] >= 1 and cursor[DRAWN] <= most else len(gaps) + r)
