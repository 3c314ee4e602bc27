"""Columns to a CSV file that is safe to open in a spreadsheet."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from online_nn.core.points import Array
from online_nn.core.writing import File, whole_file

if TYPE_CHECKING:
    import polars as pl

# A spreadsheet evaluates a cell that starts so, unless the cell is a plain number.
_FORMULA = re.compile(r"(?![-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)(\s*[-+=@]|[\t\r\n])")


def write_csv(columns: Mapping[str, Array], path: File) -> None:
    """Write columns of one length, whole or not at all. Floats read back exactly.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    with whole_file(path) as draft:
        Export(draft).add(columns)


class Export:
    """A file that grows by some rows at a time. A column that they lack holds NaN there."""

    def __init__(self, draft: Path) -> None:
        self._draft, self._names = draft, list[str]()

    def add(self, columns: Mapping[str, Array]) -> None:
        import polars as pl

        frame = pl.DataFrame(
            [_series(name, np.asanyarray(cells)) for name, cells in columns.items()]
        )
        if self._names and frame.columns != self._names:
            self._widen(frame.columns)
        # Where ";" or a tab separates cells, it would start a new one inside unquoted text.
        split = any(
            re.search("[;\t]", s.name) or (s.dtype == pl.String and s.str.contains("[;\t]").any())
            for s in frame
        )
        with self._draft.open("ab") as file:
            frame.write_csv(
                file,
                include_header=not self._names,
                quote_style="non_numeric" if split else "necessary",
            )
        self._names = frame.columns

    def _widen(self, names: list[str]) -> None:
        import polars as pl

        narrow = self._draft.replace(self._draft.with_name("narrow-" + self._draft.name))
        cells = [
            pl.nth(self._names.index(n)) if n in self._names else pl.lit("NaN").alias(n)
            for n in names
        ]
        rows = pl.scan_csv(narrow, infer_schema=False, glob=False).select(cells)
        rows.sink_csv(self._draft, quote_style="non_numeric")
        narrow.unlink()


def _series(name: str, values: Array) -> "pl.Series":
    import polars as pl

    # A masked cell is left empty.
    gaps, values = np.flatnonzero(np.ma.getmask(values)), np.ma.getdata(values)
    if values.dtype.kind in "biuf":
        # The shortest text of a float32 is another number once it is read as a float64.
        values = values.astype(np.float64, copy=False) if values.dtype.kind == "f" else values
        return pl.Series(_inert(name), values).scatter(gaps, None)
    values = values.astype(str) if values.dtype.kind == "M" else values
    cells = [None if cell is None else str(cell) for cell in values.tolist()]
    safe = {cell: cell and _inert(cell) for cell in set(cells)}
    return pl.Series(_inert(name), [safe[cell] for cell in cells], pl.String).scatter(gaps, None)


def _inert(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text
