"""The stronger adversaries, and processes that are smoothed by construction."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import online_nn as nn
from online_nn import processes as p
from online_nn.processes import planner
from online_nn.results.wording import as_text
from online_nn.simulation.games import Trial, played_game
from online_nn.simulation.parts import resolve
from online_nn.spaces.ultrametric import turns_of


def redrawn(process, target, round, count, space=None):
    game = played_game(resolve(process, target, None, space), 2 * round, Trial())
    game.source.until = round
    game.advance()
    return np.array(game.source.redraw(np.random.default_rng(0), count), float)


@pytest.mark.parametrize("sigma", ["1", "9/10", "1/2", "1/10", "1e-30"])
@pytest.mark.parametrize("left", [1, 50, 10**6])
@pytest.mark.parametrize(
    "bracket", [("1/5", None), (None, "3/4"), ("0", "1"), ("1/4", "0.34"), ("0.3333", "0.4")]
)
def test_the_planner_never_exceeds_its_density(sigma, left, bracket):
    from gmpy2 import mpq

    below, above = (end and mpq(Fraction(end)) for end in bracket)
    sigma, low, high = mpq(Fraction(sigma)), below or 0, above or 1
    pieces = sorted(map(sorted, planner._pieces(mpq(1, 3), below, above, sigma, left)))
    ends = [low, *(end for piece in pieces for end in piece), high]
    assert ends == sorted(ends)
    inside = sum(stop - start for start, stop in pieces)
    assert 0 <= sigma - inside <= 1 - (high - low)


def test_at_sigma_one_the_planner_is_uniform():
    x = nn.simulate(p.Planner(1), nn.Threshold(), steps=3000).points[:, 0]
    assert stats.kstest(x, "uniform").pvalue > 0.01


@pytest.mark.parametrize("target", [nn.Threshold(), nn.Wave()])
def test_the_planner_beats_greed(target):
    planned, greedy = (
        np.mean([nn.simulate(kind(), target, steps=2000, trial=t).mistakes for t in range(20)])
        for kind in (p.Planner, p.Smoothed)
    )
    assert planned > 1.1 * greedy


def test_under_noise_the_planner_is_no_weaker():
    planned, greedy = (
        nn.simulate(kind(), nn.Ball(noise=0.1), steps=500) for kind in (p.Planner, p.Smoothed)
    )
    assert (planned.points == greedy.points).all()


def test_the_ceiling_stands_beside_the_result():
    text = as_text(nn.run_trials(nn.Scenario.open("planner", {"trials": 2})))
    assert f"at most {math.log2(100_010) + 2.45:.2f} mistakes on average" in text


def test_the_wave_keeps_its_clearance():
    x, t = np.random.default_rng(0).random((3000, 2)), np.linspace(-0.5, 1.5, 4001)
    curve = np.c_[t, 0.5 + 2 * t * (1 - t) * (1 - 2 * t)]
    margins = np.linalg.norm(x[:, None] - curve, axis=2).min(axis=1)
    assert (nn.Wave().clearance(x) <= margins).all()


@pytest.mark.parametrize("deviation", [0.01, 0.39, 0.41, 3])
def test_the_peak_of_the_wrapped_noise(deviation):
    peak = stats.norm(scale=deviation).pdf(np.arange(-99, 100)).sum()
    assert p.Gaussian(deviation).rate(1e-9, 2) == pytest.approx(1e-9 * peak**2)


def test_a_steady_gaussian_hand_finds_a_mistake_each_round():
    assert nn.simulate(p.Gaussian(1e-9), nn.Ball(), steps=300).mistakes >= 298


def test_the_gaussian_misses_by_its_deviation():
    x = redrawn(p.Gaussian(0.01), nn.Threshold(), 500, 400)[:, 0]
    assert stats.kstest(x, "norm", (0.5, 0.01)).pvalue > 0.01


def test_the_seeder_follows_its_stages():
    trace = nn.Scenario.open("not-doubling", {"steps": 2**15 - 1}).trace()
    turns = turns_of(trace.points)
    sown, filled = turns[2**10 : 2**14 + 2**9], turns[2**14 + 2**9 :]
    assert (filled[:, 0] == 1).all() and (sown[sown[:, 0] == 1, 4] == 0).all()
    assert sown[:, 0].mean() == pytest.approx(2**-5, abs=0.005)
    for path, label in zip(trace.points[:500], trace.label, strict=False):
        bits = f"{path:066b}"
        assert label == any("1" not in bits[j * (j - 1) // 2 :][:j] for j in range(3, 12))


class Rightmost(p.Chooser):
    def choose(self, past, candidates):
        best = candidates[:, 0].argmax()
        candidates[:] = 0.5  # It cannot change what is played.
        return best


class Corner(p.Aimer):
    def aim(self, past):
        return [((0, 0), (0.1, 0.1)), ((0.1, 0), (0.4, 0.1)), ((2, 2), (3, 3))]


def test_a_chooser_plays_a_candidate():
    x = nn.simulate(Rightmost(sigma=0.25), nn.Threshold(), steps=2000).points[1:, 0]
    assert stats.kstest(x, "beta", (4, 1)).pvalue > 0.01
    assert nn.verdict(Rightmost(), nn.FatCantor()).status == "consistent"
    nn.check_process(Rightmost())


@pytest.mark.parametrize(("sigma", "share"), [(1, 0.04), (0.1, 0.4), (0.01, 1)])
def test_an_aimer_hits_its_set_as_often_as_it_may(sigma, share):
    x = nn.simulate(Corner(sigma), nn.Ball(), steps=4000).points[1:]
    inside = (x < (0.4, 0.1)).all(axis=1)
    assert inside.mean() == pytest.approx(share, abs=4 * math.sqrt(share * (1 - share) / 4000))
    assert stats.kstest(x[inside, 0] / 0.4, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    ("base", "method", "answer", "words"),
    [
        (p.Chooser, "choose", 10, "index of one of 10"),
        (p.Chooser, "choose", 0.5, "index of one of 10"),
        (p.Chooser, "other", None, "needs the method choose"),
        (p.Aimer, "aim", [(0, 0.5), (0.4, 0.6)], "overlap"),
        (p.Aimer, "aim", [(0.5, 0.4)], "must not exceed"),
        (p.Aimer, "aim", (0.1, 0.2), "must list boxes"),
        (p.Aimer, "aim", None, "must list boxes"),
    ],
)
def test_a_bad_answer(base, method, answer, words):
    process = type("Mine", (base,), {method: lambda *_: answer})()
    with pytest.raises(nn.InputError, match=words):
        nn.simulate(process, nn.Threshold(), steps=5)


@pytest.mark.parametrize("count", [0, 3, 100])
@pytest.mark.parametrize(
    ("target", "learner", "space"),
    [
        (nn.Ball(), nn.KNN(3, window=20), None),
        (nn.Threshold(noise=0.2), nn.Hedge(), None),
        (lambda x: "ab"[x[0] > 0.5], None, nn.Torus(2)),
        (nn.Branch(), None, nn.Ultrametric()),
    ],
)
def test_asking_about_many_points(count, target, learner, space):
    asked = []

    def draw(past, rng, limit):
        X = past.space.sample(rng, count)
        for many, one in [
            ("predict_many", past.predict),
            ("wrong_many", past.wrong),
            ("truth_many", past.truth),
        ]:
            asked.append(getattr(past, many)(X).tolist() == list(map(one, X)))
        return past.space.draw(rng, 1)

    nn.simulate(draw, target, learner, steps=30, space=space)
    assert asked == [True] * 93
