"""The one visual style. Labels have Okabe and Ito's colors, which suit color-blind readers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.mathtext import MathTextParser

from online_nn.core.errors import InputError

COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#F0E442")
"""For labels, in this order."""
RUNS = ("#5E3C99", "#117733", "#CC44AA", "#3FA7A0", "#999933", "#7A4A21")
"""For runs, which may share a page with labels."""
WRONG = "#B2182B"
"""For mistakes alone."""
INK, MUTED, GRID = "#1A1A1A", "#6B6B6B", "#E3E3E3"

_TEX = ContextVar("tex", default=False)
_SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.axisbelow": True,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "axes.labelcolor": INK,
    "grid.color": GRID,
    "text.color": INK,
    "legend.frameon": False,
    "figure.facecolor": "white",
    # Embed TrueType fonts, as journals ask.
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "path",
    "svg.hashsalt": "online-nn",
    # Whatever the user's own settings are, `literal` text stays text and a size stays a size.
    "text.usetex": False,
    "text.parse_math": True,
    "savefig.bbox": None,
}
_TICKS = {
    "major.size": 3.5,
    "major.width": 0.8,
    "major.pad": 3,
    "minor.size": 1.8,
    "minor.width": 0.5,
}


@contextmanager
def style(font_size: float = 11) -> Iterator[None]:
    """Draw and save within this. It leaves the caller's own settings as they were."""
    # Ticks and rules shrink with the text, or they would crowd a small figure.
    unit = min(font_size / 10, 1)
    sized: dict[Any, Any] = {
        f"{axis}tick.{key}": unit * size for axis in "xy" for key, size in _TICKS.items()
    }
    sized |= {"font.size": font_size, "axes.linewidth": 0.8 * unit, "axes.labelpad": 4 * unit}
    with mpl.rc_context(_SETTINGS | sized):
        yield


@contextmanager
def formulas(allowed: bool = True) -> Iterator[None]:
    """Within this, a user's text may hold TeX between dollar signs."""
    token = _TEX.set(allowed)
    try:
        yield
    finally:
        _TEX.reset(token)


def is_formula(text: object) -> bool:
    return _TEX.get() and "$" in str(text)


def literal(text: object) -> str:
    """A user's text, which Matplotlib reads as mathematics only within `formulas`."""
    if not is_formula(text):
        return str(text).replace("$", r"\$")
    try:
        MathTextParser("path").parse(str(text))
    except (ValueError, RecursionError) as error:
        cause = str(error).strip().splitlines()[-1].split(": ", 1)[-1]
        raise InputError(f"Matplotlib cannot set the TeX in {text!s:.60}: {cause}.") from None
    return str(text)


def font_size_of(ax: Axes) -> float:
    """The size of the axes' labels, so that what is added to them matches."""
    return float(ax.xaxis.label.get_fontsize())
