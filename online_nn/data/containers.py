"""The table inside a compressed file, an archive or a workbook."""

from __future__ import annotations

import bz2
import csv
import gzip
import io
import lzma
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO, cast

from online_nn.core.errors import InputError, unknown
from online_nn.data.stream import check_bytes, check_size, listing

_COMPRESSED: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OF_A_WORKBOOK = {"[Content_Types].xml", "mimetype"}
DAMAGE = lzma.LZMAError, zipfile.BadZipFile


def unpacked(
    name: str, file: io.BufferedReader, sheet: str | None, stack: ExitStack
) -> io.BufferedReader:
    """The file itself, if it is none of those. An archive of arrays stays as it is."""
    start = file.peek(10)[:10]
    for magic, opener in _COMPRESSED.items():
        # A header may begin with the letters of bzip2, but not go on as it does.
        if start.startswith(magic) and (magic != b"BZh" or start[4:] == b"1AY&SY"):
            file = cast(io.BufferedReader, stack.enter_context(opener(file)))
            start = file.peek(10)[:10]
    if not start.startswith((_ZIP, _OLD_WORKBOOK)):
        return _no_sheets(name, file, sheet)
    if not (isinstance(file, io.BufferedReader) and file.seekable()):
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        file = cast(io.BufferedReader, copy)
    if start.startswith(_OLD_WORKBOOK):
        return _sheet(name, file, sheet)
    archive = stack.enter_context(zipfile.ZipFile(file))
    members = [m for m in archive.infolist() if not (m.is_dir() or _is_hidden(m.filename))]
    if _OF_A_WORKBOOK & set(archive.namelist()):
        check_bytes(name, sum(member.file_size for member in members))
        return _sheet(name, file, sheet)
    if all(member.filename.endswith(".npy") for member in members):
        file.seek(0)
        return _no_sheets(name, file, sheet)
    if len(members) > 1:
        inside = listing([member.filename for member in members])
        raise InputError(f"{name} holds several files: {inside}. Unpack the one that you mean.")
    try:
        member = cast(io.BufferedReader, stack.enter_context(archive.open(members[0])))
    except RuntimeError as error:  # It is locked, or packed in a way that Python lacks.
        raise InputError(f"Cannot unpack {name}: {error}. Unpack it first.") from None
    return _no_sheets(name, member, sheet)


def _is_hidden(member: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(member).parts)


def _no_sheets(name: str, file: io.BufferedReader, sheet: str | None) -> io.BufferedReader:
    if sheet is not None:
        raise InputError(f"{name} is no workbook, so it has no sheets. Leave out --sheet.")
    return file


class Converted(io.BufferedReader):
    """A sheet as UTF-8 text with tabs, so that titles and headers are found as in any table."""


def _sheet(name: str, file: IO[bytes], sheet: str | None) -> Converted:
    from python_calamine import CalamineError, CalamineWorkbook

    file.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{name}: {unknown('sheet', sheet, book.sheet_names)}")
        sheets = map(book.get_sheet_by_name, book.sheet_names if sheet is None else [sheet])
        filled = [one for one in sheets if one.height]
    except CalamineError as error:
        raise InputError(
            f"{name} is damaged, or is no workbook ({error}). Save it again."
        ) from None
    if len(filled) > 1:
        names = listing([one.name for one in filled])
        raise InputError(f"{name} has several sheets. Pass --sheet with one of: {names}.")
    text = io.StringIO()
    for one in filled:
        check_size(name, one.height, one.width)
        rows = one.to_python(skip_empty_area=False)
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_cells, rows))
    return Converted(io.BytesIO(text.getvalue().encode()))


def _cells(row: Sequence[object]) -> list[object]:
    """A workbook holds every number as a float."""
    return [
        int(c) if isinstance(c, float) and c.is_integer() and abs(c) < 2**53 else c for c in row
    ]
