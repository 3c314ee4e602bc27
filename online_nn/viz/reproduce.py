"""Shell text that plays a run again from nothing but its summary."""

from __future__ import annotations

import json
import re
import shlex
from contextlib import suppress
from typing import NamedTuple

from online_nn.catalog import kinds
from online_nn.catalog.files import shared, shipped
from online_nn.catalog.plugins import ORIGINS
from online_nn.catalog.scenario import Scenario
from online_nn.catalog.tables import kinds_named, setting
from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.writing import shareable
from online_nn.results.shapes import Summary

_FLAGS = ("steps", "trials", "seed")


class Recipe(NamedTuple):
    """`command` is empty where there can be none. `note` says why, or what else it needs."""

    command: str
    note: str = ""


def recipe(summary: Summary) -> Recipe:
    table: Table = shared(summary["scenario"]) | {"trials": summary["trials"]}
    named = list(kinds_named(table))
    made = not (summary.get("reproducible", True) and ("process" in table or "data" in table))
    if made or any(kind.startswith("python:") for _, kind in named):
        return Recipe("", "It was made of objects in a Python program. Run that program again.")
    notes = []
    plugins: dict[str, None] = {}
    for key, kind in named:
        if (origin := ORIGINS.get((key, kind))) and origin.module:
            plugins[shareable(origin.file)] = None
        elif origin or kind not in kinds.KINDS[key]:
            notes.append(f"Add --plugin with a file that registers the {key} {kind}.")
    run = ["online-nn", "run", *(word for file in plugins for word in ("--plugin", file))]
    if summary["partial"]:
        notes.append("The interrupted trial is the start of the last one that this plays.")
    if words := _from_shipped(summary["name"], table):
        return Recipe(shlex.join(run + words), " ".join(notes))
    if data := table.get("data"):
        where = (
            "on standard input"
            if data["file"] == "-"
            else "where the scenario says, from the current folder"
        )
        notes.append(f"It needs the same data {where}.")
    import tomli_w

    # No line of TOML is a lone word, so none can end the here-document early.
    file = re.sub(r"\W+", "-", summary["name"], flags=re.ASCII).strip("-")[:60] or "run"
    file += ".reproduced.toml"
    command = f"cat > {file} <<'END'\n{tomli_w.dumps(table)}END\n{shlex.join([*run, file])}"
    return Recipe(command, " ".join(notes))


def _from_shipped(name: str, table: Table) -> list[str] | None:
    """Arguments that turn the shipped scenario of this name into the table, if they are seen to."""
    if name not in shipped():
        return None
    path, changes = shipped()[name], list[str]()
    base = shared(Scenario.open(path).to_table())
    for key in (*kinds.PARTS, "data"):
        old, new = base.get(key, {}), table.get(key, {})
        changes += [f"{key}.{k}={_value(v)}" for k, v in new.items() if old.get(k) != v]
    flags = {key: table[key] for key in _FLAGS if key in table}
    with suppress(InputError):
        result = shared(Scenario.open(path, dict(map(setting, changes)) | flags).to_table())
        if result | {"description": ""} == table | {"description": ""}:
            pairs = [
                *((f"--{k}", str(v)) for k, v in flags.items()),
                *(("--set", c) for c in changes),
            ]
            return [name, *(word for pair in pairs for word in pair)]
    return None


def _value(value: object) -> str:
    bare = isinstance(value, str) and setting(f"key={value}")[1] == value
    return str(value) if bare else json.dumps(value)
