"""Labels are those of exact arithmetic."""

from fractions import Fraction as F

import numpy as np
import pytest

import online_nn as nn
from online_nn.processes import IID


def cantor(x, depth):
    low, high = F(0), F(1)
    for stage in range(1, depth + 1):
        middle, half = (low + high) / 2, F(1, 4**stage) / 2
        if abs(x - middle) < half:
            return 0
        low, high = (low, middle - half) if x < middle else (middle + half, high)
    return int(low <= x <= high)


CASES = [
    (nn.Threshold(0.1), lambda x, y: x >= F(1, 10), (0.1, 0.5)),
    (nn.Halfspace((0.1, 0.2), 0.15), lambda x, y: x / 10 + y / 5 >= F(15, 100), (0.3, 0.6)),
    (
        nn.Ball((0.5, 0.5), 0.3),
        lambda x, y: (x - F(1, 2)) ** 2 + (y - F(1, 2)) ** 2 <= F(9, 100),
        (0.68, 0.74),
    ),
    (nn.Ball((1e9, 0), 5), lambda x, y: (x - 10**9) ** 2 + y**2 <= 25, (1e9 + 3, 4)),
    (nn.Wave(), lambda x, y: y >= F(1, 2) + 2 * x * (1 - x) * (1 - 2 * x), (0.1, 0.644)),
    (nn.Stripes(3), lambda x, y: min(3 * x // 1, 2), (2 / 3, 0.5)),
    (nn.FatCantor(), lambda x, y: cantor(x, 40), (5 / 32, 0.5)),
]


@pytest.mark.parametrize(("target", "formula", "boundary"), CASES)
def test_labels_near_the_boundary_and_far_from_it(target, formula, boundary):
    rng = np.random.default_rng(0)
    near = boundary + rng.integers(-6, 7, (150, 2)) * np.spacing(boundary)
    points = [tuple(x) for x in np.vstack([near, rng.random((150, 2))]).tolist()]
    points += [
        tuple(
            F(str(c)) + F(int(s), 7**90)
            for c, s in zip(boundary, rng.integers(-2, 3, 2), strict=True)
        )
        for _ in range(30)
    ]
    expected = [int(formula(*map(F, point))) for point in points]
    assert len(set(expected[:150])) > 1
    assert target.labels(nn.Block.of(points)).tolist() == expected
    assert [target.label(nn.Cube(2).point(point)) for point in points] == expected


@pytest.mark.parametrize(
    "target", [case[0] for case in CASES if case[0].clearance(np.zeros((1, 2))) is not None]
)
def test_clearance_is_within_the_margin(target):
    rng = np.random.default_rng(0)
    x, angle = rng.random((20_000, 2)), rng.uniform(0, 2 * np.pi, 20_000)
    moved = x + 0.999 * target.clearance(x)[:, None] * np.column_stack(
        [np.cos(angle), np.sin(angle)]
    )
    assert np.array_equal(target.labels(nn.Block(x)), target.labels(nn.Block(moved)))


def test_a_float_is_generic_and_a_fraction_rational():
    points = [(0.5,), (F(1, 2),), (1,), nn.Exact([F(1, 3)], generic=True)]
    assert nn.Rational().labels(nn.Block.of(points)).tolist() == [0, 1, 1, 0]


def test_a_parameter_means_its_shortest_decimal():
    assert (nn.Threshold(0.1).c, nn.Threshold("1/3").c, nn.Threshold(np.float64(1e-5)).c) == (
        F(1, 10),
        F(1, 3),
        F(1, 10**5),
    )


def test_noise_flips_at_its_rate_to_each_other_class():
    target = nn.Function(lambda x: "a", classes="abc", noise=0.3)
    trace = nn.simulate(IID(), target, steps=20_000)
    assert [np.mean(trace.label == y) for y in "abc"] == pytest.approx([0.7, 0.15, 0.15], abs=0.012)
    assert np.array_equal(trace.points, nn.simulate(IID(), nn.Constant(), steps=20_000).points)


def test_a_singular_peak_keeps_its_offsets():
    process = IID(marginal="dgamma", shape=0.02, centers=[0.5], spread=0.1)
    trace = nn.simulate(process, nn.Threshold(), steps=400)
    collapsed = np.flatnonzero(trace.points[:, 0] == 0.5)
    assert len(collapsed) > 100
    assert 0.4 < trace.label[collapsed].mean() < 0.6
    assert np.isfinite(trace.log_distance[1:]).all()
