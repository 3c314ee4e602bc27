"""Voronoi cells in the unit square, under each norm. A tie goes to the earliest site.

Under any norm a cell is star-shaped about its site. Along the rays (1, s), -1 ≤ s ≤ 1, of a quarter
turn, 1/(the distance to its edge) is piecewise linear in s: the upper envelope of one concave
function for each rival site. That needs no triangulation, so collinear sites are no special case.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from attrs import frozen
from contourpy import contour_generator
from matplotlib.path import Path

from online_nn.compiled import helper, kernel, threads
from online_nn.core.points import Array, Bools, Floats, Ints
from online_nn.neighbors.norms import NORMS

MOST_POLYGONS = 1500
"""Beyond this a cell is a few pixels wide, and a grid shows as much."""


@frozen
class Polygons:
    """Closed outlines, one after another. `owner` has each vertex's site."""

    vertices: Floats
    owner: Ints

    def __len__(self) -> int:
        return int(np.count_nonzero(np.diff(self.owner, prepend=-1)))

    def path(self, chosen: Bools) -> Path:
        """The cells of the chosen sites. They may reach beyond the square."""
        kept = chosen[self.owner]
        owner = self.owner[kept]
        codes = np.full(len(owner), Path.LINETO)
        codes[np.diff(owner, prepend=-1) != 0] = Path.MOVETO
        codes[np.diff(owner, append=-1) != 0] = Path.CLOSEPOLY
        return Path(self.vertices[kept], codes)


@frozen
class Sampled:
    """`owner` has a site for each node of an even grid over the square."""

    owner: Ints

    def path(self, chosen: Bools) -> Path:
        return above(chosen[self.owner] - 0.5)


def _contours(heights: Array) -> Any:
    if len(heights) == 1:
        heights = np.repeat(heights, 2, axis=0)
    y, x = (np.linspace(0, 1, size) for size in heights.shape)
    form = "ChunkCombinedCode"
    return contour_generator(x, y, heights, fill_type=form, line_type=form)


def _path(vertices: list[Any], codes: list[Any]) -> Path:
    return Path(np.empty((0, 2))) if vertices[0] is None else Path(vertices[0], codes[0])


def above(heights: Array) -> Path:
    """Where a function is positive, from its values on an even grid over the square."""
    return _path(*_contours(heights).filled(0, np.inf))


def zeros(heights: Array) -> Path:
    """Where it changes sign."""
    return _path(*_contours(heights).lines(0))


def grid(dim: int, side: int) -> Floats:
    """The nodes of an even grid, with shape (rows, columns, dim)."""
    ticks = np.linspace(0, 1, side)
    return np.stack(np.meshgrid(ticks, ticks), axis=-1) if dim == 2 else ticks[None, :, None]


def spots(x: Floats) -> Array:
    """One number for each point of the plane, shared by those too close for floats to part."""
    return np.asarray(np.rint(x * 2.0**36) @ np.array([1, 1j]))


def _strips(x: Floats, rank: Array) -> Polygons | Sampled:
    kept = np.unique(rank, return_index=True)[1]
    borders = np.r_[-1, (x[kept[1:]] + x[kept[:-1]]) / 2, 2].clip(-1, 2)
    wide = np.flatnonzero(np.diff(borders) > 1e-9)
    if len(wide) > MOST_POLYGONS:
        return Sampled(kept[np.searchsorted(borders, grid(1, 4096)[..., 0]) - 1])
    corners = borders[wide[:, None] + (0, 1, 1, 0, 0)].ravel()
    heights = np.tile([-1, -1, 2, 2, -1], len(wide))
    return Polygons(np.column_stack([corners, heights]), kept[wide].repeat(5))


def voronoi(
    sites: Floats,
    metric: str = "euclidean",
    weights: Floats | None = None,
    rank: Array | None = None,
) -> Polygons | Sampled:
    """The cells of one or more sites, in the plane or (as upright strips) on the line.

    A repeat of an earlier site has no cell. On the line, `rank` orders sites that floats cannot.
    """
    if sites.shape[1] == 1:
        return _strips(sites[:, 0], sites[:, 0] if rank is None else rank)
    weights = np.ones(2) if weights is None else weights / weights.max()
    x = (sites - 0.5) * weights
    power = NORMS[metric].p
    distance = np.linalg.norm(x, power, axis=1)
    near = np.flatnonzero(distance <= distance.min() + 1.01 * weights.sum())
    kept = near[np.sort(np.unique(spots(x[near]), return_index=True)[1])]
    if len(kept) > MOST_POLYGONS or weights.min() < 1e-3 or power not in (1, 2, np.inf):
        return Sampled(kept[nearest(sites[kept], metric, weights, 1, 400)[1][..., 0]])
    # Turned by 45°, the Manhattan norm is Chebyshev's.
    turn = np.array([[1.0, 1], [1, -1]]) if power == 1 else np.eye(2)
    room, size = 16 * len(kept), -1
    while size < 0:
        room *= 2
        (edge, spare, vertices), owner = np.empty((3, room, 2)), np.empty(room, np.int64)
        size = _outlines(x[kept] @ turn, power == 2, edge, spare, vertices, owner)
    return Polygons(vertices[:size] @ np.linalg.inv(turn) / weights + 0.5, kept[owner[:size]])


def nearest(sites: Floats, metric: str, weights: Floats, k: int, side: int) -> tuple[Floats, Ints]:
    """The distances to the k nearest sites from each node of a grid, and those sites."""
    from scipy.spatial import KDTree

    # A third coordinate, far below a pixel, sets later sites a hair farther away.
    lifted = np.column_stack([sites * weights, np.linspace(0, 1e-12, len(sites)) ** 0.5])
    nodes = np.dstack([grid(2, side) * weights, np.zeros((side, side))])
    tree = KDTree(lifted, balanced_tree=False)
    found = tree.query(nodes, list(range(1, k + 1)), p=NORMS[metric].p, workers=threads())
    return np.asarray(found[0]), np.asarray(found[1])


@helper
def _raise(old: Floats, count: int, new: Floats, a: float, b: float, cap: float) -> int:
    """Write the larger of the broken line `old` and min(a + b·s, cap); return its vertex count."""
    kink = (cap - a) / b if b else np.inf
    size, i = 0, 0
    s0 = g0 = f0 = 0.0
    while i < count:
        s, g = old[i, 0], old[i, 1]
        bend = i > 0 and s0 < kink < s
        if bend:
            s, g = kink, g0 + (g - g0) * (kink - s0) / (s - s0)
        f = min(a + b * s, cap)
        if i > 0 and (f > g) != (f0 > g0):
            t = (f0 - g0) / ((f0 - g0) - (f - g))
            # The flatter line gives the height with less rounding.
            height = f0 + t * (f - f0) if abs(f - f0) < abs(g - g0) else g0 + t * (g - g0)
            new[size, 0], new[size, 1] = s0 + t * (s - s0), height
            size += 1
        if (f > g) == bend or (not bend and (i == 0 or i == count - 1 or s == kink)):
            new[size, 0], new[size, 1] = s, max(f, g)
            size += 1
        s0, g0, f0 = s, g, f
        i += not bend
    return size


@kernel
def _outlines(
    x: Floats, euclidean: bool, edge: Floats, spare: Floats, vertices: Floats, owner: Ints
) -> int:
    """Write the cells under the Euclidean or Chebyshev norm, as far as they lie within [-1, 1]².

    Returns the number of vertices, or -1 if there is no room for them.
    """
    n, size = len(x), 0
    for i in range(n):
        bound = max(abs(x[i, 0]), abs(x[i, 1])) + 1.1
        ux, uy = 1.0, 0.0
        for _ in range(4):
            edge[0, 0], edge[1, 0], edge[0, 1], edge[1, 1] = -1, 1, 1 / bound, 1 / bound
            count, reach = 2, 3 * bound
            # Close rivals go first: they shrink `reach`, which then rules out the rest.
            for close in (True, False):
                for j in range(n):
                    px, py = x[j, 0] - x[i, 0], x[j, 1] - x[i, 1]
                    square = px * px + py * py
                    if square > reach * reach or (square * n < 4) != close or j == i:
                        continue
                    dx, dy = px * ux + py * uy, py * ux - px * uy
                    if euclidean:
                        a, b, cap = 2 * dx / square, 2 * dy / square, np.inf
                    else:
                        # A rival straight across ties over a whole wedge.
                        tie = abs(dx) <= 1e-11 * abs(dy)
                        if (j > i) if tie else (dx < 0):
                            continue
                        cap = np.inf if tie else 2 / dx
                        a, b = (1 / abs(dy), 1 / dy) if abs(dy) > 1e-11 * dx else (cap, 0.0)
                    if 2 * count + 4 > len(spare):
                        return -1
                    count = _raise(edge, count, spare, a, b, cap)
                    edge, spare, least = spare, edge, np.inf
                    for v in range(count):
                        least = min(least, edge[v, 1])
                    reach = 3 / max(least, 1 / bound)
            if size + count + 1 > len(owner):
                return -1
            for v in range(count):
                s, t = edge[v, 0], 1 / max(edge[v, 1], 1 / bound)
                vertices[size, 0] = x[i, 0] + t * (ux - s * uy)
                vertices[size, 1] = x[i, 1] + t * (uy + s * ux)
                owner[size] = i
                size += 1
            ux, uy = -uy, ux
        # One more vertex, for the code that closes the outline.
        vertices[size, 0], vertices[size, 1] = vertices[size - 1, 0], vertices[size - 1, 1]
        owner[size] = i
        size += 1
    return size
