import csv
import subprocess
import sys
from datetime import date
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

from online_nn.core.errors import InputError
from online_nn.data import as_stream, write_csv

FRAMES = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])


def test_clean_arrays_are_not_copied():
    X, y = np.arange(6.0).reshape(3, 2), np.arange(3)
    found = as_stream(X, y)
    assert np.shares_memory(found.points, X) and np.shares_memory(found.labels, y)
    assert found.points.flags.c_contiguous and found.points.tolist() == X.tolist()
    assert as_stream(np.asfortranarray(X), y).points.flags.c_contiguous


def test_arrays_need_no_table_library():
    code = (
        "import sys; from online_nn.data import as_stream; as_stream([[1.0]], [1]); "
        "assert not {'polars', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "X",
    [
        [1, 2],
        range(1, 3),
        [[1], [2.0]],
        [Fraction(1), Decimal(2)],
        np.array([1, 2], np.float32),
        pd.Series([1, 2], dtype="Int64"),
        pd.Series([[1], [2]]),
        pl.Series([1, 2]),
        pl.Series([Decimal(1), Decimal(2)]),
    ],
)
def test_one_feature(X):
    points = as_stream(X, [0, 1]).points
    assert points.dtype == np.float64 and points.tolist() == [[1], [2]]


@pytest.mark.parametrize(
    "labels",
    [[1, "1"], [1, 2.5], [True, 2], [2**63 + 1, -1], ["NA", "01"], [True, False], [date.min] * 2],
)
def test_labels_come_back_as_given(labels):
    found = as_stream([0, 1], labels).labels.tolist()
    assert found == labels and list(map(type, found)) == list(map(type, labels))


@FRAMES
def test_frames(frame):
    table = frame({"day": [date.min] * 2, "A": [1, 2], "b": [True, False], "sky": ["dry", "rain"]})
    for y in ("SKY", 4):
        found = as_stream(table, y, drop="day")
        assert found.points.tolist() == [[1, 1], [2, 0]]
        assert found.labels.tolist() == ["dry", "rain"]
        assert (found.features, found.label) == (("A", "b"), "sky")
    assert as_stream(table, table["sky"], features=["a"]).points.tolist() == [[1], [2]]
    with pytest.raises(InputError, match=r"drop=\['day'\]"):
        as_stream(table, "sky", skip_incomplete=True)


def test_an_integer_names_a_pandas_column_before_it_counts():
    found = as_stream(pd.DataFrame([[10, 20, 30]]), 2, drop=[0])
    assert (found.points.tolist(), found.labels.tolist()) == ([[20]], [30])


@pytest.mark.parametrize(
    "y",
    [
        [2**60 + 1, None, 3],
        pd.Series([2**60 + 1, None, 3], dtype="Int64"),
        pd.Series(pd.Categorical.from_codes([0, -1, 1], [2**60 + 1, 3])),
        pl.Series([2**60 + 1, None, 3]),
        np.ma.array([2**60 + 1, 0, 3], mask=[0, 1, 0]),
    ],
)
def test_a_missing_label_rounds_no_other(y):
    with pytest.raises(InputError, match="y, row 1"):
        as_stream([0, 1, 2], y)
    found = as_stream([0, 1, 2], y, skip_incomplete=True)
    assert (found.labels.tolist(), found.skipped) == ([2**60 + 1, 3], 1)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0, 1], [2, np.nan]], [0, 1], 'X, row 1, column "2".*skip_incomplete=True'),
        ([[0, 1], [2, None]], [0, 1], 'row 1, column "2": the cell is empty'),
        ([[0, 1], [np.inf, 3]], [0, 1], 'row 1, column "1"'),
        ([[0, 1], [-2e300, 3]], [0, 1], "beyond the limit"),
        ([[0, 1], [2]], [0, 1], "row 1: its length is 1"),
        ([[0, "2020-01-01"], [2, "2020-01-02"]], [0, 1], 'column "2": it holds text'),
        (np.ma.array([0, 1], mask=[0, 1]), [0, 1], "row 1"),
        (np.array([1j, 2]), [0, 1], "not numbers"),
        (np.array([1, 2], "datetime64[ns]"), [0, 1], "dates"),
        (pd.DataFrame({"t": pd.to_datetime([1, 2], utc=True)}), [0, 1], "dates"),
        (pl.DataFrame({"t": [1, 2]}).cast(pl.Datetime), [0, 1], "dates"),
        (np.zeros((2, 2, 2)), [0, 1], "3 dimensions"),
        (np.zeros((2, 0)), [0, 1], "no column"),
        (np.broadcast_to(0.0, (10**9, 2)), "1", "limit"),
        ([], [], "no rows"),
        ([0, 1], [0], "2 rows, but y has 1"),
        ([0, 1], [[0, 1], [1, 0]], "2 columns"),
        ([0, 1], [0.0, np.nan], "y, row 1"),
        ([0, 1], pd.Series(["a", None]), "y, row 1"),
        ([0, 1], None, "y is None"),
    ],
)
def test_refusals(X, y, message):
    with pytest.raises(InputError, match=message):
        as_stream(X, y)


def test_regression_labels_are_floats():
    assert as_stream([0, 1], [1, 2], numeric_label=True).labels.dtype == np.float64
    with pytest.raises(InputError, match="Regression"):
        as_stream([0, 1], ["a", "b"], numeric_label=True)


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_exported_floats_read_back_exactly(tmp_path):
    values = np.random.default_rng(0).integers(0, 2**64, 2000, np.uint64).view(np.float64)
    values[:3] = np.inf, -np.inf, np.nan
    write_csv({"x": values}, tmp_path / "t.csv")
    found = [float(cell) for (cell,) in rows_of(tmp_path / "t.csv")[1:]]
    np.testing.assert_array_equal(found, values)


def test_exported_text_is_never_a_formula(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1"]
    harmless = ["-1", "-1.5e-3", 'a,"b"\nc', "é;=1", -7]
    column = np.array(risky + harmless, object)
    write_csv({"=name": column, "n": -np.arange(len(column))}, tmp_path / "t.csv")
    header, *rows = rows_of(tmp_path / "t.csv")
    assert header == ["'=name", "n"]
    assert [row[0] for row in rows] == ["'" + cell for cell in risky] + list(map(str, harmless))
    assert [int(row[1]) for row in rows] == [-i for i in range(len(column))]
    assert '"é;=1"' in (tmp_path / "t.csv").read_text("utf-8")


def test_a_failed_export_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    write_csv({"x": np.arange(2)}, path)

    def fill_the_disk(self, file, **options):
        file.write(b"x\n")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pl.DataFrame, "write_csv", fill_the_disk)
    with pytest.raises(InputError, match="No space"):
        write_csv({"x": np.arange(5)}, path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "x\n0\n1\n"
