"""Streams from files: opening them, telling their format, and pairing rows with labels."""

import codecs
import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, TYPE_CHECKING

import numpy as np
from attrs import evolve

from online_nn.data.arrays import ArrayTable
from online_nn.data.layout import Dialect
from online_nn.data.stream import (
    Cells,
    Key,
    Keys,
    Stream,
    as_keys,
    assemble,
    check_bytes,
    choose,
    find,
    listing,
    show,
)
from online_nn.data.suspects import suspect_feature
from online_nn.errors import InputError
from online_nn.writing import note_input

if TYPE_CHECKING:
    from online_nn.data.text import TextTable

File = str | os.PathLike[str]
_CHUNK = 2**20
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def read_stream(
    file: File,
    *,
    label: Key | None = None,
    labels: File | None = None,
    features: Keys | None = None,
    drop: Keys = (),
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    skip_incomplete: bool = False,
    numeric_label: bool = False,
) -> Stream:
    """Read a text, ARFF, Parquet or NumPy file, gzipped or not; "-" is standard input.

    Columns go by name, in any letter case, or by number from 1. With `labels`, a second file,
    `label` picks the column of that file. An option left as None is worked out from the file,
    and an `InputError` names the option where the file leaves it open.
    """
    from online_nn.data.text import TextTable

    dialect = Dialect(header, _separator(separator), decimal)
    if decimal not in (None, ".", ","):
        raise InputError(f'--decimal is {show(decimal)}. Give "." or ",".')
    if file == "-" == labels:
        raise InputError("The data and --labels are both standard input. Give a file for one.")
    features = None if features is None else as_keys(features)
    drop = as_keys(drop)
    keys = [label if labels is None else None, *(features or ()), *drop]
    with _open(file, encoding, dialect, [key for key in keys if isinstance(key, str)]) as table:
        declared = table.layout if isinstance(table, TextTable) and table.layout.is_arff else None
        if labels is not None:
            position = None
        elif label is not None:
            position = find(table.origin, table.names, label)
        elif declared and declared.labels:
            raise InputError(
                f"{table.origin.name}: its @relation line declares the labels, with -C. Pass "
                f"--label with one of: {listing([table.names[i] for i in declared.labels])}."
            )
        elif declared:
            position = len(table.names) - 1
        else:
            raise InputError(
                f"{table.origin.name}: which column is the label? Pass --label with one of: "
                f"{listing(table.names)}; or pass --labels with a file of labels."
            )
        chosen = choose(
            table.origin, table.names, position, features, drop, table.doubts, table.left_out
        )
        x, y = table.read(chosen, position, numeric_label)
    assert x is not None
    if labels is not None:
        y = _read_labels(labels, encoding, dialect, label, numeric_label, x)
    assert y is not None
    stream = assemble(x, y, skip_incomplete=skip_incomplete, numeric_label=numeric_label)
    if features is None and (suspect := suspect_feature(stream, table.nameless)):
        raise table.origin.no_feature(*suspect)
    unused = {table.names[i]: what for i, what in table.left_out.items() if i != position}
    return evolve(
        stream,
        left_out=unused if features is None else {},
        label_is_numeric=bool(declared and position in declared.numeric),
    )


def _separator(given: str | None) -> str | None:
    if given is None:
        return None
    separator = _SEPARATORS.get(given.lower(), given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(f'--separator is {show(given)}. Give one character, "tab" or "space".')
    return separator


def _read_labels(
    file: File, encoding: str, dialect: Dialect, label: Key | None, numeric: bool, x: Cells
) -> Cells:
    from online_nn.data.text import TextTable

    asked = [label] if isinstance(label, str) else []
    # The two files need not agree on a header or a separator.
    own = Dialect(decimal=dialect.decimal)
    with _open(file, encoding, own, asked, one_column=label is None) as table:
        if label is None and len(table.names) > 1:
            raise InputError(
                f"{table.origin.name} has several columns. Pass --label with one of: "
                f"{listing(table.names)}."
            )
        position = 0 if label is None else find(table.origin, table.names, label)
        _, y = table.read([], position, numeric)
        assert y is not None
        if isinstance(table, TextTable) and y.names == ["1"] and y.origin.lines is not None:
            # Above labels that are words, only the count of rows tells a header from a label.
            first = y.values[0]
            is_name = dialect.header or (isinstance(first, str) and first not in y.values[1:])
            if is_name and len(y.values) == len(x.values) + 1:
                layout = evolve(table.layout, skip=int(y.origin.lines[0]), names=[str(first)])
                _, y = evolve(table, layout=layout).read([], position, numeric)
                assert y is not None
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
def _open(
    path: File, encoding: str, dialect: Dialect, asked: Sequence[str], one_column: bool = False
) -> Iterator["ArrayTable | TextTable"]:
    """The table in a file. Its first bytes tell the format, so a pipe is as good as a name."""
    import gzip
    import zlib

    from online_nn.data.binary import binary_table
    from online_nn.data.text import text_table

    name = "standard input" if path == "-" else os.fspath(path)
    try:
        "".encode(encoding)
        is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    except LookupError:
        raise InputError(
            f"--encoding is {show(encoding)}. Give one such as utf-8, cp1252 or utf-16."
        ) from None
    try:
        with ExitStack() as stack:
            file: IO[bytes]
            file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            note_input(file)
            if path == "-" or not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                file = stack.enter_context(_spool(name, iter(lambda: file.read(_CHUNK), b"")))
            check_bytes(name, os.fstat(file.fileno()).st_size)
            if _start(file).startswith(b"\x1f\x8b"):
                packed = gzip.GzipFile(fileobj=file, mode="rb")
                file = stack.enter_context(_spool(name, iter(lambda: packed.read(_CHUNK), b"")))
            if table := binary_table(name, file, _start(file)):
                yield table
                return
            if not is_utf8:
                text = stack.enter_context(io.TextIOWrapper(file, encoding, newline=""))
                chunks = iter(lambda: text.read(_CHUNK).encode(), b"")
                file = stack.enter_context(_spool(name, chunks))
            yield text_table(name, file, dialect, asked, one_column)
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding} text. Pass --encoding, such as cp1252 or utf-16, "
            "or save it as a UTF-8 CSV file."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {name}: {reason}. Check the name and the file.") from None
    except MemoryError:
        raise InputError(f"{name} does not fit in memory. Use a part of it.") from None


def _start(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    return start


@contextmanager
def _spool(name: str, chunks: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """Bytes of unknown length, held on disk so that refusing too many costs no memory."""
    import tempfile

    with tempfile.TemporaryFile() as file:
        for chunk in chunks:
            check_bytes(name, file.tell() + len(chunk))
            file.write(chunk)
        file.flush()
        yield file
