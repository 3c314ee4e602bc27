"""A started learner under threads, changed points, named features, copies and long streams."""

import pickle
import tracemalloc
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from fractions import Fraction

import numpy as np
import oracle
import pandas as pd
import pytest

import online_nn as nn
from online_nn.processes import IID

X = np.random.default_rng(0).random((4000, 2))
Y = (X * 7).astype(int).sum(axis=1) % 2
LEARNERS = [nn.KNN(), nn.KNN(k=5, weights="distance"), nn.Capped(), nn.ThresholdERM()]


class Arrays(nn.Space):
    def distance(self, a, b):
        return abs(a[0] - b[0])

    def sample(self, rng, count):
        return list(rng.random((count, 1)))


def trained(rule, rows=2000):
    learner = rule.start(nn.Cube(2))
    for x, y in zip(X[:rows], Y[:rows].tolist(), strict=True):
        learner.learn(x, y)
    return learner


@pytest.mark.parametrize("rule", LEARNERS)
def test_threads_get_the_serial_answers(rule):
    learner, queries = trained(rule), np.random.default_rng(1).random((8000, 2))
    serial = list(map(learner.predict, queries))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(learner.predict, queries)) == serial


def test_threads_that_also_learn_lose_no_row():
    learner = nn.KNN().start(dim=2)

    def work(row):
        learner.learn(X[row], row)
        return learner.predict(X[row]), learner.predict_proba(X[row]), learner.neighbors(X[row])[0]

    with ThreadPoolExecutor(4) as pool:
        labels, shares, rows = zip(*pool.map(work, range(len(X))), strict=True)
    assert list(labels) == sorted(rows) == list(range(len(X)))
    assert list(shares) == [{row: 1} for row in labels]


@pytest.mark.parametrize("rule", [nn.KNN(), nn.KNN(k=1, window=5), nn.Capped()])
@pytest.mark.parametrize("kind", [list, np.array])
def test_a_point_that_is_changed_in_place(rule, kind):
    learner, point = rule.start(Arrays()), kind([0.0])
    learner.learn(point, "low")
    point[0] = 1.0
    learner.learn(point, "high")
    point[0] = 0.1
    assert learner.predict(point) == "low"
    point[0] = 0.9
    assert learner.predict(point) == "high"


def test_a_process_that_changes_an_earlier_point_in_place():
    def walk(past, rng, limit):
        point = past.point(-1) if past.round else np.zeros(1)
        point += 1
        return point

    trace = nn.simulate(walk, lambda x: x[0] > 2, steps=3, space=Arrays())
    assert [x[0] for x in trace.points] == [1, 2, 3, 4]
    assert trace.neighbor.tolist() == [-1, 0, 1, 2]


@pytest.mark.parametrize("rule", LEARNERS)
def test_named_features_are_read_by_name(rule):
    learner = rule.start(nn.Cube(2))
    learner.learn(pd.Series({"a": 0.0, "b": 1.0}), 0)
    learner.learn(pd.Series({"b": 0.0, "a": 1.0}), 1)
    assert learner.predict(pd.Series({"b": 0.0, "a": 1.0})) == learner.predict((1.0, 0.0)) == 1
    assert learner.predict(namedtuple("Row", "b a")(1.0, 0.0)) == 0
    with pytest.raises(nn.InputError, match="'c'"):
        learner.predict(pd.Series({"a": 0.0, "c": 1.0}))


def test_slices_of_a_series_and_named_weights():
    series, learner = pd.Series([0.0, 1.0, 5.0, 9.0]), nn.KNN().start(dim=2)
    learner.learn(series[:2], "early")
    learner.learn(series[2:], "late")
    assert learner.predict(series[1:3]) == "early"
    weights = pd.Series({"b": 0, "a": 1})
    trace = nn.replay(pd.DataFrame(X[:50], columns=["a", "b"]), Y[:50], weights=weights)
    assert np.array_equal(trace.neighbor, nn.replay(X[:50, 0], Y[:50]).neighbor)


MEMORIES = [{}, {"window": 70}, {"reservoir": 70}, {"keep": "mistakes"}]


@pytest.mark.parametrize("memory", MEMORIES, ids=str)
@pytest.mark.parametrize("copy", [deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_copy_continues_as_the_original_does(memory, copy):
    points = [(Fraction(n * 37 % 101, 101), 0.5) if n % 3 else tuple(X[n]) for n in range(600)]
    original = nn.KNN(k=3, **memory).start(dim=2)
    for x, y in zip(points[:300], Y.tolist(), strict=False):
        original.learn(x, str(y))
    other = copy(original)
    for x, y in zip(points[300:], Y.tolist(), strict=False):
        assert (other.predict(x), other.neighbors(x)) == (
            original.predict(x),
            original.neighbors(x),
        )
        original.learn(x, str(y))
        other.learn(x, str(y))
    assert other.size == original.size


@pytest.mark.parametrize("space", [nn.Cube(1), Arrays()])
def test_what_is_forgotten_is_gone(space):
    learner = nn.KNN(window=10).start(space)
    learner.learn((0.123456789,), "secret")
    sizes = []
    for start in (0, 30_000):
        tracemalloc.start()
        for n in range(start, start + 30_000):
            learner.learn((float(n),), f"label {n}")
            if n == 20:
                content = pickle.dumps(learner)
                assert b"secret" not in content and np.float64(0.123456789).tobytes() not in content
        sizes.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
    assert sizes[1] < 1.5e6  # Keeping the labels takes 6 MB.
    assert len(pickle.dumps(learner)) < 20_000
    assert learner.predict((0.0,)) == "label 59990"


@pytest.mark.parametrize("process", [IID(), IID(atoms=0.5), nn.processes.Smoothed(0.25)], ids=str)
@pytest.mark.parametrize("rule", [nn.KNN(**memory) for memory in MEMORIES], ids=str)
def test_the_recorded_expiries_are_the_memory_that_was_searched(process, rule):
    trace = nn.simulate(process, nn.Ball(), rule, steps=2500)
    for row in range(1, len(trace), 97):
        held = np.flatnonzero(trace.expires[:row] > row).tolist()
        point = oracle.exactly(trace.point(row))
        keys = [oracle.key(point, oracle.exactly(trace.point(r)), "euclidean") for r in held]
        assert (trace.neighbor[row], trace.memory[row]) == (held[keys.index(min(keys))], len(held))


def test_a_reservoir_is_a_uniform_sample():
    runs = (nn.replay(X[:40], Y[:40], nn.KNN(reservoir=8), seed=seed) for seed in range(1500))
    held = np.array([trace.expires > 40 for trace in runs])
    assert (held.sum(axis=1) == 8).all()
    assert np.abs(held.mean(axis=0) - 0.2).max() < 0.04
    assert abs((held[:, 0] & held[:, 1]).mean() - 8 * 7 / (40 * 39)) < 0.015


@pytest.mark.parametrize(
    ("learner", "dim", "steps", "most"),
    [(nn.KNN(reservoir=2_000_000), 1, 1000, 10e6), (nn.KNN(), 20_000, 50, 400e6)],
)
def test_memory_is_in_proportion_to_the_rounds(learner, dim, steps, most):
    nn.simulate(IID(), nn.Threshold(), learner, steps=9, space=nn.Cube(2))  # To load the kernels.
    tracemalloc.start()
    nn.simulate(IID(), nn.Threshold(), learner, steps=steps, space=nn.Cube(dim))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < most


class Plain:
    def __init__(self, value):
        self.values = [value]

    def __getitem__(self, at):
        return self.values[at]


@pytest.mark.parametrize("rule", [nn.KNN(), nn.Capped()])
def test_a_plain_object_that_is_changed_in_place(rule):
    learner, point = rule.start(Arrays()), Plain(0)
    learner.learn(point, "low")
    point.values[0] = 10
    learner.learn(point, "high")
    assert (learner.predict(Plain(9)), learner.predict(point)) == ("high", "high")
    point.values[0] = 1
    assert learner.predict(point) == "low"


def test_objects_that_are_known_by_identity_stay_themselves():
    places = {Plain(0): place for place in range(3)}

    class Graph(nn.Space):
        def distance(self, a, b):
            return abs(places[a] - places[b])

    learner, (first, second, third) = nn.KNN().start(Graph()), places
    learner.learn(first, "far")
    learner.learn(second, "near")
    assert learner.predict(third) == "near"


def test_asking_fixes_no_names():
    learner = trained(nn.KNN(), 50)
    learner.predict(pd.Series({"b": 0.0, "a": 1.0}))
    assert learner.feature_names == []
