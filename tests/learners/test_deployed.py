"""A started k-NN as a service uses it: saved, loaded, made to forget, and asked in bulk."""

import io
import pickle
from fractions import Fraction
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest

import online_nn as nn

RNG = np.random.default_rng(0)
X = RNG.integers(12, size=(400, 2)) / 4
Y = np.where(X.sum(axis=1) + RNG.normal(0, 0.5, 400) > 3, "high", "low").tolist()
LEARNERS = [
    nn.KNN(),
    nn.KNN(k="sqrt", weights="distance"),
    nn.KNN(k=3, window=17),
    nn.KNN(reservoir=11),
    nn.KNN(keep="mistakes"),
    nn.KNN(k=5, costs=[[0, 1], [3, 0]], classes=["low", "high"]),
]


def play(learner, rows):
    answers = []
    for row in rows:
        answers.append((learner.predict(X[row]), learner.neighbor, learner.size))
        learner.learn(X[row], Y[row])
    return answers


@pytest.mark.parametrize("rule", LEARNERS, ids=repr)
@pytest.mark.parametrize("saved_at", [0, 1, 150])
def test_a_saved_learner_goes_on_as_the_original(tmp_path, rule, saved_at):
    learner = rule.start(nn.Cube(2, "manhattan", [1, "1/3"]), seed=5)
    play(learner, range(saved_at))
    learner.save(tmp_path / "saved")
    rest = list(range(saved_at, 400)) * 5  # Past all that the memory had planned.
    assert play(nn.load_learner(tmp_path / "saved"), rest) == play(learner, rest)


def test_exact_points_and_odd_labels_are_saved(tmp_path):
    learner, tiny = nn.KNN().start(), Fraction(1, 10**40)
    for i, label in enumerate([("a", 1), 1, "1", 2.5, 10**30]):
        learner.learn(Fraction(1, 3) + i * tiny, label)
    learner.save(tmp_path / "saved")
    query = Fraction(1, 3) + 9 * tiny
    assert nn.load_learner(tmp_path / "saved").nearest(query, 5) == learner.nearest(query, 5)


def test_a_space_of_ones_own(tmp_path):
    class Words(nn.Space):
        def distance(self, a, b):
            return abs(len(a) - len(b))

    learner = nn.KNN().start(Words())
    learner.learn_many(["a", "long word"], [0, 1])
    learner.save(tmp_path / "saved")
    with pytest.raises(nn.InputError, match=r"Words\. Pass it as `space`"):
        nn.load_learner(tmp_path / "saved")
    assert nn.load_learner(tmp_path / "saved", Words()).nearest("lengthy") == [(1, 2, 1)]


def test_a_forgotten_row_leaves_no_trace(tmp_path):
    learner = nn.KNN().start(dim=2)
    learner.learn_many([(0, 0), (0.123456, 0.654321), (1, 1)], ["a", "secret", "b"])
    learner.forget(1)
    assert learner.nearest((0.1, 0.6), 3) == [
        (0, pytest.approx(0.37**0.5), "a"),
        (2, pytest.approx(0.97**0.5), "b"),
    ]
    learner.save(tmp_path / "saved")
    for content in (tmp_path / "saved").read_bytes(), pickle.dumps(learner):
        assert b"secret" not in content and np.float64(0.123456).tobytes() not in content
    with pytest.raises(nn.InputError, match="row must be"):
        learner.forget(3)


@pytest.mark.parametrize("rule", LEARNERS, ids=repr)
def test_many_rows_at_once_are_as_one_at_a_time(rule):
    single, bulk = rule.start(dim=2), rule.start(dim=2)
    for start, stop in (0, 3), (3, 200), (200, 300):
        play(single, range(start, stop))
        bulk.learn_many(X[start:stop], Y[start:stop])
        assert bulk.predict_many(X[300:]).tolist() == [single.predict(x) for x in X[300:]]


def test_any_damage_is_refused(tmp_path):
    learner, path = nn.KNN(window=5).start(dim=2), tmp_path / "saved"
    play(learner, range(9))
    learner.save(path)
    whole = path.read_bytes()
    for at in range(0, len(whole), 97):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            path.write_bytes(damaged)
            with pytest.raises(nn.InputError, match="damaged"):
                nn.load_learner(path)


def test_opening_runs_no_code(tmp_path):
    class Planted:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    archive = io.BytesIO()
    np.savez(archive, notes=np.array([Planted()]))
    (tmp_path / "saved").write_bytes(archive.getvalue() + sha256(archive.getvalue()).digest())
    with pytest.raises(nn.InputError, match="no saved learner"):
        nn.load_learner(tmp_path / "saved")
    assert not (tmp_path / "ran").exists()


def test_what_could_not_be_loaded_is_not_saved(tmp_path):
    class Own(nn.Memory):
        def evict(self, row, neighbor, mistake):
            return []

    with pytest.raises(nn.InputError, match="Register it"):
        nn.KNN(memory=Own()).start().save(tmp_path / "saved")
    assert not list(tmp_path.iterdir())


def test_refused_rows_leave_no_names_behind():
    learner = nn.KNN().start(dim=2)
    with pytest.raises(nn.InputError, match="one label for each"):
        learner.learn_many(pd.DataFrame(X[:3], columns=["a", "b"]), Y[:2])
    learner.learn_many(pd.DataFrame(X[:3], columns=["c", "d"]), iter(Y[:3]))
    assert learner.predict_many(iter(X[:3])).tolist() == Y[:3]
