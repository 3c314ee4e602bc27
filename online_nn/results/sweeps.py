"""A finished sweep: its trials, each one's curve, and the exponent of each cell."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from attrs import frozen

from online_nn.core.description import Table
from online_nn.core.errors import InputError, unknown
from online_nn.core.facts import Verdict
from online_nn.core.parameters import number
from online_nn.core.points import Floats, Ints
from online_nn.core.writing import File, note_input, whole_file
from online_nn.theory.growth import Growth, growth, interval

if TYPE_CHECKING:
    import polars as pl

RESULTS, CURVES, LEDGER = "results.parquet", "curves.parquet", "progress.sqlite"
FORMAT = 2
THEORY = ("verdict", "theorem", "sigma", "boundary_dimension", "predicted_exponent")
"""The columns of `curves` that say what the theory knows of a trial's setting."""


@frozen(slots=False, eq=False)
class CellCurves:
    """The trials of one cell."""

    values: Table
    """Of the swept keys."""
    quantity: str
    """What is totalled: mistakes; or under noise the excess risk; or else the squared error."""
    rounds: Ints
    totals: Floats
    """For each trial, after each of `rounds`."""
    theory: Table

    @cached_property
    def growth(self) -> Growth:
        found = Verdict(self.theory["verdict"], self.theory["theorem"], "")
        return growth(self.rounds, self.totals, self.quantity == "mistakes", found)

    def to_row(self) -> Table:
        fit, last = self.growth, self.totals[:, -1]
        (low, high), (least, most) = (
            ends or (None, None) for ends in (interval(last), fit.interval)
        )
        counts = {"trials": len(last), "steps": int(self.rounds[-1]), "quantity": self.quantity}
        total = {
            "total": float(last.mean()),
            "total_low": low and max(low, 0.0),
            "total_high": high,
        }
        exponent = {"exponent": fit.exponent, "exponent_low": least, "exponent_high": most}
        return (
            self.values | counts | total | exponent | {"law": fit.law} | self.theory | self.values
        )


@frozen(slots=False, eq=False)
class Sweep:
    name: str
    keys: list[str]
    """The swept ones."""
    table: pl.DataFrame
    """A row for each cell and trial."""
    curves: pl.DataFrame
    """The same rows, with the lists `rounds` and `totals`. Release 0.1 kept none."""

    def first(self, count: int | None = None) -> list[CellCurves]:
        """So many of the cells that have curves; by default all."""
        if not len(self.curves):
            return []
        groups = islice(self.curves.group_by(self.keys, maintain_order=True), count)
        return [self._cell(part) for _, part in groups]

    def _cell(self, part: pl.DataFrame) -> CellCurves:
        # A trial that left the space, or gave up, takes the theory of its whole cell with it.
        row = part.sort(part["verdict"] != "unknown", "predicted_exponent").row(0, named=True)
        totals = part["totals"].list.to_array(len(row["rounds"])).to_numpy()
        values, theory = ({name: row[name] for name in names} for names in (self.keys, THEORY))
        return CellCurves(values, row["quantity"], np.array(row["rounds"]), totals, theory)

    @cached_property
    def rates(self) -> pl.DataFrame:
        """A row for each cell: its mean total and exponent, with 95% intervals, and the bound."""
        import polars as pl

        return pl.DataFrame(
            [cell.to_row() for cell in self.with_curves()], infer_schema_length=None
        )

    def with_curves(self, count: int | None = None) -> list[CellCurves]:
        if not len(self.curves):
            raise InputError(
                f"The sweep {self.name} was made by a release that kept no curves. Sweep again in "
                "another folder, or with more --trials."
            )
        return self.first(count)

    def where(self, values: Mapping[str, object]) -> Sweep:
        """The cells in which these swept keys have these values, or one of a list."""
        import polars as pl

        table, curves = self.table, self.curves
        for key, wanted in values.items():
            if key not in self.keys:
                raise unknown("swept key", key, self.keys)
            levels = table[key].unique(maintain_order=True).to_list()
            listed = wanted if isinstance(wanted, list | tuple) else [wanted]
            kept = pl.col(key).is_in([_level(key, value, levels) for value in listed])
            table, curves = table.filter(kept), curves.filter(kept) if len(curves) else curves
        return Sweep(self.name, self.keys, table, curves)

    def to_latex(self, path: File | None = None) -> str:
        """`rates` as a tabular for the package booktabs. It is also written to `path`, if given."""
        from online_nn.results.latex import as_latex, check_latex

        text = as_latex(self.keys, self.rates)
        if path is not None:
            check_latex(path)
            with whole_file(path) as draft:
                draft.write_text(text, "utf-8")
        return text


def _level(key: str, value: object, levels: Sequence[object]) -> object:
    for level in levels:
        with suppress(ValueError):
            if math.isclose(number(level), number(value), rel_tol=1e-15):
                return level
        if str(level).lower() == str(value).lower():
            return level
    raise unknown(f"value of {key}", value, map(str, levels))


def is_sweep(folder: File) -> bool:
    return any((Path(folder) / name).is_file() for name in (RESULTS, LEDGER))


def load_sweep(folder: File) -> Sweep:
    """Open a sweep's folder. It runs no code, and needs no plug-in."""
    import polars as pl

    folder = Path(folder)
    if not (folder / RESULTS).is_file():
        advice = " Run the sweep's command again to resume it." if is_sweep(folder) else ""
        raise InputError(f"{folder} holds no finished sweep: it has no {RESULTS}.{advice}")
    try:
        files = {name: folder / name for name in (RESULTS, CURVES) if (folder / name).exists()}
        content = {name: path.read_bytes() for name, path in files.items()}
        for path in files.values():
            note_input(path)
        table = pl.read_parquet(content[RESULTS])
        curves = pl.read_parquet(content[CURVES]) if CURVES in content else pl.DataFrame()
        notes = json.loads(pl.read_parquet_metadata(content[RESULTS])["online-nn"])
        keys = list(notes["axes"])
    except (OSError, ValueError, KeyError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"The sweep in {folder} is damaged: {error!r:.80}. Run it again to rewrite its tables."
        ) from None
    if notes["format"] > FORMAT:
        raise InputError(f"{folder} has sweep format {notes['format']}. Upgrade online-nn.")
    return Sweep(folder.resolve().name, keys, table, curves)
