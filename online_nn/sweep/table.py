"""The tidy tables, and the plot of them."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from attrs import asdict

from online_nn.core.description import Table, phrase
from online_nn.core.parameters import number
from online_nn.core.writing import whole_file
from online_nn.results.sweeps import CURVES, FORMAT, RESULTS, Sweep
from online_nn.sweep.grid import Grid, canonical, without_folders
from online_nn.sweep.job import CURVE
from online_nn.sweep.ledger import PLOT, Ledger
from online_nn.sweep.manifest import Manifest
from online_nn.theory.growth import checkpoints

if TYPE_CHECKING:
    import polars as pl


def preload() -> None:
    """Import what the end of a sweep needs, while the workers are busy."""
    import matplotlib.backends.backend_agg  # noqa: F401
    import polars  # noqa: F401

    import online_nn.viz.sweep  # noqa: F401


def _column(values: list[object]) -> Sequence[object]:
    """A swept key's values under one type: numbers if they all are, and else text."""
    if {type(value) for value in values} == {bool}:
        return values
    if all(type(value) is int and abs(value) < 2**63 for value in values):
        return values
    with suppress(ValueError):
        if all(not isinstance(value, str) or "/" in value for value in values):
            floats = [float(number(value)) for value in values]
            if len(set(floats)) == len(values):
                return floats
    values = json.loads(without_folders(canonical(values)))
    texts = list(map(_text, values))
    return texts if len(set(texts)) == len(values) else list(map(canonical, values))


def _text(value: object) -> str:
    if isinstance(value, dict) and "kind" in value:
        return phrase(value)
    return value if isinstance(value, str) else canonical(value)


def tabulate(grid: Grid, ledger: Ledger, cells: Iterable[int]) -> Sweep:
    import polars as pl

    shown = {
        key: dict(zip(map(id, axis), _column(axis), strict=True)) for key, axis in grid.axes.items()
    }
    rows, curves = [], []
    for cell in cells:
        values = grid.values(cell)
        keys = {key: shown[key][id(value)] for key, value in values.items()}
        for figures in ledger.figures(grid.key(cell)):
            if curve := figures.pop(CURVE, None):
                curve["totals"] = np.array(curve["totals"], float)
                curves.append(
                    keys | {"trial": figures["trial"], "rounds": figures["steps"]} | curve
                )
            rows.append(keys | figures | keys)
    table = pl.DataFrame(rows, infer_schema_length=None)
    return Sweep(grid.name, list(grid.axes), table, _with_lists(curves))


def _with_lists(curves: list[Table]) -> pl.DataFrame:
    import polars as pl

    if not curves:
        return pl.DataFrame()
    rounds = list(map(cache(checkpoints), (curve.pop("rounds") for curve in curves)))
    totals = [curve.pop("totals") for curve in curves]
    numbers = dict.fromkeys(("sigma", "boundary_dimension", "predicted_exponent"), pl.Float64)
    table = pl.DataFrame(
        curves, schema_overrides=numbers | {"theorem": pl.String}, infer_schema_length=None
    )
    return table.with_columns(
        rounds=pl.Series(rounds).cast(pl.List(pl.Int64)),
        totals=pl.Series(totals).cast(pl.List(pl.Float64)),
    )


def publish(sweep: Sweep, folder: Path, manifest: Manifest) -> None:
    """`RESULTS` comes after `CURVES`, so a folder that has it has both."""
    from online_nn.viz.figure import render
    from online_nn.viz.sweep import plot_sweep

    notes = {"online-nn": json.dumps({"format": FORMAT} | asdict(manifest))}
    for name, table in ((CURVES, sweep.curves), (RESULTS, sweep.table)):
        if len(table):
            table.write_parquet(file := io.BytesIO(), metadata=notes)
            _replace(folder / name, file.getvalue())
    figure = plot_sweep(sweep.table, sweep.keys, title=sweep.name)
    _replace(folder / PLOT, render(figure, "png", 150))


def _replace(path: Path, content: bytes) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(content)
