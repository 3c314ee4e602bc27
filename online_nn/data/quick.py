"""A few rows of a live stream. One call of Polars would take longer than the whole answer may."""

import re
from collections.abc import Sequence

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.points import Array, Floats, as_labels
from online_nn.data.layout import split_rows
from online_nn.data.text import TextTable

_FEW_BYTES = 2**14
_WHOLE = r"-?[0-9]{1,15}"
_PLAIN = {
    None: re.compile(_WHOLE),
    ".": re.compile(rf"{_WHOLE}(\.[0-9]+)?([eE][-+]?[0-9]{{1,2}})?"),
    ",": re.compile(rf"{_WHOLE}(,[0-9]+)?([eE][-+]?[0-9]{{1,2}})?"),
}
"""By decimal mark: the numbers that can be read in just one way."""


def quick_rows(
    table: TextTable, features: Sequence[int], label: int, numeric_label: bool
) -> tuple[Floats, Array] | None:
    """Points and labels, if each cell is a plain number or a label that was read before."""
    layout, habits, piece = table.layout, table.habits, table.content
    if len(piece) > _FEW_BYTES or layout.kept[0] or layout.nominal.keys() & set(features):
        return None
    try:
        rows = [cells for _, cells in split_rows("", piece.decode().split("\n"), layout.separator)]
    except InputError:
        return None
    if not rows or any(len(cells) != layout.width for cells in rows):
        return None
    numeric = [*features, label] if numeric_label else features
    written = [cells[i] for cells in rows for i in numeric]
    if not all(map(_PLAIN[table.decimal or habits.mark].fullmatch, written)):
        return None
    numbers = np.array([float(cell.replace(",", ".")) for cell in written]).reshape(len(rows), -1)
    if numeric_label:
        return numbers[:, :-1], numbers[:, -1]
    labels = [habits.labels.get(cells[label]) for cells in rows]
    return None if None in labels else (numbers, as_labels(labels))
