"""Axes whose ticks can be read at any range, from 1 to 3 or from 1 to 10^-4000."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import (
    Formatter,
    FuncFormatter,
    Locator,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    NullLocator,
)

DEEP = 30
"""Past this many decades, the exponent is itself put on a log scale."""


def plain(value: float, _: object = None) -> str:
    text = f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.4g}"
    digits, _, exponent = text.partition("e")
    if not exponent:
        return text.replace("-", "−")
    return _power(int(exponent), "" if digits == "1" else digits + r"{\times}")


def _power(exponent: float, factor: str = "") -> str:
    return rf"$\mathdefault{{{factor}10^{{{exponent:.0f}}}}}$"


class _LogTicks(Locator):
    """Powers of ten, and rounder numbers between them where there are too few."""

    def __init__(self, whole: bool) -> None:
        self.whole = whole

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        room = max(4, self.axis.get_tick_space())
        decades = np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        stride = max(math.ceil(math.log10(high / low) / min(room, 8)), 1)
        choices = [
            10.0 ** decades[decades % stride == 0],
            *(
                np.outer(10.0**decades, steps).ravel()
                for steps in ((1, 3), (1, 2, 5), (1, 2, 3, 5, 7))
            ),
            np.array(
                MaxNLocator(6, steps=[1, 2, 5, 10], integer=self.whole).tick_values(low, high)
            ),
        ]
        for choice in choices:
            ticks = choice[(max(low, self.whole) <= choice) & (choice <= high)]
            if len(ticks) >= (2 if high / low > 80 else 4):
                break
        return list(ticks)


class _LogLabels(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return plain(x)

    def format_ticks(self, values: list[float]) -> list[str]:
        exponents = np.log10(values)
        powers = np.allclose(exponents, exponents.round()) and (np.abs(exponents) > 3.5).any()
        return list(map(_power, exponents.round() + 0) if powers else map(plain, values))


def set_scale(ax: Axes, which: str, log: bool, whole: bool = False) -> None:
    """`whole` says that the axis counts, and so has no ticks between whole numbers."""
    axis: Axis = getattr(ax, f"{which}axis")
    ax.set(**{f"{which}scale": "log" if log else "linear"})
    if log:
        axis.set_major_locator(_LogTicks(whole))
        axis.set_major_formatter(_LogLabels())
        axis.set_minor_locator(LogLocator(subs="auto", numticks=6))
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
        axis.set_major_formatter(FuncFormatter(plain))


def set_exponents(ax: Axes, low: float, high: float, floor: bool) -> None:
    """Label a y axis that holds log₁₀ of lengths, which floats may not, with the lengths.

    `floor` leaves room at its foot.
    """
    ticks: Any
    spare = max(0.8 - (high - low), 0) / 2
    low, high, deep = low - spare, high + spare, high - low > DEEP
    ax.set_yscale("symlog", linthresh=1, linscale=0.5) if deep else ax.set_yscale("linear")
    scale = ax.yaxis.get_transform()
    ends = scale.transform(np.array([low, high]))
    limits = scale.inverted().transform(ends + np.ptp(ends) * np.array([-0.05 - 0.2 * floor, 0.05]))
    low, high = scale.inverted().transform(ends + np.ptp(ends) * np.array([-0.05, 0.05]))
    if deep:
        ticks = [0, *(sign * 10**i for sign in (-1, 1) for i in range(9))]
    else:
        ticks = MaxNLocator(6, steps=[1, 2, 5, 10], integer=True).tick_values(low, high)
    labels = [_power(tick + 0) for tick in ticks]
    if high - low < 2.2 and -300 < low < high < 300:
        lengths = np.outer(10.0 ** np.arange(low // 1, high + 1), (1, 2, 5)).ravel()
        ticks, labels = np.log10(lengths), list(map(plain, lengths))
    shown = [i for i, tick in enumerate(ticks) if low <= tick <= high]
    ax.set_yticks([ticks[i] for i in shown], [labels[i] for i in shown])
    ax.yaxis.set_minor_locator(NullLocator())
    ax.set_ylim(*limits)
