"""The proofs' tools, against closed forms and brute force."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import online_nn as nn
from online_nn.processes import IID, Adversary, Blanchard, Points, Smoothed, WorstCase
from online_nn.theory import proportions
from online_nn.theory.approximation import approximate, disagreement
from online_nn.theory.cover import Cover, best_bound, cover
from online_nn.theory.domination import neighbor_domination
from online_nn.theory.influence import cell_mass, influence, influence_bound
from online_nn.theory.margins import Box, margins, observed_margins, occupancy
from online_nn.viz import proofs
from online_nn.viz.figure import render

HALF = Fraction(1, 2)
SQUARES = [
    nn.Cube(2),
    nn.Cube(2, "chebyshev"),
    nn.Cube(2, "manhattan", (0.1, 3)),
    nn.Cube(2, "euclidean", (0.25, 0.5)),
]
TARGETS = [
    nn.Threshold(c="1/3"),
    nn.Halfspace(normal=(1, -2), offset=-0.4),
    nn.Ball(),
    nn.Wave(),
    nn.Stripes(),
    nn.Separated(gap=0.2),
    nn.FatCantor(depth=3),
]


def lengths(space, offsets):
    power = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}[space.metric]
    return np.linalg.norm(offsets * np.array(space.weights or 1, float), power, axis=-1)


def trials(process, target, steps, count, **more):
    return [nn.simulate(process, target, steps=steps, trial=i, **more) for i in range(count)]


# Proportions.


@pytest.mark.parametrize(("count", "chance"), [(10, 0.5), (40, 0.01), (500, 0.3)])
def test_the_chernoff_bound_is_above_the_binomial_tail_and_near_it(count, chance):
    for k in range(math.ceil(count * chance), count // 2 + 5):
        exact, bound = (
            stats.binom.sf(k - 1, count, chance),
            proportions.tail(k / count, count, chance),
        )
        assert exact <= bound * (1 + 1e-9) <= exact * math.sqrt(2 * count) * (1 + 1e-6)


def test_limits_invert_the_bound():
    assert proportions.lower(1, 20, 0.01) == pytest.approx(0.01 ** (1 / 20))
    assert proportions.upper(0, 20, 0.01) == pytest.approx(1 - 0.01 ** (1 / 20))
    assert (proportions.lower(0, 20, 0.01), proportions.upper(1, 20, 0.01)) == (0, 1)
    assert proportions.tail(0.01, 40, proportions.lower(0.01, 40, 1e-4)) == pytest.approx(1e-4)


@pytest.mark.parametrize("chance", [0.002, 0.1, 0.5, 0.97])
def test_intervals_cover(chance):
    k = np.arange(31)
    low, high = proportions.interval(np.arange(30)[:, None] < k, 0.1)
    assert stats.binom.pmf(k, 30, chance)[(low <= chance) & (chance <= high)].sum() >= 0.9


def test_an_interval_refuses_counts():
    with pytest.raises(nn.InputError, match=r"\[0, 1\]"):
        proportions.interval([3, 4])


# Margins and sets.


@pytest.mark.parametrize("space", SQUARES)
@pytest.mark.parametrize("target", TARGETS)
def test_margins_are_lower_bounds_in_every_metric(target, space):
    trace = nn.simulate(IID(), target, steps=700, space=space)
    apart = lengths(space, trace.points[:, None] - trace.points)
    brute = np.where(trace.label[:, None] != trace.label, apart, np.inf).min(axis=1)
    found = margins(target, space, trace.points)
    assert observed_margins(trace) == pytest.approx(brute)
    assert (found > 0).all() and (found <= brute).all()


@pytest.mark.parametrize(
    ("metric", "margin"), [("euclidean", 0.5 / 5), ("manhattan", 0.5 / 4), ("chebyshev", 0.5 / 7)]
)
def test_the_margin_from_a_plane_is_in_the_dual_norm(metric, margin):
    plane = nn.Halfspace(normal=(3, 4), offset=3)
    assert margins(plane, nn.Cube(2, metric), [(0.5, 0.5)]) == pytest.approx([margin])


def test_deep_points_have_their_own_margins():
    deep = [(HALF + Fraction(1, 10**200),), (HALF,)]
    for target in nn.Threshold(), nn.Stripes(count=2), nn.Ball(center=[0.25], radius=0.25):
        assert margins(target, nn.Cube(), deep) == pytest.approx([1e-200, 0], rel=1e-9, abs=0)


def test_margins_on_the_tree():
    trace = nn.simulate(IID(), nn.Branch(), steps=300, space=nn.Ultrametric())
    found, seen = margins(trace.target, trace.space, trace.points), observed_margins(trace)
    assert (found <= seen).all() and np.mean(found == seen) > 0.9


def test_unknown_margins_are_refused():
    with pytest.raises(nn.InputError, match="not known"):
        margins(lambda x: x[0] > 0.5, nn.Cube(), [0.2])
    with pytest.raises(nn.InputError, match="not known"):
        margins(nn.Wave(), nn.Cube(2), [(3.0, 0.5)])


@pytest.mark.parametrize("region", [Box(HALF, 1), nn.Threshold(), lambda x: x[0] >= HALF])
def test_rounding_does_not_decide_who_is_in_a_set(region):
    shares = occupancy(nn.simulate(WorstCase(), nn.Threshold(), steps=200), region)
    n = np.arange(1, 201)
    assert shares.point == pytest.approx(n // 2 / n)
    assert shares.neighbor == pytest.approx((n + 1) // 2 / n)


# Covers.


@pytest.mark.parametrize("space", SQUARES)
@pytest.mark.parametrize("target", TARGETS[1:4])
def test_a_cover_is_mutually_labeling_and_bounds_the_mistakes(target, space):
    balls = cover(target, space, 0.01, draws=400)
    trace = nn.simulate(Smoothed(), target, steps=800, space=space)
    apart = lengths(space, trace.points[:, None] - trace.points)
    seen = observed_margins(trace)
    inside = lengths(space, balls.centers.x[:, None] - trace.points) < balls.radii[:, None]
    for rows in filter(np.any, inside):
        assert apart[rows][:, rows].max() < seen[rows].min()
        assert trace.mistake[rows][1:].sum() == 0
    outside = ~inside.any(axis=0)
    assert not outside.all()
    assert balls.bound(trace)[1:].tolist() == (len(balls) + outside[1:].cumsum()).tolist()
    assert (trace.cumulative_mistakes <= best_bound(trace)).all()


def test_balls_are_open_and_decided_exactly():
    ball = Cover(nn.Threshold(), nn.Cube(), nn.Block([[0.125]]), np.array([0.0625]))
    edge, hair = Fraction(3, 16), Fraction(1, 10**40)
    assert ball.locate([edge - hair, edge, edge + hair]).tolist() == [0, -1, -1]


def test_the_best_bound_in_known_cases():
    def bound(process, target, steps, **more):
        return best_bound(nn.simulate(process, target, steps=steps, **more))[-1]

    assert bound(WorstCase(), nn.Threshold(), 800) == 800
    assert bound(Adversary(), nn.Threshold(), 200) == 200
    assert bound(IID(), nn.Constant(), 50) == 0
    assert bound(IID(), nn.Rational(), 50) == 50
    assert bound(Points([0.1, 0.11, 0.9, 0.91, 0.5, 0.5]), nn.Threshold(), 5) == 3
    # Each ball takes a fixed part of a scale, and there are log N scales.
    assert bound(IID(), nn.Threshold(), 20_000) < 6 * math.log(20_000)
    assert bound(IID(), nn.Separated(gap=0.2), 20_000) < 15
    tree = nn.simulate(Smoothed(), nn.Branch(), steps=150, space=nn.Ultrametric())
    assert tree.mistakes <= best_bound(tree)[-1] < 150


@pytest.mark.parametrize(
    ("target", "learner", "reason"),
    [
        (nn.Threshold(noise=0.1), nn.KNN(), "noisy"),
        (nn.Threshold(), nn.KNN(k=3), "not 1-NN"),
        (nn.Threshold(), nn.KNN(window=5), "full memory"),
    ],
)
def test_no_bound_where_a_hypothesis_fails(target, learner, reason):
    runs = trials(IID(), target, 50, 4, learner=learner)
    with pytest.raises(nn.InputError, match=reason):
        best_bound(runs[0])
    with pytest.raises(nn.InputError, match=reason):
        cover(target, nn.Cube(), draws=50).bound(runs[0])
    for found in influence(runs), disagreement(runs[0], approximate(target, nn.Cube())):
        assert found.bound is None and reason in found.missing
    assert reason in neighbor_domination(runs).missing


def test_a_cover_is_for_its_own_target():
    with pytest.raises(nn.InputError, match="another target"):
        cover(nn.Threshold(c=0.2), nn.Cube()).bound(nn.simulate(IID(), nn.Threshold(), steps=5))


# Approximation.


@pytest.mark.parametrize("depth", [1, 3, 6])
def test_the_approximation_of_a_threshold_is_off_by_a_third_of_a_cell(depth):
    low, high = approximate(nn.Threshold(c="1/3"), nn.Cube(), depth, level=0.001).interval
    assert low < 2**-depth / 3 < high < low + 0.015


def test_finer_cells_approach_the_fat_cantor_set():
    target = nn.FatCantor(depth=20)
    errors = [approximate(target, nn.Cube(), depth).measure for depth in (2, 6, 10, 14)]
    assert errors == sorted(errors, reverse=True) and errors[-1] < 0.02


def test_the_disagreement_bounds_the_mistakes():
    trace = nn.simulate(Smoothed(), nn.Ball(), steps=2000)
    near = approximate(trace.target, trace.space, 4)
    found, relabeled = disagreement(trace, near), [near.label(tuple(x)) for x in trace.points]
    assert found.approximate[-1] == nn.replay(trace.points, relabeled).mistake_rate
    assert found.hits.point[-1] == np.mean((trace.label != relabeled)[1:])
    assert (trace.cumulative_rate[1:] <= found.bound).all() and found.bound[-1] < 0.5


def test_deep_points_fall_in_their_own_cells():
    trace = nn.simulate(WorstCase(), nn.Threshold(), steps=100)
    assert disagreement(trace, approximate(trace.target, trace.space)).hits.point[-1] == 0


def test_the_approximation_needs_cells():
    with pytest.raises(nn.InputError, match="doubling"):
        approximate(nn.Branch(), nn.Ultrametric())
    with pytest.raises(nn.InputError, match="at most 2"):
        approximate(nn.Threshold(), nn.Cube(8))


# Influence, and the domination of neighbors.


@pytest.mark.parametrize("row", [0, 9])
def test_the_influence_of_an_iid_point_is_harmonic(row):
    found = influence(trials(IID(), nn.Threshold(), 200, 300), row)
    expected = (1 / np.arange(row + 1, 201)).cumsum()[found.rounds - 1] / found.rounds
    assert found.share[-1] == pytest.approx(expected[-1], rel=0.15)
    assert (found.low <= expected).all() and (expected <= found.high).all()
    assert (expected <= found.bound).all() and found.bound[-1] < 0.2


@pytest.mark.parametrize(
    ("space", "packing", "measure"),
    [
        (nn.Cube(), 4, lambda r: 2 * r),
        (nn.Cube(2), 25, lambda r: 2 * math.pi * r * r),
        (nn.Cube(2, "chebyshev", (1, 4)), 16, lambda r: min(8 * r, 1) * 2 * r),
        (nn.Sphere(), 125, lambda r: 3 * r * r),  # Archimedes: a cap's share is its chord squared.
    ],
)
def test_the_influence_bound_in_closed_form(space, packing, measure):
    expected = min(j * packing / 10**5 + 10 * measure(2.0**-j) for j in range(40))
    assert influence_bound(Smoothed(sigma=0.1), space, [10**5]) == pytest.approx([expected])


def test_the_cell_on_the_line_is_exact():
    trace = nn.simulate(Points([0.5, 0.9, 0.3, 0.5, 0.1, 0.6]), nn.Threshold(), steps=5)
    assert cell_mass(trace).mass == pytest.approx([1, 0.7, 0.3, 0.3, 0.3, 0.15])
    assert cell_mass(trace, 2).mass == pytest.approx([0.4, 0.4, 0.2, 0.2])
    assert cell_mass(trace, 3).mass.tolist() == [0, 0, 0]
    deep = nn.simulate(WorstCase(), nn.Threshold(), steps=110)
    assert cell_mass(deep, 100).mass[-1] == pytest.approx(2 * 3.0**-100 * 10 / 9, rel=1e-9, abs=0)


@pytest.mark.parametrize("space", SQUARES[:3])
def test_the_cell_in_the_square_against_a_grid(space):
    trace = nn.simulate(IID(), nn.Ball(), steps=20, space=space)
    grid = np.array([*itertools.product(np.arange(0.0025, 1, 0.005), repeat=2)])
    apart = lengths(space, grid[:, None] - trace.points)
    brute = [np.mean(apart[:, : n + 1].argmin(axis=1) == 2) for n in range(2, 21)]
    assert cell_mass(trace, 2).mass == pytest.approx(brute, abs=0.006)


def test_a_deep_twin_takes_half_a_cell():
    center, twin = (HALF, HALF), (HALF + Fraction(1, 10**50), HALF)
    trace = nn.simulate(Points([center, center, twin]), nn.Ball(), steps=2)
    assert cell_mass(trace).mass == pytest.approx([1, 1, 0.5], abs=0.005)
    assert cell_mass(trace, 1).mass.tolist() == [0, 0]


def test_neighbors_are_dominated_unless_the_process_is_only_ergodic():
    tame = neighbor_domination(trials(IID(), nn.Ball(), 3000, 16))
    assert tame.neighbors.estimates[0.1].share == pytest.approx(0.1, rel=0.15)
    assert tame.order[0.1] == pytest.approx(0.1 * math.log(10))
    wild = neighbor_domination(trials(Blanchard(), nn.Rational(), 400, 12))
    assert wild.points.estimates[1e-12].share == pytest.approx(27 / 400, abs=0.003)
    assert wild.neighbors.estimates[1e-12].share > 0.9
    assert wild.order is None and "uniformly dominated" in wild.missing


# Plots.


@pytest.mark.parametrize("dim", [1, 2])
def test_every_plot_draws(dim):
    runs = trials(Smoothed(), nn.Ball(), 300, 4, space=nn.Cube(dim))
    trace = runs[0]
    balls = cover(trace.target, trace.space, draws=300)
    near = approximate(trace.target, trace.space, 3)
    arguments = {
        "plot_approximation": [near],
        "plot_bound": [trace, [balls]],
        "plot_cover": [balls, trace],
        "plot_disagreement": [trace, near],
        "plot_domination": [runs],
        "plot_influence": [runs],
        "plot_occupancy": [trace, nn.Threshold()],
    }
    drawn = {name: getattr(proofs, name)(*arguments.get(name, [trace])) for name in proofs.__all__}
    assert all(render(ax.figure, "png", 30).startswith(b"\x89PNG") for ax in drawn.values())
    mistakes, best, _ = (line.get_ydata()[-1] for line in drawn["plot_bound"].lines)
    assert (mistakes, best) == (trace.mistakes, best_bound(trace)[-1])
    assert len(drawn["plot_cover"].collections[0].get_paths()) == len(balls)


def test_plots_say_what_is_missing():
    trace = nn.simulate(IID(), nn.Threshold(noise=0.1), steps=30)
    assert "noisy" in proofs.plot_influence(trace).get_title()
    recorded = nn.replay(trace.points, trace.label)
    assert "observed" in proofs.plot_margins(recorded).get_ylabel()
    with pytest.raises(nn.InputError, match="line or the square"):
        proofs.plot_cover(cover(nn.Branch(), nn.Ultrametric(), draws=20))
