"""A sweep's table as a picture: one key across, a line for the next, and panels for the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from online_nn.core.description import Table
from online_nn.core.errors import unknown
from online_nn.theory.growth import student
from online_nn.viz.figure import new_figure
from online_nn.viz.legend import look, wrapped
from online_nn.viz.scales import set_scale
from online_nn.viz.style import literal, style

MOST_LINES, MOST_PANELS, MOST_NAMES = 12, 12, 24


def plot_sweep(
    table: pl.DataFrame, keys: Sequence[str], y: str | None = None, *, title: str = ""
) -> Figure:
    """Each cell's mean of the column `y` over its trials, with Student's 95% interval.

    The numeric key with the most values goes across. Cells are never averaged together.
    """
    regression = "squared_error" in table and not table["squared_error"].has_nulls()
    y = y or ("squared_error" if regression else "mistakes")
    for name in (*keys, y):
        if name not in table:
            raise unknown("column", name, table.columns)
    levels = {key: table[key].unique(maintain_order=True).to_list() for key in keys}
    varied = [key for key in keys if len(levels[key]) > 1] or [keys[0]]
    x = max(varied, key=lambda key: (table[key].dtype.is_numeric(), len(levels[key])))
    hue, *rest = sorted(set(varied) - {x}, key=lambda k: (-len(levels[k]), keys.index(k))) or [""]
    cells = table.group_by(varied, maintain_order=True).agg(
        mean=pl.col(y).mean(),
        error=pl.col(y).std() / pl.col(y).count().sqrt(),
        count=pl.col(y).count(),
    )
    shown, names = cells, None
    if not table[x].dtype.is_numeric():
        names = levels[x][:MOST_NAMES]
        shown = shown.filter(pl.col(x).is_in(names))
    lines = levels[hue][:MOST_LINES] if hue else [None]
    shown = shown.filter(pl.col(hue).is_in(lines)) if hue else shown
    panels = (shown.partition_by(rest) if rest else [shown])[:MOST_PANELS]
    columns = len(panels) if len(panels) <= 3 else 2 if len(panels) == 4 else 3
    rows = math.ceil(len(panels) / columns)
    extra: Table = {"markersize": 4, "linestyle": ""} if names else {"markersize": 4}
    looks = [look(j) | extra for j in range(len(lines))]
    with style(10):
        figure = new_figure((3.8 * columns + 1.6 + 1.6 * bool(hue), 3 * rows + 1))
        grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        for i, (ax, panel) in enumerate(zip(grid, panels, strict=False)):
            for j, value in enumerate(lines):
                part = panel.filter(pl.col(hue) == value) if hue else panel
                shift = 0.6 * ((j + 0.5) / len(lines) - 0.5)
                _line(ax, part, x, names, shift, looks[j])
            ax.set_title("\n".join(f"{k} = {_short(panel[k][0])}" for k in rest), fontsize=9)
            ax.grid(axis="y")
            if i % columns == 0:
                ax.set_ylabel(literal(y.replace("_", " ")))
            if i + columns >= len(panels):
                ax.set_xlabel(literal(x))
                ax.tick_params(labelbottom=True)
                _across(ax, shown[x], names)
        for ax in grid[len(panels) :]:
            ax.set_visible(False)
        if _is_wide(shown["mean"]):
            set_scale(grid[0], "y", log=True)
        if hue:
            marks = [Line2D([], [], **pen) for pen in looks]
            labels = list(map(_short, lines))
            figure.legend(marks, labels, title=literal(hue), loc="outside right center")
        notes = ["means with 95% intervals"] * bool((cells["count"] > 1).any())
        if (count := sum(map(len, panels))) < len(cells):
            notes.append(f"{count:,} of {len(cells):,} cells")
        figure.suptitle(": ".join(filter(None, (_short(title), ", ".join(notes)))), wrap=True)
    return figure


def _short(value: object, width: int = 32, lines: int = 2) -> str:
    return wrapped(f"{value:.6g}" if isinstance(value, float) else value, width, lines)


def _is_wide(values: pl.Series) -> bool:
    finite = values.drop_nulls().cast(pl.Float64).drop_nans().to_numpy()
    return bool(len(finite) and 0 < 30 * finite.min() <= finite.max())


def _line(
    ax: Axes,
    cells: pl.DataFrame,
    x: str,
    names: list[object] | None,
    shift: float,
    pen: Table,
) -> None:
    """Numbers are joined by a line. Names are not, and stand a little apart."""
    if names:
        places = np.array([names.index(name) + shift for name in cells[x]])
    else:
        places = (cells := cells.sort(x))[x].to_numpy()
    mean, error, count = (cells[c].cast(pl.Float64).to_numpy() for c in ("mean", "error", "count"))
    half = np.nan_to_num(error * student(np.maximum(count - 1, 1)))
    ax.plot(places, mean, linewidth=1.3, **pen)
    ax.vlines(places, np.maximum(mean - half, 0), mean + half, color=pen["color"], linewidth=1)


def _across(ax: Axes, values: pl.Series, names: list[object] | None) -> None:
    if names:
        width = max(48 // len(names), 8)
        if len(names) <= 6 and all(len(w) <= width for name in names for w in str(name).split()):
            ax.set_xticks(range(len(names)), [_short(name, width, 4) for name in names])
        else:
            labels = [_short(name, 24, 1) for name in names]
            ax.set_xticks(range(len(names)), labels, rotation=90, fontsize=8)
        ax.set_xlim(-0.5, len(names) - 0.5)
    elif _is_wide(values):
        set_scale(ax, "x", log=True)
    elif values.dtype.is_integer():
        set_scale(ax, "x", log=False, whole=True)
