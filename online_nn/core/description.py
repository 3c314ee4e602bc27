"""An object as the table that a scenario file holds for it: its kind and its parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import attrs

from online_nn.core.parameters import plain

Table = dict[str, Any]
"""Plain data, as TOML and JSON hold it."""
C = TypeVar("C", bound=type)
KIND, GIVEN = "_online_nn_kind", "_online_nn_parameters"
"""The attributes in which a class keeps its kind, and a plug-in's instance its parameters."""
UNREGISTERED = "python:"


_signature = cache(inspect.signature)


def named(classes: Mapping[str, C]) -> dict[str, C]:
    """Tell these classes their kinds."""
    for kind, cls in classes.items():
        setattr(cls, KIND, kind)
    return dict(classes)


def parameters(cls: Callable[..., object]) -> dict[str, inspect.Parameter]:
    found = _signature(cls).parameters.items()
    return {name: p for name, p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def nested_tables(cls: type) -> dict[str, str]:
    """Its parameters that hold other kinds, each with their table."""
    fields = attrs.fields(cls) if attrs.has(cls) else ()
    return {field.name: table for field in fields if (table := field.metadata.get("table"))}


def kind_of(thing: object) -> str:
    """The name of its kind; for a class that is not registered, a name that no lookup finds."""
    if (kind := vars(type(thing)).get(KIND)) and getattr(thing, GIVEN, {}) is not None:
        return str(kind)
    function = getattr(thing, "function", thing)
    return UNREGISTERED + getattr(function, "__name__", type(thing).__name__)


def values_of(thing: object) -> Table:
    """Its parameters that are set, as plain values."""
    if (given := getattr(thing, GIVEN, None)) is not None:
        return dict(given)
    values = {name: getattr(thing, name, None) for name in parameters(type(thing))}
    for name in nested_tables(type(thing)):
        part = values[name]
        values[name] = (
            list(map(describe, part)) if isinstance(part, tuple) else part and describe(part)
        )
    return {name: _as_data(plain(value)) for name, value in values.items() if value is not None}


def _as_data(value: object) -> object:
    """A function has only its name."""
    if isinstance(value, list):
        return list(map(_as_data, value))
    return str(value) if callable(value) and str(value).startswith(UNREGISTERED) else value


def describe(thing: object) -> Table:
    kind = kind_of(thing)
    return {"kind": kind} | ({} if kind.startswith(UNREGISTERED) else values_of(thing))


def phrase(values: Table) -> str:
    """A table in a few words: its kind, and the parameters that are not dull."""
    dull = {"noise": 0, "gap": 0, "atoms": 0, "spread": 1, "weights": "uniform", "keep": "all"}
    dull |= {"task": "classification", "kind": values["kind"]}
    words = []
    for key, value in values.items():
        if dull.get(key, ...) != value:
            text = phrase(value) if isinstance(value, dict) and "kind" in value else str(value)
            words.append(f"{key} = {text if len(text) < 40 else text[:36] + ' …'}")
    return f"{values['kind']} ({', '.join(words)})" if words else str(values["kind"])


def is_shipped(cls: type) -> bool:
    return cls.__module__.startswith("online_nn.")


def drop_shipped_facts(cls: type, base: type, names: tuple[str, ...]) -> None:
    """A subclass may play or label otherwise, so what is known of a shipped class is not its."""
    for name in names:
        owner = next(parent for parent in cls.__mro__ if name in vars(parent))
        if owner is not cls and is_shipped(owner):
            setattr(cls, name, vars(base)[name])
