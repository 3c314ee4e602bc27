"""What a run's curve is held against: the theory's predictions, or a stream's baselines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from online_nn.core.description import is_shipped
from online_nn.core.facts import Prediction
from online_nn.core.points import Array, Floats, Ints
from online_nn.results.baselines import NAMES, baseline_totals, has_baselines
from online_nn.results.statistics import show_loss
from online_nn.simulation.trace import Trace
from online_nn.theory.predictions import bayes_risk, predictions
from online_nn.theory.verdict import verdict_on

Predictor = Callable[[int], list[Prediction]]
"""Of a run of so many rounds."""
_CURVES = {
    "exact": ("theory", "theory"),
    "on average": ("theory", "theory"),
    "asymptotic": ("theory, for large n", "trend"),
    "at least": ("theory: at least", "bound"),
    "at most": ("theory: at most", "bound"),
    "mean at most": ("theory: at most, on average", "bound"),
}
"""The name and the look of each kind of prediction that is drawn."""
_LEVELS = {
    "asymptotic": "theory: {} in the long run",
    "on average": "theory: {} in the long run",
    "if i.i.d.": "theory, if independent: {}",
}
_POINTS = 60
BASELINES = "last label", "average"
"""Their looks."""


class Guide(NamedTuple):
    panel: str
    name: str
    x: Array
    y: Floats
    look: str = "theory"
    """One of `panels.LOOKS`."""


def guides_of(trace: Trace, rounds: Ints) -> list[Guide]:
    if has_baselines(trace):
        return list(_baselines(trace, rounds))
    if trace.process is None or trace.target is None or "gave_up" in trace.log:
        return []
    found = verdict_on(setting := trace.setting)
    predicted = partial(predictions, setting, found)
    return [*_counts(trace, predicted), *_levels(trace, predicted, bayes_risk(setting))]


def whose_baselines(runs: Sequence[Sequence[Guide]], first: str) -> str:
    """Only the first run's are drawn. Their names end with its name, if another run's differ."""
    ends = {tuple(guide.y[-1] for guide in own if guide.look in BASELINES) for own in runs}
    return f": {first}" if len(ends) > 1 else ""


def _mean_panel(trace: Trace) -> str:
    return "error" if trace.task == "regression" else "rate"


def _both(trace: Trace, name: str, n: Array, totals: Floats, look: str) -> Iterator[Guide]:
    yield Guide(_mean_panel(trace), name, n, totals / n, look)
    if trace.task != "regression":
        yield Guide("mistakes", name, n, totals, look)


def _baselines(trace: Trace, rounds: Ints) -> Iterator[Guide]:
    for name, totals in baseline_totals(trace).items():
        look = BASELINES[name != NAMES["last_label"]]
        yield from _both(trace, name, rounds, totals[rounds - 1], look)


def _counts(trace: Trace, predicted: Predictor) -> Iterator[Guide]:
    """A run of n rounds begins every longer one, unless a user's process plans for its end."""
    curves, first = defaultdict(list), 1 if is_shipped(type(trace.process)) else trace.steps
    for n in np.unique(np.geomspace(first, trace.steps, _POINTS).round().astype(int)).tolist():
        for known in predicted(n):
            if known.quantity == "mistakes" and known.kind in _CURVES and known.value <= n:
                curves[_CURVES[known.kind]].append((n, known.value))
    for (name, look), points in curves.items():
        n, totals = np.array(points).T
        yield from _both(trace, name, n, totals, look)


def _levels(trace: Trace, predicted: Predictor, floor: float | None) -> Iterator[Guide]:
    ends, real = np.array([1, trace.steps]), trace.task == "regression"
    levels = [
        (known.value, _LEVELS[known.kind], "level")
        for known in predicted(trace.steps)
        if known.quantity in ("late_rate", "late_squared_error") and known.kind in _LEVELS
    ]
    if trace.asked is None and floor:  # To ask is no mistake.
        levels = [level for level in levels if not np.isclose(level[0], floor)]
        levels.append((floor, "the best possible: {}", "floor"))
    for value, name, look in levels:
        named = name.format(show_loss(value, real))
        yield Guide(_mean_panel(trace), named, ends, np.full(2, value), look)
