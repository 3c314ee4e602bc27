"""The fit of the growth, its intervals, and the tail supremum."""

import numpy as np
import pytest
from scipy import stats

import online_nn as nn
from online_nn import processes as p
from online_nn.catalog.scenario import Scenario
from online_nn.results.summary import summarize
from online_nn.results.tally import Digest
from online_nn.results.wording import theory_rows
from online_nn.theory.growth import checkpoints, growth, interval, tail_supremum

ROUNDS = checkpoints(10_000)


@pytest.mark.parametrize(
    ("curve", "law", "exponent"),
    [
        (9 * np.log(ROUNDS), "log", 0),
        (5 + ROUNDS ** (2 / 3), "power", 2 / 3),
        (9 * ROUNDS**0.25, "power", 0.25),
        (ROUNDS / 5, "linear", 1),
        (np.minimum(ROUNDS, 700) / 2, "paused", None),
        (np.log(ROUNDS), "unclear", None),
        (ROUNDS, "saturated", None),
    ],
)
def test_exact_curves(curve, law, exponent):
    tilts = (ROUNDS / ROUNDS[-1]) ** np.array([[-1e-3], [1e-3]]) if exponent is not None else [[1]]
    fit = growth(ROUNDS, (np.diff(curve, prepend=0) * tilts).cumsum(axis=1))
    assert (fit.law, fit.exponent) == (law, pytest.approx(exponent, abs=1e-3))


def test_the_interval_keeps_its_level_when_rounds_depend_on_each_other():
    """Mistakes come twenty at a time, and each trial has its own scale."""
    rng, means = np.random.default_rng(0), np.diff(np.sqrt(ROUNDS), prepend=0) / 2
    covered = 0
    for _ in range(300):
        rises = 20 * rng.poisson(means * rng.uniform(0.5, 1.5, (12, 1)))
        low, high = growth(ROUNDS, rises.cumsum(axis=1) / 20).interval or (0, 0)
        covered += low <= 0.5 <= high
    assert 0.91 < covered / 300 < 0.985


def test_identical_replays_give_no_interval():
    scenario = Scenario.open("weather", {"trials": 3})
    summary = summarize(scenario, [Digest.of(trace) for trace in scenario.traces()])
    assert summary["interval"] is None and summary["growth"]["interval"] is None


def test_interval_is_students():
    values = [3, 1, 4, 1, 5]
    assert interval(values) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert interval([3]) is None


@pytest.mark.parametrize(
    ("name", "trials", "words"),
    [
        ("iid-threshold", 100, ["log N", "95% interval"]),
        ("iid-ball", 1, ["exponent 0.", "names no law"]),
        ("worst-case", 1, ["linear"]),
        ("bursts", 2, ["irregular"]),
    ],
)
def test_measured_growth_is_worded(name, trials, words):
    scenario = Scenario.open(name, {"trials": trials})
    summary = summarize(scenario, [Digest.of(trace) for trace in scenario.traces()])
    assert all(word in dict(theory_rows(summary, details=True))["Growth"] for word in words)
    assert len(summary["tail_supremum"]) == trials


@pytest.mark.parametrize("delay", [0, 7])
def test_tail_supremum_is_the_highest_later_rate(delay):
    rng = np.random.default_rng(1)
    trace = nn.replay(rng.random((300, 1)), rng.random(300) < 0.2, delay=delay)
    rate = trace.cumulative_rate
    expected = [rate[row:].max() for row in range(300)]
    assert tail_supremum(trace).tolist() == expected
    assert tail_supremum(trace, [50]).item() == expected[trace.first + 49]


def test_the_tail_supremum_sees_the_burst_that_the_late_rate_hides():
    trace = nn.simulate(p.Bursts(), nn.Threshold(), steps=5000)
    assert trace.late_rate < 0.01 and Digest.of(trace).tail_supremum > 0.5


def test_trials_that_all_agree_give_no_interval():
    scenario = Scenario.open("iid-threshold", {"trials": 2, "steps": 20})
    summary = summarize(scenario, [Digest.of(trace) for trace in scenario.traces()])
    assert summary["late_rate"] == 0 and summary["intervals"]["late_rate"] is None


@pytest.mark.parametrize(
    ("exponents", "law"),
    [([0.94, 0.95, 0.96], "unclear"), ([0.68, 0.75, 0.82], "power"), ([0.1, 0.2, 0.3], "unclear")],
)
def test_a_law_is_not_named_for_touching_the_interval(exponents, law):
    curves = np.array([1000 * (ROUNDS / ROUNDS[-1]) ** a for a in exponents])
    assert growth(ROUNDS, curves).law == law
