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
from online_nn.viz.picture.drawing import MOST_DOTS, draw_points, draw_regions, entries_of
from online_nn.viz.picture.pen import Pen
from online_nn.viz.picture.scene import PADDING, Scene
from online_nn.viz.style import MUTED, literal


def draw_cells(trace: Trace, ax: Axes, *, row: int | None = None, shade: str = "label") -> Axes:
    """Draw the cells after a row, by default the last, shaded by "label" or by "hits".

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
    if len(scene.layer(row, view).rows) <= MOST_DOTS or scene.graph or not scene.has_cells:
        draw_points(pen, scene, row, view, largest=6)
    ax.set(xlim=ends[0], ylim=ends[1])
    ax.set_box_aspect(1 if plane else 0.7 if scene.graph else 0.35)
    ax.grid(False)
    ax.locator_params(nbins=4)
    _add_key(ax, scene)
    if zoom:
        ax.set_xticks([])
    if not scene.graph and (zoom or not plane):
        ax.set_yticks([])
    notes = (fill(note, 40) for note in (zoom, scene.note(row, view)) if note)
    ax.set_xlabel("\n".join(notes), color=MUTED, fontsize="small")
    return ax


def _add_key(ax: Axes, scene: Scene) -> None:
    handles: list[Artist] = []
    entries = entries_of(scene)
    for i, (kind, color, name) in enumerate(entries):
        if kind == "scale":
            handles += [Patch(color=color[0], label=literal(entries[i - 1][2]))]
            handles += [Patch(color=color[-1], label=literal(f"label {name}"))]
        elif kind == "area":
            handles += [Patch(fc=color, ec=MUTED, lw=0.4, label=name)]
        elif kind in ("line", "dashes"):
            handles += [Line2D([], [], c=color, ls="-" if kind == "line" else "--", label=name)]
        elif kind:
            handles += [Line2D([], [], c=color, ls="", marker=kind, label=literal(name))]
    title = "hits" if scene.shade == "hits" else None
    ax.legend(
        handles=handles,
        title=title,
        fontsize="small",
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        handlelength=1.4,
    )
