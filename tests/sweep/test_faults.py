"""Real processes, killed and starved; and a real Dask cluster, started as the docs say."""

import os
import random
import resource
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
import psutil
import pytest
from plugin_support import COMMAND, cli, sandbox, until  # noqa: F401

import online_nn as nn
from online_nn.catalog.importing import load_plugin
from online_nn.sweep import run_sweep

# Each trial leaves its worker's pid, and waits while the test says so.
PLUGIN = """
import os, time
from pathlib import Path
import online_nn as nn

@nn.register("process", "gated")
def gated(past, rng, limit, home="", power=1.0):
    Path(home, f"{os.getpid()}.pid").touch()
    while power > 2 and Path(home, "gate").exists():
        time.sleep(0.01)
    time.sleep(0.005)
    return rng.random((limit, 1)) ** power
"""
SCENARIO = """
steps = 100
trials = 40
[process]
kind = "gated"
home = '{}'
[target]
kind = "threshold"
[sweep]
"process.power" = [1, 2, 3]
"""
SWEEP = "sweep s.toml --plugin mine.py --out out"


@pytest.fixture
def expected(tmp_path):
    Path("mine.py").write_text(PLUGIN)
    Path("s.toml").write_text(SCENARIO.format(tmp_path))
    return [
        nn.simulate(
            lambda past, rng, limit, power=power: rng.random((limit, 1)) ** float(power),
            nn.Threshold(),
            steps=100,
            trial=trial,
        ).mistakes
        for power in (1, 2, 3)
        for trial in range(40)
    ]


def mistakes(folder="out"):
    return pl.read_parquet(f"{folder}/results.parquet")["mistakes"].to_list()


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def started(command, **options):
    with psutil.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                for member in [process, *process.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()


def workers(count):
    until(lambda: len(list(Path().glob("*.pid"))) >= count)
    return [psutil.Process(int(path.stem)) for path in Path().glob("*.pid")]


def test_kill_9_at_random_moments_leaves_no_orphan_and_resumes(expected):
    moments = random.Random(0)
    for attempt in range(4):
        for path in Path().glob("*.pid"):
            path.unlink()
        with started(COMMAND + SWEEP.split()) as sweep:
            until(lambda: any(Path().glob("*.pid")) or sweep.poll() is not None or not attempt)  # noqa: B023
            time.sleep(moments.uniform(0, 0.6))
            children = []
            with suppress(psutil.NoSuchProcess):
                children = sweep.children()
                sweep.kill()
            until(lambda: not any(map(alive, children)))  # noqa: B023
        assert not Path("out/results.parquet").exists() or mistakes() == expected
    assert cli(SWEEP).returncode == 0 and mistakes() == expected


def test_a_second_sweep_a_killed_worker_and_ctrl_c(expected):
    load_plugin("mine.py")
    Path("gate").touch()
    with started([*COMMAND, *SWEEP.split(), "--workers", "2"], stderr=subprocess.PIPE) as sweep:
        workers(2)[0].kill()
        with pytest.raises(nn.InputError, match="Another sweep is running"):
            run_sweep("s.toml", "out", overwrite=True)
        until(lambda: len(list(Path().glob("*.pid"))) == 3)
        children = sweep.children()
        sweep.send_signal(signal.SIGINT)
        assert b"resume" in sweep.communicate()[1] and sweep.returncode == 130
        until(lambda: not any(map(alive, children)))
    assert not Path("out/results.parquet").exists()
    Path("gate").unlink()
    assert 0 < run_sweep("s.toml", "out").resumed <= 80 and mistakes() == expected


def test_a_full_disk(expected, monkeypatch):
    # Under the limit, Python would cache bytecode that is cut short, and break later imports.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def cramped():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_480, 20_480))

    full = cli(SWEEP, preexec_fn=cramped)
    assert full.returncode == 2 and "Cannot write" in full.stderr
    assert "Traceback" not in full.stderr and not Path("out/results.parquet").exists()
    load_plugin("mine.py")
    assert run_sweep("s.toml", "out").resumed < 120 and mistakes() == expected


def documented(start, port):
    lines = (Path(__file__).parents[2] / "docs/sweeps.md").read_text("utf-8").splitlines()
    line = next(line for line in lines if line.startswith(start))
    return [sys.executable, "-m", *line.replace("8786", str(port)).split()]


def listening(*processes):
    family = [member for p in processes for member in (p, *p.children(recursive=True))]
    found = []
    for member in family:
        with suppress(psutil.NoSuchProcess):
            found += [c.laddr for c in member.net_connections() if c.status == "LISTEN"]
    return found


def test_dask_gives_the_same_with_no_shared_files_and_a_killed_worker(expected, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, far = f"tcp://127.0.0.1:{port}", tmp_path / "far"
    far.mkdir()
    there = {"cwd": far, "env": os.environ | {"DASK_TEMPORARY_DIRECTORY": str(far)}}
    Path("d.csv").write_text("x,y\n0,a\n1,b\n0.1,a\n0.9,b\n")
    Path("gate").touch()
    with started(documented("dask scheduler", port), **there) as scheduler:
        until(lambda: ("127.0.0.1", port) in listening(scheduler))
        with started([*COMMAND, *SWEEP.split(), "--scheduler", address]) as sweep:
            until(Path("out/progress.sqlite").exists)
            Path("mine.py").unlink()
            with started(documented("dask worker", port), **there) as nannies:
                victim = workers(2)[0]
                assert {host for host, _ in listening(scheduler, nannies, sweep)} == {"127.0.0.1"}
                victim.parent().kill()
                until(lambda: not alive(victim))
                Path("gate").unlink()
                assert sweep.wait() == 0 and mistakes() == expected

                from distributed import Client

                class Forgetful(Client):
                    """The data file is gone by the time that any worker hears of it."""

                    def submit(self, *args, **kwargs):
                        Path("d.csv").unlink(missing_ok=True)
                        return super().submit(*args, **kwargs)

                data = {"data": {"file": "d.csv", "label": "y"}}
                with Forgetful(address) as client:
                    results = run_sweep(data, "data", {"learner.window": [1, 2]}, scheduler=client)
                assert results.table["mistakes"].to_list() == [3, 1]


def test_a_dask_worker_without_the_package_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['online_nn'] = None\n")
    env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
    with started(documented("dask scheduler", port), env=env) as scheduler:
        until(lambda: ("127.0.0.1", port) in listening(scheduler))
        with started(documented("dask worker", port), env=env | {"PYTHONPATH": str(tmp_path)}):
            done = cli(f"sweep window --set sweep.seed=[1] --out out --scheduler 127.0.0.1:{port}")
    assert done.returncode == 2 and "has no online-nn. Install" in done.stderr
