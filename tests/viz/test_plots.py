"""What is drawn, against plain loops over the trace."""

import csv
import statistics
import subprocess
import sys
import weakref
from itertools import accumulate, combinations

import matplotlib as mpl
import numpy as np
import pytest
from attrs import evolve
from matplotlib.figure import Figure
from matplotlib.image import imread
from scipy import stats

import online_nn as nn
from online_nn import processes, viz
from online_nn.viz.curves import Curves
from online_nn.viz.legend import curves_on


def scenario(name, **changes):
    return nn.Scenario.open(name, {key.replace("__", "."): v for key, v in changes.items()})


def drawn(ax, index=0):
    x, y = curves_on(ax)[index].get_data()
    return dict(zip(np.asarray(x).tolist(), np.asarray(y).tolist(), strict=True))


def words(artist):
    return [text.get_text() for text in artist.findobj(mpl.text.Text) if text.get_visible()]


class LastLabel:
    y = 0

    def predict(self, x):
        return self.y

    def learn(self, x, y):
        self.y = y


def interrupted(steps):
    def draw(past, rng, limit):
        if past.round > steps:
            raise KeyboardInterrupt
        past.mistakes  # noqa: B018 (scores the rounds so far)
        return rng.random()

    with pytest.raises(nn.Interrupted) as caught:
        nn.simulate(draw, nn.Threshold(), steps=1000)
    return caught.value.trace


@pytest.mark.parametrize("delay", [0, 7])
def test_thinning_keeps_counts_exact(delay):
    rng = np.random.default_rng(0)
    trace = nn.replay(rng.random((30_000, 1)), rng.random(30_000) < 0.3, delay=delay)
    counts = list(accumulate(map(int, trace.mistake[delay + 1 :])))
    rates = [count / n for n, count in enumerate(counts, 1)]
    tails = list(accumulate(rates[::-1], max))[::-1]
    for plot, truth in [
        (viz.plot_mistakes, counts),
        (viz.plot_rate, rates),
        (viz.plot_tail_supremum, tails),
    ]:
        points = drawn(plot(trace, log=False))
        assert len(points) < 1000 and min(points) == 1 and max(points) == len(counts)
        assert points == {n: truth[int(n) - 1] for n in points}


def test_a_short_run_is_drawn_whole():
    ax = viz.plot_mistakes(scenario("worst-case", steps=500))
    assert drawn(ax) == {n: n for n in range(1, 501)}
    assert ax.get_xscale() == ax.get_yscale() == "log"


def test_bands_are_over_trials():
    traces = list(scenario("iid-ball", steps=300, trials=7).traces())
    finals = [trace.mistakes for trace in traces]
    series = Curves.of(traces).series["mistakes"]
    low, high = series.band("interval")
    assert (low[-1], high[-1]) == pytest.approx(stats.ttest_1samp(finals, 0).confidence_interval())
    assert low.min() >= 0 and (high <= series.x).all()
    deciles = statistics.quantiles(finals, n=10, method="inclusive")
    assert [edge[-1] for edge in series.band("spread")] == pytest.approx([deciles[0], deciles[-1]])
    outline = viz.plot_mistakes(traces).collections[0].get_paths()[0].vertices
    assert set(outline[outline[:, 0] == 300, 1]) == {low[-1], high[-1]}
    assert not viz.plot_mistakes(traces[0]).collections
    assert not viz.plot_mistakes(traces, band="none").collections


def test_each_trial_has_its_tail_supremum():
    traces = list(scenario("smoothed-ball", steps=100, trials=4).traces())
    lines = viz.plot_tail_supremum(traces).collections[0].get_segments()
    assert [line[49, 1] for line in lines] == [t.cumulative_rate[50:].max() for t in traces]


def test_distances_far_below_float64():
    ax = viz.plot_distance(scenario("worst-case", steps=2000))
    n, logs = np.array(list(drawn(ax).items())).T
    assert logs[-1] < -700 and ax.get_ylim()[0] < logs[-1]
    assert np.diff(logs) / np.diff(n) == pytest.approx(-np.log10(3), rel=1e-3)


def test_sampled_distances_follow_the_law():
    """The median gap to the nearest of n uniform points is ln 2 / 2n."""
    trace = scenario("iid-threshold", steps=100_000).trace()
    lazily = drawn(viz.plot_distance(trace))
    for n, log in lazily.items():
        assert n < 5000 or 10**log == pytest.approx(np.log(2) / (2 * n), rel=0.25)
    assert len(trace.log_distance) and drawn(viz.plot_distance(trace)) == lazily


def test_repeats_are_marked_apart_from_the_median():
    X = np.arange(200).repeat(4)[:, None] * 100.0
    ax = viz.plot_distance(nn.replay(X, [0] * 800))
    assert np.array([y for y in drawn(ax).values() if y == y]) == pytest.approx(2)
    assert "repeated points: distance 0" in words(ax)


def test_hits_error_excess_and_memory():
    trace = scenario("iid-ball", steps=400, target__noise=0.2, learner__window=50).trace()
    hits = [trace.neighbor.tolist().count(row) for row in range(401)]
    assert drawn(viz.plot_hits(trace)) == {
        h: sum(count >= h for count in hits) for h in range(max(hits) + 1)
    }
    assert drawn(viz.plot_memory(trace)) == {n: min(n, 50) for n in range(1, 401)}
    off = (trace.prediction != trace.truth)[1:].mean()
    assert drawn(viz.plot_excess(trace))[400] == pytest.approx(0.6 * off)
    fit = nn.replay([[0], [1], [3]], [0.0, 2.0, 6.0], nn.KNN(task="regression"))
    assert drawn(viz.plot_error(fit)) == {1: 4, 2: 10}


@pytest.mark.parametrize(
    ("changes", "present", "absent"),
    [
        ({}, "Highest Mistakes Neighbor", "excess memory squared"),
        ({"target__noise": 0.1, "learner__window": 5}, "excess memory", "squared"),
        ({"target__kind": "linear"}, "squared", "Mistakes Highest"),
    ],
)
def test_all_panels_follow_the_trace(changes, present, absent):
    figure = viz.plot(scenario("iid-threshold", steps=30, **changes), panels="all")
    labels = " ".join(ax.get_ylabel() for ax in figure.axes)
    assert all(word in labels for word in present.split())
    assert not any(word in labels for word in absent.split())


AWKWARD = {
    "no mistakes": lambda: scenario("iid-threshold", steps=50, trials=2, target__kind="constant"),
    "one round": lambda: scenario("iid-ball", steps=1, trials=3),
    "one point": lambda: nn.replay(np.zeros((20, 2)), [0, 1] * 10),
    "no coordinates": lambda: scenario("tree", steps=30),
    "rival": lambda: nn.simulate(processes.IID(), nn.Threshold(), LastLabel(), steps=50),
    "partial": lambda: interrupted(20),
    "nothing scored": lambda: interrupted(0),
    "huge": lambda: nn.replay(np.arange(30)[:, None] * 1e200, [0, 1] * 15),
    "overlay": lambda: {name: AWKWARD[name]() for name in ("no mistakes", "rival", "one point")},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_runs_are_in_view_and_nothing_overlaps(case):
    figure = viz.plot(AWKWARD[case]())
    figure.draw_without_rendering()
    boxes = [part.get_tightbbox() for part in figure.axes + figure.legends]
    assert all(figure.bbox.padded(1).contains(*p) for box in boxes for p in box.get_points())
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    for ax in figure.axes:
        for line in curves_on(ax):
            points = line.get_xydata()
            points = points[np.isfinite(points).all(axis=1) & (points[:, 0] > 0)]
            assert all(ax.bbox.contains(*p) for p in ax.transData.transform(points))


def test_an_empty_panel_says_why():
    assert "0 throughout" in words(viz.plot_rate(AWKWARD["no mistakes"]()))
    assert "no neighbor" in " ".join(words(viz.plot_hits(AWKWARD["rival"]()))).replace("\n", " ")


def test_a_partial_trial_counts_only_alone():
    part = interrupted(20)
    whole = nn.simulate(processes.IID(), nn.Threshold(), steps=60)
    assert "a (partial)" in words(viz.plot_rate(part, label="a").get_legend())
    for traces in ([whole, part], [part, whole]):
        assert drawn(viz.plot_mistakes(traces, log=False))[60] == whole.mistakes


def test_different_runs_are_not_averaged():
    traces = [scenario(name, steps=20).trace() for name in ("iid-threshold", "worst-case")]
    with pytest.raises(nn.InputError, match="pass a dict"):
        viz.plot_rate(traces)


def test_trials_are_held_one_at_a_time():
    made = []

    def trials():
        for trial in range(5):
            assert not any(ref() for ref in made[1:])  # The first is kept for the cells.
            box = [scenario("iid-ball", steps=50).trace(trial)]
            made.append(weakref.ref(box[0]))
            yield box.pop()

    viz.plot(trials())
    assert len(made) == 5


def test_calls_overlay_on_given_axes_and_leave_no_settings():
    before, ax = dict(mpl.rcParams), Figure().add_subplot()
    viz.plot_mistakes(scenario("worst-case", steps=300), ax, label="_a")
    assert viz.plot_mistakes(scenario("iid-ball", steps=20), ax, label="$b$ <i>") is ax
    assert words(ax.get_legend())[:2] == ["_a", r"\$b\$ <i>"]
    assert len({line.get_color() for line in curves_on(ax)}) == 2
    assert ax.get_xlim()[1] > 300 and ax.get_ylim()[1] > 300
    assert dict(mpl.rcParams) == before


def test_reference_slopes():
    figure = viz.plot(
        scenario("iid-ball", steps=300), panels=["rate", "mistakes"], slope=[0.5, "-1/3"]
    )
    for ax, slope in zip(figure.axes, (-1 / 3, 0.5), strict=True):
        x, y = np.log(ax.lines[-1].get_data())
        assert np.diff(y) / np.diff(x) == pytest.approx(slope)


def test_command_overlays_a_saved_run_and_writes_its_numbers(cli, tmp_path):
    saved = scenario("iid-ball", steps=80, trials=3, seed=1)
    nn.save(saved.traces(), tmp_path / "run", saved)
    out, table = tmp_path / "new" / "a.png", tmp_path / "a.csv"
    arguments = [
        "plot",
        tmp_path / "run",
        "worst-case",
        "--steps",
        19,
        "--out",
        out,
        "--csv",
        table,
    ]
    arguments += ["--label", "=1+1", "--label", r"$\oops$", "--size", "25.4x12.7cm", "--dpi", 50]
    assert cli(*arguments, "--panels", "mistakes,tail").exit_code == 0
    assert imread(out).shape[:2] == (250, 500)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    last = {(row["run"], row["quantity"], row["trial"]): row for row in rows}
    finals = [trace.mistakes for trace in saved.traces()]
    mean = last["'=1+1", "mistakes", ""]
    assert (mean["x"], float(mean["value"])) == ("80", pytest.approx(np.mean(finals)))
    assert float(mean["low"]) < np.mean(finals) < float(mean["high"])
    assert [float(last["'=1+1", "tail_supremum", t]["value"]) for t in "123"] == [
        count / 80 for count in finals
    ]
    worst = last[r"$\oops$", "mistakes", ""]
    assert (float(worst["value"]), worst["low"]) == (19, "")
    assert cli(*arguments, "--panels", "rate").exit_code == 0  # Its own files may be replaced.


def test_vector_files_embed_fonts_and_repeat_exactly(tmp_path):
    for name in ("a.pdf", "b.pdf", "a.svg", "b.svg"):
        figure = viz.plot(scenario("worst-case", steps=9), panels="rate", size=(3, 2), font_size=7)
        viz.save_figure(figure, tmp_path / name)
    pdf, svg = ((tmp_path / name).read_bytes() for name in ("a.pdf", "a.svg"))
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"[ 0 0 216 144 ]" in pdf
    assert b"<text" not in svg and figure.axes[0].xaxis.label.get_fontsize() == 7
    assert (pdf, svg) == ((tmp_path / "b.pdf").read_bytes(), (tmp_path / "b.svg").read_bytes())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out a.jpg", ".png or .svg or .pdf"),
        ("--panels rat", 'Did you mean "rate"'),
        ("--size big", "6.5x4"),
        ("--size 900x4", "size must be"),
        ("--size 1x1 --font-size 20", "do not fit"),
        ("--slope steep", "must be a number"),
        ("--slope hits=1", "does not fit hits"),
        ("--slope rate=1 --panels hits", "needs the panel rate"),
        ("--label a --label b", "--label"),
        ("--band wide", "Unknown band"),
        ("--csv data.csv", "not from a plot"),
        ("worst-case", "named twice"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (data := tmp_path / "data.csv").write_text("x,y\n1,2\n")
    result = cli("plot", "worst-case", "--steps", 5, "--out", "a.png", *arguments.split())
    assert result.exit_code == 2 and message in result.stderr
    assert list(tmp_path.iterdir()) == [data] and data.read_text() == "x,y\n1,2\n"


def test_options_cannot_change_a_saved_run(cli, tmp_path):
    nn.save(evolve(scenario("worst-case"), steps=5).trace(), tmp_path / "run")
    result = cli("plot", tmp_path / "run", "--steps", 9, "--out", tmp_path / "a.png")
    assert result.exit_code == 2 and "scenario.toml" in result.stderr


def test_names_load_lazily_and_never_need_pyplot():
    assert all(getattr(viz, name) for name in viz.__all__)
    program = """
import sys, online_nn as nn
trace = nn.Scenario.open("worst-case", {"steps": 3}).trace()
assert "<table" in trace._repr_html_() and "matplotlib" not in sys.modules
assert nn.viz.plot_rate(trace)._repr_png_()[0].startswith(b"\\x89PNG")
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
