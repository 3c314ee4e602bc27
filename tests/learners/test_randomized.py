"""A process sees a learner's chances, and never the coin."""

import numpy as np
import pytest
from plugin_support import sandbox  # noqa: F401

import online_nn as nn
from online_nn.processes import IID, Adversary, Smoothed


class Coin:
    def __init__(self, heads=0.5):
        self.heads = heads

    def chances(self, x):
        return {0: 1 - self.heads, 1: self.heads}

    def learn(self, x, y):
        pass


class TossesInLearn:
    def start(self, space, seed):
        fresh = type(self)()
        fresh.rng, fresh.side = np.random.default_rng(seed), 0
        return fresh

    def predict(self, x):
        return self.side

    def learn(self, x, y):
        self.side = int(self.rng.integers(2))


class TossesInPredict(TossesInLearn):
    def predict(self, x):
        return int(self.rng.integers(2))


@pytest.mark.parametrize("process", [IID(), Smoothed(0.1), Adversary()], ids=str)
def test_a_fair_coin_is_wrong_half_the_time(process):
    trace, again = (nn.simulate(process, nn.Threshold(), Coin(), steps=1500) for _ in range(2))
    assert trace.mistake_rate == pytest.approx(0.5, abs=0.045)
    assert np.array_equal(trace.prediction, again.prediction)


def test_an_adversary_aims_at_the_chances():
    def cunning(past, rng, limit):
        return 0.25 if past.chances(0.25).get(1, 0) > 0.5 else 0.75

    for process in cunning, Smoothed(0.05):
        rate = nn.simulate(process, nn.Threshold(), Coin(0.8), steps=1500).mistake_rate
        assert rate == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("learner", [TossesInLearn(), TossesInPredict()])
def test_check_points_to_chances(learner):
    with pytest.raises(nn.CheckError, match=r"chances\(x\)"):
        nn.check_learner(learner)


def test_check_passes_chances_and_a_random_memory():
    assert nn.check_learner(nn.register("learner", "coin")(Coin)()) is None
    assert [nn.check_learner(nn.KNN(reservoir=size)) for size in (1, 3, 10, 50)] == [None] * 4


def test_chances_must_add_up():
    with pytest.raises(nn.InputError, match="add up to 1"):
        nn.simulate(IID(), nn.Threshold(), Coin(1.5), steps=3)
