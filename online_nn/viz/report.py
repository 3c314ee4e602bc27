"""Runs as HTML: a whole offline page, and a table for notebooks. Every text is escaped."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from attrs import evolve

from online_nn.catalog.scenario import Scenario
from online_nn.core.writing import whole_file
from online_nn.results import wording
from online_nn.results.shapes import Summary
from online_nn.results.storage import Run
from online_nn.results.summary import summarize
from online_nn.results.tally import Digest
from online_nn.simulation.chunk import Chunk
from online_nn.simulation.trace import Trace
from online_nn.viz.reproduce import recipe
from online_nn.viz.sources import Runs, Source, sources

if TYPE_CHECKING:
    from online_nn.viz.curves import Curves

_FIGURE = (5.0, 3.5)
_SIDE_BY_SIDE = 2
_ANSWER = ("Partial", "Mistakes", "Squared error", "Baselines", "Theory", "Predicted")


def _filled(template: str, **values: object) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("online_nn.viz", "templates")
    pages = Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    return pages.get_template(template).render(values)


def trace_html(trace: Trace) -> str:
    """A tidy summary of one trace, which takes its colors from the page around it."""
    summary = summarize(Scenario.of(trace), [Digest.of(trace)])
    short, whole = (wording.blocks_of(summary, details) for details in (False, True))
    # Notebooks typeset whatever stands between two dollar signs.
    return _filled("notebook.html", short=short, whole=whole).replace("$", "<span>$</span>")


def _measure(run: Source) -> tuple[Curves, Summary]:
    """Both from one pass over the trials."""
    from online_nn.results.trials import run_trials
    from online_nn.viz.curves import Curves
    from online_nn.viz.sheet import Arrangement

    if isinstance(run.origin, Run):
        return Arrangement().measure(run), run.origin.worded
    curves = Curves(run.name)

    def add(trace: Chunk) -> None:
        assert isinstance(trace, Trace)
        curves.add(trace)
        run.keep(trace)

    if isinstance(run.origin, Scenario):
        summary = run_trials(run.origin, add, run.progress or (lambda _: None), whole=True)
        if summary["partial"]:
            raise KeyboardInterrupt
        return curves, summary
    digests: list[Digest] = []
    for trace in run.traces():
        curves.add(trace)
        digests.append(Digest.of(trace, details=not digests))
    # Loose traces may have any seeds, so no command can be promised to give them.
    return curves, summarize(Scenario.of(run.first()), digests) | Summary(reproducible=False)


class Illustration(NamedTuple):
    address: str
    caption: str
    wide: bool
    folded: bool


def _figures(runs: Sequence[Source], curves: Sequence[Curves]) -> Iterator[Illustration]:
    from online_nn.viz.curves import measure_of
    from online_nn.viz.diagnosis import PANELS
    from online_nn.viz.figure import render
    from online_nn.viz.sheet import Arrangement

    def figure(name: str, shown: slice, caption: str) -> Illustration:
        width = _FIGURE[0] * (2 if name == "rolling" else 1)
        size = width, _FIGURE[1] + 0.2 * (len(runs[shown]) - 1)
        sheet = Arrangement(panels=(name,), size=size, font_size=10)
        # Cells are too many shapes for a vector picture.
        kind, mime = ("png", "png") if name == "cells" else ("svg", "svg+xml")
        picture = b64encode(render(sheet.draw(runs[shown], curves[shown]), kind, 200)).decode()
        address = f"data:image/{mime};base64,{picture}"
        return Illustration(address, caption, width > _FIGURE[0], name not in few)

    few = Arrangement().chosen(curves)
    for name in Arrangement(panels=("all",)).chosen(curves):
        if name == "cells":
            for i, run in enumerate(runs):
                which = "the first trial" if curves[i].trials > 1 else "the run"
                yield figure(
                    name, slice(i, i + 1), f"{run.name}: the memory at the end of {which}."
                )
        elif name == "confusion":
            for i, run in enumerate(runs):
                yield figure(name, slice(i, i + 1), f"{run.name}: what each class was taken for.")
        else:
            yield figure(name, slice(None), (PANELS.get(name) or measure_of(name)).caption)


def _films(runs: Sequence[Source]) -> Iterator[str]:
    from online_nn.viz.film import player_html

    for start in range(0, len(runs), _SIDE_BY_SIDE):
        shown = [(run.name, run.first()) for run in runs[start : start + _SIDE_BY_SIDE]]
        if shown := [(name, trace) for name, trace in shown if trace.steps]:
            yield player_html([trace for _, trace in shown], titles=[name for name, _ in shown])


def report_html(trace: Runs, *, title: str = "", command: str = "", film: bool = True) -> str:
    """One page with the setting, results, figures and film of each run, and how to reproduce it.

    It takes what the plots take. `command` is the one that wrote the page, if any did.
    """
    from online_nn.viz.legend import look

    runs = [run if run.name else evolve(run, name="run") for run in sources(trace)]
    curves, summaries = zip(*map(_measure, runs), strict=True)
    shown = [
        {
            "name": run.name,
            "color": look(index)["color"],
            "lead": summary["scenario"].get("description"),
            "answer": [
                row for rows in wording.blocks_of(summary) for row in rows if row[0] in _ANSWER
            ],
            "facts": wording.blocks_of(summary, details=True),
            "recipe": recipe(summary),
        }
        for index, (run, summary) in enumerate(zip(runs, summaries, strict=True))
    ]
    return _filled(
        "report.html",
        title=title or ", ".join(run.name for run in runs),
        headed=len(runs) > 1 or bool(title),
        runs=shown,
        figures=list(_figures(runs, curves)),
        films=list(_films(runs)) if film else [],
        several_trials=any(measured.trials > 1 for measured in curves),
        command=command,
        version=metadata.version("online-nn"),
    )


def write_report(
    trace: Runs, path: str | Path, *, title: str = "", command: str = "", film: bool = True
) -> None:
    """Save `report_html`, whole or not at all."""
    from online_nn.viz.figure import format_of

    format_of(path, ["html", "htm"])
    page = report_html(trace, title=title, command=command, film=film)
    with whole_file(path) as draft:
        draft.write_text(page, "utf-8", "replace")
