"""Other metrics, and spaces of one's own."""

import math
from functools import partial

import numpy as np
from sklearn.neighbors import BallTree

import online_nn as nn
from benchmarks.adaptive import one_try
from benchmarks.harness import Row, best_of
from benchmarks.peers import prefix_neighbors


def distance(a, b):
    return math.hypot(a[0] - b[0], a[1] - b[1])


class Plane(nn.Space):
    def __init__(self, function):
        self.distance = function


def ball_tree(x):
    """With small leaves, which suit a costly distance far better than its default."""

    def build(prefix):
        tree = BallTree(prefix, leaf_size=5, metric=distance)
        return lambda queries, k: tree.query(queries, k, return_distance=False)

    return prefix_neighbors(x, 1, build)[:, 0]


def own_space():
    x, calls, found = np.random.default_rng(0).random((10**5, 2)), [0], []
    points, labels = list(map(tuple, x.tolist())), x[:, 0] > 0.5

    def counted(a, b):
        calls[0] += 1
        return distance(a, b)

    trace = nn.replay(points, labels, space=Plane(counted))
    work = "a plane written in Python, 10⁵ rows"
    yield Row(f"{work}: distances a round", "one", calls[0] / len(x), 150, at_most=True)
    ours = best_of(partial(nn.replay, points, labels, space=Plane(distance)))
    peer = best_of(lambda: found.append(ball_tree(x)), 1)
    assert (found[0] == trace.neighbor).all()
    yield Row(
        work, "scikit-learn's `BallTree`", peer / ours, 3, f"{ours:.1f} s against {peer:.0f} s"
    )


def measure():
    yield from own_space()
    scenario = nn.Scenario.open("not-doubling")
    ours = best_of(scenario.trace)
    peer = best_of(
        partial(nn.simulate, one_try, nn.Threshold(), steps=scenario.steps, space=nn.Cube(2))
    )
    detail = f"{ours:.1f} s against {peer:.1f} s"
    yield Row("`not-doubling`", "the compiled adaptive loop, d = 2", ours / peer, 10, detail, True)
    for rows, dim in [(10**6, 2), (10**6, 3), (10**5, 8), (50_000, 64), (20_000, 384)]:
        x = np.random.default_rng(0).normal(size=(rows, dim))
        ours, peer = (
            best_of(lambda: nn.replay(x, x[:, 0] > 0, metric=metric).distance, 5)  # noqa: B023
            for metric in ("cosine", "euclidean")
        )
        work, detail = f"cosine, {rows:,} rows, d = {dim}", f"{ours:.2f} s against {peer:.2f} s"
        yield Row(work, "Euclidean", ours / peer, 1.3, detail, at_most=True)
