"""Each kind of sentence that claims something: how often it is false, and how often it is found."""

from collections import Counter

import numpy as np
import pytest

import online_nn as nn
from online_nn.processes import IID, Domination
from online_nn.results.summary import summarize
from online_nn.results.tally import Digest
from online_nn.results.trials import run_trials
from online_nn.results.wording import as_text, result_rows, theory_rows
from online_nn.theory import growth, proportions


def rows_of(trace):
    summary = summarize(nn.Scenario.of(trace), [Digest.of(trace)])
    return dict(result_rows(summary, details=True) + theory_rows(summary, details=True))


def share(claimed, count):
    found = np.mean([claimed(np.random.default_rng(seed)) for seed in range(count)])
    print("share", found)
    return found


def regimes(rng, rows, length):
    return (np.cumsum(rng.random(rows) < 1 / length) + rng.integers(2)) % 2 == 1


@pytest.mark.parametrize("length", [None, 50, 1000])
def test_no_baseline_is_said_to_beat_its_equal(length):
    """In one regime the labels tend to repeat and in the other to alternate, so all err on half."""

    def claimed(rng):
        stay = np.where(regimes(rng, 4000, length), 0.7, 0.3) if length else 0.5
        labels = np.cumsum(rng.random(4000) > stay) % 2
        return "beats the learner" in rows_of(nn.replay(rng.random(4000), labels))["Baselines"]

    assert share(claimed, 300) < 0.07


def test_a_baseline_that_is_eight_points_better_is_seen_to_win():
    def claimed(rng):
        labels = np.cumsum(rng.random(2000) > 0.58) % 2
        return "beats the learner" in rows_of(nn.replay(rng.random(2000), labels))["Baselines"]

    assert share(claimed, 100) > 0.85


def choice_under(rng, noise):
    x = rng.random(len(noise))
    return nn.choose(x, (x > 0.5) ^ (rng.random(len(x)) < noise), k=[5, 15], window=200)


@pytest.mark.parametrize(
    ("length", "low", "high"),
    [(1, 0.2, 0.2), (100, 0.05, 0.35), (1000, 0.05, 0.35), (1000, 0.1, 0.25)],
)
def test_no_trend_is_claimed_of_a_stationary_stream(length, low, high):
    def claimed(rng):
        noise = np.where(regimes(rng, 4000, length), high, low)
        return choice_under(rng, noise).improving is not None

    assert share(claimed, 200) < 0.1


def test_a_real_trend_and_a_real_lead_are_found():
    noise = np.linspace(0.4, 0.05, 4000)
    assert share(lambda rng: choice_under(rng, noise).improving is True, 100) > 0.75
    assert share(lambda rng: choice_under(rng, noise).beats_baselines is True, 100) > 0.95


def laws(name, overrides, count):
    runs = (nn.Scenario.open(name, overrides | {"seed": seed}) for seed in range(count))
    found = Counter(run_trials(scenario)["growth"]["law"] for scenario in runs)
    print(found)
    return found


@pytest.mark.parametrize(
    ("name", "overrides", "truth", "power"),
    [
        ("reservoir", {"trials": 5}, "linear", 0),
        ("window", {"trials": 20, "learner.window": 1000, "steps": 10_000}, "linear", 0),
        ("window", {"trials": 5, "steps": 20_000}, "linear", 0.85),
        ("iid-ball", {"trials": 5, "target.noise": 0.01}, "linear", 0),
        ("iid-ball", {"trials": 5, "learner.window": 2000}, "linear", 0),
        ("small-alpha", {"trials": 1}, "log", 0),
        ("small-alpha", {"trials": 5}, "log", 0.8),
        ("iid-ball", {"trials": 2}, "power", 0),
        ("iid-ball", {"trials": 5}, "power", 0.85),
    ],
)
def test_a_law_is_named_only_if_it_is_the_true_one(name, overrides, truth, power):
    found = laws(name, overrides, 40)
    assert sum(found[law] for law in {"flat", "log", "power", "linear"} - {truth}) <= 2
    assert found[truth] >= 40 * power


def test_growth_has_ended_only_where_that_is_proved():
    assert laws("iid-threshold", {"target.c": 0.00001}, 20).keys() <= {"paused", "unclear"}
    assert laws("separated", {}, 3).keys() == {"flat"}
    x = np.random.default_rng(0).random(3000)
    assert "Growth" not in rows_of(nn.replay(x, x > 0.5))


def test_no_exponent_is_fitted_to_rounds_that_are_nearly_all_mistakes():
    early = run_trials(nn.Scenario.open("smoothed-ball", {"process.sigma": 0.001, "steps": 3000}))
    assert (early["growth"]["law"], early["growth"]["exponent"]) == ("saturated", None)
    later = run_trials(nn.Scenario.open("smoothed-ball", {"process.sigma": 0.01, "trials": 5}))
    assert later["growth"]["interval"][0] < 0.5 < later["growth"]["interval"][1]


def test_an_asymptotic_bound_says_so():
    summary = run_trials(nn.Scenario.open("tsybakov", {"steps": 300, "trials": 1}))
    assert "once the run is long" in dict(theory_rows(summary, details=False))["Predicted"]


def test_a_dimension_is_worded_as_a_lower_estimate(cli, tmp_path):
    np.savez(tmp_path / "cube.npz", X=np.random.default_rng(0).random((900, 50)), y=np.zeros(900))
    assert "a lower estimate" in " ".join(
        cli("replay", tmp_path / "cube.npz", "--label=y", "--details").stdout.split()
    )


@pytest.mark.parametrize(
    ("name", "cited"),
    [
        ("separated", "separated-classes theorem (Dasgupta and So, Proposition 2)"),
        ("budgeted", "negligible-boundary theorem (Dasgupta and So, Theorem 7)"),
        ("fat-cantor", "universal consistency theorem (Dasgupta and So, Theorem 12)"),
        ("blanchard", "(Blanchard, 2022)"),
    ],
)
def test_a_verdict_cites_its_sources_own_number(name, cited):
    assert cited in " ".join(as_text(run_trials(nn.Scenario.open(name, {"steps": 30}))).split())


class SlowWalk:
    domination = Domination.ERGODIC

    def rate(self, delta, dim):
        return delta

    def draw(self, past, rng, limit):
        start = past.points[-1, 0] if past.round else 0.5
        return (start + rng.uniform(-0.01, 0.01, (limit, 1)).cumsum(axis=0)) % 1


class HastyWalk(SlowWalk):
    def slack(self, steps):
        return 0.01


@pytest.mark.parametrize("seed", range(5))
def test_a_limit_is_refuted_only_through_a_declared_slack(seed):
    quick = {"steps": 1000, "rounds": [2], "draws": 32, "seed": seed}
    honest = nn.audit(SlowWalk(), nn.Threshold(), **quick)
    assert not honest.refuted and "No finite run refutes a limit" in str(honest)
    assert nn.audit(HastyWalk(), nn.Threshold(), **quick).refuted
    assert not nn.audit(IID(), nn.Threshold(), **quick).refuted


@pytest.mark.parametrize(("length", "least", "most"), [(1, 0, 0.12), (30, 0.9, 1)])
def test_the_audit_of_a_stream_keeps_its_level_and_finds_dependence(length, least, most):
    def claimed(rng):
        x = rng.random(200) + (regimes(rng, 200, length) if length > 1 else 0)
        return nn.audit(x, rng.random(200) < 0.5, level=0.1, trials=59).refuted

    assert least <= share(claimed, 25) <= most


@pytest.mark.parametrize("interval", [proportions.interval, growth.interval])
def test_a_level_is_always_the_chance_of_being_wrong(interval):
    wide, narrow = (np.ptp(interval([0, 1] * 50, level)) for level in (0.01, 0.2))
    assert wide > np.ptp(interval([0, 1] * 50)) == np.ptp(interval([0, 1] * 50, 0.05)) > narrow
    with pytest.raises(nn.InputError, match=r"0\.05 for 95%"):
        interval([0, 1] * 50, 0.95)
