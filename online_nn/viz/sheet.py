"""Several panels in one figure, and their numbers as a table."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from online_nn.catalog.kinds import KINDS
from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.parameters import flag, many, one_of, parameter, text, whole, within
from online_nn.core.points import Array, Floats, Number
from online_nn.simulation.trace import Trace
from online_nn.viz.curves import BANDS, MEASURES, Curves
from online_nn.viz.figure import format_of, new_figure
from online_nn.viz.legend import add_legend_below, fitted, share_keys
from online_nn.viz.panels import draw_panel
from online_nn.viz.plots import plot_cells
from online_nn.viz.slopes import read_slope
from online_nn.viz.sources import Runs, Source, sources
from online_nn.viz.style import style

PANEL_SIZE = (3.5, 2.7)
COLUMNS = ("run", "quantity", "trial", "x", "value", "low", "high")
_RISING, _FALLING = ("mistakes", "memory"), ("rate", "excess", "error", "tail", "distance")


def _panel(given: object) -> str:
    return one_of("panel", *MEASURES, *KINDS["statistic"], "cells")(given)


def _placed_slope(given: object) -> tuple[str | None, Fraction]:
    name, _, slope = str(given).rpartition("=")
    panel = _panel(name) if name else None
    return panel, read_slope(slope.strip(), panel)


@frozen(kw_only=True)
class Arrangement:
    """What a figure shows, and how. Everything is checked here, before any round is played."""

    panels: tuple[str, ...] | None = parameter(None, many(_panel), "By default, all that apply.")
    columns: int | None = parameter(None, whole(1, 12), "Panels in a row.")
    size: tuple[Number, ...] | None = parameter(
        None, many(within("[1, 60]")), "The width and height of the figure, in inches."
    )
    font_size: Number = parameter(
        None, within("[3, 72]"), "In points; by default it suits the size."
    )
    band: str = parameter("interval", one_of("band", *BANDS), "What the band over trials shows.")
    log: bool = parameter(True, flag, "Log axes, or linear ones.")
    slope: tuple[Number, ...] | None = parameter(
        None, many(_placed_slope), 'Exponents of reference lines, such as 0.5 or "rate=-1/2".'
    )
    shade: str = parameter("label", one_of("shade", "label", "hits"), "What colors the cells.")
    title: str = parameter("", text, "Above the panels.")
    legend: bool = parameter(True, flag, "Whether to name the runs below the panels.")

    def __attrs_post_init__(self) -> None:
        if self.size and len(self.size) != 2:
            raise InputError("size is a width and a height in inches, such as (6.5, 4).")
        if self.panels:
            self.slopes(self.panels)

    def measure(self, run: Source) -> Curves:
        """The curves that the panels need."""
        wanted = None if self.panels is None else [n for n in self.panels if n != "cells"]
        return Curves.of(run.traces(), run.name, wanted)

    def chosen(self, curves: Sequence[Curves]) -> list[str]:
        if self.panels:
            return list(dict.fromkeys(self.panels))
        had = {name for run in curves for name in run.series} - {"repeats"} or {"mistakes"}
        if not any(run.forgets for run in curves):
            had.discard("memory")
        return [
            *(name for name in MEASURES if name in had),
            *sorted(had - MEASURES.keys()),
            "cells",
        ]

    def slopes(self, panels: Sequence[str]) -> dict[str, list[Fraction]]:
        """A slope that names no panel goes to the first whose curves run its way."""
        placed: dict[str, list[Fraction]] = {}
        for name, slope in self.slope or ():
            fitting = [name] if name else _RISING + _FALLING if slope > 0 else _FALLING + _RISING
            if not (found := [panel for panel in fitting if panel in panels]):
                raise InputError(
                    f"The slope {slope} needs the panel {fitting[0]}, which is not drawn. Add it."
                )
            placed.setdefault(found[0], []).append(slope)
        return placed

    def _measures(self, panels: int, runs: int, keyed: bool) -> tuple[int, int, Floats, float]:
        """The rows, the columns, the size and the font size. `keyed` leaves room at the right."""
        columns = min(self.columns or _columns(panels, self.size), panels)
        rows = -(-panels // columns)
        if self.size:
            size = np.array(self.size, float)
            suited = np.clip(11 * (size / (columns, rows) / PANEL_SIZE).min(), 6, 10).round()
            return rows, columns, size, float(self.font_size or suited)
        size = np.maximum(np.multiply((columns, rows), PANEL_SIZE), (4.6, 3.1))
        size[0] += 0.9 * (keyed and panels > 1 and panels == rows * columns)
        size[1] += 0.3 * bool(self.title) + 0.22 * self.legend * -(-runs // columns)
        font_size = float(self.font_size or 10)
        return rows, columns, size * max(font_size / 10, 1), font_size

    def draw(self, runs: Sequence[Source], curves: Sequence[Curves]) -> Figure:
        """Cells do not overlay, so each run has a panel of its own for them."""
        names = self.chosen(curves)
        slopes = self.slopes(names)
        slots = [(n, run) for n in names for run in (runs if n == "cells" else runs[:1])]
        rows, columns, size, font_size = self._measures(len(slots), len(runs), "cells" in names)
        with style(font_size):
            figure, plotted, cells = new_figure((size[0], size[1])), [], []
            figure.set_layout_engine(
                "constrained", wspace=0.04, hspace=0.05, h_pad=0.05, w_pad=0.05
            )
            for place, (name, run) in enumerate(slots, 1):
                ax = figure.add_subplot(rows, columns, place)
                if name == "cells":
                    heading = _draw_last(run.first(), ax, self.shade)
                    heading += f": {run.name}" if len(runs) > 1 else ""
                    cells.append(ax)
                    ax.set_title(fitted(heading, 0.9 * size[0] / columns, font_size), size="medium")
                    if len(slots) > 1:
                        ax.locator_params(nbins=3)
                else:
                    options: Table = {"band": self.band, "log": self.log}
                    draw_panel(ax, name, curves, slopes=slopes.get(name, ()), **options)
                    plotted.append(ax)
            share_keys(cells, spare=names[-1] == "cells" and len(slots) < rows * columns)
            figure.align_ylabels(plotted)
            if self.title:
                figure.suptitle(fitted(self.title, size[0], 1.2 * font_size))
            if self.legend and plotted:
                add_legend_below(figure, plotted)
            if (size / (columns, rows)).min() < font_size / 4.5:
                _check_fit(figure, plotted)
        return figure

    def numbers(self, curves: Sequence[Curves]) -> dict[str, Array]:
        """What is drawn, with a line for each point. None stands for an empty cell."""
        names = [name for name in self.chosen(curves) if name != "cells"]
        parts = [
            np.array(np.broadcast_arrays(*(np.asarray(c, object) for c in part)))
            for run in curves
            for name in names + ["repeats"] * ("distance" in names)
            if name in run.series
            for part in _lines(run, name, self.band)
        ]
        table = np.concatenate([np.empty((len(COLUMNS), 0), object), *parts], axis=1)
        return dict(zip(COLUMNS, table, strict=True))


def _draw_last(trace: Trace, ax: Axes, shade: str) -> str:
    """Draw the end of a trial, and say what that shows: a projection has no cells."""
    if not len(trace):
        ax.set(xticks=[], yticks=[])
        return "No point was played"
    plot_cells(trace, ax, shade=shade)
    if trace.points.shape[1:] not in ((1,), (2,)):
        return "Final points"
    return "Final fit" if trace.task == "regression" else "Final cells"


def _columns(panels: int, size: Sequence[Number] | None) -> int:
    """Few empty places, and under a given size, panels of about the usual shape."""
    if not size:
        return {4: 2, 7: 4, 8: 4}.get(panels, 3 if panels < 10 else 4)

    def room(columns: int) -> float:
        rows = -(-panels // columns)
        return float(min(size[0] / columns / 1.2, size[1] / rows) * panels / (rows * columns))

    return max(range(1, panels + 1), key=room)


def _lines(run: Curves, name: str, band: str) -> Iterable[tuple[object, ...]]:
    series = run.series[name]
    if name == "tail":
        for trial, values in enumerate(series.values, 1):
            yield run.name, "tail_supremum", trial, series.x, values, None, None
        return
    edges = None if name == "repeats" else series.band(band)
    shown = series.mean > 0 if name == "hits" else ~np.isnan(series.mean)
    low, high = (np.where(np.isnan(e), None, e)[shown] for e in edges) if edges else (None, None)  # type: ignore[call-overload]
    quantity = {"distance": "log10_distance", "error": "squared_error", "excess": "excess_risk"}
    yield run.name, quantity.get(name, name), None, series.x[shown], series.mean[shown], low, high


def _check_fit(figure: Figure, plotted: Sequence[Axes]) -> None:
    """Refuse a figure whose text leaves its panels no room."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "constrained_layout not applied")
        with suppress(UserWarning):
            figure.draw_without_rendering()
            if all(
                ax.yaxis.label.get_window_extent().height < 1.4 * ax.bbox.height for ax in plotted
            ):
                return
    raise InputError("The panels do not fit. Choose a larger size, a smaller font or fewer panels.")


def check_csv(path: str | Path) -> None:
    """Plotted numbers may replace earlier ones, but never a table of anything else."""
    format_of(path, ["csv"])
    if Path(path).exists():
        with open(path, "rb") as file:
            if file.readline(99).strip().replace(b'"', b"") != ",".join(COLUMNS).encode():
                raise InputError(f"{path} exists, and is not from a plot. Choose another file.")


def write_numbers(numbers: dict[str, Array], path: str | Path) -> None:
    from online_nn.data import write_csv

    write_csv(numbers, path)


def plot(trace: Runs, *, csv: str | Path | None = None, **layout: Any) -> Figure:
    """The figure of `online-nn plot`. The options are `Arrangement`'s; `csv` gets the numbers."""
    chosen, runs = Arrangement(**layout), sources(trace)
    if csv is not None:
        check_csv(csv)
    curves = [chosen.measure(run) for run in runs]
    figure = chosen.draw(runs, curves)
    if csv is not None:
        write_numbers(chosen.numbers(curves), csv)
    return figure
