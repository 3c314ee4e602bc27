"""When the rows of a recorded stream are scored, and when their labels come."""

from __future__ import annotations

import re
from datetime import timedelta
from fractions import Fraction

import numpy as np
from attrs import frozen

from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, one_of, parameter, whole
from online_nn.core.points import Array
from online_nn.core.text import counted
from online_nn.simulation.arrivals import Arrivals
from online_nn.simulation.replayed import Rows

WARMUP = 100
_UNITS: dict[str, int | Fraction] = {
    "ms|milliseconds?": Fraction(1, 1000),
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86_400,
    "w|weeks?": 604_800,
}
_SPAN = re.compile(r"\s*(\d*\.?\d+)\s*([a-z]+)")
_CENTURY = 3_200_000_000


def _seconds(span: str) -> Fraction:
    if _SPAN.sub("", span).strip():
        raise ValueError
    total = Fraction(0)
    for count, unit in _SPAN.findall(span):
        sizes = [size for names, size in _UNITS.items() if re.fullmatch(names, unit)]
        if not sizes or (total := total + Fraction(count) * sizes[0]) > _CENTURY:
            raise ValueError
    return total


def read_delay(value: object) -> int | str:
    """A number of rounds, or a span of time as text."""
    if isinstance(value, timedelta | np.timedelta64):
        value = (
            f"{np.timedelta64(value) / np.timedelta64(1, 's'):.6f}".rstrip("0").rstrip(".") + "s"
        )
    try:
        if isinstance(value, str) and re.search("[a-zA-Z]$", value.strip()):
            # A capital M may be meant for months.
            _seconds(
                span := value.strip() if value.strip().endswith("M") else value.strip().lower()
            )
            return span
        return int(whole(0)(value))
    except ValueError:
        raise ValueError(
            "a whole number of rounds from 0, or a time such as 90s, 2h or 1d"
        ) from None


@frozen
class Timing:
    scale: str = parameter("none", one_of("scale", "none", "standard"), "How features are scaled.")
    warmup: int = WARMUP
    delay: int | str = parameter(0, read_delay, "For how long a label is withheld.")
    horizon: int = parameter(0, whole(0), "How many rows ahead the label is.")
    label_times: bool = False
    """Whether each row says when its label came."""
    fill_gaps: bool = False

    @property
    def by_the_clock(self) -> bool:
        return self.label_times or isinstance(self.delay, str)

    @property
    def lag(self) -> int:
        """A label from H rows ahead is only known then."""
        return (self.delay if isinstance(self.delay, int) else 0) + max(self.horizon - 1, 0)

    @property
    def first(self) -> int:
        warmup = checked("warmup", self.warmup, whole(2)) if self.scale == "standard" else 0
        return max(self.lag + 1, warmup)

    def check(self, pairs: int, rows: int) -> None:
        if pairs <= self.first:
            cut = f" (--steps leaves {pairs:,})" if rows > self.first + self.horizon else ""
            raise InputError(
                f"There is nothing to score: the stream has {counted(rows, 'row')}{cut}, and "
                "needs over "
                f"{self.first + self.horizon:,} (one to start, and any delay, horizon and warm-up)."
            )

    def arrivals(self, rows: Rows) -> Arrivals:
        if rows.times is None or rows.label_times is None:
            raise InputError(f"A delay of {self.delay} needs each row's time. Give it with --time.")
        due = (
            _later(rows.label_times, self.delay)
            if isinstance(self.delay, str)
            else rows.label_times
        )
        arrivals = Arrivals.of(rows.times, due, self.lag)
        if not len(arrivals.order):
            plain = " Times that are plain numbers count as seconds." * (due.dtype.kind != "M")
            raise InputError(
                f"There is nothing to score: no label comes before the last row.{plain}"
            )
        return arrivals


def _later(times: Array, span: str) -> Array:
    seconds = _seconds(span)
    if times.dtype.kind == "M":
        return np.asarray(times + np.timedelta64(round(seconds * 10**6), "us"))
    from online_nn.data.suspects import SPREADSHEET_DAYS

    if SPREADSHEET_DAYS[0] < times.min() <= times.max() < SPREADSHEET_DAYS[1]:
        raise InputError(
            f"Times such as {times[0]:g} may be seconds, or a spreadsheet's days, so a delay of "
            f"{span} is unclear. Save them as dates, or count the seconds from 0."
        )
    return np.asarray(times + (int(seconds) if seconds.denominator == 1 else float(seconds)))
