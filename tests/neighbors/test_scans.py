"""The scans in many dimensions, on data that strains their rounding, against whole numbers."""

import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import oracle
import pytest

import online_nn as nn
from online_nn.neighbors import scan
from online_nn.neighbors.index import Index
from online_nn.neighbors.metric import Metric
from online_nn.processes import IID

ROWS = 330


def datasets(dim):
    rng = np.random.default_rng(dim)
    x = rng.normal(size=(ROWS, dim))
    some = rng.random(x.shape)
    yield "normal", x
    yield "uneven columns", x * np.logspace(-6, 6, dim)
    yield "uneven rows", x * np.exp(8 * x[:, :1])
    yield "fill values", np.where(some < 0.002, 9.97e36, x)
    yield "far groups", np.column_stack([x[:, 1:], 123456789.1 * rng.integers(4, size=ROWS)])
    yield "far away", x + 1e12
    yield "tiny", x * 1e-200
    yield "huge", x * 1e250
    yield "growing", x * 1.3 ** np.arange(ROWS)[:, None]
    yield "near copies", x[rng.integers(9, size=ROWS)] * (1 + 2.0**-52 * (some < 0.03))
    yield "one constant", np.full_like(x, 0.3)
    for values in (2, 4):
        yield f"{values} whole values", np.floor(some * values) + (np.arange(dim) == 0)
        yield f"{values} tenths", (np.floor(some * values) + 1) / 10


def ranked(x, metric):
    """For each row, all earlier ones, nearest first."""
    ratios = [c.as_integer_ratio() for c in x.ravel().tolist()]
    unit = max(denominator for _, denominator in ratios)
    whole = np.array([a * (unit // b) for a, b in ratios], object).reshape(x.shape)
    for row in range(0, ROWS, 7):
        gaps = abs(whole[:row] - whole[row])
        if metric == "cosine":
            inner, sizes = whole[:row] @ whole[row], (whole[:row] ** 2).sum(axis=1)
            keys = [Fraction(-p * abs(p), size) for p, size in zip(inner, sizes, strict=True)]
        elif metric == "chebyshev":
            keys = gaps.max(axis=1)
        else:
            keys = (gaps * gaps if metric == "euclidean" else gaps).sum(axis=1)
        yield row, sorted(range(row), key=keys.__getitem__)


@pytest.mark.parametrize(
    ("metric", "dim"),
    [("euclidean", 26), ("euclidean", 67), ("cosine", 35), ("manhattan", 33), ("chebyshev", 33)],
)
def test_blocks_and_single_rounds_are_exact(metric, dim, monkeypatch):
    monkeypatch.setattr(Index, "_should_scan", lambda index, *_, **__: index.store.size > 0)
    for name, x in datasets(dim):
        order = dict(ranked(x, metric))
        for k, window in (1, None), (6, 150):
            index, learner = (
                Index(nn.Cube(dim, metric).rho),
                nn.KNN(k, window).start(dim, metric=metric),
            )
            expires = np.arange(ROWS) + (window or ROWS) + 1
            parts = [slice(0, 100), slice(100, 130), slice(130, ROWS)]
            found = np.vstack(
                [index.sweep(x[p], np.zeros(len(x[p])), expires[p], k) for p in parts]
            )
            for row, point in enumerate(x):
                asked = learner.neighbors(point)
                learner.learn(point, 0)
                if row in order:
                    expected = [i for i in order[row] if row - i <= (window or ROWS)][:k]
                    assert asked == expected == found[row][found[row] >= 0].tolist(), (name, row)


def test_a_scan_forgets_and_an_array_may_change_between_calls():
    x = np.random.default_rng(0).normal(size=(600, 80))
    learner, point = nn.KNN().start(dim=80), x[17].copy()
    learner.learn_many(x, np.arange(600))
    assert learner.predict(point) == 17 and learner.index._scan
    point[:] = x[40]
    assert learner.predict(point) == 40
    learner.forget(40)
    assert learner.predict(point) == np.argsort(np.linalg.norm(x - point, axis=1))[1]


@pytest.mark.skipif(not scan.takes_bytes(Metric(64)), reason="This processor multiplies no bytes.")
def test_bytes_give_way_where_they_filter_nothing():
    rng, index = np.random.default_rng(0), Index(Metric(64))
    x = rng.normal(size=(4000, 64))
    index.add_block(x, np.zeros(4000), None)
    index.nearest_many(x[:1000] + 0.1, 1)
    assert [one.filled for one in index._scan._filters] == [4000, 0]
    queries = x[:1000] * 1e9
    expected = (queries @ x.T).argmax(axis=1)
    assert index.nearest_many(queries, 1)[:, 0].tolist() == expected.tolist()
    assert [one.filled for one in index._scan._filters] == [4000, 4000]


def test_a_processor_without_byte_products_gets_the_same():
    program = """
import numpy as np
from online_nn.neighbors.metric import Metric
from online_nn.neighbors.scan import Scan, takes_bytes
from online_nn.neighbors.store import Clock, Store
x, store = np.random.default_rng(0).normal(size=(200, 40)), Store(40)
store.add(x, np.zeros(200), None)
found = Scan(store, Metric(40), 0).search(x, Clock(0, 1), 1, False)[1:, 0]
expected = [np.linalg.norm(x[:row] - x[row], axis=1).argmin() for row in range(1, 200)]
assert found.tolist() == expected and not takes_bytes(Metric(40))
"""
    generic = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", program], env=generic, check=True)


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
@pytest.mark.parametrize(("k", "window"), [(1, None), (3, 40)])
def test_rational_atoms_in_several_dimensions(metric, k, window):
    learner, space = nn.KNN(k, window), nn.Cube(4, metric)
    trace = nn.simulate(IID(atoms=0.6), nn.Threshold(), learner, steps=160, space=space)
    points, started = list(map(trace.point, range(161))), learner.start(space)
    for row, expected in enumerate(oracle.neighbors(points, k, metric, window)):
        assert started.neighbors(points[row]) == expected
        assert trace.neighbor[row] == (expected or [-1])[0]
        started.learn(points[row], 0)
