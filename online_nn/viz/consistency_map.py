"""The consistency map as a picture."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from online_nn.processes import Domination
from online_nn.theory.consistency_map import COLUMNS, SOURCES, Cell, caption, headline
from online_nn.viz.figure import new_figure
from online_nn.viz.scales import set_scale
from online_nn.viz.style import COLORS, MUTED, WRONG, style

__all__ = ["draw_map"]

_COLORS = {"consistent": COLORS[0], "inconsistent": WRONG, "unknown": MUTED}


def draw_map(cells: Sequence[Cell]) -> Figure:
    """The cells of `measure_map`: each one's mean mistake rate, with its trials behind it."""
    with style(9):
        figure = new_figure((10, 11))
        grid = figure.subplots(len(Domination), len(COLUMNS), sharex=True, sharey=True)
        for ax, cell in zip(grid.flat, cells, strict=True):
            _draw_cell(ax, cell)
        for ax, row in zip(grid[:, 0], Domination, strict=True):
            ax.set_ylabel(row.replace(" ", "\n"), fontsize=11, fontweight="bold")
        for ax, name in zip(grid[0], COLUMNS.values(), strict=True):
            ax.annotate(
                name,
                (0.5, 1),
                (0, 22),
                "axes fraction",
                "offset points",
                ha="center",
                fontsize=11,
                fontweight="bold",
            )
        figure.suptitle(caption(cells), fontsize=12)
        figure.supxlabel(f"Round $n$\n{SOURCES}", fontsize=10)
        figure.supylabel("Mistake rate $M_n/n$ (thick: the mean; thin: single trials)", fontsize=10)
    return figure


def _draw_cell(ax: Axes, cell: Cell) -> None:
    color, steps = _COLORS[cell.verdict.status], int(cell.rounds[-1])
    set_scale(ax, "x", log=True, whole=True)
    ax.set(xlim=(1, steps), ylim=(0.03 / steps, 2), facecolor=to_rgba(color, 0.07))
    ax.set_yscale("log", nonpositive="mask")
    ax.plot(cell.rounds, cell.rates[:20].T, color=color, alpha=0.3, linewidth=0.6)
    ax.plot(cell.rounds, cell.rates.mean(axis=0), color=color, linewidth=2)
    ax.set_title(headline(cell.verdict), color=color, fontsize=10)
    ax.text(0.02, 0.04, f"{cell.case.name}\n{cell.measured}", transform=ax.transAxes)
    ax.yaxis.set_minor_locator(NullLocator())
    ax.grid(True)
