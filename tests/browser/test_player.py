"""The film player, as a lecturer's keys and a phone use it."""

import pytest
from browser.chromium import PHONE
from playwright.sync_api import expect

import online_nn as nn
from online_nn import viz


@pytest.fixture(scope="module")
def traces():
    return [nn.Scenario.open(name, {"steps": 4}).trace() for name in ("iid-ball", "worst-case")]


@pytest.fixture(scope="module")
def film(traces, tmp_path_factory):
    return viz.animate(traces, tmp_path_factory.mktemp("film") / "a.html", width=320, speed=4)


def paused_at(page, round):
    expect(page.locator(".nn-play")).to_have_text("Play")
    expect(page.locator("output")).to_have_text(f"Round {round}")


def test_one_key_plays_one_round(film, visit):
    page = visit(film)
    page.keyboard.press("Home")
    for key, round in [("PageDown", 1), ("ArrowRight", 2), ("PageDown", 3), ("PageUp", 2)]:
        page.keyboard.press(key)
        paused_at(page, round)


def test_space_plays_even_after_a_click(film, visit):
    page = visit(film)
    page.keyboard.press("Home")
    page.click(".nn-next")
    paused_at(page, 1)
    page.keyboard.press("Space")
    paused_at(page, 4)
    page.keyboard.press("f")
    expect(page.locator(".nn-player:fullscreen")).to_be_visible()


def test_a_quiz_waits_at_each_question(traces, visit, tmp_path):
    page = visit(viz.animate(traces[0], tmp_path / "a.html", quiz=True, width=320, speed=20))
    paused_at(page, 1)
    page.keyboard.press("Space")
    paused_at(page, 2)


def test_panels_stack_on_a_phone(film, visit):
    panels = visit(film, device=PHONE).locator(".nn-screen div")
    first, second = (panels.nth(i).bounding_box() for i in range(2))
    assert first["x"] == second["x"] and second["y"] >= first["y"] + first["height"] - 1


def test_a_report_opens_on_its_film(traces, visit, tmp_path):
    viz.write_report(traces[0], tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    expect(page.locator(".nn-screen")).to_be_in_viewport(ratio=0.5)
    expect(page.locator(".nn-play")).to_have_text("Pause")
