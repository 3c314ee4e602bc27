"""The playground, played as a user would. Its games must replay the same in the library."""

from fractions import Fraction

import pytest
from browser.chromium import DESKTOP, PHONE, of_session
from playwright.sync_api import expect

import online_nn as nn
from online_nn.viz import write_playground


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_playground(tmp_path_factory.mktemp("playground") / "playground.html")


def pixel(page, spot):
    left, top = page.evaluate("Object.values(stage.getBoundingClientRect().toJSON()).slice(0, 2)")
    x, y = of_session(page, f"session.stage.pixel({list(spot)})")
    return left + x, top + y


def hatched(page):
    """The spots of the line that are drawn as wrong."""
    guess, truth = of_session(
        page, "['guess', 'truth'].map((name) => session.stage.ground[name].labels.join(''))"
    )
    return [((i + 0.5) / len(guess), 0.5) for i in range(len(guess)) if guess[i] != truth[i]]


def replayed(page, tmp_path):
    """The downloaded game in the library, which must agree with the page on every round."""
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / "game.toml")
    trace = nn.Scenario.open(tmp_path / "game.toml").trace()
    rounds = of_session(page, "session.game.rounds.map(({ point, ...rest }) => rest)")
    for name, column in (("label", trace.label), ("guess", trace.prediction), ("hits", trace.hits)):
        assert [one[name] for one in rounds] == column.tolist(), name
    assert [one["voters"][0] for one in rounds[1:]] == trace.neighbor[1:].tolist()
    learner = trace.learner.start(trace.space)
    for row, one in enumerate(rounds[:300]):
        assert not row or one["voters"] == learner.neighbors(trace.point(row))
        learner.learn(trace.point(row), trace.label[row])
    expect(page.locator("#mistakes")).to_have_text(f"{trace.mistakes:,}")
    return trace


@pytest.mark.parametrize(
    "setting",
    [
        "player=worst&target=threshold",
        "player=worst&target=disc",
        "player=worst&target=wave&k=3&noise=0.1",
        "player=worst&target=interval&k=5&window=10",
        "player=iid&target=interval&k=15&noise=0.2&window=100",
        "player=iid&target=halves&k=3&window=10",
        "player=smoothed&target=disc&sigma=0.01",
        "player=smoothed&target=wave&k=5&noise=0.1",
        "player=you&target=disc&shake=0.005",
    ],
)
def test_a_watched_game_replays(file, visit, tmp_path, setting):
    page = visit(file, setting)
    of_session(page, "session.advance(250)")
    page.click("#once")
    assert replayed(page, tmp_path).steps == 250


def test_a_steady_hand_forces_200_mistakes(file, visit, tmp_path):
    page = visit(file, "step=2")
    page.mouse.click(*pixel(page, (0.1, 0.5)))
    for _ in range(200):
        for _ in range(10):
            if len(spots := hatched(page)) > 30:
                break
            page.evaluate("document.getElementById('in').click()")
        page.mouse.click(*pixel(page, spots[len(spots) // 2]))
    trace = replayed(page, tmp_path)
    assert trace.mistakes == trace.steps == 200
    assert abs(trace.point(200)[0] - Fraction(3, 5)) < Fraction(1, 2**200)
    expect(page.locator("#lesson")).to_be_visible()


def test_a_shaking_hand_cannot(file, visit, tmp_path):
    page = visit(file, "step=3&pace=600")
    page.click("#play")
    expect(page.locator("#lesson")).to_be_visible(timeout=30_000)
    page.click("#play")
    assert 0 < replayed(page, tmp_path).mistakes < 12


def test_the_longest_and_deepest_game_opens(file, visit, tmp_path):
    page = visit(file, "player=worst&target=threshold&window=10")
    of_session(page, "session.advance(6000)")
    page.click("#once")
    expect(page.locator("#status")).to_contain_text("The game ends after 5,000 rounds.")
    assert replayed(page, tmp_path).mistakes == 5000


def test_ties_go_as_in_the_library(file, visit, tmp_path):
    """The keyboard's cursor moves on a grid, so distances tie and points repeat."""
    page = visit(file, "target=halves&k=3")
    page.focus("#stage")
    for arrow in [
        "Left",
        "Left",
        "Up",
        "Right",
        "Right",
        "Right",
        "Down",
        "Down",
        "Left",
        "Up",
    ] * 3:
        page.keyboard.press(f"Arrow{arrow}")
        page.keyboard.press("Enter")
    trace = replayed(page, tmp_path)
    assert trace.points[:3].tolist() == [[15 / 32, 0.5], [14 / 32, 0.5], [14 / 32, 17 / 32]]
    page.focus("#stage")
    page.keyboard.press("+")
    expect(page.locator("#zoom")).to_have_text("zoom × 2")


@pytest.mark.parametrize("setting", ["k=1", "k=5", "k=3&window=100"])
def test_the_picture_is_the_learners_guess(file, visit, setting):
    page = visit(file, f"step=6&{setting}")
    for rounds in (2, 98, 200, 5):
        of_session(page, f"session.advance({rounds})")
        page.click("#once")
    differing = """[...session.stage.ground.guess.labels].filter((label, at) => {
        const spot = [at % 512, at >> 9].map((i) => (i + 0.5) / 512);
        const { game, stage } = session;
        return at % 37 === 0 && label !== game.vote(game.voters(stage.view.at(spot)));
    }).length"""
    assert of_session(page, differing) == 0


def test_pointing_at_a_dot_tells_its_story(file, visit):
    page = visit(file, "step=4")
    for _ in range(12):
        page.click("#once")
    hits = of_session(page, "session.game.rounds[1].hits")
    page.mouse.move(*pixel(page, of_session(page, "session.stage.spot(1)")))
    expect(page.locator("#status")).to_contain_text("Round 1: it guessed")
    expect(page.locator("#status")).to_contain_text(f"It has had {hits} hit")


def test_the_setting_is_in_the_url(file, visit):
    page = visit(file, "step=5")
    page.select_option("[name=k]", "5")
    page.fill("[name=seed]", "7")
    again = visit(file, page.evaluate("location.hash.slice(1)"))
    assert of_session(again, "[session.settings.k, session.settings.seed]") == [5, 7]
    expect(again.locator("#title")).to_have_text("Your own setting")
    expect(again.locator("[aria-current]")).to_have_text("5")
    odd = visit(file, "step=1.5&k=4&target=<b>&seed=-1&player=constructor&shake=9")
    settings = of_session(odd, "session.settings")
    assert [settings[key] for key in ("k", "seed", "player", "shake")] == [1, 1, "you", 0.1]


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_step_fits(file, visit, device):
    page = visit(file, device=device)
    for step in range(2, 7):
        page.click("#next")
        expect(page.locator("#title")).to_contain_text(f"{step}.")
        assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]
    expect(page.locator("#next")).to_be_hidden()


def test_a_tap_plays_and_a_pinch_zooms(file, visit):
    page = visit(file, device=PHONE)
    for spot in [(0.5, 0.6), (0.1, 0.9)]:
        page.touchscreen.tap(*pixel(page, spot))
    expect(page.locator("#mistakes")).to_have_text("1")
    touch, (x, y) = page.context.new_cdp_session(page), pixel(page, (0.5, 0.6))
    for kind, reach in [("touchStart", 20), ("touchMove", 50), ("touchMove", 80), ("touchEnd", 0)]:
        fingers = [{"x": x + side * reach, "y": y} for side in (-1, 1) if reach]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    expect(page.locator("#zoom")).to_have_text("zoom × 3.9")
    expect(page.locator("#rounds")).to_have_text("1")


def test_a_phone_shows_the_stage_and_the_rate_together(file, visit):
    page = visit(file, "step=6", PHONE)
    page.tap("#play")
    for part in ("#stage", "#rate", "#chart"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
