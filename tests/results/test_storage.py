"""Saved runs come back whole, and nothing is overwritten unasked."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import online_nn as nn
from online_nn.processes import IID, Blanchard, Smoothed, WorstCase
from online_nn.results.settling import Page

RELEASED = Path(__file__).parents[1] / "saved"


def logging(past, rng, limit):
    past.log(size=past.round / 2, word="=é")
    return rng.random()


def assert_same(a, b):
    assert [a.point(row) for row in range(len(a))] == [b.point(row) for row in range(len(b))]
    assert {row: p.generic for row, p in a.exact.items()} == {
        row: p.generic for row, p in b.exact.items()
    }
    assert (a.first, a.delay, a.task, a.seed, a.trial) == (
        b.first,
        b.delay,
        b.task,
        b.seed,
        b.trial,
    )
    assert Page.of(a).columns.keys() == Page.of(b).columns.keys()
    for name, column in Page.of(a).columns.items():
        np.testing.assert_array_equal(column, Page.of(b).columns[name], err_msg=name)


@pytest.mark.parametrize(
    "run",
    [
        lambda: nn.simulate(WorstCase(), nn.Ball(), steps=900),
        lambda: nn.simulate(Blanchard(), nn.Rational(), nn.Capped(), steps=300),
        lambda: nn.simulate(
            IID(), nn.Linear(noise=1), nn.KNN((3, "sqrt"), task="regression"), steps=99
        ),
        lambda: nn.simulate(Smoothed(), nn.Branch(), steps=30, space=nn.Ultrametric(), seed=4),
        lambda: nn.simulate(logging, lambda x: "far" if x[0] > 0.5 else 7, nn.KNN(3), steps=30),
        lambda: nn.replay(
            np.arange(240.0).reshape(20, 12) ** 2,
            ["a", "b"] * 10,
            scale="standard",
            warmup=5,
            delay=2,
        ),
    ],
)
def test_a_round_trip(run, tmp_path):
    nn.save(trace := run(), tmp_path / "run [1]")
    assert_same(trace, nn.load(tmp_path / "run [1]").trace)


def test_the_saved_scenario_reproduces_the_run(cli, tmp_path):
    first = cli(
        "run",
        "smoothed-ball",
        "--set",
        "target.radius=1/3",
        "--trials",
        2,
        "--steps",
        300,
        "--out",
        tmp_path / "a",
        "--json",
    )
    again = cli("run", tmp_path / "a" / "scenario.toml", "--json")
    run = nn.load(tmp_path / "a")
    assert (
        json.loads(first.stdout)["mistakes"]
        == json.loads(again.stdout)["mistakes"]
        == [t.mistakes for t in run.traces]
    )
    assert run.trace.target.radius == Fraction(1, 3)


def test_nothing_is_overwritten_unasked(cli, tmp_path):
    out = tmp_path / "run"
    cli("run", "iid-threshold", "--trials", 3, "--steps", 9, "--out", out)
    (out / "notes.txt").write_text("mine")
    assert cli("run", "iid-threshold", "--out", out).exit_code == 2
    assert cli("run", "worst-case", "--steps", 10**6, "--out", out, "--overwrite").exit_code == 2
    assert len(nn.load(out).traces) == 3
    assert cli("run", "iid-threshold", "--out", out, "--overwrite").exit_code == 0
    assert sorted(path.name for path in out.iterdir()) == [
        "notes.txt",
        "scenario.toml",
        "summary.json",
        "trial-0000.parquet",
    ]
    assert cli("run", "iid-threshold", "--out", tmp_path, "--overwrite").exit_code == 2
    assert list(tmp_path.iterdir()) == [out]


def test_a_damaged_or_newer_run_is_named(tmp_path):
    nn.save(nn.simulate(IID(), nn.Threshold(), steps=9), tmp_path)
    (tmp_path / "trial-0000.parquet").write_bytes(b"PAR1")
    with pytest.raises(nn.InputError, match="damaged"):
        nn.load(tmp_path).traces[0]
    (tmp_path / "summary.json").write_text('{"format": 99}')
    with pytest.raises(nn.InputError, match="Upgrade"):
        nn.load(tmp_path)


def test_a_deep_run_saved_in_format_1():
    run = nn.load(RELEASED / "format-1-worst-case")
    assert (run.summary["mistakes"], run.trace.mistakes) == ([60], 60)
    assert run.trace.point(60) == ((1 + Fraction(1, 3**60)) / 2,)
    assert_same(run.trace, nn.Scenario.open(RELEASED / "format-1-worst-case").trace())


def test_a_noisy_run_saved_in_format_1():
    run = nn.load(RELEASED / "format-1-noisy")
    assert [trace.mistakes for trace in run.traces] == run.summary["mistakes"]
    for trace in run.traces:
        again = nn.replay(trace.points, trace.label, trace.learner)
        assert np.array_equal(trace.by_k["5"], again.by_k["5"])
        assert np.array_equal(trace.truth, trace.target.labels(nn.Block(trace.points)))
