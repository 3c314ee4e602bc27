"""What a plot holds a run against, and which panels it has unasked."""

import numpy as np
import pytest

import online_nn as nn
from online_nn import viz
from online_nn.viz.legend import GuideLine
from online_nn.viz.style import COLORS, RUNS


def scenario(name, steps=200, **changes):
    return nn.Scenario.open(name, {"steps": steps, "trials": 1} | changes)


def guides(ax):
    return {line.get_label(): line.get_data() for line in ax.lines if isinstance(line, GuideLine)}


def test_the_theory_is_the_sum_of_each_rounds_chance():
    n, expected = guides(viz.plot_mistakes(scenario("iid-threshold")))["theory"]
    chances = [1 / (2 * (m + 1)) + 0.5 ** (m + 1) for m in range(1, 201)]
    assert expected == pytest.approx(np.cumsum(chances)[n.astype(int) - 1])
    assert guides(viz.plot_mistakes(scenario("iid-threshold"), guides=False)) == {}


def test_noise_has_its_limit_and_its_floor():
    drawn = guides(viz.plot_rate({name: scenario(name) for name in ("cover-hart", "stone")}))
    assert {name: y[0] for name, (_, y) in drawn.items()} == pytest.approx(
        {"theory: 32% in the long run": 0.32, "the best possible: 20%": 0.2}
    )


def test_a_stream_has_its_baselines(tmp_path):
    trace = nn.Scenario.open("weather").trace()
    _, rates = guides(viz.plot_rate(trace))["repeating the last label"]
    assert rates[-1] == np.mean(trace.label[1:] != trace.label[:-1])
    viz.plot(trace, csv=tmp_path / "a.csv")
    assert "rate: repeating the last label" in (tmp_path / "a.csv").read_text()


def test_no_theory_is_drawn_where_none_applies():
    assert guides(viz.plot_rate(scenario("iid-rational", **{"learner.k": 3}))) == {}


def test_a_band_does_not_flood_the_early_rounds():
    ax = viz.plot_rate(scenario("iid-ball", 2000, trials=5))
    assert ax.collections[0].get_paths()[0].vertices[:, 1].min() > 0.01


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [("iid-ball", {}, 3), ("weather", {}, 2), ("iid-ball", {"slope": ["distance=-1/2"]}, 4)],
)
def test_few_panels_are_drawn_unasked(name, options, count):
    assert len(viz.plot(scenario(name), **options).axes) == count


def test_runs_and_labels_share_no_color():
    assert not set(RUNS) & set(COLORS)


def test_overlaid_streams_have_the_first_ones_baselines_and_say_so():
    x = np.random.default_rng(0).random((50, 2))
    first, other = (nn.replay(x, x[:, axis] > 0.5) for axis in (0, 1))
    same = viz.plot_rate({"a": first, "b": viz.rematch(first, nn.KNN(k=3))})
    assert len(same.lines) == 4 and "the majority so far" in guides(same)
    assert "the majority so far: a" in guides(viz.plot_rate({"a": first, "b": other}))


def test_a_learner_that_asks_has_no_floor_and_no_excess_where_it_asked():
    trace = scenario("cover-hart", **{"learner.ask_beyond": 0}).trace()
    assert guides(viz.plot_rate(trace)) == {} and not trace.excess.any()
