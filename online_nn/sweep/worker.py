"""Trials run in child processes, here and on Dask alike, so that a crash costs one cell at most.

A pool such as loky's cannot start inside a Dask worker, which is a daemon; and its children play on
after `kill -9` of their parent. Without children, a crash would take the Dask worker with it.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any

from online_nn.compiled import set_threads
from online_nn.sweep.job import Failure, Job, Outcome, Task

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")


class Died(Exception):
    """The process that had these tasks is gone."""


class Workers:
    """The child processes of one job. Each thread that calls `play` gets one to itself."""

    def __init__(self, job: Job) -> None:
        self._job, self._lock, self._closed = job, Lock(), False
        self._children: list[subprocess.Popen[bytes]] = []
        self._idle: list[subprocess.Popen[bytes]] = []

    @property
    def busy(self) -> bool:
        return len(self._idle) < len(self._children)

    def play(self, tasks: list[Task]) -> list[Outcome]:
        with self._lock:
            if self._closed:
                raise Died("was stopped")
            messages = [tasks] if self._idle else [self._job, tasks]
            if not self._idle:
                self._children.append(_start())
            child: Any = self._idle.pop() if self._idle else self._children[-1]
        try:
            for message in messages:
                _send(message, child.stdin)
            outcomes: list[Outcome] = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            with self._lock:
                self._children.remove(child)
            code = _end(child)
            raise Died(f"got signal {-code}" if code < 0 else f"exited with {code}") from None
        with self._lock:
            self._idle.append(child)
        return outcomes

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children:
                child.kill()
            while self._idle:
                _end(self._idle.pop())


def _start() -> subprocess.Popen[bytes]:
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    # Collecting garbage less often shortens the imports, which no second core can speed up.
    program = f"import gc; gc.set_threshold(50_000); from {__name__} import serve; serve()"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", program],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | dict.fromkeys(_ONE_THREAD, "1") | {"PYTHONPATH": path},
        start_new_session=True,  # Ctrl-C is for the parent to handle.
    )


def _end(child: subprocess.Popen[bytes]) -> int:
    with suppress(OSError), child:
        child.kill()
    return child.wait()


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve() -> None:
    """A child's life. It ends when its input does, so it never outlives a killed parent."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a plug-in reads or prints must not touch the two pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(requests))
        finally:
            os._exit(1)

    Thread(target=listen, daemon=True).start()
    set_threads(1)
    job, broken = inbox.get(), []
    try:
        job.code.install()
    except (Exception, SystemExit) as error:
        broken.append(Failure.of(error))
    with suppress(BrokenPipeError):
        while tasks := inbox.get():
            _send(broken or list(job.play(tasks)), replies)
    os._exit(1)
