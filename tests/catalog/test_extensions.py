"""A memory, a process with its theory, and a statistic: each is one file, and works everywhere."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import online_nn as nn
from online_nn.catalog.checks import check_scenario
from online_nn.catalog.kinds import KINDS
from online_nn.catalog.plugins import ORIGINS
from online_nn.processes import IID
from online_nn.viz.film.curve import Score
from online_nn.viz.picture.pen import Box
from online_nn.viz.picture.scene import Scene

FOLDER = Path(__file__).parent / "extensions"
USES = {
    "stale": ["iid-ball", "--set", "learner.memory=stale"],
    "seesaw": ["worst-case", "--set", "process.kind=seesaw"],
    "far": ["iid-ball", "--set", "statistics=far"],
}


@pytest.fixture(autouse=True)
def fresh_kinds(monkeypatch):
    for table, kinds in KINDS.items():
        monkeypatch.setitem(KINDS, table, dict(kinds))
    before = dict(ORIGINS)
    yield
    ORIGINS.clear()
    ORIGINS.update(before)


@pytest.fixture
def use(cli):
    def command(name, verb, *more):
        plugin = FOLDER / f"{name}.py"
        result = cli(verb, *USES[name], "--plugin", plugin, "--steps", 60, *more)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    return command


@pytest.mark.parametrize("name", USES)
def test_each_works_in_every_command(use, tmp_path, name):
    summary = json.loads(use(name, "run", "--json", "--out", tmp_path / "run"))
    assert nn.Scenario.open(tmp_path / "run").trace().mistakes == summary["mistakes"][0]
    use(name, "plot", "--out", tmp_path / "plot.png")
    use(name, "animate", "--steps", 4, "--out", tmp_path / "film.gif")
    assert (tmp_path / "plot.png").stat().st_size and (tmp_path / "film.gif").stat().st_size
    use(name, "sweep", "--set", "sweep.seed=[0, 1]", "--workers", 1, "--out", tmp_path / "sweep")
    first = pl.read_parquet(tmp_path / "sweep" / "results.parquet").row(0, named=True)
    assert first["mistakes"] == summary["mistakes"][0]
    for statistic, means in summary.get("statistics", {}).items():
        assert (first[statistic], first[f"late_{statistic}"]) == (means["mean"], means["late"])


def test_the_memory_is_followed_recorded_and_drawn():
    nn.load_plugin(FOLDER / "stale.py")
    trace = nn.Scenario.open("iid-ball", {"learner.memory.kind": "stale", "steps": 400}).trace()
    held, scene = [0], Scene(trace)
    for row in range(1, len(trace)):
        nearest = min(held, key=lambda r: np.linalg.norm(trace.points[r] - trace.points[row]))
        assert (trace.neighbor[row], trace.memory[row]) == (nearest, len(held))
        if trace.label[nearest] != trace.label[row]:
            held.remove(nearest)
            assert trace.expires[nearest] == row + 1
        held.append(row)
        assert scene.held(row).tolist() == held
    found = nn.verdict(trace.process, trace.target, trace.learner)
    assert found.missing == (
        "a memory that is known to grow (the learner keeps what stale chooses)",
    )


def test_the_process_brings_its_theory(use):
    text = " ".join(use("seesaw", "run").split())
    assert "inconsistent, by the seesaw" in text
    assert "exactly 60 mistakes. This one run made 60." in text
    other = json.loads(use("seesaw", "run", "--json", "--set", "learner.k=3"))
    assert (other["verdict"], other["predicted"]) == ("unknown", [])


def test_the_statistic_is_printed_saved_plotted_and_filmed(use, tmp_path):
    text = use("far", "run", "--set", "statistics={kind='far', radius=0.2}", "--out", tmp_path)
    trace = nn.load(tmp_path).trace
    far = np.linalg.norm(trace.points - trace.points[trace.neighbor], axis=1)[1:] > 0.2
    assert f"far {far.mean():.4g}; {far[30:].mean():.4g} in the second" in " ".join(text.split())
    drawn = nn.viz.plot_statistic(trace, "far", log=False).lines[0].get_ydata()
    assert drawn == pytest.approx(far.cumsum() / np.arange(1, 61))
    assert "Mean far" in [ax.get_ylabel() for ax in nn.viz.plot(trace).axes]

    class Pen:
        def __init__(self):
            self.texts = []

        def text(self, x, y, words, *more, **options):
            self.texts.append(words)

        def __getattr__(self, name):
            return lambda *more, **options: self

    Score(trace, Box(0, 0, 500, 200), 60).draw(pen := Pen(), 10)
    assert f"far: {far[:10].mean():.3g}" in pen.texts


class Amnesia(nn.Memory):
    def evict(self, row, neighbor, mistake):
        return [row]


class Boastful(nn.Memory):
    capacity = 5

    def plan(self, rows):
        return rows, rows + 9


class Short(nn.Statistic):
    def values(self, chunk):
        return [1.0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"learner": nn.KNN(memory=Amnesia())}, "Round 1: the memory is empty"),
        ({"learner": nn.KNN(memory=Boastful())}, "over its declared capacity of 5"),
        ({"statistics": [Short()]}, "one number for each row"),
        ({"statistics": [lambda chunk: chunk.hits]}, "hits are not final"),
    ],
)
def test_a_faulty_extension_is_named(options, words):
    with pytest.raises(nn.InputError, match=words):
        nn.simulate(IID(), nn.Ball(), steps=50, **options)


def test_a_statistic_cannot_change_the_run():
    def careless(chunk):
        chunk.prediction[:] = chunk.label
        return chunk.mistake

    plain, measured = (
        nn.simulate(IID(), nn.Ball(), steps=99, statistics=listed) for listed in ([], [careless])
    )
    assert measured.mistakes == plain.mistakes > 0


def claiming(forms, witness=lambda: None):
    class Claiming:
        def draw(self, past, rng, limit):
            return rng.random((limit, 1))

        def closed_forms(self, setting, steps):
            return forms()

        def witness(self, setting):
            return witness()

    return nn.Scenario(Claiming(), nn.Threshold(), steps=20)


def test_a_closed_form_may_be_a_lone_fraction_or_nothing():
    third = claiming(lambda: nn.Prediction("late_rate", Fraction(1, 3), "at most", "a third"))
    assert json.loads(json.dumps(nn.run_trials(third)))["predicted"][0]["value"] == 1 / 3
    assert nn.run_trials(claiming(lambda: None))["predicted"] == []


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        (claiming(lambda: [nn.Prediction("mistakes", 1, "exactly", "")]), 'mean "exact"'),
        (claiming(lambda: [nn.Prediction("mistake", 1, "exact", "")]), 'mean "mistakes"'),
        (claiming(lambda: [1]), "Prediction objects"),
        (claiming(list, lambda: nn.Verdict("inconsistant", "", "")), 'mean "inconsistent"'),
        (claiming(list, lambda: "no"), "Verdict or None"),
    ],
)
def test_faulty_theory_is_named_before_the_run(scenario, words):
    chunks = []
    with pytest.raises(nn.InputError, match=words):
        nn.run_trials(scenario, chunks.append)
    assert not chunks


def test_check_looks_at_memories_and_statistics():
    class Unseeded(nn.Memory):
        def evict(self, row, neighbor, mistake):
            return [row] if row and np.random.default_rng().random() < 0.5 else None

    scenario = nn.Scenario(
        IID(), nn.Ball(), nn.KNN(memory=Unseeded()), nn.Cube(2), statistics=[Short()]
    )
    with pytest.raises(nn.CheckError, match=r"(?s)self\.rng.*one number for each row"):
        check_scenario(scenario)


def test_a_negative_statistic_is_drawn():
    def balance(chunk):
        return chunk.label - 0.9

    trace = nn.simulate(IID(), nn.Ball(), steps=50, statistics=[balance])
    drawn = nn.viz.plot_statistic(trace, "balance").lines[0].get_ydata()
    assert drawn[-1] == pytest.approx(trace.label[1:].mean() - 0.9)
