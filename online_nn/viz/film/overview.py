"""The whole space in a corner of the stage, for a camera that has closed in."""

from __future__ import annotations

import numpy as np
from matplotlib.path import Path

from online_nn.viz.picture.camera import View
from online_nn.viz.picture.drawing import fill_truth, has_boundary
from online_nn.viz.picture.pen import SQUARE, Box, Pen
from online_nn.viz.picture.scene import Scene
from online_nn.viz.picture.tones import pale
from online_nn.viz.style import INK, MUTED

_GAP = 6


def draw_overview(pen: Pen, stage: Box, scene: Scene, view: View, truth: bool) -> None:
    """The whole space, with a mark on the part that is in view."""
    line = scene.chart.dim == 1
    width, height = (140, 16) if line else (0.22 * stage.width,) * 2
    box = Box(stage.left + _GAP, stage.bottom - _GAP - height, width, height)
    inner = pen.within(box)
    inner.fill(SQUARE, "white")
    if truth and scene.has_truth:
        fill_truth(inner, scene, scene.whole, list(map(pale, scene.tones.colors)))
    if truth and has_boundary(scene, scene.whole):
        inner.stroke(scene.truth(scene.whole).boundary, MUTED, 1)
    free = pen.within(box, clip=False)
    free.stroke(SQUARE, MUTED, 1.2)
    center, size = np.full(2, 0.5), np.full(2, 0.7)
    for axis, ((c, w), (middle, span)) in enumerate(zip(view.axes, scene.whole.axes, strict=True)):
        center[axis], size[axis] = float((c - middle) / span) + 0.5, max(float(w / span), 5 / width)
    free.stroke(Path((np.asarray(SQUARE.vertices) - 0.5) * size + center, closed=True), INK, 2)
