"""Makes the manual's pictures and the notebooks' outputs: make docs.

A page's picture is made by the command on that page whose --out has its name.
"""

import io
import re
import shlex
import sys
from base64 import b64decode, b64encode
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from PIL import Image

from online_nn.cli import main

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent))
CLASS = "plot {} --steps 300 --panels cells,rate --linear --size 7.4x2.9 --no-legend --no-guides"
CLASSES = {
    "iid": "iid-ball",
    "smoothed": "smoothed-ball",
    "uniform": "iid-ball --set process.kind=uniformly-dominated --set process.alpha=0.25",
    "ergodic": "iid-ball --set process.kind=budgeted",
    "c1": "iid-ball --set process.kind=blanchard-line --set target.kind=rational-line",
    "arbitrary": "worst-case-ball",
}


def commands():
    """By the name of the picture."""
    found = {
        f"{name}.png": f"{CLASS.format(run)} --out {name}.png" for name, run in CLASSES.items()
    }
    for page in sorted(DOCS.glob("*.md")):
        text = page.read_text("utf-8")
        for command, name in re.findall(r"^online-nn (.* --out (\S+))$", text, re.MULTILINE):
            if f"](pictures/{name})" in text:
                found[name] = command
    return found


def draw(command):
    words = shlex.split(command)
    smaller = {"plot": ["--dpi", "110"], "animate": ["--width", "880"]}.get(words[0], [])
    main(words + smaller, standalone_mode=False)


def photograph_playground():
    from tests.browser.chromium import chromium, of_session

    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 760})
        page.goto(f"{(DOCS / 'playground.html').as_uri()}#step=5")
        of_session(page, "session.advance(80)")
        page.click("#once")
        of_session(page, "null")
        page.screenshot(path="playground.png", full_page=True)


def lighter(png):
    """In fewer pixels and colors, as the repository keeps every version."""
    image, out = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    image.thumbnail((1400, 1400))
    image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(out, "PNG")
    return out.getvalue()


def run_notebook(path):
    notebook = nbformat.read(path, as_version=4)
    metadata = dict(notebook.metadata)
    with TemporaryDirectory() as folder:
        NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute(cwd=folder)
    notebook.metadata = metadata
    for output in (one for cell in notebook.cells for one in cell.get("outputs", ())):
        if png := output.get("data", {}).get("image/png"):
            output.data["image/png"] = b64encode(lighter(b64decode(png))).decode()
    nbformat.write(notebook, path)


if __name__ == "__main__":
    with chdir(DOCS / "pictures"):
        for command in commands().values():
            draw(command)
        photograph_playground()
    for path in DOCS.glob("pictures/*.png"):
        path.write_bytes(lighter(path.read_bytes()))
    for path in sorted(DOCS.parent.glob("notebooks/*.ipynb")):
        run_notebook(path)
