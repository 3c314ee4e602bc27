"""The columns that say when a row came, and when its label did."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial
from numbers import Real

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.points import Array, Ints
from online_nn.data.layout import is_compact_date, is_number
from online_nn.data.stream import Cells, Columns, show
from online_nn.data.suspects import UNIX_SECONDS

_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_LATER = datetime(1971, 2, 2)
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_NANOSECONDS = {1: 10**9, 10**3: 10**6, 10**6: 10**3, 10**9: 1}
"""In one tick of a Unix time, by the ticks in a second."""
NUMBERS, PLAIN, ZONED = "plain numbers", "dates with no time zone", "dates with a time zone"


class Timekeeper:
    """Give it the parts of one table in order. The first time settles what kind they all are."""

    def __init__(self, pattern: str | None) -> None:
        self._pattern = pattern
        self._kind: str | None = None
        self._ticks: int | None = None
        self._day_first: bool | None = None
        self._latest: Array | None = None

    def read(self, table: Columns, column: int) -> Cells:
        """As numbers, or as `datetime64`: in UTC, if they have a zone."""
        (values, which), name = table.words(column), table.names[column]

        def fault(value: int, what: str) -> InputError:
            row = int((which == value).argmax())
            return InputError(f"{table.origin.at(row, name)}: {show(values[value])} {what}.")

        if values.dtype.kind == "M":
            missing, times = np.isnat(values), values
            self._settle(PLAIN, lambda what: fault(0, what))
        else:
            missing = np.array([value is None for value in values.tolist()])
            present = np.flatnonzero(~missing).tolist()
            found = self._converted(
                values[present].tolist(), lambda i, what: fault(present[i], what)
            )
            times = np.zeros(len(values), found.dtype)
            times[present] = found
        return Cells(
            table.origin, [name], times[which], lambda r, _: values[which[r]], missing[which]
        )

    def _settle(self, kind: str, fault: Callable[[str], InputError]) -> None:
        if (first := self._kind or kind) != kind:
            raise fault(f"does not go with the times before it, which are {first}. Write all alike")
        self._kind = kind

    def _converted(self, values: list[object], fault: Callable[[int, str], InputError]) -> Array:
        if not values:
            return np.empty(0, float if self._kind == NUMBERS else "datetime64[us]")
        if self._are_numbers(values[0]):
            return self._numbers(values, fault)
        self._choose_order(values, fault)
        stamps = []
        for i, value in enumerate(values):
            try:
                moment = self._moment(value)
            except (ValueError, OverflowError, Warning):
                raise fault(i, "is not a time. Fix it, or pass --time-format") from None
            if (kind := ZONED if moment.tzinfo else PLAIN) != self._kind:
                self._settle(kind, lambda what: fault(i, what))  # noqa: B023
            epoch = _EPOCH.replace(tzinfo=UTC) if moment.tzinfo else _EPOCH
            stamps.append((moment - epoch) // _MICROSECOND)
        return np.array(stamps, "datetime64[us]")

    def _are_numbers(self, first: object) -> bool:
        if self._pattern or is_compact_date(str(first)) or re.match(r"\d+\.\d+\.", str(first)):
            return False
        return is_number(first) if isinstance(first, str) else isinstance(first, Real)

    def _numbers(self, values: list[object], fault: Callable[[int, str], InputError]) -> Array:
        """Those that lie where Unix times do become dates."""
        numbers: list[float] = []
        for i, value in enumerate(values):
            try:
                text = str(value).replace(",", ".")
                numbers.append(int(text) if text.lstrip("-").isdecimal() else float(text))
            except ValueError:
                raise fault(i, "is not a number, as the times before it are. Fix it") from None
            if not abs(numbers[-1]) < 9e18:
                raise fault(i, "is too large for a time. Fix it")
        low, high = UNIX_SECONDS
        ticks = next((t for t in _NANOSECONDS if low * t < numbers[0] < high * t), None)
        self._ticks = self._ticks if self._kind else ticks
        self._settle(ZONED if self._ticks else NUMBERS, lambda what: fault(0, what))
        if not self._ticks:
            return np.array(numbers)
        stamps = [round(number * _NANOSECONDS[self._ticks]) for number in numbers]
        if odd := [i for i, stamp in enumerate(stamps) if abs(stamp) > 9e18]:
            raise fault(odd[0], "is in another unit than the times before it. Write all alike")
        return np.array(stamps, "datetime64[ns]")

    def _choose_order(self, values: list[object], fault: Callable[[int, str], InputError]) -> None:
        """Whether 01/02/2024 is in February. Some date has to show it, unless they have dots."""
        if self._pattern or self._day_first is not None:
            return
        doubt = None
        for i, value in enumerate(values):
            if isinstance(value, str) and (found := _DAY_AND_MONTH.search(value)):
                first, second = int(found[1]), int(found[3])
                if max(first, second) > 12 or found[2] == ".":
                    self._day_first = second <= 12
                    return
                doubt = i if doubt is None and first != second else doubt
        if doubt is not None:
            advice = 'Pass --time-format, such as "%d/%m/%Y %H:%M" or "%m/%d/%Y"'
            raise fault(doubt, f"could begin with the day or with the month. {advice}")

    def _moment(self, value: object) -> datetime:
        if isinstance(value, date):
            return value if isinstance(value, datetime) else datetime(*value.timetuple()[:3])
        if self._pattern:
            return datetime.strptime(str(value), self._pattern)
        try:
            return datetime.fromisoformat(str(value))
        except ValueError:
            return self._in_words(str(value))

    def _in_words(self, text: str) -> datetime:
        from dateutil import parser

        found = _DAY_AND_MONTH.search(text)
        # It would swap day and month where they do not fit, and guess at a lone number.
        if found and int(found[3 if self._day_first else 1]) > 12:
            raise ValueError
        if not re.search(r"\d\W|\W\d|\d{8}", text):
            raise ValueError
        with warnings.catch_warnings(action="error"):  # As for a time zone that it does not know.
            read = partial(parser.parse, text, dayfirst=bool(found and self._day_first))
            moment = read(default=_EPOCH)
            # Of Jan-01, it cannot be told whether it has a day or a year.
            if moment.year == _EPOCH.year and read(default=_LATER).date() not in (
                moment.date(),
                _LATER.date(),
            ):
                raise ValueError
        return moment

    def check(self, times: Sequence[Cells], kept: Ints) -> None:
        """Of the rows that are kept: none is before the last, and no label is before its row."""
        if not (times and len(kept)):
            return
        own, *labels = (cells.values[kept] for cells in times)
        before = np.concatenate([own[:1] if self._latest is None else self._latest, own[:-1]])
        faults = [(times[0], own < before, "is before the time of the row above. Sort the rows")]
        if labels:
            faults.append((times[1], labels[0] < own, "is before the row's own time. Fix it"))
        for cells, wrong, what in faults:
            if wrong.any():
                row = int(kept[wrong.argmax()])
                place = cells.origin.at(row, cells.names[0])
                raise InputError(f"{place}: {show(cells.given(row, 0))} {what}.")
        self._latest = own[-1:]
