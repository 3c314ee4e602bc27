"""A film before it is encoded: its panels, its shots, and the pixels of each."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, whole, within
from online_nn.core.points import Array
from online_nn.simulation.trace import Trace
from online_nn.viz.film.layout import HEIGHT, NARROW, WIDE
from online_nn.viz.film.panel import Panel
from online_nn.viz.film.script import Shot, paced, rounds_shown, script
from online_nn.viz.picture.camera import View
from online_nn.viz.picture.pen import Pen
from online_nn.viz.picture.scene import Scene
from online_nn.viz.style import GRID

MOST_PANELS = 6
FRAMES = 100


class Screen:
    """Panels in a grid. What never changes is drawn once, and copied under each frame."""

    def __init__(self, panels: Sequence[Panel], width: int | None = None) -> None:
        self.panels = panels
        self.columns = 3 if len(panels) in (3, 5, 6) else 2
        self.size = (
            max(WIDE, self.columns * NARROW),
            math.ceil(len(panels) / self.columns) * HEIGHT,
        )
        scale = checked("width", width or self.size[0], whole(320, 7680)) / self.size[0]
        # Video encoders want even sides.
        across, down = (2 * round(side * scale / 2) for side in self.size)
        self.pixels, dpi = (across, down), 72 * scale
        self.figure = Figure(((across + 1e-6) / dpi, (down + 1e-6) / dpi), dpi, facecolor="white")
        self._canvas: Any = FigureCanvasAgg(self.figure)
        self._background: Any = None

    def _pens(self, renderer: RendererBase) -> Iterator[tuple[Panel, Pen]]:
        def emit(artist: Artist) -> None:
            artist.set_figure(self.figure)
            artist.draw(renderer)

        for i, panel in enumerate(self.panels):
            down, across = divmod(i, self.columns)
            page = Affine2D().translate(across * NARROW, down * HEIGHT - self.size[1])
            scale = self.figure.dpi / 72
            yield panel, Pen(emit, page.scale(scale, -scale))

    def draw_fixed(self, renderer: RendererBase) -> None:
        for i, (panel, pen) in enumerate(self._pens(renderer)):
            panel.draw_fixed(pen)
            if i % self.columns:
                pen.line([(0, 28), (0, HEIGHT - 20)], GRID, 1.5)

    def draw(self, renderer: RendererBase, shot: Shot, view: View | None = None) -> None:
        for panel, pen in self._pens(renderer):
            panel.draw(pen, shot, view)

    def image(self, shot: Shot, view: View | None = None) -> Array:
        """RGBA pixels, which the next call overwrites."""
        renderer = self._canvas.get_renderer()
        pixels = np.asarray(renderer.buffer_rgba())
        if self._background is None:
            pixels[:] = 255
            self.draw_fixed(renderer)
            self._background = pixels.copy()
        pixels[:] = self._background
        self.draw(renderer, shot, view)
        return pixels


class Reel:
    """See `animate` for the options."""

    def __init__(
        self,
        traces: Trace | Sequence[Trace],
        *,
        titles: str | Sequence[str] | None = None,
        shade: str = "label",
        follow: int | None = None,
        quiz: bool = False,
        start: int = 0,
        frames: int = FRAMES,
        slow: int | None = None,
        speed: float = 1,
        width: int | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        traces = [traces] if isinstance(traces, Trace) else list(traces)
        check_panels(len(traces))
        scenes = [Scene(trace, shade, follow) for trace in traces]
        if titles is None:
            titles = (
                [f"Run {i + 1}" for i in range(len(traces))]
                if len(traces) > 1
                else "Online learning"
            )
        titles = [titles] if isinstance(titles, str) else list(titles)
        if len(titles) != len(traces):
            raise InputError(
                f"There are {len(titles)} titles for {len(traces)} panels: give one each."
            )
        stop = max(trace.steps for trace in traces)
        start = checked("start", start, whole(0, stop))
        rounds = rounds_shown(start, stop, checked("frames", frames, whole(2, 100_000)))
        panels = [
            Panel(scene, title, len(scenes) == 1, stop, rounds, quiz)
            for scene, title in zip(scenes, titles, strict=True)
        ]
        self.screen, self.quiz, self._progress = Screen(panels, width), quiz, progress
        if slow is None:
            slow = len(rounds) if quiz or len(rounds) <= 26 else 6
        slow = checked("slow", slow, whole(0))
        moves = {
            now
            for before, now in pairwise(rounds[: slow + 1])
            if now == before + 1
            and any(p.scene.view(p.row(before)) != p.scene.view(p.row(now)) for p in panels)
        }
        pace = float(checked("speed", speed, within("[0.05, 20]")))
        self.shots = paced(script(rounds, slow, moves, quiz), pace)

    def __iter__(self) -> Iterator[Shot]:
        for done, shot in enumerate(self.shots, 1):
            yield shot
            if self._progress:
                self._progress(done, len(self.shots))


def check_panels(count: int) -> None:
    if not 1 <= count <= MOST_PANELS:
        raise InputError(f"A film has 1 to {MOST_PANELS} panels, and this one would have {count}.")
