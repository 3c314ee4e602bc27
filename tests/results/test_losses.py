"""No command loses what it reads or what was saved, and what is shared shows no private path."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from plugin_support import COMMAND, sandbox, until  # noqa: F401
from plugin_support import cli as shell

import online_nn as nn
from online_nn.sweep import manifest

SAVED = Path(__file__).parents[1] / "saved"
SCENARIO = 'steps = 9\n[process]\nkind = "iid"\n[target]\nkind = "threshold"\n'
SLOW = """
import time
from pathlib import Path
import helper
import online_nn as nn

@nn.register("process", "slow")
def slow(past, rng, limit):
    if past.round == 50:
        Path("started").touch()
    time.sleep(0.001)
    past.predict(0.5)
    return rng.random()
"""
SLOW_RUN = "run s.toml --plugin mine.py --set process.kind=slow --steps 100000"


def contents(folder="."):
    files = (path for path in Path(folder).rglob("*") if "__pycache__" not in path.parts)
    return {path: path.read_bytes() for path in files if path.is_file()}


@pytest.fixture
def files(cli):
    Path("s.toml").write_text(SCENARIO)
    Path("mine.py").write_text(SLOW)
    Path("helper.py").write_text("")
    Path("d.csv").write_text("x,y\n0,a\n9,b\n1,a\n")
    assert cli("run", "s.toml", "--trials=3", "--out=R", "--csv=old.csv").exit_code == 0


@pytest.mark.parametrize(
    "line",
    [
        "replay R/trial-0002.parquet --label label --features x1 --out R",
        "run R --out R",
        "run s.toml --csv s.toml",
        "run s.toml --csv link.csv",
        "run s.toml --plugin mine.py --csv mine.py",
        "run s.toml --plugin mine.py --csv helper.py",
        "replay d.csv --label y --csv d.csv",
        "sweep data.toml --out S",
    ],
)
def test_no_command_writes_over_what_it_reads(cli, files, line):
    os.link("s.toml", "link.csv")
    Path("S").mkdir()
    pl.read_csv("d.csv").write_parquet("S/results.parquet")
    Path("data.toml").write_text(
        'data = {file = "S/results.parquet", label = "y"}\nsweep.seed = [1]'
    )
    before = contents()
    result = cli(*line.split(), "--overwrite")
    assert result.exit_code == 2 and "is an input" in result.stderr
    assert contents() == before


def test_nor_over_its_standard_input_or_a_file_with_a_pictures_name(cli, files):
    with open("d.csv") as file:
        assert (
            "is an input" in shell("replay - --label y --csv d.csv --overwrite", stdin=file).stderr
        )
    assert "part of a saved run" in cli("run", "R", "--csv=R/summary.json", "--overwrite").stderr
    shutil.copy("s.toml", "s.svg")
    assert "is an input" in cli("plot", "s.svg", "--panels=rate", "--out=s.svg").stderr


def stopped(line, number):
    def hearing():
        signal.signal(number, signal.SIG_DFL) if number != signal.SIGKILL else None

    with subprocess.Popen(
        COMMAND + line.split(), stdout=subprocess.PIPE, preexec_fn=hearing
    ) as run:
        until(Path("started").exists)
        run.send_signal(number)
        return run.communicate()[0].decode(), run.returncode


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_run_is_saved_and_replaces_nothing(files, number):
    before = contents()
    printed, status = stopped(f"{SLOW_RUN} --out R --csv old.csv --overwrite", number)
    assert status == 128 + number and "Partial" in printed
    assert before.items() <= contents().items() and not list(Path().rglob(".*"))
    assert nn.load("R-partial").trace.steps == len(pl.read_csv("old-partial.csv")) - 1 >= 48


@pytest.mark.parametrize("out", ["R", "new"])
def test_no_draft_outlives_the_next_run(cli, files, out):
    stopped(f"{SLOW_RUN} --out {out} --csv new.csv --overwrite", signal.SIGKILL)
    assert list(Path().rglob(".*")) and len(nn.load("R").traces) == 3
    assert cli("run", "s.toml", "--out", out, "--overwrite").exit_code == 0
    assert not list(Path().rglob(".*"))


def test_a_sweep_that_is_overwritten_is_kept_until_the_new_one_is_complete(files):
    old = nn.run_sweep("s.toml", "S", {"seed": [1, 2]}, workers=1).table

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nn.run_sweep("s.toml", "S", {"steps": [5]}, workers=1, overwrite=True, progress=interrupt)
    assert pl.read_parquet("S/replaced/results.parquet").equals(old)
    shutil.copytree("S/replaced", "back")
    assert nn.run_sweep("s.toml", "back", {"seed": [1, 2]}).resumed == 2
    Path("S/replaced/mine.txt").touch()
    nn.run_sweep("s.toml", "S", {"steps": [5]}, workers=1)
    assert os.listdir("S/replaced") == ["mine.txt"]


@pytest.mark.parametrize("name", ["trial-0001.parquet", "summary.json", "scenario.toml"])
def test_a_flipped_bit_never_gives_other_data(files, name):
    def opened():
        run = nn.load("R")
        return run.summary, run.scenario, [t.points.tolist() for t in run.traces]

    right, path, rng = opened(), Path("R", name), random.Random(0)
    content, refused = path.read_bytes(), 0
    for _ in range(100):
        flipped = bytearray(content)
        flipped[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        path.write_bytes(flipped)
        try:
            assert opened() == right
        except nn.InputError as error:
            refused += "damaged" in str(error)
    assert refused > 95


def test_a_summary_that_lacks_a_key_or_contradicts_its_trial_is_damaged():
    shutil.copytree(SAVED / "format-1-noisy", "old")
    summary = json.loads(Path("old/summary.json").read_text())
    for damaged in (
        {k: v for k, v in summary.items() if k != "rates"},
        summary | {"mistakes": [0, 0]},
    ):
        Path("old/summary.json").write_text(json.dumps(damaged))
        with pytest.raises(nn.InputError, match="damaged"):
            nn.load("old").traces[0]


def test_a_changed_figure_in_a_sweep_is_damage(files):
    nn.run_sweep("s.toml", "S", {"seed": [1]}, workers=1)
    with closing(sqlite3.connect("S/progress.sqlite")) as database, database:
        database.execute("UPDATE trials SET figures = replace(figures, '9', '8')")
    with pytest.raises(nn.InputError, match="damaged"):
        nn.run_sweep("s.toml", "S", {"seed": [1]})


def test_nothing_that_is_shared_shows_a_path_from_the_root(cli, files, tmp_path):
    data, plugin = tmp_path / "d.csv", tmp_path / "mine.py"
    Path("data.toml").write_text('data = {file = "d.csv", label = "y"}')
    quick = "--no-animation --out"
    lines = [
        "run weather --out share/weather",
        f"replay {data} --label y --out share/data",
        f"report share/data weather {tmp_path}/data.toml {quick} {tmp_path}/share/a.html",
        f"report s.toml --plugin={plugin} --set process.kind=slow {quick} share/b.html",
        f"sweep data.toml --set data.file={data} --set sweep.seed=[1] --out share/sweep",
        *[f"sweep data.toml --set sweep.data.file=[{data}] --out share/files"] * 2,
    ]
    assert [cli(*line.split()).exit_code for line in lines] == [0] * len(lines)
    for path, content in contents("share").items():
        for private in tmp_path, Path(nn.__file__).parents[1]:
            assert str(private).encode() not in content, path
    os.chdir("R")
    for name, mistakes in ("weather", [522]), ("data", [1]):
        assert json.loads(cli("run", f"../share/{name}", "--json").stdout)["mistakes"] == mistakes


def test_versions_are_recorded_and_a_sweep_does_not_mix_them(files, monkeypatch):
    assert nn.load("R").summary["versions"]["numpy"] == np.__version__
    first = nn.run_sweep("s.toml", "S", {"seed": [1]}, workers=1).table
    later = manifest.versions() | {"numpy": "9.9"}
    monkeypatch.setattr(manifest, "versions", lambda: later)
    with pytest.raises(nn.InputError, match=f"drawn with numpy {np.__version__}"):
        nn.run_sweep("s.toml", "S", {"seed": [1, 2]})
    assert nn.run_sweep("s.toml", "S", {"seed": [1]}).table.equals(first)


def test_sweeps_of_format_1_open_and_grow_unless_their_draws_changed():
    for name in "format-1-sweep", "format-1-reservoir-sweep":
        shutil.copytree(SAVED / name, name)
    same = "smoothed-threshold", "format-1-sweep", {"process.sigma": [0.5, 0.1]}
    other = "reservoir", "format-1-reservoir-sweep", {"learner.reservoir": [5]}
    for sweep, steps in (same, 200), (other, 400):
        results = nn.run_sweep(*sweep, {"trials": 2, "steps": steps})
        assert results.table.equals(pl.read_parquet(SAVED / sweep[1] / "results.parquet"))
    for resumed in 4, 6:
        assert nn.run_sweep(*same, {"trials": 3, "steps": 200}, workers=1).resumed == resumed
    with pytest.raises(nn.InputError, match="plays out differently"):
        nn.run_sweep(*other, {"trials": 3, "steps": 400}, workers=1)
    assert Path(other[1], "results.parquet").exists()


def test_a_run_of_format_1_is_shown_with_its_own_memory_and_todays_citations(cli):
    trace = nn.load(SAVED / "format-1-reservoir").trace
    for row in range(1, len(trace)):
        held = np.flatnonzero(trace.expires[:row] > row)
        assert trace.neighbor[row] == held[abs(trace.points[held] - trace.points[row]).argmin()]
        assert len(held) == trace.memory[row]
    assert (
        cli("report", SAVED / "format-1-worst-case", "--no-animation", "--out=r.html").exit_code
        == 0
    )
    page = Path("r.html").read_text("utf-8")
    assert "Proposition 2" in page and "Theorem 1" not in page


@pytest.mark.parametrize("process", ["worst-case", "greedy"])
def test_digits_that_cannot_fit_are_refused(process):
    Path("mine.py").write_text(
        "import gmpy2, online_nn as nn\n"
        "@nn.register('process', 'greedy')\n"
        "def greedy(past, rng, limit):\n"
        "    return (gmpy2.mpq(1, gmpy2.mpz(3) << 200_000 + past.round),)\n"
    )

    def cramped():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    line = f"run worst-case --steps 50000 --plugin mine.py --set process.kind={process}"
    result = shell(line, preexec_fn=cramped)
    assert result.returncode == 2 and "digits" in result.stderr and "fewer rounds" in result.stderr


def test_a_blank_line_above_a_kind_is_no_change():
    script = """
import online_nn as nn

@nn.register("target", "left")
class Left:
    def label(self, x):
        return x[0] < 0.5

Left.__mro__[1].__firstlineno__ = {}  # As Python does itself, from 3.13 on.
print(nn.run_sweep("iid-threshold", "S", {{"seed": [1]}}, {{"target": {{"kind": "left"}}}}).resumed)
"""
    for blanks in 0, 1:
        Path("script.py").write_text("\n" * blanks + script.format(blanks))
        done = subprocess.run([COMMAND[0], "script.py"], capture_output=True, text=True)
        assert done.stdout.strip() == str(blanks), done.stderr
