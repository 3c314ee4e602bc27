"""Saved runs: a folder with the resolved scenario, the summary and each trial's Parquet file."""

from __future__ import annotations

import json
import shutil
import tomllib
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen

from online_nn.catalog import kinds
from online_nn.catalog.files import read_table, shared
from online_nn.catalog.scenario import Scenario
from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.stopping import uninterrupted
from online_nn.core.versions import versions
from online_nn.core.writing import (
    DRAFTS,
    Draft,
    check_not_input,
    clear_drafts,
    draft_folder,
    note_input,
    writing,
)
from online_nn.results import format1
from online_nn.results.parquet import FORMAT, TrialFile, if_known, read_trace
from online_nn.results.shapes import Summary
from online_nn.results.summary import summarize
from online_nn.results.tally import Digest
from online_nn.simulation.trace import Trace
from online_nn.spaces import Space
from online_nn.targets import Target

SCENARIO = "scenario.toml"
SUMMARY = "summary.json"
_TRIALS = "trial-*.parquet"
_KEYS = (
    *("name", "steps", "trials", "seed", "partial", "scenario", "most_hit"),
    *("mistakes", "mistake_rate", "mean_mistakes", "late_rate", "rates", "interval", "intervals"),
    *("verdict", "theorem", "reason", "missing", "predicted"),
    *("growth", "tail_supremum", "tail_from"),
)


@frozen
class _Trials(Sequence[Trace]):
    paths: list[Path]
    setting: Table
    summary: Summary

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return evolve(self, paths=self.paths[at])
        path, summary = self.paths[at], self.summary
        with _reading(path.parent):
            if summary["format"] > 1 and _checksum(path) != summary["checksums"][path.name]:
                raise ValueError(f"{path.name} does not match its checksum")
            trace = read_trace(path, self.setting)
            trace.features = tuple(summary.get("features", ()))
            if summary["format"] == 1:
                _cross_check(trace, summary["mistakes"][int(path.stem.partition("-")[2])])
                trace.expires = format1.expiries(trace)
            return trace


def _cross_check(trace: Trace, mistakes: int) -> None:
    """Without a checksum, the columns and the summary can still be held against each other."""
    named = trace.neighbor[trace.neighbor >= 0]
    if not (
        trace.mistakes == mistakes
        and np.array_equal(trace.mistake, trace.label != trace.prediction)
        and named.max(initial=-1) < len(trace)
        and np.array_equal(trace.hits, np.bincount(named, minlength=len(trace)))
    ):
        raise ValueError("a trial's columns contradict each other or the summary")


def _checksum(path: Path) -> str:
    total = 0
    with path.open("rb") as file:
        while part := file.read(2**22):
            total = zlib.crc32(part, total)
    return f"{total:08x}"


def _seal(summary: Mapping[str, object]) -> str:
    """The checksum of a summary's content, however it is laid out."""
    content = {key: value for key, value in summary.items() if key != "checksum"}
    return f"{zlib.crc32(json.dumps(content, default=str).encode()):08x}"


@frozen(slots=False)
class Run:
    """What `load` returns. `scenario` is the resolved scenario, as a plain table."""

    scenario: Table
    summary: Summary
    traces: Sequence[Trace]
    """A trial is read from disk each time that it is asked for."""

    @cached_property
    def trace(self) -> Trace:
        """The first trial."""
        return self.traces[0]

    @property
    def worded(self) -> Summary:
        """The summary in today's terms."""
        return format1.reworded(self.summary) if self.summary["format"] == 1 else self.summary


def save(
    traces: Trace | Iterable[Trace],
    folder: str | Path,
    scenario: Scenario | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """Save the trials of one run."""
    digests, repeatable = [], True
    with staged(Path(folder), overwrite) as draft:
        for trial, trace in enumerate([traces] if isinstance(traces, Trace) else traces):
            scenario = scenario or Scenario.of(trace)
            repeatable &= (trace.seed, trace.trial) == (scenario.seed, trial)
            with closing(TrialFile(trial_path(draft.path, trial))) as file:
                file(trace)
            digests.append(Digest.of(trace))
        if not (scenario and digests):
            raise InputError("There is no trace to save.")
        if len({digest.steps for digest in digests if not digest.partial}) > 1:
            raise InputError("The trials of one run have the same number of steps.")
        scenario = evolve(scenario, trials=len(digests))
        write_notes(
            scenario, summarize(scenario, digests) | Summary(reproducible=repeatable), draft
        )


def is_ours(path: Path) -> bool:
    return path.name in (SCENARIO, SUMMARY) or path.match(_TRIALS)


@contextmanager
def staged(folder: Path, overwrite: bool) -> Iterator[Draft]:
    """A draft folder that takes the place of `folder` once it is complete.

    Overwriting replaces a run's own files alone. Whatever else lies beside them is kept.
    """
    target = folder.resolve()
    with writing(folder):
        _check_destination(folder, overwrite)
        clear_drafts(target.parent)
        # A folder that exists may be a disk of its own, or lie in one that cannot be written.
        with draft_folder(target if target.exists() else target.parent) as hidden:
            draft = Draft(hidden / "run", target)
            draft.path.mkdir()
            yield draft
            _check_destination(draft.destination, overwrite)
            with uninterrupted():
                _move_in(draft.path, draft.destination)


def holds_run(folder: Path) -> bool:
    return (folder / SUMMARY).exists() and trial_path(folder, 0).exists()


def _check_destination(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; a run is saved as a folder.")
    if not folder.exists() or all(path.match(DRAFTS) for path in folder.iterdir()):
        return
    if not holds_run(folder):
        raise InputError(f"{folder} is not empty, and is not a saved run. Choose a new folder.")
    for path in filter(is_ours, folder.iterdir()):
        check_not_input(path)
    if not overwrite:
        raise InputError(
            f"{folder} already holds a run. Choose another folder, or pass --overwrite."
        )


def _move_in(draft: Path, folder: Path) -> None:
    if not folder.exists():
        shutil.move(draft, folder)
        return
    # The summary goes first and comes last, so that a mixture is never read as a run.
    for old in sorted(filter(is_ours, folder.iterdir()), key=lambda path: path.name != SUMMARY):
        old.unlink()
    for new in sorted(draft.iterdir(), key=lambda path: path.name == SUMMARY):
        new.replace(folder / new.name)


def write_notes(scenario: Scenario, summary: Summary, draft: Draft) -> None:
    import tomli_w

    trial_path(draft.path, summary["trials"]).unlink(missing_ok=True)  # Cut short by Ctrl-C.
    table = shared(scenario.to_table(), draft.destination)
    (draft.path / SCENARIO).write_text(toml := tomli_w.dumps(table), "utf-8")
    checksums = {path.name: _checksum(path) for path in sorted(draft.path.glob(_TRIALS))}
    checksums[SCENARIO] = _seal(tomllib.loads(toml))
    sealed = Summary(format=FORMAT) | summary | Summary(versions=versions(), checksums=checksums)
    whole = json.loads(json.dumps(sealed))  # As it will read back.
    text = json.dumps(whole | {"checksum": _seal(whole)}, indent=1)
    (draft.path / SUMMARY).write_text(text, "utf-8")


def load(folder: str | Path) -> Run:
    """Open a saved run. It runs no code: a kind that is not yet registered comes back as None."""
    folder = Path(folder).absolute()
    if not (folder / SUMMARY).is_file():
        raise InputError(f"{folder} is not a saved run: it has no {SUMMARY}.")
    with _reading(folder):
        summary = json.loads((folder / SUMMARY).read_text("utf-8"))
        if summary.keys() & {"checksum", "checksums"} and summary["checksum"] != _seal(summary):
            raise ValueError(f"{SUMMARY} does not match its checksum")
        if summary["format"] not in (1, FORMAT):
            raise InputError(
                f"{folder} has format {summary['format']}, and this version reads up to {FORMAT}. "
                "Upgrade online-nn."
            )
        if lacking := [key for key in _KEYS if key not in summary]:
            raise ValueError(f'{SUMMARY} lacks "{lacking[0]}"')
        try:
            table = read_table(folder / SCENARIO)
        except InputError as error:
            raise ValueError(error) from None
        if summary["format"] > 1 and _seal(table) != summary["checksums"][SCENARIO]:
            raise ValueError(f"{SCENARIO} was changed after the run; undo that, and edit a copy")
        setting = {key: if_known(key, table.get(key)) for key in kinds.PARTS}
        target, space = setting["target"], setting["space"]
        if isinstance(target, Target) and isinstance(space, Space):
            setting["target"] = target.within(space)
        paths = [trial_path(folder, trial) for trial in range(summary["trials"])]
        for path in (folder / SUMMARY, *paths):
            note_input(path.resolve(strict=True))
        return Run(table, summary, _Trials(paths, setting, summary))


def trial_path(folder: Path, trial: int) -> Path:
    return folder / _TRIALS.replace("*", f"{trial:04}")


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    from polars.exceptions import PanicException, PolarsError

    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"The run in {folder} is damaged: it lacks {error}.") from None
    except (OSError, ValueError, TypeError, AttributeError, PolarsError, PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The run in {folder} is damaged: {cause}") from None
