"""The statistics of every run, and how any statistic is named and shown."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from online_nn.core.points import Array
from online_nn.core.text import percent
from online_nn.simulation.chunk import Chunk


class Shown(NamedTuple):
    """A statistic as summaries, sweeps and plots know it."""

    name: str
    title: str
    values: Callable[[Chunk], Array | None]
    caption: str
    absent: str
    """Why a run may not have it."""


RATE = Shown(
    "rate",
    "Mistake rate",
    lambda chunk: None if chunk.task == "regression" else chunk.mistake,
    "The share of the first n rounds that were mistakes.",
    "Regression has no mistakes to count",
)
SQUARED_ERROR = Shown(
    "squared_error",
    "Squared error",
    lambda chunk: chunk.loss if chunk.task == "regression" else None,
    "The squared error against the revealed labels, averaged over the first n rounds.",
    "Only regression has a squared error",
)
EXCESS_RISK = Shown(
    "excess_risk",
    "Excess risk",
    lambda chunk: chunk.excess,
    "The avoidable error (the excess risk), averaged over the first n rounds.",
    "Excess risk needs a known target",
)


def listed(name: str) -> Shown:
    """One that a scenario lists. Its values were recorded, so this needs no plug-in."""
    return Shown(
        name,
        name,
        lambda chunk: chunk.statistics.get(name),
        f"The statistic {name}, averaged over the first n rounds.",
        "The scenario does not list this statistic",
    )


def statistics_of(chunk: Chunk) -> Iterator[tuple[str, Array]]:
    """The values of all that a summary averages, by name."""
    yield RATE.name, chunk.mistake
    # Without noise, the excess risk only repeats the loss.
    own = [SQUARED_ERROR] if chunk.truth is None else [SQUARED_ERROR, EXCESS_RISK]
    for statistic in [*own, *map(listed, chunk.statistics)]:
        if (values := statistic.values(chunk)) is not None:
            yield statistic.name, values


def show_loss(loss: float, regression: bool) -> str:
    return f"{loss:.4g}" if regression else percent(loss)
