"""Columns of numbers that are not what they would be taken for: ids, times and measurements.

These are judgements on a file's first rows. Each only ever stops a run with a question.
"""

from __future__ import annotations

import re
from collections.abc import Container

import numpy as np

from online_nn.data.stream import Stream, show
from online_nn.points import Array, Floats

SAMPLE = 2000
_ID_WORDS = {"id", "uuid", "guid", "uid"}
_COUNTER_WORDS = {"index", "idx", "key", "code", "no", "nr", "num", "number", "row", "serial"}
_TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "epoch", "unixtime", "at", "t"}
_UNIX_SECONDS = 7.9e8, 2.2e9  # From 1995 to 2039.
_FEWEST_ROWS, _MANY_ROWS = 5, 20


def suspect_feature(stream: Stream, nameless: Container[str]) -> tuple[str, str] | None:
    """The first feature that looks like an id or a time, and why. A lone feature is meant."""
    x = stream.points[:SAMPLE]
    if x.shape[1] < 2:
        return None
    spreads = np.ptp(x, axis=0)
    for i in np.flatnonzero(spreads > 0).tolist():
        name, values = stream.features[i], x[:, i]
        reason = _by_name(name, values)
        if not reason and (spreads[i] >= len(x) / 2 - 1 or values[0] > _UNIX_SECONDS[0]):
            reason = _counts_rows(values) or _unix_time(values)
        if not reason and i == 0 and name in nameless and spreads[0] > 100 * spreads[1:].max():
            reason = _unnamed_ids(values, stream.labels[:SAMPLE])
        if reason:
            return name, reason
    return None


def _whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all())


def _distinct(values: Array) -> float:
    return len(set(values.tolist())) / len(values)


def _in_order(values: Floats) -> bool:
    steps = np.diff(values)
    return len(values) >= _FEWEST_ROWS and max((steps >= 0).mean(), (steps <= 0).mean()) >= 0.98


def _round_figures(values: Floats) -> bool:
    """Prices and estimates tend to end in 0, and ids do one time in ten."""
    return bool((values % 10 == 0).mean() > 0.5)


def _by_name(name: str, values: Floats) -> str | None:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)] or [""]
    if _ID_WORDS & {words[0], words[-1]} and _whole(values):
        return "by its name it holds ids, which are no measurements"
    if words[-1] in _COUNTER_WORDS and len(values) >= _MANY_ROWS and _distinct(values) > 0.9:
        return "it gives each row a number, like an id" if _whole(values) else None
    if _TIME_WORDS & {words[0], words[-1]} and _in_order(values):
        return "it holds the time, so the nearest row would just be the latest"
    return None


def _counts_rows(values: Floats) -> str | None:
    if len(values) < _FEWEST_ROWS or not _whole(values) or _distinct(values) < 0.5:
        return None
    steps = np.diff(values)
    step = np.median(steps)
    if len(values) < _MANY_ROWS:
        counts = abs(step) == 1 and (steps == step).all()
    else:
        counts = step != 0 and (steps == step).mean() >= 0.7
    return f"it counts the rows ({values[0]:.0f}, {values[1]:.0f}, …)" if counts else None


def _unix_time(values: Floats) -> str | None:
    for per_second in (1, 1e3, 1e6, 1e9):
        low, high = values.min() / per_second, values.max() / per_second
        if _UNIX_SECONDS[0] < low and high < _UNIX_SECONDS[1]:
            close = high < 1.25 * low and not _round_figures(values / per_second / 1000)
            if close or _in_order(values):
                return f"{values[0]:.0f} looks like a Unix time"
    return None


def _unnamed_ids(values: Floats, labels: Array) -> str | None:
    """Long, nearly distinct whole numbers that are in order, or else say nothing of the label."""
    if len(values) < _MANY_ROWS or not _whole(values) or _round_figures(values):
        return None
    if np.median(values) < 10_000 or _distinct(values) < 0.8:
        return None
    order = np.argsort(values, kind="stable")
    shuffled = np.random.default_rng(0).permutation(order)
    if _in_order(values) or _roughness(labels[order]) > 0.7 * _roughness(labels[shuffled]):
        return f"{values[0]:.0f} looks like an id, and it would outweigh all other columns"
    return None


def _roughness(labels: Array) -> float:
    changes = np.abs(np.diff(labels)) if labels.dtype.kind == "f" else labels[1:] != labels[:-1]
    return float(changes.mean())


def suspect_label(stream: Stream) -> str | None:
    """Why the labels may be measurements, and not classes."""
    labels = stream.labels[: 10 * SAMPLE]
    distinct = list(dict.fromkeys(labels.tolist()))
    try:
        numbers = np.array([float(str(label).replace(",", ".")) for label in distinct])
    except ValueError:
        return None
    count, seldom_repeats = len(distinct), len(distinct) > len(labels) / 2
    if stream.label_is_numeric and count > 2:
        return "it is declared numeric"
    if not _whole(numbers):
        measured = count > 2 and (seldom_repeats or count > _MANY_ROWS)
    else:
        # Many classes are numbered without a gap.
        gaps = np.ptp(numbers) >= 1.05 * count
        measured = count > _MANY_ROWS and (seldom_repeats or (gaps and count > 50))
    return (
        f"it holds {count:,} different numbers, such as {show(distinct[0])}" if measured else None
    )
