"""The rows that voted in a round. A trace keeps only the nearest, so they are found again."""

from __future__ import annotations

import numpy as np

from online_nn.core.points import Ints
from online_nn.learners import KNN
from online_nn.spaces import VectorSpace
from online_nn.viz.picture.scene import Scene


def names_voters(scene: Scene) -> bool:
    learner, trace = scene.trace.learner, scene.trace
    known = trace.expires is not None and trace.space is not None
    return known and isinstance(learner, KNN) and not learner.adapts and learner.k != 1


def voters_of(scene: Scene, row: int) -> Ints:
    """Exactly, and nearest first. Of a learner that does not name them, the nearest row if any."""
    trace = scene.trace
    if scene.asks(row):
        return np.empty(0, int)
    if trace.neighbor[row] < 0 or not names_voters(scene):
        return trace.neighbor[row : row + 1][trace.neighbor[row : row + 1] >= 0]
    rows = scene.held(row - 1)
    if trace.learner.ks[0] == "local":
        k = int(trace.log["k"][row])
    else:
        k = min(trace.learner.k_at(scene.learned(row - 1)), len(rows))
    if isinstance(trace.space, VectorSpace):
        rho, x = trace.space.rho, trace.points
        lengths = rho.lengths(rho.measured(x[rows]), rho.measured(x[row : row + 1]))
        rounding = 1e-9 * (lengths.max() + np.abs(x[row]).max() * rho.factors.max() / rho.unit)
        rows = rows[~(lengths > np.partition(lengths, k - 1)[k - 1] + rounding)]
    # Of rows at one distance, the one that was learned first is the nearer.
    rows = rows[np.argsort(scene.turn[rows])]
    search = KNN().start(trace.space)
    for other in rows.tolist():
        search.learn(trace.point(other), 0)
    return rows[search.neighbors(trace.point(row), k)]
