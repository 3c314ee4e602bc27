"""The key beneath a picture, in two lines at most."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.typing import ColorType

from online_nn.viz.picture.pen import SQUARE, Box, Pen, measure
from online_nn.viz.picture.shades import Entry
from online_nn.viz.picture.tones import SCALE
from online_nn.viz.style import MUTED

_SIGNS = {"": 0, "scale": 6.4, "dashes": 2.3, "line": 2.3}
"""Widths, in units of the type size."""
_SIGN, _GAP, LEADING = 1.3, 1.2, 1.3


def draw_legend(pen: Pen, entries: Sequence[Entry], box: Box) -> None:
    widths = [_SIGNS.get(sign, _SIGN) + measure(name, 1) + _GAP for sign, _, name in entries]
    ends = np.cumsum(widths)
    cut = len(entries)
    if (ends[-1] - _GAP) * box.height > box.width:
        cut = int(np.maximum(ends, ends[-1] - ends).argmin()) + 1
    size = min(box.height, box.width / (max(ends[cut - 1], ends[-1] - ends[cut - 1]) - _GAP))
    for i, (sign, color, name) in enumerate(entries):
        x = box.left + size * (ends[i] - widths[i] - ends[cut - 1] * (i >= cut))
        baseline = box.top + LEADING * box.height * (i >= cut)
        _draw_sign(pen, sign, color, Box(x, baseline - 0.86 * size, size, size))
        pen.text(x + _SIGNS.get(sign, _SIGN) * size, baseline, name, size)


def _draw_sign(pen: Pen, sign: str, color: ColorType, box: Box) -> None:
    size, square = box.width, pen.within(box, clip=False)
    if sign in ("area", "hatch"):
        (square.fill if sign == "area" else square.hatch)(SQUARE, color)
        square.stroke(SQUARE, MUTED, 0.4)
    elif sign == "scale":
        step = 6 * size / len(SCALE)
        for i, shade in enumerate(SCALE):
            pen.within(Box(box.left + i * step, box.top, step + 1, size)).fill(SQUARE, shade)
    elif sign in ("dashes", "line"):
        square.line([(0, 0.5), (1.9, 0.5)], color, 2.2, dashed=sign == "dashes")
    elif sign == "ring":
        square.dots((0.5, 0.5), "none", 0.9 * size, "o", color, 1.8)
    elif sign == "hollow":
        square.dots((0.5, 0.5), "white", 0.6 * size, "o", color, 0.24 * size)
    elif sign:
        square.dots((0.5, 0.5), color, 0.8 * size, sign)
