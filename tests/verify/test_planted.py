"""Faults outside the search, each planted in the source of a function. `verify` catches all."""

import inspect
import textwrap

import pytest

from online_nn import baselines, runs, scorer
from online_nn.data.stream import Stream
from online_nn.learners import erm, memory, schedule
from online_nn.learners.stepwise import StepwiseKNN
from online_nn.processes import Smoothed
from online_nn.recorded import Recorded
from online_nn.targets.regression import Regression
from online_nn.theory import batch_means, growth, pac
from online_nn.theory.checks import result_of, selected
from online_nn.theory.verdict import verdict
from online_nn.trace import Trace

FAULTS = [
    ("delay", runs.replay, "trial, delay, progress", "trial, 0, progress"),
    ("delay", Recorded.timing.fget, "self.delay +", "0 +"),
    ("scale", runs.replay, "points[:warmup]", "points"),
    ("summary", baselines.baseline_predictions, "guess[first - lag : -lag]", "guess[first:]"),
    ("summary-delay", baselines.baseline_predictions, "trace.delay + 1", "1"),
    (
        "reservoir-ages",
        memory.Reservoir.plan,
        "(leaving, rows + 1)",
        "(rows - self.size, rows + 1)",
    ),
    ("weighted-votes", StepwiseKNN._rule.func, 'knn.weights == "distance"', "False"),
    ("k-log", schedule.k_at, "np.log(n)", "np.log2(n)"),
    ("regression-noise", Regression.reveal, "float(self.noise)", "2 * float(self.noise)"),
    (
        "verdicts",
        verdict,
        "if process is None or",
        'return _yes("", "")\n    if process is None or',
    ),
    ("coverage", growth.interval, "half = ", "half = 0.1 * "),
    ("exponent-coverage", growth.interval, "half = ", "half = 0.1 * "),
    ("false-alarms", batch_means._half_width, "return ", "return 0.1 * "),
    ("power", batch_means._half_width, "return ", "return 10 * "),
    ("horizon-gaps", Stream.ahead, "self.positions is None or not horizon", "True"),
    ("costs", StepwiseKNN._rule.func, "reshape(size, size)", "reshape(size, size).T.copy()"),
    ("weighted-features", runs.replay, "metric, weights)", "metric)"),
    ("summary", Trace.late_rate.fget, "self.steps // 2", "self.steps // 3"),
    ("delay", memory.Window.plan, "self.size + 1", "self.size"),
    ("smoothed-tries", Smoothed.chance, "(extra / self.sigma.numerator)", "0"),
    ("pac-threshold", pac.risk_bound, "min(sides * math", "min(2 * sides * math"),
    ("pac-rectangle", erm.RunningRectangle._learn, "list(map(max, self.high, point))", "[1]"),
    ("pac-finite", erm.RunningFinite._learn, "min(self.errors)", "max(self.errors)"),
    ("influence", scorer.Scorer._write, ", rounds.neighbor\n", ", rounds.neighbor // 2\n"),
    ("neighbors", scorer.Scorer._write, ", rounds.neighbor\n", ", rounds.neighbor // 2\n"),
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
