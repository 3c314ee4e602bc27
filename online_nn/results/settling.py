"""Holding chunks back from a file until their rows have left the memory.

Only then are their hits and expiries known. Behind a window that is one chunk later; a row of a
reservoir may stay to the end, so the chunks that wait lie on disk.
"""

from __future__ import annotations

import pickle
from collections import deque
from collections.abc import Callable
from typing import IO, NamedTuple

import numpy as np

from online_nn.core.points import Array, Exact
from online_nn.core.writing import scratch_file
from online_nn.simulation.chunk import Chunk, Settled


class Page(NamedTuple):
    """A chunk as a file takes it."""

    start: int
    first: int
    points: Array
    exact: dict[int, Exact]
    columns: dict[str, Array]
    expires: Array | None

    @classmethod
    def of(cls, chunk: Chunk) -> Page:
        names = ["label", "prediction", "mistake", "neighbor", "distance", "log_distance"]
        names += ["hits", "memory"]
        if chunk.truth is not None:
            names += ["truth"] if chunk.excess is None else ["truth", "excess"]
        names += [] if chunk.time is None else ["time"]
        columns = {name: getattr(chunk, name) for name in names}
        if chunk.arrivals:
            columns["usable_from"] = chunk.arrivals.due(len(chunk))
        for prefix, group in ("k", chunk.by_k), ("log", chunk.log), ("statistic", chunk.statistics):
            columns |= {f"{prefix}.{name}": column for name, column in group.items()}
        return cls(chunk.start, chunk.first, chunk.points, chunk.exact, columns, chunk.expires)

    @property
    def stop(self) -> int:
        return self.start + len(self.points)


class Settler:
    """A sink for the chunks of one trial. It hands on pages, in order."""

    def __init__(self, write: Callable[[Page], object]) -> None:
        self._write = write
        self._waiting: deque[int] = deque()
        """The `stop` of each page that waits."""
        self._file: IO[bytes] | None = None
        self._read_to = 0
        self._latest: Page | None = None
        self._finals: list[Settled] = []

    def __call__(self, chunk: Chunk) -> None:
        if not (settled := chunk.settled):
            self._write(Page.of(chunk))
            return
        self._finals.append(settled)
        while self._waiting and self._waiting[0] <= settled.before:
            self._release(self._from_disk())
        if self._latest and self._latest.stop <= settled.before:
            self._release(self._latest)
        elif self._latest:
            self._to_disk(self._latest)
        self._latest = Page.of(chunk)
        if self._latest.stop <= settled.before:
            self._release(self._latest)
            self._latest = None

    def _to_disk(self, page: Page) -> None:
        self._file = self._file or scratch_file(self)
        self._file.seek(0, 2)
        pickle.dump(page, self._file, pickle.HIGHEST_PROTOCOL)
        self._waiting.append(page.stop)

    def _from_disk(self) -> Page:
        assert self._file
        self._file.seek(self._read_to)
        page: Page = pickle.load(self._file)
        self._read_to = self._file.tell()
        self._waiting.popleft()
        return page

    def _release(self, page: Page) -> None:
        hits = page.columns["hits"] = page.columns["hits"].copy()
        expires = None if page.expires is None else page.expires.copy()
        for final in self._finals:
            own = slice(*np.searchsorted(final.rows, (page.start, page.stop)))
            hits[final.rows[own] - page.start] = final.hits[own]
            if expires is not None:
                expires[final.rows[own] - page.start] = final.expires[own]
        self._finals = [final for final in self._finals if final.rows.max(initial=0) >= page.stop]
        self._write(page._replace(expires=expires))
