"""Drawing a scene, in the unit square."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.path import Path

from online_nn.core.points import Block
from online_nn.viz.picture.camera import View
from online_nn.viz.picture.pen import SQUARE, Pen
from online_nn.viz.picture.scene import AXIS, Scene
from online_nn.viz.picture.tones import EDGE, HIT_NAMES, HITS, hit_tones, pale
from online_nn.viz.picture.voronoi import Polygons, grid
from online_nn.viz.style import COLORS, GRID, INK, MUTED, WRONG

MOST_DOTS = 3000
MOST_BORDERS = 12
"""On the line, more true boundaries than this would hide the rest."""


def draw_regions(pen: Pen, scene: Scene, row: int, view: View) -> None:
    """What the learner would say after a row, the truth, and where they differ."""
    layer, line = scene.layer(row, view), scene.chart.dim == 1
    rows, ground, by_hits = layer.rows, layer.decisions or layer.cells, scene.shade == "hits"
    if ground and (by_hits or not scene.graph):
        tones = hit_tones(scene.hits(row)[rows]) if by_hits else scene.tone(rows)
        for i, tone in enumerate(np.flatnonzero(np.bincount(tones)).tolist()):
            color = HITS[tone] if by_hits else pale(scene.tones.colors[tone])
            pen.fill(ground.path(tones == tone) if i else SQUARE, color)
    if scene.has_truth and layer.decisions and not by_hits:
        for label, region in scene.truth(view).regions.items():
            wrong = scene.code(rows) != scene.tones.code(label)
            pen.fill(layer.decisions.path(wrong), WRONG, inside=region)
    if isinstance(ground, Polygons) and not (line and len(ground) > 150):
        width = float(np.interp(len(ground), (20, 400, 1500), (1.1, 0.6, 0.3)))
        pen.stroke(ground.path(np.ones(len(rows), bool)), GRID if scene.graph else EDGE, width)
    if scene.graph:
        _draw_graphs(pen, scene, row, view)
    elif line:
        pen.line([(0, AXIS), (1, AXIS)], MUTED, 1.2)
    if gap := getattr(scene.trace.space, "gap", 0) if scene.has_cells else 0:
        center, span = view.axes[0]
        left, right = (
            float(min(max((0.5 + s - center) / span + 0.5, 0), 1)) for s in (-gap / 2, gap / 2)
        )
        pen.fill(Path(np.asarray(SQUARE.vertices) * (right - left, 1) + (left, 0)), GRID)
    elif _has_boundary(scene, view):
        pen.stroke(scene.truth(view).boundary, INK, 2.2, dashed=True)
    if layer.cells and scene.follow is not None:
        pen.stroke(layer.cells.path(rows == scene.follow), INK, 3.5)


def _has_boundary(scene: Scene, view: View) -> bool:
    most = math.inf if scene.chart.dim == 2 else 2 * MOST_BORDERS
    return scene.has_truth and 0 < len(scene.truth(view).boundary) <= most


def _draw_graphs(pen: Pen, scene: Scene, row: int, view: View) -> None:
    if (means := scene.layer(row, view).means) is not None:
        pen.line(scene.on_page(grid(1, len(means))[0], means), COLORS[0], 2.6)
    if scene.trace.target is not None:
        nodes = grid(1, 513)[0]
        x = float(view.at([0])[0]) + nodes * float(view.width[0])
        pen.line(scene.on_page(nodes, scene.trace.target.labels(Block(x))), INK, 2.2, dashed=True)


def draw_points(pen: Pen, scene: Scene, row: int, view: View, largest: float) -> None:
    """The latest of the rows in memory that are in view."""
    layer, tones = scene.layer(row, view), scene.tones
    shown = np.flatnonzero((np.abs(layer.places - 0.5) <= 0.5).all(axis=1))[-MOST_DOTS:]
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
        shades = scene.tone(rows)
        for tone in np.unique(shades).tolist():
            look = tones.colors[tone], size, tones.shape(tone)
            pen.dots(places[shades == tone], *look, width=size / 12 * (crowd < 300))
    if scene.follow is not None and scene.follow in rows:
        pen.dots(places[rows == scene.follow], INK, 17, "*", width=0.6)


def entries_of(scene: Scene) -> list[tuple[str, Any, str]]:
    """Each is a kind of sign, its color or colors, and its name."""
    tones = scene.tones
    entries: list[tuple[str, Any, str]] = []
    if scene.shade == "hits":
        entries += [("", None, "hits")]
        entries += [("area", color, name) for color, name in zip(HITS, HIT_NAMES, strict=True)]
    elif scene.graph:
        entries += [("o", EDGE, "label"), ("line", COLORS[0], "prediction")]
        entries += [("dashes", INK, "true function")] * (scene.trace.target is not None)
    elif tones.scaled:
        low, high = map(tones.name, tones.ends)
        entries += [("", None, f"label {low}"), ("scale", tones.colors, high)]
    else:
        for tone, label in enumerate(tones.classes):
            bare = isinstance(label, str) or (tone and len(tones.classes) > 2)
            name = tones.name(label) if bare else f"label {tones.name(label)}"
            entries += [(tones.shape(tone), tones.colors[tone], name)]
    if scene.has_truth:
        if getattr(scene.trace.space, "gap", 0):
            entries += [("area", GRID, "left out")]
        elif _has_boundary(scene, scene.whole):
            entries += [("dashes", INK, "true boundary")]
        if scene.shade == "label" and scene.voters(0):
            entries += [("area", WRONG, "learner is wrong")]
    return entries
