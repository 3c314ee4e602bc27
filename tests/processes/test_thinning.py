"""Tries that are counted and not drawn: the law must be that of drawing them all."""

import numpy as np
import pytest
from scipy import stats

import online_nn as nn
from online_nn.processes import IID, Smoothed, UniformlyDominated, smoothed, thinning
from online_nn.processes.sieve import Sieve


def plain(process):
    """The same adversary, by plain rejection."""

    def draw(past, rng, limit):
        tries = process.patience(rng, 1) if past.round else [1]
        return nn.Tape(past.space.draw(rng, tries[0]), tries)

    return draw


def outcomes(process, target, learner, steps, trials, seed):
    for trial in range(trials):
        trace = nn.simulate(process, target, learner, steps=steps, seed=seed, trial=trial)
        yield trace.mistakes, trace.points[-1, 0], np.log(trace.distance[steps // 2 :]).mean()


@pytest.mark.parametrize(
    ("process", "target", "learner"),
    [
        (Smoothed(1 / 7.5), nn.Ball(), nn.KNN()),
        (Smoothed(1 / 40), nn.Stripes(), nn.KNN(3)),
        (Smoothed(1 / 12), nn.Ball(), nn.KNN(window=60)),
        (Smoothed(1 / 4), nn.Ball(noise=0.05), nn.KNN(3)),
        (UniformlyDominated(0.6), nn.Ball(), nn.KNN()),
    ],
    ids=["sieve", "three voters", "window", "noise", "heavy tail"],
)
def test_the_law_is_that_of_plain_rejection(process, target, learner, monkeypatch):
    monkeypatch.setattr(smoothed, "_MANY_TRIES", 0)
    monkeypatch.setattr(thinning, "_MOST_NUMBERS", 40)  # So that many rounds span two tapes.
    monkeypatch.setattr(thinning, "_SIFTING", 1)
    monkeypatch.setattr(thinning, "_ROOM", 0.1)
    thin = np.array(list(outcomes(process, target, learner, 120, 100, 0)))
    drawn = np.array(list(outcomes(plain(process), target, learner, 120, 100, 1)))
    assert stats.ttest_ind(thin, drawn).pvalue.min() > 0.002


@pytest.mark.parametrize(
    ("target", "k", "space"),
    [
        (nn.Ball(), 1, nn.Cube(2)),
        (nn.Ball(), 3, nn.Cube(2, weights=[1, 0.6])),
        (nn.Wave(), 1, nn.Cube(2)),
        (nn.Halfspace(), 1, nn.Cube(3)),
        (nn.Separated(), 1, nn.Cube(2)),
        (nn.Stripes(), 2, nn.Cube(1)),
    ],
    ids=repr,
)
def test_the_sieve_never_drops_a_mistake(target, k, space):
    """It is made early, and probed as an adversary goes on."""
    state = {}

    def probing(past, rng, limit):
        if past.round >= 300:
            sieve = state.setdefault("sieve", Sieve.whole(past.dim).sifted(past, past.space, 2000))
            x = rng.random((20_000, past.dim))
            wrong = x[past.wrong_many(past.space.place(x.copy()))]
            kept = set(map(tuple, sieve.centers // sieve.sides))
            assert set(map(tuple, wrong // sieve.sides)) <= kept and sieve.mass < 0.9
        return (Smoothed(0.02) if past.round else IID()).draw(past, rng, 100)

    nn.simulate(probing, target, nn.KNN(k), steps=600, space=space)
    assert state


@pytest.mark.parametrize("sigma", [1e-9, 1e-300])
def test_there_is_no_floor_on_sigma(sigma):
    trace = nn.simulate(Smoothed(sigma), nn.Ball(), steps=3000)
    shorter = nn.simulate(Smoothed(sigma), nn.Ball(), steps=1234)
    assert trace.mistakes == 3000 and (trace.points[:1235] == shorter.points).all()


def test_it_runs_on_once_no_cell_is_left():
    assert nn.simulate(Smoothed(1e-4), nn.Separated(), steps=20_000).late_rate == 0


def test_a_search_that_cannot_end_is_refused(monkeypatch):
    monkeypatch.setattr(smoothed, "_IN_VAIN", 10**4)
    with pytest.raises((nn.InputError, nn.RoundError), match="larger sigma"):
        nn.simulate(Smoothed(1e-12), nn.Constant(), steps=10)


def test_it_passes_the_audit_and_the_checker():
    nn.check_process(Smoothed(1e-3))
    scenario = nn.Scenario(Smoothed(1e-3), nn.Ball(), steps=600)
    assert "not refuted" in str(nn.audit(scenario, draws=64)).lower()
