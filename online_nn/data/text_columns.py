"""The loaded columns of a text table, converted on request."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from unicodedata import normalize

import numpy as np
import polars as pl
from attrs import define, field

from online_nn.core.points import Floats
from online_nn.data.assembly import beyond_whole_floats
from online_nn.data.cells import Habits, classes, decimal_mark, numbers
from online_nn.data.layout import Layout
from online_nn.data.stream import MISSING, Cells, Origin, Words, words_of

_SAMPLE_ROWS = 200


def word(cell: str | None, literal: bool) -> str | None:
    """A cell less its blanks, and with one form of each accent; None if it marks a gap."""
    text = normalize("NFC", (cell or "").strip())
    return None if (text in ("", "?") if literal else text.lower() in MISSING) else text


@define(eq=False)
class TextColumns:
    origin: Origin
    columns: Sequence[pl.Series]
    """As floats where they all are, and else as text."""
    written: Callable[[], Sequence[pl.Series]]
    """All as text."""
    likely: Sequence[int]
    """The columns that were expected to be numbers."""
    layout: Layout
    decimal: str | None
    habits: Habits
    _begun: bool = field(init=False)

    def __attrs_post_init__(self) -> None:
        self._begun, self.habits.begun = self.habits.begun, True

    @property
    def names(self) -> Sequence[str]:
        return self.layout.names

    def first(self, column: int) -> object:
        return self.columns[column][0]

    def is_numeric(self, column: int) -> bool:
        return self.columns[column].dtype != pl.String or column in self.layout.numeric

    def words(self, column: int, rows: int | None = None, literal: bool = False) -> Words:
        cells = self.columns[column][:rows].cast(pl.String).fill_null("")
        spellings = cells.unique(maintain_order=True)
        spelled = cells.cast(pl.Enum(spellings)).to_physical().to_numpy()
        values, which = words_of(
            word(cell, self.layout.is_arff or literal) for cell in spellings.to_list()
        )
        return Words(values, which[spelled])

    def points(self, chosen: Sequence[int]) -> Cells:
        values = np.stack(self._numbers(chosen, is_label=False), 1)
        rounded = beyond_whole_floats(values)
        written = self.written() if rounded else self.columns

        def given(row: int, i: int) -> object:
            cell = written[chosen[i]][row]
            long = isinstance(cell, str) and re.fullmatch(r"\s*[-+]?\d{16,300}\s*", cell)
            return int(cell) if long else cell

        return Cells(self.origin, [self.names[i] for i in chosen], values, given, None, rounded)

    def labels(self, column: int, numeric: bool) -> Cells:
        cells = self.columns[column]
        if not numeric:
            return classes(self.origin, cells, self.layout.is_arff, self.habits)
        (values,) = self._numbers([column], is_label=True)
        return Cells(self.origin, [cells.name], values, lambda row, _: cells[row])

    def _numbers(self, chosen: Sequence[int], is_label: bool) -> list[Floats]:
        mark, stated = self._mark(chosen), self.decimal is not None
        return [
            numbers(
                self.origin,
                self.columns[i],
                mark,
                stated=stated,
                is_label=is_label,
                begun=self._begun,
            )
            for i in chosen
        ]

    def _mark(self, chosen: Sequence[int]) -> str:
        """The decimal mark, which a numeric label may be the one to show."""
        habits = self.habits
        columns = [self.columns[i] for i in dict.fromkeys([*chosen, *self.likely])]
        habits.mark = (
            self.decimal or habits.mark or decimal_mark(self.origin, columns, self.layout.separator)
        )
        floats = (column for column in columns if column.dtype != pl.String)
        if not habits.mark and any((column.head(_SAMPLE_ROWS) % 1 > 0).any() for column in floats):
            habits.mark = "."
        return habits.mark or "."
