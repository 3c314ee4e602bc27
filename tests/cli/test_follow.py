"""`replay --follow`, over a real pipe."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from threading import Timer
from time import sleep

import numpy as np
import pytest

import online_nn as nn

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It sends signals.")
X = np.random.default_rng(0).random((40, 2)).round(3)
Y = ["wet" if a < 0.3 else "dry" if a < 0.8 else "so, so" for a, _ in X]


@contextmanager
def follower(*options):
    command = [sys.executable, "-m", "online_nn", "replay", "-", "--follow", *map(str, options)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as child:
        (deadline := Timer(90, child.kill)).start()  # An answer that never comes ends the test.
        try:
            yield child
        finally:
            deadline.cancel()


def answer(child, line):
    """It must come before the next row is sent."""
    child.stdin.write(line)
    return json.loads(child.stdout.readline())


@pytest.mark.parametrize("separator", ",;")
def test_each_row_is_answered_before_the_next(separator):
    trace = nn.replay(X, Y, nn.KNN(k=3), delay=2)
    with follower("--label", "y", "--k", 3, "--delay", 2, "--json", "--decimal", ".") as child:
        child.stdin.write(separator.join("aby") + "\n")
        for row, ((a, b), y) in enumerate(zip(X, Y, strict=True)):
            assert answer(child, f'{a}{separator}{b}{separator}"{y}"\n') == {
                "row": row,
                "prediction": trace.prediction[row] if row > 2 else None,
                "label": y,
                "mistake": trace.mistake[row],
            }
        summary = json.loads(child.communicate()[0])
    assert child.returncode == 0 and summary["mistakes"] == [trace.mistakes]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_is_stopped_with_the_summary(tmp_path, stop):
    with follower("--label", 3, "--window", 4, "--out", tmp_path / "run") as child:
        mistakes = sum(answer(child, f"{a} {b} {int(a > 0.5)}\n")["mistake"] for a, b in X)
        for _ in range(2):  # As `timeout` does.
            child.send_signal(stop)
            sleep(0.002)
        assert f"{mistakes} in 39 rounds" in child.stderr.read() and not child.stdout.read()
    run = nn.load(tmp_path / "run")
    assert run.summary["partial"] and run.trace.partial and run.trace.mistakes == mistakes


def test_a_bad_row_is_named_after_the_good_ones_are_answered():
    with follower("--label", "y") as child:
        child.stdin.write("x,y\n")
        assert [answer(child, f"{x},0\n")["row"] for x in (0.1, 0.2, 0.3)] == [0, 1, 2]
        error = child.communicate("oops,0\n")[1]
    assert child.returncode == 2 and 'line 5, column "x": "oops" is not a number' in error


def test_skipped_rows_and_a_horizon(cli, tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n0.1,a\n,b\n0.3,b\n0.4,a\n0.5,b\n0.6,b\n")
    words = ["replay", tmp_path / "a.csv", "--label", "y", "--skip-incomplete", "--horizon", 1]
    *rows, summary = map(json.loads, cli(*words, "--json", "--follow").stdout.splitlines())
    assert [(row["prediction"], row["label"]) for row in rows] == [
        (None, "a"),
        ("a", "b"),
        ("b", "b"),
    ]
    assert summary == json.loads(cli(*words, "--json").stdout)


@pytest.mark.parametrize("options", ["--k 1,3", "--trials 2", "--labels other.csv"])
def test_what_needs_a_second_pass_is_refused(cli, tmp_path, options):
    (tmp_path / "a.csv").write_text("x,y\n0.1,a\n0.2,b\n")
    result = cli("replay", tmp_path / "a.csv", "--label", "y", "--follow", *options.split())
    assert result.exit_code == 2 and "--follow" in result.stderr


@pytest.mark.parametrize("good", [3, 300])
def test_a_bad_row_loses_none_that_came_with_it(cli, tmp_path, good):
    (tmp_path / "a.csv").write_text("x,y\n" + "0.5,a\n" * good + "0.5,\noops,a\n0.5,a,b\n0.5,a\n")
    result = cli("replay", tmp_path / "a.csv", "--label", "y", "--follow", "--out", tmp_path / "o")
    assert result.exit_code == 2 and f"line {good + 2}" in result.stderr
    assert len(result.stdout.splitlines()) == len(nn.load(tmp_path / "o").trace) == good


def test_a_reader_that_has_gone_stops_the_run_and_loses_nothing(tmp_path):
    with follower("--label", 2, "--out", tmp_path / "run") as child:
        for x in (0.1, 0.2, 0.3):
            answer(child, f"{x},0\n")
        child.stdout.close()
        child.stdin.write("0.4,1\n")
        assert "Traceback" not in child.stderr.read()
    assert nn.load(tmp_path / "run").trace.label.tolist() == [0, 0, 0, 1]
