"""What a run recorded."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from attrs import define, field

from online_nn.parameters import checked, whole
from online_nn.points import Array, Block, Bools, Exact, Floats, Ints, Point, rounding
from online_nn.spaces import VectorSpace


@define(slots=False, eq=False, repr=False)
class Trace:
    """Arrays with one entry per row. Rows before `first` are memorized and not scored.

    There, `mistake` is False, `neighbor` is -1, `distance` is infinite and `prediction` repeats
    the label. A learner that names no neighbor leaves -1 throughout.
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
    space: Any = None
    process: Any = None
    target: Any = None
    learner: Any = None
    expires: Ints | None = None
    """Once m rows are learned, the learner holds the rows r < m with expires[r] > m. None if it
    does not say."""

    def __len__(self) -> int:
        return len(self.label)

    def point(self, row: int) -> Point:
        return Block(self.points, self.exact).point(range(len(self))[row])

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
    def mistake_rate(self) -> float:
        return self.mistakes / max(self.steps, 1)

    @property
    def late_rate(self) -> float:
        """The mistake rate over the second half of the rounds."""
        late = self.mistake[self.first + self.steps // 2 :]
        return int(np.count_nonzero(late)) / max(len(late), 1)

    @cached_property
    def cumulative_mistakes(self) -> Ints:
        return self.mistake.cumsum()

    def _scored(self) -> Ints:
        return np.maximum(np.arange(len(self)) - self.first + 1, 1)

    @property
    def cumulative_rate(self) -> Floats:
        """M_n / n."""
        return self.cumulative_mistakes / self._scored()

    def recent_rate(self, rounds: int = 100) -> Floats:
        """The mistake rate over the latest `rounds` rounds."""
        rounds = checked("rounds", rounds, whole(1))
        recent = self.cumulative_mistakes.copy()
        recent[rounds:] -= self.cumulative_mistakes[:-rounds]
        rate: Floats = recent / np.minimum(self._scored(), rounds)
        return rate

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
        excess: Floats = self.target.excess(Block(self.points, self.exact), truth, self.prediction)
        excess[: self.first] = 0
        return excess

    @cached_property
    def hits(self) -> Ints:
        """How many rounds had each row as their nearest neighbor."""
        hits = np.zeros(len(self) + 1, np.int32)  # The last entry takes the rows with none.
        np.add.at(hits, self.neighbor, np.int32(1))
        return hits[:-1]

    @cached_property
    def _deep_lengths(self) -> dict[int, Any]:
        deep = [row for row, point in self.exact.items() if point.deep]
        if not deep:
            return {}
        touched = np.isin(self.neighbor, deep)
        touched[deep] = True
        return self._exact_lengths(touched)

    def _exact_lengths(self, chosen: Bools) -> dict[int, Any]:
        rho, lengths = self.space.rho, {}
        for row in np.flatnonzero(chosen & (self.neighbor >= 0)).tolist():
            pair = (self.exact.get(r) or Exact(self.point(r)) for r in (row, self.neighbor[row]))
            lengths[row] = rho.length(rho.key(*pair))
        return lengths

    @cached_property
    def distance(self) -> Floats:
        """To the nearest neighbor. Between deep points it may round to 0: see `log_distance`."""
        if not isinstance(self.space, VectorSpace):
            pairs = zip(self.points, self.neighbor, strict=True)
            return np.array(
                [self.space.distance(x, self.points[n]) if n >= 0 else np.inf for x, n in pairs],
                float,
            )
        from online_nn.neighbors.lengths import lengths

        distance = lengths(self.points, self.points, self.neighbor[:, None], self.space.rho)[:, 0]
        distance[list(self._deep_lengths)] = list(map(float, self._deep_lengths.values()))
        return distance

    @cached_property
    def log_distance(self) -> Floats:
        """The natural logarithm of the distance: finite for distinct points, however close."""
        with np.errstate(divide="ignore"):
            logs = np.log(self.distance)
        exact = self._deep_lengths
        if isinstance(self.space, VectorSpace) and self.space.weights:
            # Weights can carry a distance out of float64's range.
            lost = np.abs(logs) > 700
            differs = self.points[lost] != self.points[self.neighbor[lost]]
            lost[lost] = differs[:, self.space.rho.factors > 0].any(axis=1)
            exact = exact | self._exact_lengths(lost)
        if exact:
            logs[list(exact)] = [float(rounding().log(length)) for length in exact.values()]
        return logs

    def _repr_html_(self) -> str:
        from online_nn.viz.report import trace_html

        return trace_html(self)

    def __repr__(self) -> str:
        if self.task == "regression":
            result = f"mean squared error {self.loss.sum() / max(self.steps, 1):.4g}"
        else:
            result = f"{self.mistakes:,} mistakes"
        return f"<Trace: {result} in {self.steps:,} rounds{', partial' * self.partial}>"
