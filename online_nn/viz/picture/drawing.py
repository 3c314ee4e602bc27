"""Drawing a scene, in the unit square."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.path import Path
from matplotlib.typing import ColorType

from online_nn.core.points import Block, Bools, Floats, Ints
from online_nn.viz.picture.camera import View
from online_nn.viz.picture.pen import SQUARE, Pen
from online_nn.viz.picture.scene import AXIS, Scene
from online_nn.viz.picture.shades import Entry, shade_of
from online_nn.viz.picture.tones import EDGE, HITS, hit_tones
from online_nn.viz.picture.voronoi import grid
from online_nn.viz.style import COLORS, GRID, INK, MUTED, WRONG

MOST_DOTS = 3000
MOST_BORDERS = 12
"""On the line, more true boundaries than this would hide the rest."""


def draw_regions(pen: Pen, scene: Scene, row: int, view: View, truth: bool = True) -> None:
    """The scene's shade after a row, and if `truth` is to be shown, the true boundary."""
    layer, line = scene.layer(row, view), scene.chart.dim == 1
    shade_of(scene).fill(pen, scene, row, view, truth)
    if scene.graph:
        _draw_graphs(pen, scene, row, view, truth)
    elif line:
        pen.line([(0, AXIS), (1, AXIS)], MUTED, 1.2)
    if gap := getattr(scene.trace.space, "gap", 0) if scene.has_cells else 0:
        center, span = view.axes[0]
        left, right = (
            float(min(max((0.5 + s - center) / span + 0.5, 0), 1)) for s in (-gap / 2, gap / 2)
        )
        pen.fill(Path(np.asarray(SQUARE.vertices) * (right - left, 1) + (left, 0)), GRID)
    elif truth and has_boundary(scene, view):
        pen.stroke(scene.truth(view).boundary, INK, 2.2, dashed=True)
    if layer.cells and scene.follow is not None:
        pen.stroke(layer.cells.path(layer.rows == scene.follow), INK, 3.5)


def fill_truth(pen: Pen, scene: Scene, view: View, colors: Sequence[ColorType]) -> None:
    """The target's regions, in these colors by tone. A class that no row has is left unfilled."""
    for label, region in scene.truth(view).regions.items():
        if (code := scene.tones.code(label)) >= 0:
            pen.fill(region, colors[scene.tones.of_codes(code)])


def has_boundary(scene: Scene, view: View) -> bool:
    most = math.inf if scene.chart.dim == 2 else 2 * MOST_BORDERS
    return scene.has_truth and 0 < len(scene.truth(view).boundary) <= most


def _draw_graphs(pen: Pen, scene: Scene, row: int, view: View, truth: bool) -> None:
    if (means := scene.layer(row, view).means) is not None:
        pen.line(scene.on_page(grid(1, len(means))[0], means), COLORS[0], 2.6)
    if truth and scene.trace.target is not None:
        nodes = grid(1, 513)[0]
        x = float(view.at([0])[0]) + nodes * float(view.width[0])
        pen.line(scene.on_page(nodes, scene.trace.target.labels(Block(x))), INK, 2.2, dashed=True)


def draw_points(pen: Pen, scene: Scene, row: int, view: View, largest: float) -> None:
    """The latest of the rows in memory that are in view."""
    layer = scene.layer(row, view)
    shown = np.flatnonzero(_in_view(layer.places))[-MOST_DOTS:]
    rows = layer.rows[shown]
    places = scene.on_page(layer.places[shown], scene.trace.label[rows])
    # Points that pile up on one spot do not crowd the picture.
    crowd = len(np.unique(np.rint(places * 300) @ (1, 1000)))
    least = 0.17 if scene.has_cells and (scene.chart.dim == 2 or scene.graph) else 0.42
    size = largest * float(np.clip((30 / max(crowd, 1)) ** 0.36, least, 1))
    if scene.graph:
        pen.dots(places, EDGE, size * 0.8)
    elif scene.shade == "hits" and not scene.has_cells:
        shades = hit_tones(scene.hits(row)[rows])
        for tone in np.unique(shades).tolist():
            pen.dots(places[shades == tone], HITS[tone], size, "o", MUTED, 0.5)
    else:
        _draw_in_turn(pen, scene, places, scene.tone(rows), size, rimmed=crowd < 300)
    if scene.flipped is not None:
        pen.dots(places[scene.flipped[rows]], "white", 0.42 * size)
    draw_mistakes(pen, scene, row, view, 1.45 * size + 0.12 * largest)
    if scene.follow is not None and scene.follow in rows:
        pen.dots(places[rows == scene.follow], INK, 17, "*", width=0.6)


def draw_mistakes(pen: Pen, scene: Scene, row: int, view: View, size: float) -> None:
    """A ring on each of the latest, even where the point itself is forgotten or has no dot."""
    if _marks_mistakes(scene):
        rows = np.flatnonzero(scene.trace.mistake[: row + 1])[-MOST_DOTS:]
        places = scene.on_page(view.place(scene.chart, rows), scene.trace.label[rows])
        pen.dots(places[_in_view(places)], "none", size, "o", WRONG, 0.14 * size**0.9)


def _in_view(places: Floats) -> Bools:
    return np.asarray((np.abs(places - 0.5) <= 0.5).all(axis=1))


def _draw_in_turn(
    pen: Pen, scene: Scene, places: Floats, tones: Ints, size: float, rimmed: bool
) -> None:
    """In the order of the rounds, a few at a time, so that no class is painted over another."""
    batches = min(len(tones) // 40 + 1, 64 // len(np.unique(tones)) + 1) if len(tones) else 1
    for i, batch in enumerate(np.array_split(np.arange(len(tones)), batches)):
        for tone in np.roll(np.unique(tones[batch]), i).tolist():
            look = scene.tones.colors[tone], size, scene.tones.shape(tone)
            pen.dots(places[batch[tones[batch] == tone]], *look, width=size / 12 * rimmed)


def _marks_mistakes(scene: Scene) -> bool:
    """On a recorded stream, they are too many and too scattered to tell anything."""
    return scene.trace.target is not None and not scene.tones.real


def entries_of(scene: Scene) -> list[Entry]:
    entries = shade_of(scene).entries(scene)
    if scene.graph and scene.trace.target is not None:
        entries.append(Entry("dashes", INK, "true function"))
    if scene.has_truth and getattr(scene.trace.space, "gap", None):
        entries.append(Entry("area", GRID, "left out"))
    elif has_boundary(scene, scene.whole):
        entries.append(Entry("dashes", INK, "true boundary"))
    if _marks_mistakes(scene):
        entries.append(Entry("ring", WRONG, "past mistake"))
    if scene.flipped is not None:
        entries.append(Entry("hollow", MUTED, "flipped by noise"))
    return entries
