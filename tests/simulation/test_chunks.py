"""A run in chunks gives what the whole trace gives, which other tests hold against the oracle."""

import gzip
import json
import tracemalloc

import numpy as np
import polars as pl
import pytest

import online_nn as nn
from online_nn import processes
from online_nn.data import binary, opening
from online_nn.results.settling import Page
from online_nn.simulation import games
from online_nn.theory.series import Series


def shrink(monkeypatch, rows=37):
    monkeypatch.setattr(games, "CHUNK_CELLS", 0)
    monkeypatch.setattr(games, "FEWEST_CHUNK_ROWS", rows)
    monkeypatch.setattr(opening, "PIECE", 400)
    monkeypatch.setattr(opening, "_READ", 150)
    monkeypatch.setattr(binary, "CELLS_A_PART", 200)
    monkeypatch.setattr("online_nn.simulation.played._FIRST_DRAW", 16)


def flat(value, path=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in items for k, v in flat(item, f"{path}/{key}").items()}
    return {path: float(f"{value:.9g}") if isinstance(value, float) else value}


def assert_same_in_chunks(cli, monkeypatch, tmp_path, *command):
    def played(name):
        out, csv = tmp_path / name, tmp_path / f"{name}.csv"
        result = cli(*command, "--json", "--out", out, "--csv", csv)
        assert result.exit_code == 0, result.stderr
        summary = json.loads(result.stdout)
        for sampled in ("notes", "intrinsic_dimension", "dominant_feature"):
            summary.pop(sampled, None)
        return flat(summary), nn.load(out).trace, pl.read_csv(csv, infer_schema=False)

    shrink(monkeypatch, 10**6)
    monkeypatch.setattr(opening, "PIECE", 2**23)
    monkeypatch.setattr(binary, "CELLS_A_PART", 2**20)
    summary, trace, table = played("whole")
    shrink(monkeypatch)
    starts = []
    of = Page.of
    monkeypatch.setattr(Page, "of", lambda chunk: starts.append(chunk.start) or of(chunk))
    summary_2, trace_2, table_2 = played("chunks")
    assert max(starts) > 0
    assert summary_2 == summary
    assert table_2.select(table.columns).equals(table)
    one, other = of(trace), of(trace_2)
    assert one.exact == other.exact and one.columns.keys() == other.columns.keys()
    np.testing.assert_array_equal(one.expires, other.expires)
    for name, column in one.columns.items():
        np.testing.assert_array_equal(column, other.columns[name], err_msg=name)


@pytest.mark.parametrize(
    "settings",
    [
        "iid-ball learner.window=20",
        "iid-ball learner.window=20 learner.k=[3,1] target.noise=0.2 trials=2",
        "iid-ball learner.reservoir=15",
        "iid-ball learner.keep=mistakes",
        "iid-ball learner.kind=erm-rectangle",
        "iid-ball learner.window=9 target.kind=linear target.noise=0.1 learner.k=2",
        "iid-ball learner.window=30 process.kind=smoothed",
        "iid-ball learner.window=300 process.kind=smoothed process.sigma=0.001",
        "iid-ball learner.reservoir=30 process.kind=smoothed process.sigma=0.001 target.noise=0.1",
        "iid-ball learner.window=20 learner.k=auto",
        "iid-ball learner.ask_beyond=0.1",
        "iid-ball learner.window=5 process.kind=sticky",
        "iid-ball learner.window=5 process.kind=budgeted",
        "iid-ball learner.window=5 process.kind=bursts target.kind=constant",
        "worst-case learner.window=3",
    ],
)
def test_a_process(cli, monkeypatch, tmp_path, settings):
    name, *changes = settings.split()
    words = [word for change in changes for word in ("--set", change)]
    assert_same_in_chunks(cli, monkeypatch, tmp_path, "run", name, "--steps", 700, *words)


def table(rows=600):
    rng = np.random.default_rng(0)
    a, b = rng.random((2, rows)).round(3)
    weather = np.where(a + rng.normal(0, 0.2, rows) > 0.5, "dry", 'wet,\n"very"')
    weather[rows // 2 :: 7] = "snow"
    frame = pl.DataFrame({"a": a, "b": b, "y": weather, "z": (a + b).round(2)})
    return frame.with_columns(pl.when(pl.int_range(rows) % 50 != 7).then("b"))


@pytest.mark.parametrize(
    "options",
    [
        "--label y --drop z --window 25",
        "--label y --drop z --window 25 --delay 50 --k 3",
        "--label y --drop z --window 8 --horizon 45 --scale standard --warmup 60",
        "--label z --drop y --window 25 --task regression --delay 2",
        "--label y --drop z --set learner.reservoir=12 --delay 3",
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet"])
def test_a_file(cli, monkeypatch, tmp_path, options, name):
    path = tmp_path / name
    if name == "a.parquet":
        table().write_parquet(path)
    else:
        text = table().write_csv().encode()
        path.write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    words = ["replay", path, "--skip-incomplete", *options.split()]
    assert_same_in_chunks(cli, monkeypatch, tmp_path, *words)


@pytest.mark.parametrize("order", "CF")
def test_an_array(cli, monkeypatch, tmp_path, order):
    x = np.random.default_rng(0).random((500, 3))
    x[:, 2] = x[:, 0] > 0.5
    np.save(tmp_path / "a.npy", np.array(x, order=order))
    words = ["replay", tmp_path / "a.npy", "--label", 3, "--window", 9]
    assert_same_in_chunks(cli, monkeypatch, tmp_path, *words)


@pytest.mark.parametrize(
    ("late", "words"),
    [
        ("0.5;1;a", 'line 302, column "a": "0.5" is not a plain number'),
        ("0,5;;1", 'line 302, column "b": the cell is empty'),
        ("0,5;1;1.0", 'line 302, column "y": "1.0" and "1" could be one label'),
    ],
)
def test_a_late_fault_names_its_line(cli, monkeypatch, tmp_path, late, words):
    shrink(monkeypatch)
    (tmp_path / "a.csv").write_text("a;b;y\n" + "0,25;3;1\n0,75;4;0\n" * 150 + late + "\n")
    result = cli(
        "replay", tmp_path / "a.csv", "--label", "y", "--window", 5, "--out", tmp_path / "o"
    )
    assert result.exit_code == 2 and words in result.stderr
    assert not (tmp_path / "o").exists()


def test_a_late_label_of_another_type_is_saved(cli, monkeypatch, tmp_path):
    shrink(monkeypatch)
    (tmp_path / "a.csv").write_text("x,y\n" + "0.25,1\n0.75,0\n" * 150 + "0.5,other\n0.2,1\n")
    result = cli(
        "replay", tmp_path / "a.csv", "--label", "y", "--window", 5, "--out", tmp_path / "o"
    )
    assert result.exit_code == 0
    assert nn.load(tmp_path / "o").trace.label.tolist() == [1, 0] * 150 + ["other", 1]


def test_a_bounded_learner_has_no_limit_on_rows(cli, monkeypatch, tmp_path):
    shrink(monkeypatch)
    monkeypatch.setattr("online_nn.data.stream.MAX_BYTES", 1000)
    table().drop_nulls().write_csv(tmp_path / "a.csv")
    words = ["replay", tmp_path / "a.csv", "--label", "y"]
    assert cli(*words, "--window", 5).exit_code == 0
    assert "with a --window" in cli(*words).stderr


def test_memory_does_not_grow_with_the_rounds(monkeypatch):
    shrink(monkeypatch, 4096)
    monkeypatch.setattr("online_nn.simulation.played._CELLS_A_DRAW", 4096)

    def peak(steps):
        tracemalloc.start()
        nn.run_trials(nn.Scenario(processes.IID(), nn.Ball(), nn.KNN(window=100), steps=steps))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(20_000)
    assert peak(400_000) < 1.3 * peak(40_000)


def test_a_process_that_reads_far_back_keeps_its_past(monkeypatch):
    shrink(monkeypatch)

    class Echo:
        def draw(self, past, rng, limit):
            return past.points[past.round // 2] * 0.9 if past.round else rng.random(1)

    scenario = nn.Scenario(Echo(), nn.Threshold(), nn.KNN(window=3), steps=300)
    assert nn.run_trials(scenario)["mistakes"] == [scenario.trace().mistakes]
    Echo.lookback = 2
    with pytest.raises(nn.InputError, match="keeps only its latest rows"):
        nn.run_trials(scenario)


def test_ctrl_c_keeps_the_finished_chunks(monkeypatch):
    shrink(monkeypatch)

    class Tiring:
        lookback = 0

        def draw(self, past, rng, limit):
            if past.round == 200:
                raise KeyboardInterrupt
            return rng.random((5, 2))

    chunks = []
    scenario = nn.Scenario(Tiring(), nn.Ball(), nn.KNN(window=10), steps=10**12)
    summary = nn.run_trials(scenario, chunks.append)
    whole = nn.simulate(Tiring(), nn.Ball(), nn.KNN(window=10), steps=summary["steps"])
    assert summary["partial"] and summary["steps"] >= 160 and len(chunks) > 3
    assert (summary["mistakes"], summary["late_rate"]) == ([whole.mistakes], whole.late_rate)


@pytest.mark.parametrize("seed", range(20))
def test_a_series_in_parts(seed):
    rng = np.random.default_rng(seed)
    values, series = rng.random(300) < rng.random(300) ** rng.integers(1, 9), Series()
    for part in np.split(values, np.sort(rng.integers(301, size=8))):
        series.add(part)
    ends, since = np.unique([*rng.integers(1, 300, 9), 300]), int(rng.integers(1, 301))
    assert series.sums(ends).cumsum().tolist() == values.cumsum()[ends - 1].tolist()
    assert series.highest_rate(since) == (values.cumsum() / np.arange(1, 301))[since - 1 :].max()
    assert series.means(7).tolist() == [part.mean() for part in np.array_split(values, 7)]
