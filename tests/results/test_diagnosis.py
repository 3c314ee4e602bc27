"""Why it errs: each figure against a peer or a direct count, and how often a change is claimed."""

import numpy as np
import pytest
from river import metrics

import online_nn as nn
from online_nn import viz
from online_nn.results.diagnosis import Diagnosis
from online_nn.theory.changes import rate_changes, size_changes

RNG = np.random.default_rng(0)
X = RNG.random((6000, 2))
Y = np.array(["$a$", "<b>", "c"])[((3 * X[:, 0]).astype(int) + (np.arange(6000) >= 4000)) % 3]


@pytest.fixture(scope="module")
def trace():
    return nn.replay(X, Y, time=np.datetime64("2024-01-01T00") + np.arange(6000))


@pytest.fixture(scope="module")
def summary(trace):
    (found := Diagnosis()).add(trace)
    return found.summary()


def test_kappas_and_confusion_equal_rivers(trace, summary):
    kappa = metrics.CohenKappa()
    for label, said in zip(Y[1:], trace.prediction[1:], strict=True):
        kappa.update(label, said)
    assert summary["kappa"] == pytest.approx(kappa.get())
    labels = summary["confusion"]["labels"]
    assert summary["confusion"]["counts"] == [[kappa.cm[a][b] for b in labels] for a in labels]
    right, repeated = 1 - trace.mistake_rate, np.mean(Y[1:] == Y[:-1])
    assert summary["temporal_kappa"] == pytest.approx((right - repeated) / (1 - repeated))


def test_each_group_and_stretch_is_a_direct_count(trace, summary):
    rows = np.arange(1, 6000)
    for name, values in (
        ("by_age", rows - trace.neighbor[1:]),
        ("by_distance", trace.distance[1:]),
    ):
        groups = summary[name]
        which = np.searchsorted([group["least"] for group in groups], values, "right") - 1
        assert len(groups) > 3
        for i, group in enumerate(groups):
            inside = trace.mistake[1:][which == i]
            assert (group["rounds"], group["loss"]) == (len(inside), inside.mean())
    ends = [one["row"] for one in summary["stretches"][1:]] + [6000]
    for one, end in zip(summary["stretches"], ends, strict=True):
        start = one["row"]
        assert np.datetime64(one["time"]) == trace.time[start]
        assert one["means"]["loss"] == trace.mistake[start:end].mean()
        assert one["means"]["last_label"] == np.mean(Y[start:end] != Y[start - 1 : end - 1])


def test_the_change_is_found(summary):
    largest = max(summary["changes"], key=lambda one: one["after"] - one["before"])
    assert abs(largest["row"] - 4000) <= 50 and largest["before"] < 0.05 and largest["after"] > 0.7


@pytest.mark.parametrize("bins", [16, 60, 300])
def test_false_alarms_are_rare_and_a_real_shift_is_not_missed(bins):
    rng, tries = np.random.default_rng(bins), 60
    steady = {
        "rare": lambda: rate_changes(rng.binomial(50, 0.01, bins) / 50, 50),
        "common": lambda: rate_changes(rng.binomial(50, 0.3, bins) / 50, 50),
        "in runs of ten": lambda: rate_changes(rng.binomial(5, 0.3, bins) / 5, 50),
        "heavy tails": lambda: size_changes((rng.laplace(size=(bins, 50)) ** 2).mean(axis=1), 50),
    }
    for name, found in steady.items():
        assert sum(bool(found()) for _ in range(tries)) <= 0.05 * tries, name
    shifted = np.where(np.arange(bins) < bins // 2, 0.1, 0.3)
    assert sum(bool(rate_changes(rng.binomial(50, shifted) / 50, 50)) for _ in range(tries)) >= 42


def test_the_pictures_lead_with_it_and_draw_the_counts(trace, tmp_path):
    figure = viz.plot(trace, panels="all", csv=tmp_path / "numbers.csv")
    rolling, age, _, confusion = figure.axes[:4]
    times, rates = rolling.lines[0].get_data()
    rounds = int(rolling.get_ylabel().split()[-2])
    assert times[-1] == trace.time[-1]
    assert rates[-1] == pytest.approx(trace.mistake[-rounds:].mean(), abs=0.01)
    assert "Age" in age.get_xlabel()
    assert sum(int(text.get_text().replace(",", "")) for text in confusion.texts) == 5999
    assert "rolling: last_label" in (tmp_path / "numbers.csv").read_text()
    page = viz.report_html(trace, film=False)
    assert page.index("Baselines") < page.index("The recent error") < page.index("Kappa")
    assert "Verdict" not in page and "<b>" not in page


def test_a_simulation_has_no_such_panels():
    with pytest.raises(nn.InputError, match="recorded stream"):
        viz.plot(nn.Scenario.open("worst-case", {"steps": 5}), panels=("rolling",))
