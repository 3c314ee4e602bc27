"""The norms of R^d. To add one, write its class and list it in `NORMS`.

That alone makes it exact everywhere, by a scan of all rows. To run on the compiled engines too, it
takes a `kernel` number, and a branch in each function of `keys.py`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from numbers import Rational
from typing import ClassVar

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.points import Number

EUCLIDEAN, MANHATTAN, CHEBYSHEV = range(3)
"""Kernels know a norm by its number: passing them a function costs 11.5 ns a distance, not 0.9."""


class Norm:
    """It depends on the sizes of a vector's coordinates alone, and is 1 on each unit vector."""

    name: ClassVar[str]
    degree: ClassVar[int] = 1
    """Searches rank by the *key*, the norm to this power, so that they need no root."""
    power: ClassVar[float | None] = None
    """The p of an Lp norm. Margins, covers and the cells in pictures need one."""
    kernel: ClassVar[int | None] = None

    def key(self, gaps: Sequence[Number]) -> Number:
        """The key of a vector whose coordinates have these sizes.

        They are rationals, or each an array of floats. So use +, *, /, whole numbers and
        `numpy.maximum`, and no float literal.
        """
        raise NotImplementedError

    def check(self, dim: int) -> None:
        """Refuse the slips in a `key` that would give wrong neighbors without a sign."""
        from gmpy2 import mpq

        gaps = [mpq(1 + axis % 5, 7) for axis in range(dim)]
        try:
            key, many = self.key(gaps), self.key([np.full(2, float(gap)) for gap in gaps])
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The key of {self.name} must take rationals and arrays: {error}"
            ) from None
        faults = {
            "be rational, with no float literal": isinstance(key, Rational),
            "give an array for arrays": np.shape(many) == (2,),
            "be 1 on a unit vector": self.key([mpq(1)] + [mpq(0)] * (dim - 1)) == 1,
            f"grow as the power {self.degree}, which is its `degree`": (
                self.key([2 * gap for gap in gaps]) == 2**self.degree * key
            ),
        }
        if broken := [rule for rule, holds in faults.items() if not holds]:
            raise InputError(f"The key of {self.name} must {broken[0]}.")

    @property
    def p(self) -> float:
        if self.power is None:
            raise InputError(f"This needs an Lp norm, and {self.name} is none.")
        return self.power

    @property
    def dual(self) -> float:
        """The power of the dual norm."""
        return math.inf if self.p == 1 else 1 / (1 - 1 / self.p)

    def least_stretch(self, dim: int) -> float:
        """A vector's norm is at least this times its Euclidean one."""
        return min(math.pow(dim, 1 / (self.power or math.inf) - 1 / 2), 1)


class Euclidean(Norm):
    name, degree, power, kernel = "euclidean", 2, 2, EUCLIDEAN

    def key(self, gaps: Sequence[Number]) -> Number:
        return sum(gap * gap for gap in gaps)


class Manhattan(Norm):
    name, power, kernel = "manhattan", 1, MANHATTAN

    def key(self, gaps: Sequence[Number]) -> Number:
        return sum(gaps)


class Chebyshev(Norm):
    name, power, kernel = "chebyshev", math.inf, CHEBYSHEV

    def key(self, gaps: Sequence[Number]) -> Number:
        return reduce(np.maximum, gaps)


NORMS: dict[str, Norm] = {norm.name: norm for norm in (Euclidean(), Manhattan(), Chebyshev())}
