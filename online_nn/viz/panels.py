"""Drawing one measure of several runs on one pair of axes."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from online_nn.core.description import Table
from online_nn.core.points import Array, Floats, Number
from online_nn.viz.curves import BANDS, MEASURES, Bundle, Curves, measure_of
from online_nn.viz.guides import BASELINES, Guide, whose_baselines
from online_nn.viz.legend import GuideLine, RunLine, curves_on, look
from online_nn.viz.scales import plain, set_exponents, set_scale
from online_nn.viz.slopes import draw_slope, name_slope, read_slope
from online_nn.viz.style import INK, MUTED, font_size_of, literal

_ALPHA, _FLOOR = 0.2, 0.04
LOOKS: dict[str, Table] = {
    "theory": {"linestyle": (0, (1, 1.4)), "linewidth": 1.6},
    "bound": {"linestyle": (0, (5, 1.5, 1, 1.5))},
    "level": {"linestyle": (0, (4, 2))},
    "floor": {"linestyle": "-", "color": MUTED},
    "trend": {"linestyle": (0, (1, 2.8)), "linewidth": 1.6},
    "average": {"linestyle": "-", "color": MUTED},
    "last label": {"linestyle": (0, (3, 1.5)), "color": INK},
}
"""Of guides. One with no color has its run's, or ink if that run is alone."""


def draw_panel(
    ax: Axes,
    name: str,
    runs: Sequence[Curves],
    *,
    band: str = "interval",
    log: bool = True,
    slopes: Iterable[Number] = (),
    color: ColorType | None = None,
    guides: bool = True,
) -> None:
    """Call it within `style()`."""
    panel, before = measure_of(name), len(curves_on(ax))
    if name not in MEASURES:  # A log axis would hide a statistic's negative values.
        log = log and not any(
            (run.series[name].values < 0).any() for run in runs if name in run.series
        )
    slopes = [read_slope(slope, name) for slope in slopes]
    for index, run in enumerate(runs, before):
        _draw_run(ax, name, run, index, band, log, color, before + len(runs) == 1)
    whose = whose_baselines([run.guides for run in runs], runs[0].name)
    for index, run in enumerate(runs if guides else (), before):
        own = color or look(index)["color"] if before + len(runs) > 1 else INK
        for guide in (guide for guide in run.guides if guide.panel == name):
            if guide.look not in BASELINES:
                _draw_guide(ax, guide, own, log)
            elif not index:
                _draw_guide(ax, guide._replace(name=guide.name + whose), own, log)
    lines = [draw_slope(ax, slope, name == "distance", log) for slope in slopes]
    ax.set(xlabel=panel.x, ylabel=panel.y)
    drawn = any(len(np.asarray(line.get_xdata())) for line in curves_on(ax))
    _note(ax, "absent", "")
    if drawn:
        ax.grid(True, linewidth=0.06 * font_size_of(ax))
        _frame(ax, name, log)
        for line in filter(None, lines):
            name_slope(ax, *line)
    else:
        ax.set(xticks=[], yticks=[])
        why = panel.absent if any(run.steps for run in runs) else "No round was scored"
        _note(ax, "absent", textwrap.fill(why, 24), (0.5, 0.5), ha="center", va="center")


def _draw_run(
    ax: Axes,
    name: str,
    run: Curves,
    index: int,
    band: str,
    log: bool,
    color: ColorType | None,
    alone: bool,
) -> None:
    series = run.series.get(name, Bundle(np.empty(0, int), np.empty((1, 0))))
    unit = font_size_of(ax) / 10
    style: Table = look(index) | ({} if color is None else {"color": color})
    x, y, edges = series.x, series.mean, None if name == "tail" else series.band(band)
    width = 1.5 * unit
    if name == "tail" and len(series.values) > 1:
        trials = np.where(series.values > 0, series.values, np.nan) if log else series.values
        lines = LineCollection(
            list(np.stack(np.broadcast_arrays(x, trials), axis=-1)),
            colors=style["color"],
            linewidths=0.8 * unit,
            alpha=max(len(trials) ** -0.35, 0.08),
        )
        ax.add_collection(lines, autolim=False)
        _include(ax, np.tile(x, len(trials)), trials.ravel())
        y, width = series.values[series.values[:, -1].argmax()], 0  # To carry the markers.
    if name == "hits":
        x, y = x[y > 0], y[y > 0]
    if name == "distance" and len(x):
        _floor(ax, x[run.series["repeats"].mean > 0], style, "repeated points: distance 0", "none")
    elif log and len(x):
        if not (y > 0).any():
            _floor(ax, x, style, "0 throughout", style["linestyle"])
        y = np.where(y > 0, y, np.nan)
    if edges and len(x):
        draw_band(ax, name, x, y, (edge[: len(x)] for edge in edges), style["color"], log)
    line = RunLine(x, y, linewidth=width, markersize=4.5 * unit, **style)
    line.set(markeredgecolor="white", markeredgewidth=0.5 * unit)
    line.set_markevery(marked(x, y, None if alone or not width else index, log and name != "hits"))
    line.name, line.banded = run.name, BANDS[band] if edges else ""
    line.trials, line.partial = run.trials, run.partial
    ax.add_line(line).set_label(literal(line.described()))


def _draw_guide(ax: Axes, guide: Guide, color: ColorType, log: bool) -> None:
    unit, y = font_size_of(ax) / 10, np.where(guide.y > 0, guide.y, np.nan) if log else guide.y
    style: Table = {"color": color, "linewidth": 1} | LOOKS[guide.look]
    style |= {"linewidth": style["linewidth"] * unit, "marker": "x" if len(y) == 1 else ""}
    if np.isfinite(y).any():
        ax.add_line(GuideLine(guide.x, y, label=guide.name, zorder=2.5, **style))


def marked(x: Array, y: Floats, index: int | None, log: bool) -> list[int]:
    """The last point, any with no line to it, and given a run's index, a few of its own."""
    known = np.pad(np.isfinite(y), 1)
    shown = np.flatnonzero(known[1:-1])
    needed = {*shown[~known[shown] & ~known[shown + 2]], *shown[-1:]}
    if len(shown) <= 20 and not (log and (x > 20).any()):
        return list(shown)
    if index is None or not len(shown):
        return sorted(needed)
    along = np.log(x[shown]) if log else x[shown]
    spots = along[0] + (along[-1] - along[0]) * (np.arange(4) + (0.5 + 0.38 * index) % 1) / 4.2
    return sorted({*shown[np.searchsorted(along, spots)], *needed})


def draw_band(
    ax: Axes, name: str, x: Array, y: Floats, edges: Iterable[Floats], color: ColorType, log: bool
) -> None:
    low, high = edges
    if name != "distance":
        # An interval may reach 0, and then runs off the foot of a log axis.
        low = np.maximum(low, 1e-30 * y * log)
    known = np.isfinite(low + high + y)
    if log and name != "distance":
        # Early on it would flood the panel, so it starts once it stays clear of 0, if it ever does.
        clear = np.logical_and.accumulate((low > y / 4)[::-1])[::-1]
        known &= clear if clear.sum() > 1 else True
    if known.sum() == 1:
        x, known = np.outer(x, [0.97, 1.03]).ravel(), known.repeat(2)
        low, high, y = low.repeat(2), high.repeat(2), y.repeat(2)
    outline = np.append(np.c_[x, low][known], np.c_[x, high][known][::-1], axis=0)
    area = PolyCollection([outline], facecolors=color, edgecolors="none", alpha=_ALPHA)
    ax.add_collection(area, autolim=False)
    # The wide band of a few trials may run out of view, rather than flatten the curves.
    if name == "distance":
        low, high = np.maximum(low, y - 0.5), np.minimum(high, y + 0.5)
    elif log:
        low = np.where(low > y / 3, low, np.nan)
    for edge in (low, high):
        _include(ax, x[known], edge[known])


def _include(ax: Axes, x: Array, y: Floats) -> None:
    ax.update_datalim(np.c_[x, y][np.isfinite(y)])


def _floor(ax: Axes, x: Array, style: Table, meaning: str, dashes: str) -> None:
    """Zeros, along the foot of a log axis."""
    if len(x):
        marks: Table = {
            "linestyle": dashes,
            "marker": "|" if dashes == "none" or len(x) < 2 else "",
        }
        line = Line2D(x, np.full(len(x), _FLOOR), **(style | marks))
        ax.add_artist(line).set_transform(ax.get_xaxis_transform())
        _note(ax, "floor", meaning, (0.98, 2 * _FLOOR), ha="right", va="bottom")


def _note(ax: Axes, key: str, text: str, at: tuple[float, float] = (0, 0), **align: Any) -> None:
    for old in [old for old in ax.texts if old.get_label() == key]:
        old.remove()
    if text:
        ax.text(*at, text, transform=ax.transAxes, color=MUTED, size="small", label=key, **align)


def _frame(ax: Axes, name: str, log: bool) -> None:
    """Scales and limits for all that the axes hold."""
    panel, lines = measure_of(name), curves_on(ax)
    last = max(np.max(line.get_xdata(), initial=1) for line in lines)
    floor = any(text.get_label() == "floor" for text in ax.texts)
    (low, high), empty = ax.dataLim.intervaly, not np.isfinite(ax.dataLim.intervaly).all()
    log_x = log and last > (60 if name == "hits" else 1)
    set_scale(ax, "x", log_x, whole=True)
    if log_x:
        pad = max(last, 4) ** 0.035
        ax.set_xlim(1 / pad, last * pad, auto=None)
    else:
        ax.set_xlim(-0.035 * last, max(1.035 * last, 1.2), auto=None)
    if empty:
        ax.set_ylim(-_FLOOR, 1 - _FLOOR, auto=None)
        ax.set_yticks([0], ["0"])
    elif name == "distance":
        set_exponents(ax, low, high, floor)
    elif log:
        set_scale(ax, "y", True, panel.whole and high >= 2)
        low = ax.dataLim.minposy
        if high < 2 * low:
            top = min(1.5 * high, max(high, 1) if name in ("rate", "tail") else np.inf)
            low, high = min(low / 1.5, top / 2), top
        span = np.log(high / low)
        ax.set_ylim(low / np.exp(span * (0.05 + 0.2 * floor)), high * np.exp(span / 20), auto=None)
    else:
        set_scale(ax, "y", False, panel.whole)
        ax.set_ylim(-0.03 * (high or 1), 1.05 * (high or 1), auto=None)
    if name in ("rate", "tail") and not empty:
        ax.yaxis.set_major_formatter(lambda share, _: f"{plain(100 * share)}%")
