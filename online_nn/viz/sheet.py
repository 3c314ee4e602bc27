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
from online_nn.core.parameters import flag, many, one_of, parameter
from online_nn.core.points import Array, Number
from online_nn.results.diagnosis import MOST_CLASSES
from online_nn.results.sweeps import Sweep, is_sweep
from online_nn.simulation.trace import Trace
from online_nn.viz.curves import MEASURES, Curves
from online_nn.viz.diagnosis import PANELS, draw_confusion, has
from online_nn.viz.legend import fitted, share_keys
from online_nn.viz.page import Layout, as_numbers, check_csv, write_numbers
from online_nn.viz.panels import draw_panel
from online_nn.viz.picture.scene import SHADES
from online_nn.viz.plots import plot_cells
from online_nn.viz.rates import plot_rates
from online_nn.viz.slopes import read_slope
from online_nn.viz.sources import Runs, Source, sources
from online_nn.viz.style import font_size_of

_RISING, _FALLING = ("mistakes", "memory"), ("rate", "excess", "error", "tail", "distance")

_MOST_CELLS = 2
"""Of more runs than this, the cells are drawn on request."""
_OF_STREAMS = (*PANELS, "confusion")
_NEIGHBORS = "a recorded stream, and a learner that names its neighbors"
_NEEDS = {
    "asking": "a run that was saved with a list for --ask-beyond",
    "rolling": "a recorded stream",
    "confusion": "a recorded stream with classes",
}
OF_ONE_RUN = ("confusion", "cells")
"""These do not overlay, so each run has a panel of its own."""


def _panel(given: object) -> str:
    return one_of("panel", *MEASURES, *_OF_STREAMS, *KINDS["statistic"], "cells", "all")(given)


def _placed_slope(given: object) -> tuple[str | None, Fraction]:
    name, _, slope = str(given).rpartition("=")
    panel = _panel(name) if name else None
    return panel, read_slope(slope.strip(), panel)


@frozen(kw_only=True)
class Arrangement(Layout):
    """What a figure shows, and how. Everything is checked here, before any round is played."""

    panels: tuple[str, ...] | None = parameter(None, many(_panel), 'Or "all" that apply.')
    slope: tuple[Number, ...] | None = parameter(
        None, many(_placed_slope), 'Exponents of reference lines, such as 0.5 or "rate=-1/2".'
    )
    shade: str = parameter("label", one_of("shade", *SHADES), "What colors the cells.")
    guides: bool = parameter(True, flag, "Whether to draw the theory's curves and the baselines.")

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.named:
            self.slopes(self.named)

    @property
    def named(self) -> tuple[str, ...]:
        """The panels that were asked for by name."""
        return () if not self.panels or "all" in self.panels else self.panels

    def measure(self, run: Source) -> Curves:
        """The curves that the panels need."""
        wanted = [name for name in self.named if name != "cells"] if self.named else None
        curves = Curves.of(run.traces(), run.name, wanted)
        curves.ask_curve = run.ask_curve
        return curves

    def chosen(self, curves: Sequence[Curves]) -> list[str]:
        shared = [name for name in _OF_STREAMS if all(has(run, name) for run in curves)]
        if self.named:
            if absent := [n for n in self.named if n in _OF_STREAMS and n not in shared]:
                raise InputError(
                    f"The panel {absent[0]} needs {_NEEDS.get(absent[0], _NEIGHBORS)}."
                )
            return list(dict.fromkeys(self.named))
        had = {name for run in curves for name in run.series} - {"repeats"} or {"mistakes"}
        if not any(run.forgets for run in curves):
            had.discard("memory")
        own = sorted(had - MEASURES.keys())
        every = [*shared, *(name for name in MEASURES if name in had), *own, "cells"]
        if self.panels:
            return every
        wanted = {"asking", "rolling", "rate", "error", *own, *(n for n, _ in self.slope or ())}
        if not shared or self.slope:
            wanted |= {"mistakes"} if "error" not in had else {"excess"}
        if self.shade != "label" or (not shared and len(curves) <= _MOST_CELLS):
            wanted.add("cells")
        return [name for name in every if name in wanted] or every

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
        names = self.chosen(curves)
        slopes = self.slopes(names)
        slots = [(n, i) for n in names for i in range(len(runs) if n in OF_ONE_RUN else 1)]
        with self.page(len(slots), len(runs), "cells" in names) as page:
            cells = []
            for name, i in slots:
                ax = page.next_panel(has_curves=name not in OF_ONE_RUN)
                if name in OF_ONE_RUN:
                    if name == "cells":
                        heading = _draw_last(runs[i].first(), ax, self.shade)
                        cells.append(ax)
                        if len(slots) > 1:
                            ax.locator_params(nbins=3)
                    else:
                        heading = draw_confusion(ax, curves[i])
                    heading += f": {runs[i].name}" if len(runs) > 1 else ""
                    inches = 0.9 * page.figure.get_figwidth() / page.columns
                    ax.set_title(fitted(heading, inches, font_size_of(ax)), size="medium")
                elif name in PANELS:
                    PANELS[name].draw(ax, curves)
                else:
                    options: Table = {"band": self.band, "log": self.log, "guides": self.guides}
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
            if name in run.series or name in _OF_STREAMS
            for part in (*_lines(run, name, self.band), *self._guides(run, name))
        )

    def _guides(self, run: Curves, name: str) -> Iterable[tuple[object, ...]]:
        for guide in run.guides if self.guides else ():
            if guide.panel == name:
                yield run.name, f"{name}: {guide.name}", None, guide.x, guide.y, None, None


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
    if name in PANELS:
        for line, x, y in PANELS[name].lines(run):
            quantity = name if line == "loss" else f"{name}: {line}"
            yield (
                run.name,
                quantity,
                None,
                x.astype(str) if x.dtype.kind == "M" else x,
                y,
                None,
                None,
            )
        return
    if run.diagnosis and name == "confusion":
        matrix = run.diagnosis.classes.confusion(MOST_CLASSES)
        for label, counts in zip(matrix["labels"], matrix["counts"], strict=True):
            yield run.name, f"confusion: was {label}", None, matrix["labels"], counts, None, None
        return
    series = run.series[name]
    if name == "tail":
        for trial, values in enumerate(series.values, 1):
            yield run.name, "tail_supremum", trial, series.x, values, None, None
        return
    edges = None if name == "repeats" else series.band(band)
    shown = series.mean > 0 if name == "hits" else ~np.isnan(series.mean)
    low, high = (np.where(np.isnan(e), None, e)[shown] for e in edges) if edges else (None, None)  # type: ignore[call-overload]
    renamed = {"distance": "log10_distance", "error": "squared_error", "excess": "excess_risk"}
    yield run.name, renamed.get(name, name), None, series.x[shown], series.mean[shown], low, high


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
