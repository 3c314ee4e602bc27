"""`list` and `check`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from online_nn.cli import options

if TYPE_CHECKING:
    from online_nn.core.description import Table


@click.command("list")
@click.argument("kind", required=False)
@options.plugin
@options.as_json
def catalog(kind: str | None, as_json: bool) -> None:
    """List the shipped scenarios and every kind, or explain one KIND."""
    from online_nn.catalog.importing import load_installed

    try:
        load_installed()
    finally:  # A broken package is reported after the kinds that work.
        _show(kind and kind.lower(), as_json)


@click.command()
@click.argument("scenario")
@options.settings
@options.plugin
def check(scenario: str, settings: tuple[str, ...]) -> None:
    """Say what a scenario's process, target, learner or space gets wrong."""
    from online_nn.catalog.checks import CheckError, check_scenario

    try:
        check_scenario(options.open_scenario(scenario, settings=settings))
    except CheckError as error:
        click.echo(error)
        raise SystemExit(1) from None
    click.echo("No fault found.")


def _show(kind: str | None, as_json: bool) -> None:
    import inspect
    import json

    from online_nn.catalog.files import read_table, shipped
    from online_nn.catalog.kinds import KINDS, documented
    from online_nn.core.errors import unknown
    from online_nn.core.writing import strict_json

    scenarios = {name: read_table(path)["description"] for name, path in shipped().items()}
    kinds: Table = {
        table: {
            name: {
                "doc": inspect.cleandoc(cls.__doc__ or ""),
                "class": getattr(cls, "domination", None),
                "parameters": {
                    key: {"default": None if value is ... else value, "doc": doc}
                    for key, value, doc in documented(cls)
                },
            }
            for name, cls in classes.items()
            if kind in (None, name, table)
        }
        for table, classes in KINDS.items()
    }
    if not any(kinds.values()):
        raise unknown("kind", kind, [*KINDS, *(name for names in KINDS.values() for name in names)])
    if as_json:
        click.echo(strict_json({"scenarios": scenarios} | kinds))
        return
    if kind is None:
        click.echo("Scenarios")
        for name, description in scenarios.items():
            click.echo(f"  {name:<22}{description}")
    for table, entries in kinds.items():
        if entries:
            click.echo(f"\n[{table}] kind =" if kind is None else f"[{table}] kind =")
        for name, entry in entries.items():
            doc = entry["doc"] if kind else " ".join(entry["doc"].split("\n\n")[0].split())
            tag = f"[{entry['class']}] " if entry["class"] else ""
            click.echo(f"  {name:<22}{tag}" + doc.replace("\n", "\n" + " " * 24))
            for key, p in entry["parameters"].items() if kind else ():
                shown = (
                    key
                    if p["default"] is None
                    else f"{key} = {json.dumps(p['default'], default=str)}"
                )
                click.echo(f"{'':24}{shown}" + (f": {p['doc']}" if p["doc"] else ""))
    if kind is None:
        click.echo("\nFor a kind's parameters: online-nn list KIND")
