"""Reference lines in proportion to a power of the round."""

from __future__ import annotations

from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, within
from online_nn.core.points import Number
from online_nn.viz.legend import curves_on
from online_nn.viz.style import INK, font_size_of

_POINTS = 41


def read_slope(slope: Number, panel: str | None) -> Fraction:
    if panel in ("hits", "cells"):
        raise InputError(f"A reference slope is a power of the round, so it does not fit {panel}.")
    return Fraction(checked("slope", slope, within("[-10, 10]")))


def draw_slope(
    ax: Axes, slope: Fraction, exponents: bool, log: bool
) -> tuple[Line2D, Fraction] | None:
    """n^slope, over the later rounds and just above the curve that it best matches.

    `exponents` says that the y data are logarithms already.
    """
    fits = []
    for line in curves_on(ax):
        x, y = np.array(line.get_data(), float)
        late = np.isfinite(y) & (x >= x.max(initial=1) ** 0.55) & ((y > 0) | exponents)
        if late.sum() > 1:
            x, y = x[late], y[late] if exponents else np.log10(y[late])
            gap = y - float(slope) * np.log10(x)
            fits.append((np.ptp(gap) / np.ptp(np.log(x)), gap.max(), x[0], x[-1]))
    if not fits:
        return None
    _, height, first, last = min(fits)
    x = (np.geomspace if log else np.linspace)(first, last, _POINTS)
    y = height + float(slope) * np.log10(x)
    if log or exponents:
        y += np.clip(0.12 * np.ptp(y), 0.05, 0.3)
    y = y if exponents else 10**y
    width = 0.09 * font_size_of(ax)
    return ax.add_line(Line2D(x, y, color=INK, linewidth=width, dashes=(4, 2.5))), slope


def name_slope(ax: Axes, guide: Line2D, slope: Fraction) -> None:
    """Write its power above the line, where the other lines leave most room. Scales must be set."""
    to_axes, side = ax.transData + ax.transAxes.inverted(), -1 if slope > 0 else 1
    others = [to_axes.transform(line.get_xydata()) for line in ax.lines if line is not guide]
    taken = np.concatenate(others)
    taken = taken[np.isfinite(taken).all(axis=1)]
    # The label is about three ems wide and one and a half high.
    half = np.array([1.7, 0.8]) * font_size_of(ax) / 72 * ax.figure.dpi / ax.bbox.size
    centers = to_axes.transform(guide.get_xydata()) + half * (side, 1)
    room = (np.abs(centers[:, None] - taken) / half).max(axis=2).min(axis=1)
    inside = (np.abs(centers - 0.5) + half < 0.56).all(axis=1)
    off_middle = np.abs(np.linspace(-1, 1, _POINTS)) ** 3 / 2
    best = np.argmax(np.minimum(room, 1.6) + 2 * inside - off_middle)
    power = str(slope) if slope.denominator < 10 else f"{float(slope):.3g}"
    ax.annotate(
        rf"$\propto n^{{{power}}}$" if slope != 1 else r"$\propto n$",
        np.asarray(guide.get_xydata())[best],
        (0.1 * side, 0.1),
        textcoords="offset fontsize",
        ha="right" if side < 0 else "left",
        va="bottom",
    )
