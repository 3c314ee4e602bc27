"""Shapes and text as Matplotlib artists, on a page or within a box of it."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.colors import to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox, Transform, TransformedBbox
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from online_nn.core.description import Table
from online_nn.viz.style import INK

SQUARE = Path.unit_rectangle()


class Box(NamedTuple):
    """In points, from the top left of a panel."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


def blend(color: ColorType, other: ColorType, share: float) -> tuple[float, float, float]:
    r, g, b = (s + (t - s) * share for s, t in zip(to_rgb(color), to_rgb(other), strict=True))
    return r, g, b


def _font(size: float, bold: bool) -> FontProperties:
    """The user's own fonts supply the letters that DejaVu Sans lacks."""
    family = ["DejaVu Sans", *rcParams["font.family"]]
    return FontProperties(family=family, weight="bold" if bold else "normal", size=size)


@lru_cache(1024)
def _advance(letter: str, bold: bool) -> float:
    def length(text: str) -> float:
        return float(text_to_path.get_text_width_height_descent(text, _font(100, bold), False)[0])

    return (length(f"|{letter}|") - length("||")) / 100


def measure(text: str, size: float, bold: bool = False) -> float:
    """The width of a line, kerning aside."""
    return size * sum(_advance(letter, bold) for letter in text)


def shortened(text: object, letters: int) -> str:
    """On one line. A long text loses its middle, as names often differ at the end."""
    line, half = " ".join(str(text).split()), letters // 2
    return line if len(line) <= letters else f"{line[:half]}…{line[1 - half :]}"


class Pen:
    """Hands each artist to `emit`, from back to front.

    `clip` is a box that shapes stay within, and `weight` a factor on the width of lines.
    """

    def __init__(
        self,
        emit: Callable[[Artist], object],
        transform: Transform,
        clip: Any = None,
        weight: float = 1,
    ) -> None:
        self._emit, self.transform, self._clip, self._weight = emit, transform, clip, weight

    def within(self, box: Box, clip: bool = True) -> Pen:
        """A pen for which the box is the unit square, with y upward."""
        into = Affine2D().scale(box.width, -box.height).translate(box.left, box.bottom)
        transform = Affine2D((into + self.transform).get_matrix())
        return Pen(self._emit, transform, TransformedBbox(Bbox.unit(), transform) if clip else None)

    def _put(self, artist: Artist, inside: Path | None = None) -> None:
        artist.set_transform(self.transform)
        artist.set_clip_box(self._clip)
        if inside is not None:
            artist.set_clip_path(inside, self.transform)
        self._emit(artist)

    def fill(self, path: Path, color: ColorType, inside: Path | None = None) -> None:
        if len(path) and (inside is None or len(inside)):
            self._put(PathPatch(path, facecolor=color, linewidth=0, snap=False), inside)

    def hatch(self, path: Path, color: ColorType, inside: Path | None = None) -> None:
        """Stripes, through which what lies beneath still shows."""
        if len(path) and (inside is None or len(inside)):
            look: Table = {"hatch": "////", "hatch_linewidth": 1.3 * self._weight, "snap": False}
            self._put(PathPatch(path, fill=False, edgecolor=color, linewidth=0, **look), inside)

    def stroke(self, path: Path, color: ColorType, width: float, dashed: bool = False) -> None:
        if len(path):
            look: Table = {"linestyle": (0, (3, 1.6))} if dashed else {}
            self._put(
                PathPatch(
                    path,
                    fill=False,
                    ec=color,
                    lw=width * self._weight,
                    joinstyle="round",
                    snap=False,
                    **look,
                )
            )

    def line(self, points: ArrayLike, color: ColorType, width: float, dashed: bool = False) -> None:
        self.stroke(Path(np.asarray(points, float)), color, width, dashed)

    def dots(
        self,
        points: ArrayLike,
        color: ColorType,
        size: float,
        shape: str = "o",
        rim: ColorType = "white",
        width: float = 0,
    ) -> None:
        x, y = np.reshape(points, (-1, 2)).T
        size *= 0.88 if shape in "sD" else 1
        self._put(Line2D(x, y, ls="", marker=shape, ms=size, mfc=color, mec=rim, mew=width))

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        color: ColorType = INK,
        *,
        bold: bool = False,
        align: str = "left",
        room: float = np.inf,
        rotation: float = 0,
    ) -> float:
        """Write on the baseline y, shrunk and then cut to fit. Returns the width."""
        if (width := measure(text, size, bold)) > room:
            size *= max(room / width, 0.7)
            while (width := measure(text, size, bold)) > room + 0.01 and len(text) > 1:
                text = text[: min(len(text) - 2, 300)] + "…"
        look: Table = {"ha": align, "rotation": rotation, "rotation_mode": "anchor"}
        font = _font(size, bold)
        self._put(
            Text(
                x, y, text, color=color, fontproperties=font, parse_math=False, usetex=False, **look
            )
        )
        return width
