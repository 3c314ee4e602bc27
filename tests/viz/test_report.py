"""The report: what it shows, that it stays offline, and that its commands reproduce it."""

import json
import shlex
from html import escape
from html.parser import HTMLParser
from pathlib import Path

import pytest

import online_nn as nn
from online_nn import processes, viz
from online_nn.viz.report import trace_html
from online_nn.viz.reproduce import recipe

MARKUP = "_<b>bold</b> $x$ </script> & 'it'"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.commands, self.text = [], [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if self.lasttag not in ("script", "style"):
            self.text += data
        if self.lasttag == "code" and data.startswith(("online-nn", "cat ")):
            self.commands.append(data)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shell(cli, command, *more):
    """Run a command as a shell would, with the here-document before it if there is one."""
    *document, line = command.split("\n")
    if document:
        _, _, file, opening = document[0].split()
        assert (opening, document.index("END")) == ("<<'END'", len(document) - 1)
        Path(file).write_text("\n".join(document[1:-1]), "utf-8")
    result = cli(*shlex.split(line)[1:], *more)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_page_is_whole_offline_and_keeps_text_as_text(cli):
    arguments = ["--set", f"description={MARKUP}", "--label", MARKUP, "--title", MARKUP + "!"]
    assert cli("report", "worst-case", "--steps", 3, *arguments, "--out", "a b.html").exit_code == 0
    html = Path("a b.html").read_text("utf-8")
    page = Page(html)
    assert "b" not in page.tags and page.text.count(MARKUP) >= 4
    for fact in ("threshold (c = 0.5)", "3 in 3 rounds", "inconsistent", "Proposition 2", "Growth"):
        assert fact in page.text
    assert page.tags.count("figure") == 6 and 'class="nn-player"' in html
    assert all(link.startswith(("data:", "#")) for link in page.links)
    Path("a b.html").unlink()
    shell(cli, page.commands[0])
    assert Path("a b.html").read_text("utf-8") == html


def test_a_saved_run_is_reproduced_without_its_folder(cli):
    changes = ["--set", "process.sigma=1/3", "--set", "target.center=[0.4, 0.5]", "--seed", 5]
    cli("run", "smoothed-ball", "--steps", 200, "--trials", 2, *changes, "--out", "it's")
    assert cli("report", "it's", "--no-animation", "--out", "r.html").exit_code == 0
    typed, again = Page(Path("r.html").read_text("utf-8")).commands
    assert shlex.split(typed)[2] == "it's" and again.startswith("online-nn run smoothed-ball")
    saved, fresh = nn.load("it's").summary, json.loads(shell(cli, again, "--json"))
    assert (fresh["mistakes"], fresh["scenario"]) == (saved["mistakes"], saved["scenario"])


@pytest.mark.parametrize(
    "command",
    [
        "run iid-ball --steps 90 --set target.kind=wave --set learner.k=sqrt",
        "run weather --steps 90 --set learner.k=[3,1]",
        "run 'my $own.toml' --seed 3",
        "run iid-ball.toml",
        "replay data.csv --label y --k 3",
    ],
)
def test_recipes_give_the_same_results(cli, command):
    own = (
        'description = "a\\nEND\\n$HOME"\nsteps = 90\nprocess.kind = "sticky"\ntarget.kind = "wave"'
    )
    for name in ("my $own.toml", "iid-ball.toml"):
        Path(name).write_text(own)
    Path("data.csv").write_text("x,y\n" + "".join(f"{i * 7 % 13},{i % 3}\n" for i in range(40)))
    summary = json.loads(cli(*shlex.split(command), "--json").stdout)
    for name in ("my $own.toml", "iid-ball.toml"):
        Path(name).unlink()
    fresh = json.loads(shell(cli, recipe(summary).command, "--json"))
    for table in (fresh, summary):
        table["scenario"].pop("description", None)
    assert (fresh["mistakes"], fresh["scenario"]) == (summary["mistakes"], summary["scenario"])


def test_no_command_is_promised_for_python_objects():
    seeds = [nn.simulate(processes.IID(), nn.Threshold(), steps=9, seed=seed) for seed in (4, 8)]
    own = nn.Scenario(lambda past, rng, limit: rng.random(), nn.Threshold(), steps=9)
    page = Page(viz.report_html({"seeds": seeds, "own": own}, film=False))
    assert not page.commands and page.text.count("Python program") == 2


def test_another_suffix_is_refused(cli):
    result = cli("report", "worst-case", "--out", "notes.txt")
    assert result.exit_code == 2 and ".html" in result.stderr and not list(Path().iterdir())


def test_a_trace_in_a_notebook():
    page = Page(trace_html(nn.replay([[0], [1], [0.1], [0.9]], ["<b>", "$a$", "<b>", "$a$"])))
    assert "1 in 3 rounds" in page.text and "<b>: 1 round" in page.text and "$a$" in page.text
    assert "b" not in page.tags and "script" not in page.tags


@pytest.mark.parametrize(
    ("name", "row"), [("bias-variance", "Bias, variance"), ("weather", "Dimension")]
)
def test_a_report_has_every_row_that_run_prints(cli, name, row):
    printed = cli("run", name, "--steps", "300", "--trials", "2", "--details").stdout
    words = next(line.split(row)[1] for line in printed.splitlines() if row in line)
    page = viz.report_html(nn.Scenario.open(name, {"steps": 300, "trials": 2}), film=False)
    assert escape(words.strip()) in page
