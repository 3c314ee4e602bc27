"""Every shipped process, target and learner together, by default. VERBOSE=1 lists the slow ones."""

import os
from contextlib import suppress
from functools import partial
from itertools import product
from time import perf_counter

import online_nn as nn
from benchmarks.adaptive import in_plain_python
from benchmarks.harness import Row, best_of
from online_nn import learners, processes, targets

STEPS, GOAL = 2000, 10


def seconds(process, target, learner):
    """None if the setting is refused, or if it needs ever more digits."""
    parts = {"process": process, "target": target, "learner": learner}
    table = {key: {"kind": kind} for key, kind in parts.items()}
    with suppress(nn.InputError):
        first = nn.Scenario.from_table(table | {"steps": 200}).trace()
        if sum(point.deep for point in first.exact.values()) < 20:
            scenario, began = nn.Scenario.from_table(table | {"steps": STEPS}), perf_counter()
            trace = scenario.trace()
            taken = perf_counter() - began
            return taken if sum(point.deep for point in trace.exact.values()) < STEPS / 10 else None
    return None


def measure():
    unit = best_of(partial(nn.simulate, in_plain_python, nn.Ball(), steps=STEPS), 5)
    cases = product(processes.KINDS, targets.KINDS, learners.KINDS)
    ratios = sorted((taken / unit, case) for case in cases if (taken := seconds(*case)))
    slow = [(ratio, " × ".join(case)) for ratio, case in ratios if ratio > GOAL]
    if os.environ.get("VERBOSE"):
        print(*(f"{ratio:5.1f} {case}" for ratio, case in slow), sep="\n")
    worst, case = ratios[-1]
    median = ratios[len(ratios) // 2][0]
    detail = f"{' × '.join(case)}; {len(slow)} are over, and the median is {median:.2g}"
    work = f"the slowest of {len(ratios)} shipped combinations"
    yield Row(work, "an adaptive process in plain Python", worst, GOAL, detail, at_most=True)
