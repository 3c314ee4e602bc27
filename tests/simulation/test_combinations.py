"""Every shipped process, target, learner, memory and space together. `pytest --all` plays all."""

import hashlib
import random
from itertools import product

import numpy as np
import pytest

import online_nn as nn
from online_nn import learners, processes, targets
from online_nn.results.trials import run_trials
from online_nn.results.wording import as_text

STEPS, SAMPLE, PARTS = 300, 400, 8
SPACES = [
    {"dim": 1},
    {"dim": 2},
    {"dim": 3, "metric": "chebyshev", "weights": [1, 2, 0]},
    {"kind": "sphere"},
    {"kind": "ultrametric"},
]
MEMORIES = [{}, {"window": 50}, {"reservoir": 20}, {"keep": "mistakes"}]
LEARNERS = [{"kind": kind} for kind in learners.KINDS if kind != "knn"]
LEARNERS += [{"k": k} | memory for k in (1, "sqrt") for memory in MEMORIES]
CASES = list(product(processes.KINDS, targets.KINDS, LEARNERS, SPACES))


def table(process, target, learner, space):
    listed = [
        [(n * (7 + axis) % 31) / 31 for axis in range(space.get("dim", 3))] for n in range(301)
    ]
    return {
        "steps": STEPS,
        "process": {"kind": process} | ({"points": listed} if process == "points" else {}),
        "target": {"kind": target},
        "learner": learner,
        "space": space,
    }


@pytest.mark.parametrize("part", range(PARTS))
def test_what_is_accepted_runs(part, request):
    cases = CASES if request.config.getoption("--all") else random.Random(0).sample(CASES, SAMPLE)
    played = 0
    for case in cases[part::PARTS]:
        try:
            summary = run_trials(nn.Scenario.from_table(table(*case)))
        except nn.InputError:
            continue
        except Exception as error:
            error.add_note(str(case))
            raise
        assert summary["steps"] == STEPS and "Verdict" in as_text(summary), case
        played += 1
    print(played, "of", len(cases[part::PARTS]))
    assert played > len(cases) / PARTS / 4


def test_a_window_outlives_every_deep_row():
    trace = nn.simulate(processes.Bursts(), nn.Ball(), nn.KNN(window=50), steps=700)
    for row in range(400, 701):
        gaps = np.linalg.norm(trace.points[row - 50 : row] - trace.points[row], axis=1)
        assert trace.neighbor[row] == row - 50 + gaps.argmin()


def fingerprint(name, overrides):
    trace = nn.Scenario.open(name, {"steps": 1500} | overrides).trace()
    rows = zip(trace.neighbor.tolist(), trace.mistake.tolist(), strict=True)
    return hashlib.sha256(repr(list(rows)).encode()).hexdigest()[:8]


PINNED = [
    ("iid-ball", {}, "5aba4466"),
    ("smoothed-ball", {}, "0587eaee"),
    ("small-alpha", {}, "6de985af"),
    ("blanchard", {}, "82fbcba2"),
    ("noise-sorter", {}, "f25043a6"),
    ("random-walk", {}, "522943ca"),
    ("sphere", {}, "2e18a5a2"),
    ("sheet", {}, "9159f637"),
    ("cover-hart", {}, "9bd3d34f"),
    ("iid-rational", {}, "21778d6e"),
    ("tree", {"steps": 200}, "12298383"),
    ("reservoir", {"learner.reservoir": 200, "steps": 5000, "seed": 588}, "127dc05f"),
    ("smoothed-ball", {"process.sigma": 0.3}, "53e1d822"),
    ("iid-ball", {"process.kind": "adversary", "steps": 200}, "376f9d81"),
    ("iid-ball", {"process.kind": "uniformly-dominated"}, "100b3990"),
    ("iid-ball", {"process.kind": "sticky"}, "67b255f3"),
    ("iid-threshold", {"process.kind": "rotation"}, "2f5aeec9"),
    ("iid-threshold", {"process.centers": [0.2, 0.7]}, "e8e5153d"),
    ("fat-cantor", {"process": {"kind": "budgeted"}}, "b8322b89"),
]


@pytest.mark.parametrize(("name", "overrides", "expected"), PINNED)
def test_a_seed_draws_what_it_always_did(name, overrides, expected):
    """One setting for each way of drawing. If a new NumPy changes one, draw it from `random`."""
    assert fingerprint(name, overrides) == expected
