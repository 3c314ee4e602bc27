"""Where a process might concentrate: families of nested sets, each with a bound on its measure.

A family is a score, and its sets are {x : score(x) ≤ t}. Every score is rounded up, and a generic
float is counted only with all the reals that it stands for. So rounding never puts a point in a
set, and the grid of float64 is not mistaken for atoms.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from attrs import frozen
from scipy.spatial import KDTree
from scipy.special import gammaln

from online_nn.core.points import Array, Block, Floats, Ints, Number
from online_nn.spaces import Cube, Space
from online_nn.targets import AnyTarget, Ball
from online_nn.theory import proportions
from online_nn.theory.margins import ULP, distances, levels, slopes

Score = Callable[[Block], Floats]
TINY = 1e-300
"""Smaller lengths and measures are rounded up to this."""
MOST_SAMPLED = 5
"""How many of the families for one sample may have their measure estimated."""


@frozen
class Family:
    name: str
    score: Score
    measure: Callable[[Floats], Floats]
    """For each threshold, at least the measure of its set. It never falls as they grow."""


@frozen
class Reference:
    """Draws from ν, for sets whose measure has no formula."""

    draws: Block
    error: float
    """The chance that any measure of one family is understated."""

    def family(self, name: str, score: Score) -> Family:
        scores, bounds = np.sort(score(self.draws)), _bounds(len(self.draws), self.error)
        return Family(name, score, lambda t: bounds[np.searchsorted(scores, t, side="right")])


@lru_cache(8)
def _bounds(draws: int, error: float) -> Floats:
    """By the number of draws in a set. The errors add up to `error`, so all hold at once."""
    k = np.arange(draws + 1.0)
    return np.maximum.accumulate(proportions.upper(k / draws, draws, error / ((k + 1) * (k + 2))))


def families(
    space: Space, target: AnyTarget, seen: Block, reference: Reference
) -> Iterator[Family]:
    """The families that these points suggest."""
    few = spaced(seen, 256 if seen.x.ndim == 2 else 48)
    if type(space) is not Cube:
        yield from _balls(space, few, reference)
        return
    density = 1 / (1 - float(space.gap) - 2.0**-49) if space.gap else 1
    for name, score, volume in _shapes(space.dim, target, seen, few):
        yield Family(name, score, _measure(volume, density))


def spaced(block: Block, most: int) -> Block:
    """Some of the rows, picked so as not to fall in step with a periodic process."""
    return block.take(np.sort(np.random.default_rng(0).permutation(len(block))[:most]))


def _measure(volume: Callable[[Floats], Floats], density: float) -> Callable[[Floats], Floats]:
    def measure(t: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return (volume(t + TINY) * density * (1 + 1e-9)).clip(TINY, 1)

    return measure


def _crowded(gaps: Floats) -> list[int]:
    """From all pairwise distances, the rows with the closest few, many and most neighbors."""
    ranked, last = np.sort(gaps, axis=1), len(gaps) - 1
    return sorted({int(ranked[:, k].argmin()) for k in (min(2, last), last // 8, last * 3 // 4)})


def _balls(space: Space, few: Block, reference: Reference) -> Iterator[Family]:
    def near(centers: Block) -> Score:
        return lambda block: distances(space, centers, block).min(axis=0)

    for row in _crowded(distances(space, few, few)):
        yield reference.family("a ball", near(few.part(row, row + 1)))
    yield reference.family("balls about earlier draws", near(spaced(few, 32)))


Shape = tuple[str, Callable[[Block], Number], Callable[[Floats], Array]]


def _shapes(dim: int, target: AnyTarget, seen: Block, few: Block) -> Iterator[Shape]:
    """Sets of the cube, with their volumes."""
    ordered, reach = np.sort(few.x, axis=0), len(few) // 8
    narrowest = (ordered[reach:] - ordered[: len(few) - reach]).min(axis=0).argsort()
    for count in sorted({1, min(2, dim), dim}):
        axes = narrowest[:count]
        some = Block(few.x[:, axes])
        for row in _crowded(distances(Cube(count, "chebyshev"), some, some)):
            yield _box(few.part(row, row + 1), axes)
    yield _boxes(spaced(seen, 4096 if dim < 6 else 128).x)
    if 1 < dim < len(few) and abs(few.x).max() < 1e100:
        yield _slab(few.x)
    if type(target) is Ball or slopes(target, dim) is not None:
        yield _band(target, dim)
    yield "the rational points", _irrational, lambda t: 1.0 * (t >= 1)


def _blur(block: Block) -> Floats:
    """How far each point may be from the real number that it stands for."""
    blur = np.full(len(block), ULP)
    blur[[row for row, point in block.exact.items() if point.deep or not point.generic]] = 0
    return blur


def _irrational(block: Block) -> Floats:
    score = np.ones(len(block))
    score[[row for row, point in block.exact.items() if not point.generic]] = 0
    return score


def _box(center: Block, axes: Ints) -> Shape:
    """Boxes about a point, which leave the other axes free. They may be as deep as it is."""
    from gmpy2 import mpq

    near, exact = center.x[0, axes], [(i, mpq(center.point(0)[i])) for i in axes.tolist()]

    def score(block: Block) -> Floats:
        gap: Floats = abs(block.x[:, axes] - near).max(axis=1) + 2 * ULP
        for row in np.flatnonzero((gap < 2.0**-30) & (_blur(block) == 0)).tolist():
            gap[row] = max(abs(block.exact[row][i] - c) for i, c in exact)
        return gap

    def volume(t: Floats) -> Number:
        inside = np.minimum(near + t[:, None], 1) - np.maximum(near - t[:, None], 0) + 4 * ULP
        return np.minimum(2 * t[:, None], inside.clip(0)).prod(axis=1)

    name = "an interval" if center.x.shape[1] == 1 else "a box"
    return f"{name} about {_place(center.x[0], axes)}", score, volume


def _place(x: Floats, axes: Ints) -> str:
    named = [f"x{i + 1} = {x[i]:.4g}" for i in sorted(axes.tolist())]
    return ", ".join(named[:2]) + (", …" if len(named) > 2 else "")


def _boxes(centers: Floats) -> Shape:
    """Equal boxes about many points, for a process with many atoms or clumps."""
    tree, dim = KDTree(np.unique(centers, axis=0)), centers.shape[1]
    return (
        "boxes about earlier draws",
        lambda block: tree.query(block.x, p=np.inf)[0] + 2 * ULP,
        lambda t: tree.n * (2 * t) ** dim,
    )


def _slab(x: Floats) -> Shape:
    """Slabs across the direction in which the points vary least."""
    middle = x.mean(axis=0)
    normal = np.linalg.svd(x - middle, full_matrices=False)[2][-1]
    normal /= abs(normal).max()  # So that one axis crosses the slab within a length of 2t.
    rounding = 4 * ULP * len(normal) ** 2 * (1 + abs(middle).max())
    return (
        "a tilted slab",
        lambda block: abs(((block.x - middle) * normal).sum(axis=1)) + rounding,
        lambda t: 2 * t,
    )


def _band(target: AnyTarget, dim: int) -> Shape:
    """Where the target's formula is near 0. A thin region of error lies in a thin band."""

    def score(block: Block) -> Floats:
        level, error = levels(target, block)
        return level + error + _blur(block) * 4 * steep * dim

    def shell(t: Floats) -> Number:
        # The volume within √s of the center has slope V·(d/2)·s^(d/2 - 1) in s.
        if dim == 1:
            return np.minimum(4 * t / radius, 2 * np.sqrt(2 * t))
        log_ball = dim / 2 * math.log(math.pi) - gammaln(dim / 2 + 1)
        return dim * t * np.exp(log_ball + (dim / 2 - 1) * np.log(radius**2 + t))

    name = "a band about the target's boundary"
    if (slope := slopes(target, dim)) is None:
        radius = float(target.radius)
        steep = 1 + 2 * radius
        return name, score, shell
    steep = slope.most.max()
    return name, score, lambda t: 2 * t / slope.sure
