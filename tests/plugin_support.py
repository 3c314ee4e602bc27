"""What the tests of plug-ins and sweeps share."""

import subprocess
import sys
import time

import pytest

from online_nn.catalog.kinds import KINDS
from online_nn.catalog.plugins import ORIGINS

COMMAND = [sys.executable, "-m", "online_nn"]


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    """An empty working folder, and no kind or plug-in module left behind."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    known = set(ORIGINS)
    yield
    for table, kind in set(ORIGINS) - known:
        del KINDS[table][kind], ORIGINS[table, kind]
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__") if module else "").startswith(str(tmp_path)):
            del sys.modules[name]


def cli(line, **options):
    return subprocess.run(
        [*COMMAND, *line.split()], capture_output=True, text=True, timeout=300, **options
    )


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result
