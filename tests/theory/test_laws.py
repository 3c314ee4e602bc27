"""Noisy targets and i.i.d. laws against their closed forms."""

import numpy as np
import pytest
from scipy import stats

import online_nn as nn
from online_nn.processes import IID

STEPS = 40_000


@pytest.mark.parametrize(
    ("target", "bayes", "limit"),
    [
        (nn.Threshold(noise=0.2), 0.2, 0.32),
        (nn.Threshold(noise=0.8), 0.2, 0.32),
        # With e = U^(1/β), the Bayes risk is E(1 - e)/2 and 1-NN's is E(1 - e²)/2.
        (nn.Tsybakov(beta=1), 1 / 4, 1 / 3),
        (nn.Tsybakov(beta=0.5), 1 / 3, 2 / 5),
        (nn.Stripes(4, noise=0.3), 0.3, 1 - 0.7**2 - 3 * 0.1**2),
        (nn.Conditional(lambda x: x[0]), 1 / 4, 1 / 3),
        (nn.Conditional(lambda x: (0.5, 0.3, 0.2), classes="abc"), 0.5, 0.62),
    ],
)
def test_risk_is_bayes_risk_plus_excess(target, bayes, limit):
    trace = nn.simulate(IID(), target, steps=STEPS)
    assert trace.mistake_rate == pytest.approx(limit, abs=0.012)
    assert trace.excess.mean() == pytest.approx(limit - bayes, abs=0.006)


@pytest.mark.parametrize("target", [nn.Linear(noise=2), nn.Holder(noise=2)])
def test_regression_averages_the_noise_of_k_neighbors(target):
    trace = nn.simulate(IID(), target, nn.KNN(k=8, task="regression"), steps=STEPS)
    assert trace.excess.mean() == pytest.approx(4 / 8, rel=0.06)
    assert trace.loss.mean() == pytest.approx(4 + 4 / 8, rel=0.03)
    assert stats.kstest(trace.label - trace.truth, stats.norm(scale=2).cdf).pvalue > 0.001


def test_local_k_is_small_where_labels_are_clear():
    trace = nn.simulate(IID(), nn.Tsybakov(), nn.KNN(k="local"), steps=10_000)
    k, edge = trace.log["k"][5000:], abs(trace.points[5000:, 0] - 0.5)
    assert 3 * k[edge > 0.4].mean() < k[edge < 0.05].mean()
    assert trace.excess[5000:].mean() < (1 / 3 - 1 / 4) / 5


def test_local_k_averages_a_regression():
    learner = nn.KNN(k="local", task="regression")
    trace = nn.simulate(IID(), nn.Linear(noise=1), learner, steps=10_000)
    assert trace.excess[5000:].mean() < 0.1  # 1-NN's is 1.


def draws(process, dim):
    return nn.simulate(process, nn.Constant(), steps=5000, space=nn.Cube(dim)).points


def test_marginals_and_mixtures_have_their_laws():
    x = draws(IID(marginal="beta", shape=[2, 5]), 2)
    assert stats.kstest(x.ravel(), stats.beta(2, 5).cdf).pvalue > 0.001
    x = draws(IID(centers=[[0], [1]], spread=0.3), 1)[:, 0]
    left, right = stats.norm(0, 0.3), stats.norm(1, 0.3)
    assert stats.kstest(x, lambda t: (left.cdf(t) + right.cdf(t)) / 2).pvalue > 0.001


def test_a_sheet_is_flat_and_inside_the_cube():
    x = draws(IID(sheet=2), 12)
    assert np.linalg.matrix_rank(x) == 2
    assert 0 <= x.min() < x.max() <= 1
