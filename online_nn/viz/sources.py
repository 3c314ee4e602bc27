"""What can be plotted: a trace, the trials of a run, a scenario, a saved run, or a dict of them."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, cast

from attrs import define, evolve, field

from online_nn.catalog.scenario import Scenario
from online_nn.core.errors import InputError
from online_nn.core.writing import shareable
from online_nn.results.shapes import Asking
from online_nn.results.storage import SUMMARY, Run, load
from online_nn.results.sweeps import is_sweep
from online_nn.simulation.trace import Trace

One: TypeAlias = "Trace | Iterable[Trace] | Scenario | Run | Source | str | os.PathLike[str]"
Runs: TypeAlias = "One | Mapping[Any, One]"

MOST_RUNS = 24
_KEPT = 256 * 2**20


@define(eq=False)
class Source:
    """One run, whose trials are made or read one at a time."""

    name: str
    origin: Scenario | Run | Iterable[Trace]
    progress: Callable[[int], None] | None = None
    """Told how many rounds have been played, over all trials."""
    room: float = math.inf
    """The bytes that it may keep of a first trial that can be had again."""
    _first: Trace | None = field(default=None, init=False)
    _begun: bool = field(default=False, init=False)

    @classmethod
    def of(cls, run: One, overrides: Mapping[str, object] | None = None) -> Source:
        """Text names a saved run's folder or else a scenario, to which the overrides apply."""
        if isinstance(run, Source):
            return run
        if isinstance(run, str | os.PathLike):
            if is_sweep(run):
                raise InputError(f"{run} is a sweep, not a run. Draw it by itself, with plot.")
            if _is_saved(run):
                return cls(Path(run).resolve().name, load(Path(run)))
            return cls.of(Scenario.open(os.fspath(run), overrides))
        if isinstance(run, Scenario):
            return cls(run.name, run)
        if isinstance(run, Run):
            return cls(run.summary["name"], run)
        if not isinstance(run, Trace | Iterable):
            raise InputError(
                f"Plot a trace, a list of trials, a scenario or a run, not {run!r:.60}."
            )
        return cls("", [run] if isinstance(run, Trace) else cast(Iterable[Trace], run))

    @property
    def rounds(self) -> int:
        """How many rounds remain to be played."""
        origin = self.origin
        return origin.rounds * origin.trials if isinstance(origin, Scenario) else 0

    @property
    def ask_curve(self) -> list[Asking]:
        return self.origin.summary.get("ask_curve", []) if isinstance(self.origin, Run) else []

    def _trial(self, scenario: Scenario, trial: int) -> Trace:
        show, before = self.progress or (lambda _: None), trial * scenario.rounds
        show(before)
        return scenario.trace(trial, lambda done: show(before + done))

    def _trials(self) -> Iterator[Trace]:
        if isinstance(origin := self.origin, Scenario):
            return (self._trial(origin, trial) for trial in range(origin.trials))
        return iter(origin.traces if isinstance(origin, Run) else origin)

    def keep(self, trace: Trace) -> None:
        """Hold the first trial for `first`, if there is room or it cannot be had again."""
        again = isinstance(self.origin, Scenario | Run)
        if not self._begun and not (again and _bytes(trace) > self.room):
            self._first = trace
        self._begun = True

    def traces(self) -> Iterator[Trace]:
        """Every trial."""
        for trace in self._trials():
            self.keep(trace)
            yield trace
            del trace

    def first(self) -> Trace:
        """The first trial, for the pictures that show one."""
        trace = next(self._trials(), None) if self._first is None else self._first
        if not isinstance(trace, Trace):
            raise InputError("There is no trace to plot.")
        return trace


def _bytes(trace: Trace) -> int:
    return int(trace.points.nbytes) + 48 * len(trace)


def _is_saved(name: str | os.PathLike[str]) -> bool:
    return (Path(name) / SUMMARY).is_file()


def opened(names: Sequence[str], overrides: Mapping[str, object]) -> list[Source]:
    """The runs of a command line. Where two would share a name, all go by what was typed."""
    if overrides and all(map(_is_saved, names)):
        raise InputError(
            f"{names[0]} is a saved run, which --steps, --trials, --seed and --set cannot change. "
            f"To play it afresh, name {Path(names[0], 'scenario.toml')}."
        )
    runs = [Source.of(name, overrides) for name in names]
    if len({run.name for run in runs}) == len(runs):
        return runs
    if all(map(os.path.isabs, names)):
        names = [os.path.relpath(name, os.path.commonpath(names)) for name in names]
    names = [shareable(name) if os.path.isabs(name) else name for name in names]
    if len(set(names)) < len(names):
        names = [f"{name} ({i})" for i, name in enumerate(names, 1)]
    return [evolve(run, name=name) for run, name in zip(runs, names, strict=True)]


def sources(runs: Runs) -> list[Source]:
    """A dict's keys name its runs."""
    if not isinstance(runs, Mapping):
        return [Source.of(runs)]
    if not 1 <= len(runs) <= MOST_RUNS:
        raise InputError(f"Overlay 1 to {MOST_RUNS} runs, not {len(runs)}.")
    room = _KEPT / len(runs) if len(runs) > 1 else math.inf
    return [evolve(Source.of(run), name=str(name), room=room) for name, run in runs.items()]
