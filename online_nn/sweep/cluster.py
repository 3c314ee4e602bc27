"""Running on Dask. Each worker is sent the job once, and plays it in children of its own."""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from time import monotonic
from types import FunctionType
from typing import Any
from uuid import uuid4

from attrs import evolve

from online_nn.core.errors import InputError
from online_nn.core.versions import versions
from online_nn.sweep.job import Job, Outcome, Task
from online_nn.sweep.worker import Died, Workers

try:
    import distributed
except ModuleNotFoundError:
    raise InputError('--scheduler needs Dask: pip install "online-nn[dask]".') from None

_dask: Any = distributed
_IDLE_SECONDS = 30


class Cluster:
    """Takes a scheduler's address, or a cluster or client of Dask's. It listens on no port."""

    def __init__(self, job: Job, scheduler: Any) -> None:
        self._job, self._token = job, uuid4().hex
        self._contents = {name: Path(path).read_bytes() for name, path in job.files.items()}
        for name, content in self._contents.items():
            if sha256(content).hexdigest() != job.digests[name]:
                raise InputError(f"{name} changed during the sweep.")
        self._borrowed = isinstance(scheduler, _dask.Client)
        self._client = scheduler if self._borrowed else _connect(scheduler)
        self._threads, self._asked, self._told = 0, -1e9, False
        self._inspected: set[str] = set()
        try:
            own = {"online-nn": versions()["online-nn"]}
            _require("The scheduler", self._client.run_on_scheduler(_probe()), own)
        except InputError:
            if not self._borrowed:
                self._client.close()
            raise

    @property
    def width(self) -> int:
        """Twice the threads, so that none waits for the network. Workers may come and go."""
        if monotonic() > self._asked + 1:
            self._check()
            threads = self._client.nthreads()
            self._inspect(threads.keys() - self._inspected)
            self._threads, self._asked = sum(threads.values()), monotonic()
        if not (self._threads or self._told):
            self._told = True
            print("The scheduler has no workers yet. Waiting for one.", file=sys.stderr)
        return 2 * self._threads

    def _inspect(self, workers: set[str]) -> None:
        """A worker that cannot import a task crashes and restarts, and says nothing to us."""
        with suppress(OSError, KeyError):  # It has left already.
            found = self._client.run(_probe(), workers=list(workers)) if workers else {}
            for address, installed in found.items():
                _require(f"The worker {address}", installed, versions())
            self._inspected |= workers

    def _check(self) -> None:
        if self._client.status != "running":
            raise OSError("The scheduler is gone.")

    def submit(self, tasks: list[Task], done: Callable[[Any], None]) -> Any:
        self._check()
        future = self._client.submit(_play, self._token, tasks, pure=False)
        future.add_done_callback(done)
        return future

    def outcomes(self, future: Any) -> list[Outcome]:
        try:
            reply: list[Outcome] | str = future.result()
        except (_dask.KilledWorker, CancelledError):
            self._check()
            raise Died("was lost by Dask") from None
        finally:
            future.release()
        if not isinstance(reply, str):
            return reply
        # The worker at this address lacks the job. If it has died since, another will ask.
        with suppress(OSError, KeyError):
            if not self._client.run(_has, self._token, workers=[reply])[reply]:
                load = self._token, self._job, self._contents
                if problem := self._client.run(_receive, *load, workers=[reply])[reply]:
                    raise InputError(f"The worker {reply} {problem}.")
        return []

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(_dismiss, self._token, on_error="ignore")
        if not self._borrowed:
            self._client.close()


def _probe() -> Callable[[], dict[str, str]]:
    """A function that travels by value, and so runs where online-nn is missing."""
    names = list(versions())

    def installed() -> dict[str, str]:
        import importlib.metadata
        import importlib.util

        found = [name for name in names if importlib.util.find_spec(name.replace("-", "_"))]
        return {name: importlib.metadata.version(name) for name in found}

    # With no globals, as those of this module would be looked up by its name.
    return FunctionType(installed.__code__, {}, closure=installed.__closure__)


def _require(who: str, installed: dict[str, str], wanted: dict[str, str]) -> None:
    for name, release in wanted.items():
        if installed.get(name) != release:
            has = f"{name} {installed[name]}" if name in installed else f"no {name}"
            raise InputError(f"{who} has {has}. Install {name} {release} there, as here.")


def _connect(scheduler: Any) -> Any:
    try:
        if not str(scheduler).strip():  # Dask would start a cluster of its own.
            raise ValueError("the address is empty")
        return _dask.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f'No Dask scheduler answers at "{scheduler}" ({error}). Give the address that '
            "`dask scheduler` printed, such as tcp://127.0.0.1:8786."
        ) from None


# The rest runs on the workers.


class _Guest:
    """A job on a worker. It leaves when dismissed, or when its sweep falls silent."""

    def __init__(self, job: Job, contents: dict[str, bytes], home: str) -> None:
        self.folder, files = TemporaryDirectory(dir=home), {}
        for number, (name, content) in enumerate(contents.items()):
            path = Path(self.folder.name, str(number), Path(job.files[name]).name)
            path.parent.mkdir()
            path.write_bytes(content)
            files[name] = str(path)
        self.workers, self.used, self.dismissed = (
            Workers(evolve(job, files=files)),
            monotonic(),
            Event(),
        )

    def stay(self, token: str) -> None:
        while not self.dismissed.wait(1):
            if self.workers.busy:
                self.used = monotonic()
            elif monotonic() > self.used + _IDLE_SECONDS:
                break
        del _GUESTS[token]
        self.workers.close()
        self.folder.cleanup()


_GUESTS: dict[str, _Guest] = {}


def _has(token: str) -> bool:
    return token in _GUESTS


def _receive(token: str, job: Job, contents: dict[str, bytes], dask_worker: Any) -> str:
    try:
        guest = _GUESTS[token] = _Guest(job, contents, dask_worker.local_directory)
    except OSError as error:
        return f"cannot store the data: {error.strerror}"
    Thread(target=guest.stay, args=(token,), daemon=True).start()
    return ""


def _dismiss(token: str) -> None:
    if guest := _GUESTS.get(token):
        guest.dismissed.set()


def _play(token: str, tasks: list[Task]) -> list[Outcome] | str:
    if not (guest := _GUESTS.get(token)):
        return str(_dask.get_worker().address)
    guest.used = monotonic()
    return guest.workers.play(tasks)
