"""`list` and `check`."""

from __future__ import annotations

import click

from online_nn.cli import options


@click.command("list")
@click.argument("name", required=False)
@options.plugin
@options.as_json
def catalog(name: str | None, as_json: bool) -> None:
    """List the ready-made scenarios, or explain one NAME.

    NAME is a scenario, such as iid-ball; a kind of part, such as smoothed; or a table: process.
    """
    from online_nn.catalog.importing import load_installed
    from online_nn.cli.listing import listing

    try:
        load_installed()
    finally:  # A broken package is reported after the kinds that work.
        click.echo(listing(name and name.lower(), as_json))


@click.command()
@click.argument("scenario")
@options.settings
@options.plugin
def check(scenario: str, settings: tuple[str, ...]) -> None:
    """Look for faults in your own process, target, learner or space."""
    from online_nn.catalog.checks import CheckError, check_scenario

    try:
        check_scenario(options.open_scenario(scenario, settings=settings))
    except CheckError as error:
        click.echo(error)
        raise SystemExit(1) from None
    click.echo("No fault found.")
