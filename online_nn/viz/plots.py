"""One function for each plot.

Each takes a trace, the trials of one run, a scenario or a saved run (or its name), or a dict of
these to overlay. It draws on `ax`, or on a new figure, and returns the axes. Further calls with
the same axes overlay too.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict, Unpack

from matplotlib.axes import Axes
from matplotlib.typing import ColorType

from online_nn.core.errors import InputError
from online_nn.core.points import Number
from online_nn.viz.cells import draw_cells
from online_nn.viz.curves import Curves
from online_nn.viz.figure import drawing
from online_nn.viz.legend import add_legend
from online_nn.viz.panels import draw_panel
from online_nn.viz.sources import One, Runs, Source, sources


class Options(TypedDict, total=False):
    label: str
    """The run's name in the legend."""
    color: ColorType
    band: str
    """Over trials: "interval" (95%, of the mean), "spread" (the middle 80%) or "none"."""
    log: bool
    guides: bool
    """Whether to draw the theory's predictions, or a recorded stream's baselines."""
    slope: Number
    """Draws a line in proportion to n^slope; a list draws several."""


def plot_mistakes(trace: Runs, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """M_n, the number of mistakes in the first n rounds.

    >>> from online_nn import Scenario
    >>> trace = Scenario.open("worst-case", {"steps": 4}).trace()
    >>> plot_mistakes(trace).lines[0].get_ydata().tolist()
    [1.0, 2.0, 3.0, 4.0]
    """
    return _plot("mistakes", trace, ax, **options)


def plot_rate(trace: Runs, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """M_n / n."""
    return _plot("rate", trace, ax, **options)


def plot_tail_supremum(trace: Runs, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """The highest mistake rate from round n on, with a line for each trial."""
    return _plot("tail", trace, ax, **options)


def plot_error(trace: Runs, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """Under regression, the mean squared error of the first n rounds."""
    return _plot("error", trace, ax, **options)


def plot_excess(trace: Runs, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """The mean risk above the Bayes rule's in the first n rounds."""
    return _plot("excess", trace, ax, **options)


def plot_distance(trace: Runs, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """The median distance to the nearest neighbor. The y data are its base-10 logarithms."""
    return _plot("distance", trace, ax, **options)


def plot_hits(trace: Runs, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """How many rows were the nearest neighbor in at least h rounds."""
    return _plot("hits", trace, ax, **options)


def plot_memory(trace: Runs, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """How many rows the learner held in round n."""
    return _plot("memory", trace, ax, **options)


def plot_statistic(
    trace: Runs, name: str, ax: Axes | None = None, **options: Unpack[Options]
) -> Axes:
    """The mean, over the first n rounds, of a statistic that the scenario lists."""
    return _plot(name, trace, ax, **options)


def plot_cells(
    trace: One, ax: Axes | None = None, *, row: int | None = None, shade: str = "label"
) -> Axes:
    """The first trial's cells after a row, by default the last. `shade` is as in a film."""
    if isinstance(trace, Mapping):
        raise InputError("Cells do not overlay. Pass one run.")
    first = Source.of(trace).first()
    with drawing(ax) as ax:
        return draw_cells(first, ax, row=row, shade=shade)


def _plot(
    name: str,
    trace: Runs,
    ax: Axes | None,
    *,
    label: str | None = None,
    slope: Number = (),
    **options: Any,
) -> Axes:
    if label is not None and isinstance(trace, Mapping):
        raise InputError("A dict's keys label its runs, so leave out `label`.")
    runs = [
        Curves.of(run.traces(), run.name, [name])
        for run in sources(trace if label is None else {label: trace})
    ]
    slopes = slope if isinstance(slope, Iterable) and not isinstance(slope, str) else [slope]
    with drawing(ax) as ax:
        draw_panel(ax, name, runs, slopes=[s for s in slopes if s is not None], **options)
        add_legend(ax)
    return ax
