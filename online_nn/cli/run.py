"""`run` and `replay`."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from online_nn.cli import options
from online_nn.cli.progress import progress_bar
from online_nn.errors import InputError

if TYPE_CHECKING:
    from online_nn.choice import Choice
    from online_nn.learners import KNN
    from online_nn.scenario import Scenario
    from online_nn.trace import Trace

_OUTPUTS = ("out", "csv", "overwrite", "as_json")
outputs = options.bundle(
    click.option("--out", type=Path, metavar="DIR", help="Save the scenario, summary and traces."),
    click.option(
        "--csv", type=Path, metavar="FILE", help="Export the first trial, a line for each row."
    ),
    click.option("--overwrite", is_flag=True, help="Replace an earlier --out or --csv."),
    options.as_json,
)


@click.command()
@click.argument("scenario")
@options.scenario_options
@outputs
def run(scenario: str, **given: Any) -> None:
    """Run a scenario: a shipped name or a TOML file."""
    wanted = {name: given.pop(name) for name in _OUTPUTS}
    execute(options.open_scenario(scenario, **given), **wanted)


@click.command()
@click.argument("file")
@options.file_options
@options.scenario_options
@outputs
def replay(file: str, **given: Any) -> None:
    """Predict each row of FILE (or of stdin, as -) from the rows before it.

    Lists, as in --k 1,5,15 --window 500,all, are chosen from on the first half of the stream. The
    winner is judged on the second.
    """
    wanted = {name: given.pop(name) for name in _OUTPUTS}
    lists = {name: given[name] for name in ("k", "window")}
    if any(re.fullmatch(r"0\d\d", size) for size in lists["window"] or ()):
        raise InputError("In --window a comma sets off two choices. Write 5000, not 5,000.")
    given |= {name: values[:1] for name, values in lists.items() if values}
    scenario, rivals = options.file_scenario(file, **given), []
    if any(lists.values()) or isinstance(getattr(scenario.learner, "k", None), tuple):
        from online_nn.choice import searches

        rivals = searches(scenario.learner, **lists)
        if len(rivals) == len(rivals[0].ks) == 1:
            scenario, rivals = _with(scenario, rivals[0]), []
    execute(scenario, **wanted, rivals=rivals)


def execute(
    scenario: Scenario,
    out: Path | None,
    csv: Path | None,
    overwrite: bool,
    as_json: bool,
    rivals: Sequence[KNN] = (),
) -> None:
    """Run every trial, and print and save what was asked for. Ctrl-C keeps the finished rounds.

    Given `rivals`, the run is that of the one chosen among them.
    """
    from online_nn import storage
    from online_nn.trials import run_trials
    from online_nn.wording import as_text
    from online_nn.writing import drafted_file, strict_json, writing

    if csv:
        _check_export(csv, out, overwrite)
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # For what a plug-in prints.
        folder = out and stack.enter_context(storage.staged(out, overwrite))
        if csv and out and folder and csv.resolve().parent == out.resolve():
            csv = folder.path / csv.name
        export = csv and stack.enter_context(drafted_file(csv))
        choice = _choose(scenario, rivals) if rivals else None
        if choice:
            scenario = _with(scenario, choice.winner.learner)

        def keep(trace: Trace) -> None:
            if folder:
                with writing(str(out)):
                    storage.write_trace(trace, folder.path, trace.trial)
            if export and trace.trial == 0:
                _export(trace, scenario, export.path)

        # Files get the winner's own run, which also logs its share of each vote.
        first = choice.trace if choice and not (out or csv) else None
        with progress_bar(scenario.rounds * scenario.trials) as show:
            summary = run_trials(scenario, keep, show, first)
        if choice:
            summary["choice"] = choice.to_table()
            summary["notes"] |= {"Candidates": choice.scores(), "Choice": str(choice)}
        # An unfinished run replaces nothing.
        if summary["partial"] and folder and storage.holds_run(folder.destination):
            folder.keep_earlier()
            out = folder.destination
        if summary["partial"] and export and export.destination.exists():
            export.keep_earlier()
            click.echo(f"{csv} is kept. The finished rounds are in {export.destination}", err=True)
        if folder:
            storage.write_notes(scenario, summary, folder)
    click.echo(strict_json(summary) if as_json else as_text(summary))
    if out:
        click.echo(f"Saved in {out}", err=True)
    if summary["partial"]:
        raise KeyboardInterrupt


def _with(scenario: Scenario, learner: KNN) -> Scenario:
    from attrs import evolve

    return evolve(scenario, learner=learner)


def _choose(scenario: Scenario, rivals: Sequence[KNN]) -> Choice:
    from online_nn.choice import choose_among

    with progress_bar(scenario.rounds * len(rivals)) as show:

        def play(learner: KNN) -> Trace:
            before = rivals.index(learner) * scenario.rounds
            return _with(scenario, learner).trace(0, lambda done: show(before + done))

        return choose_among(rivals, play)


def _check_export(csv: Path, out: Path | None, overwrite: bool) -> None:
    from online_nn.storage import holds_run, is_ours
    from online_nn.writing import check_not_input

    target = csv.resolve()
    if str(csv) == "-":
        raise InputError("Standard output is for the summary. Give --csv a file.")
    check_not_input(csv)
    if is_ours(target) and holds_run(target.parent):
        raise InputError(f"{csv} is part of a saved run. Give --csv a file of its own.")
    inside = out and target.is_relative_to(out := out.resolve())
    if out and inside and (target.parent != out or is_ours(target)):
        raise InputError(f"Give --csv a file of its own, such as {out / 'rounds.csv'}.")
    if csv.is_file() and not overwrite:
        raise InputError(f"{csv} exists. Choose another file, or pass --overwrite.")


def _export(trace: Trace, scenario: Scenario, path: Path) -> None:
    import numpy as np

    from online_nn.data.export import write_cells
    from online_nn.storage import columns

    results, points = {"row": np.arange(len(trace))} | columns(trace), trace.points
    if points.ndim == 1:
        results["point"] = points
    else:
        given = scenario.data.stream(trace.task).features if scenario.data else ()
        for i, name in enumerate(given or (f"x{i + 1}" for i in range(points.shape[1]))):
            results[f"feature.{name}" if name in results else name] = points[:, i]
    # Rows that are not scored have no prediction.
    unscored = np.arange(len(trace)) < trace.first
    for name in ("prediction", *(f"k.{k}" for k in trace.by_k)):
        results[name] = np.where(unscored, None, results[name])  # type: ignore[call-overload]
    write_cells(results, path)
