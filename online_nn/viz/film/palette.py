"""Frames in 255 colors. A film has few inks, so one palette of them and their blends serves all."""

from __future__ import annotations

import numpy as np
from PIL import Image

from online_nn.core.points import Array
from online_nn.viz.picture.pen import blend
from online_nn.viz.picture.tones import EDGE, HITS, SCALE, pale
from online_nn.viz.style import COLORS, GRID, INK, MUTED, WRONG

CLEAR = 255


def _colors() -> Array:
    blue, orange = COLORS[:2]
    ramps = [("white", INK, 18), ("white", WRONG, 9), (pale(blue), pale(orange), 3)]
    ramps += [(ink, pale(ink), 6) for ink in COLORS] + [(pale(ink), "white", 3) for ink in COLORS]
    ramps += [(pale(ink), other, 5) for ink in COLORS[:3] for other in (INK, WRONG, EDGE)]
    ramps += [(ink, other, 4) for ink in (blue, orange, WRONG) for other in (INK, EDGE)]
    ramps += [(pale(ink), WRONG, 13) for ink in (blue, orange)]  # For the hatching.
    ramps += [(blue, WRONG, 4), (orange, WRONG, 4), (blue, orange, 5), (HITS[-1], INK, 4)]
    inks = [*SCALE, *map(pale, SCALE), *HITS, GRID, MUTED, blend("white", WRONG, 0.12)]
    inks += [blend(ink, "white", 0.4) for ink in SCALE]
    colors = [blend(ink, ink, 0) for ink in inks]
    colors += [blend(a, b, share) for a, b, count in ramps for share in np.linspace(0, 1, count)]
    return np.unique(np.rint(np.array(colors) * 255).astype(np.int32), axis=0)


class Palette:
    def __init__(self) -> None:
        self._colors = _colors().astype(np.uint8).tobytes()
        self._model = Image.new("P", (1, 1))
        self._model.putpalette(self._colors)

    def entries(self, pixels: Array) -> Array:
        """The nearest color of each of the pixels, which are packed by `packed`."""
        if not pixels.size:
            return np.empty(pixels.shape, np.uint8)
        line = Image.frombytes(
            "RGB", (pixels.size, 1), np.ascontiguousarray(pixels).data, "raw", "RGBX"
        )
        found = line.quantize(palette=self._model, dither=Image.Dither.NONE)
        return np.asarray(found).reshape(pixels.shape)

    def image(self, entries: Array) -> Image.Image:
        image = Image.fromarray(entries)
        image.putpalette(self._colors.ljust(768, b"\0"))
        return image


def packed(rgba: Array) -> Array:
    return rgba.view("<u4")[..., 0]
