"""The loop's contract: seeds, prefixes, shortcuts, and what a user's own process can do."""

import math
import pickle
import signal
from copy import deepcopy
from fractions import Fraction
from functools import partial

import numpy as np
import oracle
import pytest

import online_nn as nn
from online_nn import compiled, processes
from online_nn.processes import (
    IID,
    Adversary,
    Budgeted,
    Planner,
    Smoothed,
    UniformlyDominated,
    WorstCase,
)

COLUMNS = (
    "points",
    "label",
    "prediction",
    "mistake",
    "neighbor",
    "distance",
    "log_distance",
    "memory",
)
ENDLESS = [cls for kind, cls in processes.KINDS.items() if kind not in ("points", "seeder")]
ENDLESS[ENDLESS.index(processes.Planner)] = partial(processes.Planner, horizon=100)


def assert_prefix(short, long):
    for name in COLUMNS:
        assert np.array_equal(getattr(short, name), getattr(long, name)[: len(short)]), name


class Plain:
    """A k-NN learner that shows the loop nothing but `predict` and `learn`."""

    def __init__(self, knn):
        self.knn = knn

    def start(self, space, seed):
        fresh = Plain(self.knn)
        fresh.inner = self.knn.start(space, seed)
        return fresh

    def __getattr__(self, name):
        if name not in ("predict", "learn", "neighbor", "size"):
            raise AttributeError(name)
        return getattr(self.inner, name)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("process", ENDLESS)
def test_a_run_is_a_prefix_of_a_longer_one(process, noise):
    short, long = (
        nn.simulate(process(), nn.Threshold(noise=noise), steps=n, seed=3) for n in (130, 1300)
    )
    assert (len(short), len(long)) == (131, 1301)
    assert_prefix(short, long)


@pytest.mark.parametrize("process", [IID(), Smoothed(0.02), UniformlyDominated(0.8), Budgeted()])
@pytest.mark.parametrize(
    ("target", "knn", "space"),
    [
        (nn.Ball(), nn.KNN(), nn.Cube(2)),
        (nn.Wave(), nn.KNN(window=90), nn.Cube(2, "chebyshev")),
        (nn.Halfspace(), nn.KNN(reservoir=50), nn.Cube(2, "manhattan", (0.1, 3))),
        (nn.Ball(), nn.KNN(keep="mistakes"), nn.Cube(3)),
        (nn.Stripes(4, noise=0.1), nn.KNN("log", weights="distance"), nn.Cube(2)),
        (nn.Ball(noise=0.2), nn.KNN((3, 9), costs=[[0, 1], [2.5, 0]]), nn.Cube(2)),
        (nn.Ball(noise=0.2), nn.KNN("local"), nn.Cube(2)),
    ],
)
def test_shortcuts_equal_the_plain_loop(process, target, knn, space, monkeypatch):
    monkeypatch.setattr("online_nn.processes.sieve.applies", lambda past: False)  # k-NN's alone.
    fast, plain = (
        nn.simulate(process, target, learner, steps=500, space=space)
        for learner in (knn, Plain(knn))
    )
    assert_prefix(fast, plain)


def test_threads_change_nothing(monkeypatch):
    traces = []
    for count in (1, 3):
        monkeypatch.setattr(compiled.pool, "_threads", count)
        traces.append(nn.simulate(IID(), nn.Ball(noise=0.1), nn.KNN(3), steps=100_000))
    assert_prefix(*traces)


def test_seeds_and_trials_differ():
    firsts = {
        nn.simulate(IID(), nn.Threshold(), steps=1, seed=s, trial=t).points[0, 0]
        for s in (0, 1)
        for t in (0, 1)
    }
    assert len(firsts) == 4


@pytest.mark.parametrize("process", [WorstCase(), Adversary()])
@pytest.mark.parametrize(("target", "steps"), [(nn.Threshold(), 10_000), (nn.Ball(), 2000)])
def test_every_round_is_a_mistake(process, target, steps):
    trace = nn.simulate(process, target, steps=steps)
    assert trace.mistakes == steps
    assert np.isfinite(trace.log_distance[1:]).all()
    assert trace.log_distance[-1] < -steps / 2


@pytest.mark.parametrize("process", [WorstCase(), Adversary()])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize(
    "target",
    [
        nn.Threshold("1/3"),
        nn.Halfspace((1, -2, 0), -0.3),
        nn.Ball(radius=0.6),
        nn.Ball(radius=0.01),
        nn.Wave(),
        nn.Stripes(),
    ],
)
def test_the_worst_cases_against_the_oracle(process, target, metric):
    dim = 2 if isinstance(target, nn.Ball) else 3
    trace = nn.simulate(process, target, steps=50, space=nn.Cube(dim, metric))
    points = [trace.point(row) for row in range(len(trace))]
    assert trace.neighbor[1:].tolist() == [
        rows[0] for rows in oracle.neighbors(points, 1, metric)[1:]
    ]
    assert trace.mistakes == 50
    assert all(0 <= c <= 1 for point in points for c in point)


def test_the_worst_case_in_closed_form():
    trace = nn.simulate(WorstCase(), nn.Threshold(), steps=800)
    assert trace.point(800) == ((1 + Fraction(1, 3) ** 800) / 2,)
    assert trace.log_distance[1:] == pytest.approx(np.log(2) - np.arange(1, 801) * np.log(3))


def test_an_adversary_that_finds_nothing_says_so():
    trace = nn.simulate(Adversary(), nn.Separated(), steps=60)
    assert trace.mistakes + np.nansum(trace.log["gave_up"]) == 60
    assert trace.mistakes <= 3
    assert (abs(trace.points - 0.5) >= 0.05).all()


def test_a_users_adaptive_process_sees_the_learner_and_logs():
    class Hunter:
        def __init__(self):
            self.calls = 0

        def draw(self, past, rng, limit):
            self.calls += 1
            x = next((x for x in rng.random((5, 2)) if past.wrong(x)), rng.random(2))
            past.log(calls=self.calls, said=past.predict(x) or 0, truth=past.truth(x), note="seen")
            assert len(past.points) == len(past.labels) == len(past.mistakes) == past.round
            return x

    hunter = Hunter()
    for _ in range(2):
        trace = nn.simulate(hunter, nn.Ball(), steps=200)
        assert trace.log["calls"].tolist() == list(range(1, 202))
    assert np.array_equal(trace.log["said"][1:], trace.prediction[1:])
    assert np.array_equal(trace.log["truth"], trace.label)
    assert set(trace.log["note"]) == {"seen"}


@pytest.mark.parametrize("culprit", ["process", "target", "learner"])
def test_an_error_names_its_round(culprit):
    def fail(name, x):
        return 1 // (name != culprit or x != 50)

    class Learner:
        def predict(self, x):
            return fail("learner", x[0])

        def learn(self, x, y):
            pass

    with pytest.raises(nn.RoundError, match="Round 50: ZeroDivisionError") as caught:
        nn.simulate(
            lambda past, *_: fail("process", past.round) * float(past.round),
            lambda x: fail("target", x[0]),
            Learner(),
            steps=99,
        )
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_ctrl_c_keeps_the_finished_rounds():
    def process(past, rng, limit):
        if past.labels.size == 40:
            raise KeyboardInterrupt
        return rng.random()

    with pytest.raises(nn.Interrupted) as caught:
        nn.simulate(process, nn.Threshold(), steps=99)
    assert (len(caught.value.trace), caught.value.trace.partial) == (40, True)
    assert_prefix(
        caught.value.trace,
        nn.simulate(lambda past, rng, limit: rng.random(), nn.Threshold(), steps=99),
    )


def test_rates_and_hits():
    trace = nn.replay([0, 10, 1, 9, 2, 8], [0, 1, 0, 0, 0, 1])
    assert trace.mistake.tolist() == [False, True, False, True, False, True]
    assert trace.hits.tolist() == [2, 1, 1, 1, 0, 0]
    assert trace.cumulative_rate[1:].tolist() == [1, 1 / 2, 2 / 3, 2 / 4, 3 / 5]
    assert trace.recent_rate(2)[1:].tolist() == [1, 0.5, 0.5, 0.5, 0.5]
    assert (trace.steps, trace.mistake_rate, trace.late_rate) == (5, 0.6, 2 / 3)


def test_a_space_of_objects_against_brute_force():
    space = nn.Ultrametric()
    trace = nn.simulate(Smoothed(0.3), nn.Branch(), nn.KNN(window=40), steps=150, space=space)
    for row in range(1, 151):
        memory = range(max(row - 40, 0), row)
        assert trace.neighbor[row] == min(
            memory, key=lambda i: space.distance(*trace.points[[i, row]])
        )
    assert trace.distance[1] == space.distance(*trace.points[:2])


@pytest.mark.parametrize("duplicate", [deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_a_copied_learner_goes_its_own_way(duplicate):
    learner = nn.KNN().start(dim=2)
    learner.learn((0.0, 0.0), "a")
    assert learner.predict((1.0, 1.0)) == "a"
    twin = duplicate(learner)
    learner.learn((1.0, 1.0), "b")
    twin.learn((0.9, 0.9), "c")
    for each in (learner, twin):
        each.learn((Fraction(1, 3), 5), "deep")
    assert (learner.predict((1.0, 0.9)), twin.predict((1.0, 0.9))) == ("b", "c")
    assert duplicate(twin).predict((0.0, 4.0)) == "deep"


def test_equal_labels_of_different_types_are_one_class():
    def fractions_then_floats(past, rng, limit):
        past.predict(0.5)
        if past.round < 40:
            return Fraction(past.round, 41)
        return rng.random((limit, 1))

    given, plain = (
        nn.simulate(fractions_then_floats, target, nn.KNN(k=5), steps=300)
        for target in (lambda x: round(4 * x[0]), lambda x: round(float(4 * x[0])))
    )
    assert given.prediction.tolist() == plain.prediction.tolist()
    assert np.array_equal(given.log["share"], plain.log["share"], equal_nan=True)


@pytest.mark.parametrize("process", [IID(), Smoothed()])
def test_a_subclass_of_a_target_is_asked_for_its_own_labels(process):
    class Bitten(nn.Ball):
        def label(self, x):
            return super().label(x) * (x[0] < 0.5)

    own, wrapped = (
        nn.simulate(process, target, steps=2000, space=nn.Cube(2))
        for target in (Bitten(), Bitten().label)
    )
    assert_prefix(own, wrapped)


@pytest.mark.parametrize(
    "target", [nn.Stripes(noise=0.3), nn.Tsybakov(), nn.Linear(noise=1), nn.Constant(noise=0.5)]
)
def test_noise_is_the_same_one_round_at_a_time(target):
    def peeking(past, rng, limit):
        past.predict(0.5)
        return rng.random()

    single, block = (nn.simulate(process, target, steps=500) for process in (peeking, IID()))
    assert_prefix(single, block)
    assert np.array_equal(single.truth, block.truth)


@pytest.mark.parametrize("learner", [nn.KNN(), nn.KNN(k=5), nn.Capped()])
def test_the_adversary_always_finds_a_mistake_on_the_rationals(learner):
    assert nn.simulate(Adversary(), nn.Rational(), learner, steps=300).mistakes == 300


def test_the_adversary_can_take_over_from_another_process():
    def relay(past, rng, limit):
        return (Adversary() if past.round % 100 >= 50 else IID()).draw(past, rng, 1)

    assert nn.simulate(relay, nn.Threshold(), steps=199).mistake.reshape(2, 100)[:, 50:].all()


def test_the_keys_of_a_table_are_not_a_point():
    import pandas as pd

    for table in ({0: 0.5, 1: 0.5}, {0.25, 0.5}, pd.DataFrame([[0.5, 0.5]])):
        with pytest.raises(nn.InputError):
            nn.KNN().start(dim=2).learn(table, 0)


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_log_distance_is_finite_under_extreme_weights(size):
    trace = nn.replay([[0, 0], [size, 0], [size, 1]], [0, 1, 1], weights=[size, 0])
    assert trace.log_distance.tolist() == pytest.approx([math.inf, 2 * math.log(size), -math.inf])


def test_ctrl_c_is_heard_while_compiling():
    import llvmlite.binding as llvm

    def compiling(past, rng, limit):
        if past.round == 1:
            llvm.initialize_native_target()
            llvm.initialize_native_asmprinter()
            machine = llvm.Target.from_default_triple().create_target_machine()
            engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
            engine.set_object_cache(lambda *_: signal.raise_signal(signal.SIGINT))
            engine.finalize_object()
        return rng.random()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(nn.Interrupted):
        nn.simulate(compiling, nn.Threshold(), steps=2_000_000)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_a_class_is_no_learner():
    with pytest.raises(nn.InputError, match=r"write KNN\(\)"):
        nn.replay([[0], [1]], [0, 1], nn.KNN)


@pytest.mark.parametrize(
    "knn", [nn.KNN(window=90), nn.KNN(3, reservoir=90), nn.KNN(keep="mistakes")]
)
def test_a_thinned_tape_equals_the_plain_loop(knn):
    runs = [
        nn.simulate(Smoothed(1 / 600), nn.Threshold(), one, steps=150) for one in (knn, Plain(knn))
    ]
    assert_prefix(*runs)


def test_tries_that_cannot_fit_are_refused():
    with pytest.raises(nn.InputError, match="tries a round"):
        nn.simulate(Planner(1e-6), nn.Threshold(), steps=1, space=nn.Cube(100_000))
