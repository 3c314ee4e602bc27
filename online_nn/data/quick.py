"""A few rows of a live stream. One call of Polars would take longer than the whole answer may."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from attrs import evolve, frozen

from online_nn.core.errors import InputError
from online_nn.core.points import Label, as_labels
from online_nn.data.layout import split_rows
from online_nn.data.stream import Cells, Origin, Words, words_of
from online_nn.data.text import TextTable
from online_nn.data.text_columns import word

_FEW_BYTES = 2**14
_WHOLE = r"-?[0-9]{1,15}"
_PLAIN = {
    None: re.compile(_WHOLE),
    ".": re.compile(rf"{_WHOLE}(\.[0-9]+)?([eE][-+]?[0-9]{{1,2}})?"),
    ",": re.compile(rf"{_WHOLE}(,[0-9]+)?([eE][-+]?[0-9]{{1,2}})?"),
}
"""By decimal mark: the numbers that can be read in just one way."""


@frozen
class QuickColumns:
    origin: Origin
    names: Sequence[str]
    rows: list[list[str]]
    known_labels: Mapping[str, Label]
    is_arff: bool

    def first(self, column: int) -> object:
        return self.rows[0][column]

    def is_numeric(self, column: int) -> bool:
        return False

    def words(self, column: int, rows: int | None = None, literal: bool = False) -> Words:
        return words_of(word(cells[column], self.is_arff or literal) for cells in self.rows)

    def points(self, chosen: Sequence[int]) -> Cells:
        x = np.array(
            [[float(cells[i].replace(",", ".") or "nan") for i in chosen] for cells in self.rows]
        )
        names = [self.names[i] for i in chosen]
        return Cells(self.origin, names, x, lambda row, i: self.rows[row][chosen[i]])

    def labels(self, column: int, numeric: bool) -> Cells:
        if numeric:
            numbers = self.points([column])
            return evolve(numbers, values=numbers.values[:, 0])
        labels = as_labels([self.known_labels[cells[column]] for cells in self.rows])
        return Cells(self.origin, [self.names[column]], labels, lambda row, _: labels[row])


def quick_columns(table: TextTable, numeric: Sequence[int], label: int) -> QuickColumns | None:
    """If each number is plain or empty, and each label was read before."""
    layout, habits, piece = table.layout, table.habits, table.content
    if len(piece) > _FEW_BYTES or layout.kept[0] or layout.nominal.keys() - {label}:
        return None
    try:
        lines = piece.decode().split("\n")
        numbered = list(split_rows("", lines, layout.separator, table.above + 1))
    except InputError:
        return None
    rows, plain = [cells for _, cells in numbered], _PLAIN[table.decimal or habits.mark]
    if not rows or any(len(cells) != layout.width for cells in rows):
        return None
    if not all(not cells[i] or plain.fullmatch(cells[i]) for cells in rows for i in numeric):
        return None
    if label not in numeric and not all(cells[label] in habits.labels for cells in rows):
        return None
    origin = evolve(table.origin, lines=[line for line, _ in numbered])
    return QuickColumns(origin, table.names, rows, habits.labels, layout.is_arff)
