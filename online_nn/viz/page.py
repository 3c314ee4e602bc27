"""Several panels on one page, and the table of their numbers."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from attrs import Factory, define, frozen
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from online_nn.core.errors import InputError
from online_nn.core.parameters import flag, many, one_of, parameter, text, whole, within
from online_nn.core.points import Array, Floats, Number
from online_nn.viz.curves import BANDS
from online_nn.viz.figure import format_of, new_figure
from online_nn.viz.legend import add_legend_below, fitted
from online_nn.viz.style import formulas, style

PANEL_SIZE = (3.5, 2.7)
COLUMNS = ("run", "quantity", "trial", "x", "value", "low", "high")


@define
class Page:
    figure: Figure
    rows: int
    columns: int
    placed: int = 0
    with_curves: list[Axes] = Factory(list)

    def next_panel(self, has_curves: bool = True) -> Axes:
        self.placed += 1
        ax = self.figure.add_subplot(self.rows, self.columns, self.placed)
        if has_curves:
            self.with_curves.append(ax)
        return ax


@frozen(kw_only=True)
class Layout:
    columns: int | None = parameter(None, whole(1, 12), "Panels in a row.")
    size: tuple[Number, ...] | None = parameter(
        None, many(within("[1, 60]")), "The width and height of the figure, in inches."
    )
    font_size: Number = parameter(
        None, within("[3, 72]"), "In points; by default it suits the size."
    )
    band: str = parameter("interval", one_of("band", *BANDS), "What the band over trials shows.")
    log: bool = parameter(True, flag, "Log axes, or linear ones.")
    title: str = parameter("", text, "Above the panels.")
    legend: bool = parameter(True, flag, "Whether to name the runs below the panels.")
    tex: bool = parameter(False, flag, "Whether names and the title may hold TeX, between $ signs.")

    def __attrs_post_init__(self) -> None:
        if self.size and len(self.size) != 2:
            raise InputError("size is a width and a height in inches, such as (6.5, 4).")

    def _measures(self, panels: int, runs: int, keyed: bool) -> tuple[int, int, Floats, float]:
        """The rows, the columns, the size and the font size. `keyed` leaves room at the right."""
        columns = min(self.columns or _columns(panels, self.size), panels)
        rows = -(-panels // columns)
        if self.size:
            size = np.array(self.size, float)
            suited = np.clip(11 * (size / (columns, rows) / PANEL_SIZE).min(), 6, 10).round()
            return rows, columns, size, float(self.font_size or suited)
        size = np.maximum(np.multiply((columns, rows), PANEL_SIZE), (4.6, 3.1))
        size[0] += 0.9 * (keyed and panels > 1 and panels == rows * columns)
        size[1] += 0.3 * bool(self.title) + 0.22 * self.legend * -(-runs // columns)
        font_size = float(self.font_size or 10)
        return rows, columns, size * max(font_size / 10, 1), font_size

    @contextmanager
    def page(self, panels: int, runs: int, keyed: bool = False) -> Iterator[Page]:
        """Draw the panels within this. It adds the title and the legend."""
        rows, columns, size, font_size = self._measures(panels, runs, keyed)
        with style(font_size), formulas(self.tex):
            figure = new_figure((size[0], size[1]))
            figure.set_layout_engine(
                "constrained", wspace=0.04, hspace=0.05, h_pad=0.05, w_pad=0.05
            )
            yield (page := Page(figure, rows, columns))
            figure.align_ylabels(page.with_curves)
            if self.title:
                figure.suptitle(fitted(self.title, size[0], 1.2 * font_size))
            if self.legend and page.with_curves:
                add_legend_below(figure, page.with_curves)
            if (size / (columns, rows)).min() < font_size / 4.5:
                _check_fit(figure, page.with_curves)


def _columns(panels: int, size: Sequence[Number] | None) -> int:
    """Few empty places, and under a given size, panels of about the usual shape."""
    if not size:
        return {4: 2, 7: 4, 8: 4}.get(panels, 3 if panels < 10 else 4)

    def room(columns: int) -> float:
        rows = -(-panels // columns)
        return float(min(size[0] / columns / 1.2, size[1] / rows) * panels / (rows * columns))

    return max(range(1, panels + 1), key=room)


def _check_fit(figure: Figure, plotted: Sequence[Axes]) -> None:
    """Refuse a figure whose text leaves its panels no room."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "constrained_layout not applied")
        with suppress(UserWarning):
            figure.draw_without_rendering()
            if all(
                ax.yaxis.label.get_window_extent().height < 1.4 * ax.bbox.height for ax in plotted
            ):
                return
    raise InputError("The panels do not fit. Choose a larger size, a smaller font or fewer panels.")


def as_numbers(lines: Iterable[Sequence[object]]) -> dict[str, Array]:
    """Each line has a value or an array for each of `COLUMNS`."""
    parts = [
        np.array(np.broadcast_arrays(*(np.asarray(c, object) for c in line))) for line in lines
    ]
    table = np.concatenate([np.empty((len(COLUMNS), 0), object), *parts], axis=1)
    return dict(zip(COLUMNS, table, strict=True))


def check_csv(path: str | Path) -> None:
    """Plotted numbers may replace earlier ones, but never a table of anything else."""
    format_of(path, ["csv"])
    if Path(path).exists():
        with open(path, "rb") as file:
            if file.readline(99).strip().replace(b'"', b"") != ",".join(COLUMNS).encode():
                raise InputError(f"{path} exists, and is not from a plot. Choose another file.")


def write_numbers(numbers: dict[str, Array], path: str | Path) -> None:
    from online_nn.data import write_csv

    write_csv(numbers, path)
