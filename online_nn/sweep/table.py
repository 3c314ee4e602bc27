"""The tidy table, and the plot of it."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import asdict

from online_nn.core.description import phrase
from online_nn.core.parameters import number
from online_nn.core.writing import whole_file
from online_nn.sweep.grid import Grid, canonical, without_folders
from online_nn.sweep.ledger import FORMAT, PLOT, RESULTS, Ledger
from online_nn.sweep.manifest import Manifest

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


def tabulate(grid: Grid, ledger: Ledger, cells: Iterable[int]) -> pl.DataFrame:
    import polars as pl

    shown = {
        key: dict(zip(map(id, axis), _column(axis), strict=True)) for key, axis in grid.axes.items()
    }
    rows = []
    for cell in cells:
        values = grid.values(cell)
        keys = {key: shown[key][id(value)] for key, value in values.items()}
        rows += [keys | figures | keys for figures in ledger.figures(grid.key(cell))]
    return pl.DataFrame(rows, infer_schema_length=None)


def publish(table: pl.DataFrame, grid: Grid, folder: Path, manifest: Manifest) -> None:
    from online_nn.viz.figure import render
    from online_nn.viz.sweep import plot_sweep

    file, notes = io.BytesIO(), {"format": FORMAT} | asdict(manifest)
    table.write_parquet(file, metadata={"online-nn": json.dumps(notes)})
    _replace(folder / RESULTS, file.getvalue())
    _replace(folder / PLOT, render(plot_sweep(table, list(grid.axes), title=grid.name), "png", 150))


def _replace(path: Path, content: bytes) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(content)
