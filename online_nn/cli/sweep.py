"""`sweep`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from online_nn.cli import options
from online_nn.cli.progress import progress_bar
from online_nn.core.errors import InputError

if TYPE_CHECKING:
    from online_nn.results.sweeps import CellCurves
    from online_nn.sweep import Results

_SHOWN = 30


@click.command()
@click.argument("scenario")
@click.option("--out", type=Path, metavar="DIR", required=True, help="The folder for the results.")
@options.scenario_options
@click.option("--workers", metavar="N", help="Processes on this machine [one for each core].")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option("--overwrite", is_flag=True, help="Discard the sweep that is in --out.")
@options.latex
@options.as_json
def sweep(
    scenario: str, out: Path, latex: Path | None, as_json: bool, **given: options.Given
) -> None:
    """Run a scenario for every combination of some values.

    They are listed in its [sweep] table. Run the same command again to resume.
    """
    import json

    from online_nn.results.latex import check_latex
    from online_nn.results.sweeps import RESULTS
    from online_nn.sweep import SweepError, run_sweep
    from online_nn.sweep.ledger import PLOT, REPLACED

    if latex:
        check_latex(latex)
    how = {name: given.pop(name) for name in ("workers", "scheduler", "overwrite")}
    bars: list[Callable[[int], None]] = []
    error = None
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # For what a plug-in prints.

        def show(done: int, total: int) -> None:
            if not bars:
                bars.append(stack.enter_context(progress_bar(total, "trials")))
            bars[0](done)

        try:
            results = run_sweep(scenario, out, {}, options.overrides(**given), progress=show, **how)
        except SweepError as failure:
            results, error = failure.results, failure
        except (KeyboardInterrupt, OSError, InputError):
            stack.close()
            if bars:
                again = "again, without --overwrite," if how["overwrite"] else "again"
                click.echo(
                    f"Finished trials are kept. Run the command {again} to resume.", err=True
                )
            if (out / REPLACED / RESULTS).exists():
                click.echo(f"The earlier sweep is kept in {out / REPLACED}.", err=True)
            raise
    saved = {"results": str(out / RESULTS), "plot": str(out / PLOT)} if len(results.table) else {}
    if latex and saved:
        results.to_latex(latex)
        saved["latex"] = str(latex)
    if as_json:
        failed = {cell: failure.message for cell, failure in results.failures.items()}
        counts = {"cells": results.cells, "rows": len(results.table), "resumed": results.resumed}
        click.echo(json.dumps(counts | {"failed": failed} | saved))
    elif saved:
        click.echo(_means(results))
        resumed = f" ({results.resumed:,} from before)" if results.resumed else ""
        click.echo(f"{len(results.table):,} trials{resumed} in {' and '.join(saved.values())}")
    if error:
        # Cells tend to fail alike.
        for traceback in list({f.traceback: None for f in results.failures.values()})[:3]:
            click.echo(traceback, err=True, nl=False)
        click.echo(f"Error: {error}", err=True)
        raise SystemExit(1)


def _exponents(cell: CellCurves) -> tuple[str, str]:
    """The measured one, and the theory's bound."""
    fit, bound = cell.growth, cell.theory["predicted_exponent"]
    ends = f" ({fit.interval[0]:z.2f} to {fit.interval[1]:z.2f})" if fit.interval else ""
    of = "" if cell.quantity == "mistakes" else f" of the {cell.quantity.replace('_', ' ')}"
    measured = "" if fit.exponent is None else f"{fit.exponent:z.2f}{ends}{of}"
    return measured, "" if bound is None else f"{bound:.2f}"


def _means(results: Results) -> str:
    """The first cells, each with its means over the trials."""
    import polars as pl

    table = results.table
    figures = ["mistakes", "mistake_rate", "late_rate"]
    figures = ["squared_error", "late_squared_error"] if "squared_error" in table else figures
    means = table.group_by(results.keys, maintain_order=True).agg(pl.col(figures).mean())
    rows, count = [means.columns], len(results.keys)
    for row in means.head(_SHOWN).iter_rows():
        numbers = (
            "" if x is None else f"{x:,.0f}" if x >= 1e4 else f"{x:.4g}" for x in row[count:]
        )
        rows.append([*map(str, row[:count]), *numbers])
    exponents = {tuple(cell.values.values()): _exponents(cell) for cell in results.first(_SHOWN)}
    if any(map(any, exponents.values())):
        rows[0] += ["exponent (95%)", "at most"]
        for line, keys in zip(rows[1:], means.select(results.keys).iter_rows(), strict=False):
            line += exponents.get(keys, ("", ""))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]
    return "\n".join(lines + [f"… and {len(means) - _SHOWN:,} more cells"] * (len(means) > _SHOWN))
