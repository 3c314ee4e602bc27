"""Parquet, Feather and NumPy files. Sizes are checked before values load; no pickle ever does."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from tokenize import TokenError
from typing import IO, Literal

import numpy as np
import polars as pl
from attrs import evolve

from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.points import Array
from online_nn.data.arrays import ArrayTable, table_of
from online_nn.data.stream import Origin, check_bytes, check_size

_DAMAGE = (
    ValueError,
    RuntimeError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


_PARQUET, _FEATHER, _NPY, _ZIP = b"PAR1\x15", b"ARROW1\0", b"\x93NUMPY", b"PK\x03\x04"
CELLS_A_PART = 2**19


def is_binary(file: io.BufferedReader) -> bool:
    return file.peek(8).startswith((_PARQUET, _FEATHER, _NPY, _ZIP))


def binary_tables(name: str, file: IO[bytes], in_parts: bool = False) -> Iterator[ArrayTable]:
    """The whole table, or its rows a few at a time. An archive of arrays comes whole."""
    start = file.read(8)
    file.seek(0)
    try:
        if start.startswith(_PARQUET):
            yield from _parquet(name, file, in_parts)
        elif start.startswith(_FEATHER):
            yield _feather(name, file)
        elif start.startswith(_ZIP):
            yield _npz(name, file)
        else:
            for row, array in _npy(name, file, in_parts):
                yield table_of(array, Origin(name, first_row=row))
    except InputError:
        raise
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{name} is damaged or cut short ({reason}). Save it again.") from None


def _parquet(name: str, file: IO[bytes], in_parts: bool) -> Iterator[ArrayTable]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(file, buffer_size=2**20, pre_buffer=False) as parquet:
        rows, columns = parquet.metadata.num_rows, len(parquet.schema_arrow)
        pandas, step = parquet.schema_arrow.pandas_metadata or {}, CELLS_A_PART // columns + 1
        if in_parts and rows > step:
            row = 0
            for batch in parquet.iter_batches(step):
                table = table_of(pl.DataFrame(batch), Origin(name, first_row=row))
                yield _as_pandas_says(table, pandas)
                row += len(batch)
            return
        check_size(name, rows, columns)
        file.seek(0)
        yield _as_pandas_says(table_of(pl.read_parquet(file), Origin(name)), pandas)


def _feather(name: str, file: IO[bytes]) -> ArrayTable:
    from pyarrow.ipc import open_file

    reader, size, batches = open_file(file), 0, []
    for i in range(reader.num_record_batches):
        batches.append(reader.get_batch(i))
        check_bytes(name, size := size + batches[-1].nbytes)
    frame = pl.concat(map(pl.DataFrame, batches or [reader.read_all()]))
    return _as_pandas_says(table_of(frame, Origin(name)), reader.schema.pandas_metadata or {})


def _as_pandas_says(table: ArrayTable, pandas: Table) -> ArrayTable:
    notes = {column["field_name"]: column for column in pandas.get("columns", ())}
    left_out, declared = {}, set()
    for i, column in enumerate(table.names):
        note = notes.get(column, {})
        if column in pandas.get("index_columns", ()) or column.startswith("__index_level_"):
            left_out[i] = "the frame's index"
        elif str(note.get("numpy_type")).startswith("period"):
            left_out[i] = "periods of time"
        elif note.get("pandas_type") == "categorical" or i in table.declared:
            declared.add(i)
    return evolve(table, left_out=left_out, declared=declared)


def _npy(name: str, file: IO[bytes], in_parts: bool = False) -> Iterator[tuple[int, Array]]:
    """Arrays, each with its first row."""
    npy = np.lib.format
    old = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
    shape, by_column, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{name} holds pickled objects, which could run code. Save arrays of numbers or text."
        )
    rows, columns = (*shape, 1, 1)[:2]
    step = CELLS_A_PART // max(columns, 1) + 1
    if in_parts and rows > step and len(shape) <= 2:
        check_size(name, step, columns)
        order: Literal["C", "F"] = "F" if by_column else "C"
        header = file.tell()
        for row in range(0, rows, step):
            # Mapped anew each time, so that the pages which were read are let go.
            yield row, np.array(np.memmap(file, dtype, "r", header, shape, order)[row : row + step])
        return
    check_size(name, rows, columns)
    check_bytes(name, int(np.prod(shape, dtype=object)) * dtype.itemsize)
    file.seek(0)
    yield 0, npy.read_array(file, allow_pickle=False)


def _npz(name: str, file: IO[bytes]) -> ArrayTable:
    """The arrays side by side: a vector y is the column y, and a matrix X is X1, X2, …"""
    names: list[str] = []
    columns: list[Array] = []
    nameless: set[str] = set()
    groups: dict[str, range] = {}
    with zipfile.ZipFile(file) as archive:
        check_bytes(name, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            key = member.removesuffix(".npy")
            with archive.open(member) as part:
                _, array = next(_npy(name, part))
            table = table_of(array, Origin(f'{name}, array "{key}"'))
            if columns and len(array) != len(columns[0]):
                raise InputError(
                    f'{name}: array "{key}" has {len(array):,} rows, but the one before it has '
                    f"{len(columns[0]):,}. Save only arrays with a row for each round."
                )
            groups[key] = range(len(names), len(names) + len(table.names))
            names += [key] if table.names == ["1"] else [key + column for column in table.names]
            nameless |= {key + column for column in table.names if column in table.nameless}
            columns.extend(table.columns)
            check_size(name, len(array), len(names))
    return ArrayTable(Origin(name), names, columns, nameless=nameless, groups=groups)
