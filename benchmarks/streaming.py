"""Runs of any length, and live input, through the command line."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import polars as pl

from benchmarks.harness import Row

COMMAND = [sys.executable, "-m", "online_nn"]
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""


def peak_row(work, rounds, *arguments):
    """From a small parent, since a child's peak starts at its parent's size."""
    began = perf_counter()
    command = [sys.executable, "-c", PEAK, *COMMAND, *map(str, arguments), "--json"]
    summary, peak = subprocess.check_output(command, text=True).splitlines()
    assert json.loads(summary)["steps"] == rounds
    detail = f"{perf_counter() - began:.0f} s"
    return Row(f"peak memory, {work}", "1 MB", float(peak), 500, detail, at_most=True)


def write_rows(path, millions):
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for part in range(millions):
            a, b = rng.random((2, 10**6)).round(6)
            label = (np.hypot(a - 0.5, b - 0.5) < 0.3).astype(int)
            pl.DataFrame({"a": a, "b": b, "y": label}).write_csv(file, include_header=not part)


def latencies(*options):
    """From sending a row to reading its answer, in milliseconds, after 1,000 rows."""
    command = [*COMMAND, "replay", "-", "--label", "y", "--follow", *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    times = []
    with subprocess.Popen(command, **pipes) as child:
        os.write(child.stdin.fileno(), b"a,b,y\n")
        for a, b in np.random.default_rng(0).random((6000, 2)):
            row = f"{a},{b},{'dry' if a < b else 'wet'}\n".encode()
            began = perf_counter()
            os.write(child.stdin.fileno(), row)
            child.stdout.readline()
            times.append(1000 * (perf_counter() - began))
    return times[1000:]


def measure():
    for name, options in ("1-NN", ()), ("k = 5, window 100", ("--k", "5", "--window", "100")):
        median, slow = np.quantile(latencies(*options), [0.5, 0.99])
        detail = f"median {median:.2f} ms"
        yield Row(f"`--follow`, {name}: 99% of rows", "1 ms", slow, 1, detail, at_most=True)
    with TemporaryDirectory() as folder:
        write_rows(file := Path(folder, "rows.csv"), 60)
        replay, work = ("replay", file, "--label", "y", "--window", 100), "6·10⁷ rows, window 100"
        yield peak_row(f"`replay`, {work}", 6 * 10**7 - 1, *replay)
        yield peak_row(
            f"`replay --out`, {work}", 6 * 10**7 - 1, *replay, "--out", Path(folder, "run")
        )
    run = "run", "iid-ball", "--steps", 10**9, "--set", "learner.window=100"
    yield peak_row("`run`, 10⁹ rounds, window 100", 10**9, *run)
