"""Numbers that float64 cannot hold are taken as given, from wherever they come."""

import decimal
import math
from fractions import Fraction
from pathlib import Path

import gmpy2
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from plugin_support import sandbox  # noqa: F401

import online_nn as nn
from online_nn import processes as p
from online_nn.data import read_stream
from online_nn.results.trials import run_trials

LARGE = [1_700_000_000_000_000_000 + n for n in (0, 100, 90)]


@pytest.mark.parametrize(
    "given",
    [
        list,
        np.array,
        lambda x: np.array(x, np.uint64),
        lambda x: np.array(x, np.longdouble),
        pl.Series,
        lambda x: list(map(decimal.Decimal, x)),
        lambda x: pd.DataFrame({"t": x, "u": 0.5}),
        lambda x: [[n, 0.5] for n in x],
    ],
)
def test_large_whole_numbers(given):
    trace = nn.replay(given(LARGE), [0, 1, 1])
    assert trace.neighbor.tolist() == [-1, 0, 1] and trace.distance[2] == 10


@pytest.mark.parametrize("write", ["write_csv", "write_parquet"])
def test_large_whole_numbers_in_a_file(write):
    getattr(pl.DataFrame({"t": [None, *LARGE], "y": [0, 0, 1, 1]}), write)("file")
    stream = read_stream("file", label="y", skip_incomplete=True)
    assert nn.replay(stream).neighbor.tolist() == [-1, 0, 1]


def test_the_worst_case_as_fractions():
    x = [(1 + Fraction(-1, 3) ** n) / 2 for n in range(200)]
    assert nn.replay(x, [c >= Fraction(1, 2) for c in x]).mistakes == 199


@pytest.mark.parametrize(("k", "window", "delay"), [(1, None, 0), (3, 20, 0), (3, 20, 4)])
def test_fractions_among_floats_against_the_oracle(k, window, delay):
    grid = np.random.default_rng(0).integers(12, size=(150, 2)).tolist()
    x, y = [[Fraction(a, 3), b / 4] for a, b in grid], [n * n % 3 for n in range(150)]
    trace = nn.replay(x, y, nn.KNN(k, window), delay=delay)
    found = oracle.neighbors(x, k, window=window, delay=delay)
    assert trace.prediction.tolist() == oracle.predictions(found, y)


@pytest.mark.parametrize("written", ["1e-400", "0.12345678901234567891", "1e-5000"])
def test_a_decimal_in_a_scenario_is_exact(cli, written):
    right = Fraction(decimal.Decimal(written))
    Path("s.toml").write_text(
        f'[process]\nkind = "iid"\n[target]\nkind = "threshold"\nc = {written}'
    )
    assert nn.Scenario.open("s.toml").target.c == right
    assert (
        cli("run", "adversary", "--set", f"target.c={written}", "--steps=9", "--out=a").exit_code
        == 0
    )
    assert nn.load("a").trace.target.c == right and nn.load("a").trace.mistakes == 9


def test_a_sweep_tells_tiny_decimals_apart():
    Path("s.toml").write_text(
        '[process]\nkind = "points"\npoints = [0, 1e-450]\n[target]\nkind = "threshold"\n'
        '[sweep]\n"target.c" = [1e-400, 1e-500]'
    )
    assert nn.run_sweep("s.toml", "out", workers=1).table["mistakes"].to_list() == [0, 1]


@pytest.mark.parametrize("radius", ["1e-20", "1e-400"])
@pytest.mark.parametrize("dim", [1, 2])
def test_the_adversary_finds_a_tiny_ball(radius, dim):
    trace = nn.simulate(p.Adversary(), nn.Ball(radius=radius), steps=300, space=nn.Cube(dim))
    assert trace.mistakes == 300


def test_a_tiny_normal_is_the_same_halfspace():
    tiny, usual = (nn.Halfspace([size, size]) for size in ("1e-400", 1))
    first, second = (nn.simulate(p.Smoothed(), target, steps=200) for target in (tiny, usual))
    assert np.array_equal(first.points, second.points)


def test_a_witness_that_gave_up_is_withdrawn():
    class Boastful(nn.Target):
        boundary = nn.Boundary.NEGLIGIBLE

        def label(self, x):
            return 0

        def crossing(self, dim):
            return (Fraction(1, 2),), (Fraction(1, 4),)

    assert nn.verdict(p.Adversary(), Boastful()).status == "inconsistent"
    summary = run_trials(nn.Scenario(p.Adversary(), Boastful(), steps=20))
    assert (summary["verdict"], summary["predicted"], summary["gave_up"]) == ("unknown", [], 20)


def test_the_callers_precision_changes_nothing():
    def figures():
        traces = [
            nn.simulate(p.WorstCase(), nn.Ball(), nn.KNN(3, weights="distance"), steps=60),
            nn.simulate(p.UniformlyDominated(0.1), nn.Threshold(), steps=300),
        ]
        ks = [nn.KNN("n^(1/3)").k_at(n) for n in (26, 27)]
        return ks, [(t.log_distance.tolist(), t.distance.tolist(), t.mistakes) for t in traces]

    usual = figures()
    with (
        gmpy2.context(precision=4, round=gmpy2.RoundUp),
        decimal.localcontext(traps=[decimal.Inexact]),
    ):
        assert figures() == usual
    trace = nn.simulate(p.WorstCase(), nn.Threshold(), steps=50)
    with gmpy2.context(precision=4):
        assert trace.log_distance[-1] == pytest.approx(math.log(2 / 3**50), rel=1e-14)


@pytest.mark.parametrize("sigma", ["0.51", "0.34", "0.8"])
def test_smoothed_has_a_mean_of_one_over_sigma_tries(sigma):
    process, tries = p.Smoothed(sigma), 1 / float(sigma)
    patience = process.patience(np.random.default_rng(0), 100_000)
    assert patience.mean() == pytest.approx(tries, abs=0.006)
    assert process.chance(math.log(1e-9)) == pytest.approx(1e-9 * tries)
    assert process.chance(math.log(0.3)) == pytest.approx(1 - np.mean(0.7**patience), abs=0.002)
    predicted = run_trials(nn.Scenario(process, nn.Threshold(), steps=9))["predicted"]
    assert [known["kind"] for known in predicted] == ["mean at most", "asymptotic bound"]


def hypot(x):
    return int(np.hypot(x[0], x[1]) < 0.7)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: nn.replay([0, 1], [0, 1], seed=-1), "seed must be"),
        (lambda: nn.simulate(p.IID(), nn.Ball(), steps=1, trial=-1), "trial must be"),
        (lambda: nn.KNN(reservoir=2).start(seed=-1), "seed must be"),
        (lambda: nn.replay([0, 1], [0, 1]).recent_rate(0), "rounds must be"),
        (lambda: nn.KNN().start().neighbors(0.0, 0), "k must be"),
        (lambda: nn.KNN(costs=[[0, 1e300], [1e-9, 0]]), "largest cost"),
        (lambda: nn.Cube(2, weights=[1, "1e-400"]), "A weight"),
        (lambda: nn.simulate(p.Adversary(), hypot, steps=9, space=nn.Cube(2)), r"float\(x\[0\]\)"),
    ],
)
def test_one_clear_line(call, words):
    with pytest.raises(nn.InputError, match=words) as caught:
        call()
    assert "\n" not in str(caught.value)


def test_huge_costs_of_a_like_size_decide_as_small_ones_do():
    x, y = np.random.default_rng(0).random((2, 200))
    small, huge = (nn.KNN(5, costs=[[0, 3 * size], [size, 0]]) for size in (1, 2**990))
    assert np.array_equal(
        nn.replay(x, y > 0.5, small).prediction, nn.replay(x, y > 0.5, huge).prediction
    )
