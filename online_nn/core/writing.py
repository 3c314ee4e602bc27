"""Output that others can rely on: whole files, inputs left alone, and strict JSON."""

from __future__ import annotations

import json
import os
import shutil
import stat
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import IO

from attrs import define

from online_nn.core.errors import InputError

DRAFTS = ".online-nn-*.draft"
File = str | os.PathLike[str]
_inputs: ContextVar[set[tuple[int, int]] | None] = ContextVar("inputs", default=None)


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within the block, nothing that has been read may be written over, under any of its names."""
    outer = _inputs.get()
    token = _inputs.set(set() if outer is None else outer)
    try:
        yield
    finally:
        _inputs.reset(token)


def _identity(file: File | IO[bytes]) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        found = os.stat(file if isinstance(file, str | os.PathLike) else file.fileno())
        return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
    return None


def note_input(file: File | IO[bytes]) -> None:
    if (inputs := _inputs.get()) is not None and (identity := _identity(file)):
        inputs.add(identity)


def check_not_input(path: File) -> None:
    if (inputs := _inputs.get()) is None or not (identity := _identity(path)):
        return
    # A plug-in is an input, and so is whatever it imports.
    modules = (
        getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()]
    )
    if identity in inputs or identity in map(_identity, filter(None, modules)):
        raise InputError(f"{path} is an input of this command. Write to another place.")


@contextmanager
def writing(path: File) -> Iterator[None]:
    """Word a failure to write at `path`."""
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot write {path}: {reason}. Choose another place.") from error


def _lock(path: Path, held: ExitStack, wait: bool = True) -> bool:
    """Lock a file or folder until `held` closes or the process ends. False if that cannot be."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        handle = os.open(path, os.O_RDONLY)
        held.callback(os.close, handle)
        fcntl.flock(handle, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def clear_drafts(folder: Path) -> None:
    """Remove the drafts of processes that were killed. A living one has a lock on its own."""
    for old in folder.glob(DRAFTS):
        with ExitStack() as held:
            if _lock(old, held, wait=False):
                shutil.rmtree(old, ignore_errors=True)


@contextmanager
def draft_folder(within: Path) -> Iterator[Path]:
    """A hidden folder that is gone when the block ends, or else once the next is made here."""
    within.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        while True:
            clear_drafts(within)
            draft = within / DRAFTS.replace("*", os.urandom(8).hex())
            held.callback(shutil.rmtree, draft, ignore_errors=True)
            draft.mkdir()
            _lock(draft, held)
            if draft.exists():  # Another process may have cleared it before it was locked.
                break
        yield draft


@define
class Draft:
    """Write at `path`. It is moved to `destination` once it is complete."""

    path: Path
    destination: Path

    def keep_earlier(self) -> None:
        """Go to a new name beside the destination."""
        old = self.destination.resolve()
        stem, suffix = (old.name, "") if old.is_dir() else (old.stem, old.suffix)
        names = (f"{stem}-partial{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
        self.destination = next(new for new in map(old.with_name, names) if not new.exists())


@contextmanager
def drafted_file(path: File) -> Iterator[Draft]:
    """An empty draft that takes the place of `path` when the block ends. Its folder is made."""
    with writing(path):
        if Path(path).exists() and not Path(path).is_file():
            raise OSError("it is not a plain file")  # A rename would replace a device or a pipe.
        check_not_input(path)
        target = Path(path).resolve()
        with draft_folder(target.parent) as folder:
            draft = Draft(folder / target.name, target)
            draft.path.touch()
            yield draft
            with draft.path.open("ab") as file:
                os.fsync(file.fileno())
            check_not_input(draft.destination)
            draft.path.replace(draft.destination)


@contextmanager
def whole_file(path: File) -> Iterator[Path]:
    with drafted_file(path) as draft:
        yield draft.path


def scratch_file(owner: object) -> IO[bytes]:
    """A temporary file that lasts as long as its owner."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    weakref.finalize(owner, file.close)
    return file


def shareable(path: File, start: File = ".", may_climb: bool = False) -> str:
    """The way to a file from `start`, or just its name if that would show a private folder."""
    file, start = Path(path).absolute(), Path(start).resolve()
    file = file.parent.resolve() / file.name
    shared = next((folder for folder in [start, *start.parents] if folder in file.parents), None)
    if shared is None or len(shared.parts) < 2 or shared in Path.home().parents:
        return file.name
    return (
        Path(os.path.relpath(file, start)).as_posix() if may_climb or shared == start else file.name
    )


def strict_json(value: object, indent: int | None = None) -> str:
    """JSON has no infinity and no NaN, so they become null."""
    lenient = json.dumps(value, default=str)
    return json.dumps(json.loads(lenient, parse_constant=lambda _: None), indent=indent)
