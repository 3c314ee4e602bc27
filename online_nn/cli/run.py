"""`run` and `replay`."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

import click

from online_nn.cli import options
from online_nn.cli.progress import progress_bar
from online_nn.core.errors import InputError

if TYPE_CHECKING:
    from online_nn.catalog.scenario import Scenario
    from online_nn.core.description import Table
    from online_nn.learners import KNN
    from online_nn.results.choice import Choice
    from online_nn.results.shapes import Summary
    from online_nn.simulation.chunk import Chunk
    from online_nn.simulation.loop import Sink
    from online_nn.simulation.trace import Trace


class Outputs(NamedTuple):
    out: Path | None
    csv: Path | None
    overwrite: bool
    as_json: bool
    details: bool
    follow: bool = False

    @classmethod
    def taken_from(cls, given: Table) -> Outputs:
        return cls(**{name: given.pop(name) for name in cls._fields if name in given})


outputs = options.bundle(
    click.option("--out", type=Path, metavar="DIR", help="Save the run in this folder."),
    click.option(
        "--csv", type=Path, metavar="FILE", help="Export one trial, with a line for each round."
    ),
    click.option("--overwrite", is_flag=True, help="Replace an earlier --out or --csv."),
    click.option("--details", is_flag=True, help="Print every line of the summary."),
    options.as_json,
)


@click.command()
@click.argument("scenario")
@options.scenario_options
@outputs
def run(scenario: str, **given: options.Given) -> None:
    """Play a scenario, and set the theory beside the result.

    SCENARIO is a name from `online-nn list`, or a TOML file.
    """
    wanted = Outputs.taken_from(given)
    execute(options.open_scenario(scenario, **given), wanted)


@click.command()
@click.argument("file")
@options.file_options
@options.scenario_options
@click.option("--follow", is_flag=True, help="Answer each row as it arrives, with a line of JSON.")
@outputs
def replay(file: str, **given: options.Given) -> None:
    """Predict each row of your table from the rows before it.

    FILE may be - for standard input. Given lists, as in --k 1,5,15 --window 500,all, it picks the
    best on the first half of the rows, and judges it on the second.
    """
    from online_nn.learners.base import facts_of

    wanted = Outputs.taken_from(given)
    lists = {name: given[name] for name in ("k", "window")}
    if any(re.fullmatch(r"0\d\d", size) for size in lists["window"] or ()):
        raise InputError("In --window a comma sets off two choices. Write 5000, not 5,000.")
    if wanted.follow and given["labels"]:
        raise InputError("--follow needs each label in its row. Give --label, not --labels.")
    radii = given["ask_beyond"] or ()
    given |= {name: given[name][:1] for name in (*lists, "ask_beyond") if given[name]}
    scenario, rivals = options.file_scenario(file, live=wanted.follow, **given), []
    if any(lists.values()) or isinstance(getattr(scenario.learner, "k", None), tuple):
        from online_nn.results.choice import searches

        rivals = searches(scenario.learner, **lists)
        if len(rivals) == len(rivals[0].ks) == 1:
            scenario, rivals = _with(scenario, rivals[0]), []
    if wanted.follow and (rivals or radii[1:] or scenario.trials > 1):
        raise InputError("--follow reads each row once. Give one learner and one trial.")
    if rivals and facts_of(scenario.learner).ask_beyond is not None:
        raise InputError(
            "To ask is no mistake, so mistakes alone cannot choose. With --ask-beyond, give one k "
            "and one window."
        )
    execute(scenario, wanted, rivals, radii if radii[1:] else ())


def execute(
    scenario: Scenario, wanted: Outputs, rivals: Sequence[KNN] = (), radii: Sequence[str] = ()
) -> None:
    """Run every trial, and print and save what was asked for. Ctrl-C keeps the finished rounds.

    Given `rivals`, the run is that of the one chosen among them. `radii` are each played too.
    """
    from online_nn.core.writing import drafted_file, strict_json
    from online_nn.results import storage
    from online_nn.results.outputs import Folder
    from online_nn.results.wording import as_text

    out, csv, stdout = wanted.out, wanted.csv, sys.stdout
    if csv:
        _check_export(csv, out, wanted.overwrite)
    with ExitStack() as drafts:
        drafts.enter_context(redirect_stdout(sys.stderr))  # For what a plug-in prints.
        folder = drafts.enter_context(storage.staged(out, wanted.overwrite)) if out else None
        if csv and out and folder and csv.resolve().parent == out.resolve():
            csv = folder.path / csv.name
        export = drafts.enter_context(drafted_file(csv)) if csv else None
        others = _askers(scenario, radii)[1:] if radii else []
        choice = _choose(scenario, rivals) if rivals else None
        scenario = _with(scenario, choice.winner.learner) if choice else scenario
        with ExitStack() as files:
            sinks: list[Sink] = []
            if folder and out:
                sinks.append(files.enter_context(closing(Folder(folder.path, out))))
            if export:
                sinks.append(_spreadsheet(export.path, scenario))
            summary = _summed_up(scenario, sinks, choice, stdout if wanted.follow else None)
        cut_short = summary["partial"] or (bool(others) and _add_curve(scenario, summary, others))
        # An unfinished run replaces nothing.
        if summary["partial"] and folder and storage.holds_run(folder.destination):
            folder.keep_earlier()
            out = folder.destination
        if summary["partial"] and export and export.destination.exists():
            export.keep_earlier()
            click.echo(f"{csv} is kept. The finished rounds are in {export.destination}", err=True)
        if folder:
            storage.write_notes(scenario, summary, folder)
    if wanted.as_json:
        click.echo(strict_json(summary))
    else:
        # Under --follow, standard output is JSON alone.
        click.echo(as_text(summary, wanted.details), err=wanted.follow)
    if out:
        click.echo(f"Saved in {out}", err=True)
    if cut_short:
        raise (scenario.data and scenario.data.reading(scenario.task).fault) or KeyboardInterrupt


def _summed_up(
    scenario: Scenario, sinks: Sequence[Sink], choice: Choice | None, live: TextIO | None
) -> Summary:
    from online_nn.results.live import Live
    from online_nn.results.trials import run_trials

    def keep(chunk: Chunk) -> None:
        for sink in sinks:
            sink(chunk)

    if live:
        return run_trials(scenario, keep, watch=Live(live))
    # Files get the winner's own run, which also logs its share of each vote.
    first = choice.trace if choice and not sinks else None
    with progress_bar(scenario.rounds * scenario.trials) as show:
        summary = run_trials(scenario, keep, show, first=first)
    if choice:
        summary["choice"] = choice.to_table()
        summary["notes"] |= {"Candidates": choice.scores(), "Choice": str(choice)}
    return summary


def _spreadsheet(path: Path, scenario: Scenario) -> Sink:
    from online_nn.results.outputs import Spreadsheet

    if not scenario.data:
        return Spreadsheet(path, (), {})
    head = scenario.data.reading(scenario.task).head(in_parts=True)
    return Spreadsheet(path, head.features, head.levels)


def _with(scenario: Scenario, learner: KNN) -> Scenario:
    from attrs import evolve

    return evolve(scenario, learner=learner)


@contextmanager
def _playing(scenario: Scenario, learners: Sequence[KNN]) -> Iterator[Callable[[KNN], Trace]]:
    if scenario.data:
        scenario.data.stream(scenario.task)  # Read once for them all.
    with progress_bar(scenario.rounds * len(learners)) as show:

        def play(learner: KNN) -> Trace:
            before = learners.index(learner) * scenario.rounds
            return _with(scenario, learner).trace(0, lambda done: show(before + done))

        yield play


def _choose(scenario: Scenario, rivals: Sequence[KNN]) -> Choice:
    from online_nn.results.choice import choose_among

    with _playing(scenario, rivals) as play:
        return choose_among(rivals, play)


def _askers(scenario: Scenario, radii: Sequence[str]) -> list[KNN]:
    from online_nn.results.ask_curve import askers

    if scenario.data:
        scenario.data.stream(scenario.task)  # A pipe gives its rows once.
    return askers(scenario.learner, radii)


def _add_curve(scenario: Scenario, summary: Summary, others: Sequence[KNN]) -> bool:
    """Return whether Ctrl-C cut it short."""
    from online_nn.results.ask_curve import outcome, point

    own = point(scenario.learner, summary["steps"], summary["asked"][0], summary["mistakes"][0])
    curve = summary["ask_curve"] = [own]
    with suppress(KeyboardInterrupt), _playing(scenario, others) as play:
        for learner in others:
            curve.append(outcome(play(learner)))
    return len(curve) <= len(others)


def _check_export(csv: Path, out: Path | None, overwrite: bool) -> None:
    from online_nn.core.writing import check_not_input
    from online_nn.results.storage import holds_run, is_ours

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
