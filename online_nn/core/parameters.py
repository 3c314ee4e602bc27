"""Parameters: how a value is read and checked, once, for files, `--set` and Python alike."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from decimal import Context, Decimal
from fractions import Fraction
from numbers import Rational
from typing import TYPE_CHECKING, Any, Self, TypeVar

import attrs
import numpy as np

from online_nn.core.errors import InputError, unknown

P = TypeVar("P", bound="Parameters")
T = TypeVar("T")
Read = Callable[[object], T]
"""Converts and checks a value, or raises ValueError with what it wanted."""
_MOST_DIGITS = 100_000


class Parameters:
    """A constructor converts its arguments, so for a type checker it takes anything."""

    if TYPE_CHECKING:

        def __init__(self, *values: object, **named: object) -> None: ...

    def replace(self, **changes: object) -> Self:
        """A copy with these parameters changed."""
        return attrs.evolve(self, **changes)  # type: ignore[misc]


def parametrized(cls: type[P]) -> type[P]:
    """Make a frozen attrs class of one whose fields are `parameter`s."""
    return attrs.frozen(cls, slots=False)


def checked(name: str, value: object, read: Read[T]) -> T:
    """`read(value)`. A reader raises ValueError with what it wanted, and this words the error."""
    try:
        return read(value)
    except InputError:
        raise
    except ValueError as error:
        shown = _spelled(value) if isinstance(value, Fraction) else repr(value)
        commas = isinstance(value, str) and "," in value
        advice = " Write a number as 1000.5, and a list as [1, 2]." if commas else ""
        raise InputError(f"{name} must be {error}, not {shown:.60}.{advice}") from None


def parameter(
    default: object, read: Read[object], doc: str, *, kw_only: bool = False, table: str = ""
) -> Any:
    """An attrs field that `read` converts and checks. A default of None makes it optional.

    With a `table`, it holds kinds of that table, which a scenario file gives as {kind = …}.
    """

    def convert(value: object, field: attrs.Attribute[object]) -> object:
        return None if value is None and default is None else checked(field.name, value, read)

    converter = attrs.Converter(convert, takes_field=True)
    metadata = {"doc": doc, "table": table}
    return attrs.field(default=default, converter=converter, metadata=metadata, kw_only=kw_only)


REQUIRED = attrs.NOTHING


class Written(float):
    """A decimal that was written with more digits, or a smaller size, than a float holds."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


def read_decimal(text: str) -> float:
    """For `tomllib`: a float, from which `number` gets the very value that was written."""
    near = float(text)
    return near if Decimal(repr(near)) == Decimal(text) or near != near else Written(text)


def _rational(text: str) -> Fraction:
    """By way of `Decimal`, which has no limit on the number of digits."""
    parts = [Decimal(part.replace(" ", "") if "/" in text else part) for part in text.split("/", 1)]
    if any(abs(part.adjusted()) > _MOST_DIGITS for part in parts):
        raise ValueError
    return Fraction(parts[0]) / Fraction(parts[1] if parts[1:] else 1)


def number(value: object) -> Fraction:
    """The rational that a value spells: 1/10 for the float 0.1, and 1/3 for the text "1/3"."""
    if type(value) is int and abs(value) < 2**53:
        return Fraction(value)
    try:
        if isinstance(value, Rational) and not isinstance(value, bool):
            result = Fraction(int(value.numerator), int(value.denominator))
        else:
            result = _rational(str(value))
    except (ValueError, ArithmeticError):
        raise ValueError('a number, such as 0.1 or "1/3"') from None
    if abs(result) > 10**300:
        raise ValueError("within ±1e300")
    return result


def within(interval: str) -> Read[Fraction]:
    """A number in an interval that is written as in mathematics: "(0, 1]", "[0, inf)"."""
    ends = interval[1:-1].split(",")
    below, above = map(float, ends)

    def read(value: object) -> Fraction:
        x = number(value)
        if below < float(x) < above:  # Enough, and much quicker than comparing a Fraction.
            return x
        low, high = (float(end) if "inf" in end else Fraction(end) for end in ends)
        if low < x < high or (x == low and interval[0] == "[") or (x == high and "]" in interval):
            return x
        raise ValueError(f"in {interval}")

    return read


def whole(least: int, most: int = 2_000_000_000) -> Read[int]:
    def read(value: object) -> int:
        try:
            x = value if type(value) is int else number(value)
        except ValueError:
            x = Fraction(1, 2)
        if x.denominator != 1 or not least <= x <= most:
            raise ValueError(f"a whole number from {least} to {most:,}")
        return int(x)

    return read


def significance(value: object) -> float:
    """A `level`, which everywhere is the chance of a false alarm, or that an interval misses."""
    if not 1e-12 <= (level := float(number(value))) <= 0.5:
        raise ValueError("the chance of being wrong, from 1e-12 to 0.5, such as 0.05 for 95%")
    return level


def one_of(what: str, *choices: str) -> Read[str]:
    def read(value: object) -> str:
        if (name := str(value).strip().lower()) in choices:
            return name
        raise unknown(what, value, choices)

    return read


def many(read: Read[T]) -> Read[tuple[T, ...]]:
    """A non-empty list of what `read` reads. A lone value is a list of one."""

    def read_all(values: object) -> tuple[T, ...]:
        if not isinstance(values, Iterable) or isinstance(values, str | Mapping):
            values = [values]
        if not (result := tuple(map(read, values))):
            raise ValueError("a list that is not empty")
        return result

    return read_all


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value


def flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def as_given(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value


def _ratio(value: Fraction) -> str:
    return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}"


def _spelled(value: Fraction) -> str:
    """As a decimal or as a ratio, whichever is exact and shorter."""
    ratio = _ratio(value)
    decimal = Context(len(ratio), traps=[]).divide(value.numerator, value.denominator)
    return min(str(decimal).lower(), ratio, key=len) if decimal == value else ratio


def plain(value: object) -> Any:
    """A parameter's value as TOML and JSON hold it, which reads back as the same value."""
    if isinstance(value, Fraction):
        if value.denominator == 1 and abs(value) < 2**53:
            return int(value)
        return float(value) if number(float(value)) == value else _spelled(value)
    if isinstance(value, Written):
        return _ratio(checked("A number", value, number))
    if isinstance(value, tuple | list | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return as_given(value)
