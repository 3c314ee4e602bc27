"""Weka's ARFF format: declared attributes, then rows with its own quotes and comments.

SciPy's reader refuses string attributes, and neither it nor liac-arff tells each row's line.
"""

import re
from collections.abc import Iterable, Iterator

from attrs import evolve

from online_nn.core.errors import InputError
from online_nn.data.layout import Layout, Row
from online_nn.data.stream import check_size, show

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_CELL = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%]*+)\s*+(,|%|$)""")


def arff_layout(name: str, lines: Iterable[str]) -> Layout | None:
    """The layout that an ARFF file declares, or None for any other text."""
    names: list[str] = []
    suspects, nominal, numeric = {}, {}, set()
    started, label_count = False, 0
    for number, raw in enumerate(lines, 1):
        line = raw.strip()
        if not line or line[0] == "%":
            continue
        if re.match(r"@relation\b", line, re.IGNORECASE):
            started = True
            # MEKA and MOA say here that the first, or if negative the last, columns are labels.
            if option := re.search(r":.*(?<![\w-])-C\s+(-?\d+)", line):
                label_count = int(option[1])
        elif attribute := _ATTRIBUTE.match(line):
            kind, column = attribute[2], len(names)
            if re.match(r"numeric|real|integer", kind, re.IGNORECASE):
                numeric.add(column)
            elif kind.startswith("{"):
                nominal[column] = _declared(kind)
            if column not in numeric and set(nominal.get(column, ())) != {"0", "1"}:
                suspects[column] = f"it is declared as {show(kind)}, not as a number"
            names.append(_unquote(attribute[1]))
            check_size(name, 0, len(names))
        elif names and re.match(r"@data\b", line, re.IGNORECASE):
            if not re.fullmatch(r"@data\s*(%.*)?", line, re.IGNORECASE):
                raise InputError(
                    f"{name}, line {number}: a row follows @data. Move it down a line."
                )
            columns = range(len(names))
            labels = columns[label_count:] if label_count < 0 else columns[:label_count]
            suspects |= dict.fromkeys(labels, "the @relation line declares it a label")
            layout = Layout(",", number, len(names), names, columns, suspects, is_arff=True)
            return evolve(layout, nominal=nominal, numeric=numeric, labels=labels)
        elif started or names:
            raise InputError(f"{name}, line {number}: {show(line)} is not an @attribute. Fix it.")
        else:
            return None
    if started or names:
        raise InputError(f"{name} has no @data line. Put one above the rows.")
    return None


def arff_rows(name: str, lines: Iterable[str], start: int) -> Iterator[Row]:
    for number, raw in enumerate(lines, start):
        line = raw.strip()
        if line.startswith("{"):
            raise InputError(f"{name}, line {number}: sparse ARFF is not read. Save it dense.")
        if cells := _cells(name, number, line):
            yield number, cells


def _declared(kind: str) -> list[str]:
    """The values in {a, b}. Blanks set them off too, though rows may hold an unquoted "a b"."""
    inside = re.split(r"}\s*(?:%.*)?$", kind[1:])[0]
    values = re.findall(rf"\s*({_QUOTED}|[^,]+)", inside) + re.findall(
        rf"{_QUOTED}|[^\s,]+", inside
    )
    return list(dict.fromkeys(_unquote(value.strip()) for value in values))


def _cells(name: str, number: int, line: str) -> list[str]:
    cells, position = [], 0
    while True:
        cell = _CELL.match(line, position)
        if cell is None:
            raise InputError(f"{name}, line {number}: a quote is out of place. Fix it.")
        cells.append(_unquote(cell[1].strip()))
        position = cell.end()
        if cell[2] != ",":
            break
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _unquote(text: str) -> str:
    return re.sub(r"""\\([\\'"%])""", r"\1", text[1:-1]) if text.startswith(("'", '"')) else text
