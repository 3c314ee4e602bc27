"""The files and entry points whose import registers kinds."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from online_nn.core.errors import InputError, RoundError
from online_nn.core.writing import note_input

GROUP = "online_nn.plugins"


class PluginError(RoundError):
    """A plug-in raised while it was imported or built. Its own exception is the cause."""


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


def load_installed(kind: str = "", found: Callable[[], bool] = lambda: False) -> None:
    """Import the installed plug-ins, first any of this name, until what is wanted is found.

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
        if found():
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
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_name != "<module>":
            frames = frames.tb_next
        message = f"The plug-in {name} failed to import: {type(error).__name__}: {error}"
        raise PluginError(message) from error.with_traceback(frames)
