"""A sweep's finished trials, in SQLite: a write is whole or absent, and one sweep has the lock."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.writing import check_not_input, whole_file
from online_nn.results.sweeps import CURVES, FORMAT, LEDGER, RESULTS
from online_nn.sweep.grid import without_folders
from online_nn.sweep.manifest import Manifest

PLOT, REPLACED = "sweep.png", "replaced"
_PUBLISHED = (RESULTS, CURVES, PLOT)
AGAIN = "Choose another folder, or pass --overwrite to discard those results."
_TABLES = {
    "sweep": "manifest TEXT",
    "trials": "cell TEXT, trial INTEGER, figures TEXT, checksum INTEGER, PRIMARY KEY (cell, trial)",
}


def _checksum(cell: str, trial: int, figures: str) -> int:
    return zlib.crc32(f"{cell} {trial} {figures}".encode())


class Ledger:
    """A trial is filed under its cell's values, so that a grid may grow."""

    def __init__(self, database: sqlite3.Connection, folder: Path, overwrite: bool) -> None:
        self._database, self._folder = database, folder
        database.create_function("checksum", 3, _checksum)
        database.create_function("without_folders", 1, without_folders)
        self.format: int = database.execute("PRAGMA user_version").fetchone()[0]
        self.manifest: Manifest | None = None
        """That of the trials it holds, if there are any."""
        if overwrite:
            self._set_aside()
        elif self.format not in (0, 1, FORMAT):
            raise InputError(
                f"{folder} has sweep format {self.format}, and this version reads up to {FORMAT}. "
                + AGAIN
            )
        elif self.format and database.execute("SELECT 1 FROM trials").fetchone():
            (text,) = database.execute("SELECT manifest FROM sweep").fetchone()
            self.manifest = Manifest.read(text)
            wrong = "SELECT 1 FROM trials WHERE checksum IS NOT checksum(cell, trial, figures)"
            if self.format > 1 and database.execute(wrong).fetchone():
                raise sqlite3.DatabaseError

    @property
    def _cell(self) -> str:
        """Format 1 kept whole paths in a cell's values."""
        whole_paths = self.format == 1 and self.manifest and "data." in str([*self.manifest.axes])
        return "without_folders(cell)" if whole_paths else "cell"

    def _set_aside(self) -> None:
        """A complete sweep is kept until the one that replaces it is complete."""
        if (self._folder / RESULTS).is_file():
            with whole_file(self._folder / REPLACED / LEDGER) as draft:
                draft.write_bytes(self._database.serialize() if self.format else b"")
            for path in filter(Path.is_file, map(self._folder.joinpath, _PUBLISHED)):
                path.replace(self._folder / REPLACED / path.name)

    def drop_replaced(self) -> None:
        if (self._folder / REPLACED / LEDGER).is_file():
            for name in (*_PUBLISHED, LEDGER):
                check_not_input(path := self._folder / REPLACED / name)
                path.unlink(missing_ok=True)
            with suppress(OSError):  # It holds other files.
                (self._folder / REPLACED).rmdir()

    def begin(self, manifest: Manifest) -> None:
        """Make ready to add the trials of this sweep."""
        if (manifest, self.format) == (self.manifest, FORMAT):
            return
        # First, so that no table ever stands beside the ledger of another sweep.
        for name in _PUBLISHED:
            (self._folder / name).unlink(missing_ok=True)
        execute = self._database.execute
        with self._database:
            execute("BEGIN")
            if self.manifest is None:
                for name, columns in _TABLES.items():
                    execute(f"DROP TABLE IF EXISTS {name}")
                    execute(f"CREATE TABLE {name} ({columns})")
            elif self.format == 1:
                execute("ALTER TABLE trials ADD COLUMN checksum INTEGER")
                execute("UPDATE trials SET cell = without_folders(cell)")
                execute("UPDATE trials SET checksum = checksum(cell, trial, figures)")
            execute(f"PRAGMA user_version = {FORMAT}")
            execute("REPLACE INTO sweep (rowid, manifest) VALUES (1, ?)", (manifest.text(),))
        self.manifest, self.format = manifest, FORMAT

    def add(self, rows: Iterable[tuple[str, int, Table]]) -> None:
        texts = ((cell, trial, json.dumps(figures)) for cell, trial, figures in rows)
        with self._database:
            self._database.executemany(
                "INSERT INTO trials VALUES (?, ?, ?, ?)", ((*row, _checksum(*row)) for row in texts)
            )

    def finished(self) -> set[tuple[str, int]]:
        query = f"SELECT {self._cell}, trial FROM trials"
        return set(self._database.execute(query)) if self.manifest else set()

    def figures(self, cell: str) -> list[Table]:
        query = f"SELECT trial, figures FROM trials WHERE {self._cell} = ? ORDER BY trial"
        rows = self._database.execute(query, (cell,))
        return [{"trial": trial} | json.loads(figures) for trial, figures in rows]


@contextmanager
def opened(folder: Path, overwrite: bool) -> Iterator[Ledger]:
    """The folder's ledger, locked until the block ends or the process does."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; a sweep is saved as a folder.")
    for name in _PUBLISHED:
        check_not_input(folder / name)
        if (folder / name).exists() and not (overwrite or (folder / LEDGER).exists()):
            raise InputError(f"{folder} holds a {name}, but no sweep to resume. {AGAIN}")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder.absolute() / LEDGER, timeout=1)) as database:
            with database:
                database.execute("BEGIN EXCLUSIVE")
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
                ledger = Ledger(database, folder, overwrite)
            yield ledger
    except (sqlite3.Error, json.JSONDecodeError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            raise InputError(
                f"Another sweep is running in {folder}. Wait for it, or choose another folder."
            ) from None
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise InputError(f"{folder / LEDGER} is damaged. Delete it, and sweep again.") from None
        raise OSError(f"Cannot write in {folder}: {error}.") from None
