"""A number for each round, whose mean a run reports."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from online_nn.core.description import UNREGISTERED, kind_of
from online_nn.core.errors import InputError, RoundError
from online_nn.core.parameters import Parameters
from online_nn.core.points import Array
from online_nn.simulation.chunk import Chunk


class Statistic(Parameters):
    """A subclass defines `values`. Summaries, plots, films and sweeps all show their mean."""

    def values(self, chunk: Chunk) -> ArrayLike | None:
        """One number for each row of the chunk, or None if the statistic is not for this run."""
        raise NotImplementedError


def name_of(statistic: Statistic) -> str:
    return kind_of(statistic).removeprefix(UNREGISTERED)


def measured(statistics: Iterable[Statistic], chunk: Chunk) -> dict[str, Array]:
    """The values of each, by its name. Rows that are not scored have 0."""
    found = {}
    for statistic in statistics:
        name = name_of(statistic)
        try:
            given = statistic.values(chunk)
        except Exception as error:
            raise RoundError(f"The statistic {name}: {type(error).__name__}: {error}") from error
        if given is None:
            continue
        values = np.array(given)
        if values.shape != (len(chunk),) or values.dtype.kind not in "biuf":
            raise InputError(f"The statistic {name} must give one number for each row of a chunk.")
        found[name] = values if values.dtype == bool else values.astype(float)
        found[name][: chunk.first] = 0
    return found
