"""A window in which you are the adversary."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve
from gmpy2 import mpq
from matplotlib.figure import Figure
from matplotlib.widgets import Button

from online_nn.catalog.scenario import Scenario
from online_nn.core.errors import InputError
from online_nn.core.points import rounding
from online_nn.core.writing import check_not_input, whole_file
from online_nn.processes import Points
from online_nn.simulation.trace import Trace
from online_nn.spaces import Cube
from online_nn.viz.film.layout import HEIGHT, MARGIN, WIDE
from online_nn.viz.film.panel import Panel, setting_of
from online_nn.viz.film.reel import Screen
from online_nn.viz.film.script import Beat, Shot
from online_nn.viz.picture.camera import inside
from online_nn.viz.picture.pen import shortened
from online_nn.viz.picture.scene import Scene
from online_nn.viz.style import GRID, MUTED, literal, style

HINT = "Click to place a point. Scroll to zoom."
_BAR = 56


class Table:
    """The points played so far against a scenario's target and learner, and the part in view.

    It resumes a `points` scenario. The game is saved to `out`, or else to a new game.toml.
    """

    def __init__(
        self, scenario: Scenario, out: str | Path | None = None, overwrite: bool = False
    ) -> None:
        space = scenario.space or Cube(getattr(scenario.target, "dim", None) or 1)
        if scenario.target is None or not isinstance(space, Cube) or space.dim > 2:
            raise InputError(
                "play needs a target on the line or in the plane. Try iid-threshold or iid-ball."
            )
        self.out = None if out is None else Path(out)
        if self.out and (self.out.suffix != ".toml" or self.out.is_dir()):
            raise InputError(f"{out}: a game is saved as a scenario, so name a .toml file.")
        if self.out and self.out.exists() and not overwrite:
            raise InputError(f"{out} exists. Choose another file, or pass --overwrite.")
        self._setting, self.dim = evolve(scenario, space=space, trials=1, description=""), space.dim
        self.points = list(scenario.process.points) if isinstance(scenario.process, Points) else []
        self.trace = self._played(self.points)
        self.view = self.whole = Scene(self.trace).whole

    def scenario(self, points: list[tuple[Fraction, ...]]) -> Scenario:
        return evolve(self._setting, process=Points(tuple(points)), steps=len(points) - 1)

    def _played(self, points: list[tuple[Fraction, ...]]) -> Trace:
        """A run has two rows or more, so a younger game is padded with rows that are not shown."""
        padding = [(Fraction(0),) * self.dim] * (2 - len(points))
        return self.scenario(points + padding).trace()

    def place(self, where: tuple[float, ...]) -> None:
        """Play the short decimal at these coordinates of the view."""
        unit = Fraction(10) ** (math.floor(float(rounding().log10(min(self.view.width)))) - 3)
        exact = (Fraction(int(c.numerator), int(c.denominator)) for c in self.view.at(where))
        points = [*self.points, tuple(round(c / unit) * unit for c in exact)]
        self.trace, self.points = self._played(points), points

    def undo(self) -> None:
        self.points = self.points[:-1]
        self.trace = self._played(self.points)

    def zoom(self, where: tuple[float, ...], closer: bool) -> None:
        """By a factor of two, about these coordinates of the view."""
        factor = mpq(1, 2) if closer else min(mpq(2), self.whole.width[0] / self.view.width[0])
        pairs = zip(self.view.at(where), self.view.center, strict=True)
        self.view = inside(
            self.whole, self.view.scaled(factor, (p + (c - p) * factor for p, c in pairs))
        )

    def zoom_out(self) -> None:
        self.view = self.whole

    def save(self) -> Path:
        import tomli_w

        if len(self.points) < 2:
            raise InputError("Place at least two points before saving.")
        names = (Path("game.toml" if i == 1 else f"game-{i}.toml") for i in count(1))
        self.out = self.out or next(name for name in names if not name.exists())
        table = self.scenario(self.points).to_table()
        del table["steps"]  # So that points can be added by hand.
        with whole_file(self.out) as draft:
            draft.write_text(tomli_w.dumps(table), "utf-8")
        return self.out


class Window:
    """A table in a figure, with its clicks, keys and buttons."""

    def __init__(self, table: Table, figure: Figure) -> None:
        self.table, self.figure = table, figure
        self._beat = Beat.LEARNED
        self.ax = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
        self._image = self.ax.imshow(np.ones((1, 1, 3)), extent=(0, WIDE, HEIGHT, 0))
        self.ax.set(xlim=(0, WIDE), ylim=(HEIGHT + _BAR, 0))
        self.message = self.ax.text(MARGIN, HEIGHT + 28, HINT, color=MUTED, va="center")
        self._keys = {"u": table.undo, "z": table.zoom_out, "s": self._save}
        self._buttons = []
        for i, (name, key) in enumerate((("Undo", "u"), ("Zoom out", "z"), ("Save", "s"))):
            place = self.ax.inset_axes(
                (790 + 154 * i, HEIGHT + 8, 142, 38), transform=self.ax.transData
            )
            button = Button(figure.add_axes(place), f"{name} ({key})", color=GRID, useblit=False)
            button.on_clicked(lambda _, key=key: self._act(self._keys[key]))  # type: ignore[misc]
            place.spines[:].set_visible(False)
            self._buttons.append(button)
        self._timer = figure.canvas.new_timer(900)
        self._timer.single_shot = True
        self._timer.add_callback(self._learn)
        figure.canvas.mpl_connect("button_press_event", self._on_mouse)
        figure.canvas.mpl_connect("scroll_event", self._on_mouse)
        figure.canvas.mpl_connect("key_press_event", self._on_key)
        figure.canvas.mpl_connect("resize_event", lambda _: self.draw())
        self.draw()

    def draw(self) -> None:
        table, played = self.table, len(self.table.points)
        scene = Scene(table.trace)
        scene.whole = table.whole
        self.panel = Panel(scene, "You are the adversary", True, 10 * (played // 10 + 1))
        self.panel.subtitle = setting_of(evolve(table.trace, process=None))
        shot = Shot(max(played - 1, 0), self._beat if played > 1 else Beat(3 * played), 0)
        self.ax.apply_aspect()
        with style():
            screen = Screen([self.panel], int(np.clip(self.ax.bbox.width, 320, 7680)))
            self._image.set_data(screen.image(shot, table.view))
        self.figure.canvas.draw_idle()

    def _act(self, action: Any) -> None:
        self._beat = Beat.LEARNED
        try:
            message = action() or HINT
        except InputError as error:
            message = str(error)
        self.message.set_text(literal(shortened(message, 72)))
        self.draw()

    def _on_mouse(self, event: Any) -> None:
        box = self.panel.layout.stage
        x, y = self.ax.transData.inverted().transform((event.x, event.y)).tolist()
        where = (x - box.left) / box.width, (box.bottom - y) / box.height
        if not 0 <= min(where) <= max(where) <= 1:
            return
        if event.name == "scroll_event":
            self._act(lambda: self.table.zoom(where[: self.table.dim], event.step > 0))
        elif event.button == 1:
            self._act(lambda: self._place(where[: self.table.dim]))

    def _on_key(self, event: Any) -> None:
        if event.key in self._keys:
            self._act(self._keys[event.key])

    def _place(self, where: tuple[float, ...]) -> None:
        """The answer stands for a moment on the old cells, which explain it."""
        self.table.place(where)
        self._beat = Beat.LABEL
        self._timer.start()

    def _learn(self) -> None:
        self._beat = Beat.LEARNED
        self.draw()

    def _save(self) -> str:
        return f"Saved {self.table.save()}"


def play(
    scenario: Scenario | str | Path = "iid-ball",
    out: str | Path | None = None,
    *,
    overwrite: bool = False,
) -> Scenario | None:
    """Open the window, against a scenario's target and learner, and return the game once it closes.

    With `out`, closing saves the game. None is returned if fewer than two points were placed.
    """
    from matplotlib import pyplot, rc_context

    scenario = scenario if isinstance(scenario, Scenario) else Scenario.open(scenario)
    if out:
        check_not_input(out)
    table, window = Table(scenario, out, overwrite), None
    with style(12), rc_context({"toolbar": "none", "keymap.save": []}):
        figure = pyplot.figure("online-nn play", (WIDE / 120, (HEIGHT + _BAR) / 120), 100)
        try:
            if figure.canvas.required_interactive_framework is None:
                raise InputError(
                    "play needs a display, and Tk or Qt for Matplotlib. Without them, list the "
                    'points in a scenario whose process has kind = "points", and animate that.'
                )
            window = Window(table, figure)
            pyplot.show(block=True)
        finally:
            pyplot.close(figure)
            # Ctrl-C saves too. A window that never opened must not replace a file.
            if window and out and len(table.points) > 1:
                table.save()
    return table.scenario(table.points) if len(table.points) > 1 else None
