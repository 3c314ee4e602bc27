"""The kinds that a scenario can name, and their parameters as plain tables."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar
from unicodedata import normalize

import attrs

from online_nn import learners, processes, spaces, targets
from online_nn.catalog.importing import PluginError, load_installed
from online_nn.core import description
from online_nn.core.description import Table, nested_tables, parameters
from online_nn.core.errors import InputError, unknown
from online_nn.core.parameters import plain
from online_nn.learners import memory

T = TypeVar("T")
KINDS: dict[str, dict[str, type]] = {
    "space": dict(spaces.KINDS),
    "process": dict(processes.KINDS),
    "target": dict(targets.KINDS),
    "learner": dict(learners.KINDS),
    "memory": dict(memory.KINDS),
    "statistic": {},
}
PARTS = ("space", "process", "target", "learner")
"""The tables that a scenario has one of."""


def name_of(kind: object) -> str:
    """A kind in any letter case or width, as it is listed."""
    return normalize("NFKC", str(kind)).strip().lower()


def lookup(table: str, kind: object) -> type:
    """The class of a kind. Installed plug-ins are only searched for one that is not yet known."""
    name = name_of(kind)
    if name not in KINDS[table]:
        load_installed(name, lambda: name in KINDS[table])
    if name not in KINDS[table]:
        error = unknown(f"{table} kind", kind, KINDS[table])
        raise InputError(f"{error} A kind of your own needs --plugin FILE.py.")
    return KINDS[table][name]


def construct(cls: type[T], values: Mapping[str, object], what: str) -> T:
    """`cls(**values)`, with a clear error for a key that is unknown or missing."""
    known = parameters(cls)
    for key in values:
        if key not in known:
            raise unknown(f"parameter of {what}", key, known)
    for name, parameter in known.items():
        if parameter.default is parameter.empty and name not in values:
            raise InputError(f"{what} needs the parameter {name}.")
    try:
        return cls(**values)
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
    except Exception as error:
        raise PluginError(f"{what}: {type(error).__name__}: {error}") from error


def build(table: str, given: object) -> Any:
    """The object that a table with a `kind` describes. A kind alone stands for such a table."""
    values = dict(given) if isinstance(given, Mapping) else {"kind": given}
    if "kind" not in values:
        raise InputError(f"[{table}] needs a kind: one of {', '.join(KINDS[table])}.")
    kind = values.pop("kind")
    cls = lookup(table, kind)
    for name, inner in nested_tables(cls).items():
        if isinstance(part := values.get(name), list):
            values[name] = [
                build(inner, item) if isinstance(item, Mapping) else item for item in part
            ]
        elif isinstance(part, Mapping | str):
            values[name] = build(inner, part)
    return construct(cls, values, f"{table} {kind}")


def as_instance(table: str, thing: object) -> object:
    """A registered function, bare or under `partial`, as an instance of its kind."""
    function, values = thing, {}
    if type(thing) is targets.Function and (thing.classes, thing.boundary) == ((0, 1), None):
        function, values = thing.function, {"noise": thing.noise}
    if isinstance(function, partial) and not function.args:
        values, function = values | function.keywords, function.func
    for cls in KINDS[table].values():
        if getattr(cls, "made_from", cls) is function is not cls:
            return cls(**values)
    return thing


def describe(table: str, thing: object) -> Table:
    """The table that `build` turns back into this object, if its kind is registered."""
    return description.describe(as_instance(table, thing))


def documented(cls: type) -> list[tuple[str, object, str]]:
    """Each parameter's name, default (`...` if it is required) and meaning."""
    fields = [*getattr(cls, "__dataclass_fields__", {}).values()]
    fields += attrs.fields(cls) if attrs.has(cls) else ()
    docs = {field.name: field.metadata.get("doc", "") for field in fields}
    return [
        (name, ... if p.default is p.empty else plain(p.default), docs.get(name, ""))
        for name, p in parameters(cls).items()
    ]
