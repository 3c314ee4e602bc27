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
from online_nn.simulation.games import WARMUP, Timing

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
    delay: int = parameter(0, whole(0), "Withhold each label for this many more rounds.")
    horizon: int = parameter(0, whole(0), "Predict the label this many rows ahead.")

    @cached_property
    def _readings(self) -> dict[bool, Reading]:
        return {}

    def reading(self, task: str | None = None) -> Reading:
        from online_nn.data.files import Reader, dialect_of

        if (numeric := task == "regression") not in self._readings:
            columns = self.label, self.labels, self.features, self.drop or ()
            dialect = dialect_of(self.header, self.separator, self.decimal)
            reader = Reader(*columns, dialect, self.encoding, self.skip_incomplete, numeric)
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
        return Timing(self.scale, self.warmup, self.delay, self.horizon)
