"""`audit`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from online_nn.cli import options
from online_nn.cli.progress import progress_bar
from online_nn.core.writing import strict_json

if TYPE_CHECKING:
    from online_nn.catalog.scenario import Scenario


@click.command()
@click.argument("source", metavar="SCENARIO-OR-FILE")
@click.option("--level", default="0.05", metavar="P", help="The chance of a false alarm [0.05].")
@click.option(
    "--claim-sigma",
    metavar="S",
    help="Test this claim instead: a set of volume δ is hit with chance at most δ^A/S.",
)
@click.option("--claim-alpha", metavar="A", help="Its exponent. Both default to 1.")
@click.option("--draws", metavar="N", help="How often each tested round is drawn again [512].")
@click.option("--round", "rounds", multiple=True, metavar="N", help="Test just these rounds.")
@options.scenario_options
@options.file_options
@click.option("--out", type=Path, metavar="FILE", help="Draw the audit: .png, .svg or .pdf.")
@options.as_json
def audit(
    source: str,
    claim_sigma: str | None,
    claim_alpha: str | None,
    rounds: tuple[str, ...],
    out: Path | None,
    as_json: bool,
    **given: options.Given,
) -> None:
    """Test how adversarial a process or a table is.

    A process is held to its claim of how well it can aim [40 trials]. A table is compared with
    shuffles of its rows [199 trials]. The exit status is 0 whatever the result.
    """
    from online_nn.theory import audit as auditing

    if out:
        from online_nn.viz.figure import format_of

        format_of(out)
    wanted = {name: given.pop(name) for name in ("level", "draws", "trials")}
    scenario = _open(source, given)
    if given["steps"] or any(s.partition("=")[0].strip() == "steps" for s in given["settings"]):
        wanted["steps"] = scenario.steps
    if claim_sigma or claim_alpha:
        wanted["rate"] = auditing.Claim(claim_sigma or 1, claim_alpha or 1)
    # A plug-in may print, and stdout is for the result alone.
    with progress_bar(100, "%") as show, redirect_stdout(sys.stderr):
        wanted |= {"rounds": rounds or None, "progress": lambda done: show(int(100 * done))}
        result = auditing.audit(scenario, **wanted)
    click.echo(strict_json(result.to_dict()) if as_json else str(result))
    if out:
        from online_nn.viz.audit import plot_audit
        from online_nn.viz.figure import save_figure

        save_figure(plot_audit(result), out)
        click.echo(f"Saved {out}", err=True)


def _open(source: str, given: dict[str, options.Given]) -> Scenario:
    path = Path(source)
    named = not (path.suffix or path.is_file() or source == "-" or source.startswith("/dev/"))
    if named or path.suffix.lower() == ".toml" or path.is_dir():
        return options.open_scenario(source, **given)
    return options.file_scenario(source, **given)
