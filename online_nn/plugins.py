"""Users' own kinds: `register`, and the files and entry points whose import calls it."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple, TypeVar, cast

from online_nn.adoption import adopted, class_of_function
from online_nn.errors import InputError, unknown
from online_nn.kinds import KINDS, PluginError, name_of
from online_nn.writing import note_input

T = TypeVar("T")
GROUP = "online_nn.plugins"


class Origin(NamedTuple):
    """Where a kind was registered."""

    file: str
    name: str
    module: str | None
    """A module whose import registers it again; None in a script or a notebook."""


ORIGINS: dict[tuple[str, str], Origin] = {}
"""By table and kind. Built-in kinds have none."""


def register(table: str, kind: str) -> Callable[[T], T]:
    """Give a class, or a function that is a process or a target, a kind for scenarios to name.

    `table` is "process", "target", "learner" or "space". The parameters are the constructor's, or
    those of a function after `past, rng, limit` or after `x`.
    """
    if table not in KINDS:
        raise unknown("table", table, KINDS)
    if not (isinstance(kind, str) and re.fullmatch(r"\w[\w.-]*", kind)):
        raise InputError(f'A kind is a word such as "my-{table}", not {kind!r:.60}.')
    key, (file, module) = name_of(kind), _home(sys._getframe(1))

    def decorate(thing: T) -> T:
        name = getattr(thing, "__qualname__", key)
        origin = Origin(file, name, module)
        earlier = ORIGINS.get((table, key))
        # A notebook's cell may be run again, and so replace its own kind.
        if key in KINDS[table] and not (earlier and earlier[:2] == origin[:2]):
            owner = f"taken by {earlier.name} in {earlier.file}" if earlier else "built in"
            raise InputError(f'The {table} kind "{key}" is {owner}. Give {name} another kind.')
        is_class = isinstance(thing, type)
        KINDS[table][key] = adopted(table, thing if is_class else class_of_function(table, thing))
        ORIGINS[table, key] = origin
        return cast(T, KINDS[table][key]) if is_class else thing

    return decorate


def _home(caller: FrameType) -> tuple[str, str | None]:
    """The file and name of the module that is being imported; else the caller's file alone."""
    frame = caller
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    name, file = frame.f_globals.get("__name__"), frame.f_code.co_filename
    if frame.f_back and name != "__main__" and frame.f_globals.get("__file__") == file:
        return file, name if name in sys.modules else None
    return caller.f_globals.get("__file__") or "this program", None


def load_plugin(file: str | Path) -> None:
    """Run a Python file that registers kinds. It may import the modules that lie beside it."""
    path = Path(file).expanduser().resolve()
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"{file}: a plug-in is a Python file, FILE.py, and there is no such file.")
    note_input(path)
    # A name of its own, so that a file called random.py replaces nothing.
    name = "online_nn_plugin_" + re.sub(r"\W", "_", path.stem)
    while name in sys.modules and sys.modules[name].__file__ != str(path):
        name += "_"
    spec = spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    with _importing(str(file)):
        # From the source: cached bytecode misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))


def load_installed(table: str | None = None, kind: str | None = None) -> None:
    """Import the installed plug-ins, until this kind is found if one is named.

    A broken one stops no other, and is only an error if the kind stays unknown.
    """
    from importlib.metadata import entry_points

    errors: list[Exception] = []
    for entry in sorted(entry_points(group=GROUP), key=lambda e: (e.name != kind, e.name)):
        try:
            with _importing(f"{entry.name} ({entry.value})"):
                entry.load()
        except (InputError, PluginError) as error:
            errors.append(error)
        if table and kind in KINDS[table]:
            return
    if errors:
        raise errors[0]


@contextmanager
def _importing(name: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):  # Standard output is for results.
            yield
    except InputError as error:
        raise InputError(f"Plug-in {name}: {error}") from None
    except (Exception, SystemExit) as error:
        frames: Any = error.__traceback__
        while frames and frames.tb_frame.f_code.co_name != "<module>":
            frames = frames.tb_next
        message = f"The plug-in {name} failed to import: {type(error).__name__}: {error}"
        raise PluginError(message) from error.with_traceback(frames)
