"""A norm that is only a class is exact everywhere."""

from fractions import Fraction

import numpy as np
import pytest

import online_nn as nn
from online_nn.neighbors.norms import NORMS, Norm


class Cubic(Norm):
    name, degree, power = "cubic", 3, 3

    def key(self, gaps):
        return sum(gap * gap * gap for gap in gaps)


@pytest.mark.parametrize("window", [None, 20])
def test_a_new_norm(monkeypatch, tmp_path, window):
    monkeypatch.setitem(NORMS, "cubic", Cubic())
    x = np.random.default_rng(0).integers(9, size=(120, 2)) / 10
    trace = nn.replay(x, x.sum(axis=1) > 0.8, nn.KNN(window=window), metric="cubic")
    for row in range(1, len(x)):
        held = range(max(row - (window or row), 0), row)
        keys = [
            sum(abs(Fraction(a) - Fraction(b)) ** 3 for a, b in zip(x[r], x[row], strict=True))
            for r in held
        ]
        assert trace.neighbor[row] == held[keys.index(min(keys))]
        assert trace.distance[row] == pytest.approx(float(min(keys)) ** (1 / 3))
    nn.save(trace, tmp_path / "run")
    assert nn.load(tmp_path / "run").trace.space.distance((0, 0), (1, 1)) == pytest.approx(
        2 ** (1 / 3)
    )
    assert nn.viz.plot_cells(trace).has_data()


@pytest.mark.parametrize(
    ("key", "words"),
    [
        (lambda gaps: 0.5 * (sum(gaps) + np.maximum(*gaps)), "no float literal"),
        (lambda gaps: sum(gap**4 for gap in gaps), "its `degree`"),
        (lambda gaps: sum(gaps) + np.maximum(*gaps), "1 on a unit vector"),
        (max, "rationals and arrays"),
    ],
)
def test_a_slip_in_a_key_is_refused(monkeypatch, key, words):
    slipped = type("Slipped", (Norm,), {"name": "slipped", "key": staticmethod(key)})
    monkeypatch.setitem(NORMS, "slipped", slipped())
    with pytest.raises(nn.InputError, match=words):
        nn.KNN().start(dim=2, metric="slipped")
