"""How runs are told apart, and the key to them."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from online_nn.core.description import Table
from online_nn.viz.style import INK, MUTED, RUNS, font_size_of, is_formula, literal

# Markers tell runs apart in gray, and where curves coincide.
_MARKERS, _DASHES = "os^DvP", ("-", "--", "-.", ":")


class GuideLine(Line2D):
    """What a run is held against. The key names each label once, whatever its color."""


class RunLine(Line2D):
    """A run's line. Plots find these on their axes, so that a second call overlays the first."""

    name = banded = ""
    trials, partial = 1, False

    def described(self, counted: bool = True) -> str:
        notes = [f"{self.trials:,} trials"] * (counted and self.trials > 1)
        noted = ", ".join(notes + ["partial"] * self.partial)
        return f"{self.name} ({noted})" if self.name and noted else self.name or noted


def curves_on(ax: Axes) -> list[RunLine]:
    return [line for line in ax.lines if isinstance(line, RunLine)]


def look(index: int) -> Table:
    return {
        "color": RUNS[index % 6],
        "marker": _MARKERS[(index + index // 6) % 6],
        "linestyle": _DASHES[index // 6 % 4],
    }


def wrapped(text: object, letters: int, lines: int) -> str:
    """A user's text, cut off after so many lines. A formula stays whole."""
    if is_formula(text):
        return literal(text)
    return literal(textwrap.fill(str(text), letters, max_lines=lines, placeholder=" …"))


def fitted(text: str, inches: float, font_size: float) -> str:
    """A user's text, in at most three lines of about this width."""
    return wrapped(text, max(int(inches * 72 / (0.62 * font_size)), 8), 3)


def _entries(axes: Sequence[Axes], inches: float) -> tuple[list[Artist], list[str]]:
    """Left to find them itself, Matplotlib would drop a label that starts with "_"."""
    handles: list[Artist] = []
    labels, lines = [], curves_on(axes[0])
    bands = sorted({line.banded for ax in axes for line in curves_on(ax)} - {""})
    # A number of trials that all runs share is given once, with the band.
    shared = bool(bands) and len({line.trials for line in lines}) == 1
    for line in lines:
        if label := line.described(not shared):
            handles.append(handle := Line2D([], []))
            handle.update_from(line)
            handle.set_linewidth(line.get_markersize() / 3)
            labels.append(fitted(label, inches, font_size_of(axes[0])))
    for band in bands:
        handles.append(Patch(facecolor=MUTED, alpha=0.3))
        labels.append(f"{band}, {lines[0].trials:,} trials" if shared else band)
    guides = [line for ax in axes for line in ax.lines if isinstance(line, GuideLine)]
    for name, guide in {str(guide.get_label()): guide for guide in guides}.items():
        handles.append(handle := Line2D([], []))
        handle.update_from(guide)
        if any(g.get_label() == name and g.get_color() != guide.get_color() for g in guides):
            handle.set_color(INK)
        labels.append(fitted(name, inches, font_size_of(axes[0])))
    return handles, labels


def add_legend(ax: Axes) -> None:
    """Inside the axes, where it hides least."""
    handles, labels = _entries([ax], 0.7 * ax.bbox.width / ax.figure.dpi)
    if handles:
        ax.legend(handles, labels, fontsize="small", frameon=True, edgecolor="none", borderpad=0.2)


def add_legend_below(figure: Figure, axes: Sequence[Axes]) -> None:
    """One for all the panels, in as few rows as fit."""
    handles, labels = _entries(axes, figure.get_figwidth() - 0.6)
    for columns in sorted({-(-len(labels) // (rows + 1)) for rows in range(len(labels))})[::-1]:
        legend = figure.legend(
            handles,
            labels,
            loc="outside lower center",
            ncols=columns,
            columnspacing=1.2,
            handletextpad=0.5,
        )
        if columns == 1 or legend.get_window_extent().width < 0.98 * figure.bbox.width:
            return
        legend.remove()


def share_keys(axes: Sequence[Axes], spare: bool) -> None:
    """Of neighboring panels with the same key, the last keeps it. `spare` is room beside that."""
    keys = [key for ax in axes if (key := ax.get_legend())]
    words = [[text.get_text() for text in key.get_texts()] for key in keys]
    for key, own, following in zip(keys, words, words[1:], strict=False):
        if own == following:
            key.remove()
    if keys and spare:
        keys[-1].set_in_layout(False)
