"""Verdicts, and the closed forms that stand beside them."""

import json
import subprocess
import sys
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

import online_nn as nn
from online_nn import KNN, Capped, Cube
from online_nn import processes as p
from online_nn.catalog.files import shipped
from online_nn.catalog.scenario import Scenario
from online_nn.processes.threshold_laws import harmonic
from online_nn.results.summary import summarize
from online_nn.results.tally import Digest
from online_nn.results.wording import as_text
from online_nn.theory.predictions import cover_hart
from online_nn.theory.verdict import verdict

IID, LINE, NOISY = p.IID(), nn.Threshold(), nn.Threshold(noise=0.2)
TREE, WINDOW = nn.Ultrametric(), KNN(window=10)


def undeclared(past, rng, limit):
    return rng.random(past.space.dim)


def summary_of(*setting, **options):
    scenario = Scenario(*setting, **options)
    return summarize(scenario, [Digest.of(trace) for trace in scenario.traces()])


def closed_forms(summary):
    return [known for known in summary["predicted"] if known["quantity"] != "exponent"]


CONSISTENT = [
    ("Proposition 2", p.Adversary(), nn.Separated()),
    ("Proposition 2", undeclared, nn.Separated()),
    ("So, Theorem 7)", IID, LINE),
    ("So, Theorem 7)", p.Budgeted(), nn.Ball()),
    ("So, Theorem 7)", p.Smoothed(), nn.Branch(), None, TREE),
    ("So, Theorem 7)", SimpleNamespace(domination="ergodically dominated"), LINE),
    ("So, Theorem 7)", p.Sticky(), nn.Function(bool, boundary="negligible")),
    ("So, Theorem 7)", IID, LINE, KNN(k=[1, 5])),
    ("So, Theorem 7)", IID, LINE, KNN(weights="distance")),
    ("So, Theorem 7)", IID, nn.Threshold(noise=1)),
    ("So, Theorem 7)", IID, LINE, None, Cube(2, weights=[1, 0])),
    ("So, Theorem 7)", IID, LINE, SimpleNamespace(is_nearest_neighbor_rule=True)),
    ("So, Theorem 12)", p.UniformlyDominated(), nn.FatCantor()),
    ("So, Theorem 12)", p.Smoothed(), lambda x: x[0] > x[1], None, nn.Sphere()),
    ("the classical theorem for i.i.d. points", p.IID(atoms=0.5), nn.Rational()),
    ("the classical theorem for i.i.d. points", p.IID(sheet=1), nn.Ball()),
    ("the classical theorem for i.i.d. points", p.IID(marginal="norm"), nn.Threshold(0)),
    ("capped rule", p.Blanchard(), nn.Rational(), Capped()),
    ("capped rule", p.RandomWidth(), nn.FatCantor(), Capped()),
    ("Stone's theorem", IID, NOISY, KNN(k="sqrt")),
    ("Stone's theorem", p.Smoothed(1), nn.Tsybakov(), KNN(k="log")),
    ("Stone's theorem", IID, nn.Linear(noise=1), KNN(k="n^(2/3)", task="regression")),
    ("a constant target", p.Adversary(), nn.Constant(), KNN(k=3, window=2)),
    ("a constant target", p.Adversary(), nn.Threshold(0)),
    ("a constant target", IID, nn.Ball(radius=2), WINDOW),
    ("a constant target", p.Bursts(), nn.Ball((3, 3)), WINDOW),
    ("a constant target", IID, nn.Ball(radius=0.1), WINDOW, Cube(2, gap=0.3)),
    ("a constant target", IID, nn.Halfspace((1, 1), 3), WINDOW),
    ("pure noise", p.Smoothed(), nn.Threshold(noise=0.5), WINDOW),
    ("pure noise", IID, nn.Stripes(3, noise="2/3")),
    ("Proposition 2", undeclared, nn.Separated(), KNN(k=5, keep="mistakes")),
    ("for a growing k", undeclared, nn.Separated(), KNN(k="n^0.9")),
    ("or a window", p.Adversary(), nn.Separated(), KNN(window="log")),
    ("So, Theorem 7)", IID, LINE, KNN(k=3)),
    ("So, Theorem 7)", p.Budgeted(), nn.Fractal(), KNN(k="local")),
    ("So, Theorem 7)", p.Planner(), nn.Ball(), KNN(keep="mistakes")),
    ("So, Theorem 7)", p.Gaussian(), nn.Ball(), KNN("5*log", "log^2"), nn.Torus(2)),
    ("So, Theorem 7)", p.RandomWidth(), LINE),
    ("So, Theorem 12)", p.RandomWidth(), nn.FatCantor()),
    ("the classical theorem for i.i.d. points", p.Sticky(), nn.FatCantor()),
    ("Stone's theorem", p.RandomWidth(), NOISY, KNN(k="sqrt")),
    ("Stone's theorem", IID, NOISY, KNN("log", "sqrt")),
    ("uniform continuity", undeclared, nn.Holder()),
    ("uniform continuity", p.Adversary(), nn.Linear(), KNN("sqrt", task="regression")),
]
INCONSISTENT = [
    ("Proposition 2", p.WorstCase(), LINE),
    ("Proposition 2", p.WorstCase(), nn.Ball(), Capped()),
    ("Proposition 2", p.WorstCase(), nn.Threshold(noise=1), WINDOW),
    ("Proposition 2", p.Adversary(), nn.Wave()),
    ("Proposition 2", p.Bursts(), LINE),
    ("bisection", p.Adversary(), LINE, nn.ThresholdERM()),
    ("Blanchard, 2022", p.Blanchard(), nn.Rational()),
    ("Cover and Hart", IID, NOISY),
    ("Cover and Hart", IID, nn.Threshold(noise=0.8), KNN(k=3)),
    ("Cover and Hart", IID, nn.Stripes(3, noise=0.5)),
    ("Cover and Hart", IID, nn.Tsybakov()),
    ("Cover and Hart", IID, nn.Linear(noise=1)),
    ("bounded memory", IID, LINE, WINDOW),
    ("bounded memory", IID, nn.Separated(), KNN(reservoir=3)),
    ("bounded memory", IID, nn.Constant(noise=0.2), KNN(k="sqrt", window=5)),
    ("noise sorter", p.NoiseSorter(), nn.Constant(noise=0.2), KNN(k="sqrt")),
    ("Blanchard, 2022", p.BlanchardLine(), nn.RationalLine()),
    ("Cover and Hart", p.RandomWidth(), NOISY),
    ("Cover and Hart", IID, NOISY, KNN(window="sqrt")),
    ("the seeder", p.Seeder(), nn.ZeroTurn(), None, TREE),
]
UNKNOWN = [
    ("declares no `domination`", undeclared, LINE),
    ("declares no `boundary`", p.Rotation(), lambda x: 0),
    ("ergodically dominated", p.Adversary(), nn.Threshold(1)),
    ("ergodically dominated", p.Points([0, 1, 0.5]), LINE),
    ("ergodically dominated", type("Mine", (p.WorstCase,), {})(), LINE),
    ("stay in", p.Points([0, 7]), nn.Separated()),
    ("uniformly dominated", p.Budgeted(), nn.FatCantor()),
    ("uniformly dominated", p.Blanchard(), nn.FatCantor()),
    ("upper doubling", IID, lambda x: x % 2, None, TREE),
    ("ergodically dominated", p.WorstCase(), LINE, KNN(k=3)),
    ("k = 1", p.Smoothed(), nn.FatCantor(), KNN(k=3)),
    ("k = 1", p.Sticky(), nn.FatCantor(), KNN(k=3)),
    ("full memory", IID, nn.FatCantor(), KNN(keep="mistakes")),
    ("slower than n", IID, LINE, KNN(k=lambda n: 3)),
    ("slower than the window", p.Smoothed(), LINE, KNN("log", "5*log")),
    ("known to grow", IID, LINE, KNN(window=lambda n: n)),
    ("does not go by the labels", IID, NOISY, KNN("sqrt", keep="mistakes")),
    ("a cap of 2", p.Blanchard(), nn.Rational(), Capped(3)),
    ("a norm", IID, LINE, None, Cube(2, "cosine")),
    ("a norm", p.Adversary(), LINE, None, Cube(1, "hamming")),
    ("a norm", IID, LINE, Capped(), Cube(2, "hamming")),
    ("uniformly continuous", p.Smoothed(), nn.Linear(), None, nn.Torus()),
    (
        "upper doubling",
        p.Seeder(),
        nn.ZeroTurn(),
        KNN(k=1, weights="distance"),
        type("T", (nn.Ultrametric,), {})(),
    ),
    ("k → ∞", IID, NOISY, KNN(k="local")),
    ("k → ∞", IID, nn.Conditional(lambda x: x[0] > 0.5)),
    ("k → ∞", IID, nn.Stripes(3, noise=1)),
    ("uniform votes", IID, NOISY, KNN(k="sqrt", weights="distance")),
    ("equal costs", IID, nn.Constant(), KNN(costs=[[1, 0], [1, 0]])),
    ("known to grow", IID, nn.Threshold(1), WINDOW),
    ("full memory", IID, nn.Rational(), WINDOW),
    ("full memory", p.IID("uniform", spread=0.1), LINE, WINDOW),
    ("known to grow", p.RandomWalk(), LINE, WINDOW),
    ("i.i.d. points", p.Smoothed(0.01), NOISY),
    ("i.i.d. points", p.Smoothed(0.01), NOISY, KNN(k="sqrt")),
    ("i.i.d. points", p.NoiseSorter(), nn.Constant(noise=0.8)),
    ("i.i.d. points", p.NoiseSorter(), nn.Constant(noise=0.2), KNN(k="n^0.9")),
    ("bounded", p.IID("cauchy"), nn.Linear(noise=1), KNN(k="sqrt", task="regression")),
    ("weight 0", IID, LINE, None, Cube(2, weights=[0, 1])),
    ("weight 0", p.Adversary(), nn.Separated(), None, Cube(2, weights=[0, 1])),
    ("weight 0", IID, nn.Ball(), None, Cube(2, weights=[1, 0])),
    ("rounding", IID, nn.Ball(radius=0.5), None, nn.Sphere()),
    ("C1", p.Adversary(), LINE, Capped()),
    ("noiseless", IID, NOISY, Capped()),
    ("nearest neighbor rule", IID, LINE, object()),
    ("a learner for classification", IID, LINE, KNN(task="regression")),
    ("a declared process", None, None),
]


@pytest.mark.parametrize("case", CONSISTENT)
def test_consistent(case):
    found = verdict(*case[1:])
    assert (found.status, found.missing) == ("consistent", ()) and case[0] in found.theorem


@pytest.mark.parametrize("case", INCONSISTENT)
def test_inconsistent(case):
    found = verdict(*case[1:])
    assert found.status == "inconsistent" and case[0] in found.theorem


@pytest.mark.parametrize("case", UNKNOWN)
def test_unknown_names_what_is_missing(case):
    found = verdict(*case[1:])
    assert (found.status, found.theorem) == ("unknown", None)
    assert any(case[0] in assumption for assumption in found.missing), found


@pytest.mark.parametrize("case", INCONSISTENT)
def test_an_inconsistent_run_keeps_its_excess_risk(case):
    trace = nn.simulate(*case[1:4], steps=1440, space=case[4] if case[4:] else None)
    assert (trace.excess if trace.truth is not None else trace.mistake)[720:].mean() > 0.01


def test_no_setting_is_left_unexplained():
    processes = [kind() for kind in p.KINDS.values() if kind is not p.Points]
    processes += [undeclared, p.IID(atoms=0.5), p.IID("norm")]
    targets = [
        kind(noise=noise)
        for name, kind in nn.targets.KINDS.items()
        for noise in (0, 0.2, 1)
        if name not in ("branch", "zero-turn")
    ]
    learners = [None, Capped(), WINDOW, KNN(k=3), KNN(k="sqrt"), KNN(k="local"), object()]
    for setting in product(processes, targets, learners):
        found = verdict(*setting)
        assert (found.status == "consistent") == (not found.missing), setting


def test_a_process_that_leaves_the_cube_loses_the_separated_theorem():
    def fleeing(past, rng, limit):
        return float(past.round % 2), 9.0 * past.round

    summary = summary_of(fleeing, nn.Separated(), space=Cube(2), steps=200)
    assert summary["mistakes"] == [200] and summary["verdict"] == "unknown"


def test_closed_forms():
    assert harmonic(5000) == pytest.approx(sum(1 / i for i in range(1, 5001)), rel=1e-13)
    limits = [cover_hart(0.2, k) for k in (1, 2, 3, 5)]
    assert limits == pytest.approx([0.32, 0.32, 0.2624, 0.234752])


@pytest.mark.parametrize(
    ("setting", "trials"),
    [
        ((IID, LINE), 200),
        ((IID, nn.Threshold(0.2)), 300),
        ((p.Sticky(0.5), LINE), 300),
        ((p.UniformlyDominated(0.5), LINE), 100),
        ((IID, LINE, KNN(keep="mistakes")), 60),
        ((IID, LINE, WINDOW), 10),
        ((IID, nn.Ball(radius=0.2)), 40),
        ((IID, LINE, KNN(), Cube(2)), 40),
        ((IID, nn.Ball((0.5, 0.5, 0.5))), 20),
        ((IID, NOISY, KNN(k=4)), 10),
        ((IID, nn.Threshold(noise=0.9), KNN(k=3)), 10),
        ((IID, nn.Stripes(3, noise=0.3)), 10),
        ((IID, nn.Linear(noise=0.5), KNN(k=2, task="regression")), 10),
    ],
)
def test_each_prediction_is_met(setting, trials):
    (known,) = closed_forms(summary_of(*setting, steps=5000, trials=trials))
    low, high = known["interval"]
    assert abs(known["value"] - known["measured"]) < high - low < known["value"] / 3


@pytest.mark.parametrize(
    "setting",
    [
        (IID, nn.Ball(radius=0.6)),
        (IID, nn.Ball(), KNN(), Cube(2, "manhattan")),
        (IID, nn.Threshold(1)),
        (IID, LINE, KNN(window=10**6)),
        (p.IID(atoms=0.5), NOISY),
        (p.IID("beta", [2, 5]), LINE),
    ],
)
def test_no_closed_form_is_stretched(setting):
    assert closed_forms(summary_of(*setting, steps=100)) == []


def test_an_adversary_is_shown_the_limit_that_it_breaks():
    summary = summary_of(p.Smoothed(0.05), NOISY, steps=2000)
    assert "about 32% if the points are independent" in " ".join(as_text(summary).split())
    assert summary["predicted"][0]["measured"] > 0.4


@pytest.mark.parametrize("name", shipped())
def test_every_scenario_is_worded(name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    scenario = Scenario.open(name, {"steps": 120, "trials": 2})
    summary = summarize(scenario, [Digest.of(trace) for trace in scenario.traces()])
    json.dumps(summary, allow_nan=False)
    text = as_text(summary)
    assert (f"Verdict         {summary['verdict']}" in text) == (not scenario.data)
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("noise", [0, 1])
def test_regression_counts_no_mistakes(noise):
    summary = summary_of(IID, nn.Linear(noise=noise), KNN(k="sqrt", task="regression"), steps=500)
    assert "mistakes" in summary and "mistake" not in as_text(summary).lower()


@pytest.mark.parametrize("steps", [1, 2, 9, 100])
def test_short_runs(steps):
    summary = summary_of(p.WorstCase(), LINE, steps=steps)
    assert summary["tail_supremum"] == [1] and "exactly" in as_text(summary)


def test_recorded_data():
    trace = nn.replay(np.arange(9.0)[:, None], [0, 1] * 4 + [0])
    summary = summarize(Scenario.of(trace), [Digest.of(trace)])
    assert (summary["verdict"], summary["predicted"]) == ("unknown", [])


def test_a_small_run_imports_nothing_heavy():
    code = (
        "import sys; from online_nn.cli import main\n"
        "main(['run', 'iid-threshold'], standalone_mode=False)\n"
        "assert not {'numba', 'scipy', 'gmpy2', 'polars', 'matplotlib'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert b"consistent" in done.stdout


def test_a_process_seen_outside_the_cube_is_not_dominated_by_its_measure():
    found = verdict(p.Smoothed(), LINE, strayed=True)
    assert found.status == "unknown" and "outside the space" in found.missing[0]
    assert verdict(IID, LINE, strayed=True).theorem == "the classical theorem for i.i.d. points"


@pytest.mark.parametrize(
    ("process", "k", "ending"),
    [
        (IID, 1, "(k is 1), or noiseless labels"),
        (IID, 3, "(k is 3), or noiseless labels"),
        (p.Budgeted(), "sqrt", "dominated), or noiseless labels"),
        (p.Adversary(), "sqrt", "noiseless labels and an ergodically dominated process"),
    ],
)
def test_dropping_the_noise_is_offered_only_where_it_would_do(process, k, ending):
    assert verdict(process, NOISY, KNN(k=k)).missing[0].endswith(ending)
