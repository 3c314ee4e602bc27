"""Files that could be read wrongly in silence: each gives the right result, or a question."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plugin_support import sandbox  # noqa: F401

import online_nn as nn
from online_nn.data import read_stream

ROWS = 300
RNG = np.random.default_rng(0)
A, B = RNG.random((2, ROWS)).round(3)
FRAME = pd.DataFrame({"a": A, "b": B, "y": np.where(A + B > 1, "up", "down")})
RIGHT = nn.replay(FRAME[["a", "b"]], FRAME["y"]).mistakes
COUNT = np.arange(ROWS)
ARFF = "@relation {}\n@attribute a numeric\n@attribute y {}\n@data{}"


@pytest.fixture
def replay(cli):
    def run(content, *options):
        if content is not None:
            Path("in").write_text(content)
        result = cli("replay", "in", *options, "--json")
        return json.loads(result.stdout) if result.exit_code == 0 else result.stderr

    return run


def with_column(name, values):
    frame = FRAME.assign(**{name or "x": values})[[name or "x", "a", "b", "y"]]
    return frame.to_csv(index=False, header=bool(name))


SUSPECTS = [
    (None, COUNT + 1),
    (None, RNG.choice(RNG.integers(10**5, 10**7, 3 * ROWS), ROWS)),
    (None, 1_700_000_000 + RNG.integers(1, 900, ROWS).cumsum()),
    ("n", COUNT[::-1] * 5),
    ("n", COUNT % 200),
    ("Id", RNG.permutation(ROWS)),
    ("customerID", RNG.integers(40, size=ROWS)),
    ("Sample code number", RNG.integers(10**5, 10**7, ROWS)),
    ("when", 1.7e12 + RNG.integers(10**9, size=ROWS)),
    ("seen", 1.7e9 + RNG.random(ROWS).cumsum()),
    ("Time (s)", COUNT / 50),
    ("Sample code number", RNG.choice(RNG.integers(10**5, 10**7, 3 * ROWS), ROWS)),
    ("userid", RNG.integers(10**5, size=ROWS)),
    ("patient_nbr", RNG.integers(10**7, size=ROWS)),
    ("n", RNG.permutation(ROWS)),
    ("n", RNG.integers(1, 4, ROWS).cumsum()),
    ("seen", np.where(COUNT == 9, 0, 650_000_000 + RNG.integers(1, 900, ROWS).cumsum())),
    ("day", 45_000 + COUNT // 3),
]


@pytest.mark.parametrize(("name", "values"), SUSPECTS)
def test_an_id_or_a_time_stops_the_run_and_names_the_way_on(replay, name, values):
    column, label = (name, "y") if name else ("1", "4")
    stop = replay(with_column(name, values), "--label", label)
    assert f'column "{column}"' in stop and "--drop" in stop and "--features" in stop
    assert replay(None, "--label", label, "--drop", column)["mistakes"] == [RIGHT]
    assert len(replay(None, "--label", label, "--features", "1,2,3")["features"]) == 3
    assert nn.replay(np.column_stack([values, A, B]), FRAME["y"]).steps == ROWS - 1


MEASUREMENTS = [
    (None, RNG.integers(256, size=ROWS)),
    (None, RNG.poisson(3, ROWS)),
    (None, RNG.integers(1000, 9000, ROWS) * 100),
    (None, (10**5 * (1 + A + B)).astype(int) + RNG.integers(99, size=ROWS)),
    ("price", RNG.integers(10**5, 10**6, ROWS)),
    ("price", np.sort(RNG.integers(10**5, 10**6, ROWS))),
    ("revenue", RNG.integers(9 * 10**8, 2 * 10**9, ROWS)),
    ("cases", RNG.integers(1, 50, ROWS).cumsum()),
    ("hour", COUNT % 24),
    ("part_time", (COUNT == 7).astype(int)),
    ("has_id", COUNT % 2),
    ("market_cap", RNG.normal(1.2e9, 1e7, ROWS).round(2)),
    ("views_num", RNG.integers(10**6, size=ROWS)),
    ("acid", RNG.integers(9, size=ROWS)),
    ("uv_index", RNG.integers(12, size=ROWS)),
    ("reaction time", RNG.integers(200, 900, ROWS)),
]


@pytest.mark.parametrize(("name", "values"), MEASUREMENTS)
def test_pixels_counts_and_prices_are_features(replay, name, values):
    assert len(replay(with_column(name, values), "--label", "y" if name else 4)["features"]) == 3


def test_what_pandas_declares_is_no_feature(replay):
    months = pd.period_range("2001-01", periods=ROWS, freq="M")
    FRAME.assign(month=months).set_index(pd.Index(COUNT**2, name="sample")).to_parquet("in")
    summary = replay(None, "--label", "y")
    assert (summary["features"], summary["mistakes"]) == (["a", "b"], [RIGHT])
    assert "month" in summary["notes"]["Left out"] and "sample" in summary["notes"]["Left out"]
    FRAME.assign(shop=pd.Categorical(COUNT % 3 * 10)).to_parquet("in")
    assert replay(None, "--label", "y")["categories"] == {"shop": 3}


NUMBERS = pd.DataFrame(np.column_stack([A, B, A + B > 1]))


@pytest.mark.parametrize(
    ("content", "label"),
    [
        (NUMBERS.to_csv(), "4"),
        (FRAME.to_csv(), "y"),
        (FRAME.to_csv(sep=" ", index_label=False, quoting=2), "y"),
        (FRAME.set_index("row" + pd.Index(COUNT).astype(str)).to_csv(index_label=False), "y"),
    ],
    ids=["pandas", "pandas with names", "R", "R with text"],
)
def test_a_header_over_row_names(replay, content, label):
    assert replay(content, "--label", label)["mistakes"] == [RIGHT]


@pytest.mark.parametrize(
    ("header", "scale"),
    [("0,1,2", 1), ("0,1,0", 1), ("0,1,2", 1000), ("2019,2020,2021", 1), ("0,2,3", 1)],
)
def test_a_first_row_that_counts_is_asked_about(replay, header, scale):
    rows = [f"{a * scale:g},{b * scale:g},{y == 'up':d}" for a, b, y in FRAME.to_numpy()]
    assert "--header or --no-header" in replay("\n".join([header, *rows]), "--label", "3")
    assert replay(None, "--label", "3", "--header")["steps"] == ROWS - 1


def test_zeros_and_ones_are_no_header(replay):
    assert replay("0,1,0\n1,1,1\n0,0,0\n1,0,1\n", "--label", "3")["steps"] == 3


@pytest.mark.parametrize(
    "content",
    [ARFF.format("r", "numeric", "\n0,1\n10,7\n1,2\n9,6"), "a,y\n0,1.50\n10,7.5\n1,2.50\n9,6.5"],
)
def test_measurements_as_labels_are_asked_about(replay, content):
    assert "--task regression" in replay(content, "--label", "y")
    assert replay(None, "--label", "y", "--task", "regression")["squared_error"] == 38 / 3
    assert replay(None, "--label", "y", "--task", "classification")["mistakes"] == [3]


@pytest.mark.parametrize(
    ("labels", "asked"),
    [
        (RNG.integers(9000, size=ROWS), True),
        (COUNT % 77, False),
        (COUNT % 120, True),
        (COUNT % 9 / 2, False),
    ],
)
def test_many_classes_are_not_measurements(replay, labels, asked):
    answer = replay(FRAME.assign(y=labels).to_csv(index=False), "--label", "y")
    assert isinstance(answer, str) == asked


@pytest.mark.parametrize(("option", "first", "second"), [("2", "p", "q"), ("-2", "r", "s")])
def test_labels_that_the_relation_declares(replay, option, first, second):
    columns = "".join(f"@attribute {name} {{0,1}}\n" for name in "pqrs")
    content = f"@relation 'tags: -C {option}'\n{columns}@data\n0,1,0,1\n1,0,1,0\n"
    assert f"--label with one of: {first}, {second}" in replay(content)
    assert f"--drop {second}" in replay(None, "--label", first)
    assert len(replay(None, "--label", first, "--drop", second)["features"]) == 2


def test_arff_is_held_to_its_declarations(replay):
    assert "line 6" in replay(ARFF.format("r", "{open,shut}", "\n0,open\n1,sh"))
    assert "line 4" in replay(ARFF.format("r", "{open,shut}", " 0,open\n1,shut\n2,shut"))
    assert replay(ARFF.format("r", "{NA,null}", "\n0,NA\n9,null\n1,NA"))["mistakes"] == [1]
    for declared in "{up down}", "{up,down} % of {a}", "{'up', 'down'}":
        assert replay(ARFF.format("r", declared, "\n0,up\n9,down"))["mistakes"] == [1]
    assert "marks a missing" in replay(ARFF.format("r", "{NA,null}", "\n0,NA\n9,?"))


def test_classes_that_look_alike_are_pointed_out(replay):
    summary = replay("a,y\n0,Dry\n5,dry\n1,dry.\n9,rain\n3,A+\n4,A-\n", "--label", "y")
    assert summary["lookalike_classes"] == [["Dry", "dry", "dry."]]
    assert '"dry."' in summary["notes"]["Alike classes"]


def test_a_column_that_carries_the_distance_is_named(replay):
    late = with_column("late", np.where(COUNT < 100, A / 1e6, RNG.random(ROWS)))
    assert "Distance" not in replay(late, "--label", "y")["notes"]
    assert '"late"' in replay(None, "--label", "y", "--scale", "standard")["notes"]["Distance"]
    wide = with_column("wide", RNG.random(ROWS) * 500)
    assert replay(wide, "--label", "y")["dominant_feature"]["name"] == "wide"
    assert "Distance" not in replay(None, "--label", "y", "--scale", "standard")["notes"]


@pytest.mark.parametrize("horizon", [1, 3])
def test_a_horizon_never_reaches_across_a_skipped_row(replay, horizon):
    gaps = {4, 9, 10}
    lines = [f"{'' if n in gaps else n},row {n}" for n in range(20)]
    options = "--label", "y", "--skip-incomplete", "--horizon", horizon, "--out", "run"
    assert "Not paired" in replay("\n".join(["a,y", *lines]), *options)["notes"]
    paired = [n for n in range(20 - horizon) if not gaps & {n, n + horizon}]
    stream = read_stream("in", label="y", skip_incomplete=True)
    for trace in nn.load("run").trace, nn.replay(stream, horizon=horizon):
        assert trace.points[:, 0].tolist() == paired
        assert trace.label.tolist() == [f"row {n + horizon}" for n in paired]


def test_a_title_is_not_taken_for_a_header_over_row_names(replay):
    assert "title" in replay("Weather data\n12 0.5 0\n31 0.7 1\n7 0.2 0\n", "--label", "3")
