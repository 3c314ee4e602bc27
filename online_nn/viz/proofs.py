"""The proofs' tools as plots. Each draws on `ax`, or on a new figure, and returns the axes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap

from online_nn.core.description import Table
from online_nn.core.errors import InputError
from online_nn.core.labels import Codebook
from online_nn.core.points import Array, Block, Floats, Ints
from online_nn.simulation.trace import Trace
from online_nn.spaces import Cube, Space
from online_nn.targets import AnyTarget
from online_nn.theory.approximation import Approximation, disagreement
from online_nn.theory.cover import Cover, best_bound
from online_nn.theory.domination import neighbor_domination
from online_nn.theory.influence import cell_mass, influence
from online_nn.theory.margins import (
    Occupancy,
    margins,
    observed_margins,
    occupancy,
    points_of,
    weights,
)
from online_nn.viz.audit import draw_curve
from online_nn.viz.figure import drawing
from online_nn.viz.legend import look
from online_nn.viz.scales import set_scale
from online_nn.viz.style import COLORS, INK, MUTED, WRONG

__all__ = [
    "plot_approximation",
    "plot_bound",
    "plot_cell_mass",
    "plot_cover",
    "plot_disagreement",
    "plot_domination",
    "plot_influence",
    "plot_margins",
    "plot_occupancy",
]
MOST_DOTS = 4000


@contextmanager
def _drawing(ax: Axes | None, title: str, missing: str | None = None) -> Iterator[Axes]:
    with drawing(ax) as ax:
        yield ax
        note = "\n" + fill(f"No bound: {missing}.", 52) if missing else ""
        ax.set_title(title + note, size="medium", pad=10)
        if len(ax.get_legend_handles_labels()[0]) > 1:
            ax.grid(True)
            # The gap is in ems, so that it clears the axis's label at any height of the axes.
            below: Table = {"bbox_to_anchor": (0.5, 0), "borderaxespad": 4.2}
            ax.legend(fontsize="small", loc="upper center", ncols=2, **below)


def _spread(count: int, most: int = 600) -> Ints:
    """Indices that suit a log axis."""
    return np.unique(np.geomspace(1, count, most).round().astype(np.intp)) - 1


def _by_round(ax: Axes, values: Array, *line: Any, **pen: Any) -> None:
    shown = _spread(len(values))
    ax.plot(shown + 1, values[shown], *line, **pen)
    set_scale(ax, "x", log=True, whole=True)
    ax.set_xlabel("Round $n$")


def _flat(space: Space, what: str) -> Cube:
    if not isinstance(space, Cube) or space.dim > 2:
        raise InputError(f"{what} is drawn on the line or the square, and this space is neither.")
    return space


def _shades(*labels: Array) -> list[Ints]:
    """The same number for the same label, counted from the least."""
    book = Codebook()
    codes = [book.encode_all(some) for some in labels]
    classes = np.unique(np.concatenate(codes))
    return [np.searchsorted(classes, some) % len(COLORS) for some in codes]


def plot_margins(trace: Trace, ax: Axes | None = None) -> Axes:
    """Each round's margin against the distance to its neighbor. 1-NN is safe above the diagonal.

    Where the target's margins are not known, it draws those that are observed among the rows.
    """
    margin, name = None, "Margin (lower bound)"
    if trace.target is not None:
        with suppress(InputError):
            margin = margins(trace.target, trace.space, points_of(trace))
    if margin is None:
        margin, name = observed_margins(trace), "Margin, observed (upper bound)"
    rows = np.arange(trace.first, len(trace))
    both = np.array([margin[rows], trace.distance[rows]])
    shown = rows[((both > 1e-200) & (both < 1e200)).all(axis=0)]
    hidden = len(rows) - len(shown)
    off = f"\n{hidden:,} rounds lie off the axes, at or near 0 or ∞" if hidden else ""
    with _drawing(ax, "Margins" + off) as ax:
        for wrong, color, label in ((False, COLORS[0], "correct"), (True, WRONG, "mistake")):
            some = shown[trace.mistake[shown] == wrong]
            some = some[:: len(some) // MOST_DOTS + 1]
            ax.plot(trace.distance[some], margin[some], ".x"[wrong], color=color, ms=3, label=label)
        ends = trace.distance[shown] if len(shown) else np.array([0.001, 1])
        ax.plot(*[[ends.min(), ends.max()]] * 2, "--", color=INK, lw=1, label="margin = distance")
        ax.set(xscale="log", yscale="log", xlabel="Neighbor distance", ylabel=name)
        ax.locator_params(axis="x", numticks=6)
    return ax


def _draw_occupancy(ax: Axes, shares: Occupancy) -> None:
    _by_round(ax, shares.point, color=COLORS[0], label="the point is in it")
    if shares.neighbor is not None:
        _by_round(ax, shares.neighbor, color=COLORS[4], label="its neighbor is in it")
    ax.set(ylabel="Share of the rounds so far")


def plot_occupancy(trace: Trace, region: AnyTarget, ax: Axes | None = None) -> Axes:
    """The running share of rounds whose point, or its neighbor, lies in a set."""
    shares = occupancy(trace, region)
    with _drawing(ax, "Rounds in the set") as ax:
        _draw_occupancy(ax, shares)
    return ax


def plot_cover(cover: Cover, trace: Trace | None = None, ax: Axes | None = None) -> Axes:
    """The balls, in their labels' colors, and a run's mistakes. On the line, height is radius."""
    space = _flat(cover.space, "A cover")
    title = f"{len(cover):,} mutually labeling balls"
    if trace is not None:
        title += (
            f"\n{trace.mistakes:,} mistakes ≤ {cover.bound(trace)[-1]:,} balls and rounds outside"
        )
    angle = np.linspace(0, 2 * math.pi, 48, endpoint=False)
    outline = np.column_stack([np.cos(angle), np.sin(angle)])
    centers, radii = cover.centers.x, cover.radii.clip(0, 4 * weights(space).sum())
    if space.dim == 2:
        outline /= np.linalg.norm(outline, space.rho.p, axis=1, keepdims=True)
    else:
        centers = np.pad(centers, ((0, 0), (0, 1)))
    shapes = centers[:, None] + radii[:, None, None] * outline / weights(space).clip(1e-9)
    colors = np.array(COLORS)[_shades(cover.target.labels(cover.centers))[0]].tolist()
    with _drawing(ax, title) as ax:
        faces: Any = [(color, 0.25) for color in colors]
        ax.add_collection(PolyCollection(list(shapes), facecolors=faces, edgecolors=colors, lw=0.4))
        if trace is not None:
            x = np.pad(trace.points[trace.mistake], ((0, 0), (0, 2 - space.dim)))
            x = x[((x >= 0) & (x <= 1)).all(axis=1)]
            ax.plot(*x.T, "x", color=WRONG, markersize=3.5, clip_on=False)
        ax.set(xlim=(0, 1), xlabel="x₁")
        if space.dim == 2:
            ax.set(ylim=(0, 1), ylabel="x₂", aspect="equal")
        else:
            ax.set(ylim=(0, 1.1 * shapes[..., 1].max(initial=0.01)), ylabel="Radius")
    return ax


def plot_bound(trace: Trace, covers: Iterable[Cover] = (), ax: Axes | None = None) -> Axes:
    """The mistakes, the best bound from a cover of the run, and the bounds of any given covers."""
    best, fixed = best_bound(trace), [(len(cover), cover.bound(trace)) for cover in covers]
    with _drawing(ax, "Mistakes ≤ balls + rounds outside them") as ax:
        _by_round(ax, trace.cumulative_mistakes[trace.first :], color=WRONG, label="mistakes")
        _by_round(ax, best[trace.first :], "--", color=INK, label="best bound found")
        for i, (balls, bound) in enumerate(fixed):
            color = look(i)["color"]
            _by_round(ax, bound[trace.first :], color=color, lw=1, label=f"{balls:,} balls")
        ax.set_yscale("symlog", linthresh=1, linscale=0.3)
        ax.set(ylabel="Count", ylim=(0, None))
    return ax


def plot_approximation(approximation: Approximation, ax: Axes | None = None) -> Axes:
    """η′ by color, and in black where it disagrees with η. On the line, η is drawn above it."""
    dim = _flat(approximation.space, "An approximation").dim
    side = 4096 if dim == 1 else 512
    ticks: Floats = (np.arange(side) + 0.5) / side
    grid = Block(np.stack(np.meshgrid(*[ticks] * dim), axis=-1).reshape(-1, dim))
    labels = approximation.labels(grid), approximation.original.labels(grid)
    near, true = _shades(*labels)
    low, high = approximation.interval
    title = f"Cells of side 1/{2**approximation.depth:,}: ν(η ≠ η′) is {low:.2g} to {high:.2g}"
    with _drawing(ax, title) as ax:
        black, white = len(COLORS), len(COLORS) + 1
        differs = np.asarray(labels[0] != labels[1], bool)
        if dim == 1:
            image = np.array([np.where(differs, black, white), near, true])
            ax.set_yticks([1 / 6, 1 / 2, 5 / 6], ["η ≠ η′", "η′", "η"])
        else:
            image = np.where(differs, black, near).reshape(side, side)
            ax.set_ylabel("x₂")
        palette = ListedColormap([*COLORS, INK, "white"])
        how: Table = {"origin": "lower", "interpolation": "nearest", "cmap": palette}
        ax.imshow(image, extent=(0, 1, 0, 1), vmin=-0.5, vmax=white + 0.5, **how)
        ax.set(xlabel="x₁", aspect="equal" if dim == 2 else "auto")
    return ax


def plot_disagreement(trace: Trace, approximation: Approximation, ax: Axes | None = None) -> Axes:
    """How often the region where η′ is wrong gets hit, and the bound on mistakes that follows."""
    found = disagreement(trace, approximation)
    with _drawing(ax, "The region where η ≠ η′", found.missing) as ax:
        _draw_occupancy(ax, found.hits)
        _by_round(ax, trace.cumulative_rate[trace.first :], color=WRONG, label="mistakes")
        if found.bound is not None:
            _by_round(ax, found.bound, "--", color=INK, label="bound on mistakes")
        ax.axhline(approximation.measure, color=MUTED, linestyle=":", label="its measure")
    return ax


def plot_influence(traces: Trace | Iterable[Trace], row: int = 0, ax: Axes | None = None) -> Axes:
    """The share of rounds in which one row is the neighbor, and the bound on its mean."""
    found = influence(traces, row)
    with _drawing(ax, f"The influence of row {found.row:,}", found.missing) as ax:
        label = f"mean of {found.trials:,} trials" if found.trials > 1 else "one trial"
        ax.plot(found.rounds, found.share, color=COLORS[0], label=label)
        if found.bound is not None:
            ax.plot(found.rounds, found.bound, "--", color=INK, label="bound on the mean")
        if found.trials > 1:
            band: Table = {"color": COLORS[0], "alpha": 0.15, "label": "95% interval"}
            ax.fill_between(found.rounds, found.low, found.high, linewidth=0, **band)
        ax.set(ylim=(0.3 / found.rounds[-1] / found.trials**0.5, 1.5), yscale="log")
        set_scale(ax, "x", log=True, whole=True)
        ax.set(xlabel="Rounds since the row", ylabel="Share with it as neighbor")
    return ax


def plot_cell_mass(trace: Trace, row: int = 0, ax: Axes | None = None) -> Axes:
    """The measure of one row's Voronoi cell as the rows come in."""
    cell = cell_mass(trace, row)
    how = f"on {cell.draws:,} random points" if cell.draws else "exact"
    with _drawing(ax, f"The Voronoi cell of row {cell.row:,}") as ax:
        # The mass changes seldom, so every change is drawn.
        changes = np.append(np.flatnonzero(np.diff(cell.mass, prepend=2)), len(cell.mass) - 1)
        rows = changes + cell.row + 1
        ax.step(rows, cell.mass[changes], where="post", color=COLORS[0], label=f"mass, {how}")
        ax.plot(rows, 1 / rows, ":", color=MUTED, label="the mean of all cells")
        set_scale(ax, "x", log=True, whole=True)
        ax.set(yscale="log", xlabel="Rows in memory", ylabel="Volume of the cell")
    return ax


def plot_domination(traces: Iterable[Trace], ax: Axes | None = None) -> Axes:
    """The long-run share of small sets, for points and neighbors, beside the proved order."""
    found = neighbor_domination(traces)
    with _drawing(ax, "Domination of the nearest neighbors", found.missing) as ax:
        draw_curve(ax, found.points, "points", COLORS[0])
        draw_curve(ax, found.neighbors, "neighbors", COLORS[1])
        ax.set_ylabel("Share of the rounds")
        if found.order:
            label = "ε(δ)·ln(1/δ), up to a constant"
            ax.plot(list(found.order), list(found.order.values()), "--", color=INK, label=label)
    return ax
