"""A checked stream, and the rules that every source of one shares."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import date, time
from typing import NamedTuple, Protocol

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from online_nn.core.errors import InputError, unknown
from online_nn.core.points import Array, Block, Exact, Ints, joined

MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
MAX_BYTES = 2 * 2**30
MAX_COORDINATE = 1e300
_PAST_THE_LIMIT = (
    "Use a part of it. A lone text, Parquet or .npy file, replayed with a --window, may have any "
    "number of rows."
)

# What people and their tools write for "no value", in lower case.
MISSING = frozenset({"", "?", "na", "n/a", "nan", "#n/a", "<na>", "null", "\\n"})
# These may name a class, so they count as missing only among numbers.
NO_NUMBER = MISSING | {"-", "--", ".", "none", "inf", "-inf", "+inf", "infinity", "-infinity"}

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_DATE = re.compile(
    rf"^\s*(\d{{1,4}}([-/.])\d\d?\2\d{{1,4}}|\d{{4}}-(0\d|1[0-2]|W\d\d|Q\d)\s*$|\d\d?:\d\d)"
    rf"|\b{_MONTH}[- ]\d|\d[- ]{_MONTH}\b",
    re.IGNORECASE,
)

Key = str | int
Keys = Key | Iterable[Key]


class NoRows(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has no rows of data. Give at least one.")


@frozen(eq=False)
class Stream:
    """Labeled points in order of arrival. `skipped` counts the incomplete rows left out."""

    points: NDArray[np.float64]
    labels: Array
    features: tuple[str, ...]
    label: str
    skipped: int = 0
    exact: dict[int, Exact] = field(factory=dict)
    """By row, the points that float64 would change."""
    positions: Ints | None = None
    """Where each row stood, if some were skipped."""
    left_out: Mapping[str, str] = field(factory=dict)
    """The columns that the file itself says are no features, each with what it is."""
    label_is_numeric: bool = False
    """Whether the file declares it so."""
    levels: Mapping[int, Sequence[str]] = field(factory=dict)
    """For each feature that is a category, its values. A point has their places in this list."""
    read_as: Mapping[str, str] = field(factory=dict)
    """By column, how each was read that is no plain number."""
    filled: Ints | None = None
    """How many gaps were filled in each feature, from the start of the file."""
    times: Array | None = None
    label_times: Array | None = None
    """When each label is known: at its row's own time, unless a column says."""

    @property
    def categories(self) -> tuple[int, ...] | None:
        """As a space takes them."""
        return tuple(sorted(axis + 1 for axis in self.levels)) or None

    @property
    def block(self) -> Block:
        return Block(self.points, self.exact)

    def _rows(self, points: Block, rows: Ints | slice, labelled: Ints | slice) -> "Stream":
        """These points, with the times of some rows and the labels of others."""
        return evolve(
            self,
            points=points.x,
            exact=points.exact,
            labels=self.labels[labelled],
            positions=None,
            times=None if self.times is None else self.times[rows],
            label_times=None if self.label_times is None else self.label_times[labelled],
        )

    def take(self, rows: Ints) -> "Stream":
        return self._rows(self.block.take(rows), rows, rows)

    def ahead(self, horizon: int) -> "Stream":
        """Each row with the label `horizon` rows on, where that row is there and not skipped."""
        if self.positions is None or not horizon:
            count = max(len(self.labels) - horizon, 0)
            return self._rows(self.block.part(0, count), slice(count), slice(horizon, None))
        _, rows, later = np.intersect1d(self.positions + horizon, self.positions, True, True)
        return self._rows(self.block.take(rows), rows, later)

    @property
    def places(self) -> Ints:
        return np.arange(len(self.labels)) if self.positions is None else self.positions

    def __add__(self, later: "Stream") -> "Stream":
        def both(first: Array | None, second: Array | None) -> Array | None:
            return None if first is None or second is None else np.concatenate([first, second])

        block = self.block + later.block
        rows = evolve(
            self,
            points=block.x,
            exact=block.exact,
            labels=joined([self.labels, later.labels]),
            filled=later.filled,
            times=both(self.times, later.times),
            label_times=both(self.label_times, later.label_times),
        )
        if not (skipped := self.skipped + later.skipped):
            return rows
        places = np.append(self.places, len(self.labels) + self.skipped + later.places)
        return evolve(rows, skipped=skipped, positions=places)


def paired(parts: Iterable[Stream], horizon: int) -> Iterator[Stream]:
    """`ahead` for a stream that comes in parts."""
    waiting = None
    for part in parts:
        rows = part if waiting is None else waiting + part
        yield rows.ahead(horizon)
        if horizon:
            span = len(rows.labels) + rows.skipped
            start = max(span - horizon, 0)
            kept = np.flatnonzero(rows.places >= start)
            skipped = span - start - len(kept)
            waiting = evolve(rows.take(kept), skipped=skipped, positions=rows.places[kept] - start)


@frozen
class Origin:
    """Where a table came from, so that an error can point into it in the user's own terms."""

    name: str
    is_file: bool = True
    lines: Sequence[int] | NDArray[np.int64] | None = None
    first_row: int = 0

    def at(self, row: int, column: str) -> str:
        place = f"row {self.first_row + row}" if self.lines is None else f"line {self.lines[row]}"
        return f'{self.name}, {place}, column "{column}"'

    def option(self, name: str, value: str | None = None) -> str:
        if not self.is_file:
            given = True if value is None else repr(value) if "time" in name else [value]
            return f"{name}={given} in online_nn.data.as_stream"
        flag = "--" + name.replace("_", "-")
        if value is None:
            return flag
        return f"{flag} {value}" if value.replace("_", "").isalnum() else f'{flag} "{value}"'

    def no_feature(self, column: str, reason: str) -> InputError:
        return InputError(
            f"{self.name}, column {show(column)}: {reason}. Leave it out with "
            f"{self.option('drop', column)}, or list the columns to use in --features."
        )

    def not_numbers(
        self, column: str, example: object, *, is_label: bool, reason: str = ""
    ) -> InputError:
        advice = (
            "Regression needs a column of numbers as its label."
            if is_label
            else f"Leave it out with {self.option('drop', column)}, or pass "
            f"{self.option('time' if looks_like_a_date(example) else 'categories', column)}."
        )
        return InputError(
            f'{self.name}, column "{column}": it holds text or dates, such as {show(example)}, '
            f"not numbers{reason and f', and {reason}'}. {advice}"
        )


@frozen(eq=False)
class Cells:
    """Columns of one table, converted. A number that could not be read is NaN in `values`."""

    origin: Origin
    names: Sequence[str]
    values: Array
    given: Callable[[int, int], object]
    missing: NDArray[np.bool_] | None = None
    rounded: Iterable[int] = ()
    """The rows in which `values` may differ from what is given."""


class Words(NamedTuple):
    """A column as its distinct values, in order of appearance, and which of them each row has."""

    values: Array
    """None stands for a missing one."""
    which: Ints


class Columns(Protocol):
    """Some rows of a table, loaded, whose columns are converted on request."""

    @property
    def origin(self) -> Origin: ...

    @property
    def names(self) -> Sequence[str]: ...

    def first(self, column: int) -> object: ...

    def is_numeric(self, column: int) -> bool:
        """Whether its type says so."""

    def words(self, column: int, rows: int | None = None, literal: bool = False) -> Words:
        """`literal` takes a mark such as NA for a value."""

    def points(self, chosen: Sequence[int]) -> Cells: ...

    def labels(self, column: int, numeric: bool) -> Cells: ...


def words_of(cells: Iterable[Hashable]) -> Words:
    places: dict[Hashable, int] = {}
    which = np.array([places.setdefault(cell, len(places)) for cell in cells], np.int64)
    return Words(np.fromiter(places, object, len(places)), which)


def looks_like_a_date(cell: object) -> bool:
    return isinstance(cell, date | time | np.datetime64) or _DATE.search(str(cell)) is not None


def show(cell: object) -> str:
    """A cell, short and on one line."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(cell)[:41])
    return f'"{text[:40]}…"' if text[40:] else f'"{text}"'


def listing(names: Sequence[str]) -> str:
    shown = [show(name)[1:-1] for name in names[:20]]
    return ", ".join(shown if len(names) <= 20 else [*shown[:-1], "…", show(names[-1])[1:-1]])


def numbered(count: int) -> list[str]:
    """The names of columns that have none."""
    return [str(i + 1) for i in range(count)]


def check_size(name: str, rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{name} is over the limit of {limit:,} {what}. {_PAST_THE_LIMIT}")


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is over the limit of {MAX_BYTES:,} bytes, uncompressed. {_PAST_THE_LIMIT}"
        )


def as_keys(keys: Keys) -> list[Key]:
    return list(keys) if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]


def fold(name: str) -> str:
    return " ".join(name.casefold().split())


def find(origin: Origin, names: Sequence[str], key: Key) -> int:
    """The position of a column: by exact name, else by name in any case, else by number."""
    if isinstance(key, str):
        found = [i for i, name in enumerate(names) if name == key]
        found = found or [i for i, name in enumerate(names) if fold(name) == fold(key)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"{origin.name}: columns {found[0] + 1} and {found[1] + 1} are both named "
                f"{show(key)}. Give the number of the one that you mean."
            )
    number = str(key).strip()
    if number.isdecimal() and len(number) < 10 and 1 <= int(number) <= len(names):
        return int(number) - 1
    if list(names) == numbered(len(names)) or number.lstrip("-").isdecimal():
        raise InputError(
            f"{origin.name} has no column {show(key)}. Give a number from 1 to {len(names)}."
        )
    raise InputError(f"{origin.name}: {unknown('column', key, names)}")
