"""Votes, memories and delays against scikit-learn, River and brute force."""

from collections import Counter

import numpy as np
import pytest

import online_nn as nn
from online_nn.results.baselines import Baselines
from online_nn.results.tally import Digest


def stream(rows=120, dim=3, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((rows, dim))
    return X, ((X[:, 0] + rng.normal(0, 0.3, rows)) * classes).astype(int) % classes


def refit(estimator, X, y, start, method="predict"):
    return np.array(
        [
            getattr(estimator.fit(X[:n], y[:n]), method)(X[n : n + 1])[0]
            for n in range(start, len(X))
        ]
    )


def ranked(X, n, rows):
    return sorted(rows, key=lambda row: np.linalg.norm(X[row] - X[n]))


@pytest.fixture
def sklearn():
    return pytest.importorskip("sklearn.neighbors")


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize(("weights", "classes"), [("uniform", 2), ("distance", 4)])
def test_classes_equal_scikit_learn(sklearn, metric, weights, classes):
    X, y = stream(80, classes=classes)
    trace = nn.replay(X, y, nn.KNN(k=5, weights=weights), metric=metric)
    peer = sklearn.KNeighborsClassifier(5, weights=weights, metric=metric)
    assert trace.prediction[5:].tolist() == refit(peer, X, y, 5).tolist()


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_regression_equals_scikit_learn(sklearn, weights):
    X, y = stream()[0], np.random.default_rng(1).normal(size=120)
    trace = nn.replay(X, y, nn.KNN(k=4, weights=weights, task="regression"))
    peer = sklearn.KNeighborsRegressor(4, weights=weights)
    np.testing.assert_allclose(trace.prediction[4:], refit(peer, X, y, 4), atol=1e-12)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_probabilities_and_costs_follow_scikit_learn(sklearn, weights):
    X, y = stream(classes=3)
    peer = sklearn.KNeighborsClassifier(7, weights=weights)
    chances = refit(peer, X, y, 40, "predict_proba")
    learner = nn.KNN(k=7, weights=weights).start(dim=3)
    for n, (x, label) in enumerate(zip(X, y, strict=True)):
        if n >= 40:
            ours = learner.predict_proba(x)
            assert [ours.get(c, 0) for c in range(3)] == pytest.approx(chances[n - 40])
        learner.learn(x, label)
    costs = np.array([[0, 1.01, 4.3], [9.7, 0, 1.13], [2.9, 1.7, 0]])
    trace = nn.replay(X, y, nn.KNN(k=7, weights=weights, costs=costs))
    assert trace.prediction[40:].tolist() == (chances @ costs).argmin(axis=1).tolist()


@pytest.mark.parametrize("k", [1, 5])
def test_window_equals_river(k):
    neighbors = pytest.importorskip("river.neighbors")
    X, y = stream(400)
    peer = neighbors.KNNClassifier(k, neighbors.LazySearch(window_size=50), weighted=False)
    theirs = []
    for x, label in zip(X.tolist(), y.tolist(), strict=True):
        theirs.append(peer.predict_one(dict(enumerate(x))))
        peer.learn_one(dict(enumerate(x)), label)
    trace = nn.replay(X, y, nn.KNN(k=k, window=50))
    assert trace.prediction[k:].tolist() == theirs[k:]
    assert trace.memory.tolist() == np.minimum(np.arange(400), 50).tolist()


def test_weights_and_scale_equal_a_scaled_copy():
    scaler = pytest.importorskip("sklearn.preprocessing").StandardScaler
    X, y = stream(400)
    X *= [1, 1000, 0.01]
    weighed = nn.replay(X, y, nn.KNN(k=3), weights=[2, 0, 30])
    assert (weighed.prediction == nn.replay(X * [2, 0, 30], y, nn.KNN(k=3)).prediction).all()
    scaled = nn.replay(X, y, scale="standard", warmup=30)
    copy = nn.replay(scaler().fit(X[:30]).transform(X), y)
    assert scaled.first == 30
    assert (scaled.neighbor[30:] == copy.neighbor[30:]).all()


@pytest.mark.parametrize("window", [None, 25])
@pytest.mark.parametrize(("delay", "horizon"), [(0, 0), (7, 0), (0, 1), (0, 4), (40, 3)])
def test_delay_and_horizon_use_only_what_is_known(delay, horizon, window):
    X, y = stream(200, classes=3)
    learner = nn.KNN(k=[4, 1, "sqrt"], window=window)
    trace = nn.replay(X, y, learner, delay=delay, horizon=horizon)
    ahead, lag = y[horizon:], delay + max(horizon, 1)
    guesses = Baselines().predictions(trace)
    assert (trace.first, len(trace)) == (lag, len(ahead))
    for n in range(lag, len(ahead)):
        known = range(n - lag + 1)
        near = ranked(X, n, known[-(window or 0) :])
        for name, k in (("4", 4), ("1", 1), ("sqrt", int(len(known) ** 0.5))):
            assert trace.by_k[name][n] == Counter(ahead[near[:k]]).most_common(1)[0][0]
        assert guesses["last_label"][n] == ahead[n - lag]
        counts = Counter(ahead[: n - lag + 1])
        assert counts[guesses["majority"][n]] == max(counts.values())


def test_recall_and_precision_equal_scikit_learn():
    metrics = pytest.importorskip("sklearn.metrics")
    X, y = stream(300, classes=4)
    trace = nn.replay(X, np.array(list("abcd"))[y], nn.KNN(k=3), delay=5)
    rows = sorted(Digest.of(trace).details["classes"], key=lambda row: row["label"])
    theirs = metrics.precision_recall_fscore_support(trace.label[6:], trace.prediction[6:])
    for key, column in (("precision", 0), ("recall", 1), ("rounds", 3)):
        assert [row[key] for row in rows] == pytest.approx(theirs[column])


def test_a_memory_of_mistakes_equals_brute_force():
    X, y = stream(400, dim=2)
    trace, kept = nn.replay(X, y, nn.KNN(keep="mistakes")), [0]
    for n in range(1, 400):
        assert (trace.memory[n], trace.neighbor[n]) == (len(kept), ranked(X, n, kept)[0])
        if y[trace.neighbor[n]] != y[n]:
            kept.append(n)


def test_a_reservoir_holds_every_row_equally_often():
    held = Counter()
    for seed in range(150):
        learner = nn.KNN(reservoir=10).start(seed=seed)
        for row in range(40):
            learner.learn(float(row), 0)
        rows = learner.neighbors(0.0, 40)
        assert len(set(rows)) == 10
        held.update(row // 10 for row in rows)
    assert [held[quarter] for quarter in range(4)] == pytest.approx([375] * 4, abs=55)
