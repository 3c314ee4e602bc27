"""The `[data]` table of a scenario: a recorded stream, in place of a process and a target."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from online_nn.catalog.reading import Reading
from online_nn.core.parameters import (
    REQUIRED,
    Parameters,
    flag,
    many,
    one_of,
    parameter,
    parametrized,
    text,
    whole,
)
from online_nn.simulation.timing import WARMUP, Timing, read_delay

if TYPE_CHECKING:
    from online_nn.data import Stream


@parametrized
class Recorded(Parameters):
    """A file of rows, replayed in order."""

    file: str = parameter(REQUIRED, text, "The table's path, from the scenario file's folder.")
    label: str | None = parameter(None, str, "The column to predict, by name or number.")
    labels: str | None = parameter(None, text, "A second file that holds the labels.")
    features: tuple[str, ...] | None = parameter(None, many(str), "Use only these columns.")
    drop: tuple[str, ...] | None = parameter(None, many(str), "Leave out these columns.")
    header: bool | None = parameter(None, flag, "Whether the first row names the columns.")
    separator: str | None = parameter(None, text, 'Between cells: a character, "tab" or "space".')
    decimal: str | None = parameter(None, text, 'The decimal mark: "." or ",".')
    encoding: str = parameter("utf-8", text, "The text encoding.")
    skip_incomplete: bool = parameter(False, flag, "Skip and count rows with a missing value.")
    scale: str = parameter(
        "none",
        one_of("scale", "none", "standard"),
        "standard divides each feature by its deviation in the warm-up.",
    )
    warmup: int = parameter(
        WARMUP, whole(2), "The rows that fit the scale, and are then not scored."
    )
    delay: int | str = parameter(
        0, read_delay, 'Withhold each label for this many more rounds, or for a time such as "2h".'
    )
    horizon: int = parameter(0, whole(0), "Predict the label this many rows ahead.")
    categories: tuple[str, ...] | None = parameter(
        None, many(str), "Read these columns as categories, whatever they hold."
    )
    fill_gaps: bool | None = parameter(None, flag, "Fill a missing feature with its latest value.")
    time: str | None = parameter(None, str, "The column with each row's time.")
    label_time: str | None = parameter(
        None, str, "The column with the time when its label is known."
    )
    time_format: str | None = parameter(None, text, 'How times are written, as in "%d/%m/%Y".')
    sheet: str | None = parameter(None, str, "The sheet of a workbook.")

    @cached_property
    def _readings(self) -> dict[bool, Reading]:
        return {}

    def reading(self, task: str | None = None) -> Reading:
        from online_nn.data.files import Reader, dialect_of
        from online_nn.data.roles import Wanted

        if (numeric := task == "regression") not in self._readings:
            wanted = Wanted(
                features=self.features,
                drop=self.drop or (),
                categories=self.categories or (),
                time=self.time,
                label_time=self.label_time,
                time_format=self.time_format,
                skip_incomplete=self.skip_incomplete,
                fill_gaps=bool(self.fill_gaps),
                numeric_label=numeric,
            )
            dialect = dialect_of(self.header, self.separator, self.decimal, self.sheet)
            reader = Reader(self.label, self.labels, wanted, dialect, self.encoding)
            self._readings[numeric] = Reading(self.file, reader)
        return self._readings[numeric]

    def stream(self, task: str | None = None) -> Stream:
        """All the rows, read once."""
        return self.reading(task).whole()

    def pairs(self, task: str | None = None) -> Stream:
        """Each row with the label that it is to predict."""
        return self.stream(task).ahead(self.horizon)

    @property
    def timing(self) -> Timing:
        return Timing(
            self.scale,
            self.warmup,
            self.delay,
            self.horizon,
            bool(self.label_time),
            bool(self.fill_gaps),
        )
