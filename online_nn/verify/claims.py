"""What a summary claims: its verdicts, and how often its intervals and comparisons are right."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial

import numpy as np

from online_nn.catalog.scenario import Scenario
from online_nn.processes.threshold_laws import threshold_mistakes
from online_nn.results.tally import Digest
from online_nn.results.trials import run_trials
from online_nn.simulation.runs import replay
from online_nn.theory.growth import checkpoints, growth
from online_nn.verify.base import Check, Outcome, mean_of

_VERDICTS = {
    "consistent": ("separated", "budgeted", "fat-cantor", "iid-rational", "stone", "gaussian"),
    "inconsistent": (
        "worst-case",
        "adversary",
        "blanchard",
        "cover-hart",
        "window",
        "not-doubling",
    ),
    "unknown": ("smoothed-noise", "local-k", "weather"),
}


def _verdicts() -> Outcome:
    wrong = 0
    for status, names in _VERDICTS.items():
        for name in names:
            summary = run_trials(Scenario.open(name, {"steps": 30, "trials": 1}))
            wrong += summary["verdict"] != status
    return Outcome(0, wrong)


def _share(hits: Iterable[bool], chance: float) -> Outcome:
    """Student's intervals are approximate for counts, which `bias` allows for."""
    return mean_of(hits, chance, sd=math.sqrt(chance * (1 - chance)), bias=0.01)


def _coverage() -> Outcome:
    def covers(seed: int) -> bool:
        scenario = Scenario.open("iid-threshold", {"steps": 50, "trials": 10, "seed": seed})
        low, high = run_trials(scenario)["interval"] or (0, 0)
        return bool(low <= threshold_mistakes(50) <= high)

    return _share(map(covers, range(300)), 0.95)


def _exponent_coverage() -> Outcome:
    rounds, rng = checkpoints(10_000), np.random.default_rng(0)
    means = np.diff(3 * np.sqrt(rounds), prepend=0)
    curves = rng.poisson(means, (300, 8, len(rounds))).cumsum(axis=2).astype(float)
    intervals = (growth(rounds, trials).interval or (0, 0) for trials in curves)
    return _share((low <= 0.5 <= high for low, high in intervals), 0.95)


def _comparisons(stay: float) -> Outcome:
    """The labels ignore the points. With no `stay`, repeating the last one is no better a guess."""

    def differs(seed: int) -> bool:
        x, u = np.random.default_rng(seed).random((2, 1000))
        labels = np.cumsum(u > (1 + stay) / 2) % 2
        scores = Digest.of(replay(x, labels)).details["baselines"]
        low, high = scores["last_label"]["lead"]["interval"] or (0, 0)
        return bool(high < 0 or (low > 0 and not stay))

    found = map(differs, range(300))
    return mean_of(found, 0.95, sd=0.2, relation="≥") if stay else _share(found, 0.05)


CHECKS = [
    Check("verdicts", "Wrong verdicts, among 15 known settings", _verdicts),
    Check("coverage", "Share of 95% intervals that hold the mean", _coverage),
    Check("exponent-coverage", "The same, for a growth exponent", _exponent_coverage),
    Check("false-alarms", "A baseline is told from its equal", partial(_comparisons, 0)),
    Check("power", "A baseline 15 points better is seen to win", partial(_comparisons, 0.3)),
]
