"""`verify` and `map`."""

from __future__ import annotations

from pathlib import Path

import click

from online_nn.cli import options
from online_nn.cli.progress import progress_bar
from online_nn.core.writing import strict_json


@click.command()
@click.argument("names", nargs=-1)
@options.as_json
def verify(names: tuple[str, ...], as_json: bool) -> None:
    """Check the simulator against known answers and theorems.

    NAMES picks checks, or whole groups: contract, streams, claims, answers, theorems, rates,
    statistics. The exit status is 1 if any check misses.
    """
    from online_nn.verify import as_line, heading, result_of, selected

    checks, results = selected(names), []
    with progress_bar(len(checks) * as_json, "checks") as show:
        for i, (group, check) in enumerate(checks):
            results.append({"group": group} | result_of(check))
            if as_json:
                show(i + 1)
                continue
            if not i or group != checks[i - 1][0]:
                click.echo("\n" * bool(i) + heading(group))
            click.echo(as_line(results[-1]))
    missed = [result["name"] for result in results if not result["passed"]]
    if as_json:
        click.echo(strict_json({"passed": not missed, "missed": missed, "checks": results}))
    else:
        click.echo(f"\n{len(results) - len(missed)} of {len(results)} checks passed.")
    if missed:
        click.echo(f"Missed: {', '.join(missed)}", err=True)
        raise click.exceptions.Exit(1)


@click.command("map")
@click.option("--steps", metavar="N", help="Scored rounds in a trial [2,000].")
@click.option("--trials", metavar="T", help="Independent runs of each case [5].")
@click.option("--seed", metavar="S", help="The random seed.")
@click.option("--out", type=Path, metavar="FILE", help="Draw it too, as PNG, SVG or PDF.")
@options.as_json
def consistency_map(out: Path | None, as_json: bool, **given: str | None) -> None:
    """Show for which processes and targets 1-NN learns."""
    from online_nn.theory import consistency_map as maps

    if out:
        from online_nn.viz.consistency_map import draw_map
        from online_nn.viz.figure import format_of, save_figure

        format_of(out)
    with progress_bar(maps.work(), "cases") as show:
        cells = maps.measure_map(progress=show, **{k: v for k, v in given.items() if v is not None})
    click.echo(strict_json(maps.as_object(cells)) if as_json else maps.as_table(cells))
    if out:
        save_figure(draw_map(cells), out)
        click.echo(f"Saved {out}", err=True)
