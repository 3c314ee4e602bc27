"""Every example in the manual, the docstrings and the notebooks runs."""

import doctest
import os
import re
import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def script(page):
    """One Python program that does what a reader of the page would do, in order."""
    lines = ["import shlex, subprocess", "from online_nn.cli import main"]
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if named := re.match(r"# ([\w-]+\.(toml|py|csv))\n", text):
            body = text[named.end() :] if named[2] == "csv" else text
            lines.append(f"open({named[1]!r}, 'w', encoding='utf-8').write({body!r})")
        elif language == "python":
            lines.append(text)
        elif language == "sh":
            for command in re.findall(r"^online-nn .*", text.replace("\\\n", " "), re.MULTILINE):
                if re.search(r"[|<>]|--plugin", command):
                    lines.append(f"subprocess.run({command!r}, shell=True, check=True)")
                else:
                    words = f"shlex.split({command!r}, comments=True)[1:]"
                    lines.append(f"assert not main({words}, standalone_mode=False), {command!r}")
    return "\n".join(lines) if lines[2:] else None


@pytest.mark.parametrize("page", list(filter(script, PAGES)), ids=lambda page: page.name)
def test_examples(page, tmp_path):
    (tmp_path / "page.py").write_text(script(page), "utf-8")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    program = [sys.executable, "-c", "exec(open('page.py', encoding='utf-8').read())"]
    done = subprocess.run(program, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    for name, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text("utf-8")):
        text = (page.parent / name if name else page).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_every_picture_is_made_by_make_docs_and_shown():
    made = {*runpy.run_path(str(ROOT / "docs" / "illustrate.py"))["commands"](), "playground.png"}
    shown = re.findall(r"pictures/(\S+)\)", "".join(page.read_text("utf-8") for page in PAGES))
    assert made == set(shown) == {path.name for path in ROOT.glob("docs/pictures/*")}


def test_the_playground_is_small():
    assert (ROOT / "docs" / "playground.html").stat().st_size < 10**6


def test_the_start_page_quotes_what_is_printed(cli):
    quoted = dict(BLOCK.findall((ROOT / "docs" / "start.md").read_text("utf-8")))["text"]
    assert quoted in cli("run", "iid-threshold").stdout


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8").split() == text.split(), "Run: make docs"


@pytest.mark.parametrize(
    "module",
    [
        ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for path in sorted(ROOT.glob("online_nn/**/*.py"))
        if ">>> " in path.read_text("utf-8")
    ],
)
def test_docstrings(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testmod(import_module(module.removesuffix(".__init__")))
    assert (result.failed, result.attempted > 0) == (0, True)


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_notebooks(path, tmp_path, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    notebook = nbformat.read(path, as_version=4)
    stored = [bool(cell.get("outputs")) for cell in notebook.cells]
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert any(stored) and stored == [bool(cell.get("outputs")) for cell in notebook.cells]
