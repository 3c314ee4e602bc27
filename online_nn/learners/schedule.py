"""k as a function of the round."""

from __future__ import annotations

from decimal import ROUND_HALF_EVEN, Context, Decimal, localcontext
from fractions import Fraction

import numpy as np

from online_nn.core.parameters import many, number, whole
from online_nn.core.points import Ints

K = int | str
LOCAL = "local"


def _read_one(value: object) -> K:
    name = str(value).lower().replace(" ", "")
    try:
        if name in ("log", "sqrt", LOCAL) or (name.startswith("n^") and 0 < _exponent(name) < 1):
            return name
        return int(whole(1)(value))
    except ValueError:
        raise ValueError('a whole number from 1, "log", "sqrt", "local" or like "n^0.4"') from None


def read_k(value: object) -> K | tuple[K, ...]:
    ks = tuple(dict.fromkeys(many(_read_one)(value)))
    if len(ks) > 1 and LOCAL in ks:
        raise ValueError('"local" alone, or a list without it')
    return ks if len(ks) > 1 else ks[0]


def _exponent(name: str) -> Fraction:
    return number(name[2:].strip("()"))


def exponent_of(k: K) -> Fraction | None:
    """The a of a schedule k = n^a, and 0 for k = ln n."""
    if isinstance(k, int) or k == LOCAL:
        return None
    return Fraction(0) if k == "log" else Fraction(1, 2) if k == "sqrt" else _exponent(k)


def k_at(k: K, rounds: Ints) -> Ints:
    """k in each of these rounds. For "local", the most that it may choose."""
    if isinstance(k, int):
        return np.full(len(rounds), k)
    n = np.maximum(rounds, 1)
    if k == "log":
        return np.maximum(np.log(n), 1).astype(np.int64)
    if k in ("sqrt", LOCAL):
        return np.sqrt(n).astype(np.int64)
    exponent = _exponent(k)
    power = n ** float(exponent)
    ks = power.astype(np.int64)
    for i in np.flatnonzero(abs(power - np.rint(power)) < 1e-12 * power).tolist():
        # Too near a whole number for floats to say on which side it lies.
        with localcontext(Context(120, ROUND_HALF_EVEN, traps=[])):
            near = round(power[i])
            room = (
                Decimal(int(n[i])).ln() * exponent.numerator / exponent.denominator
                - Decimal(near).ln()
            )
            ks[i] = near if room > Decimal("-1e-100") else near - 1
    return ks
