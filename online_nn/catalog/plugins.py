"""Users' own kinds."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple, TypeVar, cast

from online_nn.catalog.kinds import KINDS, name_of
from online_nn.catalog.registration import adopted, class_of_function
from online_nn.core.description import named
from online_nn.core.errors import InputError, unknown

T = TypeVar("T")


class Origin(NamedTuple):
    """Where a kind was registered."""

    file: str
    name: str
    module: str | None
    """A module whose import registers it again; None in a script or a notebook."""


ORIGINS: dict[tuple[str, str], Origin] = {}
"""By table and kind. Built-in kinds have none."""


def register(table: str, kind: str) -> Callable[[T], T]:
    """Give a class, or a function that is a process, target or statistic, a kind for scenarios.

    `table` is "process", "target", "learner", "space", "memory" or "statistic". The parameters are
    the constructor's, or those of a function after `past, rng, limit`, `x` or `chunk`.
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
        named({key: KINDS[table][key]})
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
