"""Text tables. Polars reads a regular one; the csv module reads, or faults, all the others.

Polars alone would lose runs of blanks as a separator, old Macintosh line ends and ARFF's quoting,
and could not name the line of a fault.
"""

import io
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import IO

import numpy as np
import polars as pl
from attrs import evolve, field, frozen

from online_nn.core.errors import InputError
from online_nn.data.arff import arff_layout, arff_rows
from online_nn.data.cells import Habits
from online_nn.data.layout import Dialect, Layout, is_preamble, split_rows, work_out
from online_nn.data.stream import (
    MAX_ROWS,
    NoRows,
    Origin,
    check_size,
    listing,
    show,
)
from online_nn.data.text_columns import TextColumns

MAX_LINE = 2**22
_SAMPLE_ROWS = 200
_BATCH_CELLS = 200_000


@frozen(eq=False)
class TextTable:
    """A UTF-8 file whose layout is known. `sample` is its first lines."""

    origin: Origin
    file: IO[bytes]
    layout: Layout
    decimal: str | None
    sample: Sequence[str]
    habits: Habits = field(factory=Habits)
    above: int = 0
    """How many lines came before `file`, if that is a piece of one."""

    @property
    def names(self) -> Sequence[str]:
        return self.layout.names

    @property
    def suspects(self) -> Mapping[int, str]:
        return self.layout.suspects

    @property
    def left_out(self) -> Mapping[int, str]:
        return self.layout.left_out

    @property
    def nameless(self) -> Container[str]:
        return self.layout.nameless

    @property
    def declared(self) -> Container[int]:
        """But for {0, 1}, which are as far apart as numbers are."""
        return {i for i, values in self.layout.nominal.items() if set(values) != {"0", "1"}}

    @property
    def groups(self) -> Mapping[str, range]:
        return {}

    @property
    def _first_line(self) -> int:
        return self.above + self.layout.skip + 1

    @property
    def content(self) -> bytes:
        self.file.seek(0)
        return self.file.read()

    def before(self, line: int) -> "TextTable":
        """Without this line and all after it."""
        lines = self.content.splitlines(keepends=True)
        kept = lines[: max(min(line - 1 - self.above, len(lines) - 1), 0)]
        if len(kept) <= self.layout.skip:
            raise NoRows(self.origin.name)
        return evolve(self, file=io.BytesIO(b"".join(kept)))

    def load(self, numeric: Sequence[int], used: Sequence[int]) -> TextColumns:
        """`numeric` are those of the used columns that are likely to be numbers."""
        columns, origin = self._columns(numeric)
        if not len(columns[0]):
            raise NoRows(origin.name)
        # Blanks do not show which cell a short row lacks: any of the others may have shifted.
        if self.layout.separator == " " and len(columns) - 1 not in used:
            self._refuse_short_rows(origin, columns[-1])
        for i in self.layout.nominal.keys() & set(used):
            _check_declared(origin, columns[i], self.layout.nominal[i])
        written = cache(lambda: self._columns(())[0])
        return TextColumns(
            origin, columns, written, numeric, self.layout, self.decimal, self.habits
        )

    def _columns(self, numeric: Sequence[int]) -> tuple[list[pl.Series], Origin]:
        layout = self.layout
        # A line takes a byte or more, so a small file needs no count.
        if not self.above and self.file.seek(0, io.SEEK_END) > MAX_ROWS:
            check_size(self.origin.name, self._count_lines(), layout.width)
        # Between semicolons, 1.234 may be above a thousand: decimal_mark has to see its text.
        mark = self.decimal or self.habits.mark
        plain = self.decimal == "." or (mark != "," and layout.separator != ";")
        floats = {layout.kept[i] for i in numeric} if plain else set()
        frame = self._read_regular(floats)
        if frame is None and floats and layout.separator != " ":
            frame = self._read_regular(set())
        lines: range | np.ndarray
        if frame is None:
            frame, lines = self._read_any()
        else:
            lines = range(self._first_line, self._first_line + len(frame))
            # One full column of floats shows that no row is empty.
            if all(column.dtype == pl.String or column.has_nulls() for column in frame):
                texts = pl.col(pl.String).str.strip_chars() != ""
                cells = pl.any_horizontal(texts, pl.col(pl.Float64).is_not_null())
                filled = frame.select(cells.fill_null(False)).to_series()
                if not filled.all():
                    frame, lines = frame.filter(filled), np.flatnonzero(filled) + lines.start
        columns = frame.get_columns()
        origin = evolve(self.origin, lines=lines)
        for margin in columns[: layout.kept[0]]:
            if (used := margin.str.strip_chars().str.len_bytes() > 0).any():
                raise InputError(
                    f"{origin.name}, line {lines[used.arg_true()[0]]}: there is a value to the "
                    "left of the table. Remove it, or give its column a name."
                )
        return [columns[i].alias(n) for i, n in zip(layout.kept, self.names, strict=True)], origin

    @staticmethod
    def _refuse_short_rows(origin: Origin, last: pl.Series) -> None:
        if (short := last.fill_null("") == "").any():
            raise InputError(
                f"{origin.at(short.arg_true()[0], last.name)}: the row is short of a cell. "
                'Write "?" where a value is missing.'
            )

    def _count_lines(self) -> int:
        """The number of lines below the header."""
        self.file.seek(0)
        count, last = 0, b"\n"
        while chunk := self.file.read(2**20):
            count += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            last = chunk[-1:]
        return count + (last != b"\n") - self.layout.skip

    def _read_regular(self, floats: set[int]) -> pl.DataFrame | None:
        """A row for each line, or None if Polars may have taken a line in another way."""
        layout = self.layout
        if any(line.endswith("\r") for line in self.sample):
            return None
        quoted = not layout.is_arff and any('"' in line for line in self.sample[layout.skip :])
        self.file.seek(0)
        try:
            frame = pl.read_csv(
                self.file,
                has_header=False,
                separator=layout.separator,
                quote_char='"' if quoted else None,
                skip_lines=layout.skip,
                schema={
                    f"column_{i}": pl.Float64 if i in floats else pl.String
                    for i in range(layout.width)
                },
                truncate_ragged_lines=False,
            )
        except (pl.exceptions.PolarsError, OSError):
            return None
        has_nulls = any(frame.null_count().row(0))
        if has_nulls and layout.separator == " ":
            return None
        if (quoted or has_nulls) and len(frame) != self._count_lines():
            return None
        odd = ['"', "\r", *("'%{" if layout.is_arff else "\t" if layout.separator == " " else "")]
        texts = [column for column in frame if column.dtype == pl.String]
        if any(column.str.contains_any(odd).any() for column in texts):
            return None
        return frame

    def _read_any(self) -> tuple[pl.DataFrame, np.ndarray]:
        name, layout = self.origin.name, self.layout
        schema = {str(i): pl.String for i in range(layout.width)}
        frames, lines, count = [pl.DataFrame(schema=schema)], [np.empty(0, np.int64)], 0
        with _lines(name, self.file) as text:
            body = islice(text, layout.skip, None)
            rows = (
                arff_rows(name, body, self._first_line, layout)
                if layout.is_arff
                else split_rows(name, body, layout.separator, self._first_line)
            )
            while batch := list(islice(rows, _BATCH_CELLS // layout.width + 1)):
                count += len(batch)
                check_size(name, count, layout.width)
                for line, cells in batch:
                    if len(cells) != layout.width:
                        self._pad(line, cells)
                frames.append(pl.DataFrame([cells for _, cells in batch], schema, orient="row"))
                lines.append(np.array([line for line, _ in batch]))
        return pl.concat(frames), np.concatenate(lines)

    def _pad(self, line: int, cells: list[str]) -> None:
        width = self.layout.width
        if len(cells) > width:
            raise InputError(
                f"{self.origin.name}, line {line}: {show(cells[-1])} is cell {len(cells)}, but the "
                f"table has {width} columns. Quote a cell that holds the separator, or pass "
                "--separator."
            )
        cells += [""] * (width - len(cells))


def _check_declared(origin: Origin, column: pl.Series, declared: Sequence[str]) -> None:
    if column.dtype == pl.String:
        strays = ~column.str.strip_chars().is_in([*map(str.strip, declared), "?", ""])
    else:
        strays = ~column.is_in(pl.Series(declared).cast(pl.Float64, strict=False).to_list())
    if strays.any():
        row = strays.arg_true()[0]
        raise InputError(
            f"{origin.at(row, column.name)}: {show(column[row])} is not among the declared values "
            f"({listing(declared)}). Fix it; if it is the last line, the file may be cut short."
        )


def text_table(
    name: str, file: IO[bytes], dialect: Dialect, asked: Sequence[str], one_column: bool
) -> TextTable:
    with _lines(name, file) as lines:
        sample, size, rows = [], 0, 0
        for line in lines:
            sample.append(line)
            size += len(line)
            rows += not is_preamble(line)
            if rows == _SAMPLE_ROWS or len(sample) == 50 * _SAMPLE_ROWS or size > MAX_LINE:
                break
    with _lines(name, file) as lines:
        layout = arff_layout(name, lines) if rows else None
    if layout is not None:
        return TextTable(Origin(name), file, layout, ".", sample)
    layout = work_out(name, sample, dialect, asked, one_column)
    return TextTable(Origin(name), file, layout, dialect.decimal, sample)


def text_tables(
    name: str, pieces: Iterator[bytes], dialect: Dialect, asked: Sequence[str]
) -> Iterator[TextTable]:
    """A table for each piece of a file. All have the layout of the first."""
    piece = next(pieces)
    table = text_table(name, io.BytesIO(piece), dialect, asked, one_column=False)
    yield table
    sample, layout = table.sample[table.layout.skip :], evolve(table.layout, skip=0)
    for later in pieces:
        above, piece = table.above + (piece.count(b"\n") or piece.count(b"\r")), later
        table = evolve(table, file=io.BytesIO(piece), layout=layout, sample=sample, above=above)
        yield table


@contextmanager
def _lines(name: str, file: IO[bytes]) -> Iterator[Iterator[str]]:
    file.seek(0)
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")

    def bounded() -> Iterator[str]:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise InputError(
                    f"{name}, line {number} is over the limit of {MAX_LINE:,} characters. "
                    "Put each row on a line of its own."
                )
            if "\0" in line:
                raise UnicodeError
            yield line

    try:
        yield bounded()
    finally:
        text.detach()
