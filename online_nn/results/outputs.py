"""The files of `--out` and `--csv`, as sinks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from online_nn.core.writing import writing
from online_nn.results.parquet import TrialFile
from online_nn.results.settling import Page, Settler
from online_nn.results.storage import trial_path
from online_nn.simulation.chunk import Chunk


class Folder:
    """A file for each trial. `shown` is the folder's name in errors."""

    def __init__(self, draft: Path, shown: Path) -> None:
        self._draft, self._shown = draft, shown
        self._file: TrialFile | None = None

    def __call__(self, chunk: Chunk) -> None:
        with writing(self._shown):
            if not (self._file and chunk.start):
                self.close()
                self._file = TrialFile(trial_path(self._draft, chunk.trial))
            self._file(chunk)

    def close(self) -> None:
        if self._file:
            with writing(self._shown):
                self._file.close()


class Spreadsheet:
    """The first trial, with a line for each row. `features` name the coordinates, and `levels`
    the values of those that are categories."""

    def __init__(
        self, draft: Path, features: Sequence[str], levels: Mapping[int, Sequence[str]]
    ) -> None:
        self._levels = levels
        from online_nn.data.export import Export  # It brings all the readers with it.

        self._export, self._features, self._settler = Export(draft), features, Settler(self._write)

    def __call__(self, chunk: Chunk) -> None:
        if chunk.trial == 0:
            self._settler(chunk)

    def _write(self, page: Page) -> None:
        rows, points = np.arange(page.start, page.stop), page.points
        columns = {"row": rows} | page.columns
        unanswered = (rows < page.start + page.first) | (page.columns.get("log.asked", 0) == 1)
        for name, column in page.columns.items():
            if name == "prediction" or name.startswith("k."):
                columns[name] = np.ma.array(column, mask=unanswered)
        if points.ndim == 1:
            columns["point"] = points
        else:
            names = self._features or [f"x{i + 1}" for i in range(points.shape[1])]
            for axis, (name, x) in enumerate(zip(names, points.T, strict=True)):
                if axis in self._levels:  # The code -1 is a gap before the first value.
                    x = np.array([*self._levels[axis], None], object)[x.astype(int)]
                columns[f"feature.{name}" if name in columns else name] = x
        self._export.add(columns)
