"""`online-nn map`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from online_nn.cli import main
from online_nn.theory import consistency_map as maps
from online_nn.viz.consistency_map import draw_map


@pytest.fixture(scope="module")
def cells():
    return maps.measure_map(steps=200, trials=2)


def test_the_verdicts_are_the_theorems(cells):
    letters = "".join(cell.verdict.status[0] for cell in cells)
    rows = [letters[i : i + 3] for i in range(0, 18, 3)]
    assert rows == ["ccc", "ccc", "ccc", "cci", "cii", "cii"]
    assert cells[11].case.name == "blanchard on rational"


def test_the_curves_agree_with_the_verdicts(cells):
    for cell in cells:
        assert cell.case.within(cell.row, cell.column)
        if cell.verdict.status == "inconsistent":
            assert cell.rates[:, -1].min() > 0.9
        if "separated-classes" in str(cell.verdict.theorem):
            assert cell.mistakes.max() <= 8


def test_the_table_and_the_picture_show_each_cell(cells):
    table = maps.as_table(cells)
    for cell, ax in zip(cells, np.reshape(draw_map(cells).axes, (3, -1)).T.flat, strict=True):
        assert cell.case.name in table and cell.measured in table
        assert ax.texts[0].get_text().startswith("learns") == (cell.verdict.status == "consistent")
        assert ax.lines[-1].get_ydata()[-1] == pytest.approx(cell.mistakes[:, -1].mean() / 200)


def test_the_command(tmp_path):
    out = tmp_path / "map.svg"
    arguments = ["map", "--steps", "100", "--trials", "1", "--json", "--out", str(out)]
    report = json.loads(CliRunner().invoke(main, arguments).stdout)
    assert report["cells"][-1]["mistakes"] == [100] and "<svg" in out.read_text("utf-8")


@pytest.mark.parametrize("option", [["--out", "map.txt"], ["--steps", "5"], ["--trials", "x"]])
def test_bad_options_are_refused(option):
    result = CliRunner().invoke(main, ["map", *option])
    assert (result.exit_code, result.stdout) == (2, "")
