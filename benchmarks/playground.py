"""The playground's frames a second in headless Chromium, with 2,000 points or more."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Row
from online_nn.viz import write_playground
from tests.browser.chromium import DESKTOP, chromium, of_session

SETTINGS = (
    "player=iid&target=disc",
    "player=smoothed&target=wave&sigma=0.01",
    "player=worst&target=disc",
    "player=iid&target=threshold&noise=0.2",
    "player=iid&target=disc&noise=0.2",
    "player=iid&target=disc&noise=0.2&k=15",
)
FRAMES_A_SECOND = """async () => {
    const began = await new Promise(requestAnimationFrame);
    let now;
    for (let frame = 0; frame < 180; frame++) now = await new Promise(requestAnimationFrame);
    return 180_000 / (now - began);
}"""


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as folder, chromium() as browser:
        file = write_playground(Path(folder, "playground.html"))
        for setting in SETTINGS:
            page = browser.new_page(**DESKTOP)
            page.goto(f"{file.as_uri()}#{setting}&pace=120")
            of_session(page, "session.advance(2000)")
            page.click("#play")
            page.wait_for_timeout(500)
            rate = round(page.evaluate(FRAMES_A_SECOND))
            played = of_session(page, "session.game.rounds.length")
            detail = f"{rate} frames a second, up to round {played:,}"
            yield Row(f"Playground, {setting}", "60 frames a second", rate / 60, 1, detail)
            page.close()
