import itertools
import random

import numpy as np
import pytest

import online_nn as nn
from online_nn import learners, processes, spaces, targets
from online_nn.catalog.checks import (
    CheckError,
    check_learner,
    check_process,
    check_space,
    check_target,
)
from online_nn.processes import Domination


@pytest.mark.parametrize("kind", processes.KINDS)
def test_built_in_processes_pass(kind):
    values = {"points": [0, "1/3", 1]} if kind == "points" else {}
    setting = (nn.ZeroTurn(), nn.Ultrametric()) if kind == "seeder" else ()
    assert check_process(processes.KINDS[kind](**values), *setting) is None


@pytest.mark.parametrize("kind", targets.KINDS)
def test_built_in_targets_pass(kind):
    space = nn.Ultrametric() if kind in ("branch", "zero-turn") else None
    assert check_target(targets.KINDS[kind](), space) is None


@pytest.mark.parametrize("kind", learners.KINDS)
def test_built_in_learners_pass(kind):
    assert check_learner(learners.KINDS[kind]()) is None


@pytest.mark.parametrize("kind", spaces.KINDS)
def test_built_in_spaces_pass(kind):
    assert check_space(spaces.KINDS[kind]()) is None


def made(base=object, **members):
    return type("Mine", (base,), members)()


def uniform(self, past, rng, limit):
    return rng.random((limit, 1))


def hoarder(past, rng, limit):
    return next(past.state.setdefault("draws", (rng.random() for _ in itertools.count())))


SHARED = itertools.count(1)
SMOOTHED = {"draw": uniform, "domination": Domination.SMOOTHED}


@pytest.mark.parametrize(
    ("process", "advice"),
    [
        (lambda past, rng, limit: random.random(), "Draw from the `rng`"),
        (lambda past, rng, limit: 1 / next(SHARED), "not in a global"),
        (lambda past, rng, limit: rng.random((1000, 1)), "at most `limit`"),
        (lambda past, rng, limit: None, "returned None"),
        (lambda past, rng, limit: (0.1, 0.2), "2 coordinates"),
        (lambda past, rng, limit: 1 / 0, r"test_checks.py, line \d+\) raised ZeroDiv"),
        (hoarder, "cannot be copied"),
        (made(**SMOOTHED), "no rate"),
        (made(**SMOOTHED, rate=lambda self, delta, dim: 1), "fall to 0"),
        (made(**SMOOTHED, rate=lambda self, delta, dim: delta / 2), "below delta"),
        (made(draw=uniform, domination="tame"), "Use a member"),
        (processes.IID, "an instance"),
    ],
)
def test_faulty_processes(process, advice):
    with pytest.raises(CheckError, match=advice):
        check_process(process)


def half(self, x):
    return int(x[0] > 0.5)


@pytest.mark.parametrize(
    ("target", "advice"),
    [
        (lambda x: next(SHARED), "two labels"),
        (lambda x: np.array(x) > 0.5, "hashable"),
        (made(label=half, labels=lambda self, block: block.x[:, 0] > 0.6), "Make them agree"),
        (made(label=half, labels=lambda self, block: block.x > 0.5), "one label a row"),
        (made(nn.Target, label=lambda self, x: "dry"), "`classes`"),
        (made(nn.Target, label=half, clearance=lambda self, x: x[:, 0]), "lower bound"),
    ],
)
def test_faulty_targets(target, advice):
    with pytest.raises(CheckError, match=advice):
        check_target(target)


def flip(self, x):
    self.answer = 1 - self.answer
    return self.answer


@pytest.mark.parametrize(
    ("members", "advice"),
    [
        ({"predict": flip, "answer": 0}, "predict changes"),
        ({"predict": lambda self, x: next(SHARED)}, "one seed differ"),
        ({"predict": lambda self, x: None}, "not None"),
        ({"predict": half, "neighbor": 50}, "earlier row"),
        ({}, "needs predict"),
    ],
)
def test_faulty_learners(members, advice):
    with pytest.raises(CheckError, match=advice):
        check_learner(made(learn=lambda self, x, y: None, **members))


@pytest.mark.parametrize(
    ("members", "advice"),
    [
        ({"distance": lambda self, a, b: (a - b) ** 2}, "triangle"),
        ({"distance": lambda self, a, b: a - b}, "0 or more"),
        ({"distance": lambda self, a, b: max(a - b, 0)}, "symmetric"),
        ({"distance": lambda self, a, b: 1}, "to itself"),
        ({"sample": lambda self, rng, count: np.random.rand(count)}, "one seed"),
        ({"sample": lambda self, rng, count: [0.5]}, "`count`"),
    ],
)
def test_faulty_spaces(members, advice):
    line = {"distance": lambda self, a, b: abs(a - b), "sample": lambda s, rng, n: rng.random(n)}
    check_space(made(nn.Space, **line))
    with pytest.raises(CheckError, match=advice):
        check_space(made(nn.Space, **line | members))
