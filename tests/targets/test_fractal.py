"""The fractal's labels, against its sum in fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest

import online_nn as nn


def height(x, w):
    x = Fraction(x)
    terms = range(x.denominator.bit_length())
    return Fraction(1, 4) + (1 - w) * sum(w**j * abs(2**j * x - round(2**j * x)) for j in terms)


@pytest.mark.parametrize("w", [Fraction(51, 100), Fraction(3, 4), Fraction(99, 100)])
def test_floats_on_and_beside_the_curve(w):
    rng, target = np.random.default_rng(0), nn.Fractal(w)
    points = rng.random((200, 2)).tolist()
    for x in [*rng.random(30), 0, 0.5, 1, -0.375, 7.25, 1e-30]:
        y = float(height(x, w))
        points += [
            (float(x), near) for near in (y, math.nextafter(y, 0), math.nextafter(y, 1), y - 1e-9)
        ]
    expected = [int(y >= height(x, w)) for x, y in points]
    assert target.labels(nn.Block(np.array(points))).tolist() == expected
    assert [target.label(tuple(x)) for x in points] == expected


@pytest.mark.parametrize(
    ("x", "y"), [(Fraction(1, 3), Fraction(7, 12)), (Fraction(1, 6), Fraction(13, 24))]
)
def test_a_sum_that_never_ends(x, y):
    """Every s is 1/3, but for the first at 1/6."""
    points = [nn.Exact((x, y + Fraction(step, 10**40))) for step in (-1, 0, 1)]
    assert nn.Fractal().labels(nn.Block.of(points)).tolist() == [0, 1, 1]
    assert list(map(nn.Fractal().label, points)) == [0, 1, 1]


def test_the_worst_case_closes_in_on_it():
    assert nn.simulate(nn.processes.WorstCase(), nn.Fractal(), steps=200).mistakes == 200
