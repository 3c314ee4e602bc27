"""What is drawn, against the trace and against a learner that is asked afresh."""

from fractions import Fraction

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

import online_nn as nn
from online_nn.catalog.files import shipped
from online_nn.catalog.scenario import Scenario
from online_nn.core.points import Exact
from online_nn.learners import Capped
from online_nn.processes import IID
from online_nn.simulation.rematch import rematch
from online_nn.spaces import Space
from online_nn.viz.film.reel import Reel
from online_nn.viz.film.script import Beat, Shot
from online_nn.viz.picture.camera import magnitude
from online_nn.viz.picture.pen import Pen
from online_nn.viz.picture.scene import Scene
from online_nn.viz.picture.tones import pale
from online_nn.viz.style import COLORS, WRONG


def run(name, steps, **changes):
    dotted = {key.replace("_", ".", 1): value for key, value in changes.items()}
    return Scenario.open(name, {"steps": steps} | dotted).trace()


def texts(reel, shot):
    artists = []
    reel.screen.panels[0].draw(Pen(artists.append, Affine2D()), shot)
    return [artist.get_text() for artist in artists if isinstance(artist, Text)]


def taught(trace, rows):
    learner = trace.learner.start(trace.space, np.random.SeedSequence(trace.seed, spawn_key=(0, 2)))
    for row in range(rows):
        learner.learn(trace.point(row), trace.label[row])
    return learner


def read(pixels):
    """A patch's label, and whether it is hatched. None on a line, a point or a border."""
    for label, color in enumerate(COLORS[:3]):
        ground = 255 * np.array(pale(color))
        way = 255 * np.array(to_rgb(WRONG)) - ground
        ink = (pixels - ground) @ way / (way @ way)
        if np.abs(pixels - ground - np.outer(ink, way)).max() < 3:
            stripes = (ink.reshape(7, 7) > 0.3).any(axis=0) & (ink.reshape(7, 7) > 0.3).any(axis=1)
            return (label, False) if ink.max() < 0.02 else (label, True) if stripes.all() else None


@pytest.mark.parametrize(
    ("name", "steps", "changes"),
    [
        ("iid-ball", 40, {}),
        ("iid-ball", 40, {"space_metric": "manhattan", "space_weights": [1, 3]}),
        ("iid-ball", 40, {"space_metric": "chebyshev", "learner_window": 12}),
        ("iid-ball", 60, {"learner_reservoir": 9}),
        ("iid-ball", 60, {"learner_keep": "mistakes"}),
        ("iid-ball", 60, {"learner_kind": "capped"}),
        ("iid-ball", 60, {"learner_k": 4, "target_noise": 0.2}),
        ("iid-ball", 60, {"learner_k": 5, "learner_weights": "distance"}),
        ("iid-ball", 2000, {"target_noise": 0.1}),
        ("iid-ball", 30, {"target_kind": "stripes", "space_dim": 2}),
        ("iid-threshold", 30, {"target_noise": 0.3, "learner_k": 3}),
        ("worst-case", 2000, {}),
        ("worst-case", 200, {"target_kind": "stripes"}),
        ("worst-case-ball", 2000, {}),
        ("adversary", 200, {"target_kind": "wave", "space_dim": 2}),
        ("noise-sorter", 200, {}),
    ],
)
def test_pixels_show_the_learners_answer_and_its_errors(name, steps, changes):
    trace = run(name, steps, **changes)
    screen = Reel(trace).screen
    panel, shot = screen.panels[0], Shot(steps, Beat.POINT, 0)
    pixels, view, box = screen.image(shot)[..., :3], panel.view(shot), panel.layout.stage
    learner, seen, scene = taught(trace, steps), [], panel.scene
    forgotten = np.setdiff1d(np.flatnonzero(trace.mistake), scene.held(steps - 1))
    rings = scene.on_page(view.place(scene.chart, forgotten), trace.label[forgotten])
    for x, y in np.random.default_rng(0).integers(5, (box.width - 5, box.height - 5), (900, 2)):
        if x < 0.3 * box.width and y > 0.7 * box.height:
            continue  # The overview may be there.
        if (np.abs(rings - (x / box.width, 1 - y / box.height)).max(axis=1) < 0.04).any():
            continue  # A ring is as red as the hatching.
        patch = pixels[box.top + y - 3 : box.top + y + 4, box.left + x - 3 : box.left + x + 4]
        if (shown := read(patch.reshape(-1, 3))) is not None:
            place = (x + 0.5) / box.width, 1 - (y + 0.5) / box.height
            point = Exact(view.at(place[: len(view.center)]), generic=True)
            said = learner.predict(point)
            seen.append(shown)
            assert shown == (said, said != trace.target.label(point))
    assert len(seen) > 120
    assert len(set(seen)) > 1


@pytest.mark.parametrize("name", ["worst-case", "worst-case-ball", "adversary"])
def test_the_camera_keeps_deep_rounds_legible(name):
    trace = run(name, 2000)
    scene = Scene(trace)
    for row in (20, 200, 2000):
        places = scene.view(row).place(scene.chart, np.array([row, trace.neighbor[row]]))
        assert 0.05 < places.min() <= places.max() < 0.95
        assert np.linalg.norm(places[0] - places[1]) > 0.08
        assert "10" in scene.zoom(scene.view(row))


@pytest.mark.parametrize("name", ["iid-threshold", "random-walk", "weather"])
def test_the_camera_rests_when_nothing_converges(name):
    scene = Scene(run(name, 1000))
    assert {scene.view(row) for row in range(1001)} == {scene.whole}


def test_magnitudes():
    from gmpy2 import mpq

    numbers = 27, 1234, 99_999, Fraction(1, 3**2000)
    assert [magnitude(mpq(n)) for n in numbers] == ["27", "1,200", "1.0·10⁵", "5.7·10⁻⁹⁵⁵"]


def test_a_long_run_is_a_short_film_with_exact_counters():
    trace = run("smoothed-threshold", 100_000, target_noise=0.1)
    reel = Reel(trace, frames=40)
    assert sum(shot.seconds for shot in reel.shots) < 30
    assert reel.shots[-1].round == 100_000
    for shot in reel.shots:
        known = shot.round + (shot.beat >= Beat.LABEL)
        wrong = sum(trace.label[:known] != trace.prediction[:known])
        shown = texts(reel, shot)
        assert any(shown[i : i + 2] == [f"{shot.round:,}", f"{wrong:,}"] for i in range(len(shown)))


def test_a_followed_cell_counts_its_hits():
    trace = run("iid-ball", 300)
    reel = Reel(trace, follow=1, shade="hits")
    assert f"Row 1: {trace.hits[1]} hits" in texts(reel, reel.shots[-1])[-1]


def test_a_later_trial_has_its_own_reservoir():
    trace = Scenario.open("reservoir", {"steps": 300}).trace(trial=3)
    scene = Scene(trace)
    for row in range(20, 300):
        held = scene.held(row - 1)
        assert held[abs(trace.points[held] - trace.points[row]).argmin()] == trace.neighbor[row]


def test_delayed_labels_are_not_in_the_picture():
    rng = np.random.default_rng(0)
    trace = nn.replay(rng.random((30, 2)), rng.integers(2, size=30), nn.KNN(window=5), delay=3)
    assert Scene(trace).held(20).tolist() == [13, 14, 15, 16, 17]


def test_the_regression_graph_is_the_learners_mean():
    trace = run("regression", 100, learner_weights="distance")
    scene, learner = Scene(trace), taught(trace, 101)
    means = scene.layer(100, scene.whole).means[::64]
    assert means == pytest.approx([learner.predict(x) for x in np.linspace(0, 1, len(means))])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("sphere", "Projection"),
        ("tree", "Projection"),
        ("weather", "Projection"),
        ("local-k", "not this learner's"),
    ],
)
def test_the_picture_says_what_it_is_not(name, words):
    reel = Reel(run(name, 30))
    assert words in texts(reel, reel.shots[-1])[-1]


def test_a_space_of_words():
    class Words(Space):
        def distance(self, a, b):
            return len(set(a) ^ set(b))

        def sample(self, rng, count):
            return ["".join(rng.choice(list("abcdef"), 3)) for _ in range(count)]

    trace = nn.simulate(IID(), lambda word: (word[0], 1), steps=20, space=Words())
    reel = Reel(trace)
    assert "distance from row 0" in texts(reel, Shot(20, Beat.LABEL, 0))[-1]


@pytest.mark.parametrize("name", shipped())
def test_every_scenario_can_be_filmed(name):
    trace = run(name, 130)
    reel = Reel(trace, frames=3, slow=1, width=320)
    assert len({reel.screen.image(shot).tobytes() for shot in reel}) >= 5


def test_a_run_interrupted_after_one_row():
    def process(past, rng, limit):
        if past.round:
            past.label(0)
            raise KeyboardInterrupt
        return 0.3

    with pytest.raises(KeyboardInterrupt) as caught:
        nn.simulate(process, nn.Threshold(), steps=9)
    reel = Reel(caught.value.trace)
    assert "interrupted" in reel.screen.panels[0].subtitle
    pixels = reel.screen.image(reel.shots[-1])
    assert (pixels[..., :3] == np.rint(255 * np.array(to_rgb(COLORS[0])))).all(axis=-1).any()


@pytest.mark.parametrize("name", ["adversary", "smoothed-noise"])
def test_a_rematch_has_the_very_same_stream(name):
    first = run(name, 120)
    assert (rematch(first, first.learner).neighbor == first.neighbor).all()
    for learner in (nn.KNN(k=5), Capped()):
        second, alone = rematch(first, learner), learner.start(first.space)
        for row in range(121):
            assert (second.point(row), second.label[row]) == (first.point(row), first.label[row])
            assert not row or second.prediction[row] == alone.predict(first.point(row))
            alone.learn(first.point(row), first.label[row])
