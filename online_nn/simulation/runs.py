"""`simulate` and `replay`: one trial, with every row kept."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np
from attrs import evolve

from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.parameters import checked
from online_nn.core.points import Number
from online_nn.learners import KNN
from online_nn.learners.base import AnyLearner, facts_of
from online_nn.learners.started import by_name
from online_nn.processes.base import AnyProcess
from online_nn.simulation.games import Trial, played_game, recorded_game
from online_nn.simulation.loop import Game, Source
from online_nn.simulation.parts import resolve
from online_nn.simulation.referee import Watch
from online_nn.simulation.replayed import Rows
from online_nn.simulation.statistic import Statistic
from online_nn.simulation.timing import WARMUP, Timing, read_delay
from online_nn.simulation.trace import Trace
from online_nn.spaces import Cube, Space
from online_nn.targets import AnyTarget

if TYPE_CHECKING:
    from online_nn.data import Stream
    from online_nn.data.arrays import Tabular

Progress = Callable[[int], object]
"""Told how many rows have been scored so far."""


def watching(progress: Progress | None) -> Watch | None:
    return None if progress is None else lambda sheet: progress(sheet.scored)


def trace_of(game: Game[Source]) -> Trace:
    trace = game.play()
    assert isinstance(trace, Trace)
    return trace


def simulate(
    process: AnyProcess,
    target: AnyTarget,
    learner: AnyLearner = None,
    *,
    steps: int,
    seed: int = 0,
    trial: int = 0,
    space: Space | None = None,
    statistics: Sequence[Statistic] = (),
    progress: Progress | None = None,
) -> Trace:
    """Play rows 0 to `steps`. The learner defaults to 1-NN, and the space to the target's cube.

    The trials of one seed are independent runs.

    >>> from online_nn import Threshold
    >>> from online_nn.processes import WorstCase
    >>> simulate(WorstCase(), Threshold(), steps=100)
    <Trace: 100 mistakes in 100 rounds>
    """
    parts = resolve(process, target, learner, space)
    return trace_of(played_game(parts, steps, Trial(seed, trial, statistics, watching(progress))))


def replay(
    X: Tabular,
    y: Tabular = None,
    learner: AnyLearner = None,
    *,
    space: Space | None = None,
    metric: str = "euclidean",
    weights: Sequence[Number] | None = None,
    scale: str = "none",
    warmup: int = WARMUP,
    delay: int | str | timedelta = 0,
    horizon: int = 0,
    time: Tabular = None,
    label_time: Tabular = None,
    fill_gaps: bool = False,
    seed: int = 0,
    trial: int = 0,
    statistics: Sequence[Statistic] = (),
    progress: Progress | None = None,
) -> Trace:
    """Predict each row's label from the rows before it. X and y are arrays, lists or frames.

    With a `space`, X lists its points, which may be any objects. A `Stream` takes the place
    of both X and y, and knows which rows were skipped.

    `weights` multiply the features. `scale="standard"` divides them by their standard deviations
    in the first `warmup` rows, which are then not scored. `delay` withholds each label for that
    many more rounds, or for a time such as "2h". `horizon` predicts the label that many rows ahead,
    which is only known then. `time` and `label_time` are arrays, or name columns of X.

    >>> replay([[0.0], [1.0], [0.1], [0.9]], ["dry", "rain", "dry", "rain"]).neighbor.tolist()
    [-1, 0, 0, 1]
    """
    from online_nn.data import Stream, as_stream

    learner = KNN() if learner is None else learner
    numeric = facts_of(learner).task == "regression"
    options: Table = {"time": time, "label_time": label_time, "fill_gaps": fill_gaps}
    if space is not None:
        _check_space(space, metric != "euclidean" or weights is not None, scale)
    if space is not None and not space.coordinates:
        points = space.gathered(X)
        stream = as_stream(np.zeros(len(points)), y, numeric_label=numeric, **options)
        stream = evolve(stream, points=points.x)
    else:
        if not (isinstance(X, Stream) and y is None):
            stream = as_stream(X, y, numeric_label=numeric, **options)
        elif time is None and label_time is None and not fill_gaps:
            stream = X
        else:
            raise InputError("A Stream is read already. Give times and fill_gaps when you make it.")
        if hasattr(X, "columns") and hasattr(weights, "iloc"):
            weights = _in_order(weights, stream.features)
        space = _holding(stream, space or Cube(len(stream.features), metric, weights))
    has_label_times = "label time" in stream.read_as.values()
    wait = checked("delay", delay, read_delay)
    timing = Timing(scale, warmup, wait, horizon, has_label_times, stream.filled is not None)
    pairs = stream.ahead(timing.horizon)
    timing.check(len(pairs.labels), len(stream.labels))
    parts, wanted = iter([Rows.of(pairs)]), Trial(seed, trial, statistics, watching(progress))
    return trace_of(recorded_game(parts, len(pairs.labels), learner, space, timing, wanted))


def _holding(stream: Stream, space: Space) -> Space:
    if space.coordinates != len(stream.features):
        raise InputError(
            f"X has {len(stream.features)} features, but the space has {space.coordinates} "
            "coordinates. Set its `dim`."
        )
    return space.replace(categories=stream.categories) if stream.categories else space


def _check_space(space: object, has_metric: bool, scale: str) -> None:
    if not isinstance(space, Space):
        raise InputError(
            f"A space is an instance of a subclass of online_nn.Space, not {space!r:.60}."
        )
    if has_metric:
        raise InputError("A space has its own distance, so leave out `metric` and `weights`.")
    if scale != "none" and not space.coordinates:
        raise InputError("Scaling needs coordinates, and this space has none.")


def _in_order(series: Tabular, names: Sequence[str]) -> Tabular:
    order = by_name(list(series.index), list(names))
    return series.iloc[order] if order else series
