"""`simulate` and `replay`: the two ways into the loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from online_nn.errors import InputError
from online_nn.learners import KNN
from online_nn.learners.started import by_name
from online_nn.limits import check_depth
from online_nn.loop import Game
from online_nn.parameters import checked, one_of, whole
from online_nn.points import Floats
from online_nn.scorer import Progress
from online_nn.spaces import Cube, Space
from online_nn.stopping import never_deaf
from online_nn.targets import Function, Target
from online_nn.trace import Trace

WARMUP = 100


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `trace` holds the finished rounds, marked as partial."""

    def __init__(self, trace: Trace) -> None:
        super().__init__()
        self.trace = trace


def as_target(target: Any) -> Target:
    if isinstance(target, Target):
        return target
    if isinstance(target, type) or not callable(function := getattr(target, "label", target)):
        raise InputError(
            f"A target is a Target, such as Ball(), or a function; not {target!r:.60}."
        )
    return Function(function)


def default_dim(process: Any, target: Any) -> int:
    return int(getattr(process, "dim", None) or getattr(target, "dim", None) or 1)


def new_game(
    process: Any,
    target: Any,
    learner: Any = None,
    *,
    steps: int,
    seed: int = 0,
    trial: int = 0,
    space: Space | None = None,
    progress: Progress | None = None,
) -> Game:
    """A checked game that has not begun. See `simulate`."""
    steps = checked("steps", steps, whole(1))
    target = as_target(target)
    if isinstance(process, type) or not callable(getattr(process, "draw", process)):
        raise InputError(
            f"A process is an object with draw(past, rng, limit), not {process!r:.60}."
        )
    learner = KNN(task=target.task) if learner is None else learner
    if target.task == "regression" and getattr(learner, "task", target.task) != target.task:
        raise InputError('The target is real-valued, so the learner needs task = "regression".')
    space = target.space_for(Cube(default_dim(process, target)) if space is None else space)
    if hasattr(process, "deep_rounds"):
        check_depth(process.deep_rounds(steps))
    return Game(process, target, learner, space, steps + 1, seed, trial, progress=progress)


def simulate(
    process: Any,
    target: Any,
    learner: Any = None,
    *,
    steps: int,
    seed: int = 0,
    trial: int = 0,
    space: Space | None = None,
    progress: Progress | None = None,
) -> Trace:
    """Play rows 0 to `steps`. The learner defaults to 1-NN, and the space to the target's cube.

    The trials of one seed are independent runs.

    >>> from online_nn import Threshold
    >>> from online_nn.processes import WorstCase
    >>> simulate(WorstCase(), Threshold(), steps=100)
    <Trace: 100 mistakes in 100 rounds>
    """
    game = new_game(
        process,
        target,
        learner,
        steps=steps,
        seed=seed,
        trial=trial,
        space=space,
        progress=progress,
    )
    return _finish(game, game.advance, 1)


def replay(
    X: Any,
    y: Any = None,
    learner: Any = None,
    *,
    metric: str = "euclidean",
    weights: Sequence[Any] | None = None,
    scale: str = "none",
    warmup: int = WARMUP,
    delay: int = 0,
    horizon: int = 0,
    seed: int = 0,
    trial: int = 0,
    progress: Progress | None = None,
) -> Trace:
    """Predict each row's label from the rows before it. X and y are arrays, lists or frames.

    A `Stream` takes the place of both, and knows which rows were skipped.

    `weights` multiply the features. `scale="standard"` divides them by their standard deviations
    in the first `warmup` rows, which are then not scored. `delay` withholds each label for that
    many more rounds. `horizon` predicts the label that many rows ahead, which is only known then.

    >>> replay([[0.0], [1.0], [0.1], [0.9]], ["dry", "rain", "dry", "rain"]).neighbor.tolist()
    [-1, 0, 0, 1]
    """
    from online_nn.data import Stream, as_stream

    learner = KNN() if learner is None else learner
    numeric = getattr(learner, "task", None) == "regression"
    stream = X if isinstance(X, Stream) and y is None else as_stream(X, y, numeric_label=numeric)
    horizon, delay = checked("horizon", horizon, whole(0)), checked("delay", delay, whole(0))
    delay += max(horizon - 1, 0)
    pairs, first = stream.ahead(horizon), delay + 1
    points, labels = pairs.points, pairs.labels
    if weights is not None and hasattr(X, "columns") and hasattr(weights, "iloc"):
        named: Any = weights
        if order := by_name(list(named.index), list(stream.features)):
            weights = named.iloc[order]
    space = Cube(points.shape[1], metric, weights)
    if standard := checked("scale", scale, one_of("scale", "none", "standard")) == "standard":
        first = max(first, warmup := checked("warmup", warmup, whole(2)))
    if len(labels) <= first:
        raise InputError(
            f"There is nothing to score: the stream has {len(stream.labels):,} rows, and needs "
            f"over {first + horizon:,} (one to start, and any delay, horizon and warm-up)."
        )
    if standard:
        space = Cube(space.dim, metric, _standardized(points[:warmup], space.weights))
    game = Game(None, None, learner, space, len(labels), seed, trial, delay, progress)
    game.reveal(pairs.block, labels)
    return _finish(game, game.settled, first)


def _standardized(prefix: Floats, weights: Sequence[Fraction] | None) -> tuple[Fraction, ...]:
    """Scaling is a weight in the metric, so points keep their values and ties stay ties.

    A feature that is constant in the prefix is left as it is.
    """
    size = np.abs(prefix).max(axis=0).clip(1e-290)
    deviation = np.where(np.ptp(prefix, axis=0) > 0, (prefix / size).std(axis=0) * size, 1)
    return tuple(map(Fraction, np.array(weights or 1, float) / deviation.clip(1e-290)))


def _finish(game: Game, play: Callable[[], object], first: int) -> Trace:
    try:
        with never_deaf():
            play()
    except KeyboardInterrupt:
        raise Interrupted(game.trace(first)) from None
    game.release()
    return game.trace(first)
