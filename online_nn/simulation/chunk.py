"""Consecutive rows of a run, once they are scored."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import define, field

from online_nn.core.description import is_shipped
from online_nn.core.points import Array, Block, Bools, Exact, Floats, Ints, Number, Point, rounding
from online_nn.learners.base import AnyLearner, facts_of
from online_nn.processes.base import AnyProcess
from online_nn.simulation.arrivals import Arrivals, Delay, Lateness
from online_nn.spaces import Cube, Space, Sphere, VectorSpace
from online_nn.targets import Target

_LARGEST_LOG = 700  # Of a float64, nearly.


class Earlier(NamedTuple):
    """The rows before a chunk that the learner held at its start."""

    rows: Ints
    points: Block


class Settled(NamedTuple):
    """The rows before a chunk that left the memory in it, with their final hits and expiries."""

    rows: Ints
    hits: Ints
    expires: Ints
    before: int
    """No row before this one is held any longer."""


@define(slots=False, eq=False, repr=False)
class Chunk:
    """Arrays with one entry per row. The entries before `first` are memorized and not scored.

    There, `mistake` is False, `neighbor` is -1, `distance` is infinite and `prediction` repeats
    the label. A learner that names no neighbor leaves -1 throughout. `hits` and `expires` are as
    they stood at the chunk's end.
    """

    points: Array
    """The nearest floats. `point(row)` is exact."""
    label: Array
    prediction: Array
    neighbor: Ints
    memory: Ints
    """How many rows the learner held when it predicted; -1 if it does not say."""
    exact: dict[int, Exact] = field(factory=dict)
    """The points that are deep or rational, by row."""
    truth: Array | None = None
    """The target's labels before noise, if there is noise."""
    by_k: dict[str, Array] = field(factory=dict)
    """The predictions of each k, if the learner was given a list."""
    log: dict[str, Array] = field(factory=dict)
    """What the process logged, NaN where it did not; and the vote's `share` and local `k`."""
    first: int = 1
    delay: int = 0
    """For how many further rounds each label was withheld."""
    task: str = "classification"
    partial: bool = False
    """Whether the run was interrupted."""
    seed: int = 0
    trial: int = 0
    space: Space = None  # type: ignore[assignment]
    """None only in a saved run whose kind of space is not registered."""
    process: AnyProcess = None
    target: Target | None = None
    learner: AnyLearner = None
    expires: Ints | None = None
    """Once m rows are learned, the learner holds the rows r < m with expires[r] > m. None if it
    does not say."""
    statistics: dict[str, Array] = field(factory=dict)
    """The values of each statistic that the scenario lists."""
    time: Array | None = None
    """Of a recorded stream that has times: as numbers, or as `datetime64`."""
    arrivals: Arrivals | None = None
    """When each label came, if that goes by time. `delay` is then 0."""
    features: Sequence[str] = ()
    """The names of the coordinates, if the rows came from a file."""
    start: int = 0
    """The number of its first row."""
    earlier: Earlier | None = None
    settled: Settled | None = None

    def __len__(self) -> int:
        return len(self.label)

    @property
    def block(self) -> Block:
        return Block(self.points, self.exact)

    def point(self, row: int) -> Point:
        return self.block.point(range(len(self))[row])

    @property
    def lateness(self) -> Lateness:
        return self.arrivals or Delay(self.delay)

    @property
    def asked(self) -> Bools | None:
        """Under `ask_beyond`, the scored rows where it asked. `prediction` repeats the label."""
        if "asked" not in self.log or facts_of(self.learner).ask_beyond is None:
            return None
        return np.asarray((self.log["asked"] == 1) & (np.arange(len(self)) >= self.first))

    @property
    def steps(self) -> int:
        """The number of scored rounds."""
        return max(len(self) - self.first, 0)

    @cached_property
    def mistake(self) -> Bools:
        return np.asarray(self.label != self.prediction, bool)

    @property
    def mistakes(self) -> int:
        return int(np.count_nonzero(self.mistake))

    @property
    def loss(self) -> Array:
        """Each row's squared error under regression, and otherwise `mistake`."""
        return self.loss_of(self.prediction)

    def loss_of(self, prediction: Array) -> Array:
        return np.asarray(
            (prediction - self.label) ** 2
            if self.task == "regression"
            else prediction != self.label
        )

    @cached_property
    def excess(self) -> Floats | None:
        """Each prediction's risk above the Bayes rule's at its point. None without a target."""
        if self.target is None:
            return None
        truth = self.label if self.truth is None else self.truth
        excess: Floats = self.target.excess(self.block, truth, self.prediction)
        excess[: self.first] = 0
        if self.asked is not None:
            excess[self.asked] = 0  # It made no prediction there.
        return excess

    @cached_property
    def hits(self) -> Ints:
        """How many rounds had each row as their nearest neighbor."""
        places = np.maximum(self.neighbor - self.start, -1) if self.start else self.neighbor
        hits = np.zeros(len(self) + 1, places.dtype)  # The last entry takes all other rounds.
        np.add.at(hits, places, places.dtype.type(1))
        return hits[:-1]

    @property
    def strayed(self) -> bool:
        """Whether a process left the unit cube. The shipped ones declare when they may."""
        shipped = is_shipped(type(self.process))
        if self.process is None or shipped or not isinstance(self.space, Cube | Sphere):
            return False
        return not 0 <= self.points.min(initial=0) <= self.points.max(initial=0) <= 1

    @cached_property
    def _neighbors(self) -> tuple[Block, Ints]:
        """Some points, and where each row's neighbor is among them; -1 where it has none."""
        if not self.earlier:
            return self.block, self.neighbor
        rows = np.append(self.earlier.rows, self.start + np.arange(len(self)))
        places = np.where(self.neighbor < 0, -1, np.searchsorted(rows, self.neighbor))
        return self.earlier.points + self.block, places.astype(np.int32)

    @cached_property
    def _deep_lengths(self) -> dict[int, Number]:
        pool, places = self._neighbors
        if not (deep := [place for place, point in pool.exact.items() if point.deep]):
            return {}
        touched = np.isin(places, deep)
        touched[[row for row, point in self.exact.items() if point.deep]] = True
        return self._exact_lengths(touched)

    def _exact_lengths(self, chosen: Bools) -> dict[int, Number]:
        assert isinstance(self.space, VectorSpace)
        (pool, places), rho, lengths = self._neighbors, self.space.rho, {}
        for row in np.flatnonzero(chosen & (places >= 0)).tolist():
            pair = self.point(row), pool.point(int(places[row]))
            lengths[row] = rho.length(rho.key(*(x if type(x) is Exact else Exact(x) for x in pair)))
        return lengths

    @cached_property
    def distance(self) -> Floats:
        """To the nearest neighbor. Between deep points it may round to 0: see `log_distance`."""
        from online_nn.neighbors.lengths import lengths

        pool, places = self._neighbors
        if not isinstance(self.space, VectorSpace):
            pairs = zip(self.points, places, strict=True)
            apart = (self.space.distance(x, pool.x[at]) if at >= 0 else np.inf for x, at in pairs)
            return np.fromiter(apart, float, len(self))
        rows = self.space.rho.measured(pool.x)
        own = rows[len(rows) - len(self) :]
        distance = lengths(own, rows, places[:, None], self.space.rho)[:, 0]
        distance[list(self._deep_lengths)] = list(map(float, self._deep_lengths.values()))
        return distance

    @cached_property
    def log_distance(self) -> Floats:
        """The natural logarithm of the distance: finite for distinct points, however close."""
        with np.errstate(divide="ignore"):
            logs = np.log(self.distance)
        exact, (pool, places) = self._deep_lengths, self._neighbors
        if isinstance(self.space, VectorSpace) and self.space.weights:
            # Weights can carry a distance out of float64's range.
            lost = np.abs(logs) > _LARGEST_LOG
            differs = self.points[lost] != pool.x[places[lost]]
            lost[lost] = differs[:, self.space.rho.factors > 0].any(axis=1)
            exact = exact | self._exact_lengths(lost)
        if exact:
            logs[list(exact)] = [float(rounding().log(length)) for length in exact.values()]
        return logs
