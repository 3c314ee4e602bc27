"""The learner's cells as a still picture."""

from __future__ import annotations

from itertools import count
from textwrap import fill

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D

from online_nn.core.parameters import checked, whole
from online_nn.simulation.trace import Trace
from online_nn.viz.picture.drawing import (
    MOST_DOTS,
    draw_mistakes,
    draw_points,
    draw_regions,
    entries_of,
)
from online_nn.viz.picture.pen import Pen, shortened
from online_nn.viz.picture.scene import PADDING, Scene
from online_nn.viz.style import MUTED, literal


def draw_cells(trace: Trace, ax: Axes, *, row: int | None = None, shade: str = "label") -> Axes:
    """Draw the cells after a row, by default the last, shaded by "label", "hits" or "proof".

    The axes are in the trace's coordinates. Where the sequence converges, they run from 0 to 1
    across a close-up, and the label beneath gives the zoom.
    """
    scene, last = Scene(trace, shade), len(trace) - 1
    row = last if row is None else checked("row", row, whole(0, last))
    view = scene.view(row)
    zoom, plane = scene.zoom(view), scene.chart.dim == 2
    ends = [(0.0, 1.0), (0.0, 1.0)]
    if not zoom:
        ends[: len(view.axes)] = [(float(c - w / 2), float(c + w / 2)) for c, w in view.axes]
    if scene.graph:
        low, high = scene.tones.ends
        span = (high - low or 1) / (1 - 2 * PADDING)
        ends[1] = low - PADDING * span, low + (1 - PADDING) * span
    (left, right), (bottom, top) = ends
    order = count()

    def add(artist: Artist) -> None:
        artist.set_zorder(1 + next(order) / 1e4)
        ax.add_artist(artist)

    into = Affine2D().scale(right - left, top - bottom).translate(left, bottom)
    pen = Pen(add, into + ax.transData, ax.bbox, weight=0.55)
    draw_regions(pen, scene, row, view)
    crowded = len(scene.layer(row, view).rows) > MOST_DOTS
    dotted = not crowded or scene.graph or not scene.has_cells
    if dotted:
        draw_points(pen, scene, row, view, largest=6)
    else:
        draw_mistakes(pen, scene, row, view, 2.4)
    ax.set(xlim=ends[0], ylim=ends[1])
    ax.set_box_aspect(1 if plane else 0.7 if scene.graph else 0.35)
    ax.grid(False)
    ax.locator_params(nbins=4)
    _add_key(ax, scene)
    if zoom:
        ax.set_xticks([])
    if not scene.graph and (zoom or not plane):
        ax.set_yticks([])
    latest = f"Dots mark the latest {MOST_DOTS:,} points." if crowded and dotted else ""
    notes = [fill(note, 34) for note in (zoom, scene.note(row, view), latest) if note]
    names = [literal(shortened(name, 36)) for name in scene.chart.names]
    ax.set_xlabel("\n".join(names[:1] + notes), color=MUTED, fontsize="small")
    ax.set_ylabel("".join(names[1:]), color=MUTED, fontsize="small")
    return ax


def _add_key(ax: Axes, scene: Scene) -> None:
    handles: list[Artist] = []
    entries = entries_of(scene)
    for i, (sign, color, name) in enumerate(entries):
        if sign == "scale":
            handles += [Patch(color=scene.tones.colors[0], label=literal(entries[i - 1].name))]
            handles += [Patch(color=scene.tones.colors[-1], label=literal(f"to {name}"))]
        elif sign == "area":
            handles += [Patch(fc=color, ec=MUTED, lw=0.4, label=name)]
        elif sign == "hatch":
            handles += [Patch(fill=False, ec=color, lw=0, hatch="////", label=name)]
        elif sign in ("line", "dashes"):
            handles += [Line2D([], [], c=color, ls="-" if sign == "line" else "--", label=name)]
        elif sign in ("ring", "hollow"):
            size, rim = (6, 1) if sign == "ring" else (4, 2)
            handles += [Line2D([], [], c=color, ls="", marker="o", ms=size, mew=rim, label=name)]
            handles[-1].set(markerfacecolor="none")
        elif sign:
            handles += [Line2D([], [], c=color, ls="", marker=sign, label=literal(name))]
    title = "hits" if scene.shade == "hits" else None
    ax.legend(
        handles=handles,
        title=title,
        fontsize="small",
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        handlelength=1.4,
        ncols=1 + (len(handles) > 10),
        columnspacing=0.6,
    )
