"""Answer if close, else ask."""

import json
from fractions import Fraction

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

import online_nn as nn
from online_nn import viz
from online_nn.processes import IID, Smoothed
from online_nn.results.tally import Digest


def by_brute_force(x, y, radius, metric="euclidean", window=None, delay=0, k=1):
    """Each row's answer, or None where it asks."""
    points, answers = [oracle.exactly(point) for point in x], []
    limit = radius**2 if metric == "euclidean" else radius
    for row, point in enumerate(points):
        now = max(row - delay, 0)
        held = [i for i in range(max(now - (window or now), 0), now) if answers[i] is None]
        ranked = sorted((oracle.key(point, points[i], metric), i) for i in held)
        near = ranked and ranked[0][0] <= limit
        answers.append(oracle.vote([y[i] for _, i in ranked[:k]]) if near else None)
    return answers


def answers_of(trace):
    said = zip(trace.prediction.tolist(), trace.asked, strict=True)
    return [None if asked else label for label, asked in said][trace.first :]


@given(
    st.lists(st.tuples(*[st.integers(0, 12)] * 3), min_size=6, max_size=150),
    st.sampled_from([0, 1, 2, Fraction(5, 2), 5]),
    st.sampled_from(["euclidean", "manhattan", "chebyshev", "hamming"]),
    st.sampled_from([None, 9]),
    st.sampled_from([0, 0, 3]),
    st.sampled_from([1, 3]),
)
def test_it_equals_brute_force(rows, radius, metric, window, delay, k):
    x, y = np.array(rows, float)[:, :2], [row[2] % 3 for row in rows]
    trace = nn.replay(x, y, nn.KNN(k, window, ask_beyond=radius), metric=metric, delay=delay)
    expected = by_brute_force(x.tolist(), y, radius, metric, window, delay, k)
    assert answers_of(trace) == expected[trace.first :]


@pytest.mark.parametrize("order", [np.asarray, np.sort], ids=["shuffled", "sorted"])
def test_blocks_agree_with_single_rounds(order):
    x = order(np.random.default_rng(0).random(3000))
    y, rule = (x * 50).astype(int) % 2, nn.KNN(ask_beyond=0.002)
    learner, said = rule.start(), []
    for point, label in zip(x, y, strict=True):
        said.append(learner.predict(point))
        learner.learn(point, label)
    assert answers_of(nn.replay(x, y, rule)) == said[1:] and learner.size == said.count(None)


def test_several_radii_give_the_curve(cli, tmp_path):
    x = np.random.default_rng(0).random((300, 2))
    y = (x.sum(axis=1) > 1).astype(int)
    np.savez(file := tmp_path / "rows.npz", X=x, y=y)
    run = cli("replay", file, "--ask-beyond=0.05,0.2", "--json", "--out", tmp_path / "run")
    summary = json.loads(run.stdout)
    assert summary["ask_curve"] == nn.ask_curve(x, y, [0.05, 0.2])
    for point, radius in zip(summary["ask_curve"], ("0.05", "0.2"), strict=True):
        said = by_brute_force(x.tolist(), y, Fraction(radius))
        wrong = sum(answer not in (None, label) for answer, label in zip(said, y, strict=True))
        assert (point["asked"], point["wrong"]) == (said.count(None) - 1, wrong)
    first = summary["ask_curve"][0]
    assert (summary["asked"], summary["mistakes"]) == ([first["asked"]], [first["wrong"]])
    assert "baselines" not in summary
    drawn = viz.plot(tmp_path / "run").axes[0].lines[0].get_xydata()
    assert drawn[0].tolist() == [first["asked"] / 299, first["wrong"] / first["answered"]]
    assert "one k" in cli("replay", file, "--ask-beyond=0.1", "--k=1,3").stderr


@pytest.mark.parametrize("process", [IID(), Smoothed(sigma=0.1)], ids=["iid", "smoothed"])
def test_what_the_margin_guarantees(process):
    def summary(target, radius):
        learner = nn.KNN(ask_beyond=radius)
        return nn.run_trials(nn.Scenario(process, target, learner, steps=2000, trials=5))

    apart = summary(nn.Separated(gap=0.1), 0.09)
    assert (apart["verdict"], apart["mistakes"]) == ("consistent", [0] * 5)
    assert summary(nn.Separated(gap=0.1), 0.3)["verdict"] == "unknown"
    assert summary(nn.Separated(gap=0.1, noise=0.1), 0.09)["verdict"] == "unknown"
    touching = summary(nn.Threshold(), 0.02)
    assert [one["quantity"] for one in touching["predicted"]] == ["late_rate", "asked"]
    assert all(0 < one["measured"] <= one["value"] for one in touching["predicted"])
    trace = nn.simulate(process, nn.Threshold(), nn.KNN(ask_beyond=0.02), steps=2000)
    assert abs(trace.points[trace.mistake] - 0.5).max() <= 0.02


def test_asking_less_is_not_taken_for_drift():
    rng = np.random.default_rng(0)
    trace = nn.replay(rng.random((6000, 2)), rng.random(6000) < 0.5, nn.KNN(ask_beyond=0.02))
    details = Digest.of(trace).details
    assert all(0.4 < one["means"]["loss"] < 0.6 for one in details["stretches"])
    assert details["changes"] is None
