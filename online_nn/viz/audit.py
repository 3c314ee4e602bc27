"""An audit as a picture."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from online_nn.core.description import Table
from online_nn.theory.audit import ProcessAudit, Sense
from online_nn.theory.audit_stream import Comparison, StreamAudit
from online_nn.theory.domination import DELTAS, Curve
from online_nn.viz.figure import new_figure
from online_nn.viz.style import COLORS, INK, MUTED, WRONG, literal, style

__all__ = ["plot_audit"]
FLOOR = 1e-5
"""The lowest share on a log axis. An interval that reaches it goes on below."""


def plot_audit(audit: ProcessAudit | StreamAudit) -> Figure:
    """For a process, ε(δ) in both senses. For a recorded stream, its place among its shuffles."""
    with style():
        if isinstance(audit, ProcessAudit):
            figure = new_figure((10.4, 4.8))
            left, right = figure.subplots(1, 2, sharey=True)
            _sense(left, "On time average", audit.time_average)
            _sense(right, "Given the past", audit.given_past)
            right.set_ylabel("")
        else:
            figure = new_figure((10.4, 7))
            *panels, last = figure.subplots(2, 2).flat
            for ax, test in zip(panels, audit.tests, strict=True):
                _among_shuffles(ax, test, audit.level)
            _concentration(last, audit.concentration)
        entries: Table = {}
        for ax in figure.axes:
            handles, names = ax.get_legend_handles_labels()
            entries.update(zip(names, handles, strict=True))
        figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=4)
        figure.suptitle(literal(f"{audit.name:.60}: {audit.result} (level {audit.level:g})"))
    return figure


def draw_curve(ax: Axes, curve: Curve, label: str, color: str) -> None:
    """Each δ's share, with a line down to its lower confidence bound. Unhit sets are left out."""
    hit = {delta: found for delta, found in curve.estimates.items() if found.share > FLOOR}
    shares = [found.share for found in hit.values()]
    ax.plot(list(hit), shares, "o-", color=color, label=label)
    lows = [max(found.at_least, FLOOR) for found in hit.values()]
    ax.vlines(list(hit), lows, shares, color=color, alpha=0.35)
    ax.grid(True)
    ax.set(xscale="log", yscale="log", xlim=(min(DELTAS) / 4, 1), ylim=(FLOOR, 2))
    ax.set(xlabel="δ, the measure of the set", ylabel="Share of the most crowded set found")


def _sense(ax: Axes, title: str, sense: Sense) -> None:
    delta = np.geomspace(min(DELTAS) / 4, 1, 200)
    ax.plot(delta, delta, ":", color=MUTED, label="random points")
    if sense.allowed:
        ax.plot(delta, [sense.allowed(d) for d in delta], "--", color=INK, label="allowed")
    draw_curve(ax, sense.curve, "measured, and its lower bound", COLORS[0])
    if found := sense.curve.witness:
        at = max(found.measure, min(DELTAS)), found.share
        ax.plot(*at, "X", color=WRONG, markersize=10, label="refuting set")
    aside = " (not claimed)" if sense.allowed and not sense.claimed else ""
    ax.set_title(f"{title}: {sense.result}{aside}")


def _among_shuffles(ax: Axes, test: Comparison, level: float) -> None:
    low, high = test.shuffled.min(), test.shuffled.max()
    if high - low > 1e-9 * abs(high):
        ax.hist(test.shuffled, 20, color=MUTED, label="shuffles")
    else:
        ax.vlines(low, 0, len(test.shuffled), color=MUTED, linewidth=6, label="shuffles")
    ax.axvline(test.recorded, color=COLORS[0], linewidth=2, label="recorded order")
    ax.locator_params(axis="x", nbins=6)
    result = ("not " if test.p_value > level else "") + "refuted"
    ax.set(xlabel=test.name, ylabel="Shuffles", title=f"p = {test.p_value:.3g}: {result}")


def _concentration(ax: Axes, curve: dict[float, Comparison]) -> None:
    low, middle, high = np.array([comparison.usual for comparison in curve.values()]).T
    ax.fill_between(list(curve), low, high, color=MUTED, alpha=0.3, linewidth=0)
    ax.plot(list(curve), middle, color=MUTED)
    ax.plot(list(curve), [comparison.recorded for comparison in curve.values()], "o-")
    ax.set(xlabel="δ, the ball's share of all rows", ylabel="Its share of the next rows")
    ax.set(title="Concentration", ylim=(0, None))
