"""Choosing k and a window on a stream."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.signal import lfilter

import online_nn as nn
from online_nn.cli.run import replay
from online_nn.results.choice import choose, searches
from online_nn.results.tally import Digest
from online_nn.theory.batch_means import change, level


def drifting(rows=2001, period=400):
    """A noisy threshold whose labels swap sides every so often."""
    rng = np.random.default_rng(0)
    X = rng.random((rows, 2))
    swapped = np.arange(rows) // period % 2 == 1
    return X, ((X[:, 0] > 0.5) ^ swapped ^ (rng.random(rows) < 0.15)).astype(int)


@pytest.mark.parametrize("delay", [0, 30])
def test_each_candidate_scores_as_it_does_alone(delay):
    X, y = drifting()
    choice = choose(X, y, k=[1, 7, "local"], window=[60, "all"], delay=delay)
    assert len(choice.candidates) == 6
    for candidate in choice.candidates:
        alone = nn.replay(X, y, candidate.learner, delay=delay)
        assert candidate.second_half == alone.late_rate
        known = alone.mistake[alone.first :][: alone.steps // 2 - delay]
        assert candidate.first_half == known.mean()
    assert choice.winner == min(choice.candidates, key=lambda c: c.first_half)
    assert choice.winner.learner.window == 60
    assert choice.trace.late_rate == choice.winner.second_half
    assert choice.beats_baselines is True


def test_the_second_half_does_not_choose():
    X, y = drifting(period=10**6)
    y[1001:] = drifting(period=100)[1][1001:]
    choice = choose(X, y, k=9, window=[20, "all"])
    assert choice.winner.learner.window is None
    assert choice.winner.second_half > choice.candidates[0].second_half


def test_one_search_for_each_window():
    assert searches(nn.KNN(), ["1", 1, 5], [9, "9", "all"]) == [nn.KNN([1, 5], 9), nn.KNN([1, 5])]
    assert [one.k for one in searches(nn.KNN([1, 5], keep="mistakes"))] == [1, 5]


def test_the_sentence_admits_a_loss_a_tie_and_too_few_rounds():
    X = np.random.default_rng(0).random((2000, 1))
    runs = choose(X, np.arange(2000) // 50 % 2, k=[1, 3])
    assert runs.beats_baselines is False
    assert "loses to repeating the last label (2%)" in str(runs)
    assert choose(X, np.zeros(2000), k=[1, 3]).beats_baselines is None
    short = choose(X[:50], X[:50, 0] > 0.5, k=[1, 3])
    assert (short.beats_baselines, short.improving) == (None, None)
    assert "too short" in str(short)
    with pytest.raises(nn.InputError, match="at least 63 scored rounds"):
        choose(X[:50], np.zeros(50), k=[1, 3], delay=30)


def test_a_regression_that_is_still_learning_says_so():
    X = np.random.default_rng(0).random((20_000, 2))
    choice = choose(X, X.sum(axis=1), nn.KNN(task="regression"), k=[1, 200])
    assert (choice.winner.learner.k, choice.improving) == (1, True)
    assert str(choice).endswith("and is still improving.")
    assert choice.baselines["mean"] == pytest.approx(1 / 6, rel=0.1)
    assert choose(X, X.sum(axis=1), nn.KNN(task="regression"), window=[20, 40]).improving is None


def test_costs_decide_when_there_are_any():
    X, y = drifting()
    learner = nn.KNN(costs=[[0, 9], [1, 0]], classes=["rain", "dry"])
    choice = choose(X, np.array(["dry", "rain"])[y], learner, k=[1, 9], window=60)
    trace = choice.trace
    cost = trace.mistake * np.where(trace.label == "rain", 9, 1)
    assert choice.winner.second_half == cost[1001:].mean()
    assert Digest.of(trace).details["mean_cost"]["learner"] == cost[1:].mean()


@pytest.mark.parametrize("estimate", [level, change])
@pytest.mark.parametrize("memory", [0, 0.98])
def test_intervals_hold_on_dependent_rounds(estimate, memory):
    """An interval for independent rounds would miss 0 in four of five of the dependent series."""
    series = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(300, 4000)))
    assert np.mean([estimate(values).sign != 0 for values in series]) < 0.08
    shift = 7 / (1 - memory) / 4000**0.5 * (np.linspace(0, 3.5, 4000) if estimate is change else 1)
    assert np.mean([estimate(values + shift).sign == 1 for values in series]) > 0.7


@pytest.fixture
def table():
    X, y = drifting()
    return "a,b,y\n" + "".join(f"{a},{b},{label}\n" for (a, b), label in zip(X, y, strict=True))


def summary(*arguments, stdin=None):
    result = CliRunner().invoke(replay, [*map(str, arguments), "--label=y", "--json"], input=stdin)
    assert result.exit_code == 0, result.exception
    return json.loads(result.stdout)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_replay_from_stdin_equals_python(table, task):
    got = summary("-", "--k=1,7", "--window=all,60", "--delay=3", f"--task={task}", stdin=table)
    choice = choose(*drifting(), nn.KNN(task=task), k=[1, 7], window=["all", 60], delay=3)
    assert got["choice"] == json.loads(json.dumps(choice.to_table()))
    assert got["notes"]["Choice"] == str(choice)
    assert got["intrinsic_dimension"] == pytest.approx(2, rel=0.1)


def test_the_saved_run_is_the_winners(table, tmp_path):
    (file := tmp_path / "stream.csv").write_text(table)
    got = summary(file, "--k=1,7", "--window=all,60", "--out", tmp_path / "run")
    assert got == summary(file, "--k=1,7", "--window=all,60")
    assert got["mistakes"] == summary(file, "--k=7", "--window=60")["mistakes"]
    saved = nn.load(tmp_path / "run")
    assert saved.summary["choice"] == got["choice"]
    assert (nn.Scenario.open(tmp_path / "run").trace().prediction == saved.trace.prediction).all()
    assert "choice" not in summary(file, "--k=3,3", "--window=all")
