"""JSON Lines: an object for each row."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Iterator

import numpy as np

from online_nn.core.errors import InputError
from online_nn.data.arrays import ArrayTable, spread_out
from online_nn.data.stream import NoRows, Origin, check_size, show


def is_json(name: str, file: io.BufferedReader) -> bool:
    start = b"".join(file.peek(64).removeprefix(b"\xef\xbb\xbf")[:64].split())
    if start.startswith(b'[{"'):
        raise InputError(f"{name} is one JSON array. Save it as JSON Lines, an object a line.")
    return start.startswith(b'{"')


def json_tables(name: str, pieces: Iterable[bytes]) -> Iterator[ArrayTable]:
    """A table for each piece with rows. The first tells the columns; a key left out is a gap."""
    keys: dict[str, None] = {}
    above = 0
    for piece in pieces:
        lines = piece.decode("utf-8-sig").split("\n")
        numbers = [above + i for i, line in enumerate(lines, 1) if line.strip()]
        rows = [_row(name, number, lines[number - above - 1]) for number in numbers]
        keys, above = keys or {key: None for row in rows for key in row}, above + len(lines) - 1
        for number, row in zip(numbers, rows, strict=True):
            if not row.keys() <= keys.keys():
                new = show(min(row.keys() - keys.keys()))
                raise InputError(f"{name}, line {number}: {new} is in no early row. Add it there.")
        if rows:
            check_size(name, len(rows), len(keys))
            columns = ((key, _column([row.get(key) for row in rows])) for key in keys)
            yield spread_out(Origin(name, lines=numbers), columns)
    if not keys:
        raise NoRows(name)


def _row(name: str, number: int, line: str) -> dict[str, object]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        row = error
    if not isinstance(row, dict):
        raise InputError(f"{name}, line {number}: {show(line)} is no JSON object. Give one a line.")
    return row


def _column(cells: list[object]) -> np.typing.NDArray[np.generic]:
    """Of one type, where that changes no cell."""
    kinds = set(map(type, cells))
    plain = kinds in ({float}, {bool}) or (kinds == {int} and np.array(cells).dtype.kind == "i")
    return np.array(cells) if plain else np.fromiter(cells, object, len(cells))
