"""Every engine, metric, k and window against the oracle, index for index."""

import math
from fractions import Fraction

import numpy as np
import oracle
import pytest
from hard_values import VALUES
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy.spatial.distance import cdist

import online_nn as nn
from online_nn.neighbors import keys, line, wide
from online_nn.neighbors.index import Index
from online_nn.neighbors.metric import KernelMetric, Metric

NORMS = ("euclidean", "manhattan", "chebyshev")


@st.composite
def settings(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    dim, rows = draw(st.sampled_from([1, 2, 3, 7])), draw(st.sampled_from([3, 20, 80]))
    weights = [Fraction(int(w), 10) for w in rng.integers(0, 4, dim)]
    weights[0] += 1
    return (
        VALUES[draw(st.sampled_from(list(VALUES)))](rng, (rows, dim)),
        draw(st.sampled_from([1, 2, 5, 40])),
        draw(st.sampled_from(NORMS)),
        draw(st.sampled_from([None, None, 1, 2, 35])),
        draw(st.sampled_from([None, None, tuple(weights)])),
    )


def late(index, x, rows, window, k, delay):
    due = np.arange(index.store.rounds, max(rows[-1] - delay, 0))
    index.add_block(x[due], due * 1.0, due + window + 1 if window else None)
    same = np.maximum(due - rows[0], -1)
    return index.among_latest(len(due), x[rows], np.maximum(rows - delay, 0), same, k)


def swept(x, k, metric, window=None, weights=None, cuts=(), delay=0):
    index, found = Index(Metric(x.shape[1], metric, weights), window), []
    for rows in np.split(np.arange(len(x)), cuts):
        if len(rows):
            block = x[rows], rows * 1.0, rows + window + 1 if window else None
            slots = late(index, x, rows, window, k, delay) if delay else index.sweep(*block, k)
            found += [
                [row for row in ranked if row >= 0] for ranked in index.store.rows(slots).tolist()
            ]
    return found


def stepped(points, k, metric, window=None, weights=None):
    learner, found = nn.KNN(k, window).start(nn.Cube(len(points[0]), metric, weights)), []
    for point in points:
        found.append(learner.neighbors(point))
        learner.learn(point, 0)
    return found


@pytest.mark.parametrize("dense", [False, True], ids=["tree", "dense"])
@given(settings(), st.sets(st.integers(1, 79), max_size=3), st.sampled_from([0, 0, 3]))
def test_blocks(dense, setting, cuts, delay):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Index, "_should_scan", lambda *_, **__: dense)
        assert swept(*setting, sorted(cuts), delay) == oracle.neighbors(*setting, delay)


@given(settings())
def test_single_rounds(setting):
    assert stepped(*setting) == oracle.neighbors(*setting)


@given(settings())
def test_tapes(setting):
    x, k, metric, window, weights = setting

    def target(point):
        return hash(point) % 3

    def tape(past, rng, limit):
        return nn.Tape(x, np.ones(len(x), int))

    space = nn.Cube(x.shape[1], metric, weights)
    trace = nn.simulate(tape, target, nn.KNN(k, window), steps=len(x) - 1, space=space)
    found = oracle.neighbors(*setting)
    assert trace.neighbor[1:].tolist() == [rows[0] for rows in found[1:]]
    assert trace.prediction.tolist() == oracle.predictions(found, trace.label.tolist())


@pytest.mark.parametrize("name", VALUES)
def test_the_line_compiled_and_interpreted(name):
    x = VALUES[name](np.random.default_rng(1), (150, 1))
    expected = [-1] + [rows[0] for rows in oracle.neighbors(x)[1:]]
    assert line.nearest_earlier(x[:, 0]).tolist() == expected
    values, rows = line._in_order(x[:, 0])
    out = [0] * len(x)
    line._sweep(values.tolist(), rows.tolist(), [0] * (len(x) + 1), out)
    assert out == expected


@given(settings(), st.integers(0, 2**32), st.sampled_from([0.05, 0.5, 1]))
def test_deep_points_among_ordinary_ones(setting, seed, share):
    x, k, metric, window, weights = setting
    rng = np.random.default_rng(seed)

    def nudged(point):
        return tuple(
            Fraction(c) + Fraction(int(rng.integers(-2, 3)), 3 ** int(rng.choice([36, 900])))
            for c in point
        )

    points = [nudged(point) if rng.random() < share else tuple(point) for point in x.tolist()]
    found = oracle.neighbors(points, *setting[1:])
    assert stepped(points, *setting[1:]) == found
    trace = nn.simulate(
        lambda past, rng, limit: nn.Block.of(points),
        lambda point: hash(point) % 3,
        nn.KNN(k, window),
        steps=len(x) - 1,
        space=nn.Cube(x.shape[1], metric, weights),
    )
    assert trace.neighbor[1:].tolist() == [rows[0] for rows in found[1:]]
    assert trace.prediction.tolist() == oracle.predictions(found, trace.label.tolist())


@njit
def compare(a, b, q, norm, weights, digits):
    return keys.compare(a, b, q, KernelMetric(norm, weights, False, None, None), None, digits)


FLOATS = st.floats(-1e300, 1e300)


@given(
    st.lists(st.tuples(FLOATS, FLOATS, FLOATS, st.floats(0, 1e300)), min_size=1, max_size=4),
    st.integers(0, 2),
)
def test_the_exact_comparison(rows, norm):
    a, b, q, w = np.array(rows).T.copy()
    digits = np.zeros(wide.DIGITS, np.int64)
    for other in (b, np.nextafter(a, 0), a[::-1].copy()):
        near, far = (
            oracle.key(oracle.exactly(p), oracle.exactly(q), NORMS[norm], oracle.exactly(w))
            for p in (a, other)
        )
        assert compare(a, other, q, norm, w, digits) == (near > far) - (near < far)


@pytest.mark.parametrize("metric", NORMS)
@pytest.mark.parametrize(
    ("dim", "side", "k", "window", "drift"),
    [
        (2, 1000, 1, None, 0),
        (2, 30, 4, 700, 0),
        (3, 50, 3, None, 1),
        (1, 9, 2, 50, 0),
        (12, 2, 5, None, 0),
        (30, 99, 2, 999, 0),
    ],
)
def test_long_streams(metric, dim, side, k, window, drift):
    """Long enough for rebuilds and compaction. On quarters, SciPy's distances are exact."""
    n = 5000
    x = np.random.default_rng(dim).integers(side, size=(n, dim)) + drift * np.arange(n)[:, None]
    name = {"euclidean": "sqeuclidean", "manhattan": "cityblock"}.get(metric, metric)
    expected = [[]]
    for row in range(1, n):
        start = max(row - (window or n), 0)
        distances = cdist(x[row, None], x[start:row], name)[0]
        near = np.flatnonzero(
            distances <= np.partition(distances, min(k, len(distances)) - 1)[:k].max()
        )
        expected.append((start + near[np.argsort(distances[near], kind="stable")[:k]]).tolist())
    for points in (x * 1.0, x / 4):
        assert swept(points, k, metric, window, cuts=[100, 3000, 3050, 4500, 4600]) == expected
    assert stepped(x / 4, k, metric, window) == expected


@pytest.mark.parametrize(
    ("name", "k"),
    [
        ("log", lambda n: max(1, math.floor(math.log(n)))),
        ("sqrt", math.isqrt),
        ("n^0.4", lambda n: max(k for k in range(1, 20) if k**5 <= n**2)),
        ("n^2/3", lambda n: max(k for k in range(1, 50) if k**3 <= n**2)),
    ],
)
def test_schedules(name, k):
    rng = np.random.default_rng(0)
    x, y = rng.integers(9, size=(130, 2)) / 10, rng.integers(3, size=130)
    assert [nn.KNN(name).k_at(n) for n in range(1, 300)] == [k(n) for n in range(1, 300)]
    assert nn.replay(x, y, nn.KNN(name)).prediction.tolist() == oracle.predictions(
        oracle.neighbors(x, k), y.tolist()
    )


@pytest.mark.parametrize(("metric", "window"), [("euclidean", None), ("chebyshev", 250)])
def test_scattered_rationals(metric, window):
    """Enough of them to be found by their nearest floats; with ties, and twins on one float."""
    rng = np.random.default_rng(0)
    points = [
        (Fraction(a, 17), Fraction(b, 17) + Fraction(c, 10**30))
        for a, b, c in rng.integers([17, 17, 2], size=(400, 3)).tolist()
    ]
    setting = 3, metric, window, None
    assert stepped(points, *setting) == oracle.neighbors(points, *setting)
