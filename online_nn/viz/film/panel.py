"""One run's part of a frame: the picture, the counters, the score, and words on the round."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from online_nn.catalog import kinds
from online_nn.core.description import phrase
from online_nn.processes.patience import Patient
from online_nn.simulation.trace import Trace
from online_nn.simulation.tries import tries_of
from online_nn.viz.film import words
from online_nn.viz.film.beats import draw_round, draw_tries
from online_nn.viz.film.curve import Score
from online_nn.viz.film.layout import MARGIN, floor_plan
from online_nn.viz.film.legend import LEADING, draw_legend
from online_nn.viz.film.overview import draw_overview
from online_nn.viz.film.script import Beat, Shot
from online_nn.viz.film.voters import voters_of
from online_nn.viz.picture.camera import View, magnitude
from online_nn.viz.picture.drawing import (
    MOST_DOTS,
    draw_points,
    draw_regions,
    entries_of,
    fill_truth,
)
from online_nn.viz.picture.pen import SQUARE, Box, Pen, measure, shortened
from online_nn.viz.picture.scene import PADDING, Scene
from online_nn.viz.picture.shades import Entry
from online_nn.viz.style import INK, MUTED, WRONG


def setting_of(trace: Trace) -> str:
    """The learner, process and target in a line. What tells rivals apart comes first."""
    parts = []
    for table in ("learner", "process", "target"):
        if (thing := getattr(trace, table)) is not None:
            values = kinds.describe(table, thing)
            values.pop("points", None)
            parts.append(phrase(values).removeprefix("python:"))
    if (metric := getattr(trace.space, "metric", "euclidean")) != "euclidean":
        parts.insert(1, metric)
    if getattr(trace.space, "weights", None):
        parts.insert(1, "weighted metric")
    return "  ·  ".join(["interrupted run"] * trace.partial + parts)


class Panel:
    def __init__(
        self,
        scene: Scene,
        title: str,
        alone: bool,
        span: int,
        rounds: Sequence[int] = (),
        quiz: bool = False,
    ) -> None:
        """`span` is the film's last round, and `rounds` are those that it shows."""
        self.scene, self.trace, self.title = scene, scene.trace, shortened(title, 200)
        self.subtitle = setting_of(self.trace)
        self.layout = floor_plan(scene.chart.dim, alone)
        self.curve = Score(self.trace, self.layout.curve, span)
        self._span, self._quiz = span, quiz
        self._voters = lru_cache(1)(partial(voters_of, scene))
        self._shows_tries = not (quiz or scene.chart.projection or scene.balls)
        self._tries = tries_of(self.trace, {*map(self.row, rounds)}) if self._shows_tries else {}

    def row(self, round: int) -> int:
        return min(self.trace.first - 1 + round, len(self.trace) - 1)

    def view(self, shot: Shot) -> View:
        view = self.scene.view(self.row(shot.round))
        if shot.travel:
            return view.toward(self.scene.view(self.row(shot.round + 1)), shot.travel)
        return view

    def draw_fixed(self, pen: Pen) -> None:
        """What every frame has."""
        at, room = self.layout, self.layout.width - 2 * MARGIN
        pen.text(MARGIN, 48, self.title, 28, bold=True, room=room)
        pen.text(MARGIN, 75, shortened(self.subtitle, 200), 16, MUTED, room=room)
        counted = "Total squared error" if self.scene.tones.real else "Mistakes"
        for box, name in ((at.time, "Round"), (at.counter, counted)):
            pen.text(box.left, box.top - 6, name, 8 + box.height / 5, MUTED, room=box.width)
        tried = [Entry("X", INK, "try passed over")] if self._tries else []
        draw_legend(pen, entries_of(self.scene) + tried, at.legend)
        self.curve.draw_axes(pen)

    def draw(self, pen: Pen, shot: Shot, view: View | None = None) -> None:
        view = view or self.view(shot)
        if shot.round > self.trace.steps:  # A shorter run waits at its end.
            shot = Shot(self.trace.steps, Beat.LEARNED, 0)
        scene, at, row = self.scene, self.layout, self.row(shot.round)
        # A ball opens with its center's label. Cells wait, as the old ones explain the guess.
        learned = row if shot.beat >= (Beat.LABEL if scene.balls else Beat.LEARNED) else row - 1
        stage, free = pen.within(at.stage), pen.within(at.stage, clip=False)
        ended = shot.beat == Beat.LEARNED and shot.round == self.trace.steps
        truth = not self._quiz or shot.beat == Beat.LABEL or ended
        if truth or shot.beat == Beat.PREDICTION:
            draw_regions(stage, scene, learned, view, truth)
        free.stroke(SQUARE, MUTED, 1)
        draw_points(
            free, scene, learned, view, 15 if scene.chart.dim == 1 else at.stage.width / 40 + 1
        )
        if scene.zoom(view):
            draw_overview(pen, at.stage, scene, view, truth)
        if shot.beat < Beat.LEARNED and shot.round:
            self._draw_round(pen, row, shot.beat, view)
        self._draw_scale(pen, view, truth)
        scored = max(shot.round - (shot.beat < Beat.LABEL), 0)
        self._draw_counters(pen, shot.round, scored)
        self.curve.draw(pen, scored)
        self._draw_status(pen, shot, row)
        if note := self._note(learned, row if shot.beat >= Beat.PREDICTION else learned, view):
            size, y = at.legend.height - 1, at.legend.top + 2 * LEADING * at.legend.height
            pen.text(MARGIN, y, note, size, MUTED, room=at.legend.width)

    def _draw_round(self, pen: Pen, row: int, beat: Beat, view: View) -> None:
        scene, box, voters = self.scene, self.layout.stage, self._voters(row)
        stage, free = pen.within(box), pen.within(box, clip=False)
        if row in self._tries:
            draw_tries(free, scene, self._tries[row].passed, view)
        draw_round(stage, free, scene, row, voters, beat, view)
        if beat > Beat.POINT:
            text, at = words.tally(scene, row, voters, view), self.layout.tally
            letters = int(1.7 * at.width / at.height)  # A narrow box has room for more lines.
            for i, line in enumerate(
                textwrap.wrap(text, letters, max_lines=4 if letters < 30 else 1)
            ):
                pen.text(at.left, at.top + LEADING * at.height * i, line, at.height, room=at.width)

    def _note(self, learned: int, row: int, view: View) -> str:
        note, follow = self.scene.note(learned, view), self.scene.follow
        if view == self.scene.whole and len(self.scene.layer(learned, view).rows) > MOST_DOTS:
            note = f"{note} Dots: the latest {MOST_DOTS:,}.".strip()
        if not note and self._shows_tries and isinstance(self.trace.process, Patient):
            note = "" if self._tries else "This run keeps no record of the adversary's tries."
        if follow is None or follow > learned:
            return note
        hits = int(np.count_nonzero(self.trace.neighbor[: row + 1] == follow))
        return f"★ Row {follow:,}: {hits:,} hit{'s' * (hits != 1)} on its cell.  {note}"

    def _draw_scale(self, pen: Pen, view: View, truth: bool) -> None:
        box, scene = self.layout.stage, self.scene
        y = box.bottom + 22
        if scene.chart.dim == 1 and scene.has_truth:
            strip = Box(box.left, box.bottom + 5, box.width, 18)
            inner = pen.within(strip)
            inner.fill(SQUARE, MUTED)
            if truth:
                fill_truth(inner, scene, view, scene.tones.colors)
            name = "truth" if truth else "truth: hidden"
            pen.text(strip.left + 6, strip.bottom - 4.5, name, 13, "white", bold=True)
            y += 23
        if scene.graph:
            for end, height in zip(scene.tones.ends, (1 - PADDING, PADDING), strict=True):
                at = box.left - 7, box.top + height * box.height
                pen.text(*at, f"{end:.2g}", 14, MUTED, align="center", rotation=90)
        if zoom := scene.zoom(view):
            used = pen.text(box.right, y, zoom, 18, bold=True, align="right", room=box.width / 2)
            where = ", ".join(f"{float(c):.4g}" for c in view.center)
            text = (
                f"{magnitude(view.width[0])} wide, " if box.width > 400 else ""
            ) + f"near {where}"
            pen.text(box.left, y, text, 14, MUTED, room=box.width - used - 12)
            return
        for axis, (center, width) in enumerate(view.axes):
            digits = 3 + max(math.ceil(math.log10(abs(center) / width + 1e-9)), 0)
            for end, align in enumerate(("left", "right")):
                number = f"{float(center + width * (end - 0.5)):.{digits}g}"
                x, height = (
                    (box.left - 7, box.bottom - end * box.height)
                    if axis
                    else (box.left + end * box.width, y - 3)
                )
                pen.text(x, height, number, 14, MUTED, align=align, rotation=90 * axis)
        for axis, name in enumerate(scene.chart.names):
            middle = box.left + box.width / 2, box.top + box.height / 2
            x, height = (box.left - 7, middle[1]) if axis else (middle[0], y - 3)
            room = 0.68 * box.width
            pen.text(x, height, name, 14, align="center", room=room, rotation=90 * axis)

    def _draw_counters(self, pen: Pen, time: int, scored: int) -> None:
        at, total, real = self.layout, self.curve.total(scored), self.scene.tones.real
        # One size for the whole film, which its longest number fits.
        longest = f"{max(self._span, 1000 * real):,}"
        size = min(at.time.height, 0.92 * at.time.width / measure(longest, 1, True))
        count = f"{total:.3g}" if real and not 100 <= total < 1e9 else f"{total:,.0f}"
        for box, text, color in ((at.time, f"{time:,}", INK), (at.counter, count, WRONG)):
            pen.text(box.left, box.top + 0.88 * size, text, size, color, bold=True, room=box.width)

    def _draw_status(self, pen: Pen, shot: Shot, row: int) -> None:
        box = self.layout.status
        text, verdict = words.status(self.scene, shot, row, self._tries.get(row))
        if self._quiz and shot.round and shot.beat == Beat.POINT:
            text = "Your turn: what will the learner predict?"
        room = box.width - (6.2 * box.height if verdict else 0)
        used = pen.text(box.left, box.top, text, box.height, room=room)
        color = WRONG if self.trace.mistake[row] else INK
        pen.text(box.left + used + box.height / 2, box.top, verdict, box.height, color, bold=True)
        if date := words.date(self.scene, row):
            box = self.layout.time
            pen.text(box.left, box.bottom + 12, date, 16, MUTED, room=box.width)
