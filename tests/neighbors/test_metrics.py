"""Cosine, hamming, the torus and the tree against the oracle, index for index, in every engine."""

import pickle
from fractions import Fraction

import numpy as np
import oracle
import pytest
from hard_values import VALUES
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import online_nn as nn
from online_nn.neighbors.index import Index
from online_nn.processes import IID, Points, RandomWalk, Smoothed, WorstCase

ON_THE_TORUS = {
    "uniform": VALUES["uniform"],
    "bits": VALUES["bits"],
    "tenths": lambda rng, shape: rng.integers(11, size=shape) / 10,
    "seam": lambda rng, shape: rng.choice(
        [0, 5e-324, 1e-200, 2**-54, 2**-53, 0.5 - 2**-54, 0.5, 0.5 + 2**-53, 1 - 2**-53, 1], shape
    ),
}
MULTIPLES = {"multiples": lambda rng, s: rng.integers(1, 4, s) * rng.choice([0.1, 3, 7], (s[0], 1))}
METRICS = ["cosine", "hamming", "torus euclidean", "torus manhattan", "torus chebyshev"]


def space_of(metric, dim, weights=None):
    return (nn.Torus if " " in metric else nn.Cube)(dim, metric.split()[-1], weights)


@st.composite
def settings(draw, metric):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    dim, rows = draw(st.sampled_from([1, 2, 3, 7])), draw(st.sampled_from([3, 20, 70]))
    weights = [Fraction(int(w), 10) for w in rng.integers(0, 4, dim)]
    weights[0] += 1
    values = ON_THE_TORUS if " " in metric else VALUES | MULTIPLES
    x = values[draw(st.sampled_from(list(values)))](rng, (rows, dim))
    if metric == "cosine":
        x[x[:, 0] == 0, 0] = abs(x).max() or 1
    return (
        x,
        draw(st.sampled_from([1, 2, 5, 40])),
        draw(st.sampled_from([None, None, 1, 35])),
        draw(st.sampled_from([None, None, tuple(weights)])),
    )


def swept(x, space, k, window):
    index, rows = Index(space.searchable(), window), np.arange(len(x))
    slots = index.sweep(x, rows * 1.0, rows + window + 1 if window else None, k)
    return [[row for row in ranked if row >= 0] for ranked in slots.tolist()]


def stepped(points, space, k, window):
    learner, found = nn.KNN(k, window).start(space), []
    for point in points:
        found.append(learner.neighbors(point))
        learner.learn(point, 0)
    return found


@pytest.mark.parametrize("metric", METRICS)
@given(data=st.data())
def test_floats(metric, data):
    x, k, window, weights = data.draw(settings(metric))
    space = space_of(metric, x.shape[1], weights)
    expected = oracle.neighbors(x.tolist(), k, metric, window, weights)
    assert stepped(x, space, k, window) == expected
    for dense in (False, True):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Index, "_should_scan", lambda *_, dense=dense, **__: dense)
            assert swept(x, space, k, window) == expected


@pytest.mark.parametrize("metric", METRICS)
@given(
    st.integers(0, 2**32), st.integers(1, 3), st.sampled_from([1, 3]), st.sampled_from([None, 9])
)
def test_deep_points_among_floats(metric, seed, dim, k, window):
    rng = np.random.default_rng(seed)
    tiny = Fraction(1, 2**80)
    values = [tiny, 0.25, Fraction(1, 3), 1 / 3, Fraction(1, 3) + tiny, 0.75, 1 - tiny, 1.0]
    points = [[Fraction(values[i]) for i in row] for row in rng.integers(8, size=(30, dim))]
    expected, space = oracle.neighbors(points, k, metric, window), space_of(metric, dim)
    assert stepped(points, space, k, window) == expected
    trace = nn.replay(points, [0] * 30, nn.KNN(k, window), space=space)
    assert trace.neighbor[1:].tolist() == [rows[0] for rows in expected[1:]]


@pytest.mark.parametrize("metric", METRICS)
def test_scattered_deep_points_and_then_a_block(metric):
    rng = np.random.default_rng(0)
    points = [[Fraction(int(c), 999) for c in row] for row in rng.integers(1, 999, (160, 2))]
    points += rng.random((40, 2)).tolist()
    trace = nn.replay(points, [0] * 200, space=space_of(metric, 2))
    assert trace.neighbor[1:].tolist() == [r[0] for r in oracle.neighbors(points, 1, metric)[1:]]


@pytest.mark.parametrize("metric", ["cosine", "hamming", "torus euclidean"])
@pytest.mark.parametrize("learner", [nn.KNN(), nn.KNN(3, 40, "distance")])
def test_tapes(metric, learner):
    trace = nn.simulate(Smoothed(), nn.Ball(), learner, steps=120, space=space_of(metric, 2))
    expected = oracle.neighbors(trace.points.tolist(), 1, metric, learner.window)
    assert trace.neighbor[1:].tolist() == [rows[0] for rows in expected[1:]]
    again = nn.replay(trace.points, trace.label, learner, space=trace.space)
    assert (again.prediction == trace.prediction).all()


@pytest.mark.parametrize(("metric", "dim"), [("cosine", 3), ("cosine", 50), ("hamming", 30)])
def test_a_long_stream_against_scipy(metric, dim):
    rng = np.random.default_rng(0)
    x = (
        rng.normal(size=(3000, dim))
        if metric == "cosine"
        else rng.integers(4, size=(3000, dim)) / 3
    )
    trace, table = nn.replay(x, x[:, 0] > 0.5, metric=metric), cdist(x, x, metric)
    table[np.triu_indices(len(x))] = np.inf
    assert (trace.neighbor[1:] == table.argmin(axis=1)[1:]).all()
    unit = dim if metric == "hamming" else 1
    assert trace.distance[1:] == pytest.approx(unit * table.min(axis=1)[1:], abs=1e-12)
    assert trace.space.distance(x[0], x[9]) == pytest.approx(unit * table[9, 0])


@given(st.integers(0, 2**32), st.sampled_from([1, 4]), st.sampled_from([None, 20]))
def test_the_tree(seed, k, window):
    rng, space = np.random.default_rng(seed), nn.Ultrametric()
    stem = space.sample(rng, 1)[0]
    paths = [stem ^ path >> int(rng.integers(67)) for path in space.sample(rng, 100)]
    expected = [
        sorted(range(max(n - (window or n), 0), n), key=lambda i: space.distance(x, paths[i]))[:k]
        for n, x in enumerate(paths)
    ]
    assert swept(np.array(paths, object), space, k, window) == expected
    assert stepped(paths, space, k, window) == expected


@pytest.mark.parametrize("space", [nn.Cube(3, "cosine"), nn.Torus(3), nn.Ultrametric()])
def test_a_saved_learner_goes_on(space, tmp_path):
    points, learner = list(space.sample(np.random.default_rng(0), 90)), nn.KNN(3, 50).start(space)
    learner.learn_many(points[:60], range(60))
    learner.save(tmp_path / "saved")
    for twin in (nn.load_learner(tmp_path / "saved"), pickle.loads(pickle.dumps(learner))):
        assert twin.predict_many(points).tolist() == list(map(learner.predict, points))
        assert twin.nearest(points[70]) == learner.nearest(points[70])
    row, distance, _ = learner.nearest(points[70])[0]
    assert distance == space.distance(points[70], points[row])


def test_a_zero_vector_has_no_cosine():
    with pytest.raises(nn.InputError, match=r"Row 2 .* is a zero vector"):
        nn.replay([[1, 0], [0, 1], [0, 0]], [0, 1, 0], metric="cosine")
    with pytest.raises(nn.InputError, match="wherever it has weight"):
        nn.replay([[1, 0], [0, 1]], [0, 1], metric="cosine", weights=[1, 0])
    learner = nn.KNN().start(dim=2, metric="cosine")
    for refused in (
        lambda: learner.predict((0, 0)),
        lambda: learner.learn_many([[1, 1], [0, 0]], [0, 1]),
    ):
        with pytest.raises(nn.InputError, match="zero vector"):
            refused()
    assert learner.size == 0


def test_the_torus_refuses_what_it_cannot_hold():
    with pytest.raises(nn.InputError, match="mod 1"):
        nn.simulate(Points([0, 1.5]), nn.Threshold(), steps=1, space=nn.Torus())
    with pytest.raises(nn.InputError, match="takes a norm"):
        nn.Torus(2, "cosine")
    with pytest.raises(nn.InputError, match="out of a cube"):
        nn.simulate(IID(), nn.Separated(), steps=9, space=nn.Torus())


def test_a_ball_wraps_on_the_torus_and_when_it_is_opened_again(tmp_path):
    trace = nn.simulate(RandomWalk(), nn.Ball((0.1, 0.95)), steps=500, space=nn.Torus(2))
    gaps = abs(trace.points - (0.1, 0.95))
    inside = np.hypot(*np.minimum(gaps, 1 - gaps).T) <= 0.3
    assert (trace.label == inside).all()
    nn.save(trace, tmp_path / "run")
    assert (nn.load(tmp_path / "run").trace.target.labels(trace.block) == inside).all()
    assert (nn.Scenario.open(tmp_path / "run").trace().label == inside).all()


def test_the_worst_case_on_the_circle():
    assert nn.simulate(WorstCase(), nn.Threshold(), steps=2000, space=nn.Torus()).mistakes >= 1999
