"""Curves over k."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from online_nn.core.errors import InputError
from online_nn.core.points import Array, Floats
from online_nn.simulation.trace import Trace
from online_nn.theory.bias_variance import BiasVariance
from online_nn.viz.figure import drawing
from online_nn.viz.style import COLORS, INK

__all__ = ["plot_bias_variance", "plot_by_k"]

_MOST_TICKS = 10


def plot_bias_variance(split: BiasVariance, ax: Axes | None = None) -> Axes:
    """Squared bias, variance and their sum, for each k of `bias_variance`'s learner."""
    curves = {
        "squared error": (split.error, INK),
        "bias²": (split.squared_bias, COLORS[1]),
        "variance": (split.variance, COLORS[0]),
    }
    with drawing(ax) as ax:
        _draw(ax, split.k, curves)
        if (least := split.error.min()) > 0:
            # Far below the least error, the estimate of the bias is itself mostly noise.
            ax.set_yscale("log", nonpositive="mask")
            ax.set_ylim(least / 30, 2 * split.error.max())
        ax.set_ylabel("Squared error against the target")
    return ax


def plot_by_k(trace: Trace, ax: Axes | None = None) -> Axes:
    """The loss of each k in a learner's list, in each half of the rounds."""
    halves = np.array(
        [
            [half.mean() for half in np.split(loss, [len(loss) // 2])]
            for loss in (trace.loss_of(said)[trace.first :] for said in trace.by_k.values())
        ]
    ).reshape(-1, 2)
    curves = {"first half": (halves[:, 0], COLORS[4]), "second half": (halves[:, 1], COLORS[0])}
    with drawing(ax) as ax:
        _draw(ax, list(trace.by_k), curves)
        ax.set_ylabel("Squared error" if trace.task == "regression" else "Mistake rate")
        if trace.task != "regression":
            ax.yaxis.set_major_formatter(lambda rate, _: f"{100 * rate:g}%")
    return ax


def _draw(ax: Axes, ks: Sequence[str], curves: dict[str, tuple[Floats, str]]) -> None:
    """Numbers lie on a log scale. With a schedule among them, all are points in the given order."""
    if len(ks) < 2:
        raise InputError("A curve over k needs a learner with a list, such as KNN(k=[1, 5, 25]).")
    numeric = all(k.isdigit() for k in ks)
    at = np.array(ks, int) if numeric else np.arange(len(ks))
    order = at.argsort()
    for name, (values, color) in curves.items():
        line = "-" if numeric else ""
        bold = 2 if color == INK else 1  # A sum stays in sight behind its larger part.
        ax.plot(
            at[order],
            values[order],
            f"o{line}",
            ms=4 * bold,
            lw=1.5 * bold**1.5,
            c=color,
            label=name,
        )
    if numeric:
        ax.set_xscale("log")
    if not numeric or (len(ks) <= _MOST_TICKS and _apart(at[order])):
        ax.set_xticks(at, ks)
        ax.set_xticks([], minor=True)
    else:
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("{x:g}" if at.max() < 10 * at.min() else "")
    ax.set_xlabel("Neighbors $k$")
    ax.grid(True)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(curves))


def _apart(ks: Array) -> bool:
    gaps = np.diff(np.log(ks))
    return bool(gaps.min() > gaps.sum() / (_MOST_TICKS + 2))
