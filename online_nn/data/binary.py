"""Parquet and NumPy files. Sizes are checked before any values are loaded; no pickle ever is."""

import json
import zipfile
import zlib
from tokenize import TokenError
from typing import IO, Any

import numpy as np
import polars as pl
from attrs import evolve

from online_nn.data.arrays import ArrayTable, table_of
from online_nn.data.stream import Origin, check_bytes, check_size
from online_nn.errors import InputError

_DAMAGE = (
    ValueError,
    RuntimeError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


def binary_table(name: str, file: IO[bytes], start: bytes) -> ArrayTable | None:
    """The table in a file that begins with `start`, or None if it is of no binary format."""
    try:
        if start.startswith(b"PAR1\x15"):
            return _parquet(name, file)
        if start.startswith(b"\x93NUMPY"):
            return table_of(_npy(name, file), Origin(name))
        if start.startswith(b"PK\x03\x04"):
            return _npz(name, file)
    except InputError:
        raise
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{name} is damaged or cut short ({reason}). Save it again.") from None
    return None


def _parquet(name: str, file: IO[bytes]) -> ArrayTable:
    scan = pl.scan_parquet(file)
    check_size(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    table = table_of(scan.collect(), Origin(name))
    file.seek(0)
    pandas = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}"))
    notes = {column["field_name"]: column for column in pandas.get("columns", ())}
    doubts, left_out = {}, {}
    for i, column in enumerate(table.names):
        note = notes.get(column, {})
        if column in pandas.get("index_columns", ()) or column.startswith("__index_level_"):
            left_out[i] = "the frame's index"
        elif str(note.get("numpy_type")).startswith("period"):
            left_out[i] = "periods of time"
        elif note.get("pandas_type") == "categorical" and len(set(table.columns[i])) > 2:
            doubts[i] = "it is declared as categories, not as measurements"
    return evolve(table, doubts=doubts, left_out=left_out)


def _npy(name: str, file: IO[bytes]) -> Any:
    npy = np.lib.format
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InputError(
            f"{name} holds pickled objects, which could run code. Save arrays of numbers or text."
        )
    rows, columns = (*shape, 1, 1)[:2]
    check_size(name, rows, columns)
    check_bytes(name, int(np.prod(shape, dtype=object)) * dtype.itemsize)
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _npz(name: str, file: IO[bytes]) -> ArrayTable:
    """The arrays side by side: a vector y is the column y, and a matrix X is X1, X2, …"""
    names: list[str] = []
    columns: list[Any] = []
    nameless: set[str] = set()
    with zipfile.ZipFile(file) as archive:
        if not all(member.endswith(".npy") for member in archive.namelist()):
            raise InputError(f"{name} is a workbook or a zip archive. Save the table as CSV.")
        check_bytes(name, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            key = member.removesuffix(".npy")
            with archive.open(member) as part:
                array = _npy(name, part)
            table = table_of(array, Origin(f'{name}, array "{key}"'))
            if columns and len(array) != len(columns[0]):
                raise InputError(
                    f'{name}: array "{key}" has {len(array):,} rows, but the one before it has '
                    f"{len(columns[0]):,}. Save only arrays with a row for each round."
                )
            names += [key] if table.names == ["1"] else [key + column for column in table.names]
            nameless |= {key + column for column in table.names if column in table.nameless}
            columns.extend(table.columns)
            check_size(name, len(array), len(names))
    return ArrayTable(Origin(name), names, columns, nameless=nameless)
