"""Ordinary data that could be far slower than its clean twin, and very small σ."""

from functools import partial

import numpy as np

import online_nn as nn
from benchmarks.harness import Row, best_of
from online_nn.processes import IID, Smoothed

ROWS = 20_000


def twins():
    """Each with its name, and the arguments of `replay` for it and for its twin."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(ROWS, 64)), rng.integers(100, size=ROWS)
    clean, filled, split, uneven = {"X": x, "y": y}, x.copy(), x.copy(), x * np.logspace(-3, 3, 64)
    filled[77, 5], split[:, 9] = 9.97e36, 1e8 * rng.integers(2, size=ROWS)
    yield "`scale = standard`", clean | {"scale": "standard"}, clean
    yield "weights of 0.333333333", clean | {"weights": [0.333333333] * 64}, clean
    yield "a cell of 9.97e36", clean | {"X": filled}, clean
    yield "a column of 0 and 1e8", clean | {"X": split}, clean
    yield "columns from 1e-3 to 1e3", clean | {"X": uneven}, clean
    yield "far from the origin", clean | {"X": x + 1e9}, clean
    yield "rows of uneven size", clean | {"X": x * rng.lognormal(size=(ROWS, 1))}, clean
    yield "each row 100 times", clean | {"X": x[rng.integers(ROWS // 100, size=ROWS)]}, clean
    for metric in ("chebyshev", "euclidean", "manhattan"):
        for values in (2, 4):
            whole = clean | {"X": rng.integers(values, size=(ROWS, 50)) * 1.0, "metric": metric}
            whole["learner"] = nn.KNN(5)
            yield f"{metric} on {values} tenths", whole | {"X": whole["X"] / 10}, whole


def against(name, own, twin, peer, goal):
    ours, theirs = best_of(own), best_of(twin)
    return Row(name, peer, ours / theirs, goal, f"{ours:.3f} s against {theirs:.3f} s", True)


def measure():
    for name, own, twin in twins():
        yield against(name, partial(nn.replay, **own), partial(nn.replay, **twin), "its twin", 3)
    rng = np.random.default_rng(0)
    replay = partial(nn.replay, rng.random((ROWS, 3)), rng.integers(100, size=ROWS))
    costly = nn.KNN(25, costs=rng.integers(1, 9, (100, 100)).tolist())
    yield against(
        "costs for 100 classes", partial(replay, costly), partial(replay, nn.KNN(25)), "none", 10
    )
    simulate = partial(nn.simulate, target=nn.Threshold(), steps=ROWS, space=nn.Cube(10))
    yield against(
        "atoms, d = 10", partial(simulate, IID(atoms=0.5)), partial(simulate, IID()), "none", 3
    )
    on_the_disc = partial(nn.simulate, target=nn.Ball(), steps=10**5)
    for sigma in (1e-6, 1e-9):
        own, twin = partial(on_the_disc, Smoothed(sigma)), partial(on_the_disc, Smoothed(0.1))
        yield against(f"`smoothed` on the disc, σ = {sigma:g}", own, twin, "σ = 0.1", 20)
