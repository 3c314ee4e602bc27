"""`run`, `replay` and `list`, as a user meets them."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import oracle
import pytest

import online_nn as nn
from online_nn.catalog.files import shipped


@pytest.mark.parametrize("name", shipped())
def test_every_shipped_scenario_runs(cli, name):
    summary = json.loads(
        cli("run", name, "--steps", 60, "--trials", 2, "--seed", 5, "--json").stdout
    )
    assert (summary["trials"], summary["seed"], len(summary["mistakes"])) == (2, 5, 2)
    assert summary["mistake_rate"] == pytest.approx(np.mean(summary["mistakes"]) / summary["steps"])
    assert cli("run", name, "--steps", 60, "--trials", 1).stdout.startswith(f"{name}: ")


def test_the_command_and_python_agree(cli):
    summary = json.loads(
        cli(
            "run",
            "smoothed-ball",
            "--steps",
            999,
            "--trials",
            3,
            "--set",
            "process.sigma=1/3",
            "--json",
        ).stdout
    )
    traces = [
        nn.simulate(nn.processes.Smoothed("1/3"), nn.Ball(), steps=999, trial=t) for t in range(3)
    ]
    assert summary["mistakes"] == [trace.mistakes for trace in traces]
    assert summary["late_rate"] == pytest.approx(np.mean([trace.mistake[500:] for trace in traces]))
    assert summary["rates"]["100"] == pytest.approx(
        np.mean([trace.mistake[1:101] for trace in traces])
    )
    assert summary["most_hit"][0] == {"row": traces[0].hits.argmax(), "hits": traces[0].hits.max()}


def test_the_weather_against_the_oracle(cli):
    lines = [
        line.split(",")
        for line in shipped()["weather"].with_name("seattle-weather.csv").read_text().split()[1:]
    ]
    x, y = (
        [[float(c) for c in line[1:5]] for line in lines[:201]],
        [line[5] for line in lines[1:202]],
    )
    wrong = sum(a != b for a, b in zip(y, oracle.predictions(oracle.neighbors(x), y), strict=True))
    assert json.loads(cli("run", "weather", "--steps", 200, "--json").stdout)["mistakes"] == [wrong]
    summary = json.loads(cli("run", "weather", "--json").stdout)
    assert (
        round(summary["mistake_rate"], 2),
        round(summary["baselines"]["last_label"]["mistake_rate"], 2),
    ) == (0.36, 0.28)


def test_replay_and_its_export(cli, tmp_path):
    (file := tmp_path / "in.csv").write_text("x,label\n0,a\n10,=b\n1,a\n9,a\n")
    result = cli("replay", file, "--label", "label", "--json", "--csv", tmp_path / "out.csv")
    assert json.loads(result.stdout)["mistakes"] == [2]
    rows = [line.split(",")[:5] for line in (tmp_path / "out.csv").read_text().split()]
    assert rows[1] == ["0", "a", "", "false", "-1"]
    assert rows[4] == ["3", "a", "'=b", "true", "1"]
    assert cli("replay", file, "--label", "label", "--csv", file, "--overwrite").exit_code == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run iid-treshold", 'Did you mean "iid-threshold"?'),
        ("run missing.toml", "no such scenario file"),
        ("run iid-ball --set process.kind=smothed", 'Did you mean "smoothed"?'),
        ("run smoothed-ball --set process.sigam=0.5", 'Did you mean "sigma"?'),
        ("run smoothed-ball --set proces.sigma=0.5", 'Did you mean "process"?'),
        ("run smoothed-ball --set step=5", 'Did you mean "steps"?'),
        ("run smoothed-ball --set process.sigma=0", "sigma must be in (0, 1]"),
        ("run smoothed-ball --set process.sigma=nan", "sigma must be a number"),
        (
            "run smoothed-ball --set process.kind=planner --set process.sigma=1e-9",
            "sigma must be at least",
        ),
        ("run smoothed-ball --set space.dim=3", "has 2 dimensions, but the space has 3"),
        ("run iid-ball --set process.kind=rotation", "unit interval"),
        ("run worst-case --set target.kind=constant", "needs a boundary"),
        ("run worst-case --steps 50001", "the limit is 50,000"),
        ("run iid-ball --steps 2000000000 --set space.dim=9999 --set target.kind=constant", "GiB"),
        ("run iid-ball --steps 0", "steps must be a whole number"),
        ("run iid-ball --set learner.k=0", "k must be"),
        ("run iid-ball --set sigma", "KEY=VALUE"),
        ("replay missing.csv --label y", "missing.csv"),
        ("list smothed", 'Did you mean "smoothed"?'),
    ],
)
def test_bad_input_gets_one_line(cli, words, message):
    result = cli(*words.split())
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr


def test_list_shows_scenarios_and_parameters(cli):
    assert all(name in cli("list").stdout for name in shipped())
    assert "sigma = 0.1" in cli("list", "smoothed").stdout


def test_a_small_run_loads_nothing_heavy():
    code = "import sys, online_nn.cli as c; c.main(standalone_mode=False); print(*sys.modules)"
    for words, heavy in [
        ("--help", {"numpy"}),
        ("run iid-threshold", {"numba", "scipy", "polars", "matplotlib"}),
    ]:
        loaded = subprocess.check_output(
            [sys.executable, "-c", code, *words.split()], text=True
        ).split()
        assert "click" in loaded
        assert not heavy & set(loaded)


def test_ctrl_c_saves_the_finished_rounds(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import pathlib, time, online_nn as nn\n"
        "@nn.register('process', 'slow')\n"
        "def slow(past, rng, limit):\n"
        "    if len(past.labels) == 30:\n"
        "        pathlib.Path('ready').touch()\n"
        "        time.sleep(600)\n"
        "    return rng.random()\n"
    )
    words = "run iid-threshold --plugin slow.py --set process.kind=slow --out run --json"
    with subprocess.Popen(
        [sys.executable, "-m", "online_nn", *words.split()],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as child:
        while child.poll() is None and not (tmp_path / "ready").exists():
            time.sleep(0.05)
        child.send_signal(signal.SIGINT)
        summary = json.loads(child.communicate()[0])
    assert (child.returncode, summary["partial"], summary["steps"]) == (130, True, 29)
    trace = nn.load(tmp_path / "run").trace
    assert (len(trace), trace.partial) == (30, True)


def test_it_runs_where_nothing_can_be_written(tmp_path):
    """Files stand where the cache folders would go, which stops root as well."""
    package = tmp_path / "online_nn"
    shutil.copytree(Path(nn.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [package, *(path for path in package.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    env = {
        name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))
    }
    done = subprocess.run(
        [sys.executable, "-m", "online_nn", "run", "iid-ball", "--json"],
        cwd=tmp_path,
        env=env | {"HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Compiling" in done.stderr
    assert json.loads(done.stdout)["mistakes"] == [nn.Scenario.open("iid-ball").trace().mistakes]
