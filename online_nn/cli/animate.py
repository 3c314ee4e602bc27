"""`animate`, `play` and `playground`."""

from __future__ import annotations

import re
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from online_nn.cli import options
from online_nn.cli.progress import progress_bar
from online_nn.core.errors import InputError

if TYPE_CHECKING:
    from online_nn.simulation.trace import Trace


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SCENARIO-OR-RUN...")
@click.option("--out", type=Path, required=True, metavar="FILE", help=".gif, .mp4, .html or .pdf.")
@options.scenario_options
@click.option(
    "--versus",
    multiple=True,
    metavar="KEY=VALUE",
    help="Add a learner on the very same stream: learner.k=5. Join several keys with commas.",
)
@click.option(
    "--title", "titles", multiple=True, metavar="TEXT", help="A heading; one for each panel."
)
@options.shade
@click.option("--quiz", is_flag=True, help="Pause for a guess, and hide the truth until then.")
@click.option(
    "--follow", type=click.IntRange(0), metavar="ROW", help="Keep this point's cell in view."
)
@click.option("--start", type=click.IntRange(0), metavar="N", help="The first round shown [0].")
@click.option("--frames", type=click.IntRange(2), metavar="N", help="The most rounds shown [100].")
@click.option(
    "--slow",
    type=click.IntRange(0),
    metavar="N",
    help="Rounds that are played slowly [all of up to 25, else 6; in a PDF 0].",
)
@click.option(
    "--speed", type=click.FloatRange(0.05, 20), metavar="X", help="A factor on the pace [1]."
)
@click.option(
    "--width", type=click.IntRange(320, 7680), metavar="PIXELS", help="Of a frame [1280]."
)
def animate(
    sources: tuple[str, ...],
    out: Path,
    versus: tuple[str, ...],
    titles: tuple[str, ...],
    **given: options.Given,
) -> None:
    """Make a film of scenarios or saved runs, side by side."""
    from online_nn.viz import film
    from online_nn.viz.film.formats import writer_for
    from online_nn.viz.film.reel import check_panels
    from online_nn.viz.sources import opened

    names = ("shade", "quiz", "follow", "start", "frames", "slow", "speed", "width")
    look = {name: value for name in names if (value := given.pop(name)) is not None}
    writer_for(out)
    check_panels(len(sources) * (1 + len(versus)))
    changes = [_changes(text) for text in versus]
    panels = []
    for run in opened(sources, options.overrides(**given)):
        with progress_bar(getattr(run.origin, "rounds", 0)) as run.progress:
            panels.append((run.name, trace := run.first()))
        for text, change in zip(versus, changes, strict=True):
            title = "same stream, " + re.sub(r"\b(learner|space)\.", "", text).replace("=", " = ")
            panels.append((title, _rival(trace, change)))
    with ExitStack() as stack:
        bars: list[Any] = []

        def show(done: int, total: int) -> None:
            if not bars:
                bars.append(stack.enter_context(progress_bar(total, "frames")))
            bars[0](done)

        traces = [trace for _, trace in panels]
        film.animate(
            traces, out, titles=titles or [name for name, _ in panels], progress=show, **look
        )
    click.echo(f"Saved {out}", err=True)


def _changes(text: str) -> dict[str, options.Given]:
    from online_nn.catalog.tables import setting

    pieces = re.split(r"[,\s]+(?=\w+\.\w+\s*=)", text.strip())
    if not all(re.match(r"(learner|space)\.\w+\s*=\s*\S", piece) for piece in pieces):
        raise InputError(
            f'--versus changes the learner or the metric, as in learner.k=5; not "{text}".'
        )
    return dict(map(setting, pieces))


def _rival(trace: Trace, changes: dict[str, options.Given]) -> Trace:
    from online_nn.catalog import kinds
    from online_nn.catalog.tables import overridden
    from online_nn.simulation.rematch import rematch

    parts = {"learner": trace.learner, "space": trace.space}
    if None in parts.values():
        raise InputError("--versus needs the run's learner and space. Name their --plugin.")
    changed = {key.partition(".")[0] for key in changes}
    table = overridden({key: kinds.describe(key, parts[key]) for key in changed}, changes)
    return rematch(trace, **parts | {key: kinds.build(key, table[key]) for key in changed})


@click.command()
@click.argument("scenario", default="iid-ball")
@click.option("--out", type=Path, metavar="FILE", help="Save the game here, as a .toml scenario.")
@click.option("--overwrite", is_flag=True, help="Replace an earlier --out.")
@click.option("--seed", metavar="S", help="The random seed, for label noise.")
@options.settings
@options.plugin
def play(scenario: str, out: Path | None, overwrite: bool, **given: options.Given) -> None:
    """Be the adversary in a window, against any scenario."""
    from online_nn.viz.play import play

    game = play(options.open_scenario(scenario, **given), out, overwrite=overwrite)
    if game:
        click.echo(repr(game.trace()).strip("<>").removeprefix("Trace: "))
    if game and out:
        click.echo(f"Saved {out}", err=True)


@click.command()
@click.option(
    "--out",
    type=Path,
    default="playground.html",
    metavar="FILE",
    help="The page [playground.html].",
)
def playground(out: Path) -> None:
    """Write a web page on which anyone can be the adversary."""
    from online_nn.viz.playground import write_playground

    click.echo(f"Saved {write_playground(out)}. Open it in a browser.", err=True)
