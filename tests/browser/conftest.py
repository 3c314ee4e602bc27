import pytest
from browser.chromium import DESKTOP, chromium


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page complains, or asks the network for anything."""
    contexts, faults = [], []

    def visit(path, fragment="", device=DESKTOP):
        contexts.append(browser.new_context(offline=True, **device))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda r: r.url.startswith("http") and faults.append(r.url))
        page.goto(f"{path.as_uri()}#{fragment}")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
