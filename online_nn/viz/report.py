"""Runs as HTML: a whole offline page, and a table for notebooks. Every text is escaped."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape
from importlib import metadata, resources
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from online_nn import wording
from online_nn.scenario import Scenario
from online_nn.storage import Run
from online_nn.summary import Digest, Summary, summarize
from online_nn.trace import Trace
from online_nn.viz.reproduce import recipe
from online_nn.viz.sources import Runs, Source, sources
from online_nn.writing import whole_file

if TYPE_CHECKING:
    from online_nn.viz.curves import Curves

_FIGURE = (5.0, 3.5)
_SIDE_BY_SIDE = 2
# The page may load nothing, so it is the same offline and tells no one that it was opened.
_POLICY = (
    "default-src 'none'; img-src data: blob:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)


def _facts(summary: Summary, table: str = "", title: str = "", text: str = "") -> str:
    """The setting, the results and the theory. The arguments are attributes for the elements."""

    def cell(words: str) -> str:
        # Columns that spaces line up need a font of one width.
        return f"<samp>{escape(words)}</samp>" if "  " in words else escape(words)

    parts = wording.setting_rows, wording.result_rows, wording.theory_rows
    bodies = (
        "".join(
            f'<tr><th scope="row" {title}>{escape(name)}</th><td {text}>{cell(words)}</td></tr>\n'
            for name, words in part(summary)
        )
        for part in parts
    )
    return f"<table {table}>{''.join(f'<tbody>{body}</tbody>' for body in bodies if body)}</table>"


def trace_html(trace: Trace) -> str:
    """A tidy summary of one trace, which takes its colors from the page around it."""
    cell = "text-align:left;vertical-align:baseline;padding:.15em .6em;"
    # Notebooks typeset whatever stands between two dollar signs, unless a class tells them not to.
    return '<div class="tex2jax_ignore mathjax_ignore">{}</div>'.format(
        _facts(
            summarize(Scenario.of(trace), [Digest.of(trace)]),
            'style="border-collapse:collapse;max-width:52em;margin:0;table-layout:auto"',
            f'style="{cell}white-space:nowrap"',
            f'style="{cell}white-space:pre-wrap"',
        )
    ).replace("$", "<span>$</span>")


def _measure(run: Source) -> tuple[Curves, Summary]:
    """Both from one pass over the trials."""
    from online_nn.trials import run_trials
    from online_nn.viz.curves import Curves

    if isinstance(run.origin, Run):
        return Curves.of(run.traces(), run.name), run.origin.worded
    curves = Curves(run.name)

    def add(trace: Trace) -> None:
        curves.add(trace)
        run.keep(trace)

    if isinstance(run.origin, Scenario):
        summary = run_trials(run.origin, add, run.progress or (lambda _: None))
        if summary["partial"]:
            raise KeyboardInterrupt
        return curves, summary
    digests: list[Digest] = []
    for trace in run.traces():
        curves.add(trace)
        digests.append(Digest.of(trace, details=not digests))
    # Loose traces may have any seeds, so no command can be promised to give them.
    return curves, summarize(Scenario.of(run.first()), digests) | {"reproducible": False}


def _figures(runs: Sequence[Source], curves: Sequence[Curves]) -> Iterator[str]:
    from online_nn.viz.figure import render
    from online_nn.viz.panels import PANELS
    from online_nn.viz.sheet import Layout

    def figure(name: str, shown: Sequence[Source], caption: str) -> str:
        keyed = len(runs) > 1 or curves[0].trials > 1
        size = _FIGURE[0], _FIGURE[1] + 0.2 * (name != "cells") * (len(runs) - 1)
        drawn = Layout(panels=(name,), size=size, font_size=10, legend=keyed).draw(shown, curves)
        # Cells are too many shapes for a vector picture.
        kind, mime = ("png", "png") if name == "cells" else ("svg", "svg+xml")
        source = f"data:image/{mime};base64,{b64encode(render(drawn, kind, 200)).decode()}"
        return (
            f'<figure><img src="{source}" alt="{escape(caption)}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    for name in Layout().chosen(curves):
        if name in PANELS:
            yield figure(name, runs, PANELS[name].caption)
    for run, measured in zip(runs, curves, strict=True):
        which = "the first trial" if measured.trials > 1 else "the run"
        yield figure("cells", [run], f"{run.name}: the memory at the end of {which}.")


def _films(runs: Sequence[Source]) -> Iterator[str]:
    from online_nn.viz.film import player_html

    for start in range(0, len(runs), _SIDE_BY_SIDE):
        shown = [(run.name, run.first()) for run in runs[start : start + _SIDE_BY_SIDE]]
        if shown := [(name, trace) for name, trace in shown if trace.steps]:
            yield player_html([trace for _, trace in shown], titles=[name for name, _ in shown])


def _command(text: str, note: str) -> str:
    block = f'<pre class="command"><code>{escape(text)}</code></pre>' * bool(text)
    return f'<p class="note">{escape(note)}</p>{block}'


def report_html(trace: Runs, *, title: str = "", command: str = "", film: bool = True) -> str:
    """One page with the setting, results, figures and film of each run, and how to reproduce it.

    It takes what the plots take. `command` is the one that wrote the page, if any did.
    """
    from online_nn.viz.legend import look

    runs = [run if run.name else evolve(run, name="run") for run in sources(trace)]
    curves, summaries = zip(*map(_measure, runs), strict=True)
    results, recipes = [], [_command(command, "This command wrote the page.")] * bool(command)
    for index, (run, summary) in enumerate(zip(runs, summaries, strict=True)):
        heading = f"<h3>{escape(run.name)}</h3>" * (len(runs) > 1 or bool(title))
        lead = escape(summary["scenario"].get("description", ""))
        facts = f'<p class="lead">{lead}</p>' * bool(lead) + _facts(summary, 'class="facts"')
        results.append(
            f'<div class="run" style="--run:{look(index)["color"]}">{heading}{facts}</div>'
        )
        again, note = recipe(summary)
        note = f"This plays the run again, and prints its results. {note}" if again else note
        recipes.append(heading + _command(again, note))
    note = '<p class="note">The first trial is shown.</p>' * any(c.trials > 1 for c in curves)
    sections = {
        "Results": "".join(results),
        "Figures": f'<div class="figures">{"".join(_figures(runs, curves))}</div>',
        "Animation": note + "".join(_films(runs)) if film else "",
        "Reproduce": "".join(recipes),
    }
    sections = {name: body for name, body in sections.items() if body}
    title = escape(title or ", ".join(run.name for run in runs))
    links = "".join(f'<a href="#{name.lower()}">{name}</a>' for name in sections)
    main = "\n".join(
        f'<section id="{name.lower()}"><h2>{name}</h2>\n{body}</section>'
        for name, body in sections.items()
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{title}</title>
<style>{resources.files("online_nn.viz").joinpath("report.css").read_text("utf-8")}</style>
</head>
<body>
<header><h1>{title}</h1><nav>{links}</nav></header>
<main>{main}</main>
<footer>Made by online-nn {metadata.version("online-nn")}.</footer>
</body>
</html>
"""


def write_report(
    trace: Runs, path: str | Path, *, title: str = "", command: str = "", film: bool = True
) -> None:
    """Save `report_html`, whole or not at all."""
    from online_nn.viz.figure import format_of

    format_of(path, ["html", "htm"])
    page = report_html(trace, title=title, command=command, film=film)
    with whole_file(path) as draft:
        draft.write_text(page, "utf-8", "replace")
