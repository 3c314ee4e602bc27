import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner
from plugin_support import sandbox  # noqa: F401

import online_nn as nn
from online_nn.catalog.importing import load_plugin
from online_nn.cli import main
from online_nn.sweep import SweepError, run_sweep
from online_nn.sweep.grid import Grid
from online_nn.viz.sweep import plot_sweep

SCENARIO = """
steps = 300
trials = 3
seed = 5
[process]
kind = "smoothed"
[target]
kind = "threshold"
[sweep]
"process.sigma" = [1, "1/4"]
learner.k = [1, "log"]
"""
FRAGILE = """
import os
import online_nn as nn
from beside import POWER

@nn.register("process", "fragile")
def fragile(past, rng, limit, how="fine"):
    print("chatter")
    if how == "raise":
        raise KeyError("mine")
    if how == "crash":
        os._exit(7)
    return rng.random((limit, 1)) ** POWER
"""
TABLE = {"steps": 50, "process": {"kind": "fragile"}, "target": {"kind": "threshold"}}


def invoke(line):
    return CliRunner().invoke(main, line)


def test_cells_equal_runs_on_any_number_of_workers():
    Path("s.toml").write_text(SCENARIO)
    assert invoke("sweep s.toml --out one --workers 1").exit_code == 0
    table = pl.read_parquet("one/results.parquet")
    assert table.equals(run_sweep("s.toml", "two", workers=2).table) and len(table) == 12
    assert Path("one/sweep.png").read_bytes().startswith(b"\x89PNG")
    for (sigma, k), cell in table.group_by("process.sigma", "learner.k"):
        run = invoke(f"run s.toml --json --set process.sigma={sigma} --set learner.k={k}")
        assert cell["mistakes"].to_list() == json.loads(run.stdout)["mistakes"]


def test_a_sweep_grows_and_is_never_mixed_with_another():
    Path("s.toml").write_text(SCENARIO)
    first = run_sweep("s.toml", "out", workers=1).table
    Path("s.toml").write_text("# A comment\n" + SCENARIO)
    assert json.loads(invoke("sweep s.toml --out out --steps 300 --json").stdout)["resumed"] == 12
    for change, named in [
        ("--seed 6", "seed changed"),
        ("--set target.noise=0.1", "target.noise changed"),
        ("--set learner.k=1", 'no longer lists "log"'),
        ("--trials 2", "3 trials"),
        ("--set sweep.seed=[5]", "swept keys"),
    ]:
        refused = invoke(f"sweep s.toml --out out {change}")
        assert refused.exit_code == 2 and named in refused.stderr
    assert pl.read_parquet("out/results.parquet").equals(first)
    more = {"learner.k": [3, "log", 1]}, {"trials": 4}
    grown = run_sweep("s.toml", "out", *more, workers=1)
    assert grown.resumed == 12 and len(grown.table) == 24
    with closing(sqlite3.connect("out/progress.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(nn.InputError, match="format 99"):
        run_sweep("s.toml", "out", *more)
    fresh = run_sweep("s.toml", "out", *more, workers=1, overwrite=True)
    assert fresh.resumed == 0 and fresh.table.equals(grown.table)


def test_failing_cells_cost_no_other_and_edited_code_is_noticed(capfd):
    Path("mine.py").write_text(FRAGILE)
    Path("beside.py").write_text("POWER = 2")
    load_plugin("mine.py")
    grid = {"process.how": ["crash", "fine", "raise", "also fine"]}
    with pytest.raises(SweepError, match=r'how="crash".*exited with 7') as caught:
        run_sweep(TABLE, "out", grid, workers=2)
    assert 'mine.py", line 10' in caught.value.results.failures['process.how="raise"'].traceback
    assert pl.read_parquet("out/results.parquet")["process.how"].to_list() == ["fine", "also fine"]
    assert "chatter" not in capfd.readouterr().out
    good = {"process.how": ["fine", "also fine"]}
    assert run_sweep(TABLE, "out", good).resumed == 2
    Path("beside.py").write_text("POWER = 3")
    with pytest.raises(nn.InputError, match="the code of process fragile changed"):
        run_sweep(TABLE, "out", good)


def test_kinds_that_a_plugin_registers_in_a_function_reach_the_workers():
    Path("mine.py").write_text(
        "import online_nn as nn\n"
        "def above(x, c): return int(x[0] >= c)\n"
        "def add(name, c): nn.register('target', name)(lambda x: above(x, c))\n"
        "add('low', 0.2), add('never', 2)\n"
    )
    load_plugin("mine.py")
    table = run_sweep("iid-threshold", "out", {"target.kind": ["low", "never"]}, workers=1).table
    low = nn.Scenario.open("iid-threshold", {"target.c": 0.2}).trace().mistakes
    assert table["mistakes"].to_list() == [low, 0]


def test_a_bad_value_fails_its_cell_by_name():
    done = invoke("sweep smoothed-threshold --steps 50 --out o --set sweep.process.sigma=[-1,1]")
    assert done.exit_code == 1 and "process.sigma=-1: " in done.stderr
    assert set(pl.read_parquet("o/results.parquet")["process.sigma"]) == {1}


def test_a_kind_defined_in_a_script_resumes_until_it_changes():
    script = """
import dataclasses, online_nn as nn
NAMES, CUT = {"a", "b", "c"}, 0.5

@nn.register("target", "cut")
@dataclasses.dataclass
class Cut:
    shift: float = 0.0
    def label(self, x):
        return int(x[0] >= CUT + self.shift and "a" in NAMES)

results = nn.run_sweep("iid-threshold", "o", {"target.shift": [0.1]}, {"target.kind": "cut"})
print(results.resumed > 0, results.table["mistakes"][0])
"""

    def python(text):
        Path("script.py").write_text(text)
        return subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)

    mistakes = nn.Scenario.open("iid-threshold", {"target.c": 0.6}).trace().mistakes
    assert python(script).stdout == f"False {mistakes}\n"
    assert python(f"\n{script}\nunrelated = 1").stdout == f"True {mistakes}\n"
    assert "code of target cut changed" in python(script.replace("0.5", "0.4")).stderr


def test_a_changed_data_file_is_noticed():
    Path("d.csv").write_text("x,y\n0,a\n1,b\n0.1,a\n0.9,b\n")
    sweep = {"data": {"file": "d.csv", "label": "y"}}, "out", {"learner.window": [1, 2]}
    assert run_sweep(*sweep, workers=1).table["mistakes"].to_list() == [3, 1]
    Path("d.csv").write_text("x,y\n0,a\n1,b\n0.1,a\n0.9,a\n")
    with pytest.raises(nn.InputError, match=r"d\.csv changed"):
        run_sweep(*sweep)


def test_whole_tables_are_swept_without_leaking_between_cells():
    tables = [{"kind": "smoothed"}, {"kind": "smoothed", "sigma": 0.5}]
    grid = Grid.open("iid-threshold", {"process.sigma": [0.2, 0.3], "process": tables}, {})
    assert [float(grid.scenario(cell).process.sigma) for cell in range(4)] == [0.2, 0.2, 0.3, 0.3]
    assert grid.axes["process"] == tables


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({}, "nothing to sweep"),
        ({"learner.k": 3}, "must be a list"),
        ({"learner.k": []}, "must be a list"),
        ({"learner.k": [1, 1]}, "twice"),
        ({"learner.windw": [1, 2]}, 'Did you mean "window"'),
        ({"seed": range(10**12)}, "limit is 1,000,000"),
        ({f"learner.{key}": range(1, 1000) for key in "abcdefgh"}, "limit is 1,000,000"),
        ({"trials": [600_000, 600_001]}, "1,200,001 runs"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_written(grid, message):
    with pytest.raises(nn.InputError, match=message):
        run_sweep("iid-threshold", "out", grid)
    assert not Path("out").exists()


def test_files_that_are_not_ours_are_kept():
    Path("results.parquet").write_text("precious")
    with pytest.raises(nn.InputError, match="no sweep to resume"):
        run_sweep("iid-threshold", ".", {"seed": [1]})
    assert Path("results.parquet").read_text() == "precious"


def test_the_plot_shows_each_cells_mean_and_interval():
    table = pl.DataFrame({"n": [2, 2, 1, 1] * 2, "kind": ["_a"] * 4 + ["$b$"] * 4})
    figure = plot_sweep(table.with_columns(mistakes=pl.int_range(8) + 20), ["kind", "n"])
    ax = figure.axes[0]
    assert [line.get_xydata().tolist() for line in ax.lines] == [
        [[1, 22.5], [2, 20.5]],
        [[1, 26.5], [2, 24.5]],
    ]
    assert ax.collections[0].get_segments()[0][1, 1] == pytest.approx(22.5 + 12.706 / 2, abs=1e-3)
    assert [text.get_text() for text in figure.legends[0].texts] == ["_a", r"\$b\$"]
