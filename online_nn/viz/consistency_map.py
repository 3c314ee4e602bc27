"""The consistency map as a picture."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from online_nn.processes import Domination
from online_nn.theory.consistency_map import COLUMNS, SOURCES, Cell, caption, headline
from online_nn.viz.figure import new_figure
from online_nn.viz.scales import set_scale
from online_nn.viz.style import COLORS, MUTED, WRONG, style

__all__ = ["draw_map"]

_LOOKS = {
    "consistent": (COLORS[0], "learns"),
    "inconsistent": (WRONG, "can fail"),
    "unknown": (MUTED, "not known"),
}


def draw_map(cells: Sequence[Cell]) -> Figure:
    """The cells of `measure_map` on a slide: each one's mean mistake rate, and its trials."""
    with style(9):
        figure = new_figure((40 / 3, 7.5))
        grid = figure.subplots(len(COLUMNS), len(Domination), sharex=True, sharey=True)
        for ax, cell in zip(grid.T.flat, cells, strict=True):
            _draw_cell(ax, cell)
        for ax, name in zip(grid[:, 0], COLUMNS.values(), strict=True):
            ax.set_ylabel(name.replace(" ", "\n"), fontsize=12, fontweight="bold")
        for ax, name in zip(grid[0], Domination, strict=True):
            place = (0.5, 1), (0, 46), "axes fraction", "offset points"
            ax.annotate(name, *place, ha="center", fontsize=11, fontweight="bold")
        figure.suptitle(caption(cells), fontsize=14)
        figure.supxlabel(f"Round\n{SOURCES}", fontsize=10)
        figure.supylabel("Mistake rate so far (thick: the mean; thin: single trials)", fontsize=11)
    return figure


def _draw_cell(ax: Axes, cell: Cell) -> None:
    """The rate is on a linear axis, where a curve that tends to 0 is seen to reach the foot."""
    color, plainly = _LOOKS[cell.verdict.status]
    set_scale(ax, "x", log=True, whole=True)
    ax.set(xlim=(1, cell.rounds[-1]), ylim=(-0.03, 1.05), facecolor=to_rgba(color, 0.07))
    ax.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    ax.plot(cell.rounds, cell.rates[:20].T, color=color, alpha=0.25, linewidth=0.6)
    ax.plot(cell.rounds, cell.rates.mean(axis=0), color=color, linewidth=2.4)
    ax.set_title(f"{cell.case.name}\n{cell.measured}", fontsize=8, color=MUTED, pad=4)
    verdict = headline(cell.verdict).replace(cell.verdict.status, plainly)
    place = (0.5, 1), (0, 27), "axes fraction", "offset points"
    ax.annotate(verdict, *place, ha="center", fontsize=10, color=color)
    ax.grid(True)
