"""What part of a chart is in view. Views are rational, so that no zoom is too deep."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from attrs import frozen
from gmpy2 import context, mpfr, mpq

from online_nn.core.points import Floats, Ints, Number, rounding
from online_nn.viz.picture.chart import Chart

FAR = 1e6
"""A point this many widths out of view has no bearing on the picture."""
_AHEAD = 6
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@frozen
class View:
    """A box, by its center and its widths. Within it, coordinates run from 0 to 1."""

    center: tuple[Number, ...]
    width: tuple[Number, ...]

    @property
    def deep(self) -> bool:
        """Whether floats are too coarse to place a point in it."""
        return any(w * 2**30 < abs(c) or w < 1e-280 for c, w in self.axes)

    @property
    def axes(self) -> list[tuple[Number, Number]]:
        return list(zip(self.center, self.width, strict=True))

    def at(self, place: Iterable[float]) -> tuple[Number, ...]:
        """The point at these coordinates of the view."""
        return tuple(c + w * mpq(u - 0.5) for (c, w), u in zip(self.axes, place, strict=True))

    def place(self, chart: Chart, rows: Ints) -> Floats:
        """The rows' coordinates in the view, cut off at ±FAR."""
        center, width = np.array(self.center, float), np.array(self.width, float)
        gaps = chart.x[rows] - center
        if not self.deep:
            with np.errstate(over="ignore"):
                return (gaps / width + 0.5).clip(-FAR, FAR)  # type: ignore[no-any-return]
        places = np.where(gaps < 0, -FAR, FAR)
        close = np.abs(gaps) <= FAR * width + 4 * np.spacing(np.abs(center))
        with context():  # Not the caller's, whose precision may be low.
            axes = [(c.numerator, c.denominator, mpfr(w * c.denominator)) for c, w in self.axes]
            for i in np.flatnonzero(close.all(axis=1)).tolist():
                # Whole numbers, as rationals would spend their time on common divisors.
                places[i] = [
                    float(mpfr(p.numerator * q - n * p.denominator) / (p.denominator * w)) + 0.5
                    for p, (n, q, w) in zip(chart.point(int(rows[i])), axes, strict=True)
                ]
        return places.clip(-FAR, FAR)

    def scaled(self, factor: Number, center: Iterable[Number]) -> View:
        return View(tuple(center), tuple(w * factor for w in self.width))

    def toward(self, other: View, t: float) -> View:
        """Part of the way to another view, zooming at an even pace about their fixed point."""
        if other == self or t == 1:
            return other
        ratio = other.width[0] / self.width[0]
        factor = mpq(rounding().pow(ratio, float(t)))
        moved = mpq(t) if 0.99 < ratio < 1.01 else (1 - factor) / (1 - ratio)
        pairs = zip(self.center, other.center, strict=True)
        return self.scaled(factor, (a + (b - a) * moved for a, b in pairs))


def whole_view(chart: Chart, cube: bool) -> View:
    """The unit cube, for a run that was set in it and stayed there; else a box about all rows."""
    low, high = np.array([(axis.min(), axis.max()) for axis in chart.x.T]).T
    if cube and low.min() >= 0 and high.max() <= 1:
        return View((mpq(1, 2),) * chart.dim, (mpq(1),) * chart.dim)
    span = high - low
    # Axes share a scale, unless that would flatten the picture.
    span = np.where((span * 4 > span.max()) | (span == 0), span.max() or 1, span)
    center = tuple((mpq(a) + mpq(b)) / 2 for a, b in zip(low.tolist(), high.tolist(), strict=True))
    return View(center, tuple(mpq(w) * mpq(11, 10) for w in span.tolist()))


def _converging(chart: Chart, whole: View, row: int) -> int | None:
    """If the sequence converges about this row, the last row that a close-up should hold."""
    width, last = np.array(whole.width, float), min(row + _AHEAD, len(chart.x) - 1)
    start = max(min(row - 2, last - 4), 0)
    steps = (np.abs(np.diff(chart.x[start : last + 1], axis=0)) / width).max(axis=1)
    # Fast: three consecutive rows all but meet; or, too early for that, the steps keep halving.
    meet = start + 2 + np.flatnonzero(np.maximum(steps[1:], steps[:-1]) < 3e-4)
    if len(meet) and meet[-1] >= row:
        return int(meet[-1])
    if (
        row < 12
        and len(steps) > 3
        and steps[-1] < 0.02
        and (steps[-3:] < 0.51 * steps[-4:-1]).all()
    ):
        return last
    # Slow: the latter half of the run so far has kept to a small box.
    rows = np.arange(row // 2, last + 1, last // 200 + 1)
    return last if len(rows) > 8 and (np.ptp(chart.x[rows], axis=0) < width / 16).all() else None


def chasing(chart: Chart, whole: View, row: int, neighbor: int) -> View:
    """A close-up of a row and its neighbor where the sequence converges, and otherwise `whole`."""
    if row < 1 or (last := _converging(chart, whole, row)) is None:
        return whole
    rows = [*range(row, last + 1), row - 1 if neighbor < 0 else neighbor]
    axes = [(min(axis), max(axis)) for axis in zip(*map(chart.point, rows), strict=True)]
    share = 6 * max((b - a) / w for (a, b), w in zip(axes, whole.width, strict=True))
    if not 0 < share < 1:
        return whole
    return inside(
        whole, whole.scaled(mpq(rounding().mul(share, 1.0)), ((a + b) / 2 for a, b in axes))
    )


def watching(chart: Chart, whole: View, row: int, held: Ints) -> View:
    """A view of one row among the few dozen nearest to it. It zooms by whole powers of two."""
    shares = (np.abs(chart.x[held] - chart.x[row]) / np.array(whole.width, float)).max(axis=1)
    shares, company = shares[shares > 0], 8 * chart.dim**2
    if len(shares) <= company:
        return whole
    halvings = max(math.floor(-math.log2(2 * np.partition(shares, company)[company])), 0)
    return inside(whole, whole.scaled(mpq(1, 2**halvings), chart.point(row)))


def inside(whole: View, view: View) -> View:
    """The view, slid so as not to overhang `whole`."""
    pairs = zip(whole.axes, view.axes, strict=True)
    center = (min(max(c, m - (s - w) / 2), m + (s - w) / 2) for (m, s), (c, w) in pairs)
    return View(tuple(center), view.width)


def magnitude(number: Number) -> str:
    """A positive number of any size, to two digits.

    >>> magnitude(mpq(27)), magnitude(mpq(1, 3**2000))
    ('27', '5.7·10⁻⁹⁵⁵')
    """
    if 1e-3 <= number < 1e4:
        return f"{float(f'{float(number):.2g}'):,g}"
    power = float(rounding().log10(number))
    digits, _, carry = f"{10 ** float(power - math.floor(power)):.1e}".partition("e")
    return f"{digits}·10{str(math.floor(power) + int(carry)).translate(_RAISED)}"
