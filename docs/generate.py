"""Writes the reference pages and the playground from the code itself: make docs."""

import inspect
import json
from collections import defaultdict
from pathlib import Path

import click

from online_nn import learners, processes, spaces, targets
from online_nn.catalog.kinds import documented
from online_nn.cli import main
from online_nn.viz.playground import playground_html

NOTE = "<!-- Written by docs/generate.py. -->\n"
TABLES = {"space": spaces, "process": processes, "target": targets, "learner": learners}


def one_line(text):
    return " ".join(text.split())


def parameter(name, default, doc):
    value = "" if default in (..., None) else f" = {json.dumps(default)}"
    return f"- `{name}{value}`{' (required)' if default is ... else ''}: {doc}"


def entry(kind, cls, described):
    """A parameter that an earlier kind of the table has `described` is only named."""
    declared = (getattr(cls, name, None) for name in ("domination", "boundary"))
    facts = ", ".join([f"`{cls.__name__}`", *(one for one in declared if isinstance(one, str))])
    doc = one_line(inspect.cleandoc(cls.__doc__).split("\n\n>>>")[0])
    again = [f"`{one[0]}`" for one in documented(cls) if one in described and one[0] != "noise"]
    doc += f" It takes {', '.join(again)} as above." if again else ""
    own = [one for one in documented(cls) if one not in described]
    described += own
    return [f"\n**`{kind}`** ({facts}). {doc}", *[""] * bool(own), *(parameter(*p) for p in own)]


def kinds():
    lines = [NOTE, "# Kinds\n"]
    lines.append(
        "The parts of a [scenario](scenarios.md), each with its name in Python, and a process's "
        "[class](ideas.md#six-classes-of-process)\n"
        "or a target's [boundary](ideas.md#three-kinds-of-target)."
    )
    for table, package in TABLES.items():
        lines.append(f"\n## `[{table}]`")
        described = list(documented(targets.Target)) if table == "target" else []
        lines += [f"\nEvery {table} takes `{name}`. {doc}" for name, _, doc in described]
        for kind, cls in package.KINDS.items():
            lines += entry(kind, cls, described)
    return lines


def cli():
    """Options that several commands share are described once, at the end."""
    users, usages = defaultdict(list), {}
    for name, command in main.commands.items():
        context = click.Context(command, info_name=name)
        usages[name] = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        for option in command.params:
            if isinstance(option, click.Option):
                users[option.get_help_record(context)].append(name)
    groups = defaultdict(list)
    for (flag, text), names in users.items():
        groups[tuple(names)].append(f"- `{flag}`: {one_line(text)}")
    lines = [NOTE, "# The command line\n"]
    lines.append(
        "Results go to stdout; progress and errors go to stderr. The exit status is 2 for bad\n"
        "input, 1 for an error in a plug-in, a failed check or a failed cell, and 130 after\n"
        "Ctrl-C (128 plus the signal after `kill`). Defaults are in brackets.\n"
        "[Shared options](#shared-options) come last."
    )
    for name, command in main.commands.items():
        own = groups.pop((name,), [])
        lines += [f"\n## `{usages[name]}`\n", one_line(command.help), *[""] * bool(own), *own]
    lines.append("\n## Shared options")
    for names, options in groups.items():
        lines += [f"\nFor {', '.join(f'`{name}`' for name in names)}:\n", *options]
    return lines


def pages():
    texts = {"kinds.md": kinds(), "cli.md": cli(), "playground.html": [playground_html()]}
    return {name: "\n".join(lines) + "\n" for name, lines in texts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
