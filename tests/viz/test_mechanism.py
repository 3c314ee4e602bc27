"""What a film shows of why a round went as it did: voters, tries, the quiz and the proof."""

from collections import Counter

import numpy as np
import pytest
from viz.test_film import run, taught, texts

import online_nn as nn
from online_nn.core.errors import InputError
from online_nn.simulation.rematch import rematch
from online_nn.simulation.tries import tries_of
from online_nn.theory.cover import first_come
from online_nn.viz.film.reel import Reel
from online_nn.viz.film.script import Beat, Shot
from online_nn.viz.film.voters import voters_of
from online_nn.viz.picture.drawing import entries_of
from online_nn.viz.picture.scene import Scene


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("iid-ball", {"learner_k": 5, "target_noise": 0.2}),
        ("iid-ball", {"learner_k": "sqrt", "learner_window": 20, "space_metric": "chebyshev"}),
        ("iid-ball", {"learner_k": 3, "learner_reservoir": 9, "space_metric": "cosine"}),
        ("iid-rational", {"learner_k": 4}),
        ("worst-case-ball", {"learner_k": 3}),
        ("tree", {"learner_k": 3}),
    ],
)
def test_the_voters_are_the_learners(name, changes):
    trace = run(name, 80, **changes)
    scene, learner = Scene(trace), taught(trace, 1)
    for row in range(1, 81):
        assert voters_of(scene, row).tolist() == learner.neighbors(trace.point(row))
        learner.learn(trace.point(row), trace.label[row])


@pytest.mark.parametrize(("k", "delay"), [(3, 0), (3, 4), ("local", 0)])
def test_the_tally_elects_the_prediction(k, delay):
    rng = np.random.default_rng(0)
    x, y = rng.integers(4, size=(90, 2)), rng.integers(2, size=90)
    trace = nn.replay(x, y, nn.KNN(k=k), delay=delay)
    scene = Scene(trace)
    for row in range(trace.first, 90):
        votes = Counter(trace.label[voters_of(scene, row)].tolist())
        assert votes[trace.prediction[row]] == max(votes.values())


def test_a_frame_gives_the_tally_and_names_a_flip():
    trace = run("iid-ball", 60, learner_k=5, target_noise=0.2)
    row = int(np.flatnonzero(trace.label != trace.truth)[-1])
    ones = int(trace.label[taught(trace, row).neighbors(trace.point(row))].sum())
    shown = " ".join(texts(Reel(trace), Shot(row, Beat.LABEL, 0)))
    assert f"Votes: {max(ones, 5 - ones)} for label {int(ones > 2)}" in shown
    assert f"Noise flips the label to {trace.label[row]}" in shown


def test_a_label_that_was_asked_for_is_no_correct_answer():
    trace = run("iid-ball", 5, learner_ask_beyond=0)
    shown = " ".join(texts(Reel(trace), Shot(3, Beat.LABEL, 0)))
    assert "It asks." in shown and "Correct" not in shown


@pytest.mark.parametrize("steps", [150, 3000])
def test_the_tries_passed_over_are_those_that_the_learner_gets_right(steps):
    trace = run("smoothed-ball", steps)
    tries, learner = tries_of(trace, range(1, 151)), taught(trace, 1)
    for row in range(1, 151):
        passed, allowed = tries[row]
        assert allowed == 10 and (trace.mistake[row] or len(passed) == 9)
        assert all(learner.predict(x) == trace.target.label(x) for x in passed)
        learner.learn(trace.point(row), trace.label[row])


def test_no_tries_are_made_up():
    aimed_at_another = rematch(run("smoothed-ball", 40), nn.KNN(window=5))
    for trace in (aimed_at_another, run("smoothed-threshold", 40)):
        assert tries_of(trace, range(41)) == {}
        assert "no record" in " ".join(texts(Reel(trace), Shot(9, Beat.POINT, 0)))


@pytest.mark.parametrize("dim", [1, 2])
def test_a_quiz_gives_nothing_away_before_the_label(dim):
    """Two targets that agree on the points so far look the same until the label comes."""
    points = nn.processes.Points([(x, 0.5)[:dim] for x in (0.1, 0.9, 0.45)])
    screens = [
        Reel(nn.simulate(points, nn.Threshold(c), steps=2), quiz=True).screen for c in (0.4, 0.6)
    ]
    for beat in Beat:
        first, second = (screen.image(Shot(2, beat, 0))[90:] for screen in screens)
        assert (first == second).all() == (beat < Beat.LABEL)


@pytest.mark.parametrize(
    ("name", "changes"),
    [("smoothed-ball", {}), ("iid-ball", {"space_metric": "manhattan"}), ("worst-case", {})],
)
def test_each_ball_of_the_proof_takes_one_mistake_at_most(name, changes):
    trace = run(name, 400, **changes)
    center, radii = first_come(trace)
    assert (center[trace.mistake] == np.flatnonzero(trace.mistake)).all()
    for row in np.unique(center):
        gaps = np.linalg.norm(trace.points - trace.points[row], trace.space.rho.p, axis=1)
        if radii[row] > 1e-12:
            assert trace.mistake[gaps < radii[row]].sum() <= 1
            assert (gaps[center == row] < radii[row]).all()
    reel = Reel(trace, shade="proof")
    assert (
        f"{trace.mistakes} mistakes in {len(set(center))} balls" in texts(reel, reel.shots[-1])[-1]
    )


@pytest.mark.parametrize(("name", "cause"), [("cover-hart", "noisy"), ("weather", "the plane")])
def test_the_proof_is_not_drawn_where_it_does_not_hold(name, cause):
    with pytest.raises(InputError, match=cause):
        Reel(run(name, 30), shade="proof")


def test_keys_name_what_the_colors_cannot_say():
    assert "label 1 (rational)" in [entry.name for entry in entries_of(Scene(run("blanchard", 9)))]
    many = nn.replay(np.arange(30.0)[:, None], [f"c{i % 15}" for i in range(30)])
    assert len({entry[:2] for entry in entries_of(Scene(many))}) == 15


def test_a_recorded_stream_has_dates_axis_names_and_a_baseline():
    trace = run("weather", 1460)
    shown = texts(Reel(trace), Shot(1459, Beat.LABEL, 0))
    repeats = np.mean(trace.label[1:] != trace.label[:-1])
    assert {"2015-12-30", "component led by temp_max"} <= set(shown)
    assert f"- - repeating the last label: {100 * repeats:.3g}%" in shown


def test_speed_scales_the_length():
    trace = run("iid-ball", 300)
    slow, fast = (sum(shot.seconds for shot in Reel(trace, speed=x).shots) for x in (1, 20))
    assert fast == pytest.approx(slow / 20, abs=0.05)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"learner_k": 5, "learner_costs": [[0, 1], [9, 0]]}, "costs count too"),
        ({"learner_k": "auto"}, "only the nearest is linked"),
        ({"learner_k": 3, "learner_window": "auto"}, "only the nearest is linked"),
    ],
)
def test_a_tally_that_does_not_decide_says_so(changes, said):
    assert said in " ".join(texts(Reel(run("cover-hart", 20, **changes)), Shot(15, Beat.LABEL, 0)))


def test_the_try_that_is_named_is_the_one_played_even_against_a_coin():
    trace = run("hedge", 25)
    reel = Reel(trace)
    for row, (passed, allowed) in tries_of(trace, range(1, 26)).items():
        said = f"Try {len(passed) + 1} of" if len(passed) + 1 < allowed else "the last of its"
        assert said in " ".join(texts(reel, Shot(row, Beat.POINT, 0)))


def test_the_proof_refuses_an_axis_of_no_weight():
    with pytest.raises(InputError, match="weight of 0"):
        Reel(run("iid-threshold", 9, space_dim=2, space_weights=[1, 0]), shade="proof")
