"""Weka's ARFF format: declared attributes, then rows with its own quotes and comments.

SciPy's reader refuses string attributes and sparse rows, liac-arff refuses rows that are set off by
blanks, and neither tells each row's line.
"""

import re
from collections.abc import Iterable, Iterator

from attrs import evolve

from online_nn.core.errors import InputError
from online_nn.data.layout import Layout, Row
from online_nn.data.stream import check_size, show

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[^\s,%]+""")
_ENTRY = re.compile(rf"""\s*(\d{{1,9}})\s+({_QUOTED}|[^\s,]+)\s*,?""")
_WEIGHT = re.compile(r"[,\s}]\s*{\s*[\d.eE+-]+\s*}\s*(%.*)?$")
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
            elif not re.match("string", kind, re.IGNORECASE):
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


def arff_rows(name: str, lines: Iterable[str], start: int, layout: Layout) -> Iterator[Row]:
    omitted = [layout.nominal[i][0] if layout.nominal.get(i) else "0" for i in range(layout.width)]
    for number, raw in enumerate(lines, start):
        if _WEIGHT.search(line := raw.strip()) and not line.startswith("%"):
            raise InputError(
                f"{name}, line {number}: it ends with an instance weight, and a vote here takes "
                "none. Remove the weights."
            )
        if line.startswith("{"):
            yield number, _sparse(name, number, line, omitted)
            continue
        cells = _cells(name, number, line, layout.width)
        if cells:
            yield number, cells


def _sparse(name: str, number: int, line: str, omitted: list[str]) -> list[str]:
    """{2 a, 5 b} lists the cells that are not 0, or not the first of their declared values."""
    cells, inside = omitted.copy(), re.fullmatch(r"{(.*)}\s*(%.*)?", line)
    entries = _ENTRY.findall(inside[1]) if inside else []
    if (
        not inside
        or _ENTRY.sub("", inside[1]).strip()
        or any(int(i) >= len(cells) for i, _ in entries)
    ):
        raise InputError(
            f"{name}, line {number}: a sparse row lists attributes from 0 to {len(cells) - 1}, as "
            "in {0 1.5, 2 yes}. Fix it."
        )
    for column, value in entries:
        cells[int(column)] = _unquote(value)
    return cells


def _declared(kind: str) -> list[str]:
    """The values in {a, b}. Blanks set them off too, though rows may hold an unquoted "a b"."""
    inside = re.split(r"}\s*(?:%.*)?$", kind[1:])[0]
    values = re.findall(rf"\s*({_QUOTED}|[^,]+)", inside) + re.findall(
        rf"{_QUOTED}|[^\s,]+", inside
    )
    return list(dict.fromkeys(_unquote(value.strip()) for value in values))


def _cells(name: str, number: int, line: str, width: int) -> list[str]:
    """Weka also takes blanks and tabs between cells. Where commas do, a cell may hold a blank."""
    if not re.search("['\"%]", line):
        cells = [cell.strip() for cell in line.rstrip(", \t").split(",")] if line.strip(",") else []
        if len(cells) >= width:
            return cells
    tokens = [token for token in _TOKEN.findall(line) if not token.startswith("%")]
    if len(tokens) == width and not re.search(r"^,|,\s*,", line):
        return list(map(_unquote, tokens))
    cells, position = list[str](), 0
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
