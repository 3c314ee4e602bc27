"""The whole of `replay` on uniform points, against the SciPy baseline's search alone."""

from functools import partial

import numpy as np

import online_nn as nn
from benchmarks.harness import Row, best_of
from benchmarks.peers import scipy_baseline


def whole_replay(x, y, k=1, metric="euclidean", window=None):
    """With the arrays that a trace computes on first use."""
    trace = nn.replay(x, y, nn.KNN(k, window), metric=metric)
    _ = trace.mistake, trace.distance, trace.log_distance, trace.hits
    return trace


def stream(rows, dim, seed=0):
    rng = np.random.default_rng(seed)
    return rng.random((rows, dim)), rng.integers(2, size=rows)


def measure():
    for rows, dim, k, goal in [
        (10**6, 1, 1, 20),
        (10**6, 2, 1, 12),
        (10**6, 3, 1, 10),
        (200_000, 8, 1, 4),
        (10**6, 8, 1, 1),
        (10**6, 2, 15, 3),
        (10**5, 2, "sqrt", 3),
    ]:
        x, y = stream(rows, dim)
        schedule = nn.KNN(k).k_at if k == "sqrt" else k
        found = scipy_baseline(x[:20_000], schedule)[:, 0]
        assert np.array_equal(found, whole_replay(x[:20_000], y[:20_000], k).neighbor)
        peer = best_of(partial(scipy_baseline, x, schedule), 2)
        ours = best_of(partial(whole_replay, x, y, k), 5)
        yield Row(
            f"`replay`, {rows:,} rows, d = {dim}, k = {k}",
            "SciPy baseline",
            peer / ours,
            goal,
            f"{ours:.3f} s against {peer:.2f} s",
        )
