"""Bias and variance, and intrinsic dimension, where the answer is known."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import online_nn as nn
from online_nn.cli.run import run
from online_nn.processes import IID
from online_nn.theory.bias_variance import bias_variance
from online_nn.theory.dimension import intrinsic_dimension
from online_nn.viz.statistics import plot_bias_variance, plot_by_k


@pytest.fixture(scope="module")
def split():
    learner = nn.KNN(k=[100, 1, 10], task="regression")
    return bias_variance(IID(), nn.Linear(noise=2), learner, steps=99, trials=150)


def test_variance_is_the_noise_over_k_and_bias_that_of_the_mean(split):
    # With k = n the prediction is the mean label, so the squared bias is the variance of x₁.
    assert split.k == ("100", "1", "10")
    assert split.variance == pytest.approx([(4 + 1 / 12) / 100, 4, 0.4], rel=0.2)
    assert split.squared_bias[0] == pytest.approx(1 / 12, rel=0.2)
    assert split.squared_bias[1] < 0.02
    assert split.noise == 4


def test_two_trials_do_not_pass_variance_off_as_bias():
    split = bias_variance(IID(), nn.Linear(noise=1), steps=3000, trials=2)
    assert split.squared_bias[0] < 0.2 * split.variance[0]


def test_any_learner_can_be_split():
    class Zero:
        def predict(self, x):
            return 0.0

        def learn(self, x, y):
            pass

    split = bias_variance(IID(), nn.Linear(noise=1), Zero(), steps=5, trials=3)
    assert split.variance.tolist() == [0]
    assert split.squared_bias[0] == pytest.approx(1 / 3, abs=0.06)


def test_run_reports_the_split_of_its_own_trials():
    scenario = nn.Scenario.open("bias-variance", {"steps": 200, "trials": 3})
    result = CliRunner().invoke(run, ["bias-variance", "--steps=200", "--trials=3", "--json"])
    direct = bias_variance(IID(), scenario.target, scenario.learner, steps=200, trials=3)
    assert json.loads(result.stdout)["bias_variance"] == direct.to_table()


def test_classification_has_no_split():
    with pytest.raises(nn.InputError, match="real-valued"):
        bias_variance(IID(), nn.Threshold(), steps=10)


def test_curves_show_the_numbers_in_order_of_k(split):
    error, bias, variance = plot_bias_variance(split).lines
    assert error.get_xdata().tolist() == [1, 10, 100]
    assert variance.get_ydata().tolist() == split.variance[[1, 2, 0]].tolist()
    assert error.get_ydata() == pytest.approx(bias.get_ydata() + variance.get_ydata())
    target = nn.Threshold(noise=0.2)
    late = plot_by_k(nn.simulate(IID(), target, nn.KNN(k=["sqrt", 1]), steps=500)).lines[1]
    alone = [nn.simulate(IID(), target, nn.KNN(k), steps=500).late_rate for k in ("sqrt", 1)]
    assert late.get_ydata().tolist() == alone
    with pytest.raises(nn.InputError, match="list"):
        plot_by_k(nn.simulate(IID(), target, steps=5))


def sphere(dim, ambient, rows=3000):
    rng = np.random.default_rng(dim)
    x = rng.normal(size=(rows, dim + 1))
    turn = np.linalg.qr(rng.normal(size=(ambient, dim + 1)))[0]
    return x / np.linalg.norm(x, axis=1, keepdims=True) @ turn.T


@pytest.mark.parametrize(("dim", "size"), [(1, 1e-200), (1, 1e200), (2, 1), (4, 1)])
def test_dimension_of_a_sphere(dim, size):
    assert intrinsic_dimension(sphere(dim, 12) * size) == pytest.approx(dim, rel=0.07)


def test_dimension_with_repeats_and_ties():
    assert intrinsic_dimension(np.repeat(sphere(2, 5, 800), 50, 0)) == pytest.approx(2, rel=0.1)
    grid = np.indices((60, 60, 1)).reshape(3, -1).T
    assert intrinsic_dimension(grid) == pytest.approx(2, rel=0.1)
    assert intrinsic_dimension(np.tile([[0.2], [0.7]], (5000, 1))) is None
    assert intrinsic_dimension(np.eye(60)) is None


def test_dimension_is_in_the_traces_own_metric():
    X = np.column_stack([np.repeat(np.random.default_rng(0).random(600), 5), sphere(3, 4)])
    trace = nn.replay(X, np.zeros(3000), weights=[1, 0, 0, 0, 0])
    assert intrinsic_dimension(trace) == pytest.approx(1, rel=0.1)
