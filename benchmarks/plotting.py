"""Plotting a long run against a short one, from a loaded trace to the bytes of a PNG."""

from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

import online_nn as nn
from benchmarks.harness import Row, best_of
from online_nn import viz
from online_nn.viz.figure import render

PANELS = {
    "the five curves": ["mistakes", "rate", "tail", "distance", "hits"],
    "the curves and the cells": ["all"],
}


def _draw(trace: nn.Trace, panels: list[str]) -> bytes:
    return render(viz.plot(trace, panels=panels), "png")


def _loaded(steps: int) -> nn.Trace:
    with TemporaryDirectory() as folder:
        nn.save(nn.Scenario.open("iid-ball", {"steps": steps}).trace(), folder)
        return nn.load(folder).trace


def measure() -> Iterator[Row]:
    traces = _loaded(10**4), _loaded(10**7)
    for what, panels in PANELS.items():
        short, long = (best_of(partial(_draw, trace, panels)) for trace in traces)
        detail = f"{long:.2f} s against {short:.2f} s"
        yield Row(f"Plot {what}, 10^7 rounds", "10^4 rounds", long / short, 1.5, detail, True)
