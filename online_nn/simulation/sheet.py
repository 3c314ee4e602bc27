"""The arrays that a run fills. They hold all of its rows, or else only the latest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.labels import Codebook
from online_nn.core.points import NEVER, Array, Block, Exact, Floats, Point, row_writer
from online_nn.learners.base import AnyLearner
from online_nn.processes.base import AnyProcess
from online_nn.simulation.arrivals import Arrivals, Delay, Lateness
from online_nn.simulation.chunk import Chunk
from online_nn.simulation.roster import Roster
from online_nn.simulation.statistic import Statistic, measured
from online_nn.simulation.trace import Trace
from online_nn.spaces import Space
from online_nn.targets import Target

PROCESS, NOISE, LEARNER = range(3)
"""Each has a random stream of its own."""
_LARGE_BLOCK = 2**17


class Heading(NamedTuple):
    """What is the same for all rows of a trial."""

    space: Space
    learner: AnyLearner
    process: AnyProcess = None
    target: Target | None = None
    first: int = 1
    delay: int = 0
    seed: int = 0
    trial: int = 0
    statistics: Sequence[Statistic] = ()
    arrivals: Arrivals | None = None
    features: Sequence[str] = ()

    @property
    def lateness(self) -> Lateness | None:
        return self.arrivals or (Delay(self.delay) if self.delay else None)

    def seed_of(self, stream: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(self.trial, stream))


class Extent(NamedTuple):
    rows: int = NEVER
    """The most that will be played."""
    chunk: int | None = None
    """How many rows fill the sheet; None if it has room for all."""
    behind: int = 0
    """How many of them stay on it after a cut."""


class Cells(NamedTuple):
    """Columns as memoryviews, of which one entry is set in half the time that an array takes."""

    label: Array
    prediction: Array
    neighbor: Array
    memory: Array


class Sheet:
    """Row r lies at place r - `start`. A row is played, then labelled, then scored.

    Labels and predictions are held as codes until `cut` decodes them.
    """

    def __init__(self, heading: Heading, extent: Extent, codes: Codebook, roster: Roster) -> None:
        self.heading, self.codes, self.roster, self._extent = heading, codes, roster, extent
        self.rows, self.is_whole = extent.rows, extent.chunk is None
        self.full_at = extent.chunk or NEVER
        self.start = self.played = self.labelled = self.scored = self._handed = 0
        self.exact: dict[int, Exact] = {}
        """By place."""
        dim, rows = heading.space.coordinates, np.int32 if self.is_whole else np.int64
        self._arrays: dict[str, Array] = {
            "points": np.empty((0, dim)) if dim else np.empty(0, object),
            "label": np.empty(0),
            "prediction": np.empty(0),
            "neighbor": np.empty(0, rows),
            "memory": np.empty(0, np.int32),
        }
        if heading.target and heading.target.noisy:
            self._arrays["truth"] = np.empty(0)
        self._move(0, 2 * extent.chunk + extent.behind if extent.chunk else extent.rows)

    def _move(self, start: int, size: int) -> None:
        """Go on in new arrays, which begin with this row."""
        kept = self.places(start, self.played - start)
        for name, old in self._arrays.items():
            shape = (size, *old.shape[1:])
            new = np.full(shape, np.nan, old.dtype) if "." in name else np.empty(shape, old.dtype)
            new[: self.played - start] = old[kept]
            self._arrays[name] = new
        self.exact, self.start = self.block(start, self.played).exact if self.exact else {}, start
        self.points, self.label, self.prediction, self.neighbor, memory, *_ = self._arrays.values()
        self._truth, self._put_point = self._arrays.get("truth"), row_writer(self.points)
        columns = self.label, self.prediction, self.neighbor, memory
        self.cells = Cells(*(cast(Array, column.data) for column in columns))

    @property
    def gathers(self) -> bool:
        """A large block rebuilds the tree, and so waits until it is larger than all before it."""
        return _LARGE_BLOCK < self.played - self.scored < 2 * self.scored

    def places(self, row: int, count: int) -> slice:
        return slice(row - self.start, row - self.start + count)

    def point(self, row: int) -> Point:
        if self.points.ndim == 1:
            return self.points[row - self.start]
        return self.exact.get(row - self.start) or tuple(self.points[row - self.start].tolist())

    def block(self, start: int, stop: int) -> Block:
        return Block(self.points, self.exact).part(start - self.start, stop - self.start)

    def deep_rows(self, start: int) -> list[int]:
        exact = self.block(start, self.labelled).exact if self.exact else {}
        return sorted(start + place for place, point in exact.items() if point.deep)

    def column(self, name: str) -> Array:
        """By its name. Those called `k.…` and `log.…` are made on first use, full of NaN."""
        if name not in self._arrays:
            self._arrays[name] = np.full(len(self.label), np.nan)
        return self._arrays[name]

    def make_room(self, count: int) -> None:
        if (needed := self.played + count - self.start) > len(self.label):
            self._move(self.start, needed)

    def add_point(self, point: Point) -> None:
        place = self.played - self.start
        if type(point) is Exact:
            self.exact[place], point = point, point.near
        self._put_point(place, point)
        self.played += 1

    def add_block(self, block: Block) -> None:
        if len(block) > self.rows - self.played:
            block = block.part(0, self.rows - self.played)
        self.make_room(len(block))
        places = self.places(self.played, len(block))
        self.points[places] = block.x
        self.exact.update({places.start + row: block.exact[row] for row in sorted(block.exact)})
        self.played += len(block)

    def add_times(self, times: Array) -> None:
        """Those of the last rows."""
        column = self._arrays.setdefault("time", np.empty(len(self.label), times.dtype))
        if column.dtype != times.dtype:
            column = self._arrays["time"] = column.astype(np.result_type(column, times))
        column[self.places(self.played - len(times), len(times))] = times

    def add_labels(self, truth: Floats, revealed: Floats) -> None:
        places = self.places(self.labelled, len(revealed))
        self.label[places] = revealed
        if self._truth is not None:
            self._truth[places] = truth
        self.labelled += len(revealed)

    def log(self, name: str, start: int, value: object) -> None:
        """Log one value for all the rows from `start` on, or one for each."""
        values, count, key = np.asarray(value), self.played - start, f"log.{name}"
        if values.ndim > 1 or (values.ndim and len(values) < count):
            raise InputError(f'Log one value of "{name}", or one for each point played.')
        if values.dtype.kind not in "biuf":
            self._arrays[key] = self.column(key).astype(object, copy=False)
        self.column(key)[self.places(start, count)] = values[:count] if values.ndim else value

    def cut(self, last: bool = False, interrupted: bool = False) -> Chunk:
        """The rows that were scored since the last cut."""
        start, stop, heading = self._handed, self.scored, self.heading._asdict()
        first, places = max(heading.pop("first") - start, 0), self.places(start, stop - start)
        own = {name: array[places] for name, array in self._arrays.items()}
        by_k = {name[2:]: array for name, array in own.items() if name.startswith("k.")}
        for predictions in (own["prediction"], *by_k.values()):
            predictions[:first] = own["label"][:first]
        own["neighbor"][:first] = -1
        if (arrivals := heading["arrivals"]) and stop:
            heading["arrivals"] = Arrivals.at(arrivals.due(stop))
        block, decode, statistics = (
            self.block(start, stop),
            self.codes.decode_all,
            heading.pop("statistics"),
        )
        expires = self.roster.account(own["memory"], first, last, heading["arrivals"])
        chunk = (Trace if last and not start else Chunk)(
            block.x,
            decode(own["label"]),
            decode(own["prediction"]),
            own["neighbor"],
            own["memory"],
            exact=block.exact,
            truth=decode(own["truth"]) if "truth" in own else None,
            by_k={k: decode(array) for k, array in by_k.items()},
            log={name[4:]: array for name, array in own.items() if name.startswith("log.")},
            first=first,
            task="regression" if self.codes.regression else "classification",
            partial=interrupted and stop < self.rows,
            expires=expires,
            time=own.get("time"),
            start=start,
            **heading,
        )
        self.roster.turn(chunk, last)
        chunk.statistics = measured(statistics, chunk)
        if not last:
            self._handed, self.full_at = stop, stop + (self._extent.chunk or 0)
            self._move(max(stop - self._extent.behind, self.start), len(self.label))
        return chunk
