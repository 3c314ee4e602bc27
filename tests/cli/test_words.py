"""What a newcomer reads first: the list, and a summary."""

import re

import pytest

from online_nn.catalog.files import shipped
from online_nn.cli import main

SYMBOLS = re.compile(r"[νηρ]|H_\(|R\^D|ε\(")


def test_the_list_has_each_scenario_once_and_starts_at_the_start(cli):
    text = cli("list").stdout.partition("Parts for")[0]
    names = re.findall(r"^  (\S+)", text, re.MULTILINE)
    assert sorted(names) == sorted(shipped()) and names[:2] == ["iid-threshold", "worst-case"]


@pytest.mark.parametrize("name", shipped())
def test_any_scenario_is_explained_without_the_papers_symbols(cli, name):
    text = cli("list", name).stdout.partition("Run it")[0]
    assert "Learner" in text and "Theory" in text and not SYMBOLS.search(text)


def test_a_mistyped_scenario_gets_a_suggestion(cli):
    assert 'Did you mean "iid-ball"?' in cli("list", "iid-bal").stderr


@pytest.mark.parametrize("command", main.commands)
def test_help_needs_no_paper(cli, command):
    assert not SYMBOLS.search(cli(command, "--help").stdout)
    assert not main.commands[command].get_short_help_str(64).endswith("...")


def test_a_summary_answers_first_and_has_the_rest_on_request(cli):
    short, whole = (
        " ".join(cli("run", "iid-threshold", *more).stdout.split()) for more in ([], ["--details"])
    )
    assert "The mistake rate goes to 0: the points are independent" in short
    assert "Theory expects 4.89 mistakes on average. This one run made 2; add --trials" in short
    assert all(row in whole and row not in short for row in ("Most-hit", "Growth", "H_(N+1)"))


def test_an_uncovered_k_is_named(cli):
    text = cli("run", "iid-rational", "--steps", 50, "--set", "learner.k=3").stdout
    assert "No theorem here covers k = 3." in text


def test_a_rate_that_comes_back_is_shown_unasked(cli):
    assert "Highest rate" in cli("run", "bursts", "--steps", 5000).stdout


def test_no_more_mistakes_are_expected_than_there_are_rounds(cli):
    assert "Predicted" not in cli("run", "fat-cantor", "--steps", 10).stdout
    assert "about 72 mistakes in these rounds" in cli("run", "fat-cantor", "--steps", 400).stdout
