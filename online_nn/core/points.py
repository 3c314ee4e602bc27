"""What a process plays: a point, a block of points, or a tape of candidates.

A tuple of floats is a *generic* point, as a draw from a continuous law is. A point with an `int`,
`Fraction` or `mpq` coordinate is a rational one, and is kept exactly however many digits it has.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Set, Sized
from copy import deepcopy
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from numbers import Rational
from struct import Struct
from typing import Any, Self, TypeAlias, cast

import numpy as np
from attrs import define, field
from numpy.typing import NDArray

from online_nn.core.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]
Point: TypeAlias = Any
"""A tuple of coordinates in R^d; any object in a space of one's own."""

Label: TypeAlias = Any
"""Anything that can be hashed; a number under regression."""
Number: TypeAlias = Any
"""A float, a rational of `fractions` or gmpy2, or an array of them: formulas run on all."""

NEVER = 2**62
"""The expiry of a row that stays for good."""
LARGEST = 1e300
"""The largest coordinate, chosen so that no difference of two overflows."""
_LOWEST = -LARGEST


class Exact(tuple[Number, ...]):
    """A point with `mpq` coordinates. It is *deep* when float64 cannot hold it.

    `generic=True` says that the digits stand for a draw from a continuous law, not for a rational.
    """

    generic: bool
    near: tuple[float, ...]
    deep: bool

    def __new__(cls, coordinates: Iterable[Number], generic: bool = False) -> Self:
        from gmpy2 import mpq

        try:
            plain = (_plain(c) if isinstance(c, np.generic) else c for c in coordinates)
            self = super().__new__(cls, map(mpq, plain))
            self.near = tuple(map(float, self))
        except (TypeError, ValueError, ArithmeticError) as error:
            raise InputError(f"A point's coordinates must be finite numbers: {error}.") from None
        self.generic = generic
        self.deep = any(mpq(near) != c for near, c in zip(self.near, self, strict=True))
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self


@cache
def rounding() -> Any:
    """gmpy2's default context. The current one is the caller's, who may have changed it."""
    import gmpy2

    return gmpy2.context()


def _plain(number: np.generic) -> object:
    if isinstance(number, np.longdouble):
        return Fraction(*number.as_integer_ratio())
    return number.item()


def rounds(number: object) -> bool:
    """Whether this is a number in range that float64 would change."""
    if isinstance(number, np.integer | Decimal) and abs(float(number)) <= LARGEST:
        number = int(number) if number == int(number) else float(number)  # Decimals are as text is.
    if not isinstance(number, Rational | np.longdouble):
        return False
    return bool(-LARGEST <= cast(float, number) <= LARGEST and float(number) != number)


def detached(point: Point) -> Point:
    """A point that later changes to the given one leave alone. What can be hashed is not copied."""
    try:
        hash(point)
    except TypeError:
        return deepcopy(point)
    return point


def nearest_floats(point: Point) -> tuple[float, ...]:
    """The fast form of a checked point."""
    return point.near if type(point) is Exact else point


def as_point(x: Point, dim: int) -> Point:
    """Check a number, sequence or array, and return it as a tuple of floats or an `Exact`."""
    kind = type(x)
    if kind is tuple or kind is Exact:
        point = x
    elif kind is list:
        point = tuple(x)
    elif kind is np.ndarray and x.ndim == 1:
        point = tuple(x.tolist())
        if len(x) == dim > 64 and x.dtype.char in "dfe" and float(abs(x).max()) <= LARGEST:
            return point
    elif kind is float:
        point = (x,)
    elif hasattr(x, "__array__"):  # Iterating a frame would give the names of its columns.
        point = tuple(np.atleast_1d(x).tolist())
    else:
        ordered = np.iterable(x) and not isinstance(x, str | Mapping | Set)
        point = tuple(x) if ordered else (x,)
    if len(point) != dim:
        if isinstance(x, Mapping):
            raise InputError("A point lists its coordinates. For a dict, pass list(x.values()).")
        raise InputError(f"A point has {len(point)} coordinates, but the space has {dim}.")
    for c in point.near if kind is Exact else point:
        if type(c) is not float:
            return as_point(_converted(point), dim)
        if not _LOWEST <= c <= LARGEST:
            raise InputError(f"A coordinate is {c}; it must be a number within ±{LARGEST:g}.")
    return point


def _converted(point: tuple[Number, ...]) -> Point:
    if all(isinstance(c, float | np.floating) and not rounds(c) for c in point):
        return tuple(map(float, point))
    if not all(isinstance(c, float | np.floating | np.bool_ | Rational) for c in point):
        raise InputError(f"A point's coordinates must be numbers, not {point!r:.80}.")
    return Exact(point, generic=any(isinstance(c, float | np.floating) for c in point))


@define
class Block:
    """Points for consecutive rounds, a row of `x` each.

    `exact` holds the rows that are rational or deep; their rows of `x` are the nearest floats.
    In a space of objects, `x` is a one-dimensional array of them.
    """

    x: Array = field(converter=np.asarray)
    exact: dict[int, Exact] = field(factory=dict)

    @classmethod
    def of(cls, points: Sequence[Point]) -> Block:
        """The block of these points of R^d, each a sequence of coordinates."""
        checked = [as_point(point, len(points[0])) for point in points]
        exact = {row: point for row, point in enumerate(checked) if type(point) is Exact}
        return cls(np.array([nearest_floats(point) for point in checked]), exact)

    def __len__(self) -> int:
        return len(self.x)

    def point(self, row: int) -> Point:
        if self.x.dtype == object:
            return self.x[row]
        return self.exact.get(row) or tuple(self.x[row].tolist())

    def part(self, start: int, stop: int) -> Block:
        rows = range(start, stop) if stop - start < len(self.exact) else self.exact
        exact = {r - start: self.exact[r] for r in rows if start <= r < stop and r in self.exact}
        return Block(self.x[start:stop], exact)

    def __add__(self, other: Block) -> Block:
        later = {len(self) + row: point for row, point in other.exact.items()}
        return Block(np.concatenate([self.x, other.x]), self.exact | later)

    def take(self, rows: Ints) -> Block:
        """These rows, with all their digits."""
        kept = enumerate(rows.tolist() if self.exact else ())
        return Block(self.x[rows], {i: self.exact[row] for i, row in kept if row in self.exact})


def as_block(points: Block | Array) -> Block:
    return points if isinstance(points, Block) else Block(points)


@define
class Tape:
    """Candidates for consecutive rounds: `patience[i]` of them for the i-th.

    Each round plays its first candidate that the learner would get wrong, or else its last.
    """

    candidates: Block = field(converter=as_block)
    patience: Ints = field(converter=np.asarray)

    def __attrs_post_init__(self) -> None:
        counts = self.patience
        whole = counts.ndim == 1 and counts.dtype.kind in "iu" and len(counts) > 0
        if not whole or counts.min() < 1 or counts.sum() != len(self.candidates):
            raise InputError(
                "A tape's patience must list positive whole numbers that add up to its "
                f"{len(self.candidates)} candidates."
            )


def listed(given: object, what: str) -> Any:
    """Something with a length, from a list, an array, a frame or any other iterable."""
    if not np.iterable(given) or isinstance(given, str | Mapping):
        raise InputError(f"Give a list or an array of {what}, not {given!r:.60}.")
    return given if isinstance(given, Sized) else list(given)


def as_labels(labels: Sequence[Label]) -> Array:
    """An array that keeps labels as they are: 1 and "1" are not merged, nor tuples unpacked."""
    kinds = set(map(type, labels))
    if len(kinds) == 1 and isinstance(labels[0], (int, float, str, np.number, np.bool_)):
        array = np.array(labels)
        if array.tolist() == list(labels):
            return array
    return np.fromiter(labels, object, len(labels))


def joined(parts: Sequence[Array]) -> Array:
    """Labels end to end. Those of different types stay as they are."""
    if len({part.dtype.kind for part in parts}) > 1:
        parts = [part.astype(object) for part in parts]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def row_writer(array: Array) -> Callable[[int, Point], None]:
    """A function that sets array[row] to a point, several times quicker than NumPy does."""
    if array.dtype == object or not array.size:
        return array.__setitem__
    pack, buffer, width = Struct(f"{array.shape[1]}d").pack_into, array.data, array.strides[0]
    return lambda row, point: pack(buffer, row * width, *point)


def first_row_writer(array: Floats) -> Callable[..., None]:
    """A function that sets array[0] to its arguments."""
    return partial(Struct(f"{array.shape[1]}d").pack_into, array.data, 0)
