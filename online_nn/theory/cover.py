"""Mutually labeling covers, and their bound: mistakes ≤ balls + rounds outside them.

An open ball whose radius r is at most a third of its center's margin has diameter at most 2r, and
its points have margins above 2r. Once it holds a row, a later point in it is nearer to that row
than to any point with another label. So 1-NN errs in it at most once (Dasgupta and So, Lemma 9).
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from scipy.spatial import KDTree

from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, whole, within
from online_nn.core.points import Block, Bools, Exact, Floats, Ints, Point
from online_nn.simulation.trace import Trace
from online_nn.spaces import Space, VectorSpace
from online_nn.targets import AnyTarget, Target, as_target
from online_nn.theory.margins import (
    ULP,
    as_points,
    margins,
    missing,
    points_of,
    scale_for,
)


class _Points:
    """Finds the points in an open ball, exactly."""

    def __init__(self, space: Space, block: Block) -> None:
        self.space, self.block = space, block
        if isinstance(space, VectorSpace):
            self.scale, self.unit = scale_for(space, block.x, np.ones(space.dim))
            self.tree = KDTree(block.x * self.scale)

    def inside(self, center: Point, radius: float, among: Bools) -> Ints:
        space, block = self.space, self.block
        if radius == np.inf:
            return np.flatnonzero(among)
        if not isinstance(space, VectorSpace):
            rows = np.flatnonzero(among)
            return rows[[space.distance(center, x) < radius for x in block.x[rows]]]
        near, power = np.array(center, float) * self.scale, space.rho.p
        reach = radius / self.unit
        doubt = (1 + abs(near).max() + reach) * 8 * ULP * space.dim
        rows = np.array(self.tree.query_ball_point(near, reach + doubt, p=power), np.intp)
        rows = rows[among[rows]]
        inside = np.linalg.norm(self.tree.data[rows] - near, power, axis=1) < reach - doubt
        if not inside.all():
            rho, exact = space.rho, Exact(center)
            limit = rho.key_of(Exact([radius])[0] * rho.unit)
            for i in np.flatnonzero(~inside).tolist():
                inside[i] = rho.key(exact, Exact(block.point(rows.item(i)))) < limit
        return rows.compress(inside)


@frozen(eq=False)
class Cover:
    """Open balls of the space, each mutually labeling for the target."""

    target: Target
    space: Space
    centers: Block
    radii: Floats

    def __len__(self) -> int:
        return len(self.radii)

    def locate(self, points: Block | Sequence[Point]) -> Ints:
        """For each point, the first ball that holds it, or -1."""
        block = as_points(self.space, points)
        search, ball = _Points(self.space, block), np.full(len(block), -1)
        free = np.ones(len(block), bool)
        for i, radius in enumerate(self.radii.tolist()):
            rows = search.inside(self.centers.point(i), radius, free)
            ball[rows], free[rows] = i, False
        return ball

    def bound(self, trace: Trace) -> Ints:
        """For each row, the balls plus the rounds so far that fell outside them all."""
        _check(trace)
        if (trace.target, trace.space) != (self.target, self.space):
            raise InputError("This cover is for another target or space than the run's.")
        if trace.points.ndim == 2:
            margins(self.target, self.space, points_of(trace))  # They may hold in the cube alone.
        outside = self.locate(points_of(trace)) < 0
        outside[: trace.first] = False
        bound: Ints = len(self) + outside.cumsum()
        return bound


def _check(trace: Trace) -> None:
    if reason := missing(trace):
        raise InputError(f"A cover bounds the mistakes of noiseless 1-NN alone, and here {reason}.")


def _greedy(space: Space, block: Block, margin: Floats, least: float) -> tuple[Ints, Ints]:
    """Widest first, each point that is not yet covered opens a ball. Gives centers, and each's."""
    search, owner = _Points(space, block), np.full(len(block), -1)
    order, radii = np.argsort(-margin, kind="stable"), _radii(margin)
    free, waiting = np.zeros(len(block), bool), 0
    centers, sorted_margins = [], -margin[order]
    for row in order[(margin[order] >= least) & (radii[order] > 0)].tolist():
        if owner[row] >= 0:
            continue
        # A point in this ball has a margin above its radius, so the others need not be measured.
        stop = int(np.searchsorted(sorted_margins, -radii[row], side="right"))
        free[order[waiting:stop]], waiting = True, stop
        rows = search.inside(block.point(row), radii[row], free)
        owner[rows], free[rows] = row, False
        centers.append(row)
    return np.array(centers, np.intp), owner


def _radii(margin: Floats) -> Floats:
    return margin / 3 * (1 - 2 * ULP)


def cover(
    target: AnyTarget,
    space: Space,
    least_margin: float = 0.05,
    *,
    draws: int = 50_000,
    seed: int = 0,
) -> Cover:
    """Balls that cover all of `draws` points from ν whose margin is at least `least_margin`.

    It depends on no run. What it leaves out is a band about the boundary, and gaps between draws.
    """
    target, least = as_target(target), checked("least_margin", least_margin, within("[0, inf)"))
    space, rng = target.space_for(space), np.random.default_rng(checked("seed", seed, whole(0)))
    block = space.draw(rng, checked("draws", draws, whole(1, 10**7)))
    margin = margins(target, space, block)
    centers = _greedy(space, block, margin, float(least))[0]
    return Cover(target, space, block.take(centers), _radii(margin[centers]))


def best_bound(trace: Trace) -> Ints:
    """For each row, the least bound on the mistakes so far from any part of a cover of the run.

    The cover is greedy. Its best part at a round is the balls that have been entered by then: each
    costs 1 and saves at least 1. A round of margin 0 lies in no ball.

    >>> from online_nn import Threshold, simulate
    >>> from online_nn.processes import IID
    >>> trace = simulate(IID(), Threshold(), steps=10_000)
    >>> bool(trace.mistakes <= best_bound(trace)[-1] < 60)
    True
    """
    _check(trace)
    block = points_of(trace)
    owner = _greedy(trace.space, block, margins(trace.target, trace.space, block), 0)[1]
    # The memorized rows are free, and a ball that holds one of them costs nothing.
    costs = owner < 0
    costs[np.unique(owner, return_index=True)[1]] = True
    costs[: trace.first] = False
    return costs.cumsum()


def first_come(trace: Trace) -> tuple[Ints, Floats]:
    """A cover that grows with the run: a row that lies in no ball yet opens one about itself.

    It gives each row's ball, as the row at its center, and the radius that each row would open.
    Only a center can be a mistake. A row of margin 0 is its own center, with radius 0.

    >>> from online_nn import Threshold, simulate
    >>> from online_nn.processes import Points
    >>> first_come(simulate(Points([0.2, 0.9, 0.25, 0.45]), Threshold(), steps=3))[0].tolist()
    [0, 1, 0, 3]
    """
    _check(trace)
    block = points_of(trace)
    radii = _radii(margins(trace.target, trace.space, block))
    search, center = _Points(trace.space, block), np.arange(len(block))
    free = np.ones(len(block), bool)
    for row in range(len(block)):
        if free[row] and radii[row] > 0:
            rows = search.inside(block.point(row), radii[row], free)
            center[rows], free[rows] = row, False
        free[row] = False
    return center, radii
