import json
import os
import sys
from copy import deepcopy
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path

import attrs
import numpy as np
import pytest
from click.testing import CliRunner
from plugin_support import cli, sandbox  # noqa: F401

import online_nn as nn
from online_nn.catalog import kinds
from online_nn.catalog.plugins import register
from online_nn.cli import main
from online_nn.processes import IID

MINE = """
import online_nn as nn
print("chatter")

@nn.register("process", "skewed")
def skewed(past, rng, limit, power=2.0):
    return rng.random((limit, 1)) ** power
"""
SCENARIO = 'steps = 200\n[process]\nkind = "skewed"\n[target]\nkind = "threshold"\n'


class Plain:
    def __init__(self, c=0.5):
        self._twice = 2 * c

    def label(self, x):
        return int(2 * x[0] >= self._twice)


class Derived(nn.Target):
    def __init__(self, c=0.5):
        self.c, self.dim = c, 1

    def label(self, x):
        return int(x[0] >= self.c)


@dataclass(frozen=True, slots=True)
class Data:
    c: float = 0.5
    label = Derived.label


@dataclass
class DerivedData(nn.Target):
    c: "float" = 0.5
    label = Derived.label


@attrs.frozen
class Attrs(nn.Target):
    c: float = 0.5
    label = Derived.label


def function(x, c=0.5):
    return int(x[0] >= c)


@pytest.mark.parametrize("thing", [Plain, Derived, Data, DerivedData, Attrs, function])
def test_every_style_of_target_is_set_saved_and_run_again(thing):
    register("target", "mine")(thing)
    settings = {"steps": 300, "target.c": "1/3", "target.noise": 0.1}
    expected = nn.Scenario.open("iid-threshold", settings).trace()
    trace = deepcopy(nn.Scenario.open("iid-threshold", settings | {"target.kind": "mine"})).trace()
    assert trace.label.tolist() == expected.label.tolist()
    nn.save(trace, "run")
    assert nn.load("run").scenario["target"] == {"kind": "mine", "c": "1/3", "noise": 0.1}
    assert nn.Scenario.open("run").trace().label.tolist() == expected.label.tolist()


def test_parameters_arrive_as_annotated():
    @register("process", "typed")
    @dataclass
    class Typed:
        exact: Fraction
        count: int
        name: str
        center: tuple[float, ...]
        bare: "float | None" = None
        draw = IID.draw

    values = {"exact": 0.1, "count": 1e3, "name": "1/3", "center": ["1/4", 1], "bare": "1/2"}
    made = kinds.build("process", {"kind": "typed"} | values)
    arrived = (made.exact, made.count, made.name, made.center, made.bare)
    assert repr(arrived) == repr((Fraction(1, 10), 1000, "1/3", (0.25, 1.0), 0.5))
    with pytest.raises(nn.InputError, match="count must be a whole number"):
        Typed(**values | {"count": 0.5})


def test_a_learner_and_a_space_from_a_scenario():
    @register("space", "ring")
    class Ring:
        def __init__(self, size=12):
            self.size = size

        def distance(self, a, b):
            return min((a - b) % self.size, (b - a) % self.size)

        def sample(self, rng, count):
            return rng.integers(self.size, size=count).tolist()

    @register("learner", "stubborn")
    @dataclass
    class Stubborn:
        answer: int = 0

        def predict(self, x):
            return self.answer

        def learn(self, x, y):
            pass

    register("target", "odd")(lambda x: x % 2)
    table = {"steps": 99, "process": {"kind": "iid"}, "target": {"kind": "odd"}}
    table["space"] = {"kind": "ring", "size": 6}
    assert nn.Scenario.from_table(table).trace().mistakes <= 5
    trace = nn.Scenario.from_table(table | {"learner": {"kind": "stubborn", "answer": 1}}).trace()
    assert trace.mistakes == sum(x % 2 == 0 for x in trace.points[1:])


def test_what_is_used_from_python_is_described_truly():
    assert register("target", "above")(function) is function
    trace = nn.simulate(IID(), partial(function, c=0.2), steps=9)
    assert kinds.describe("target", trace.target) == {"kind": "above", "c": 0.2, "noise": 0}
    made = register("target", "plain")(Plain)
    assert kinds.describe("target", made(0.2))["c"] == 0.2
    assert kinds.describe("target", made(1j)) == {"kind": "python:Plain"}
    derived = register("target", "derived")(Derived)
    assert derived(0.2) != derived(0.3)


def test_no_kind_is_replaced_silently():
    with pytest.raises(nn.InputError, match="built in"):
        register("target", "Ball")(Plain)
    for _ in range(2):
        register("target", "mine")(Plain)
    with pytest.raises(nn.InputError, match="taken by Plain"):
        register("target", "mine")(Data)
    with pytest.raises(nn.InputError, match=r"needs the method draw"):
        register("process", "mine")(Plain)


def test_a_plugin_file_on_the_command_line():
    Path("random.py").write_text(MINE)
    Path("s.toml").write_text(SCENARIO)
    line = "run s.toml --json --set process.power=1/2 --out run"
    refused = CliRunner().invoke(main, line)
    assert refused.exit_code == 2 and "--plugin" in refused.stderr
    done = CliRunner().invoke(main, line + " --plugin random.py")
    trace = nn.simulate(lambda p, rng, n: rng.random((n, 1)) ** 0.5, nn.Threshold(), steps=200)
    assert json.loads(done.stdout)["mistakes"] == [trace.mistakes]
    assert np.array_equal(nn.load("run").trace.points, trace.points)


@pytest.mark.parametrize("line", ["open('absent')", "raise SystemExit(0)", "def broken(:"])
def test_a_broken_plugin_shows_its_traceback(line):
    Path("bad.py").write_text(f"\n{line}\n")
    done = CliRunner().invoke(main, "run iid-threshold --plugin bad.py")
    assert done.exit_code == 1 and not done.stdout
    assert 'bad.py", line 2' in done.stderr and "plugins.py" not in done.stderr


def test_entry_points_load_only_for_an_unknown_kind_or_a_list(tmp_path):
    info = Path("site/theirs-1.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[online_nn.plugins]\nb = theirs\na = broken\n")
    Path("site/theirs.py").write_text(MINE)
    Path("site/broken.py").write_text("1 / 0")
    Path("s.toml").write_text(SCENARIO)
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    assert "chatter" not in cli("check iid-threshold", env=env).stderr
    assert cli("run s.toml --out run", env=env).returncode == 0
    listed = cli("list process", env=env)
    assert "skewed" in listed.stdout and "ZeroDivisionError" in listed.stderr and listed.returncode
    sys.path.append(str(tmp_path / "site"))
    assert nn.load("run").trace.process is None and "theirs" not in sys.modules
    assert nn.Scenario.open("run").process is not None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("seed = 1\nsteps =\u00a05", r"line 2.*\\xa05"),
        ("```toml\nsteps = 5\n```", "Fix '```toml'"),
        (SCENARIO.replace("skewed", "os.system"), "Unknown process kind"),
    ],
)
def test_a_faulty_scenario_file_names_the_cause(text, message):
    Path("s.toml").write_text(text, "utf-8")
    with pytest.raises(nn.InputError, match=message):
        nn.Scenario.open("s.toml")


def test_a_scenario_file_as_other_editors_save_it():
    text = "\ufeff" + SCENARIO.replace("skewed", " ＩＩＤ").replace("\n", "\r\n")
    Path("s.toml").write_bytes(text.encode())
    assert nn.Scenario.open("s.toml").process == IID()
