"""How time and memory grow."""

import tracemalloc
from functools import partial

import online_nn as nn
from benchmarks.harness import Row, best_of, python
from benchmarks.replay import stream, whole_replay
from online_nn.processes import IID

PEAK = """
import re, sys, time, online_nn as nn
def peak(steps):
    trace = nn.simulate(nn.processes.IID(), nn.Ball(), steps=steps)
    trace.mistake, trace.distance, trace.log_distance, trace.hits
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
before, began = peak(20_000), time.perf_counter()
print((peak(int(sys.argv[1])) - before) / int(sys.argv[1]), time.perf_counter() - began)
"""


def learner_bytes(steps):
    """What letting go of the learner frees, after a run with a window."""
    tracemalloc.start()
    game = nn.Scenario(IID(), nn.Ball(), nn.KNN(window=5000), steps=steps).game()
    game.advance()
    held = tracemalloc.get_traced_memory()[0]
    game.referee.dismiss()
    freed = held - tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return freed


def trials(count, steps, target):
    return [
        trace.mistakes for trace in nn.Scenario(IID(), target, steps=steps, trials=count).traces()
    ]


def measure():
    small, large = (best_of(partial(whole_replay, *stream(rows, 2))) for rows in (10**6, 10**7))
    yield Row(
        "`replay`, 10⁷ rows, d = 2", "10⁶ rows", large / small, 15, f"{large:.2f} s", at_most=True
    )
    for power, steps in [("⁶", 10**6), ("⁷", 10**7), ("⁸", 10**8)]:
        size, seconds = map(float, python("-c", PEAK, str(steps)).split())
        yield Row(
            f"peak memory, 10{power} rounds, d = 2",
            "a byte a round",
            size,
            150,
            f"{seconds:.1f} s",
            at_most=True,
        )
    short, long = (
        best_of(partial(nn.simulate, IID(), nn.Ball(), nn.KNN(window=5000), steps=n)) / n
        for n in (10**5, 10**7)
    )
    yield Row(
        "time a round with a window, 10⁷ rounds",
        "10⁵ rounds",
        long / short,
        1.5,
        f"{long * 1e9:.0f} ns",
        at_most=True,
    )
    short, long = map(learner_bytes, (10**5, 10**7))
    yield Row(
        "the learner's memory with a window, 10⁷ rounds",
        "10⁵ rounds",
        long / short,
        1.5,
        f"{long / 2**20:.1f} MiB allocated",
        at_most=True,
    )
    for name, target in [("threshold", nn.Threshold()), ("disc", nn.Ball())]:
        many, one = (
            best_of(partial(trials, 1000, 1000, target)),
            best_of(partial(trials, 1, 10**6, target)),
        )
        yield Row(
            f"1,000 trials of 1,000 rounds, {name}",
            "one run of 10⁶",
            many / one,
            5,
            f"{many:.2f} s",
            at_most=True,
        )
    x, y = stream(200_000, 2)
    listed, largest = (
        best_of(partial(nn.replay, x, y, nn.KNN(k))) for k in ((1, 3, 5, 9, 15, 25, 51), 51)
    )
    yield Row(
        "seven values of k up to 51",
        "k = 51 alone",
        listed / largest,
        1.5,
        f"{listed:.2f} s",
        at_most=True,
    )
