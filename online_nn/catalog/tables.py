"""A scenario as a plain table: its keys, and changing them as `--set` and sweeps do."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from online_nn.catalog import kinds
from online_nn.catalog.files import beside
from online_nn.core.description import Table, nested_tables, parameters
from online_nn.core.errors import InputError, unknown
from online_nn.core.parameters import read_decimal
from online_nn.learners import KNN, FiniteERM

SCALARS = ("description", "steps", "trials", "seed")
TOP = (*SCALARS, "statistics")
"""The keys that stand outside any table."""
_TABLES = (*kinds.PARTS, "data")
_NESTED = {"learner": nested_tables(KNN) | nested_tables(FiniteERM)}


def check_keys(table: Table) -> None:
    known = (*TOP, *_TABLES)
    for key, value in table.items():
        if key == "sweep":
            raise InputError(
                "This scenario has a [sweep] table: run it with online-nn sweep, or choose one "
                "cell with a --set for each swept key."
            )
        if key not in known:
            raise unknown("scenario key", key, known)
        if key in _TABLES and not isinstance(value, dict):
            raise InputError(f'{key} must be a table: [{key}], or {key}.kind = "…".')
    if "data" in table and ("process" in table or "target" in table):
        raise InputError("A scenario has [data], or else [process] and [target].")


def overridden(table: Table, overrides: Mapping[str, object]) -> Table:
    """A copy with dotted keys replaced. A new kind sheds the parameters that it does not take."""
    result = {
        key: dict(value) if isinstance(value, dict) else value for key, value in table.items()
    }
    # Whole tables first, then kinds, then parameters.
    for key in sorted(overrides, key=lambda key: (key.count("."), not key.endswith(".kind"))):
        (head, _, name), value = key.partition("."), overrides[key]
        if not name:
            result[head] = dict(value) if isinstance(value, dict) else value
            continue
        if head not in _TABLES:
            raise unknown("table", head, _TABLES)
        if not isinstance(part := result.setdefault(head, {}), dict):
            raise InputError(f"{head} must be a table: [{head}].")
        if name == "kind" and head in kinds.PARTS:
            takes = parameters(kinds.lookup(head, value))
            part = result[head] = {key: old for key, old in part.items() if key in takes}
        outer, _, inner = name.partition(".")
        if inner and head in kinds.PARTS and isinstance(old := part.get(outer, {}), dict | str):
            nested = {"kind": old} if isinstance(old, str) else old  # As in learner.memory.size.
            name, value = outer, (nested if inner != "kind" else {}) | {inner: value}
        part[name] = value
    if "description" not in overrides and any(key not in TOP for key in overrides):
        result.pop("description", None)  # It spoke of another setting.
    return result


def kinds_named(table: Table) -> Iterator[tuple[str, str]]:
    """Each table and kind that a scenario names, nested ones too."""

    def within(key: str, given: object) -> Iterator[tuple[str, str]]:
        if isinstance(given, list | tuple):
            for item in given:
                yield from within(key, item)
        elif isinstance(given, str):
            yield key, kinds.name_of(given)
        elif isinstance(given, Mapping):
            yield from within(key, given.get("kind"))
            for name, inner in _NESTED.get(key, {}).items():
                yield from within(inner, given.get(name))

    for key in kinds.PARTS:
        yield from within(key, table.get(key))
    yield from within("statistic", table.get("statistics"))


def swept(table: object, prefix: str = "") -> Table:
    """A [sweep] table by dotted keys, whether or not they were written in quotes."""
    if not isinstance(table, Mapping):
        raise InputError('sweep must be a table: [sweep], then "process.sigma" = [0.1, 0.01].')
    flat: Table = {}
    for key, value in table.items():
        nested = isinstance(value, Mapping)
        part = swept(value, f"{prefix}{key}.") if nested else {prefix + key: value}
        if twice := flat.keys() & part.keys():
            raise InputError(f"[sweep] lists {min(twice)} twice. Keep one.")
        flat |= part
    return flat


def setting(assignment: str) -> tuple[str, object]:
    """KEY=VALUE from the command line. The value is TOML, in which text needs no quotes."""
    key, equals, value = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise InputError(f'--set takes KEY=VALUE, such as process.sigma=0.01, not "{assignment}".')
    if key in ("data.file", "data.labels"):  # A typed path starts where it was typed.
        return key, beside(Path(), _value(value))
    return key, _value(value)


def _value(written: str) -> object:
    try:
        return tomllib.loads(f"value = {written}", parse_float=read_decimal)["value"]
    except (ValueError, RecursionError):
        if re.fullmatch(r"-?\.[0-9]+", written):
            return read_decimal(written)
        # A shell strips the quotes from ["iid", "sticky"].
        if items := re.fullmatch(r"[\[(]([^\[\](){}]+)[\])]", written):
            return [_value(item.strip()) for item in items[1].split(",") if item.strip()]
        return written
