"""Intrinsic dimension: how fast the distance to the j-th neighbor grows with j."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from online_nn.core.errors import InputError
from online_nn.core.parameters import checked, whole
from online_nn.neighbors.index import Index
from online_nn.simulation.chunk import Chunk
from online_nn.spaces import Cube, VectorSpace

if TYPE_CHECKING:
    from online_nn.data.arrays import Tabular

SAMPLE = 2_000


def intrinsic_dimension(
    points: Chunk | Tabular, *, k: int = 10, sample: int = SAMPLE, metric: str = "euclidean"
) -> float | None:
    """The maximum-likelihood dimension of a trace's points, in its own metric, or of an array's.

    Where the density is locally flat in d dimensions, ln(r_k/r_j) has mean 1/d over the nearer
    neighbors j. It looks at the distinct rows among `sample` random ones, so its cost does not grow
    with the stream. None means that they are too few, or all equally far apart.

    >>> t = np.random.default_rng(0).random(5000)
    >>> round(intrinsic_dimension(np.column_stack([t, t**2, np.sin(3 * t)])))
    1
    """
    k, sample = checked("k", k, whole(2, 1000)), checked("sample", sample, whole(8))
    if isinstance(points, Chunk):
        x, space = points.points, points.space
        if not isinstance(space, VectorSpace):
            raise InputError("Intrinsic dimension needs points with coordinates.")
    else:
        from online_nn.data import as_stream

        x = as_stream(points, np.zeros(len(points))).points
        space = Cube(x.shape[1], metric)
    x = x[np.random.default_rng(0).choice(len(x), min(sample, len(x)), replace=False)]
    # Rows that differ only where the metric does not look are repeats too.
    x = np.where((space.rho.factors > 0) & (x != 0), x, 0.0)
    x = x[list({row.tobytes(): i for i, row in enumerate(x)}.values())]
    if len(x) < 4 * k:
        return None
    # The rows are in random order, so those before a row are as fair a sample as all are.
    half, rho = len(x) // 2, space.rho
    if rho.norm.kernel is None:
        radii = np.array([np.sort(rho.lengths(x[:i], x[i]))[:k] for i in range(half, len(x))])
    else:
        index = Index(rho)
        slots = index.sweep(x, np.zeros(len(x)), None, k)
        radii = index.lengths(x[half:], slots[half:])
    radii = np.sqrt(radii) if space.metric == "cosine" else radii  # It is a squared length.
    logs = np.log(radii[(radii[:, 0] > 0) & (radii[:, -1] < np.inf)])
    if (spread := float((logs[:, -1:] - logs).sum())) <= 1e-9:
        return None
    # Ties on a coarse lattice can push the estimate past the number of coordinates that vary.
    return min(len(logs) * (k - 1) / spread, float(np.count_nonzero(np.ptp(x, axis=0))))
