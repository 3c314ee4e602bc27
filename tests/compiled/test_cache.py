"""The kernel cache, on a copy of the package whose one small kernel is quick to compile."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from plugin_support import COMMAND, sandbox  # noqa: F401

import online_nn

KERNEL = """
from online_nn.compiled import kernel
from online_nn.neighbors.callee import callee

@kernel
def caller():
    return callee()
"""
CALLEE = "from online_nn.compiled import helper\n@helper\ndef callee():\n    return {}\n"
PROGRAM = """
from online_nn.compiled import on_compile
from online_nn.neighbors.caller import caller
on_compile.append(lambda: print("compiled"))
print(caller())
"""


@pytest.fixture
def call(tmp_path):
    shutil.copytree(Path(online_nn.__file__).parent, "online_nn", ignore=lambda *_: ["__pycache__"])
    Path("online_nn/neighbors/caller.py").write_text(KERNEL)
    Path("online_nn/neighbors/callee.py").write_text(CALLEE.format(1))
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "home"), "NUMBA_CACHE_DIR": ""}

    def run():
        done = subprocess.run(
            [sys.executable, "-Bc", PROGRAM], env=env, capture_output=True, text=True
        )
        assert not done.stderr
        return done.stdout.split()

    return run


def test_an_edit_is_noticed_where_the_package_cannot_be_written(call):
    Path("online_nn/__pycache__").touch()
    assert [call(), call()] == [["compiled", "1"], ["1"]]
    Path("online_nn/neighbors/callee.py").write_text(CALLEE.format(2))
    assert call() == ["compiled", "2"]
    with open("online_nn/compiled/kernels.py", "a") as file:
        file.write("# Edited.\n")
    assert call() == ["compiled", "2"]


def test_a_damaged_or_unwritable_cache_compiles_afresh(call):
    call()
    (entry,) = Path("online_nn/__pycache__").glob("kernels-*/*")
    entry.write_bytes(entry.read_bytes()[:-100])
    assert [call(), call()] == [["compiled", "1"], ["1"]]
    entry.unlink()
    entry.mkdir()
    Path("home").touch()
    assert [call(), call()] == [["compiled", "1"]] * 2


def test_ctrl_c_is_heard_while_a_regression_with_trials_compiles(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    command = [*COMMAND, "run", "regression", "--trials", "3"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, preexec_fn=hearing) as run:
        assert b"Compiling" in run.stderr.readline()
        run.send_signal(signal.SIGINT)
        assert (run.communicate()[1].strip(), run.returncode) == (b"Interrupted.", 130)


def hearing():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_a_disabled_compiler_is_named():
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([*COMMAND, "run", "iid-ball"], env=env, capture_output=True, text=True)
    assert (
        done.returncode == 2 and done.stderr.count("\n") == 1 and "NUMBA_DISABLE_JIT" in done.stderr
    )
