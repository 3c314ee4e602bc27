"""Columns that are not what they would be taken for: ids, times, free text and measurements.

These are judgements on a file's first rows. Each only ever stops a run with a question.
"""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from numbers import Real

import numpy as np

from online_nn.core.points import Array, Floats
from online_nn.data.stream import Stream, looks_like_a_date, show

SAMPLE = 2000
_THING = (
    "(user|customer|client|patient|sample|case|record|row|line|order|item|account|subject|code)"
)
_ID = re.compile(rf"(^|.* )({_THING}?id|uuid|guid|uid)|id .*")
_NUMBERING = re.compile(
    rf"(^|.* )(index|idx|key|code|row|serial)|(.*{_THING} )?(no|nr|nbr|num|number)"
)
_TIME = re.compile(
    r"(^|.* )(time|timestamp|ts|date|datetime|epoch|unixtime|at|t|when)|(time|date) .*"
)
_AMOUNT = re.compile(
    r"[-+(<>~]?\s*[$€£¥]?\s*[-+−]?\d[\d.,'’ \xa0]*\s*(%|[$€£¥]|°?[A-Za-zµ/]{1,4})?\)?"
)
_MANY_CATEGORIES = 250
UNIX_SECONDS = 4.7e8, 2.2e9  # From 1985 to 2039.
SPREADSHEET_DAYS = 31_000, 51_000  # The same years.
_FEWEST_ROWS, _MANY_ROWS, _MANY_CLASSES = 5, 20, 100


def suspect_feature(stream: Stream, nameless: Container[str]) -> tuple[str, str] | None:
    """The first feature that looks like an id or a time, and why. A lone feature is meant."""
    x = stream.points[:SAMPLE]
    if x.shape[1] < 2 or not len(x):
        return None
    spreads = np.ptp(x, axis=0)
    for i in np.flatnonzero(spreads > 0).tolist():
        if (name := stream.features[i]) in stream.read_as:
            continue
        values, words = x[:, i], _words(name)
        reason = _by_name(words, values)
        if not reason and (spreads[i] >= len(x) / 2 - 1 or values[0] > SPREADSHEET_DAYS[0]):
            may_be_time = name in nameless or bool(_TIME.fullmatch(words))
            reason = _counts_rows(values) or _calendar(values, may_be_time)
        if not reason and i == 0 and name in nameless and spreads[0] > 100 * spreads[1:].max():
            reason = _unnamed_ids(values, stream.labels[:SAMPLE])
        if reason:
            return name, reason
    return None


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()


def no_category(name: str, values: Sequence[object], rows: int) -> str | None:
    """Why text with these distinct values, in so many rows, is not a few categories."""
    count = len(values)
    if not all(isinstance(value, str | bytes | Real) for value in values):
        return "these are no categories"
    if 2 * sum(map(looks_like_a_date, values)) >= count:
        return "dates are no categories"
    if 2 * sum(bool(_AMOUNT.fullmatch(str(value))) for value in values) > count:
        return "they look like amounts, which would count as unrelated values"
    if _ID.fullmatch(_words(name)):
        return "by its name they are ids"
    share = 0.5 if rows >= 50 else 0.8
    if count > _MANY_CATEGORIES or (count > share * rows and count > 3):
        return f"{count:,} different values in {rows:,} rows are too many for categories"
    return None


def _whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all())


def _distinct(values: Array) -> float:
    return len(set(values.tolist())) / len(values)


def _in_order(values: Floats) -> bool:
    steps = np.diff(values)
    steps = steps[steps != 0]
    return len(steps) >= _FEWEST_ROWS - 1 and max((steps > 0).mean(), (steps < 0).mean()) >= 0.98


def _round_figures(values: Floats) -> bool:
    """Prices and estimates tend to end in 0, and ids do one time in ten."""
    return bool((values % 10 == 0).mean() > 0.5)


def _by_name(words: str, values: Floats) -> str | None:
    if _ID.fullmatch(words) and _whole(values) and not set(values.tolist()) <= {0, 1}:
        return "by its name it holds ids, which are no measurements"
    if _NUMBERING.fullmatch(words) and len(values) >= _MANY_ROWS and _distinct(values) > 0.7:
        return "it gives each row a number, like an id" if _whole(values) else None
    if _TIME.fullmatch(words) and _in_order(values):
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
        # Measurements that lay this close together would repeat. A running total would not.
        crowded = np.ptp(values) < (3 if _in_order(values) else len(values) / 20) * len(values)
        counts = (step != 0 and (steps == step).mean() >= 0.7) or (
            crowded and _distinct(values) == 1
        )
    return f"it counts the rows ({values[0]:.0f}, {values[1]:.0f}, …)" if counts else None


def _calendar(values: Floats, may_be_time: bool) -> str | None:
    """Numbers where dates lie, in order; or close together, if the name allows it."""
    low, middle, high = np.quantile(values, [0.02, 0.5, 0.98], method="nearest")
    for unit in (1, 1e3, 1e6, 1e9):
        if UNIX_SECONDS[0] * unit < low and high < UNIX_SECONDS[1] * unit:
            close = high < 1.25 * low and not _round_figures(values / unit / 1000)
            if _in_order(values) or (close and may_be_time):
                return f"{middle:.0f} looks like a Unix time"
    days = SPREADSHEET_DAYS[0] < low and high < min(SPREADSHEET_DAYS[1], 1.1 * low)
    if days and len(values) >= _MANY_ROWS and _in_order(values) and not _round_figures(values):
        return f"{middle:.0f} looks like a spreadsheet's date"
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
    if count <= 2:
        return None
    if stream.label_is_numeric:
        return "it is declared numeric"
    if not _whole(numbers):
        measured = seldom_repeats or count > _MANY_ROWS
    else:
        gapless = np.ptp(numbers) < 1.05 * count  # As classes are numbered.
        most = _MANY_CLASSES if gapless else _MANY_CLASSES // 2
        measured = count > most or (count > _MANY_ROWS and seldom_repeats)
    return (
        f"it holds {count:,} different numbers, such as {show(distinct[0])}" if measured else None
    )
