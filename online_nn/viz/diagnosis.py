"""The panels that show why a learner errs on a recorded stream."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, MaxNLocator

from online_nn.core.description import Table
from online_nn.core.points import Array, Floats
from online_nn.core.text import counted
from online_nn.results.baselines import NAMES
from online_nn.results.diagnosis import MOST_CLASSES, Diagnosis, per_answer
from online_nn.results.shapes import Asking, Group
from online_nn.viz.curves import Curves
from online_nn.viz.figure import drawing
from online_nn.viz.guides import whose_baselines
from online_nn.viz.legend import GuideLine, RunLine, look, wrapped
from online_nn.viz.scales import plain, set_scale
from online_nn.viz.style import INK, MUTED, RUNS, WRONG, font_size_of

_BINS, _MOST_NUMBERED = 1000, 6
_BEYOND = ["", "%Y", "%Y-%m", "%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d %H:%M"]
"""What the axis adds of its last tick, where ticks are years, months, days and so on apart."""
_BESIDE = {"last_label": (INK, "--"), "asked": (MUTED, ":")}

Lines = Iterator[tuple[str, Array, Floats]]
"""Each with its name, x and y. The learner's is named "loss"."""


def _window(found: Diagnosis) -> tuple[int, int]:
    """Into how many bins the rounds are cut, and over how many of those the error is taken."""
    bins = min(_BINS, found.steps)
    rounds = max(found.steps / 200, min(500, found.steps / 10))
    return bins, max(round(rounds * bins / found.steps), 1)


def _rolling(run: Curves, timed: bool = True) -> Lines:
    if found := run.diagnosis:
        bins, width = _window(found)
        rows, means = found.course(bins)
        last, sizes = rows[width:] - 1, rows[width:] - rows[:-width]
        times = found.times(last) if timed else None
        for name, mean in means.items():
            means[name] = np.convolve(mean * np.diff(rows), np.ones(width), "valid") / sizes
        for name, mean in per_answer(means).items():
            yield name, last if times is None else times, mean


def _profile(groups: Sequence[Group]) -> Lines:
    if groups:
        least, loss = np.array([(group["least"], group["loss"]) for group in groups]).T
        yield "loss", least, loss


def _by_age(run: Curves) -> Lines:
    return _profile(run.diagnosis.by_age.groups(0.002) if run.diagnosis else ())


def _by_distance(run: Curves) -> Lines:
    return _profile(run.diagnosis.by_distance.groups(0.07) if run.diagnosis else ())


def _asking(run: Curves) -> Lines:
    if points := _answering(run.ask_curve):
        asked, answered, wrong = np.array(
            [(p["asked"], p["answered"], p["wrong"]) for p in points]
        ).T
        yield "loss", asked / (asked + answered), wrong / answered


def _answering(curve: Sequence[Asking]) -> list[Asking]:
    return sorted((point for point in curve if point["answered"]), key=lambda p: p["radius"])


def _draw(ax: Axes, runs: Sequence[Curves], lines: Callable[[Curves], Lines], marks: bool) -> None:
    """The learner's line of each run."""
    unit = font_size_of(ax) / 10
    for index, run in enumerate(runs):
        for x, y in ((x, y) for name, x, y in lines(run) if name == "loss"):
            style: Table = look(index) | ({} if marks or len(x) == 1 else {"marker": ""})
            line = RunLine(x, y, linewidth=1.3 * unit, markersize=4 * unit, zorder=3, **style)
            line.name = run.name
            ax.xaxis.update_units(x)  # type: ignore[no-untyped-call]
            ax.add_line(line)
    squared = any(run.diagnosis.regression for run in runs if run.diagnosis)
    ax.set_ylabel("Mean squared error" if squared else "Wrong")
    ax.yaxis.set_major_formatter(FuncFormatter(plain if squared else _percent))
    ax.grid(True, linewidth=0.6 * unit)


def _percent(share: float, _: object = None) -> str:
    return f"{100 * share:.3g}%"


def _from_zero(ax: Axes, room: float = 0.05) -> None:
    ax.autoscale_view()
    top = ax.dataLim.ymax if 0 < ax.dataLim.ymax < np.inf else 1
    ax.set_ylim(-0.03 * top, (1 + room) * top)
    if ax.get_ylabel().startswith("Wrong"):
        ax.set_yticks(
            [tick for tick in ax.get_yticks() if 0 <= tick <= min(1.001, (1 + room) * top)]
        )


def draw_rolling(ax: Axes, runs: Sequence[Curves]) -> None:
    """The baselines and the changes are those of the first run."""
    found, unit = runs[0].diagnosis, font_size_of(ax) / 10
    assert found
    kinds = {x.dtype.kind == "M" for run in runs for _, x, _ in _rolling(run)}
    lines = partial(_rolling, timed=len(kinds) == 1)  # Dates share no axis with numbers.
    _draw(ax, runs, lines, marks=False)
    whose = whose_baselines([run.guides for run in runs], runs[0].name)
    for name, x, y in lines(runs[0]):
        if name != "loss":
            color, dashes = _BESIDE.get(name, (MUTED, "-"))
            label = NAMES.get(name, "share asked") + whose
            ax.add_line(GuideLine(x, y, color=color, ls=dashes, linewidth=0.7 * unit, label=label))
    rows = np.array([change["row"] for change in found.changes() or ()], int)
    if len(rows) and len(runs) == 1:
        times = found.times(rows)
        at = rows if times is None else times
        marks: Table = {"color": WRONG, "ls": "", "marker": "^", "ms": 3.5 * unit}
        ax.add_line(GuideLine(at, np.zeros(len(rows)), label="change", **marks))
    bins, width = _window(found)
    rounds = float(f"{width * found.steps / bins:.2g}")
    ax.set_ylabel(f"{ax.get_ylabel()},\nover about {counted(rounds, 'round')}")
    ax.set_xlabel("Round" if len(kinds) > 1 or found.times(rows[:0]) is None else "Time")
    if kinds == {True}:
        ax.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=3, maxticks=7))  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ticks, offset_formats=_BEYOND))  # type: ignore[no-untyped-call]
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(FuncFormatter(plain))
    _from_zero(ax)


def draw_by_age(ax: Axes, runs: Sequence[Curves]) -> None:
    _draw(ax, runs, _by_age, marks=True)
    ax.set_xlabel("Age of the nearest row, from")
    set_scale(ax, "x", True, whole=True)
    _from_zero(ax)


def draw_by_distance(ax: Axes, runs: Sequence[Curves]) -> None:
    _draw(ax, runs, _by_distance, marks=True)
    ax.set_xlabel("Distance to the nearest row, from")
    set_scale(ax, "x", False)
    _from_zero(ax)


def draw_asking(ax: Axes, runs: Sequence[Curves]) -> None:
    _draw(ax, runs, _asking, marks=True)
    for run in runs:
        for _, asked, wrong in _asking(run):
            named, room = np.full(2, np.inf), np.multiply(ax.dataLim.max, (0.3, 0.09))
            for point, at in zip(_answering(run.ask_curve), np.c_[asked, wrong], strict=True):
                if (abs(at - named) >= room).any():  # Or it would cover the last name.
                    name, named = f"R = {point['radius']:g}", at
                    ax.annotate(name, at, (4, 4), textcoords="offset points", size="small")
    ax.set(xlabel="Rows whose label was asked for", ylabel="Wrong, of the answers")
    ax.xaxis.set_major_formatter(FuncFormatter(_percent))
    _from_zero(ax, room=0.15)
    ax.set_xlim(0, 1.25 * ax.dataLim.xmax or 1)
    ax.set_xticks([tick for tick in ax.get_xticks() if tick <= min(1.001, ax.get_xlim()[1])])


def draw_confusion(ax: Axes, run: Curves) -> str:
    """Each row is shaded by the shares of its label's rounds. It gives a heading."""
    assert run.diagnosis
    classes = run.diagnosis.classes.scores()
    matrix = run.diagnosis.classes.confusion(MOST_CLASSES)
    counts, size = np.array(matrix["counts"]), len(matrix["labels"])
    shares = counts / np.maximum([[one["rounds"]] for one in classes[:size]], 1)
    for color, hidden in (
        (RUNS[0], ~np.eye(size, dtype=bool)),
        (WRONG, np.eye(size, dtype=bool)),
    ):
        shades = LinearSegmentedColormap.from_list("", ["white", color])
        ax.pcolormesh(np.ma.array(np.sqrt(shares), mask=hidden), cmap=shades, vmin=0, vmax=1)
    few = size <= _MOST_NUMBERED
    for (label, said), count in np.ndenumerate(counts) if few else ():
        ink = "white" if shares[label, said] > 0.5 else INK
        small = "small" if size < 5 else "xx-small"
        ax.text(said + 0.5, label + 0.5, f"{count:,}", ha="center", va="center", c=ink, size=small)
    names = [wrapped(f"{label!s:.13}", 14, 1) for label in matrix["labels"]]
    font = font_size_of(ax) * (0.9 if few else 0.55)
    upright = max(map(len, names)) * size > 30
    ax.set_xticks(np.arange(size) + 0.5, names, size=font, rotation=90 * upright)
    ax.set_yticks(np.arange(size) + 0.5, names, size=font)
    ax.set(xlabel="Said", ylabel="Was", ylim=(size, 0))
    ax.tick_params(length=0)
    return "Confusion" if size == len(classes) else f"Commonest {size} of {len(classes):,} classes"


class Panel(NamedTuple):
    lines: Callable[[Curves], Lines]
    draw: Callable[[Axes, Sequence[Curves]], None]
    caption: str


PANELS = {
    "asking": Panel(_asking, draw_asking, "Labels paid for against wrong answers, by radius."),
    "rolling": Panel(
        _rolling,
        draw_rolling,
        "The recent error, beside that of rules that never look at the features.",
    ),
    "by-age": Panel(
        _by_age,
        draw_by_age,
        "The error by how many rows back the nearest row came. Where it climbs, old rows mislead.",
    ),
    "by-distance": Panel(
        _by_distance,
        draw_by_distance,
        "The error by the distance to the nearest row. Where it climbs, the memory is too sparse.",
    ),
}


def has(run: Curves, panel: str) -> bool:
    if panel == "confusion":
        return bool(run.diagnosis and run.diagnosis.classes.scores())
    return any(True for _ in PANELS[panel].lines(run))


def plot_ask_curve(curve: Sequence[Asking], ax: Axes | None = None) -> Axes:
    """What `ask_curve` gives: the share of labels that were asked for, and of wrong answers."""
    with drawing(ax) as ax:
        draw_asking(ax, [Curves("", ask_curve=curve)])
    return ax
