"""The round being played, drawn over the picture."""

from __future__ import annotations

import math

import numpy as np

from online_nn.core.points import Floats, Ints
from online_nn.viz.film.script import Beat
from online_nn.viz.picture.camera import View
from online_nn.viz.picture.chart import Chart
from online_nn.viz.picture.pen import Pen
from online_nn.viz.picture.scene import AXIS, Scene
from online_nn.viz.style import COLORS, INK, MUTED, WRONG

MOST_LINKS, MOST_TRIES = 100, 1000


def draw_tries(free: Pen, scene: Scene, passed: Floats, view: View) -> None:
    passed = passed[:MOST_TRIES]
    places = view.place(Chart(passed), np.arange(len(passed)))
    places = scene.on_page(places, np.zeros(len(passed)))
    size = 13 if len(passed) < 30 else 7
    free.dots(places[in_view(places)], INK, size, "X", "white", size / 12)


def draw_round(
    stage: Pen, free: Pen, scene: Scene, row: int, voters: Ints, beat: Beat, view: View
) -> None:
    """The new point is blank, then ringed with the prediction, then filled with its label.

    `free` draws markers whole where the edge of the stage would cut them.
    """
    trace, tones = scene.trace, scene.tones
    rows = np.append(row, voters[:MOST_LINKS])
    places = view.place(scene.chart, rows)
    spots, shades = scene.on_page(places, trace.label[rows]), scene.tone(rows).tolist()
    here = spots[0]
    if not in_view(here):
        return
    if scene.graph:
        guess = scene.on_page(places[:1], trace.prediction[rows[:1]])[0]
        stage.line([(here[0], 0), (here[0], 1)], MUTED, 1.2)
        if beat == Beat.LABEL:
            stage.line([here, guess], WRONG, 4)
            free.dots(here, INK, 13, width=1)
        if beat > Beat.POINT:
            free.dots(spots[1:][in_view(spots[1:])], COLORS[0], 8, width=0.8)
            free.dots(guess, COLORS[0], 15, width=1.5)
        return
    if beat > Beat.POINT:
        weight = max(len(voters), 1) ** -0.25
        links = [link for there in spots[1:] for link in _links(scene, here, there, view)]
        for color, width in (("white", 5.5), (INK, 2.6)):
            for link in links:
                stage.line(link, color, width * weight)
        for there, tone in zip(spots[1:], shades[1:], strict=True):
            if in_view(there):
                look = tones.colors[tone], 16 * weight**0.5, tones.shape(tone)
                free.dots(there, *look, INK, 2 * weight)
    said = tones.colors[tones.of(trace.prediction[rows[:1]])[0]]
    free.dots(here, "white" if beat == Beat.POINT or scene.asks(row) else said, 30, "o", INK, 2)
    free.dots(here, "white", 20)
    if beat == Beat.LABEL:
        free.dots(here, tones.colors[shades[0]], 14, tones.shape(shades[0]))
        if scene.flipped is not None and scene.flipped[row]:
            free.dots(here, "white", 6)
    else:
        free.dots(here, INK, 13, r"$\mathbf{?}$")


def _links(scene: Scene, here: Floats, there: Floats, view: View) -> list[Floats]:
    """On the torus, a link may go out at one edge and come in at another."""
    ends, widths = [(here, there)], np.array(view.width, float)
    if scene.wraps and (turns := np.rint((there - here)[: len(widths)] * widths)).any():
        shift = np.pad(turns / widths, (0, 2 - len(turns)))
        ends = [(here, there - shift), (here + shift, there)]
    return [_arc(*pair) if scene.chart.dim == 1 else np.array(pair) for pair in ends]


def _arc(start: Floats, stop: Floats) -> Floats:
    """A short one bulges into a loop, as it would collapse into a spike."""
    turn, reach = np.linspace(0, math.pi, 41), stop[0] - start[0]
    rise = np.clip(abs(reach) * 2.2, 0.25, 0.42) * np.sin(turn)
    bulge = math.copysign(max(0.014 - abs(reach) / 3, 0), reach) * np.sin(2 * turn) * np.sin(turn)
    return np.column_stack([start[0] + reach * (1 - np.cos(turn)) / 2 - bulge, AXIS + rise])


def in_view(places: Floats) -> np.ndarray:
    return np.asarray(np.abs(places - 0.5).max(axis=-1) <= 0.5 + 1e-9)
