"""Writes the reference pages from the classes and commands themselves: make docs."""

import inspect
import json
from pathlib import Path

import click

from online_nn import learners, processes, spaces, targets
from online_nn.catalog.files import read_table, shipped
from online_nn.catalog.kinds import documented
from online_nn.catalog.recorded import Recorded
from online_nn.cli import main

NOTE = "<!-- Written by docs/generate.py. -->\n"
TABLES = {"space": spaces, "process": processes, "target": targets, "learner": learners}


def row(*cells):
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def entry(title, cls, shared=()):
    lines = [f"\n### {title}\n", inspect.cleandoc(cls.__doc__).split("\n\n>>>")[0]]
    facts = [f"`{cls.__name__}` in Python"]
    facts += [
        f"{word}: {value}"
        for word, name in [("class", "domination"), ("boundary", "boundary")]
        if isinstance(value := getattr(cls, name, None), str)
    ]
    lines.append("\n" + "; ".join(facts) + ".")
    if own := [parameter for parameter in documented(cls) if parameter not in shared]:
        lines += ["\n| Parameter | Default | Meaning |", "|---|---|---|"]
    for name, default, doc in own:
        shown = (
            "required" if default is ... else "" if default is None else f"`{json.dumps(default)}`"
        )
        lines.append(row(f"`{name}`", shown, doc))
    return lines


def kinds():
    lines = [
        NOTE,
        "# Scenarios and kinds\n",
        "[Scenario files](scenarios.md) says how to combine them.\n",
    ]
    lines += ["## Shipped scenarios\n", "| Name | Shows |", "|---|---|"]
    lines += [row(f"`{name}`", read_table(path)["description"]) for name, path in shipped().items()]
    for table, package in TABLES.items():
        lines.append(f"\n## `[{table}]`")
        shared = documented(targets.Target) if table == "target" else ()
        lines += [f"\nEvery {table} takes `{name}`. {doc}" for name, _, doc in shared]
        for kind, cls in package.KINDS.items():
            lines += entry(f"`{kind}`", cls, shared)
    return [*lines, "\n## `[data]`", *entry("A recorded stream", Recorded)]


def cli():
    lines = [NOTE, "# The command line\n"]
    lines.append(
        "Results go to stdout; progress and errors go to stderr. The exit status is 2 for bad\n"
        "input, 1 for an error in a plug-in, a failed check or a failed cell, and 130 after\n"
        "Ctrl-C (128 plus the signal after `kill`)."
    )
    for name, command in sorted(main.commands.items()):
        context = click.Context(
            command,
            info_name=f"online-nn {name}",
            terminal_width=100,
            max_content_width=100,
            **main.context_settings,
        )
        lines += [f"\n## `{name}`\n", "```text", command.get_help(context), "```"]
    return lines


def pages():
    return {"kinds.md": "\n".join(kinds()) + "\n", "cli.md": "\n".join(cli()) + "\n"}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
