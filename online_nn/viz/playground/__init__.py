"""The playground: one page on which to be the adversary, or to watch one, with no server."""

from __future__ import annotations

from base64 import b64encode
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader

from online_nn.core.writing import whole_file
from online_nn.viz.figure import format_of
from online_nn.viz.playground.facts import KS, NOISES, WINDOWS, facts
from online_nn.viz.style import COLORS, GRID, INK, MUTED, WRONG

__all__ = ["playground_html", "write_playground"]


def playground_html() -> str:
    """The whole page. Its modules are inside it, each as a data URL in the import map."""
    scripts = [file for file in files(__package__).iterdir() if file.name.endswith(".js")]
    modules = {
        f"#{file.name.removesuffix('.js')}": "data:text/javascript;charset=utf-8;base64,"
        + b64encode(file.read_text("utf-8").encode()).decode()
        for file in scripts
    }
    colors = {"label-0": COLORS[0], "label-1": COLORS[1], "wrong": WRONG}
    colors |= {"ink": INK, "muted": MUTED, "grid": GRID}
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    return templates.get_template("page.html").render(
        facts=facts(), modules=modules, colors=colors, ks=KS, noises=NOISES, windows=WINDOWS
    )


def write_playground(out: str | Path) -> Path:
    format_of(Path(out), ["html"])
    with whole_file(out) as draft:
        draft.write_text(playground_html() + "\n", encoding="utf-8")
    return Path(out)
