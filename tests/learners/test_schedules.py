"""k and the window as functions of the round; the cap; exponential weights."""

import math
from itertools import accumulate

import numpy as np
import oracle
import pytest

import online_nn as nn
from online_nn.learners.schedule import sizes_at
from online_nn.processes import IID, Adversary, Points, Smoothed

SCHEDULES = {
    "5*log": lambda n: int(5 * math.log(n)),
    "log^2": lambda n: int(math.log(n) ** 2),
    "log^3": lambda n: int(math.log(n) ** 3),
    "sqrt": math.isqrt,
    "3 * sqrt(n)": lambda n: math.isqrt(9 * n),
    "0.5*n**(2/3)": lambda n: max(m for m in range(n + 1) if 8 * m**3 <= n * n),
    "sqrt*log": lambda n: int(math.sqrt(n) * math.log(n)),
}


@pytest.mark.parametrize("name", SCHEDULES)
def test_values(name):
    expected = [max(SCHEDULES[name](n), 1) for n in range(1, 1100)]
    assert sizes_at(nn.KNN(name).k, np.arange(1, 1100)).tolist() == expected


@pytest.mark.parametrize("bad", ["n", "2*n", "sqrt*sqrt", "log^-1", "0*log", "log*", "n^1", "lg"])
@pytest.mark.parametrize("parameter", ["k", "window"])
def test_refusals(parameter, bad):
    with pytest.raises(nn.InputError, match="slower than n"):
        nn.KNN(**{parameter: bad})


def wavering(n):
    return 2 + n % 7


@pytest.mark.parametrize("window", [None, *SCHEDULES, wavering])
@pytest.mark.parametrize("k", [1, "2*log", wavering])
def test_blocks_rounds_and_tapes_against_the_oracle(k, window):
    def size(schedule, n):
        rule = SCHEDULES.get(schedule, lambda n: int(2 * math.log(n)) if schedule == "2*log" else 1)
        return max(wavering(n) if schedule is wavering else rule(n), 1)

    learner = nn.KNN(k, window)
    trace = nn.simulate(Smoothed(0.5), nn.Ball(), learner, steps=150)
    again, running = nn.replay(trace.points, trace.label, learner), learner.start(dim=2)
    oldest = list(
        accumulate((n - size(window, n) if window else 0 for n in range(1, 151)), max, initial=0)
    )
    for n, x in enumerate(trace.points):
        gaps = np.hypot(*(trace.points - x).T)
        voters = sorted(range(oldest[n], n), key=gaps.__getitem__)[: size(k, max(n, 1))]
        if n:
            expected = oracle.vote(trace.label[voters].tolist())
            assert trace.prediction[n] == again.prediction[n] == running.predict(x) == expected
            assert trace.memory[n] == n - oldest[n]
        running.learn(x, trace.label[n])


def test_a_growing_window_in_chunks_and_saved(tmp_path):
    scenario = nn.Scenario(IID(), nn.Threshold(), nn.KNN(window="sqrt"), steps=600_000)
    chunks, trace = [], scenario.trace()
    summary = nn.run_trials(scenario, chunks.append)
    assert len(chunks) > 1 and (summary["mistakes"], summary["memory"]) == ([trace.mistakes], 774)
    learner = scenario.learner.start()
    learner.learn_many(trace.points[:3000], trace.label[:3000])
    learner.save(tmp_path / "saved")
    twin = nn.load_learner(tmp_path / "saved")
    twin.learn_many(trace.points[3000:9000], trace.label[3000:9000])
    assert (twin.size, twin.neighbors(trace.points[9000])) == (94, [trace.neighbor[9000]])


def test_a_function_is_saved_by_its_name_alone(tmp_path):
    trace = nn.simulate(IID(), nn.Threshold(), nn.KNN([1, wavering], wavering), steps=50)
    nn.save(trace, tmp_path / "run")
    run = nn.load(tmp_path / "run")
    assert run.scenario["learner"]["window"] == "python:wavering"
    assert (run.trace.by_k["python:wavering"] == trace.by_k["python:wavering"]).all()
    with pytest.raises(nn.InputError, match="holds no function"):
        nn.Scenario.open(tmp_path / "run")
    with pytest.raises(nn.InputError, match="cannot be saved"):
        trace.learner.start().save(tmp_path / "learner")
    with pytest.raises(nn.InputError, match="must give a number"):
        nn.simulate(IID(), nn.Threshold(), nn.KNN(lambda n: None), steps=5)
    with pytest.raises(nn.RoundError, match="at n = 50: ZeroDivisionError"):
        nn.simulate(IID(), nn.Threshold(), nn.KNN(lambda n: 1 / (n - 50)), steps=99)
    assert (
        nn.simulate(IID(), nn.Ball(), nn.KNN(window=lambda n: 2**n), steps=1100).memory[-1] == 1100
    )


@pytest.mark.parametrize("cap", [1, 2, 5])
def test_the_cap(cap):
    trace = nn.simulate(IID(), nn.Ball(), nn.Capped(cap), steps=400)
    assert trace.hits.max() == cap
    for n in range(1, 401):
        held = np.flatnonzero(np.bincount(trace.neighbor[1:n], minlength=n) < cap)
        assert (
            trace.neighbor[n] == held[np.hypot(*(trace.points[held] - trace.points[n]).T).argmin()]
        )


def test_the_chances_of_exponential_weights():
    learner, errors = nn.Hedge(cells=4).start(nn.Cube()), np.zeros(5)
    for n, (x, y) in enumerate([(0.5, 1), (0.25, 0), (0.6, 0), (-1.0, 1), (1.0, 1)], 1):
        says = x >= np.arange(5) / 4
        weights = np.exp(-errors * math.sqrt(8 * math.log(5) / n))
        assert learner.chances((x,))[1] == pytest.approx(weights[says].sum() / weights.sum())
        learner.learn((x,), y)
        errors += says != y


@pytest.mark.parametrize("process", [Smoothed(), Adversary(), Points([0.1, 0.9, 0.9, 0.2] * 60)])
def test_regret_is_against_the_best_of_all_thresholds(process):
    scenario = nn.Scenario(process, nn.Threshold(noise=0.2), nn.Hedge(), steps=200)
    trace, summary = scenario.trace(), nn.run_trials(scenario)
    xs = [trace.point(row)[0] for row in range(1, 201)]
    best = min(
        sum((x >= c) != y for x, y in zip(xs, trace.label[1:], strict=True)) for c in [*xs, 2]
    )
    assert (summary["best_threshold"], summary["regret"]) == (best, trace.mistakes - best)
