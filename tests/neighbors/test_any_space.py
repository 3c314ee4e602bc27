"""The metric tree against a scan, for distances of every kind and quality."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import online_nn as nn
from online_nn.neighbors import vantage

DISTANCES = {
    "plain": lambda a, b: abs(a - b),
    "float32": lambda a, b: np.float32(abs(a - b)),
    "two places": lambda a, b: round(abs(a - b), 2),
    "rounded down": lambda a, b: int(10 * abs(a - b)),
    "whole": lambda a, b: (
        abs(int(9 * a.real) - int(9 * b.real)) + abs(int(9 * a.imag) - int(9 * b.imag))
    ),
    "discrete": lambda a, b: int(a != b),
    "rational": lambda a, b: abs(Fraction(a.real) - Fraction(b.real)) / 10**400,
    "islands": lambda a, b: abs(a - b) if (a.real > 0.5) == (b.real > 0.5) else math.inf,
    "arc cosine": lambda a, b: math.acos(math.cos((a.real - b.real) * 1e-6)),
    "squared": lambda a, b: abs(a - b) ** 2,
    "negative": lambda a, b: -(a * b.conjugate()).real,
    "one way": lambda a, b: abs(a - b) + max(a.real - b.real, 0),
}
STREAMS = {
    "uniform": lambda rng, n: rng.random((n, 2)),
    "grid": lambda rng, n: rng.integers(7, size=(n, 2)) / 7,
    "on a line": lambda rng, n: np.outer(rng.integers(99, size=n) / 99, (0.6, 0.8)),
    "sorted": lambda rng, n: rng.random((n, 2)).cumsum(axis=0) / n * 2,
}


class Own(nn.Space):
    calls = 0

    def __init__(self, name):
        self.name = name

    def distance(self, a, b):
        Own.calls += 1
        return DISTANCES[self.name](a, b)


class Batched(Own):
    def distances(self, point, others):
        return np.array([DISTANCES[self.name](point, other) for other in others])


def scanned(points, distance, k, held):
    return [sorted(held(n), key=lambda i: distance(x, points[i]))[:k] for n, x in enumerate(points)]


@pytest.mark.parametrize("name", DISTANCES)
@given(
    seed=st.integers(0, 2**32),
    stream=st.sampled_from(list(STREAMS)),
    k=st.sampled_from([1, 3, 70]),
    window=st.sampled_from([None, None, 5, 60]),
    kind=st.sampled_from([Own, Batched]),
)
def test_against_a_scan(name, seed, stream, k, window, kind):
    count = 70 if name == "rational" else 150
    points = (STREAMS[stream](np.random.default_rng(seed), count) @ (1, 1j)).tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vantage, "_BATCHED_LEAF", 20)
        learner, found = nn.KNN(k, window).start(kind(name)), []
    for point in points:
        found.append(learner.neighbors(point))
        learner.learn(point, 0)
    held = lambda n: range(max(n - (window or n), 0), n)  # noqa: E731
    assert found == scanned(points, DISTANCES[name], k, held)


@pytest.mark.parametrize("stream", STREAMS)
@pytest.mark.parametrize(
    "learner", [nn.KNN(), nn.KNN(window=300), nn.KNN(reservoir=200), nn.KNN(window="9*sqrt")]
)
def test_a_long_stream_takes_few_distances(stream, learner):
    z = STREAMS[stream](np.random.default_rng(0), 9000) @ (1, 1j)
    Own.calls = 0
    trace = nn.replay(z.tolist(), z.real > 0.5, learner, space=Own("plain"))
    assert Own.calls < 150 * len(z)
    for row in range(1, len(z), 7):
        held = np.flatnonzero(trace.expires[:row] > row)
        assert (
            trace.neighbor[row]
            == held[np.hypot(*np.c_[(d := z[held] - z[row]).real, d.imag].T).argmin()]
        )


def test_a_declared_rounding_needs_no_luck(monkeypatch):
    monkeypatch.setattr(vantage.Ruler, "breached", lambda self, excess: None)
    monkeypatch.setattr(Own, "rounding", 1)
    points = (np.random.default_rng(0).random((400, 2)) @ (3, 3j)).tolist()
    expected = scanned(points, DISTANCES["rounded down"], 1, range)
    trace = nn.replay(points, [0] * 400, space=Own("rounded down"))
    assert trace.neighbor[1:].tolist() == [rows[0] for rows in expected[1:]]


def test_forgetting_and_copying():
    points = (np.random.default_rng(0).random((300, 2)) @ (1, 1j)).tolist()
    learner = nn.KNN().start(Own("plain"))
    learner.learn_many(points, range(300))
    for _ in range(280):
        row = learner.predict(0.5j)
        assert abs(points[row] - 0.5j) == min(abs(x - 0.5j) for x in points)
        learner.forget(row)
        points[row] = 99
    assert pickle.loads(pickle.dumps(learner)).neighbors(1j, 5) == learner.neighbors(1j, 5)


class Lengths(nn.Space):
    def distance(self, a, b):
        return abs(len(a) - len(b))


def test_replay_takes_any_objects_with_delays_and_horizons(tmp_path):
    words = ["a", "abcd", "ab", "abcde", "b", "xyzzy"]
    labels = ["short", "long"] * 3
    for options in ({}, {"delay": 1}, {"horizon": 2}):
        trace = nn.replay(words, labels, space=Lengths(), **options)
        twin = nn.replay(list(map(len, words)), labels, **options)
        assert (trace.neighbor == twin.neighbor).all() and (trace.distance == twin.distance).all()
    nn.save(trace, tmp_path / "run")
    assert nn.load(tmp_path / "run").trace.points.tolist() == words[:4]
    assert nn.replay([[1], [1, 2], [3]], [0, 1, 0], space=Lengths()).neighbor[2] == 0


class Broken(Lengths):
    def __init__(self, value):
        self.value = value

    def distance(self, a, b):
        return self.value


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"space": Lengths}, "instance"),
        ({"space": Lengths(), "metric": "manhattan"}, "its own distance"),
        ({"space": Lengths(), "scale": "standard"}, "needs coordinates"),
        ({"space": Lengths(), "y": [0]}, "one label for each"),
        ({"space": Lengths(), "X": "abc"}, "list or an array"),
        ({"space": Broken(math.nan)}, "not nan"),
        ({"space": type("S", (Lengths,), {"rounding": "0.1"})()}, "rounding is a number"),
        ({"space": Broken(None)}, "must be a number"),
        ({"space": nn.Torus(2), "X": [0.1, 0.2, 0.3]}, "Set its `dim`"),
    ],
)
def test_bad_input(options, words):
    with pytest.raises(nn.InputError, match=words):
        nn.replay(**{"X": ["a", "b", "c"], "y": [0, 1, 0]} | options)
