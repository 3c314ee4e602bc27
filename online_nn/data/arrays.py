"""Streams from arrays, lists and frames. Neither pandas nor Polars is imported here."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from online_nn.core.errors import InputError
from online_nn.core.points import Array
from online_nn.data.assembly import beyond_whole_floats
from online_nn.data.features import Interpreter
from online_nn.data.roles import Wanted
from online_nn.data.stream import (
    Cells,
    Key,
    Keys,
    NoRows,
    Origin,
    Stream,
    Words,
    as_keys,
    check_size,
    find,
    numbered,
    show,
    words_of,
)

Tabular: TypeAlias = Any
"""An array, a list, or a frame or series of pandas or Polars."""
_PROBE = 50
_INFINITIES: tuple[object, ...] = (math.inf, -math.inf)


@frozen(eq=False)
class ArrayTable:
    """Columns that already have types: those of a matrix, a frame or a binary file."""

    origin: Origin
    names: Sequence[str]
    columns: Tabular
    suspects: Mapping[int, str] = field(factory=dict)
    left_out: Mapping[int, str] = field(factory=dict)
    nameless: Container[str] = ()
    declared: Container[int] = ()
    groups: Mapping[str, range] = field(factory=dict)

    def load(self, numeric: Sequence[int], used: Sequence[int]) -> "ArrayTable":
        return self

    def before(self, line: int) -> "ArrayTable":
        """Without the row on this line and all after it."""
        lines = [] if self.origin.lines is None else self.origin.lines
        if not (count := min(int(np.searchsorted(lines, line)), len(lines) - 1)):
            raise NoRows(self.origin.name)
        origin = evolve(self.origin, lines=lines[:count])
        return evolve(self, origin=origin, columns=[column[:count] for column in self.columns])

    def first(self, column: int) -> object:
        return next(iter(_array(self.columns[column][:1])), None)

    def is_numeric(self, column: int) -> bool:
        return _array(self.columns[column][:1]).dtype.kind in "biuf"

    def words(self, column: int, rows: int | None = None, literal: bool = False) -> Words:
        cells = _array(self.columns[column][:rows])
        if cells.dtype.kind == "M":
            return Words(cells, np.arange(len(cells)))
        try:
            values, which = words_of(None if _is_missing(c) else c for c in cells.tolist())
        except TypeError:
            raise self.origin.not_numbers(self.names[column], cells[0], is_label=False) from None
        return Words(values, which)

    def points(self, chosen: Sequence[int]) -> Cells:
        names = [self.names[i] for i in chosen]
        if type(self.columns) is np.ndarray and self.columns.dtype.kind in "biuf":
            whole = list(chosen) == list(range(len(self.names)))
            matrix = self.columns.T if whole else self.columns.T[:, chosen]
            values = np.ascontiguousarray(matrix, dtype=np.float64)
            rounded = _rounded(values, [matrix])
            return Cells(self.origin, names, values, lambda row, i: matrix[row, i], None, rounded)
        given = [_array(self.columns[i]) for i in chosen]
        values = np.empty((len(given[0]), len(given)))
        for i, name in enumerate(names):
            values[:, i] = self._numbers(given[i], name, is_label=False)
        rounded = _rounded(values, given)
        return Cells(self.origin, names, values, lambda row, i: given[i][row], None, rounded)

    def labels(self, column: int, numeric: bool) -> Cells:
        given, name = _array(self.columns[column]), self.names[column]
        values, missing = given, None
        if numeric:
            values = self._numbers(given, name, is_label=True)
        elif given.dtype.kind in "fcmM":
            missing = ~np.isfinite(given)
        elif given.dtype.kind in "UST":
            missing = np.strings.str_len(given) == 0
        elif given.dtype.kind == "O":
            try:
                absent = {cell for cell in set(given.tolist()) if _is_missing(cell)}
            except TypeError:
                raise InputError(
                    f"{self.origin.name}, column {show(name)}: a label is a list or the like. "
                    "Give one number or text for each row."
                ) from None
            if absent:
                missing = np.fromiter(map(_is_missing, given), bool, len(given))
        return Cells(self.origin, [name], values, lambda row, _: given[row], missing)

    def _numbers(self, column: Array, name: str, *, is_label: bool) -> NDArray[np.float64]:
        if column.ndim == 1 and (column.dtype.kind in "biuf" or not len(column)):
            return np.ascontiguousarray(column, dtype=np.float64)
        if column.dtype.kind != "O":
            raise self.origin.not_numbers(name, column[0], is_label=is_label)
        values = np.fromiter(map(_number, column), np.float64, len(column))
        unread = np.isnan(values)
        text = [cell for cell in column[unread] if not _is_missing(cell)]
        if len(text) > len(column) - unread.sum():
            raise self.origin.not_numbers(name, text[0], is_label=is_label)
        return values


def _rounded(values: NDArray[np.float64], given: Sequence[Array]) -> Sequence[int]:
    if any(array.dtype == object or array.dtype.itemsize > 8 for array in given):
        return range(len(values))
    return beyond_whole_floats(values) if any(a.dtype.kind in "iu" for a in given) else ()


def as_stream(
    X: Tabular,
    y: Tabular,
    *,
    features: Keys | None = None,
    drop: Keys = (),
    categories: Keys = (),
    time: Tabular = None,
    label_time: Tabular = None,
    time_format: str | None = None,
    skip_incomplete: bool = False,
    fill_gaps: bool = False,
    numeric_label: bool = False,
) -> Stream:
    """Check points and labels that are already in memory.

    `X` is an array, a list of rows, or a pandas or Polars frame or series; a 1-D `X` is one
    feature. `y` holds a label for each row, matched by position, or names a column of `X`; so
    do `time` and `label_time`. Errors count rows from 0, as a trace does. A C-contiguous float64
    `X` is not copied.

    >>> as_stream([0.2, 0.7], ["dry", "rain"]).points.shape
    (2, 1)
    """
    table = table_of(X, Origin("X", is_file=False))

    def keys(given: Keys) -> list[Key]:
        # In a pandas frame, an integer may be the name of a column.
        named = getattr(X, "columns", ())
        return [str(key) if key in named else key for key in as_keys(given)]

    if isinstance(y, str | int):
        label = find(table.origin, table.names, keys(y)[0])
        labels = table.labels(label, numeric_label)
    else:
        label, labels = None, _one_column(y, "y").labels(0, numeric_label)
    timed = {"time": time, "label_time": label_time}
    named = {name: keys(key)[0] for name, key in timed.items() if isinstance(key, str | int)}
    apart = [
        None if given is None or name in named else _one_column(given, name)
        for name, given in timed.items()
    ]
    wanted = Wanted(
        features=None if features is None else keys(features),
        drop=keys(drop),
        categories=keys(categories),
        time=named.get("time"),
        label_time=named.get("label_time"),
        time_format=time_format,
        skip_incomplete=skip_incomplete,
        fill_gaps=fill_gaps,
        numeric_label=numeric_label,
    )
    interpreter = Interpreter(wanted.roles(table, label), wanted)
    return interpreter.stream(table, interpreter.features(table), labels, apart)


def table_of(data: Tabular, origin: Origin, spread: bool = True) -> ArrayTable:
    if hasattr(data, "collect"):
        raise InputError(f"{origin.name} is a lazy frame. Call its collect() first.")
    if hasattr(data, "columns"):
        check_size(origin.name, *data.shape)
        columns = (
            [c.reset_index(drop=True) for _, c in data.items()]
            if hasattr(data, "iloc")
            else list(data)
        )
        names = [str(name) for name in data.columns]
        return (
            spread_out(origin, zip(names, columns, strict=True))
            if spread
            else ArrayTable(origin, names, columns)
        )
    if hasattr(data, "toarray"):
        raise InputError(f"{origin.name} is a sparse matrix. Call its toarray() first.")
    array = _array(data)
    if array.ndim == 1 and array.dtype.names:
        check_size(origin.name, len(array), len(array.dtype.names))
        return ArrayTable(origin, array.dtype.names, [array[n] for n in array.dtype.names])
    if array.ndim not in (1, 2):
        fault = f"has {array.ndim} dimensions" if array.ndim else f"is {data!r:.40}"
        raise InputError(
            f"{origin.name} {fault}. Give a list, a frame or an array of 1 or 2 dimensions, "
            "with a row for each round."
        )
    if array.ndim == 2:
        check_size(origin.name, *array.shape)
        names = numbered(array.shape[1])
        return ArrayTable(origin, names, array.T, nameless=set(names))
    check_size(origin.name, len(array), 1)
    if array.dtype.kind == "O" and len(array) and isinstance(array[0], list | tuple | np.ndarray):
        for row, cells in enumerate(array):
            if np.size(cells) != len(array[0]):
                raise InputError(
                    f"{origin.name}, row {row}: its length is {np.size(cells)}, but that of row 0 "
                    f"is {len(array[0])}. Give rows of one length."
                )
        return table_of([list(np.ravel(cells)) for cells in array], origin)
    return ArrayTable(origin, [str(getattr(data, "name", None) or 1)], array[None])


def _one_column(given: Tabular, name: str) -> ArrayTable:
    # NumPy would turn the labels 1 and 2.5, or True and 2, into one type.
    if isinstance(given, list | tuple) and len(set(map(type, given))) > 1:
        given = np.fromiter(given, object, len(given))
    table = table_of(given, Origin(name, is_file=False), spread=False)
    if len(table.names) != 1:
        what = "label" if name == "y" else "time"
        raise InputError(f"{name} has {len(table.names)} columns. Give one {what} for each row.")
    return ArrayTable(table.origin, [name], table.columns) if table.names == ["1"] else table


def spread_out(origin: Origin, named: Iterable[tuple[str, Tabular]]) -> ArrayTable:
    """A column of lists of numbers, such as an embedding e, becomes the columns e1, e2, …"""
    names, columns, declared, groups = list[str](), [], set(), {}
    for name, column in named:
        if (matrix := _as_matrix(origin, name, column)) is None:
            if str(getattr(column, "dtype", "")).lower().startswith(("categor", "enum")):
                declared.add(len(names))
            names.append(name)
            columns.append(column)
            continue
        groups[name] = range(len(names), len(names) + matrix.shape[1])
        names += [name + number for number in numbered(matrix.shape[1])]
        columns += list(matrix.T)
        check_size(origin.name, len(matrix), len(names))
    return ArrayTable(origin, names, columns, declared=declared, groups=groups)


def _as_matrix(origin: Origin, name: str, column: Tabular) -> Array | None:
    if not any(isinstance(cell, list | np.ndarray) for cell in _array(column[:_PROBE])):
        return None
    if hasattr(column, "null_count") and not column.null_count():
        rows = column.to_numpy()  # Far quicker than by way of lists.
    else:
        rows = _array(column)
    width = next(len(row) for row in rows if not _is_missing(row))
    for at, row in enumerate(rows):
        if not _is_missing(row) and np.size(row) != width:
            raise InputError(
                f"{origin.at(at, name)}: the list has {np.size(row)} entries, and the first has "
                f"{width}. Give lists of one length."
            )
    matrix = np.array([np.full(width, np.nan) if _is_missing(row) else row for row in rows])
    return matrix if matrix.dtype.kind in "biufO" and matrix.ndim == 2 and width else None


def _array(data: Tabular) -> Array:
    """The same values in NumPy: as objects, where a common type would change one of them."""
    if isinstance(data, np.ndarray):
        if np.ma.is_masked(data):
            return np.where(np.ma.getmaskarray(data), np.array(None), np.asarray(data, object))
        return np.asarray(data)
    if hasattr(data, "null_count"):
        plain = data.dtype.is_numeric() and not data.dtype.is_decimal()
        if plain and not data.null_count() and "128" not in str(data.dtype):
            return np.asarray(data.to_numpy())
        return np.fromiter(data.to_list(), object, len(data))
    if hasattr(data, "iloc") and not isinstance(data.dtype, np.dtype):
        return np.asarray(data.astype(object))
    if not isinstance(data, list | tuple):
        return np.asarray(data)
    try:
        array = np.asarray(data)
    except ValueError:
        return np.fromiter(data, object, len(data))
    widened = array.dtype.kind == "f" and array.size and np.abs(array).max() >= 2.0**53
    if widened or array.dtype.kind in "US":
        return np.array(data, dtype=object)
    return array


def _is_missing(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell
    if isinstance(cell, Number):
        return bool(cell != cell) or cell in _INFINITIES
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def _number(cell: object) -> float:
    if not isinstance(cell, Number | np.bool_) or isinstance(cell, complex | np.timedelta64):
        return math.nan
    try:
        return float(cell)  # type: ignore[arg-type]
    except OverflowError:
        return math.inf
