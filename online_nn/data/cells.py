"""What the cells of a text table mean: numbers, with either decimal mark, and labels."""

import re
from collections.abc import Container, Sequence
from unicodedata import normalize

import numpy as np
import polars as pl
from attrs import Factory, define
from numpy.typing import NDArray

from online_nn.core.errors import InputError
from online_nn.core.points import Array, Label, as_labels
from online_nn.data.stream import MISSING, NO_NUMBER, Cells, Origin, show

_DIGITS = r"^[-+]?[0-9]*{0}[0-9]+([eE][-+]?[0-9]+)?$"
_GROUPED = r"^[-+]?[1-9][0-9]{{0,2}}({0}[0-9]{{3}})+({1}[0-9]*)?$"
_OTHER = {".": ",", ",": "."}


@define
class Habits:
    """What the rows so far have settled, so that the later parts of a file are read alike."""

    begun: bool = False
    mark: str | None = None
    labels: dict[str, Label] = Factory(dict)
    """By spelling."""
    spellings: dict[str, str] = Factory(dict)
    """How each whole number among them is written."""
    text_labels: bool = False
    absent: Container[str] | None = None
    """What stands for a missing label."""


def decimal_mark(origin: Origin, columns: Sequence[pl.Series], separator: str) -> str | None:
    """The decimal mark that the cells prove. 1,234 proves none: it may be above a thousand."""
    doubt = None
    for mark in ".,":
        for column in columns:
            if column.dtype != pl.String or not column.str.contains(mark, literal=True).any():
                continue
            cells = column.str.strip_chars()
            plain = cells.str.contains(_DIGITS.format(re.escape(mark)))
            grouped = cells.str.contains(_GROUPED.format(re.escape(mark), "$"))
            if ((plain & ~grouped) | cells.str.contains(_evident(mark))).any():
                return mark
            # A point is taken at its word, except in the files of decimal-comma countries.
            if doubt is None and grouped.any() and (mark == "," or separator == ";"):
                doubt = column, grouped.arg_true()[0]
    if doubt:
        column, row = doubt
        raise InputError(
            f"{origin.at(row, column.name)}: {show(column[row])} could have decimals or "
            'thousands. Give the decimal mark: --decimal "." or --decimal ",".'
        )
    return None


def numbers(
    origin: Origin, column: pl.Series, mark: str, *, stated: bool, is_label: bool, begun: bool
) -> NDArray[np.float64]:
    """The nearest float64 of each cell, or NaN. 1,234 needs a stated mark or a clearer cell."""
    if column.dtype != pl.String:
        return column.to_numpy()
    if mark == "." and not (values := column.cast(pl.Float64, strict=False)).null_count():
        return values.to_numpy()
    cells = column.str.strip_chars().str.replace("−", "-", literal=True)
    group = _group(mark)
    grouped = cells.str.contains(_GROUPED.format(group, re.escape(mark))).fill_null(False)
    stated = stated or bool(cells.str.contains(_evident(mark)).any())
    if stated:
        cells = cells.str.replace_all(group, "").zip_with(grouped, cells)
    # Such a cell is a number in another spelling, so it must not be skipped as incomplete.
    foreign = cells.str.contains(_DIGITS.format(re.escape(_OTHER[mark]))) | (grouped & (not stated))
    if foreign.any():
        row = foreign.arg_true()[0]
        advice = (
            f'pass --decimal "{mark}" if it has thousands'
            if grouped[row]
            else "write every number with one decimal mark"
        )
        raise InputError(
            f"{origin.at(row, column.name)}: {show(column[row])} is not a plain number with the "
            f'decimal mark "{mark}". To go on, {advice}.'
        )
    values = cells.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
    text = cells.filter(values.is_null()).drop_nulls()
    text = text.filter(~text.str.to_lowercase().is_in(list(NO_NUMBER)))
    if len(text) > values.count() and not begun:
        raise origin.not_numbers(column.name, text[0], is_label=is_label)
    return values.to_numpy()


def _evident(mark: str) -> str:
    """Numbers such as 1,234.5, which show both how thousands and how decimals are set off."""
    return rf"^[-+−]?[1-9][0-9]{{0,2}}({_group(mark)}[0-9]{{3}})+{re.escape(mark)}[0-9]+$"


def _group(mark: str) -> str:
    return f"[{_OTHER[mark]} '’\xa0\u202f]"


def classes(origin: Origin, column: pl.Series, is_arff: bool, habits: Habits) -> Cells:
    """Labels as numbers if each one is written as Python would print it, and otherwise as text."""

    def given(row: int, _: int) -> object:
        return column[row]

    whole = column.cast(pl.Int64, strict=False) if str(column[0])[-1:].isdigit() else None
    if whole is not None and not (whole.null_count() or habits.text_labels):
        # Every other spelling of an integer ("01", "+1", "-0") is longer than its plain one.
        lengths = column.str.len_bytes()
        if lengths.max() == 1 or lengths.sum() == whole.cast(pl.String).str.len_bytes().sum():
            plain = {str(label): label for label in whole.unique().to_list()}
            _check_spellings(origin, column, list(plain), habits)
            habits.labels |= plain
            habits.absent = habits.absent or NO_NUMBER
            return Cells(origin, [column.name], whole.to_numpy(), given)
    filled = column.fill_null("")
    spellings = filled.unique(maintain_order=True).to_list()
    codes = filled.cast(pl.Enum(spellings)).to_physical().to_numpy()
    names = [normalize("NFC", spelling.strip()) for spelling in spellings]
    numeric = [_is_float(name) for name in names if name.lower() not in NO_NUMBER]
    absent = {"", "?"} if is_arff else NO_NUMBER if numeric and all(numeric) else MISSING
    habits.absent = habits.absent or absent
    missing = np.array([name.lower() in habits.absent for name in names])
    present = np.flatnonzero(~missing).tolist()
    _check_spellings(origin, filled, spellings, habits)
    typed = _typed([names[i] for i in present], habits)
    habits.labels |= zip((spellings[i] for i in present), typed.tolist(), strict=True)
    values = np.zeros(len(names), typed.dtype)
    values[present] = typed
    return Cells(origin, [column.name], values[codes], given, missing[codes])


def _check_spellings(origin: Origin, column: pl.Series, written: list[str], habits: Habits) -> None:
    for cell in written:
        name = cell.strip()
        number = re.fullmatch(r"\+?(-?\d+)([.,]0+)?", name)
        if number and (twin := habits.spellings.setdefault(number[1], name)) != name:
            raise InputError(
                f"{origin.at((column == cell).arg_true()[0], column.name)}: {show(name)} and "
                f"{show(twin)} could be one label or two. Write each label in one way, or pass "
                "--task regression."
            )


def _is_float(text: str) -> bool:
    return re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) is not None


def _as_printed(name: str) -> Label:
    """The number that Python would print so, or else the text."""
    if re.fullmatch(r"0|-?[1-9][0-9]{0,99}", name):
        return int(name)
    return float(name) if _is_float(name) and repr(float(name) + 0.0) == name else name


def _typed(names: list[str], habits: Habits) -> Array:
    labels = list(map(_as_printed, names))
    if names and not habits.labels:
        habits.text_labels = set(map(type, labels)) not in ({int}, {float})
    if not (names and habits.text_labels):
        return as_labels(labels)
    # A fixed-width array would pay for its longest label in every row.
    return np.array(names, str if max(map(len, names)) <= 16 else object)
