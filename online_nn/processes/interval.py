"""The adversary's law on the line, sampled directly.

Against a threshold, noiseless 1-NN is decided by the *bracket*: the nearest point so far on each
side. E runs from the threshold to the bracket's midpoint, and only a point that lands in the
bracket changes anything. So E is hit exactly as often as it should be, however small it is.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from online_nn.core.points import Block, Exact, Floats, Number, rounding
from online_nn.processes.base import Rng
from online_nn.processes.past import Past
from online_nn.spaces import Cube
from online_nn.targets import Threshold


def applies(past: Past) -> bool:
    space, target = past.space, past.target
    line = type(space) is Cube and space.dim == 1 and not space.gap and space.normed
    rule = past.learner_facts.nearest_neighbor_rule
    return line and rule and type(target) is Threshold and not target.noisy


def draw(past: Past, rng: Rng, limit: int, chance: Callable[[float], float] | None) -> Block:
    """The rounds up to the next one in the bracket. No `chance` means unlimited patience."""
    from gmpy2 import mpq

    assert isinstance(past.target, Threshold)
    c = mpq(past.target.c)
    below, above = bracket_of(past, c)
    low, high = mpq(0) if below is None else below, mpq(1) if above is None else above
    # With no point on one side, the learner gives all of that side the other label.
    edge = (
        (c if below is None else high)
        if above is None
        else low
        if below is None
        else (low + high) / 2
    )
    start, stop = sorted((c, edge))
    mass, before, after = stop - start, start - low, high - stop
    if not (chance or mass):
        past.log(gave_up=1)
    inside = 0.0 if not mass else chance(float(rounding().log(mass))) if chance else 1.0
    beside = (1 - inside) * float((before + after) / (1 - mass)) if inside < 1 and mass < 1 else 0
    total = inside + beside
    x = outside(float(low), float(high), wait := waiting_time(total, limit, rng), rng)
    if wait == limit:
        return played(past, x, None, c, below, above)
    if rng.random() * total >= inside:
        start, stop = (
            (low, start) if mpq(rng.random()) * (before + after) < before else (stop, high)
        )
    return played(past, x, between(start, stop, rng), c, below, above)


def waiting_time(chance: float, limit: int, rng: Rng) -> int:
    """The rounds before the next one that has an event of this chance; at most `limit`."""
    if not 0 < chance < 1:
        return 0 if chance else limit
    return int(min(math.log1p(-rng.random()) / math.log1p(-chance), limit))


def played(
    past: Past, x: Floats, point: Exact | None, c: Number, below: Number, above: Number
) -> Block:
    """The block of points outside the bracket, and then of one inside, which narrows it."""
    if point is None:
        past.state["bracket"] = past.round + len(x), (below, above)
        return Block(x)
    bracket = (point[0], above) if point[0] < c else (below, point[0])
    past.state["bracket"] = past.round + len(x) + 1, bracket
    return Block(np.vstack([x, point.near]), {len(x): point} if point.deep else {})


def bracket_of(past: Past, c: Number) -> tuple[Number, Number]:
    """As the last draw left it, and narrowed by any rounds that another process has played."""
    from gmpy2 import mpq

    seen, (below, above) = past.state.get("bracket", (0, (None, None)))
    if seen > past.round:
        seen, below, above = 0, None, None
    for row in range(seen, past.round):
        if (x := mpq(past.point(row)[0])) < c:
            below = x if below is None else max(below, x)
        else:
            above = x if above is None else min(above, x)
    return below, above


def outside(low: float, high: float, count: int, rng: Rng) -> Floats:
    """Uniform points off [low, high]. One that rounding puts on it is drawn again."""
    x = np.empty((count, 1))
    again = np.ones((count, 1), bool)
    while again.any():
        u = rng.random(np.count_nonzero(again)) * (1 - (high - low))
        x[again] = np.where(u < low, u, u + (high - low))
        again = (low <= x) & (x <= high)
    return x


def between(start: Number, stop: Number, rng: Rng) -> Exact:
    """A uniform point of the open interval, with no more digits than its width calls for."""
    from gmpy2 import mpq, mpz

    width = stop - start
    if width > 2.0**-30 and start < (x := mpq(float(start + width * mpq(rng.random())))) < stop:
        return Exact((x,), generic=True)
    scale = mpz(1) << width.denominator.bit_length() - width.numerator.bit_length() + 56
    first, last = (end.numerator * scale // end.denominator for end in (start, stop))
    return Exact((mpq(first + int(rng.integers(1, int(last - first))), scale),), generic=True)
