"""Under uniform domination, no one point stays the nearest neighbor for long.

This follows from Dasgupta and So, Lemma 20; their Theorem 17 is the general form.

Two points that both have X as their neighbor, at distances in (r/2, r], are over r/2 apart. So at
most 5^d of them lie at each scale, or 4^d in the sup norm. Past j scales, the rest lie in one
small ball about X, which the process enters with chance at most ε of its measure.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from attrs import frozen
from scipy.special import betainc, gammaln

from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, significance, whole
from online_nn.core.points import Block, Exact, Floats, Ints, Number
from online_nn.processes.base import AnyProcess, as_process
from online_nn.processes.setting import declared_rate
from online_nn.simulation.trace import Trace
from online_nn.spaces import Cube, Space, Sphere, VectorSpace
from online_nn.theory import proportions
from online_nn.theory.domination import trials_of, undominated
from online_nn.theory.margins import distances, points_of, running, weights

_SCALES = 1000


def _ball_measures(space: Cube | Sphere) -> Floats:
    """For each j, at least the measure of any ball whose radius is 2^-j of the diameter."""
    w, dim, power = weights(space), space.dim, space.rho.p
    radius = np.linalg.norm(w, power) * 2.0 ** -np.arange(_SCALES)
    with np.errstate(all="ignore"):
        if isinstance(space, Sphere):
            chord = radius / (space.rho.least_stretch / space.rho.unit)
            squared = np.nan_to_num(chord**2, nan=1).clip(1e-300, 1)
            return betainc((dim - 1) / 2, (dim - 1) / 2, squared)
        sides = np.log(2 * radius[:, None] / w[w > 0])
        box = sides.clip(None, 0).sum(axis=1)
        used = sides.shape[1]
        ball = sides.sum(axis=1) + used * gammaln(1 + 1 / power) - gammaln(1 + used / power)
        return np.exp(np.minimum(box, ball)) / (1 - float(space.gap))  # type: ignore[no-any-return]


def influence_bound(process: AnyProcess, space: Space, rounds: Number) -> Floats:
    """The bound on E[hits]/N for each N in `rounds`: the least of j·K/N + ε(ν(ball j)).

    It holds for a process that is uniformly dominated at its declared rate.
    """
    if (
        process is None
        or type(space) not in (Cube, Sphere)
        or not (rate := declared_rate(as_process(process), space))
    ):
        raise InputError("The bound on influence needs a declared rate, on a cube or a sphere.")
    assert isinstance(space, Cube | Sphere)
    packing = (4.0 if space.rho.p == np.inf or space.dim == 1 else 5.0) ** min(space.dim, 99)
    rounds = np.asarray(rounds, float)
    bound, most = np.ones(rounds.shape), rounds.max(initial=0)
    for j, measure in enumerate((_ball_measures(space) * (1 + 1e-9)).clip(1e-300, 1).tolist()):
        if j * packing > most:
            break
        bound = np.minimum(bound, j * packing / rounds + rate(measure))
    return bound


@frozen
class Influence:
    """The share of the N rounds after one row in which it was the nearest neighbor."""

    row: int
    trials: int
    rounds: Ints
    """The values of N, evenly spaced in the logarithm."""
    share: Floats
    """The mean over trials."""
    low: Floats
    high: Floats
    """A Chernoff–KL interval over trials, for each N by itself."""
    bound: Floats | None
    """On the expected share. One trial may exceed it."""
    missing: str | None
    """Why there is no bound."""


def influence(traces: Trace | Iterable[Trace], row: int = 0, level: float = 0.05) -> Influence:
    """How often one row is the nearest neighbor, in one or more trials, beside its bound."""
    trials = trials_of(traces)
    first, level = trials[0], checked("level", level, significance)
    row = checked("row", row, whole(0, len(first) - 2))
    rounds = np.unique(np.geomspace(1, len(first) - 1 - row, 200).round().astype(np.intp))
    shares = np.array([running(trace.neighbor[row + 1 :] == row)[rounds - 1] for trace in trials])
    if not (reason := undominated(first)) and type(first.space) not in (Cube, Sphere):
        reason = "the space's doubling constants are not known"
    bound = None if reason else influence_bound(first.process, first.space, rounds)
    low, high = proportions.interval(shares, level)
    return Influence(row, len(trials), rounds, shares.mean(axis=0), low, high, bound, reason)


@frozen
class CellMass:
    """The measure of one row's Voronoi cell among rows 0 to n, for each n from that row on."""

    row: int
    mass: Floats
    draws: int | None
    """How many draws from ν it was estimated on. None if it is exact."""


def cell_mass(trace: Trace, row: int = 0, *, draws: int | None = None, seed: int = 0) -> CellMass:
    """ν of the points whose nearest row is this one. It is exact on the unit interval."""
    row, space = checked("row", row, whole(0, len(trace) - 1)), trace.space
    if trace.target is None:
        raise InputError(
            "A cell's volume needs a space to draw from, and a recorded stream has none."
        )
    if type(space) is Cube and space.dim == 1 and not space.gap:
        return CellMass(row, _on_line(trace, row)[row:], None)
    vector = isinstance(space, VectorSpace)
    usual = min(2**18, 2**21 // space.coordinates) if vector else 2**12
    draws = checked("draws", usual if draws is None else draws, whole(1, 10**7))
    sites, twins = _apart(trace, row) if vector else (trace.points, np.array([row]))
    alive = space.draw(np.random.default_rng(checked("seed", seed, whole(0))), draws).x
    own = distances(space, Block(sites[row : row + 1]), Block(alive))[0]
    lost, start = np.zeros(len(trace), np.int64), 0
    while start < len(trace) and len(alive):
        rivals = np.arange(start, min(start + max(draws // len(alive), 1), len(trace)))
        gaps = distances(space, Block(sites[rivals]), Block(alive))
        gaps[np.isin(rivals, twins)] = own
        takes = np.where((rivals < row)[:, None], gaps <= own, gaps < own)
        taken = takes.any(axis=0)
        lost[rivals] = np.bincount(takes.argmax(axis=0)[taken], minlength=len(rivals))
        alive, own, start = alive[~taken], own[~taken], start + len(rivals)
    return CellMass(row, (draws - lost.cumsum()[row:]) / draws, draws)


def _apart(trace: Trace, row: int) -> tuple[Floats, Ints]:
    """The points, and the rows that equal this one.

    A point too close to it for floats moves out along its own direction, to a distance of 2^-30.
    That keeps the side of the cell that it cuts off.
    """
    x, site, twins = trace.points.copy(), Exact(trace.point(row)), []
    for other in np.flatnonzero(abs(x - x[row]).max(axis=1) < 2.0**-30).tolist():
        offset = [s - t for s, t in zip(Exact(trace.point(other)), site, strict=True)]
        if size := max(map(abs, offset)):
            x[other] = x[row] + np.array([c / size for c in offset], float) * 2.0**-30
        else:
            twins.append(other)
    return x, np.array(twins)


def _on_line(trace: Trace, row: int) -> Floats:
    from gmpy2 import mpq

    block, x = points_of(trace), trace.points[:, 0]
    site, low, high, mass = mpq(block.point(row)[0]), mpq(0), mpq(1), np.ones(len(x))
    # Only a point that is as near as any before it, on its side, can move a wall.
    right, left = (np.where(side > 0, side, math.inf) for side in (x - x[row], x[row] - x))
    gap = abs(x - x[row]) * (1 - 1e-15)
    nearest = np.where(x > x[row], np.minimum.accumulate(right), np.minimum.accumulate(left))
    for other in np.flatnonzero(gap <= nearest).tolist():
        point = mpq(block.point(other)[0])
        if point > site:
            high = min(high, (site + point) / 2)
        elif point < site:
            low = max(low, (site + point) / 2)
        elif other < row:
            high = low
        mass[other] = max(high - low, 0)
    return np.minimum.accumulate(mass)
