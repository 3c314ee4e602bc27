"""Making figures and saving them, without pyplot and so without a display."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.writing import whole_file
from online_nn.viz.style import font_size_of, style

SIZE = (5.2, 3.6)
"""Of one panel, in inches."""
DPI = 300

# Without dates, the same figure is the same file.
_FORMATS: dict[str, Table] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


class Picture(Figure):
    """A figure that a notebook shows, though pyplot knows nothing of it."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return render(self, "png", 200), {"width": round(100 * self.get_figwidth())}


class _ShownAxes(Axes):
    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return cast(Picture, self.figure)._repr_png_()


def new_figure(size: tuple[float, float] = SIZE) -> Figure:
    """An empty figure that lays itself out. Call it, and draw, within `style()`."""
    return Picture(figsize=size, layout="constrained")


def axes(ax: Axes | None = None) -> Axes:
    """The given axes, or those of a new figure in the style, which a notebook shows."""
    if ax is not None:
        return ax
    with style():
        return new_figure().add_subplot(axes_class=_ShownAxes)


@contextmanager
def drawing(ax: Axes | None) -> Iterator[Axes]:
    """`axes(ax)`, with the style in force at their own font size."""
    ax = axes(ax)
    with style(font_size_of(ax)):
        yield ax


def format_of(path: str | Path, formats: Iterable[str] = _FORMATS) -> str:
    """The format that a path's suffix names. Commands ask before they start their work."""
    path, suffixes = Path(path), [f".{name}" for name in formats]
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: end its name in {' or '.join(suffixes)}.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Choose another name.")
    return path.suffix.lower()[1:]


def render(figure: Figure, kind: str, dpi: float = DPI) -> bytes:
    """The figure as a png, svg or pdf file."""
    file = io.BytesIO()
    with style():
        figure.savefig(file, format=kind, dpi=dpi, metadata=_FORMATS[kind])
    return file.getvalue()


def save_figure(figure: Figure | Axes, path: str | Path, *, dpi: float = DPI) -> None:
    """Save a figure, or the figure of some axes, as PNG, SVG or PDF, with its fonts embedded."""
    whole = cast(Figure, figure.get_figure(root=True))
    kind = format_of(path)
    with whole_file(path) as draft:
        draft.write_bytes(render(whole, kind, dpi))
