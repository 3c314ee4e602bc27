"""A number for each round, whose mean a run reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import copy, deepcopy
from functools import cached_property
from typing import cast

import numpy as np
from attrs import asdict
from numpy.typing import ArrayLike

from online_nn.core.description import UNREGISTERED, Table, kind_of
from online_nn.core.errors import InputError, RoundError
from online_nn.core.parameters import Parameters
from online_nn.core.points import Array, Ints
from online_nn.simulation.chunk import Chunk

Values = Callable[[Chunk], ArrayLike | None]
"""A function may stand for a statistic."""


class Statistic(Parameters):
    """A subclass defines `values`. Summaries, plots, films and sweeps all show their mean."""

    def values(self, chunk: Chunk) -> ArrayLike | None:
        """One number for each row of the chunk, or None if the statistic is not for this run."""
        raise NotImplementedError


class _Provisional(Chunk):
    """What a statistic is shown: a copy, without what later rounds may still change."""

    @classmethod
    def of(cls, chunk: Chunk) -> _Provisional:
        values: Table = asdict(chunk, recurse=False) | {"expires": None}
        for name in ("points", "label", "prediction", "neighbor", "memory", "truth", "by_k", "log"):
            column = values[name]
            values[name] = deepcopy(column) if isinstance(column, dict) else copy(column)
        return cls(**values)

    @cached_property
    def hits(self) -> Ints:
        raise InputError("a row's hits are not final when it is scored. Count in `neighbor`.")


def name_of(statistic: Statistic) -> str:
    return kind_of(statistic).removeprefix(UNREGISTERED)


def measured(statistics: Iterable[Statistic], chunk: Chunk) -> dict[str, Array]:
    """The values of each, by its name. Rows that are not scored have 0."""
    found = {}
    for statistic in statistics:
        name = name_of(statistic)
        try:
            given = cast(Values, getattr(statistic, "values", statistic))(_Provisional.of(chunk))
        except InputError as error:
            raise InputError(f"The statistic {name}: {error}") from None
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
