"""A check: a prediction, a seeded measurement, and the rule by which the two must agree."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

import numpy as np
from attrs import frozen

from online_nn.simulation.runs import simulate
from online_nn.simulation.trace import Trace

Relation = Literal["=", "≤", "≥"]
ERRORS = 3.5
"""How many standard errors a mean may be off by. By chance, one row in 2,000 would be."""
SLOPE = 0.1
"""How far the exponent of a finite run may be from that of the limit."""


@frozen
class Outcome:
    """It passes when `measured relation predicted` holds, give or take `tolerance`."""

    predicted: float
    measured: float
    tolerance: float = 0
    relation: Relation = "="

    @property
    def passed(self) -> bool:
        gap = self.measured - self.predicted
        return bool({"=": abs(gap), "≤": gap, "≥": -gap}[self.relation] <= self.tolerance)


@frozen
class Check:
    """`name` is a short slug that selects it, and `claim` says what `measure` compares."""

    name: str
    claim: str
    measure: Callable[[], Outcome]


def mean_of(
    samples: Iterable[float],
    predicted: float,
    *,
    sd: float | None = None,
    error: float = 0,
    bias: float = 0,
    relation: Relation = "=",
) -> Outcome:
    """The mean of independent trials against a prediction.

    `sd` is that of one trial; state it where it is known, so that a fault which adds scatter cannot
    widen its own tolerance. `error` is the prediction's own standard error, and `bias` bounds what
    an asymptotic or rounded prediction leaves out.
    """
    values = np.fromiter(samples, float)
    spread = float(values.std(ddof=1)) if sd is None else sd
    tolerance = ERRORS * math.hypot(spread / math.sqrt(len(values)), error) + bias
    return Outcome(predicted, float(values.mean()), tolerance, relation)


def trials(count: int, *setting: Any, **options: Any) -> Iterator[Trace]:
    """Independent runs of `simulate(*setting, **options)`."""
    return (simulate(*setting, trial=trial, **options) for trial in range(count))
