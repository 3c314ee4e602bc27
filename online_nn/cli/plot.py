"""`plot` and `report`."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from online_nn.cli import options
from online_nn.cli.progress import progress_bar
from online_nn.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from online_nn.core.description import Table
    from online_nn.core.points import Array
    from online_nn.viz.sources import Source

_PER_INCH = {"": 1, "in": 1, "cm": 2.54, "mm": 25.4, "pt": 72}
_RUN_OPTIONS = ("steps", "trials", "seed", "settings")

runs_and_names = options.bundle(
    click.argument("names", nargs=-1, required=True, metavar="SCENARIO-OR-RUN..."),
    click.option("--out", type=Path, required=True, metavar="FILE", help="The file to write."),
    options.scenario_options,
    click.option(
        "--label", "labels", multiple=True, metavar="TEXT", help="A run's name; one for each."
    ),
    click.option("--title", default="", metavar="TEXT", help="A title at the top."),
)


class _Remembering(click.Command):
    """Keeps its arguments as they were typed, less any path from this machine's root."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["typed"] = shlex.join(["online-nn", str(self.name), *map(_shared, args)])
        return super().parse_args(ctx, args)


def _shared(argument: str) -> str:
    from online_nn.core.writing import shareable

    found = re.fullmatch(r"""((?:[\w.-]+\s*=\s*)*)["']?(.*?)["']?""", argument, re.DOTALL)
    return found[1] + shareable(found[2]) if found and Path(found[2]).is_absolute() else argument


@click.command()
@runs_and_names
@click.option(
    "--panels",
    metavar="A,B",
    help="all; or some of mistakes, rate, tail, error, excess, distance, hits, memory, cells. A "
    "recorded stream also has rolling, by-age, by-distance, confusion, asking; a sweep has curves, "
    "rate, slopes, collapse, exponents [the few that answer].",
)
@click.option("--columns", metavar="N", help="Panels in a row.")
@click.option("--size", metavar="WxH", help="Of the figure: 6.5x4 in inches, or 16x10cm.")
@click.option("--font-size", metavar="PT", help="In points [10, or less in small panels].")
@click.option("--dpi", type=click.IntRange(30, 1200), default=300, help="For PNG [300].")
@click.option(
    "--band",
    default="interval",
    metavar="KIND",
    help="Over trials: interval (95%, of the mean), spread (the middle 80%) or none.",
)
@click.option(
    "--slope", multiple=True, metavar="[PANEL=]A", help="Add a line that grows as n^A: 1/2."
)
@click.option("--no-guides", is_flag=True, help="Leave out the theory's curves and the baselines.")
@click.option("--linear", is_flag=True, help="Linear axes, in place of log ones.")
@options.shade
@click.option("--legend/--no-legend", default=True, help="Name the runs below the panels.")
@click.option("--tex", is_flag=True, help="Read TeX between $ signs in --label and --title.")
@options.latex
@click.option("--csv", type=Path, metavar="FILE", help="Also write the plotted numbers.")
def plot(
    names: tuple[str, ...],
    out: Path,
    labels: tuple[str, ...],
    panels: str | None,
    size: str | None,
    slope: tuple[str, ...],
    no_guides: bool,
    linear: bool,
    dpi: int,
    csv: Path | None,
    latex: Path | None,
    shade: str | None,
    **given: options.Given,
) -> None:
    """Draw scenarios, saved runs or a sweep, as PNG, SVG or PDF.

    On a sweep, --set chooses cells, and --label names them.
    """
    from online_nn.results.sweeps import is_sweep
    from online_nn.viz import figure, page, sheet

    figure.format_of(out)
    changes = {name: given.pop(name) for name in _RUN_OPTIONS}
    if csv:
        page.check_csv(csv)
    given |= {
        "panels": None if panels is None else tuple(panels.split(",")),
        "size": None if size is None else _inches(size),
        "log": not linear,
    }
    if any(map(is_sweep, names)):
        if len(names) > 1 or slope or shade or no_guides:
            raise InputError(
                "A sweep is plotted by itself, with no --slope, --shade or --no-guides."
            )
        drawn, numbers = _of_a_sweep(names[0], labels, options.overrides(**changes), latex, given)
    elif latex:
        raise InputError("--latex writes the table of a sweep. Name a sweep's folder.")
    else:
        layout = sheet.Arrangement(
            slope=slope or None, shade=shade or "label", guides=not no_guides, **given
        )
        with _opened(names, labels, changes) as runs:
            curves = [layout.measure(run) for run in runs]
            drawn, numbers = layout.draw(runs, curves), partial(layout.numbers, curves)
    figure.save_figure(drawn, out, dpi=dpi)
    if csv:
        page.write_numbers(numbers(), csv)
    click.echo(f"Saved {' and '.join(map(str, filter(None, (out, csv, latex))))}", err=True)


def _of_a_sweep(
    folder: str, labels: tuple[str, ...], where: Table, latex: Path | None, layout: Table
) -> tuple[Figure, Callable[[], dict[str, Array]]]:
    from online_nn.results.sweeps import load_sweep
    from online_nn.viz.rates import RateSheet

    sheet, sweep = RateSheet(labels=labels or None, **layout), load_sweep(folder).where(where)
    drawn = sheet.draw(sweep)
    if latex:
        sweep.to_latex(latex)
    return drawn, partial(sheet.numbers, sweep)


@click.command(cls=_Remembering)
@runs_and_names
@click.option("--animation/--no-animation", default=True, help="Whether to include the player.")
def report(
    names: tuple[str, ...],
    out: Path,
    labels: tuple[str, ...],
    title: str,
    animation: bool,
    **changes: options.Given,
) -> None:
    """Write one web page with a run's answer, film and figures."""
    from online_nn.viz.report import write_report

    command = click.get_current_context().meta["typed"]
    with _opened(names, labels, changes) as runs:
        named = {run.name: run for run in runs}
        write_report(named, out, title=title, command=command, film=animation)
    click.echo(f"Saved {out}", err=True)


def _inches(size: str) -> tuple[float, float]:
    number = r"\s*(\d+\.?\d*|\.\d+)\s*"
    found = re.fullmatch(rf"{number}(in|cm|mm|pt|)\s*[x×,]{number}(in|cm|mm|pt|)\s*", size.lower())
    if not found:
        raise InputError(
            f'--size takes a width and a height, as in 6.5x4 or 16x10cm, not "{size}".'
        )
    width, unit, height, last = found.groups()
    return float(width) / _PER_INCH[unit or last], float(height) / _PER_INCH[last or unit]


def _after(show: Callable[[int], None], before: int, done: int) -> None:
    show(before + done)


@contextmanager
def _opened(
    names: tuple[str, ...], labels: tuple[str, ...], changes: dict[str, options.Given]
) -> Iterator[list[Source]]:
    """The runs, under names that differ, with one progress bar for all that they play."""
    from online_nn.viz.sources import opened, sources

    if labels and not len(set(labels)) == len(labels) == len(names):
        raise InputError(f"Give each of the {len(names)} runs a --label of its own, or give none.")
    if len(set(names)) < len(names):
        raise InputError(f"{max(names, key=names.count)} is named twice. Name each run once.")
    found = opened(names, options.overrides(**changes))
    runs = sources(dict(zip(labels or [run.name for run in found], found, strict=True)))
    with progress_bar(sum(run.rounds for run in runs)) as show:
        before = 0
        for run in runs:
            run.progress = partial(_after, show, before)
            before += run.rounds
        yield runs
