"""A file's bytes: whole, or in pieces that end with a row. First bytes tell the format."""

import codecs
import io
import os
import re
import select
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, cast

from online_nn.core.errors import InputError
from online_nn.core.writing import File, note_input
from online_nn.data.containers import DAMAGE, unpacked
from online_nn.data.layout import is_preamble
from online_nn.data.stream import check_bytes, show

PIECE = 2**21
"""The bytes of text that are read at once, where a file is not read whole."""
_READ = 2**20
_SECONDS_A_LOOK = 0.25
_LONGEST_CELL = 2**17  # As the csv module has it.
_MOST_TITLES = 10_000
_A_NUMBER = re.compile(r"(?<![\w.])\.?\d")


def name_of(path: File) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def is_pipe(path: File) -> bool:
    """Whether it can be read only once."""
    return path == "-" or (os.path.exists(path) and not os.path.isfile(path))


@contextmanager
def opened(path: File, encoding: str, sheet: str | None = None) -> Iterator[io.BufferedReader]:
    """The file, unpacked. What goes wrong while it is read gets clear words."""
    name = name_of(path)
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(
            f"--encoding is {show(encoding)}. Give one such as utf-8, cp1252 or utf-16."
        ) from None
    try:
        with ExitStack() as stack:
            raw = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            note_input(raw)
            file = cast(io.BufferedReader, raw if hasattr(raw, "peek") else io.BufferedReader(raw))
            _wait_for(file)
            yield unpacked(name, file, sheet, stack)
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding} text. Pass --encoding, such as cp1252 or utf-16, "
            "or save it as a UTF-8 CSV file."
        ) from None
    except (OSError, EOFError, zlib.error, *DAMAGE) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {name}: {reason}. Check the name and the file.") from None
    except MemoryError:
        raise InputError(f"{name} does not fit in memory. Use a part of it.") from None


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _wait_for(file: io.BufferedReader) -> None:
    """Until a pipe has bytes. A read that waits may miss Ctrl-C: Polars has it start again."""
    if sys.platform != "win32" and type(file) is io.BufferedReader:
        with suppress(OSError, ValueError):  # It is no file of the system's.
            while not select.select([file], [], [], _SECONDS_A_LOOK)[0]:
                pass


def _reads(file: io.BufferedReader) -> Iterator[bytes]:
    while arrived := file.read1(_READ):
        yield arrived
        if len(arrived) < _READ:  # So nothing is left in its buffer.
            _wait_for(file)


def _arrivals(file: io.BufferedReader, encoding: str) -> Iterator[bytes]:
    """The bytes as they come, in UTF-8."""
    reads = _reads(file)
    return reads if _is_utf8(encoding) else map(str.encode, codecs.iterdecode(reads, encoding))


@contextmanager
def on_disk(
    path: File, file: io.BufferedReader, encoding: str = "utf-8", limited: bool = True
) -> Iterator[IO[bytes]]:
    """As a plain file, in which one can seek. A copy is held on disk, and so costs no memory."""
    name, plain = name_of(path), path != "-" and type(file) is io.BufferedReader
    if plain and _is_utf8(encoding) and stat.S_ISREG((found := os.fstat(file.fileno())).st_mode):
        check_bytes(name, found.st_size if limited else 0)
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        for arrived in _arrivals(file, encoding):
            check_bytes(name, copy.tell() + len(arrived) if limited else 0)
            copy.write(arrived)
        copy.seek(0)
        yield copy


def pieces(name: str, file: io.BufferedReader, encoding: str, live: bool) -> Iterator[bytes]:
    """Whole rows of text: about `PIECE` bytes at a time, or if `live`, as soon as they come."""
    held, begun = bytearray(), False
    for arrived in _arrivals(file, encoding):
        held += arrived
        if not (live or len(held) >= PIECE):
            continue
        end = _end_of_rows(held)
        if end and (begun or not live or _has_data(held[:end].decode().splitlines())):
            yield bytes(held[:end])
            del held[:end]
            begun = True
        elif len(held) > 8 * max(PIECE, _READ):
            raise InputError(f"{name} has a line that does not end. Put each row on a line.")
    if held or not begun:
        yield bytes(held)


def _end_of_rows(text: bytearray) -> int:
    """Where the last whole line ends; 0 if there is none, or if that is within a quoted cell."""
    end = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
    quote = text.rfind(b'"', max(end - _LONGEST_CELL, 0), end)
    opens_a_cell = quote == 0 or (quote > 0 and text[quote - 1] in b'",;|\t \r\n')
    return 0 if opens_a_cell and text.count(b'"', 0, end) % 2 else end


def _has_data(lines: Iterable[str]) -> bool:
    """Whether these first lines go past titles and header, and so show the layout."""
    rows = [line for line in lines if not (is_preamble(line) or line.lstrip()[0] in "@%")]
    if rows and rows[0].startswith('{"'):
        return True
    numbers = [bool(_A_NUMBER.search(row)) for row in rows]
    # A lone line with a word among its numbers may be a header, until the next one tells.
    lone = len(rows) == 1 and re.search(r"(^|[,;|\t])\s*\"?[^\W\d].*[,;|\t]", rows[0])
    # In a table of words alone, a row shows itself by having as many cells as the header.
    widths = [len(re.findall("[,;|\t]", row)) for row in rows[-2:]]
    alike = len(widths) == 2 and widths[0] == widths[1] > 0
    return (any(numbers) and not lone) or alike or len(rows) > _MOST_TITLES
