"""The plug-in code behind a sweep: gathered once, so that every worker runs the same.

A module travels as source, with the modules beside it that it imports. A kind defined in a script
or a notebook travels by value. Sending a module by value, as cloudpickle can, would leave behind
whatever it imports inside a function.
"""

from __future__ import annotations

import ast
import io
import pickle
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import resolve_name, spec_from_loader
from itertools import accumulate
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

from attrs import Factory, define

from online_nn.catalog import kinds
from online_nn.catalog.plugins import ORIGINS
from online_nn.core.description import named
from online_nn.core.errors import InputError
from online_nn.sweep.grid import Grid


@define
class Code:
    sources: dict[str, tuple[str, bytes]] = Factory(dict)
    """By module: its path and its text."""
    homes: dict[tuple[str, str], str | bytes] = Factory(dict)
    """By table and kind: the module that registers it, or else its pickled class."""
    digests: dict[str, str] = Factory(dict)

    @classmethod
    def behind(cls, grid: Grid) -> Code:
        self = cls()
        for table, kind in grid.kinds():
            with suppress(InputError):  # Its cells will fail, and say why.
                kinds.lookup(table, kind)
            if (table, kind) in ORIGINS:
                self._add(table, kind)
        return self

    def _add(self, table: str, kind: str) -> None:
        origin, digest = ORIGINS[table, kind], sha256()
        path = Path(origin.file).absolute()
        if origin.module:
            self.homes[table, kind] = origin.module
            root = path.parents[origin.module.count(".") + (path.stem == "__init__")]
            found = _closure([origin.module], root, {origin.module: path})
        else:
            self.homes[table, kind], essence, modules = _by_value(table, kind)
            digest.update(essence)
            found = _closure(modules, path.parent if path.is_file() else Path.cwd(), {})
        for name in sorted(found):
            digest.update(self.sources.setdefault(name, found[name])[1])
        self.digests[f"the code of {table} {kind}"] = digest.hexdigest()

    def install(self) -> None:
        """In a worker: serve these sources ahead of any file, and register the kinds."""
        sys.meta_path.insert(0, self)
        for (table, kind), home in self.homes.items():
            if isinstance(home, str):
                import_module(home)
            else:
                kinds.KINDS[table] |= named({kind: pickle.loads(home)})

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self.sources:
            return None
        path, text = self.sources[name]

        class Loader(SourceFileLoader):
            def get_code(self, fullname: str) -> CodeType:
                return compile(text, path, "exec", dont_inherit=True)

        return spec_from_loader(name, Loader(name, path))


def _closure(
    names: Iterable[str], root: Path, known: dict[str, Path]
) -> dict[str, tuple[str, bytes]]:
    """These modules and all that they import, so far as it lies in `root` and is no library."""
    installed = root.name in ("site-packages", "dist-packages")
    own = {name.partition(".")[0] for name in known}
    found: dict[str, tuple[str, bytes]] = {}
    waiting = list(names)
    while waiting:
        for name in accumulate(waiting.pop().split("."), "{}.{}".format):
            top, stem = name.partition(".")[0], root.joinpath(*name.split("."))
            if top in ("online_nn", "__main__", "") or top in sys.stdlib_module_names:
                break
            if installed and top not in own:
                break
            package = stem / "__init__.py"
            files = (known.get(name), package, stem.with_suffix(".py"))
            path = next((file for file in files if file and file.is_file()), None)
            loaded = getattr(sys.modules.get(top), "__file__", None)
            if name in found or (loaded and not Path(loaded).absolute().is_relative_to(root)):
                continue
            if path:
                found[name] = str(path), path.read_bytes()
                waiting += _imports(
                    found[name][1], name if path == package else name.rpartition(".")[0]
                )
            elif any(stem.glob("*.py")):
                found[name] = str(package), b""  # A package without an __init__.py.
    return found


def _imports(source: bytes, package: str) -> Iterator[str]:
    with suppress(SyntaxError, ImportError):  # Importing it would say so.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)


def _by_value(table: str, kind: str) -> tuple[bytes, bytes, set[str]]:
    """The pickled class; the same without what varies between programs; the modules it uses."""
    import cloudpickle

    modules: set[str] = set()

    class Steady(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, thing: object) -> object:
            if isinstance(thing, ModuleType):
                modules.add(thing.__name__)
            elif isinstance(thing, type | FunctionType):
                modules.add(thing.__module__ or "")
            elif isinstance(thing, CodeType):  # Less its file and lines.
                return thing.co_code, thing.co_consts, thing.co_names
            elif isinstance(thing, dict) and "__firstlineno__" in thing:
                return [item for item in thing.items() if item[0] != "__firstlineno__"]
            elif isinstance(thing, set | frozenset):
                return sorted(thing, key=repr)
            elif isinstance(thing, str):  # As bytes, which are never shared between equal texts.
                random_id = re.fullmatch(r"[0-9a-f]{32}", thing)
                return b"" if random_id else thing.encode(errors="replace")
            return None

    cls, essence = kinds.KINDS[table][kind], io.BytesIO()
    try:
        Steady(essence).dump(cls)
        return cloudpickle.dumps(cls), essence.getvalue(), modules
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"The {table} {kind} cannot be sent to a worker ({error}). Move it to a plug-in file."
        ) from None
