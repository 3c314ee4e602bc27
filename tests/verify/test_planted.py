"""Faults outside the search, each planted in the source of a function. `verify` catches all."""

import inspect
import textwrap

import pytest

from online_nn.data.stream import Stream
from online_nn.learners import erm, memory, schedule
from online_nn.learners.vote import Vote
from online_nn.processes import Smoothed
from online_nn.results.baselines import Baselines
from online_nn.simulation import games, runs, trace
from online_nn.simulation.referee import Referee
from online_nn.targets.regression import Regression
from online_nn.theory import batch_means, growth, pac
from online_nn.theory.verdict import verdict_on
from online_nn.verify import result_of, selected

FAULTS = [
    ("delay", games.recorded_game, "delay=timing.lag", "delay=0"),
    ("delay", games.Timing.lag.fget, "(self.delay if", "(0 if"),
    ("scale", games.recorded_game, "[: timing.warmup]", ""),
    (
        "summary",
        Baselines.predictions,
        "shifted[chunk.first : len(label)]",
        "guesses[chunk.first :]",
    ),
    ("summary-delay", Baselines.predictions, "chunk.delay + 1", "1"),
    ("reservoir-ages", memory.Reservoir.plan, "leaving, rows + 1", "rows - self.size, rows + 1"),
    ("weighted-votes", Vote.rule.func, "self.weighted", "False"),
    ("k-log", schedule._Formula.at, "np.log(n)", "np.log2(n)"),
    ("regression-noise", Regression.reveal, "float(self.noise)", "2 * float(self.noise)"),
    ("verdicts", verdict_on, "not theorem.unmet(s)", "True"),
    ("coverage", growth.interval, "half = ", "half = 0.1 * "),
    ("exponent-coverage", growth.interval, "half = ", "half = 0.1 * "),
    ("false-alarms", batch_means._half_width, "return ", "return 0.1 * "),
    ("power", batch_means._half_width, "return ", "return 10 * "),
    ("horizon-gaps", Stream.ahead, "self.positions is None or not horizon", "True"),
    ("costs", Vote.rule.func, "reshape(size, size)", "reshape(size, size).T.copy()"),
    ("weighted-features", runs.replay, "metric, weights))", "metric))"),
    ("summary", trace.first_half, "steps // 2", "steps // 3"),
    ("delay", memory.Window.plan, "self.size + 1", "self.size"),
    ("smoothed-tries", Smoothed.chance, "(extra / self.sigma.numerator)", "0"),
    ("pac-threshold", pac.risk_bound, "min(sides * math", "min(2 * sides * math"),
    ("pac-rectangle", erm.RunningRectangle._learn, "list(map(max, self.high, point))", "[1]"),
    ("pac-finite", erm.RunningFinite._learn, "min(self.errors)", "max(self.errors)"),
    ("influence", Referee.accept, ", answers.neighbor\n", ", answers.neighbor // 2\n"),
    ("neighbors", Referee.accept, ", answers.neighbor\n", ", answers.neighbor // 2\n"),
]


def plant(monkeypatch, function, old, new):
    source = textwrap.dedent(inspect.getsource(function))
    source = "from __future__ import annotations\n" + source[source.index("def ") :]
    assert old in source
    made = {}
    exec(source.replace(old, new), function.__globals__, made)
    monkeypatch.setattr(function, "__code__", made[function.__name__].__code__)


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: f"{fault[0]}: {fault[1].__name__}")
def test_a_planted_fault_is_caught(monkeypatch, fault):
    ((_, check),) = selected(fault[:1])
    plant(monkeypatch, *fault[1:])
    result = result_of(check)
    assert not result["passed"] and "error" not in result
