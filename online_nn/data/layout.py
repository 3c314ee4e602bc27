"""The layout of a text table, worked out from its first lines: separator, title and header."""

import csv
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise

from attrs import field, frozen

from online_nn.core.errors import InputError
from online_nn.data.stream import NO_NUMBER, check_size, fold, numbered, show

_NUMBER = re.compile(r"[-+−]?(\d+([.,'’\xa0\u202f]\d+)*\.?|[.,]\d+)([eE][-+]?\d+)?")
_LIBSVM = re.compile(
    r"[-+]?[\d.,]+( +qid:\d+)?( +[1-9]\d*:[-+]?(\d|\d{3,}|\d*\.\d+)([eE][-+]?\d+)?)+\s*"
)
_PROBE = 40

Row = tuple[int, list[str]]


@frozen
class Dialect:
    """What the user said about a text file. None means: work it out."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    """Of a workbook."""


@frozen
class Layout:
    """`skip` lines precede the data. The separator " " stands for any run of blanks.

    `kept` are the positions of the named columns, among `width` cells a row.
    """

    separator: str
    skip: int
    width: int
    names: Sequence[str]
    kept: Sequence[int]
    suspects: Mapping[int, str] = field(factory=dict)
    left_out: Mapping[int, str] = field(factory=dict)
    nameless: Container[str] = ()
    is_arff: bool = False
    nominal: Mapping[int, Sequence[str]] = field(factory=dict)
    """The values that an ARFF file declares for these columns."""
    numeric: Container[int] = ()
    """The columns that it declares as numbers."""
    labels: Sequence[int] = ()
    """The columns that it declares as labels."""


def split_rows(name: str, lines: Iterable[str], separator: str, start: int = 1) -> Iterator[Row]:
    """The rows that are not empty, each with its first line's number, less trailing blanks."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    else:
        # Strict quoting refuses blanks between a closing quote and the end of the line.
        lines = (line.rstrip(" \r\n") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = start
    try:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield number, cells
            number = start + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number}: a quote is out of place or a cell is too long ({error}). "
            "Fix it, or pass --separator."
        ) from None


def work_out(
    name: str,
    lines: Sequence[str],
    dialect: Dialect,
    asked: Sequence[str],
    one_column: bool,
) -> Layout:
    """`asked` are the column names that the user gave: a row that holds one may be the header."""
    header, separator, comments = dialect.header, dialect.separator, 0
    while comments < len(lines) and is_preamble(lines[comments]):
        comments += 1
    body = lines[comments:]
    if any(map(_LIBSVM.fullmatch, body[:_PROBE])) and separator is None:
        raise InputError(
            f"{name} is in the LIBSVM format, which is not read. Load it with "
            "sklearn.datasets.load_svmlight_file, and pass X.toarray() and y to online_nn.replay."
        )
    if separator is None:
        choices = "\t;|," if one_column else "\t;|, "
        if dialect.decimal == "," and not any('"' in line for line in body):
            choices = choices.replace(",", "")
        separator = max(choices, key=lambda choice: _fit(name, body, choice))
    rows = _sample(name, body, separator, comments + 1)
    if not rows:
        raise InputError(f"{name} has no rows of data. Give at least one.")
    width = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    check_size(name, 0, width)
    wanted = {fold(key) for key in asked if not is_number(key)}
    top = _top(rows, width, wanted)
    quoted = lines[rows[top][0] - 1].startswith('"')
    if header is not False and top and _lacks_row_names(rows[top - 1][1], rows[top:], quoted):
        top -= 1
        rows[top][1].insert(0, "")
        header = True
    if header is None:
        is_header = _is_header(name, rows[top], [cells for _, cells in rows[top + 1 :]], wanted)
    else:
        is_header = header
    if is_header:
        line, cells = rows[top]
        skip = line + sum(cell.count("\n") for cell in cells)
        return _named(separator, skip, cells, [cells for _, cells in rows[top + 1 :]])
    # With no header to mark the start, a short row of numbers is data, and is checked as such.
    first = next((i for i in range(top) if any(map(is_number, rows[i][1]))), top)
    if first and header is None:
        raise InputError(
            f"{name}, line {rows[0][0]}: {show(separator.join(rows[0][1]))} has fewer cells than "
            "the rows below. Name every column, or pass --no-header if it is a title."
        )
    titles = [""] * width
    if comments and header is None:
        # numpy.savetxt writes its header as a comment.
        for _, cells in _sample(name, [lines[comments - 1].lstrip("#% ")], separator, 1):
            if len(cells) == width and not any(map(is_number, cells)):
                titles = cells
    return _named(separator, rows[first][0] - 1, titles, [cells for _, cells in rows[first:]])


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def is_preamble(line: str) -> bool:
    """A blank line or a comment. "#,x,y" is a header, and "#f00,1,2" is data."""
    return not line.strip() or re.match(r"#+( |\s*$)|##", line) is not None


def _sample(name: str, lines: Sequence[str], separator: str, start: int) -> list[Row]:
    rows: list[Row] = []
    try:
        rows.extend(split_rows(name, lines, separator, start))
    except InputError:
        # The sample may end inside a quoted cell. A real fault is met again in the full read.
        if not rows:
            raise
    return rows


def _fit(name: str, lines: Sequence[str], separator: str) -> tuple[bool, bool, float]:
    """Whether it splits most rows; a header and all rows alike; and its share of numbers."""
    try:
        sample = [cells for _, cells in _sample(name, lines, separator, 1)]
    except InputError:
        return False, False, -1
    rows = [cells[:_PROBE] for cells in sample[-_PROBE:]]
    cells = [cell for row in rows for cell in row]
    share = sum(map(is_number, cells)) / max(len(cells), 1)
    splits = 2 * sum(len(row) > 1 for row in rows) >= max(len(rows), 1)
    # Blanks stand inside names and dates too, so they separate only what is mostly numbers.
    splits = splits and (separator != " " or share >= 0.2)
    titled = splits and not any(re.search(r"\d", cell) for cell in sample[0])
    return splits, titled and len(set(map(len, sample))) == 1, share


def _top(rows: Sequence[Row], width: int, wanted: set[str]) -> int:
    """The row that follows the titles: the header, if there is one."""
    wide = [i for i, (_, cells) in enumerate(rows) if len(cells) >= width]
    for i in wide:
        cells = rows[i][1]
        if 2 * sum(map(is_number, cells)) >= len(cells):
            break
        if wanted.intersection(map(fold, cells)) and not any(map(is_number, cells)):
            return i
    return wide[0]


def _lacks_row_names(titles: Sequence[str], rows: Sequence[Row], quoted: bool) -> bool:
    """R writes no title above the rows' names, so its header is one cell short."""
    first = rows[0][1]
    if len(titles) != len(first) - 1 or any(map(is_number, titles)):
        return False
    row_names = [cells[0].strip() for _, cells in rows]
    counted = row_names[1:] in (numbered(len(rows) - 1), numbered(len(rows))[1:])
    plausible = quoted or counted or not any(map(is_number, row_names))
    return plausible and len(set(row_names)) == len(rows) and any(map(is_number, first))


def _counts_columns(cells: Sequence[str], below: Sequence[list[str]]) -> bool:
    """Whether a row may be the names that pandas gives: 0, 1, 2, …, once for each joined frame."""
    if len(cells) < 2 or not all(cell.strip().isdecimal() for cell in cells):
        return False
    counts = [int(cell) for cell in cells]
    columns = [[other[i].strip() for other in below if other[i:]] for i in range(len(cells))]
    standing_out = sum(map(_stands_out, counts, columns))
    if counts[1] == counts[0] + 1 and all(b in (0, a + 1) for a, b in pairwise(counts)):
        return counts[:3] == [0, 1, 2] or standing_out > 0
    return standing_out > 1 and all(a < b for a, b in pairwise(counts))  # Some were dropped.


def _stands_out(count: int, column: Sequence[str]) -> bool:
    whole = [int(cell) for cell in column if re.fullmatch(r"-?\d{1,18}", cell)]
    if not whole:
        return len(column) > 1
    low, high = min(whole), max(whole)
    return len(whole) >= 10 and not 2 * low - high <= count <= 2 * high - low


def _is_header(name: str, row: Row, below: Sequence[list[str]], wanted: set[str]) -> bool:
    line, cells = row
    if not below:
        return not any(map(is_number, cells))
    numbers: list[str] = []
    words: list[str] = []
    recurs = False
    for i, cell in enumerate(cells):
        if fold(cell) in wanted and (words or all(cell not in r for r in below)):
            return True
        column = [other[i] for other in below[:_PROBE] if other[i:]]
        column = [other for other in column if fold(other) not in NO_NUMBER]
        if is_number(cell):
            numbers.append(cell.strip())
        elif fold(cell) not in NO_NUMBER and 2 * sum(map(is_number, column)) > len(column):
            words.append(cell)
        elif cell in column:
            recurs = True
    if not cells[0].strip() and _counts_columns(cells[1:], [other[1:] for other in below]):
        return True  # Above a column of row names.
    if (words and (numbers or recurs)) or (len(below) > 1 and _counts_columns(cells, below)):
        raise InputError(
            f"{name}, line {line}: {show(', '.join(cells))} could be column names or data. "
            "Pass --header or --no-header."
        )
    return bool(words)


def _named(separator: str, skip: int, titles: Sequence[str], rows: Sequence[list[str]]) -> Layout:
    """Name the columns, leaving out those with neither a name nor a value at the left margin."""
    titles = [" ".join(title.split()) for title in titles]
    margin = 0
    while (
        margin < len(titles) - 1
        and not titles[margin]
        and not any(cell.strip() for row in rows for cell in islice(row, margin, margin + 1))
    ):
        margin += 1
    kept = range(margin, len(titles))
    names = [titles[i] or number for i, number in zip(kept, numbered(len(kept)), strict=True)]
    suspects: dict[int, str] = {}
    left_out: dict[int, str] = {}
    has_header = any(titles)
    for position, i in enumerate(kept):
        if has_header and not position and not titles[i] and _are_distinct(rows, i):
            left_out[position] = "the rows' names"
            if names[position] in titles:
                names[position] = "row names"
        elif has_header and (titles[i] in ("", "#") or titles[i].startswith("Unnamed: ")):
            suspects[position] = "it has no name of its own, like a column of row numbers"
        elif rows and all(row[i:] and is_compact_date(row[i]) for row in rows):
            suspects[position] = f"{show(rows[0][i])} looks like a date"
    nameless = {name for name in names if not has_header or name.isdecimal()}
    return Layout(separator, skip, len(titles), names, kept, suspects, left_out, nameless)


def _are_distinct(rows: Sequence[list[str]], i: int) -> bool:
    cells = [row[i].strip() for row in rows if row[i:]]
    fractions = any(is_number(cell) and not cell.isdecimal() for cell in cells)
    return len(set(cells)) == len(rows) and not fractions


def is_compact_date(cell: str) -> bool:
    day = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d\d){0,3}"
    return re.fullmatch(day, cell.strip()) is not None
