"""What `list` prints: the scenarios in teaching order, or one scenario or kind explained."""

from __future__ import annotations

import inspect
import json
from collections.abc import Iterator

from online_nn.catalog.files import read_table, shipped
from online_nn.catalog.kinds import KINDS, PARTS, describe, documented
from online_nn.catalog.scenario import Scenario
from online_nn.core.description import Table, phrase
from online_nn.core.errors import unknown
from online_nn.core.text import as_lines, wrapped
from online_nn.core.writing import strict_json
from online_nn.scenarios import CHAPTERS

_NAMES = 21
"""The width of their column."""


def listing(name: str | None, as_json: bool) -> str:
    files = shipped()
    scenarios = {
        one: read_table(files[one])["description"] for names in CHAPTERS.values() for one in names
    }
    kinds = {
        table: {kind: _entry(cls) for kind, cls in classes.items() if name in (None, kind, table)}
        for table, classes in KINDS.items()
    }
    if name not in scenarios and not any(kinds.values()):
        every = [*scenarios, *KINDS, *(kind for classes in KINDS.values() for kind in classes)]
        raise unknown("name", name, every)
    if name in scenarios:
        scenarios = {name: scenarios[name]}
    if as_json:
        return strict_json({"scenarios": scenarios} | kinds)
    if name is None:
        return "\n\n".join(_everything(scenarios))
    explained = _scenario(name) if name in scenarios else ()
    return "\n\n".join([*explained, *(_kinds(*table) for table in kinds.items() if table[1])])


def _entry(cls: type) -> Table:
    return {
        "doc": inspect.cleandoc(cls.__doc__ or ""),
        "class": getattr(cls, "domination", None),
        "parameters": {
            key: {"default": None if value is ... else value, "doc": doc}
            for key, value, doc in documented(cls)
        },
    }


def _paragraphs(doc: str) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in doc.split("\n\n")]


def _everything(scenarios: dict[str, str]) -> Iterator[str]:
    for title, names in CHAPTERS.items():
        yield f"{title}\n" + as_lines([(name, scenarios[name]) for name in names], _NAMES)
    parts = [(table, ", ".join(classes)) for table, classes in KINDS.items() if classes]
    yield "Parts for a scenario of your own\n" + as_lines(parts, _NAMES)
    yield "To have any of these explained: online-nn list NAME"


def _scenario(name: str) -> Iterator[str]:
    from online_nn.theory.verdict import verdict

    scenario, rows = Scenario.open(name), []
    for table in PARTS:
        if (part := getattr(scenario, table)) is not None:
            doc = _paragraphs(type(part).__doc__ or "")[0]
            rows.append((table.capitalize(), f"{phrase(describe(table, part))}\n{doc}"))
    found = verdict(scenario.process, scenario.target, scenario.learner, scenario.space)
    yield wrapped(f"{name}: {scenario.description}", 0)
    yield as_lines([*rows, ("Theory", found.reason)])
    watch = f"online-nn animate {name} --steps 100 --out {name}.html"
    yield as_lines([("Run it", f"online-nn run {name}"), ("Watch it", watch)])


def _kinds(table: str, entries: Table) -> str:
    rows = []
    for kind, entry in entries.items():
        lines = _paragraphs(entry["doc"])
        lines += [f"Class of process: {entry['class']}"] if entry["class"] else []
        for key, parameter in entry["parameters"].items():
            default, doc = parameter["default"], parameter["doc"]
            shown = key if default is None else f"{key} = {json.dumps(default, default=str)}"
            lines.append(f"{shown}: {doc}" if doc else shown)
        rows.append((kind, "\n".join(lines)))
    return f"[{table}] kind =\n" + as_lines(rows, _NAMES)
