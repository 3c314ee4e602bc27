"""Inputs that have hurt users of other nearest-neighbor tools."""

import numpy as np
import pytest

import online_nn as nn


def last_round(points, labels, learner=None):
    """The last round's prediction and neighbor, which a block and single rounds must agree on."""
    learner, x = learner or nn.KNN(), np.array(points, float).reshape(len(points), -1)
    trace, running = nn.replay(x, labels, learner), learner.start(dim=x.shape[1])
    for point, label in zip(x[:-1], labels, strict=False):
        running.learn(point, label)
    assert (running.predict(x[-1]), running.neighbor) == (trace.prediction[-1], trace.neighbor[-1])
    return trace


@pytest.mark.parametrize("dim", [1, 2])
def test_two_alternating_points_make_one_mistake(dim):
    x = np.tile([[0.2] * dim, [0.7] * dim], (100_000, 1))
    trace = nn.replay(x, np.tile(["a", "b"], 100_000))
    assert trace.mistakes == 1
    assert trace.hits[:3].tolist() == [100_000, 99_999, 0]


@pytest.mark.parametrize("dim", [1, 2])
def test_sorted_rows_follow_their_predecessors(dim):
    x = np.repeat(np.arange(10.0**6)[:, None], dim, axis=1)
    assert np.array_equal(nn.replay(x, np.zeros(len(x), int)).neighbor, x[:, 0] - 1)


def test_sorted_rows_one_round_at_a_time():
    x = np.repeat(np.arange(10.0**6)[:, None], 2, axis=1)

    def diagonal(past, rng, limit):
        rows = x[past.round : past.round + limit]
        return nn.Tape(rows, np.ones(len(rows), int))

    trace = nn.simulate(diagonal, nn.Constant(), steps=len(x) - 1, space=nn.Cube(2))
    assert np.array_equal(trace.neighbor, x[:, 0] - 1)


@pytest.mark.parametrize("dim", [1, 2, 100])
@pytest.mark.parametrize(
    ("points", "neighbor", "distance"),
    [
        ([-1, 1, 0], 0, 1),
        ([1.7e9, 1.7e9 + 3, 1.7e9 + 2], 1, 1),
        ([2.0**-540, 2.0**-600, 0], 1, 2.0**-600),
        ([3e200, 1e200, 0], 1, 1e200),
    ],
)
def test_ties_and_extreme_scales(points, neighbor, distance, dim):
    trace = last_round(
        np.pad(np.array(points, float)[:, None], ((0, 0), (0, dim - 1))), ["A", "B", "C"]
    )
    assert (trace.prediction[-1], trace.distance[-1]) == ("AB"[neighbor], distance)


def test_distances_neither_underflow_nor_overflow():
    for unit in (1e-200, 1e200):
        trace = nn.replay([[0, 0], [3 * unit, 4 * unit]], [0, 1])
        assert trace.distance[1] == pytest.approx(5 * unit, rel=1e-15, abs=0)


def test_a_vote_tie_goes_to_the_nearest():
    assert last_round([0, 3, 1], ["z", "a", "a"], nn.KNN(2)).prediction[-1] == "z"


@pytest.mark.parametrize(("x", "mean"), [(0, 10), (1, 12)])
def test_weighted_regression(x, mean):
    learner = nn.KNN(2, weights="distance", task="regression")
    assert last_round([0, 5, x], [10, 20, 0], learner).prediction[-1] == mean


def test_all_vote_when_there_are_fewer_than_k():
    assert last_round([0, 5, 1], [10, 20, 0], nn.KNN(5, task="regression")).prediction[-1] == 15
    assert last_round([0, 5, 6, 1], list("abbb"), nn.KNN(5)).prediction[-1] == "b"


def test_on_a_grid_the_k_nearest_are_a_prefix_of_the_next():
    learner = nn.KNN().start(dim=2)
    for point in np.ndindex(12, 12):
        learner.learn(point, 0)
    ranked = sorted(range(144), key=lambda row: ((row // 12 - 5) ** 2 + (row % 12 - 6) ** 2, row))
    for k in range(1, 145):
        assert learner.neighbors((5, 6), k) == ranked[:k]


def test_a_window_over_a_cycle_stays_small():
    learner = nn.KNN(2, window=2).start(dim=1)
    for row in range(30_000):
        x = float(row % 3 * 10)
        assert sorted(learner.neighbors(x)) == list(range(max(row - 2, 0), row))
        learner.learn(x, 0)
    assert len(learner.index.store.x) < 10_000


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_coordinate_is_named(bad):
    with pytest.raises(nn.InputError, match="ow 1"):
        nn.replay([[0, 0], [0, bad]], [0, 1])
    with pytest.raises(nn.InputError, match=str(bad)):
        nn.KNN().start(dim=2).learn((0.0, bad), 1)
    with pytest.raises(nn.InputError, match=str(bad)):
        nn.simulate(lambda past, rng, limit: np.full((9, 1), bad), nn.Threshold(), steps=5)


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize(
    "pair",
    [("dry", "rain"), (-1, 7), (4, 4), (True, False), (0.5, 2.5), (1, "1"), (2**62, 2**62 + 1)],
)
def test_labels_come_back_as_given(pair, k):
    labels = list(pair) * 10
    trace = last_round([0, 1] * 10, labels, nn.KNN(k))
    for column in (trace.label, trace.prediction):
        assert [(y, type(y)) for y in column[-4:].tolist()] == [(y, type(y)) for y in labels[-4:]]
