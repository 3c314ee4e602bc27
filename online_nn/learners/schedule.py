"""A number of rows that depends on the round: k, or a window."""

from __future__ import annotations

from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, Context, Decimal, localcontext
from fractions import Fraction
from functools import cache
from numbers import Real

import numpy as np
from attrs import frozen

from online_nn.core.description import UNREGISTERED
from online_nn.core.errors import InputError, RoundError
from online_nn.core.facts import BOUNDED, Order
from online_nn.core.parameters import many, number, whole
from online_nn.core.points import Ints

LOCAL, AUTO = "local", "auto"
FORMS = 'like "log", "5*log", "log^2", "sqrt" or "n^0.4"'
_MOST = 2_000_000_000


@frozen
class Computed:
    """A schedule that is a function of the round n, from 1 on. Nothing is assumed of it."""

    function: Callable[[int], float]

    def __str__(self) -> str:
        return UNREGISTERED + getattr(self.function, "__name__", type(self.function).__name__)

    def __call__(self, n: int) -> int:
        try:
            value = self.function(n)
        except Exception as error:
            kind = type(error).__name__
            raise RoundError(f"The schedule {self}, at n = {n}: {kind}: {error}") from error
        if not isinstance(value, Real) or value != value:
            raise InputError(f"A schedule must give a number, and for n = {n} gave {value!r:.60}.")
        return int(min(max(value, 1), _MOST))


Schedule = int | str | Computed


@frozen
class _Formula:
    """⌊c·n^a·(ln n)^p⌋, and at least 1."""

    c: Fraction
    order: Order

    def at(self, n: Ints) -> Ints:
        if self.c == 1 and self.order == Order(Fraction(1, 2), Fraction(0)):
            return np.sqrt(n).astype(np.int64)
        value = float(self.c) * n ** float(self.order.power) * np.log(n) ** float(self.order.logs)
        value = value.clip(1, _MOST)
        sizes: Ints = value.astype(np.int64)
        # Too near a whole number for floats to say on which side it lies.
        doubtful = (abs(value - np.rint(value)) < 1e-12 * value) & (value > 1) & (value < _MOST)
        for i in np.flatnonzero(doubtful).tolist():
            near = round(value[i])
            sizes[i] = near if self._reaches(int(n[i]), near) else near - 1
        return sizes

    def _reaches(self, n: int, size: int) -> bool:
        with localcontext(Context(120, ROUND_HALF_EVEN, traps=[])):
            c, power, logs = (Decimal(x.numerator) / x.denominator for x in (self.c, *self.order))
            log = Decimal(n).ln()
            room = (c / size).ln() + power * log + (logs * log.ln() if logs else 0)
            return room > Decimal("-1e-100")


@cache
def _formula(name: str) -> _Formula:
    """A product of numbers and of powers of n and of its logarithm, which grows slower than n."""
    c, power, logs = Fraction(1), Fraction(0), Fraction(0)
    for factor in name.split("*"):
        base, raised, exponent = factor.partition("^")
        times = number(exponent.strip("()")) if raised else Fraction(1)
        if base == "log":
            logs += times
        elif base in ("n", "sqrt"):
            power += times if base == "n" else times / 2
        else:
            c *= number(factor)
    if not (0 < c <= _MOST and 0 <= power < 1 and 0 <= logs <= 20 and (power or logs)):
        raise ValueError
    return _Formula(c, Order(power, logs))


def read_schedule(value: object, *others: str) -> Schedule:
    if callable(value):
        return value if isinstance(value, Computed) else Computed(value)
    if str(value).startswith(UNREGISTERED):
        raise ValueError("given again from Python, as a file holds no function")
    name = str(value).lower().replace(" ", "").replace("**", "^").replace("(n)", "")
    try:
        if name in others:
            return name
        if any(word in name for word in ("log", "sqrt", "n^")):
            _formula(name)
            return name
        return int(whole(1)(value))
    except ValueError:
        also = "".join(f', or "{other}"' for other in others)
        raise ValueError(
            f"a whole number from 1, or a schedule that grows slower than n, {FORMS}{also}"
        ) from None


def read_k(value: object) -> Schedule | tuple[Schedule, ...]:
    ks = tuple(dict.fromkeys(many(lambda one: read_schedule(one, LOCAL, AUTO))(value)))
    for alone in (LOCAL, AUTO):
        if len(ks) > 1 and alone in ks:
            raise ValueError(f'"{alone}" alone, or a list without it')
    if len(set(map(str, ks))) < len(ks):
        raise ValueError("a list whose functions have different names")
    return ks if len(ks) > 1 else ks[0]


def order_of(schedule: Schedule) -> Order | None:
    """How fast it grows, at most. None for a function."""
    if isinstance(schedule, str):
        return _formula("sqrt" if schedule == LOCAL else schedule).order
    return BOUNDED if isinstance(schedule, int) else None


def sizes_at(schedule: Schedule, rounds: Ints) -> Ints:
    """Its value in each of these rounds. For "local", the most that it may choose."""
    if isinstance(schedule, int):
        return np.full(len(rounds), schedule)
    n = np.maximum(rounds, 1)
    if isinstance(schedule, Computed):
        return np.fromiter(map(schedule, n.tolist()), np.int64, len(n))
    return _formula("sqrt" if schedule == LOCAL else schedule).at(n)
