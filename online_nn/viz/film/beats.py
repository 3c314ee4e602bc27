"""The round being played, drawn over the picture."""

from __future__ import annotations

import math

import numpy as np

from online_nn.core.points import Floats
from online_nn.viz.film.script import Beat
from online_nn.viz.picture.camera import View
from online_nn.viz.picture.pen import Pen
from online_nn.viz.picture.scene import AXIS, Scene
from online_nn.viz.style import COLORS, INK, MUTED, WRONG


def draw_round(stage: Pen, free: Pen, scene: Scene, row: int, beat: Beat, view: View) -> None:
    """The new point is blank, then ringed with the prediction, then filled with its label.

    `free` draws markers whole where the edge of the stage would cut them.
    """
    trace, tones = scene.trace, scene.tones
    neighbor = int(trace.neighbor[row])
    rows = np.array([row, max(neighbor, 0)])
    places = view.place(scene.chart, rows)
    here, there = scene.on_page(places, trace.label[rows])
    own, theirs = scene.tone(rows)
    if not _in_view(here):
        return
    if scene.graph:
        guess = scene.on_page(places[:1], trace.prediction[rows[:1]])[0]
        stage.line([(here[0], 0), (here[0], 1)], MUTED, 1.2)
        if beat == Beat.LABEL:
            stage.line([here, guess], WRONG, 4)
            free.dots(here, INK, 13, width=1)
        if beat > Beat.POINT:
            free.dots(guess, COLORS[0], 15, width=1.5)
        return
    if beat > Beat.POINT and neighbor >= 0:
        ends = [(here, there)]
        if scene.wraps and (turns := np.rint((places[1] - places[0]) * _widths(view))).any():
            shift = np.pad(turns / _widths(view), (0, 2 - len(turns)))
            ends = [(here, there - shift), (here + shift, there)]  # Out at one edge, in at another.
        for start, stop in ends:
            link = _arc(start, stop) if scene.chart.dim == 1 else np.array([start, stop])
            stage.line(link, "white", 5.5)
            stage.line(link, INK, 2.6)
        if _in_view(there):
            free.dots(there, tones.colors[theirs], 16, tones.shape(theirs), INK, 2)
    ring = "white" if beat == Beat.POINT else tones.colors[tones.of(trace.prediction[rows[:1]])[0]]
    free.dots(here, ring, 30, "o", INK, 2)
    free.dots(here, "white", 20)
    if beat == Beat.LABEL:
        free.dots(here, tones.colors[own], 14, tones.shape(own))
    else:
        free.dots(here, INK, 13, r"$\mathbf{?}$")


def _widths(view: View) -> Floats:
    return np.array(view.width, float)


def _arc(start: Floats, stop: Floats) -> Floats:
    turn, reach = np.linspace(0, math.pi, 41), stop[0] - start[0]
    rise = np.clip(abs(reach) * 2.2, 0.22, 0.5) * np.sin(turn)
    return np.column_stack([start[0] + reach * (1 - np.cos(turn)) / 2, AXIS + rise])


def _in_view(place: np.ndarray) -> bool:
    return bool(np.abs(place - 0.5).max() <= 0.5 + 1e-9)
