"""What the page takes from the library: the targets, the noise and the theorems' verdicts."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import product

import numpy as np
import tomli_w

from online_nn import processes, targets
from online_nn.catalog import kinds
from online_nn.core.description import Table
from online_nn.learners import KNN
from online_nn.simulation.parts import resolve
from online_nn.simulation.runs import simulate
from online_nn.spaces import Cube
from online_nn.targets.formula import Formula
from online_nn.theory.predictions import predictions
from online_nn.theory.verdict import verdict_on
from online_nn.viz.picture.truth import expanded

ROUNDS = 5000
KS, NOISES = (1, 3, 5, 15), (0, 0.1, 0.2)
WINDOWS: tuple[int | str, ...] = "all", 100, 10
_PLAYERS = {
    "iid": processes.IID(),
    "smoothed": processes.Smoothed(),
    "worst": processes.WorstCase(),
}
_TARGETS: dict[str, tuple[str, int, Formula]] = {
    "threshold": ("Line: threshold", 1, targets.Threshold(0.6)),
    "interval": ("Line: interval", 1, targets.Ball()),
    "halves": ("Plane: halves", 2, targets.Threshold()),
    "disc": ("Plane: disc", 2, targets.Ball()),
    "wave": ("Plane: wave", 2, targets.Wave()),
}
"""On the line, no boundary is at a binary fraction, as the points are. So it is never exactly
midway between two of them, and some point is always left that 1-NN gets wrong."""


def facts() -> Table:
    """As facts.js describes them."""
    verdicts: list[Table] = []
    verdict_of = {}
    for setting in product(_PLAYERS, _TARGETS, KS, NOISES, WINDOWS):
        if (found := _verdict(*setting)) not in verdicts:
            verdicts.append(found)
        verdict_of[" ".join(map(str, setting))] = verdicts.index(found)
    return {
        "targets": {key: _target(*target) for key, target in _TARGETS.items()},
        "rounds": ROUNDS,
        "flips": {str(noise): _flips(noise) for noise in NOISES},
        "verdicts": verdicts,
        "verdictOf": verdict_of,
    }


def _target(name: str, dim: int, target: Formula) -> Table:
    terms = expanded(target, [(0, 1)] * dim)
    scale = math.lcm(*(int(c.denominator) for c in terms.values()))
    crossing = target.crossing(dim)
    assert crossing
    edge, across = [*crossing[0], Fraction(1, 2)][:2], [*crossing[1], 0][:2]
    table = kinds.describe("target", target)
    return {
        "name": name,
        "dim": dim,
        "table": tomli_w.dumps({key: value for key, value in table.items() if key != "noise"}),
        "terms": [[int(c * scale), i, j] for (i, j), c in terms.items() if c],
        "edge": [c.as_integer_ratio() for c in edge],
        "across": [float(c) for c in across],
    }


def _flips(noise: float) -> list[int]:
    """The rounds whose label the seed 0 flips, whatever the points and the target."""
    trace = simulate(processes.IID(), targets.Constant(noise=noise), steps=ROUNDS, seed=0)
    flipped: list[int] = np.flatnonzero(trace.label != trace.truth).tolist() if noise else []
    return flipped


def _verdict(player: str, key: str, k: int, noise: float, window: int | str) -> Table:
    _, dim, target = _TARGETS[key]
    learner = KNN(k=k, window=None if window == "all" else window)
    parts = resolve(_PLAYERS[player], target.replace(noise=noise), learner, Cube(dim))
    found = verdict_on(setting := parts.setting(strayed=False))
    limits = [
        round(known.value, 6)
        for known in predictions(setting, found, ROUNDS)
        if known.quantity == "late_rate" and known.kind != "if i.i.d."
    ]
    return {"sentence": found.reason, "limit": limits[0] if limits else None}
