"""The system's Chromium, headless. The tests, a benchmark and the manual's pictures share it."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {
    "viewport": {"width": 360, "height": 740},
    "device_scale_factor": 2,
    "has_touch": True,
    "is_mobile": True,
}


@contextmanager
def chromium():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        raise RuntimeError("Put chromium on the PATH, or set CHROMIUM to Chrome's program.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def of_session(page, expression):
    """A value of the playground's `session`, once the next frame is drawn."""
    return page.evaluate(f"""async () => {{
        await new Promise(requestAnimationFrame);
        const {{ session }} = await import("#main");
        return {expression};
    }}""")
