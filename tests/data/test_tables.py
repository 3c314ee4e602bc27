"""Tables as they are: categories, gaps and times against brute force, in every container."""

import json
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plugin_support import sandbox  # noqa: F401

import online_nn as nn
from online_nn.data import read_stream
from online_nn.results.baselines import Baselines


def table(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    when = pd.Timestamp("2024-03-01") + pd.to_timedelta(rng.integers(0, 4, rows).cumsum(), "min")
    return pd.DataFrame(
        {
            "when": when,
            "known": when + pd.to_timedelta(rng.integers(0, 40, rows), "min"),
            "shop": rng.choice(["north", "south", "east", None], rows, p=[0.4, 0.3, 0.2, 0.1]),
            "size": np.where(rng.random(rows) < 0.2, np.nan, rng.integers(1, 9, rows) / 4),
            "open": rng.random(rows) < 0.5,
            "y": rng.choice(["a", "b", "c"], rows),
        }
    )


def by_brute_force(frame, wait, k, window, metric):
    """For each row, the rows whose labels it may use, in the order they came; and its neighbors."""
    shops, sizes = frame["shop"].ffill().fillna("").tolist(), frame["size"].ffill().fillna(0)
    rows = list(zip(shops, map(Fraction, sizes), frame["open"].tolist(), strict=True))
    times, due, came = frame["when"].tolist(), (frame["known"] + wait).tolist(), []

    def key(a, b):
        return oracle.key([a[0] != b[0], a[1] - b[1], a[2] != b[2]], [0, 0, 0], metric)

    for row, point in enumerate(rows):
        came = came + [i for i in range(row) if due[i] <= times[row] and i not in came]
        yield came, sorted(came[-(window or 0) :], key=lambda i: key(point, rows[i]))[:k]


@given(
    st.integers(0, 10**6),
    st.sampled_from([0, "5m", "0.5h"]),
    st.sampled_from([1, 4]),
    st.sampled_from([None, 7]),
    st.sampled_from(["euclidean", "manhattan", "chebyshev", "hamming"]),
)
def test_categories_gaps_and_label_times_equal_brute_force(seed, delay, k, window, metric):
    frame, options = table(70, seed), {"time": "when", "label_time": "known", "fill_gaps": True}
    trace = nn.replay(frame, "y", nn.KNN(k, window), metric=metric, delay=delay, **options)
    labels, baselines = frame["y"].tolist(), Baselines().predictions(trace)
    for row, (came, near) in enumerate(
        by_brute_force(frame, pd.Timedelta(delay), k, window, metric)
    ):
        assert (row >= trace.first) == bool(came)
        if came:
            assert trace.neighbor[row] == near[0]
            assert trace.prediction[row] == oracle.vote([labels[i] for i in near])
            assert baselines["last_label"][row] == labels[came[-1]]
            known = [labels[i] for i in came]
            assert known.count(baselines["majority"][row]) == max(map(known.count, "abc"))


TIMED = ["--label=y", "--time=when", "--fill-gaps"]
AT_ONCE = [*TIMED, "--drop=known"]
LATE = [*TIMED, "--label-time=known"]


def predictions(cli, frame, options):
    frame.to_csv("t.csv", index=False)
    result = cli("replay", "t.csv", *options, "--csv=rounds.csv", "--overwrite")
    assert result.exit_code == 0, result.stderr
    return pd.read_csv("rounds.csv")["prediction"].fillna("").tolist()


@pytest.mark.parametrize("timing", [AT_ONCE, LATE, [*AT_ONCE, "--delay=20m"]], ids=str)
@pytest.mark.parametrize(
    "options",
    [
        "",
        "--k=auto --window=auto",
        "--scale=standard --k=5 --weights=distance",
        "--ask-beyond=0.3 --window=50",
        "--k=local --metric=manhattan",
        "--horizon=2",
    ],
)
def test_no_prediction_depends_on_a_later_row(cli, timing, options):
    frame, other, cut = table(), table(seed=1), 250
    changed = frame.copy()
    changed.loc[cut:, ["size", "open", "y"]] = other.loc[cut:, ["size", "open", "y"]]
    changed.loc[cut:, "size"] *= 100
    changed.loc[cut:, "shop"] = other.loc[cut:, "shop"].replace("north", "a new one")
    changed.loc[cut:, ["when", "known"]] += pd.Timedelta("1h")
    before, after = (predictions(cli, one, [*timing, *options.split()]) for one in (frame, changed))
    assert before[:cut] == after[:cut] and before != after


def zipped(frame, name):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("rows.csv", frame.to_csv(index=False))
        archive.writestr("__MACOSX/._rows.csv", "junk")


SAVERS = {
    **dict.fromkeys(["t.csv.bz2", "t.csv.xz"], lambda frame, name: frame.to_csv(name, index=False)),
    "t.zip": zipped,
    "t.xlsx": lambda frame, name: frame.to_excel(name, index=False),
    "t.jsonl": lambda frame, name: frame.to_json(
        name, orient="records", lines=True, date_format="iso"
    ),
    "t.feather": pd.DataFrame.to_feather,
    "t.parquet": lambda frame, name: frame.astype({"shop": "category"}).to_parquet(name),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_container_gives_the_same(cli, name):
    SAVERS[name](frame := table(), name)
    summary = json.loads(cli("replay", name, *LATE, "--json").stdout)
    trace = nn.replay(frame, "y", time="when", label_time="known", fill_gaps=True)
    assert summary["mistakes"] == [trace.mistakes] and summary["categories"] == {"shop": 3}
    assert summary["filled"] == frame[["shop", "size"]].isna().sum().to_dict()
    assert summary["read_as"] == {
        "shop": "category",
        "open": "true or false",
        "when": "time",
        "known": "label time",
    }


def test_a_file_in_parts_and_a_saved_run_give_the_same(cli, monkeypatch):
    (frame := table(6000)).to_csv("t.csv", index=False)
    whole = json.loads(cli("replay", "t.csv", *AT_ONCE, "--window=30", "--json").stdout)
    monkeypatch.setattr("online_nn.simulation.games.CHUNK_CELLS", 1)
    cut = json.loads(cli("replay", "t.csv", *AT_ONCE, "--window=30", "--json").stdout)
    for key in ("mistakes", "stretches", "changes", "by_age", "by_distance", "confusion", "kappa"):
        assert cut[key] == whole[key]
    cli("replay", "t.csv", *LATE, "--out=run")
    saved = nn.load("run").traces[0]
    trace = nn.replay(frame, "y", time="when", label_time="known", fill_gaps=True)
    assert (saved.time == trace.time).all() and (saved.distance == trace.distance).all()
    assert (saved.arrivals.known == trace.arrivals.known).all()


def test_late_labels_are_set_beside_prompt_ones(cli):
    frame = table(3000).assign(y=np.repeat(np.random.default_rng(0).choice(["a", "b"], 100), 30))
    frame["size"] = np.arange(3000) // 30 + np.random.default_rng(0).random(3000) / 9
    frame[["when", "size", "y"]].to_csv("t.csv", index=False)
    options = ["--label=y", "--time=when", "--features=size", "--json"]
    summary = json.loads(cli("replay", "t.csv", *options, "--delay=3h").stdout)
    prompt = nn.replay(frame["size"], frame["y"]).mistake[summary["unscored"] :]
    assert summary["at_once"]["loss"] == prompt.mean() < summary["mistake_rate"] / 5


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            {"when": lambda f: f["when"].iloc[[*range(9), 2, *range(10, 400)]].values},
            LATE,
            "line 11",
        ),
        ({"known": lambda f: f["when"] - pd.Timedelta("1s")}, LATE, "line 2"),
        ({"note": [f"said {i} things" for i in range(400)]}, LATE, "--drop note"),
        ({"code": [f"A{i:04}" for i in range(400)]}, LATE, "--drop code"),
        ({"when": 45_000 + np.arange(400) / 9}, [*AT_ONCE, "--delay=1s"], "spreadsheet's days"),
        ({}, TIMED, "--drop known"),
        ({"when": ["Jan-01", "Feb-01"] * 200}, AT_ONCE, "--time-format"),
        ({"shop": ["EU", "NA"] * 200}, ["--label=y", "--features=shop"], "--categories shop"),
        ({}, ["--label=y", "--drop=when,known"], "--fill-gaps"),
        ({}, ["--label=y", "--drop=when,known", "--fill-gaps", "--delay=2h"], "--time"),
        ({}, [*AT_ONCE, "--delay=2M"], "such as 90s"),
        ({}, [*AT_ONCE, "--metric=cosine"], "no angle"),
    ],
)
def test_refusals(cli, change, options, message):
    table().assign(**change).to_csv("t.csv", index=False)
    result = cli("replay", "t.csv", *options)
    assert result.exit_code and message in result.stderr


HEAD = "@relation r\n@attribute u numeric\n@attribute c {10,20,35}\n@attribute y {p,q}\n@data\n"


@pytest.mark.parametrize(
    "rows",
    ["0,10,p\n2,35,q\n", "0\t10\tp\n2\t35\tq\n", "0 10 p\n2 35 q\n", "{}\n{0 2, 1 35, 2 q}\n"],
)
def test_arff_nominals_are_categories(rows):
    Path("t.arff").write_text(HEAD + rows)
    stream = read_stream("t.arff")
    assert stream.labels.tolist() == ["p", "q"] and list(stream.levels[1]) == ["10", "35"]
    assert nn.replay(stream).distance[1] == 5**0.5


def test_a_column_of_lists_is_an_embedding():
    x = np.random.default_rng(0).random((20, 3))
    pd.DataFrame({"vector": list(x), "y": ["a", "b"] * 10}).to_parquet("t.parquet")
    assert (read_stream("t.parquet", label="y").points == x).all()


def test_libsvm_is_refused_by_name():
    Path("t.txt").write_text("1 1:0.5 3:2\n-1 2:1\n")
    with pytest.raises(nn.InputError, match="LIBSVM"):
        read_stream("t.txt", label=1)


def test_a_mark_of_a_gap_can_be_a_value_and_no_audit_takes_filled_gaps(cli):
    table().assign(shop=["EU", "NA"] * 200).to_csv("t.csv", index=False)
    summary = json.loads(cli("replay", "t.csv", *AT_ONCE, "--categories=shop", "--json").stdout)
    assert summary["categories"] == {"shop": 2} and "shop" not in summary["filled"]
    assert "--skip-incomplete" in cli("audit", "t.csv", *AT_ONCE).stderr
