"""Streams from files: which columns are used, and pairing rows with labels."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import numpy as np
from attrs import evolve, frozen

from online_nn.core.errors import InputError
from online_nn.core.writing import File
from online_nn.data.arrays import ArrayTable
from online_nn.data.containers import Converted
from online_nn.data.features import Interpreter
from online_nn.data.jsonl import is_json, json_tables
from online_nn.data.layout import Dialect
from online_nn.data.opening import name_of, on_disk, opened, pieces
from online_nn.data.roles import Roles, Wanted
from online_nn.data.stream import (
    Cells,
    Columns,
    Key,
    Keys,
    NoRows,
    Stream,
    find,
    listing,
    show,
)
from online_nn.data.suspects import suspect_feature

if TYPE_CHECKING:
    from online_nn.data.text import TextTable

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def read_stream(
    file: File,
    *,
    label: Key | None = None,
    labels: File | None = None,
    features: Keys | None = None,
    drop: Keys = (),
    categories: Keys = (),
    time: Key | None = None,
    label_time: Key | None = None,
    time_format: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
    skip_incomplete: bool = False,
    fill_gaps: bool = False,
    numeric_label: bool = False,
) -> Stream:
    """Read a table in any of the formats of docs/data.md; "-" is standard input.

    Columns go by name, in any letter case, or by number from 1. With `labels`, a second file,
    `label` picks the column of that file. An option left as None is worked out from the file,
    and an `InputError` names the option where the file leaves it open.
    """
    wanted = Wanted(
        features=features,
        drop=drop,
        categories=categories,
        time=time,
        label_time=label_time,
        time_format=time_format,
        skip_incomplete=skip_incomplete,
        fill_gaps=fill_gaps,
        numeric_label=numeric_label,
    )
    dialect = dialect_of(header, separator, decimal, sheet)
    return Reader(label, labels, wanted, dialect, encoding).whole(file)


def dialect_of(
    header: bool | None, separator: str | None, decimal: str | None, sheet: str | None
) -> Dialect:
    if decimal not in (None, ".", ","):
        raise InputError(f'--decimal is {show(decimal)}. Give "." or ",".')
    between = separator and _SEPARATORS.get(separator.lower(), separator)
    if between is not None and (len(between) != 1 or not between.isascii() or between in '"\r\n\0'):
        raise InputError(f'--separator is {show(separator)}. Give one character, "tab" or "space".')
    return Dialect(header, between, decimal, sheet)


@frozen
class Reader:
    """How to read a file. See `read_stream`."""

    label: Key | None
    labels: File | None
    wanted: Wanted
    dialect: Dialect
    encoding: str

    def whole(self, file: File) -> Stream:
        if file == "-" == self.labels:
            raise InputError("The data and --labels are both standard input. Give a file for one.")
        with _table(file, self.encoding, self.dialect, self._asked) as table:
            interpreter = self._interpreter(table)
            return self._vetted(self._read(table, interpreter), table, interpreter.roles)

    def parts(self, path: File, live: bool = False) -> Iterator[Stream]:
        """The same rows, a few at a time; if `live`, as soon as they arrive.

        The first part settles the layout. No later one need have a row that is not skipped.
        """
        from online_nn.data.quick import quick_columns

        if self.labels is not None:
            # Only the two counts of rows tell a header from a label there.
            yield self.whole(path)
            return
        with _tables(path, self.encoding, self.dialect, self._asked, live) as tables:
            interpreter = self._interpreter(head := next(tables))
            for begun in self._up_to_a_fault(head, interpreter, live):
                yield self._vetted(begun, head, interpreter.roles)
            label = interpreter.roles.label
            assert label is not None
            for table in tables:
                if not isinstance(table, ArrayTable):
                    with suppress(InputError):  # The long way also answers the rows before it.
                        if few := quick_columns(table, interpreter.numeric, label):
                            yield self._stream(few, interpreter, part=True)
                            continue
                with suppress(NoRows):
                    yield from self._up_to_a_fault(table, interpreter, live)

    def _up_to_a_fault(
        self, table: ArrayTable | TextTable, interpreter: Interpreter, live: bool
    ) -> Iterator[Stream]:
        """Its rows. Live rows that came together with a bad one are still to be answered."""
        try:
            stream = self._read(table, interpreter, part=True)
        except InputError as error:
            if live and (line := re.search(r", line (\d+)", str(error))):
                with suppress(NoRows):
                    yield from self._up_to_a_fault(table.before(int(line[1])), interpreter, live)
            raise
        yield stream

    @property
    def _asked(self) -> list[str]:
        own = [self.label] if self.labels is None and isinstance(self.label, str) else []
        return own + self.wanted.names

    def _interpreter(self, table: ArrayTable | TextTable) -> Interpreter:
        label = None if self.labels is not None else self._label_of(table)
        return Interpreter(self.wanted.roles(table, label), self.wanted)

    def _label_of(self, table: ArrayTable | TextTable) -> int:
        if self.label is not None:
            return find(table.origin, table.names, self.label)
        if isinstance(table, ArrayTable) and table.groups.keys() == {"X", "y"}:
            return find(table.origin, table.names, "y")
        if isinstance(table, ArrayTable) or not table.layout.is_arff:
            raise InputError(
                f"{table.origin.name}: which column is the label? Pass --label with one of: "
                f"{listing(table.names)}; or pass --labels with a file of labels."
            )
        if declared := [table.names[i] for i in table.layout.labels]:
            raise InputError(
                f"{table.origin.name}: its @relation line declares the labels, with -C. Pass "
                f"--label with one of: {listing(declared)}."
            )
        return len(table.names) - 1

    def _read(
        self, table: ArrayTable | TextTable, interpreter: Interpreter, part: bool = False
    ) -> Stream:
        roles = interpreter.roles
        others = [i for i in (roles.label, roles.time, roles.label_time) if i is not None]
        columns = table.load(interpreter.numeric, [*roles.features, *others])
        return self._stream(columns, interpreter, part)

    def _stream(self, columns: Columns, interpreter: Interpreter, part: bool) -> Stream:
        x, numeric, label = (
            interpreter.features(columns),
            self.wanted.numeric_label,
            interpreter.roles.label,
        )
        if label is not None:
            y = columns.labels(label, numeric)
        else:
            assert self.labels is not None
            y = _read_labels(self.labels, self.encoding, self.dialect, self.label, numeric, x)
        return interpreter.stream(columns, x, y, part=part)

    def _vetted(self, stream: Stream, table: ArrayTable | TextTable, roles: Roles) -> Stream:
        """With what the file says of its columns. An unlisted feature must look like one."""
        numeric = not isinstance(table, ArrayTable) and roles.label in table.layout.numeric
        if self.wanted.features is not None:
            return evolve(stream, label_is_numeric=numeric)
        if suspect := suspect_feature(stream, table.nameless):
            raise table.origin.no_feature(*suspect)
        used = {roles.label, roles.time, roles.label_time, *roles.features}
        unused = {table.names[i]: what for i, what in table.left_out.items() if i not in used}
        return evolve(stream, left_out=unused, label_is_numeric=numeric)


def _read_labels(
    file: File, encoding: str, dialect: Dialect, label: Key | None, numeric: bool, x: Cells
) -> Cells:
    from online_nn.data.text import TextTable

    asked = [label] if isinstance(label, str) else []
    # The two files need not agree on a header or a separator.
    own = Dialect(decimal=dialect.decimal)
    with _table(file, encoding, own, asked, one_column=label is None) as table:
        if label is None and len(table.names) > 1:
            raise InputError(
                f"{table.origin.name} has several columns. Pass --label with one of: "
                f"{listing(table.names)}."
            )
        position = 0 if label is None else find(table.origin, table.names, label)
        likely = [position] if numeric else []
        y = table.load(likely, [position]).labels(position, numeric)
        if isinstance(table, TextTable) and y.names == ["1"] and y.origin.lines is not None:
            # Above labels that are words, only the count of rows tells a header from a label.
            first = y.values[0]
            is_name = dialect.header or (isinstance(first, str) and first not in y.values[1:])
            if is_name and len(y.values) == len(x.values) + 1:
                layout = evolve(table.layout, skip=int(y.origin.lines[0]), names=[str(first)])
                y = evolve(table, layout=layout).load(likely, [position]).labels(position, numeric)
    if x.origin.lines is not None and y.origin.lines is not None and len(x.values) == len(y.values):
        # An empty line in each file, at different places, may be a missing row and a missing label.
        here, there = (_gaps(lines) for lines in (x.origin.lines, y.origin.lines))
        if here and there and here != there:
            raise InputError(
                f"{x.origin.name} and {y.origin.name} have empty lines in different places, so "
                "rows and labels may not match. Remove those lines."
            )
    return evolve(y, names=["label"]) if y.names == ["1"] else y


def _gaps(lines: Sequence[int] | np.ndarray) -> set[int]:
    return set() if isinstance(lines, range) else set(np.flatnonzero(np.diff(lines) > 1).tolist())


@contextmanager
def _table(
    path: File, encoding: str, dialect: Dialect, asked: Sequence[str], one_column: bool = False
) -> Iterator[ArrayTable | TextTable]:
    from online_nn.data.binary import binary_tables, is_binary
    from online_nn.data.text import text_table

    name = name_of(path)
    with opened(path, encoding, dialect.sheet) as file:
        if isinstance(file, Converted):
            encoding, dialect = "utf-8", evolve(dialect, separator="\t", decimal=".")
        if is_binary(file):
            with on_disk(path, file) as plain:
                yield next(binary_tables(name, plain))
            return
        json = is_json(name, file)
        with on_disk(path, file, encoding) as plain:
            if json:
                yield next(json_tables(name, [plain.read()]))
            else:
                yield text_table(name, plain, dialect, asked, one_column)


@contextmanager
def _tables(
    path: File, encoding: str, dialect: Dialect, asked: Sequence[str], live: bool
) -> Iterator[Iterator[ArrayTable | TextTable]]:
    """The same, in parts."""
    from online_nn.data.binary import binary_tables, is_binary
    from online_nn.data.text import text_tables

    name = name_of(path)
    with opened(path, encoding, dialect.sheet) as file:
        if isinstance(file, Converted):
            encoding, dialect = "utf-8", evolve(dialect, separator="\t", decimal=".")
        if is_binary(file):
            with on_disk(path, file, limited=False) as plain:
                yield binary_tables(name, plain, in_parts=True)
        elif is_json(name, file):
            yield json_tables(name, pieces(name, file, encoding, live))
        else:
            yield text_tables(name, pieces(name, file, encoding, live), dialect, asked)
