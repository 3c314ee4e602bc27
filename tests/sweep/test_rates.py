"""Predicted exponents; and a sweep's curves, exponents, figure and table."""

import math
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import online_nn as nn
from online_nn import processes as p
from online_nn import viz
from online_nn.results.latex import _text
from online_nn.simulation.parts import resolve
from online_nn.theory.rates import exponent

B = 2 + math.log2(0.75)
LOGARITHMIC = SimpleNamespace(
    domination="uniformly dominated", rate=lambda d, dim: -8 / math.log(d)
)
SLOW_SLACK = SimpleNamespace(
    domination="ergodically dominated", rate=lambda d, dim: d, slack=lambda n: 1 / math.log(n + 2)
)
CUBE_ROOT = SimpleNamespace(domination="uniformly dominated", rate=lambda d, dim: 2 * d ** (1 / 3))


@pytest.mark.parametrize(
    ("expected", "setting"),
    [
        (1 / 2, (p.Gaussian(), nn.Ball())),
        (2 / 3, (p.RandomWalk(), nn.Ball(), nn.KNN(3), nn.Torus(3))),
        (1 / 2, (p.IID(), nn.Threshold(), None, nn.Sphere(dim=3))),
        (0, (p.Rotation(), nn.Stripes())),
        (0, (p.IID(), nn.Threshold(), None, nn.Cube(2, weights=[1, 0]))),
        (1 / 2, (p.Budgeted(), nn.Threshold())),
        (B / 2, (p.Budgeted(), nn.Fractal())),
        (B / (B + (2 - B) / 4), (p.UniformlyDominated(0.25), nn.Fractal())),
        (3 / 4, (CUBE_ROOT, nn.Wave(), nn.KNN(keep="mistakes"))),
        (None, (LOGARITHMIC, nn.Threshold())),
        (None, (SLOW_SLACK, nn.Ball())),
        (None, (p.Adversary(), nn.Ball())),
        (None, (p.RandomWidth(), nn.Threshold())),
        (None, (p.IID(), nn.FatCantor())),
        (None, (p.IID(), nn.Ball(), nn.KNN("sqrt"))),
        (None, (p.IID(), nn.Ball(), nn.KNN(window="sqrt"))),
        (None, (p.IID(), nn.Ball(), None, nn.Cube(2, "hamming"))),
        (None, (p.IID(), type("Mine", (nn.Ball,), {})())),
    ],
)
def test_the_predicted_exponent(expected, setting):
    found = [known.value for known in exponent(resolve(*setting).setting())]
    assert found == ([] if expected is None else [pytest.approx(expected)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep") / "sigma"
    nn.run_sweep("smoothed-ball", out, {"process.sigma": [1, 0.1]}, {"trials": 4, "steps": 3000})
    return out


def test_a_cell_has_the_curves_and_the_exponent_of_its_run(folder):
    sweep = nn.load_sweep(folder).where({"process.sigma": "1/10"})
    scenario = nn.Scenario.open("smoothed-ball", {"trials": 4, "steps": 3000})
    for trace, row in zip(scenario.traces(), sweep.curves.iter_rows(named=True), strict=True):
        assert trace.cumulative_mistakes[row["rounds"]].tolist() == row["totals"]
    (row,), summary = sweep.rates.to_dicts(), nn.run_trials(scenario)
    assert [row["exponent_low"], row["exponent_high"]] == pytest.approx(
        summary["growth"]["interval"]
    )
    assert [row["total_low"], row["total_high"]] == pytest.approx(summary["interval"])
    assert (row["sigma"], row["boundary_dimension"], row["predicted_exponent"]) == (0.1, 1, 0.5)
    assert sweep.table.write_csv().count("\n") == 5


def test_the_figure_and_its_numbers(folder, cli, tmp_path):
    out, csv, tex = (tmp_path / name for name in ("a.pdf", "a.csv", "a.tex"))
    labels = ["--label", "$\\sigma = 1$", "--label", "$\\sigma = 10^{-1}$", "--tex"]
    assert cli("plot", folder, "--out", out, "--csv", csv, "--latex", tex, *labels).exit_code == 0
    drawn = pl.read_csv(csv, infer_schema_length=None).filter(pl.col("run").str.contains("-1"))
    curve, collapse, slope = (drawn.filter(quantity=q) for q in ("mistakes", "collapse", "slope"))
    assert collapse["x"].to_numpy() == pytest.approx(10 * curve["x"].to_numpy())
    at = dict(zip(curve["x"], curve["value"], strict=True))
    assert slope.filter(x=1000)["value"].item() == pytest.approx(np.log10(at[1000] / at[100]))
    assert f"${at[3000]:.1f}\\ (" in tex.read_text() and "\\bottomrule" in tex.read_text()
    figure = viz.plot(folder, panels=["rate", "exponents"], title="$5 and $6")
    assert figure.get_suptitle() == r"\$5 and \$6" and len(figure.axes) == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--panels", "hits"], "panel of a sweep"),
        (["--set", "process.sigma=3"], "value of process.sigma"),
        (["--steps", "5"], "swept key"),
        (["--label", "one"], "each of the 2 cells"),
        (["--tex", "--title", "$\\nosuch$"], "cannot set the TeX"),
        (["iid-ball"], "by itself"),
        (["--latex", __file__], "not a sweep's table"),
    ],
)
def test_bad_options(folder, cli, tmp_path, arguments, words):
    result = cli("plot", folder, "--out", tmp_path / "a.png", *arguments)
    assert result.exit_code == 2 and words in result.stderr and not (tmp_path / "a.png").exists()


def test_noise_regression_and_silence_side_by_side(tmp_path):
    targets = [{"kind": "threshold", "noise": 0.2}, {"kind": "linear"}, {"kind": "constant"}]
    grid = {"target": targets, "steps": [1, 500]}
    results = nn.run_sweep("iid-threshold", tmp_path / "mixed", grid, {"trials": 2})
    assert results.rates["quantity"][::2].to_list() == ["excess_risk", "squared_error", "mistakes"]
    assert results.to_latex().count("\\\\\n") == 7
    viz.save_figure(viz.plot(results), tmp_path / "all.png", dpi=30)
    viz.save_figure(viz.plot(results.where({"target": "constant"})), tmp_path / "none.png", dpi=30)


def test_a_sweep_without_curves_opens_and_says_so(tmp_path):
    old = shutil.copytree(Path(__file__).parents[1] / "saved" / "format-1-sweep", tmp_path / "old")
    sweep = nn.load_sweep(old)
    assert sweep.table.equals(pl.read_parquet(old / "results.parquet"))
    with pytest.raises(nn.InputError, match="kept no curves"):
        viz.plot(sweep)


def test_text_stays_text_in_latex():
    assert _text("[a_b] 5% \\input{x}") == r"{}[a\_b] 5\% \textbackslash{}input\{x\}"


def test_an_unfinished_sweep_says_how_to_go_on(folder, cli, tmp_path):
    shutil.copy(folder / "progress.sqlite", tmp_path)
    assert "again to resume" in cli("plot", tmp_path, "--out", tmp_path / "a.png").stderr
