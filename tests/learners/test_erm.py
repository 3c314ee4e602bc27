"""The risk minimizers against brute force, and against their bounds."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

import online_nn as nn
from online_nn.learners import FiniteERM, RectangleERM, ThresholdERM
from online_nn.processes import IID, Adversary, Points
from online_nn.theory.pac import mistake_bound, risk_bound


@pytest.mark.parametrize("seed", range(4))
def test_threshold_has_the_fewest_errors_under_noise_and_repeats(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(40, size=200) / 40
    y = ((x >= 0.4) ^ (rng.random(200) < 0.3)).astype(int)
    learner = ThresholdERM().start(nn.Cube())
    for n in range(1, 201):
        learner.learn(x[n - 1], y[n - 1])
        options = [math.inf, *sorted(set(x[:n]), reverse=True)]
        assert learner.c == min(options, key=lambda c: ((x[:n] >= c) != y[:n]).sum())


def test_threshold_takes_sorted_rows():
    x = np.arange(5000.0)[:, None]
    assert nn.replay(x, x[:, 0] >= 100, ThresholdERM()).mistakes == 1


def test_rectangle_is_the_box_around_the_ones():
    rng = np.random.default_rng(0)
    X = rng.random((300, 2))
    y = np.where((abs(X - 0.5) < 0.3).all(axis=1) ^ (rng.random(300) < 0.02), "in", "out")
    trace = nn.replay(X, y, RectangleERM(classes=["out", "in"]))
    for n in range(1, 300):
        ones = X[:n][y[:n] == "in"]
        inside = (ones.min(0, initial=2) <= X[n]) & (X[n] <= ones.max(0, initial=-1))
        assert trace.prediction[n] == ("in" if inside.all() else "out")


def test_finite_plays_the_first_best_hypothesis():
    cuts = np.array([0.1, 0.45, 0.55, 0.9])
    learner = FiniteERM([nn.Threshold(0.1), {"kind": "threshold", "c": 0.45}, *map(cut, cuts[2:])])
    trace = nn.simulate(IID(), nn.Threshold(noise=0.3), learner, steps=300)
    says = trace.points >= cuts
    best = (says != trace.label[:, None]).cumsum(axis=0).argmin(axis=1)
    assert (trace.prediction[1:] == says[np.arange(1, 301), best[:-1]]).all()


def cut(c):
    return lambda x: int(x[0] >= c)


@pytest.mark.parametrize("learner", [ThresholdERM(), RectangleERM()])
def test_points_closer_than_floats_are_told_apart(learner):
    step = Fraction(1, 10**40)
    points = Points([1, *(Fraction(1, 2) + i * step for i in (5, 6, 4, 4, -1, 0))])
    trace = nn.simulate(points, nn.Threshold(), learner, steps=6)
    assert trace.prediction[1:].tolist() == [0, 1, 0, 1, 0, 0]
    assert nn.simulate(Adversary(), nn.Threshold(), learner, steps=300).mistakes == 300


def test_a_finite_class_outlasts_the_adversary():
    mistakes = nn.simulate(Adversary(), nn.Threshold(0.8), FiniteERM(), steps=30).mistakes
    assert 0 < mistakes <= mistake_bound(FiniteERM(), 30) == 10


def test_the_thresholds_bounds_are_nearly_tight():
    learner, rng, risks = ThresholdERM(), np.random.default_rng(0), []
    for _ in range(600):
        player = learner.start(nn.Cube())
        for x in rng.random(30).tolist():
            player.learn(x, 1)
        risks.append(player.c)
    assert np.mean(np.array(risks) > risk_bound(learner, 30, 0.3)) == pytest.approx(0.29, abs=0.06)
    assert mistake_bound(learner, 100) == pytest.approx(sum(1 / n for n in range(2, 102)))


def test_the_rectangle_meets_its_mistake_bound():
    def box(x):
        return int(all(0.1 <= c <= 0.9 for c in x))

    runs = (
        nn.simulate(IID(), box, RectangleERM(), steps=300, trial=t, space=nn.Cube(2)).mistakes
        for t in range(30)
    )
    assert 0.6 < np.mean(list(runs)) / mistake_bound(RectangleERM(), 300, dim=2) <= 1


@pytest.mark.parametrize("learner", [ThresholdERM(), FiniteERM()])
def test_under_noise_the_excess_is_within_the_agnostic_bound(learner):
    trace = nn.simulate(IID(), nn.Threshold(noise=0.2), learner, steps=2000)
    assert trace.excess[1000:].mean() <= risk_bound(learner, 1000, realizable=False) < 0.2


def test_hypotheses_survive_saving_and_pickling(tmp_path):
    learner = FiniteERM([nn.Ball(radius=0.1), nn.Ball(radius=0.3)])
    trace = nn.simulate(IID(), nn.Ball(), learner, steps=50)
    nn.save(trace, tmp_path / "run")
    again = nn.Scenario.open(tmp_path / "run")
    assert again.learner == learner == pickle.loads(pickle.dumps(learner))
    assert (again.trace().prediction == trace.prediction).all()


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: nn.replay([[0], [1]], ["a", "b"], ThresholdERM()), "Set its `classes`"),
        (lambda: ThresholdERM(classes=[1, 1]), "two different labels"),
        (lambda: RectangleERM().start(nn.Ultrametric()), "needs coordinates"),
        (lambda: FiniteERM([{"kind": "treshold"}]), "threshold"),
        (lambda: FiniteERM([0.5]), "A target is"),
        (lambda: nn.simulate(IID(), nn.Linear(), ThresholdERM(), steps=5), "real-valued"),
        (lambda: risk_bound(nn.KNN(), 10), "PAC bounds are for"),
        (lambda: risk_bound(RectangleERM(), 10, realizable=False), "no bound"),
    ],
)
def test_refusals(attempt, words):
    with pytest.raises(nn.InputError, match=words):
        attempt()
