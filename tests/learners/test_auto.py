"""`auto` against its definition, built from fixed learners; and one round at a time."""

import json
import math
import pickle

import numpy as np
import pytest

import online_nn as nn
from online_nn.learners.auto import KS, WINDOWS
from online_nn.processes import IID, Smoothed

AUTO = nn.KNN(k="auto", window="auto")


def drifting(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 40, (rows, 2)) / 40
    return x, (x[:, 0] > 0.5) ^ (np.arange(rows) // 150 % 2 == 1) ^ (rng.random(rows) < 0.1)


def followed(x, y, learner, **options):
    """Each round's prediction, k and window, from a replay of every candidate."""
    windows = {None: math.inf} | WINDOWS if learner.window == "auto" else {learner.window: math.inf}
    candidates = [
        (k, window)
        for window, most in windows.items()
        for k in (KS if learner.k == "auto" else [learner.k])
        if learner.k != "auto" or k <= min(most, window or math.inf)
    ]
    traces = [nn.replay(x, y, learner.replace(k=k, window=w), **options) for k, w in candidates]
    said, losses = (np.array([getattr(t, a) for t in traces]).T for a in ("prediction", "loss"))
    kept = 1 - 1 / np.array([math.inf, 4096, 512, 64, 8])
    scores, leaders_scores = np.zeros((5, len(candidates))), np.zeros(5)
    leaders, told, lateness = {}, 0, traces[0].lateness
    for row in range(traces[0].first, len(y)):
        while told < lateness.known_before(np.array(row)):
            if (due := int(lateness.rows_of(np.array(told)))) in leaders:
                scores = scores * kept[:, None] + losses[due]
                leaders_scores = leaders_scores * kept[1] + losses[due][leaders[due]]
            told += 1
        leaders[row] = scores.argmin(axis=1)
        chosen = leaders[row][leaders_scores.argmin()]
        yield said[row, chosen], *candidates[chosen]


TIMES = np.arange(700)
LATE = {"time": TIMES, "label_time": TIMES + np.random.default_rng(1).integers(0, 30, 700)}


@pytest.mark.parametrize("options", [{}, {"delay": 7}, LATE], ids=["at once", "delay", "clock"])
@pytest.mark.parametrize(
    "learner",
    [AUTO, nn.KNN("auto", 50), nn.KNN(3, "auto"), AUTO.replace(task="regression")],
    ids=str,
)
def test_it_follows_the_leader(learner, options):
    x, y = drifting(700)
    trace = nn.replay(x, y * 1.0, learner, **options)
    said, ks, windows = zip(*followed(x, y * 1.0, learner, **options), strict=True)
    assert trace.prediction[trace.first :].tolist() == list(said)
    if learner.k == "auto":
        assert trace.log["k"][trace.first :].tolist() == list(ks)
    if learner.window == "auto":
        assert trace.log["window"][trace.first :].tolist() == [w or math.inf for w in windows]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_a_started_one_agrees_and_survives_saving(weights, tmp_path):
    x, y = drifting(600)
    rule = AUTO.replace(weights=weights)
    learner, said = rule.start(dim=2), []
    learner.learn_many(x[:200], y[:200])
    for row in range(200, 600):
        if row == 300:
            learner.save(tmp_path / "auto")
            learner = nn.load_learner(tmp_path / "auto")
        if row == 400:
            learner = pickle.loads(pickle.dumps(learner))
        said.append(learner.predict(x[row]))
        learner.learn(x[row], y[row])
    assert said == nn.replay(x, y, rule).prediction[200:].tolist()
    assert learner.predict_many(x[:50]).tolist() == [learner.predict(point) for point in x[:50]]


@pytest.mark.parametrize("process", [IID(), Smoothed(sigma=0.2)], ids=["iid", "smoothed"])
def test_a_simulation_agrees_with_the_replay_of_its_points(process):
    trace = nn.simulate(process, nn.Threshold(noise=0.2), AUTO, steps=400)
    assert (
        trace.prediction.tolist() == nn.replay(trace.points, trace.label, AUTO).prediction.tolist()
    )
    assert nn.verdict(process, nn.Threshold(), AUTO).status == "unknown"


def test_drift_is_pointed_out_and_then_mended(cli, tmp_path):
    x = np.random.default_rng(0).random((9000, 1))
    y = (x[:, 0] > 0.5) ^ (np.arange(9000) // 3000 == 1)
    np.savez(file := tmp_path / "drift.npz", X=x, y=y)
    said = " ".join(cli("replay", file).stdout.split())
    assert "Stale rows" in said and "Try --set learner.k=auto --set learner.window=auto" in said
    summary = json.loads(cli("replay", file, "--k=auto", "--window=auto", "--json").stdout)
    assert summary["mistake_rate"] < 0.02 and sum(c["rounds"] for c in summary["chosen"]) == 8999
    assert "Try" not in cli("replay", file, "--window=auto").stdout
