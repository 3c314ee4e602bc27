"""All that a worker needs, and how it plays trials."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterator
from contextlib import suppress
from hashlib import file_digest
from time import perf_counter
from typing import NamedTuple

from attrs import Factory, define

from online_nn.catalog.files import beside
from online_nn.catalog.scenario import Scenario
from online_nn.core.description import Table
from online_nn.core.errors import InputError, RoundError
from online_nn.core.writing import note_input
from online_nn.sweep.code import Code
from online_nn.sweep.grid import Grid

Task = tuple[int, int]
"""A cell and a trial."""
CURVE = " curve"
"""The key of a trial's curve among its figures. No statistic can have this name."""
_SECONDS = 0.25


class Failure(NamedTuple):
    message: str
    traceback: str = ""

    @classmethod
    def of(cls, error: BaseException) -> Failure:
        if isinstance(error, InputError):
            return cls(str(error))
        if isinstance(error, RoundError):
            return cls(str(error), "".join(traceback.format_exception(error.__cause__)))
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


Outcome = Table | Failure


def digest_of(path: str) -> str:
    with open(path, "rb") as file:
        note_input(file)
        return file_digest(file, "sha256").hexdigest()


@define
class Job:
    grid: Grid
    code: Code
    files: dict[str, str] = Factory(dict)
    """The path of each data file, by its name in the scenario."""
    digests: dict[str, str] = Factory(dict)
    """Of the data files, by the same names."""
    _last: tuple[int, Scenario] | None = None
    _theory: dict[tuple[bool, bool], Table] = Factory(dict)
    """Of the last cell, by whether a trial strayed and whether it gave up."""

    @classmethod
    def of(cls, grid: Grid) -> Job:
        self = cls(grid, Code.behind(grid))
        for name in grid.named("data", "file") + grid.named("data", "labels"):
            path = beside(grid.folder, name)
            if name == "-" or (os.path.exists(path) and not os.path.isfile(path)):
                raise InputError(f'A sweep reads its data many times, so "{name}" must be a file.')
            with suppress(OSError):  # Its cells will fail, and say why.
                self.digests[name], self.files[name] = digest_of(path), path
        return self

    def play(self, tasks: list[Task]) -> Iterator[Outcome]:
        """The first of these tasks, and as many more as fit in a moment; none after a failure."""
        due = perf_counter() + _SECONDS
        for cell, trial in tasks:
            try:
                yield self._figures(self._scenario(cell), trial)
            except (Exception, SystemExit) as error:
                yield Failure.of(error)
                return
            if perf_counter() > due:
                return

    def _scenario(self, cell: int) -> Scenario:
        if self._last and self._last[0] == cell:
            return self._last[1]
        read = self._last[1].data if self._last else None
        scenario = self.grid.scenario(cell, read, self.files)
        if (data := scenario.data) and data is not read:
            expected = {beside(self.grid.folder, self.files[n]): d for n, d in self.digests.items()}
            for path in filter(None, (data.file, data.labels)):
                if digest_of(path) != expected.get(path):
                    raise InputError(f"{path} changed during the sweep.")
        self._last, self._theory = (cell, scenario), {}
        return scenario

    def _figures(self, scenario: Scenario, trial: int) -> Table:
        from online_nn.results.summary import theory_of
        from online_nn.results.tally import Tally

        tally = Tally(details=False)
        tally.add(scenario.game(trial, whole=False).play(tally.add))
        digest = tally.digest()
        if (case := (digest.strayed, "gave_up" in digest.means)) not in self._theory:
            self._theory[case] = theory_of(scenario, digest)
        (quantity, totals), steps, mistakes = digest.curve, digest.steps, int(digest.mistakes[-1])
        kept = totals.astype(int) if quantity == "mistakes" else totals
        curve = {"quantity": quantity, "totals": kept.tolist()} | self._theory[case]
        counts = {"seed": scenario.seed, "steps": steps, "mistakes": mistakes}
        return counts | {"mistake_rate": mistakes / max(steps, 1)} | digest.means | {CURVE: curve}
