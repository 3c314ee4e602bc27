"""A sweep's rates: its curves, their local slopes, their collapse in N/σ, and the exponents."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve, frozen
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from online_nn.core.errors import InputError
from online_nn.core.parameters import many, one_of, parameter, text
from online_nn.core.points import Array, Floats
from online_nn.results.sweeps import CellCurves, Sweep, load_sweep
from online_nn.viz.curves import BANDS, Bundle
from online_nn.viz.legend import GuideLine, RunLine, look, wrapped
from online_nn.viz.page import Layout, as_numbers, check_csv, write_numbers
from online_nn.viz.panels import draw_band, marked
from online_nn.viz.scales import set_scale
from online_nn.viz.sources import MOST_RUNS
from online_nn.viz.style import INK, MUTED, font_size_of, is_formula, literal

_SPAN = 10
"""A local slope is taken from round n/_SPAN to round n."""
_FEWEST = 5
"""It needs so many mistakes at its start, over all trials."""
_TOTALS = {
    "mistakes": "Mistakes",
    "excess_risk": "Excess risk",
    "squared_error": "Squared error",
}
_SYMBOLS = {"sigma": "σ", "alpha": "α", "dim": "d"}


class Line(NamedTuple):
    x: Array
    y: Floats
    edges: Sequence[Floats] | None = None


def _curve(cell: CellCurves, band: str) -> Line:
    bundle = Bundle(cell.rounds, cell.totals)
    return Line(cell.rounds, bundle.mean, bundle.band(band))


def _rate(cell: CellCurves, band: str) -> Line:
    return _curve(evolve(cell, totals=cell.totals / cell.rounds), band)


def _collapse(cell: CellCurves, band: str) -> Line:
    """A cell that is not smoothed has no place in it."""
    line, sigma = _curve(cell, band), cell.theory["sigma"]
    return line._replace(x=line.x / sigma) if sigma else Line(np.empty(0), np.empty(0))


def _slopes(cell: CellCurves, band: str) -> Line:
    """Of the mean curve, on log axes. A trial enters the interval by its linearization."""
    rounds, mean = cell.rounds, cell.totals.mean(axis=0)
    start = np.searchsorted(rounds, rounds / _SPAN)
    least = _FEWEST / len(cell.totals) if cell.quantity == "mistakes" else 1e-300
    stop = np.flatnonzero((rounds >= _SPAN) & (mean[start] >= least))
    start, shares = start[stop], cell.totals / np.where(mean > 0, mean, 1)
    width = np.log(rounds[stop] / rounds[start])
    by_trial = (np.log(mean[stop] / mean[start]) + shares[:, stop] - shares[:, start]) / width
    bundle = Bundle(rounds[stop], by_trial)
    return Line(bundle.x, bundle.mean, bundle.band(band))


class _Panel(NamedTuple):
    line: Callable[[CellCurves, str], Line]
    x: str
    y: str = "{}"


_LINES = {
    "curves": _Panel(_curve, "Round n"),
    "rate": _Panel(_rate, "Round n", "{} a round"),
    "slopes": _Panel(_slopes, "Round n", "Slope from n/10 to n"),
    "collapse": _Panel(_collapse, "n/σ"),
}


@frozen(kw_only=True)
class RateSheet(Layout):
    panels: tuple[str, ...] | None = parameter(
        None, many(one_of("panel of a sweep", *_LINES, "exponents")), "By default, all that apply."
    )
    labels: tuple[str, ...] | None = parameter(None, many(text), "A name for each cell.")

    def _cells(self, sweep: Sweep) -> dict[str, CellCurves]:
        """By name."""
        if len(cells := sweep.with_curves(MOST_RUNS + 1)) > MOST_RUNS:
            raise InputError(
                f"At most {MOST_RUNS} cells overlay. Choose some with --set KEY=VALUE, or with "
                f"sweep.where. The keys are {', '.join(sweep.keys)}."
            )
        if self.labels and not len(set(self.labels)) == len(self.labels) == len(cells):
            raise InputError(
                f"Give each of the {len(cells)} cells a label of its own, or give none."
            )
        return dict(zip(self.labels or _names(cells), cells, strict=True))

    def _chosen(self, cells: Sequence[CellCurves]) -> list[str]:
        sigmas = {cell.theory["sigma"] for cell in cells} - {None}
        if self.panels and "collapse" in self.panels and not sigmas:
            raise InputError("The collapse needs a smoothed process, and this sweep has none.")
        fitted = any(cell.growth.exponent is not None for cell in cells)
        apply = {"curves": True, "slopes": True, "collapse": len(sigmas) > 1, "exponents": fitted}
        return list(dict.fromkeys(self.panels or filter(apply.__getitem__, apply)))

    def draw(self, sweep: Sweep) -> Figure:
        cells = self._cells(sweep)
        names = self._chosen(list(cells.values()))
        with self.page(len(names), len(cells)) as page:
            for name in names:
                ax = page.next_panel()
                if name == "exponents":
                    _draw_exponents(ax, cells)
                else:
                    self._draw_lines(ax, name, cells)
                ax.grid(True, linewidth=0.06 * font_size_of(ax))
        return page.figure

    def _draw_lines(self, ax: Axes, name: str, cells: dict[str, CellCurves]) -> None:
        panel, log = _LINES[name], self.log and name != "slopes"
        lines = [panel.line(cell, self.band) for cell in cells.values()]
        for index, ((label, cell), (x, y, edges)) in enumerate(
            zip(cells.items(), lines, strict=True)
        ):
            y = np.where(y > 0, y, np.nan) if log else y
            if edges and len(x):
                draw_band(ax, name, x, y, edges, look(index)["color"], log)
            line = _add(ax, Line(x, y), index, label, cell)
            line.banded = BANDS[self.band] if edges else ""
            line.set_markevery(marked(x, y, index, self.log))
        quantities = {cell.quantity for cell in cells.values()}
        total = _TOTALS[quantities.pop()] if len(quantities) == 1 else "Mistakes or excess risk"
        total += ", in total" if name != "rate" and total != "Mistakes" else ""
        ax.set(xlabel=panel.x, ylabel=panel.y.format(total))
        if not any((line.y > 0).any() for line in lines):
            ax.set(xticks=[], yticks=[])
            ax.text(0.5, 0.5, "Too few mistakes", ha="center", color=MUTED, transform=ax.transAxes)
            return
        set_scale(ax, "x", self.log, whole=True)
        set_scale(ax, "y", log)
        if name == "slopes":
            bounds = [cell.theory["predicted_exponent"] for cell in cells.values()]
            for index, bound in enumerate(bounds):
                own = {} if bounds.count(bound) > 1 else {"color": look(index)["color"]}
                if bound is not None:
                    level = GuideLine([0, 1], [bound, bound], **_theory_pen(ax) | own)
                    ax.add_artist(level).set_transform(ax.get_yaxis_transform())
            ax.set_ylim(-0.05, 1.1)

    def numbers(self, sweep: Sweep) -> dict[str, Array]:
        cells = self._cells(sweep)
        return as_numbers(self._lines(cells, self._chosen(list(cells.values()))))

    def _lines(self, cells: dict[str, CellCurves], names: list[str]) -> Iterator[Sequence[object]]:
        for label, cell in cells.items():
            for name in names:
                if name == "exponents":
                    at, fit = [cell.theory["boundary_dimension"]], cell.growth
                    yield label, "exponent", None, at, fit.exponent, *(fit.interval or (None, None))
                    continue
                x, y, edges = _LINES[name].line(cell, self.band)
                quantity = {"curves": cell.quantity, "slopes": "slope"}.get(name, name)
                yield label, quantity, None, x, y, *(edges or (None, None))


def _names(cells: Sequence[CellCurves]) -> list[str]:
    """By the keys in which they differ."""
    keys = list(cells[0].values)
    keys = [key for key in keys if len({cell.values[key] for cell in cells}) > 1] or keys
    ends = [key.rpartition(".")[2] for key in keys]
    short = {
        key: _SYMBOLS.get(end, end) if ends.count(end) == 1 and end != "kind" else key
        for key, end in zip(keys, ends, strict=True)
    }
    for digits in (".6g", ".17g"):
        shown = [
            ", ".join(f"{short[key]} = {_shown(cell.values[key], digits)}" for key in keys)
            for cell in cells
        ]
        if len(set(shown)) == len(shown):
            break
    return shown


def _shown(value: object, digits: str) -> str:
    return format(value, digits) if isinstance(value, float) else str(value)


def _add(ax: Axes, line: Line, index: int, label: str, cell: CellCurves) -> RunLine:
    unit = font_size_of(ax) / 10
    drawn = RunLine(line.x, line.y, linewidth=1.5 * unit, markersize=4.5 * unit, **look(index))
    drawn.set(markeredgecolor="white", markeredgewidth=0.5 * unit)
    drawn.name, drawn.trials = label, len(cell.totals)
    ax.add_line(drawn)
    return drawn


def _theory_pen(ax: Axes) -> dict[str, Any]:
    width = 0.09 * font_size_of(ax)
    label = "theory's bound, for large n"
    return {"color": INK, "linewidth": width, "dashes": (4, 2.5), "label": label, "zorder": 1.5}


def _draw_exponents(ax: Axes, cells: dict[str, CellCurves]) -> None:
    """Against the boundary's dimension where that tells the cells apart, and else cell by cell."""
    dimensions = [cell.theory["boundary_dimension"] for cell in cells.values()]
    by_dimension = None not in dimensions and len(set(dimensions)) > 1
    places = dimensions if by_dimension else list(range(len(cells)))
    reach = 0.04 * np.ptp(places) if by_dimension else 0.35
    for index, ((label, cell), x) in enumerate(zip(cells.items(), places, strict=True)):
        fit, bound = cell.growth, cell.theory["predicted_exponent"]
        y = np.nan if fit.exponent is None else fit.exponent
        line = _add(ax, Line(np.array([x]), np.array([y])), index, label, cell)
        line.set_markersize(1.4 * line.get_markersize())
        if fit.interval:
            low, high = fit.interval
            ax.vlines(x, low, high, color=line.get_color(), linewidth=line.get_linewidth())
        if bound is not None:
            ax.add_line(GuideLine([x - reach, x + reach], [bound, bound], **_theory_pen(ax)))
        if fit.exponent is None:
            at = ax.get_xaxis_transform()
            ax.text(x, 0.2, "no fit", transform=at, rotation=90, ha="center", color=MUTED)
    ax.set_ylabel("Growth exponent")
    set_scale(ax, "y", False)
    ax.autoscale_view()
    low, high = ax.get_ylim()
    spare = max(0.2 - (high - low), 0) / 2
    ax.set_ylim(low - spare, high + spare)
    if by_dimension:
        ax.set_xlabel("Dimension of the boundary")
        set_scale(ax, "x", False)
    else:
        ax.set_xlim(-0.6, len(cells) - 0.4)
        # What all the names begin with goes below them, once.
        keys, _, values = zip(*(label.partition(" = ") for label in cells), strict=True)
        shared = len(set(keys)) == 1 and all(value and " = " not in value for value in values)
        ticks = values if shared and not is_formula(keys[0]) else list(cells)
        ax.set_xlabel(literal(keys[0]) if ticks is values else "")
        ax.set_xticks(places, [wrapped(tick, 24, 1) for tick in ticks], size="small")
        ax.tick_params("x", labelrotation=90 * (len(ticks) * max(map(len, ticks)) > 32))


def plot_rates(
    sweep: Sweep | str | Path, *, csv: str | Path | None = None, **layout: Any
) -> Figure:
    """The figure of a sweep or its folder, with `RateSheet`'s options. `csv` gets the numbers."""
    sheet, sweep = RateSheet(**layout), sweep if isinstance(sweep, Sweep) else load_sweep(sweep)
    if csv is not None:
        check_csv(csv)
    figure = sheet.draw(sweep)
    if csv is not None:
        write_numbers(sheet.numbers(sweep), csv)
    return figure
