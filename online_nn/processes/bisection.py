"""Unlimited patience, for any target and learner.

Between two points with different labels lies a boundary, and close enough to it the learner must
be wrong on one side. The pair is generic, so no midpoint lands on the boundary and E never empties.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.points import Block, Exact, Label, Point
from online_nn.processes.base import Move, Rng
from online_nn.processes.past import Past
from online_nn.spaces import Cube

TRIES = 256
_STUBBORN = 8
"""After this many searches in vain, each next one waits half as long again as the last."""


def draw(past: Past, rng: Rng) -> Move:
    """A point that the learner gets wrong, or else one from ν: after 256 halvings and 32 draws."""
    space = past.space
    if not isinstance(space, Cube):
        raise InputError("Unlimited patience bisects, which needs a cube. Use a finite patience.")
    failures, since = past.state.get("in vain", (0, 0))
    if failures < _STUBBORN or past.round - since >= 1.5 ** (failures - _STUBBORN):
        if (point := _search(past, space, rng)) is not None:
            past.state.pop("in vain", None)
            return point
        past.state["in vain"] = failures + 1, past.round
    past.log(gave_up=1)
    return space.draw(rng, 1)


def _search(past: Past, space: Cube, rng: Rng) -> Point | None:
    if pair := past.state.pop("pair", None) or _pair(past, space, rng):
        a, b, label = pair
        for _ in range(TRIES):
            middle = Exact(((s + t) / 2 for s, t in zip(a, b, strict=True)), generic=True)
            if (outside := space.excludes(np.array([middle.near]))) is not None and outside[0]:
                break
            truth = past.truth(middle)
            a, b = (middle, b) if truth == label else (a, middle)
            if past.predict(middle) != truth:
                past.state["pair"] = a, b, label
                return middle
    # The label may turn on being rational, which no learner sees: then it errs at x or at its twin.
    x, *others = space.sample(rng, TRIES // 8)
    twins = [Exact(x)] if past.truth(Exact(x)) != past.truth(x) else []
    # With no boundary to close in on, noise may still have left a region of error.
    for point in (x, *twins, *others):
        if past.wrong(point):
            return point
    return None


def _pair(past: Past, space: Cube, rng: Rng) -> tuple[Exact, Exact, Label] | None:
    """Two generic points with different labels, from the target's crossing or else from ν."""
    if not space.gap and (crossing := past.target.crossing(space.dim)):
        reaches = rng.uniform(0.5, 1, 2) * (1, -1)
        b, v = np.array(crossing, float)
        ends = Block(b + np.outer(reaches, v))
        if len(set(past.target.labels(ends).tolist())) == 1:  # Floats cannot tell the sides apart.
            exact = [np.array(crossing[0]) + Fraction(t) * np.array(crossing[1]) for t in reaches]
            ends = Block.of([Exact(end, generic=True) for end in exact])
    else:
        x = np.vstack([past.recent(TRIES), space.sample(rng, TRIES)])
        ends = Block(x[rng.permutation(len(x))])
    labels = past.target.labels(ends)
    if not (differs := labels != labels[0]).any():
        return None
    first, other = (Exact(ends.point(row), generic=True) for row in (0, int(differs.argmax())))
    return first, other, labels[0]
