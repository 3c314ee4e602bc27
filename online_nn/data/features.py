"""From a table's columns to a stream: numbers, categories, filled gaps and times.

A row's point depends on that row and earlier ones alone, and so is the same whether a file is read
whole or in parts.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import StrEnum
from numbers import Number

import numpy as np
from attrs import evolve

from online_nn.core.errors import InputError
from online_nn.core.points import Floats, Ints
from online_nn.data.assembly import assemble, is_gap
from online_nn.data.layout import is_number
from online_nn.data.roles import Roles, Wanted
from online_nn.data.stream import Cells, Columns, Stream, show
from online_nn.data.suspects import SAMPLE, no_category
from online_nn.data.times import Timekeeper

_TRUTHS = {"false": 0.0, "true": 1.0}


class Kind(StrEnum):
    NUMBER = "number"
    TRUTH = "true or false"
    CATEGORY = "category"


class Interpreter:
    """Give it the parts of one table in order. The first settles the kind of each column."""

    def __init__(self, roles: Roles, wanted: Wanted) -> None:
        self.roles, self._wanted = roles, wanted
        self._kinds: dict[int, Kind] = dict.fromkeys(roles.categories, Kind.CATEGORY)
        self._codes: dict[int, dict[object, float]] = {}
        self._levels: dict[int, list[str]] = {}
        self._latest: Floats | None = None
        self._filled: Ints = np.zeros(len(roles.features), np.int64)
        self._timekeeper = Timekeeper(wanted.time_format)

    @property
    def numeric(self) -> list[int]:
        """The columns that are, or may turn out to be, numbers."""
        roles, kinds = self.roles, self._kinds
        label = [roles.label] if self._wanted.numeric_label and roles.label is not None else []
        features = (i for i in roles.features if kinds.get(i, Kind.NUMBER) is Kind.NUMBER)
        return [*(i for i in features if i != roles.time), *label]

    def features(self, table: Columns) -> Cells:
        chosen = self.roles.features
        self._kinds |= {i: _kind_of(table, i) for i in chosen if i not in self._kinds}
        numbers = [i for i in chosen if self._kinds[i] is Kind.NUMBER]
        if len(numbers) == len(chosen):
            return table.points(chosen)
        measured = table.points(numbers) if numbers else None
        coded = {i: self._coded(table, i) for i in chosen if self._kinds[i] is not Kind.NUMBER}
        places = {i: place for place, i in enumerate(numbers)}
        columns = [
            measured.values[:, places[i]] if measured and i in places else coded[i] for i in chosen
        ]

        def given(row: int, axis: int) -> object:
            if measured and (i := chosen[axis]) in places:
                return measured.given(row, places[i])
            return None if math.isnan(code := columns[axis].item(row)) else code

        names, rounded = [table.names[i] for i in chosen], measured.rounded if measured else ()
        return Cells(table.origin, names, np.column_stack(columns), given, None, rounded)

    def _coded(self, table: Columns, column: int) -> Floats:
        """Categories are numbered as they appear, which makes any two equally far apart."""
        values, which = table.words(column, literal=column in self.roles.categories)
        if None in values and not (self._wanted.fill_gaps or self._wanted.skip_incomplete):
            _refuse_a_mark(table, column, int((which == values.tolist().index(None)).argmax()))
        if self._kinds[column] is Kind.TRUTH:
            coded = [math.nan if v is None else _TRUTHS.get(str(v).lower(), -1) for v in values]
            if -1 in coded:
                row = int((which == coded.index(-1)).argmax())
                raise InputError(
                    f"{table.origin.at(row, table.names[column])}: {show(values[which[row]])} is "
                    f"neither true nor false. Fix it, or pass "
                    f"{table.origin.option('categories', table.names[column])}."
                )
            return np.take(coded, which)
        codes = self._codes.setdefault(column, {None: math.nan})
        levels = self._levels.setdefault(self.roles.features.index(column), [])
        for value in values.tolist():
            if value not in codes:
                codes[value] = float(len(levels))
                levels.append(str(value))
        return np.take([codes[value] for value in values.tolist()], which)

    def stream(
        self,
        table: Columns,
        x: Cells,
        y: Cells,
        apart: Sequence[Columns | None] = (None, None),
        part: bool = False,
    ) -> Stream:
        """`apart` holds the times, and the label times, where they are no columns of the table."""
        wanted, roles, filled = self._wanted, self.roles, self._filled
        sources = zip(apart, (roles.time, roles.label_time), strict=True)
        timed = [(own, 0) if own else (table, i or 0) for own, i in sources if own or i is not None]
        if timed and not (apart[0] or roles.time is not None):
            raise InputError(
                f"Label times need the rows' own: give {table.origin.option('time', 'COLUMN')}."
            )
        times = [self._timekeeper.read(*source) for source in timed]
        if wanted.fill_gaps:
            x, counts = self._without_gaps(x)
            filled = filled + counts
        stream = assemble(
            x,
            y,
            times,
            skip_incomplete=wanted.skip_incomplete,
            numeric_label=wanted.numeric_label,
            part=part,
        )
        self._timekeeper.check(times, stream.places)
        if wanted.fill_gaps:  # Only now, as the rows before a fault may be read again.
            self._filled, self._latest = filled, x.values[-1]
        kinds = {table.names[i]: self._kinds[i] for i in roles.features}
        read_as = {name: str(kind) for name, kind in kinds.items() if kind is not Kind.NUMBER}
        read_as |= {
            t.names[0]: role for t, role in zip(times, ("time", "label time"), strict=False)
        }
        return evolve(
            stream,
            levels=self._levels,
            read_as=read_as,
            filled=filled if wanted.fill_gaps else None,
        )

    def _without_gaps(self, x: Cells) -> tuple[Cells, Ints]:
        """A gap takes the column's latest value. Before it has any: 0, or a category of its own."""
        values, gaps = x.values.copy(), ~np.isfinite(x.values)
        for axis in np.flatnonzero(gaps.any(axis=0)).tolist():
            rows = np.flatnonzero(gaps[:, axis])
            gaps[rows, axis] = [is_gap(x.given(row, axis)) for row in rows.tolist()]
            first = -1.0 if axis in self._levels else 0.0
            before = first if self._latest is None else self._latest[axis]
            source = np.maximum.accumulate(
                np.isfinite(values[:, axis]) * np.arange(1, len(values) + 1)
            )
            latest = np.append(before, values[:, axis])[source]
            values[gaps[:, axis], axis] = latest[gaps[:, axis]]

        def given(row: int, axis: int) -> object:
            return values[row, axis] if gaps[row, axis] else x.given(row, axis)

        return evolve(x, values=values, given=given), gaps.sum(axis=0)


def _refuse_a_mark(table: Columns, column: int, row: int) -> None:
    """An empty cell is left for `assemble` to name."""
    values, which = table.words(column, row + 1, literal=True)
    if (mark := values[which[row]]) is not None:
        name, option = table.names[column], table.origin.option
        raise InputError(
            f"{table.origin.at(row, name)}: {show(mark)} marks a missing value. Pass "
            f"{option('skip_incomplete')} or {option('fill_gaps')}; or if it is a value, "
            f"{option('categories', name)}."
        )


def _is_a_number(cell: object) -> bool:
    return is_number(cell) if isinstance(cell, str) else isinstance(cell, Number) and cell == cell


def _kind_of(table: Columns, column: int) -> Kind:
    """By its first rows. Where numbers and text mix, reading it as numbers names the fault."""
    if isinstance(first := table.first(column), bool | np.bool_):
        return Kind.TRUTH
    if table.is_numeric(column) or _is_a_number(first):
        return Kind.NUMBER
    values, which = table.words(column, SAMPLE)
    counts = np.bincount(which)
    present = [i for i, value in enumerate(values) if value is not None]
    said = [i for i in present if not (isinstance(values[i], str) and is_gap(values[i]))]
    if said and all(str(values[i]).lower() in _TRUTHS for i in present):
        return Kind.TRUTH
    numbers = [i for i in said if _is_a_number(values[i])]
    if not said or said[0] in numbers or 2 * counts[numbers].sum() >= counts[said].sum():
        return Kind.NUMBER
    name = table.names[column]
    if reason := no_category(name, values[present].tolist(), int(counts[present].sum())):
        raise table.origin.not_numbers(name, values[said[0]], is_label=False, reason=reason)
    return Kind.CATEGORY
