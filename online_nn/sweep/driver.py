"""Handing out a sweep's trials, and filing what comes back."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Protocol

from attrs import frozen

from online_nn.catalog.scenario import Scenario
from online_nn.compiled import cores
from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, whole
from online_nn.core.writing import protecting_inputs
from online_nn.results.sweeps import LEDGER, Sweep
from online_nn.sweep.grid import Grid
from online_nn.sweep.job import CURVE, Failure, Job, Outcome, Task
from online_nn.sweep.ledger import AGAIN, Ledger, opened
from online_nn.sweep.manifest import Manifest
from online_nn.sweep.table import preload, publish, tabulate
from online_nn.sweep.worker import Died, Workers

_BATCH, _LIVES, _SPOT_CHECKS = 512, 3, 3
Row = tuple[str, int, Table]
"""A cell's values, a trial and its figures."""


@frozen(slots=False, eq=False)
class Results(Sweep):
    """A cell that failed has no rows."""

    cells: int
    resumed: int
    """How many trials the folder already held."""
    failures: dict[str, Failure]
    """By cell."""


class SweepError(RuntimeError):
    """Some cells failed. The others are saved, and are in `results`."""

    def __init__(self, results: Results) -> None:
        failures = list(results.failures.items())
        lines = [f"{len(failures):,} of {results.cells:,} cells failed:"]
        lines += [f"  {cell}: {failure.message}" for cell, failure in failures]
        super().__init__("\n".join(lines))
        self.results = results


class Pool(Protocol):
    @property
    def width(self) -> int:
        """How many batches should be out at once."""

    def submit(self, tasks: list[Task], done: Callable[[Any], None]) -> Any: ...

    def outcomes(self, future: Any) -> list[Outcome]:
        """Those of the batch's first tasks. It raises `Died` if the worker did."""

    def close(self) -> None: ...


class Cores:
    def __init__(self, job: Job, workers: int) -> None:
        self._workers, self._threads = Workers(job), ThreadPoolExecutor(workers)
        # A batch waits for each worker, which so never waits for the disk.
        self.width = 2 * workers

    def submit(self, tasks: list[Task], done: Callable[[Any], None]) -> Any:
        future = self._threads.submit(self._workers.play, tasks)
        future.add_done_callback(done)
        return future

    def outcomes(self, future: Any) -> list[Outcome]:
        return future.result()  # type: ignore[no-any-return]

    def close(self) -> None:
        self._workers.close()
        self._threads.shutdown(cancel_futures=True)


def run_sweep(
    scenario: str | Path | Table | Scenario,
    out: str | Path,
    grid: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    *,
    workers: int | None = None,
    scheduler: Any = None,
    overwrite: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Results:
    """Run each cell's trials, or resume them, and write their tables and a plot in `out`.

    `scenario` is a shipped name, a path, a table or a `Scenario`. `grid` adds to its [sweep], and
    `overrides` are as --set. `scheduler` is Dask's: an address, a cluster or a client. `progress`
    is told the trials done and their total. If cells fail, `SweepError` is raised once the rest
    are saved.
    """
    if scheduler is not None and workers is not None:
        raise InputError("--workers is for this machine, and --scheduler has its own. Give one.")
    count = cores() if workers is None else checked("workers", workers, whole(1, 1024))
    with protecting_inputs():
        plan, folder = Grid.open(scenario, grid or {}, overrides or {}), Path(out)
        job = Job.of(plan)
        if overwrite or not (folder / LEDGER).exists():
            plan.check()
        with opened(folder, overwrite) as ledger, ExitStack() as stack:
            pool = cache(lambda: stack.enter_context(closing(_pool(job, count, scheduler))))
            waiting = deque(_unfinished(plan, ledger))
            if waiting:
                plan.check()
            runs, failed = plan.runs, {}
            done = resumed = runs - len(waiting)
            manifest = _admit(ledger, Manifest.of(job), bool(waiting), plan, pool, folder)

            def file(rows: list[Row]) -> None:
                nonlocal done
                ledger.add(rows)
                done += len(rows)
                if progress:
                    progress(done, runs)

            if waiting:
                failed = _drive(pool(), plan, waiting, file)
            stack.close()
            swept = tabulate(plan, ledger, (c for c in range(plan.cells) if c not in failed))
            if len(swept.table):
                publish(swept, folder, manifest)
            if not failed:
                ledger.drop_replaced()
    failures = {plan.title(cell): failed[cell] for cell in sorted(failed)}
    results = Results(
        swept.name, swept.keys, swept.table, swept.curves, plan.cells, resumed, failures
    )
    if failures:
        raise SweepError(results)
    return results


def _admit(
    ledger: Ledger, new: Manifest, adds: bool, grid: Grid, pool: Callable[[], Pool], folder: Path
) -> Manifest:
    """Refuse to mix this sweep with another in the ledger. Return the manifest of them both."""
    if old := ledger.manifest:
        cells = {cell for cell, _ in ledger.finished()}
        change = next(old.changes(new, cells, code=ledger.format > 1), None)
        if not (change or adds) and old.inputs == new.inputs:
            return old
        if ledger.format == 1:
            change = change or _played_otherwise(ledger, grid, pool())
        elif differing := [name for name, v in old.versions.items() if new.versions[name] != v]:
            made = ", ".join(f"{name} {old.versions[name]}" for name in differing)
            change = change or f"its trials were drawn with {made}, and another version may differ"
        if change:
            raise InputError(f"{folder} holds another sweep: {change}. {AGAIN}")
    ledger.begin(new)
    return new


def _played_otherwise(ledger: Ledger, grid: Grid, pool: Pool) -> str | None:
    """Format 1 does not say what drew its trials, so the first of each cell are played again."""
    tasks, stored, again = deque[Task](), {}, list[Row]()
    for cell in range(grid.cells):
        for figures in ledger.figures(key := grid.key(cell))[:_SPOT_CHECKS]:
            tasks.append((cell, trial := figures.pop("trial")))
            stored[key, trial] = figures
    _drive(pool, grid, tasks, again.extend)
    now = {(key, trial): figures for key, trial, figures in again}
    odd = next((task for task in stored if not _agree(now.get(task, {}), stored[task])), None)
    return odd and f"trial {odd[1]} of {odd[0]} now plays out differently"


def _agree(now: Table, stored: Table) -> bool:
    """But for rounding, as sums may be taken in another order."""
    if now.keys() - {CURVE} != stored.keys():
        return False
    return all(now[name] == value or _close(now[name], value) for name, value in stored.items())


def _close(a: object, b: object) -> bool:
    return isinstance(a, float) and isinstance(b, float) and math.isclose(a, b, rel_tol=1e-12)


def _unfinished(grid: Grid, ledger: Ledger) -> Iterator[Task]:
    finished = ledger.finished()
    for cell in range(grid.cells):
        key = grid.key(cell) if finished else ""
        yield from ((cell, t) for t in range(grid.trials(cell)) if (key, t) not in finished)


def _pool(job: Job, workers: int, scheduler: Any) -> Pool:
    if scheduler is None:
        return Cores(job, workers)
    from online_nn.sweep.cluster import Cluster

    return Cluster(job, scheduler)


def _drive(
    pool: Pool, grid: Grid, waiting: deque[Task], file: Callable[[list[Row]], None]
) -> dict[int, Failure]:
    """Play every task, and return the failures by cell.

    A worker hands back what it has not begun within a moment, so no cell's cost need be known.
    The tasks of one that died are retried one at a time, which finds out a cell that crashes.
    """
    failed: dict[int, Failure] = {}
    deaths: Counter[Task] = Counter()
    out: dict[Any, list[Task]] = {}
    arrived: SimpleQueue[Any] = SimpleQueue()
    loading = Thread(target=preload)
    while waiting or out:
        width = pool.width
        while waiting and len(out) < width:
            size, batch = min(len(waiting) // (2 * width) + 1, _BATCH), list[Task]()
            while waiting and len(batch) < size and not (batch and deaths[waiting[0]]):
                if (task := waiting.popleft())[0] not in failed:
                    batch.append(task)
                    if deaths[task]:
                        break
            if batch:
                out[pool.submit(batch, arrived.put)] = batch
        try:
            batch = out.pop(future := arrived.get(timeout=0.25))
        except Empty:
            file([])
            continue
        try:
            outcomes = pool.outcomes(future)
        except Died as death:
            deaths.update(batch)
            last = Failure(f"Its worker {death}, {_LIVES} times in a row.")
            outcomes = [last] if deaths[batch[0]] >= _LIVES else []
        waiting.extendleft(reversed(batch[len(outcomes) :]))
        rows = []
        for (cell, trial), outcome in zip(batch, outcomes, strict=False):
            if isinstance(outcome, Failure):
                failed.setdefault(
                    cell, outcome._replace(message=f"Trial {trial}: {outcome.message}")
                )
            else:
                rows.append((grid.key(cell), trial, outcome))
        file(rows)
        if not loading.ident:
            loading.start()
    if loading.ident:
        loading.join()
    return failed
