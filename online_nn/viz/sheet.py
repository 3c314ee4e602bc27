"""The figure of some runs: which panels it has, and their numbers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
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
from online_nn.core.parameters import many, one_of, parameter
from online_nn.core.points import Array, Number
from online_nn.results.sweeps import Sweep, is_sweep
from online_nn.simulation.trace import Trace
from online_nn.viz.curves import MEASURES, Curves
from online_nn.viz.legend import fitted, share_keys
from online_nn.viz.page import Layout, as_numbers, check_csv, write_numbers
from online_nn.viz.panels import draw_panel
from online_nn.viz.plots import plot_cells
from online_nn.viz.rates import plot_rates
from online_nn.viz.slopes import read_slope
from online_nn.viz.sources import Runs, Source, sources
from online_nn.viz.style import font_size_of

_RISING, _FALLING = ("mistakes", "memory"), ("rate", "excess", "error", "tail", "distance")


def _panel(given: object) -> str:
    return one_of("panel", *MEASURES, *KINDS["statistic"], "cells")(given)


def _placed_slope(given: object) -> tuple[str | None, Fraction]:
    name, _, slope = str(given).rpartition("=")
    panel = _panel(name) if name else None
    return panel, read_slope(slope.strip(), panel)


@frozen(kw_only=True)
class Arrangement(Layout):
    """What a figure shows, and how. Everything is checked here, before any round is played."""

    panels: tuple[str, ...] | None = parameter(None, many(_panel), "By default, all that apply.")
    slope: tuple[Number, ...] | None = parameter(
        None, many(_placed_slope), 'Exponents of reference lines, such as 0.5 or "rate=-1/2".'
    )
    shade: str = parameter("label", one_of("shade", "label", "hits"), "What colors the cells.")

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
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

    def draw(self, runs: Sequence[Source], curves: Sequence[Curves]) -> Figure:
        """Cells do not overlay, so each run has a panel of its own for them."""
        names = self.chosen(curves)
        slopes = self.slopes(names)
        slots = [(n, run) for n in names for run in (runs if n == "cells" else runs[:1])]
        with self.page(len(slots), len(runs), "cells" in names) as page:
            cells = []
            for name, run in slots:
                ax = page.next_panel(has_curves=name != "cells")
                if name == "cells":
                    heading = _draw_last(run.first(), ax, self.shade)
                    heading += f": {run.name}" if len(runs) > 1 else ""
                    cells.append(ax)
                    inches = 0.9 * page.figure.get_figwidth() / page.columns
                    ax.set_title(fitted(heading, inches, font_size_of(ax)), size="medium")
                    if len(slots) > 1:
                        ax.locator_params(nbins=3)
                else:
                    options: Table = {"band": self.band, "log": self.log}
                    draw_panel(ax, name, curves, slopes=slopes.get(name, ()), **options)
            share_keys(cells, spare=names[-1] == "cells" and len(slots) < page.rows * page.columns)
        return page.figure

    def numbers(self, curves: Sequence[Curves]) -> dict[str, Array]:
        """What is drawn, with a line for each point. None stands for an empty cell."""
        names = [name for name in self.chosen(curves) if name != "cells"]
        return as_numbers(
            part
            for run in curves
            for name in names + ["repeats"] * ("distance" in names)
            if name in run.series
            for part in _lines(run, name, self.band)
        )


def _draw_last(trace: Trace, ax: Axes, shade: str) -> str:
    """Draw the end of a trial, and say what that shows: a projection has no cells."""
    if not len(trace):
        ax.set(xticks=[], yticks=[])
        return "No point was played"
    plot_cells(trace, ax, shade=shade)
    if trace.points.shape[1:] not in ((1,), (2,)):
        return "Final points"
    return "Final fit" if trace.task == "regression" else "Final cells"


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


def plot(trace: Runs | Sweep, *, csv: str | Path | None = None, **layout: Any) -> Figure:
    """The figure of `online-nn plot`. The options are `Arrangement`'s; `csv` gets the numbers.

    A sweep, or its folder, takes those of `RateSheet`.
    """
    if isinstance(trace, Sweep) or (isinstance(trace, str | Path) and is_sweep(trace)):
        return plot_rates(trace, csv=csv, **layout)
    chosen, runs = Arrangement(**layout), sources(trace)
    if csv is not None:
        check_csv(csv)
    curves = [chosen.measure(run) for run in runs]
    figure = chosen.draw(runs, curves)
    if csv is not None:
        write_numbers(chosen.numbers(curves), csv)
    return figure
