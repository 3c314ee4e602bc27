"""The statistics that a scenario lists."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

from online_nn.catalog import kinds
from online_nn.core.errors import InputError
from online_nn.core.parameters import many
from online_nn.simulation.statistic import Statistic, name_of

_TAKEN = {
    "seed",
    "steps",
    "trial",
    "mistakes",
    "mistake_rate",
    "rate",
    "squared_error",
    "excess_risk",
    "gave_up",
    "per_log",
    "exponent",
    "regret",
    "best_threshold",
    "tail",
    "error",
    "excess",
    "distance",
    "repeats",
    "hits",
    "memory",
    "cells",
    "asked",
    "asking",
    "rolling",
    "by-age",
    "by-distance",
    "confusion",
}
"""The names that summaries, sweeps and plots use already."""


def _statistic(given: object) -> Statistic:
    found = kinds.as_instance("statistic", given)
    found = kinds.build("statistic", found) if isinstance(found, str | Mapping) else found
    if isinstance(found, type) or not callable(getattr(found, "values", found)):
        raise ValueError("registered kinds, functions of a chunk, or objects with values(chunk)")
    return cast(Statistic, found)


def read_statistics(given: object) -> tuple[Statistic, ...]:
    found = many(_statistic)(given) if given else ()
    names = list(map(name_of, found))
    for name in names:
        if name in _TAKEN or name.startswith("late_") or names.count(name) > 1:
            raise InputError(f'The name "{name}" is taken. Give the statistic another kind.')
    return found
