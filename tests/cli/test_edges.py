"""What people type, and where they ask for output."""

import json
import os
from pathlib import Path

import pytest

import online_nn as nn
from online_nn.catalog.kinds import KINDS
from online_nn.catalog.tables import setting
from online_nn.core.errors import InputError
from online_nn.core.writing import whole_file
from online_nn.data import read_stream

TABLE = "x,u,v,y\n0,0,0,a\n10,99,99,b\n1,99,99,a\n9,0,0,b\n"
REPLAY = ("replay", "in.csv", "--label", "y")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(TABLE)


def printed(result):
    return json.loads(result.stdout, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("[iid,sticky]", ["iid", "sticky"]),
        ("(0.4, .5)", [0.4, 0.5]),
        ("[1/3,2]", ["1/3", 2]),
        ('["a,b"]', ["a,b"]),
        ("0,5", "0,5"),
    ],
)
def test_a_value_as_a_shell_leaves_it(written, value):
    assert setting(f"key={written}") == ("key", value)


def test_a_repeated_list_flag_adds_up(cli):
    summary = printed(cli(*REPLAY, "--drop", "u", "--drop", "v", "--json"))
    assert (summary["features"], summary["mistakes"]) == (["x"], [1])


def test_all_removes_a_window():
    table = {"learner.window": 2}
    assert nn.Scenario.open("iid-ball", table).learner.window == 2
    assert nn.Scenario.open("iid-ball", {"learner.window": "all"}).learner.window is None


def test_json_is_strict_whatever_a_plug_in_prints(cli, monkeypatch):
    monkeypatch.setitem(KINDS, "process", dict(KINDS["process"]))

    @nn.register("process", "talker")
    def talker(past, rng, limit, cap=float("inf")):
        print("hello")
        return rng.random()

    result = cli("run", "iid-threshold", "--steps", 5, "--set", "process.kind=talker", "--json")
    assert printed(result)["scenario"]["process"] == {"kind": "talker", "cap": None}
    assert "hello" in result.stderr
    assert "talker" in printed(cli("list", "--json"))["process"]


def test_an_export_may_lie_in_the_saved_run(cli):
    for again in ([], ["--overwrite"]):
        assert cli(*REPLAY, "--out", "run", "--csv", "run/rows.csv", *again).exit_code == 0
        assert len(Path("run/rows.csv").read_text().split()) == 5
        assert (len(nn.load("run").trace), len(os.listdir("run"))) == (4, 4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--out run --csv run/summary.json", "a file of its own"),
        ("--out run --csv run", "a file of its own"),
        ("--csv -", "Give --csv a file"),
        ("--csv . --overwrite", "not a plain file"),
        ("--out in.csv/run", "Cannot write in.csv/run"),
        ("--window 5,000", "Write 5000"),
        ("--steps 1,000", "Write a number as"),
    ],
)
def test_a_refusal_leaves_nothing_behind(cli, words, message):
    result = cli(*REPLAY, *words.split())
    assert (result.exit_code, result.stderr.count("\n"), os.listdir()) == (2, 1, ["in.csv"])
    assert message in result.stderr


def test_overwrite_spares_a_summary_that_is_not_a_run(cli):
    Path("summary.json").write_text("mine")
    assert cli(*REPLAY, "--out", ".", "--overwrite").exit_code == 2
    assert Path("summary.json").read_text() == "mine"


def test_a_pipe_is_never_replaced():
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="not a plain file"), whole_file("pipe"):
        pass
    assert Path("pipe").is_fifo()


def test_a_pipe_is_read_by_its_path(cli):
    source, sink = os.pipe()
    os.write(sink, TABLE.encode())
    os.close(sink)
    result = cli("replay", f"/dev/fd/{source}", "--label", "y", "--features", "x", "--json")
    os.close(source)
    assert printed(result)["mistakes"] == [1]


def test_a_saved_run_is_pointed_at_its_moved_data(cli):
    before = printed(cli(*REPLAY, "--out", "run", "--json"))
    os.rename("in.csv", "moved.csv")
    after = printed(cli("run", "run", "--set", "data.file=moved.csv", "--json"))
    assert before["mistakes"] == after["mistakes"] == [3]


def test_measurements_taken_for_classes_are_pointed_out(cli):
    Path("in.csv").write_text("x,y\n0,0.5\n1,1.5\n")
    assert "--task regression" in cli(*REPLAY).stdout
    assert "--task regression" not in cli(*REPLAY, "--task", "regression").stdout


def test_an_accent_is_one_letter_in_either_form():
    Path("in.csv").write_text("x,y\n0,caf\u00e9\n1,cafe\u0301\n", "utf-8")
    assert read_stream("in.csv", label="y").labels.tolist() == ["caf\u00e9"] * 2


def test_output_survives_a_narrow_encoding():
    from click.testing import CliRunner

    from online_nn.cli import main

    for name in ([], ["process"], ["target"], ["space"], ["learner"]):
        result = CliRunner(charset="cp1252").invoke(main, ["list", *name])
        assert result.exit_code == 0 and "\\" not in result.stdout
    assert "1/sigma" in CliRunner(charset="cp1252").invoke(main, ["list", "smoothed"]).stdout
