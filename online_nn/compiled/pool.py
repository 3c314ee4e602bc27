"""The threads that kernels run in. The main thread only waits for them, so it hears Ctrl-C."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

T = TypeVar("T")
_MANY_ROWS = 2**21


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_threads = cores()


def threads() -> int:
    return _threads


def set_threads(count: int) -> None:
    """Set how many threads a search uses. It changes no result."""
    global _threads
    _threads = max(1, count)


@cache
def _pool(size: int, pid: int) -> ThreadPoolExecutor:
    """Keyed on the process, since threads do not survive a fork."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(size)


def spread(task: Callable[[int, int], T], cuts: Sequence[int]) -> list[T]:
    """Run `task(start, stop)` between consecutive cuts."""
    if len(cuts) == 2:
        return [task(*cuts)]
    return list(_pool(_threads, os.getpid()).map(task, cuts[:-1], cuts[1:]))


def off_main_thread(task: Callable[[], T]) -> T:
    if threading.current_thread() is not threading.main_thread():
        return task()
    return _pool(_threads, os.getpid()).submit(task).result()


def aside(task: Callable[[], T], rows: int) -> T:
    """Run one task over this many rows; in another thread, if that takes a while."""
    return task() if rows < _MANY_ROWS else off_main_thread(task)


def every(step: int, stop: int) -> list[int]:
    """Cuts for `spread`, from 0 to `stop`."""
    return [*range(0, max(stop, 1), max(step, 1)), stop]
