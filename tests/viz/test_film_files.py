"""The command, the four formats, and the game."""

import io
import re
import sys
from base64 import b64decode
from fractions import Fraction

import matplotlib
import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.backend_bases import KeyEvent, MouseEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageSequence

from online_nn import Threshold
from online_nn.catalog.scenario import Scenario
from online_nn.cli import main
from online_nn.core.errors import InputError
from online_nn.processes import Points
from online_nn.viz.film import animate, player_html
from online_nn.viz.film.reel import Reel
from online_nn.viz.play import Table, Window, play


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def trace():
    return Scenario.open("worst-case-ball", {"steps": 4}).trace()


def cli(line):
    return CliRunner().invoke(main, line.split())


def assert_shows(images, trace, error):
    reel = Reel(trace, width=480)
    for image, shot in zip(images, reel, strict=True):
        drawn = reel.screen.image(shot)[..., :3].astype(int)
        assert np.abs(np.asarray(image.convert("RGB")) - drawn).mean() < error


def test_gif_holds_every_frame(trace):
    with Image.open(animate(trace, "new/a.gif", width=480)) as gif:
        assert_shows(ImageSequence.Iterator(gif), trace, 0.6)


def test_player_holds_every_frame_and_keeps_titles_text(trace):
    frames = re.findall(r'^\[\d+, \d+, "\w*", "(.*)"\]', player_html(trace, width=480), re.M)
    assert_shows([Image.open(io.BytesIO(b64decode(frame))) for frame in frames], trace, 0.6)
    page = animate(trace, "a.html", titles='<b>"$x_$ FRAMES', width=320).read_text("utf-8")
    assert "<b>" not in page and "&lt;b&gt;&quot;$x_$ FRAMES" in page and "http:" not in page


def test_pdf_has_a_vector_page_for_each_row(trace):
    pdf = animate(trace, "a.pdf").read_bytes()
    assert len(re.findall(rb"/Type /Page\b", pdf)) == 5
    assert b"/Subtype /Image" not in pdf and b"/FontFile2" in pdf


def test_mp4_lasts_as_long_as_its_shots(trace):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    _, seconds = ffmpeg.count_frames_and_secs(animate(trace, "a.mp4", width=322))
    assert seconds == pytest.approx(sum(shot.seconds for shot in Reel(trace).shots), abs=0.4)


def test_mp4_without_an_encoder_is_refused_before_simulating(monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    monkeypatch.setattr(Scenario, "trace", lambda *_, **__: pytest.fail("It simulated."))
    result = cli("animate iid-ball --out a.mp4")
    assert result.exit_code == 2 and "online-nn[video]" in result.stderr


def test_a_failure_keeps_the_earlier_file(trace, tmp_path):
    def stop(done, total):
        raise KeyboardInterrupt

    (tmp_path / "a.gif").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        animate(trace, "a.gif", progress=stop)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_saved_run_films_as_its_scenario_does(tmp_path):
    assert cli("run worst-case --steps 60 --out runs/worst-case").exit_code == 0
    rest = "--versus learner.k=3,learner.window=9 --start 59 --width 320 --out"
    assert cli(f"animate runs/worst-case {rest} a.gif").exit_code == 0
    assert cli(f"animate worst-case --steps 60 {rest} b.gif").exit_code == 0
    assert (tmp_path / "a.gif").read_bytes() == (tmp_path / "b.gif").read_bytes()
    assert "saved run" in cli("animate runs/worst-case --steps 5 --out a.gif").stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--out a.avi", ".gif"),
        ("--out a.gif --versus target.radius=0.1", "learner"),
        ("--out a.gif --versus space.dim=3", "metric"),
        ("--out a.gif --follow 6", "follow"),
        ("--out a.gif --start 6", "start"),
        ("--out a.gif --title a --title b", "titles"),
        ("--out a.gif" + " tree" * 6, "panels"),
    ],
)
def test_bad_input(arguments, words, tmp_path):
    result = cli(f"animate iid-ball --steps 5 {arguments}")
    assert result.exit_code == 2 and words in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_game_is_clicked_zoomed_saved_and_resumed():
    figure = Figure((6.4, 3.88))
    canvas = FigureCanvasAgg(figure)
    window = Window(table := Table(Scenario.open("iid-threshold")), figure)

    def mouse(name, across, **more):
        box = window.panel.layout.stage
        at = window.ax.transData.transform((box.left + across * box.width, box.top + 50))
        canvas.callbacks.process(name, MouseEvent(name, canvas, *at, **more))

    for across in (0.25, 0.9, 0.55, 1.02, 0.1):
        mouse("button_press_event", across, button=1)
    canvas.callbacks.process("key_press_event", KeyEvent("key_press_event", canvas, "u"))
    assert [float(x) for (x,) in table.points] == pytest.approx([0.25, 0.9, 0.55], abs=0.003)
    assert table.trace.mistake.tolist() == [False, True, True]
    mouse("scroll_event", 0.5, step=1)
    assert table.view.width == (0.5,)

    table.zoom_out()
    for _ in range(80):
        table.zoom((0.5,), closer=True)
    table.place((0.25,))
    assert 0 < Fraction(1, 2) - table.points[-1][0] < 2**-81
    saved = Scenario.open(table.save())
    assert Table(saved).points == table.points and saved.trace().mistakes == 3
    assert Table(saved).save().name == "game-2.toml"


def test_games_that_cannot_be(tmp_path):
    (tmp_path / "mine.toml").touch()
    with pytest.raises(InputError, match="exists"):
        Table(Scenario.open("iid-ball"), "mine.toml")
    for name in ("sphere", "tree", "weather"):
        with pytest.raises(InputError, match="line or in the plane"):
            Table(Scenario.open(name))


def test_a_window_that_cannot_open_replaces_nothing(tmp_path):
    matplotlib.use("agg")
    (tmp_path / "mine.toml").write_text("# mine")
    game = Scenario(Points((0, 1)), Threshold(), steps=1)
    with pytest.raises(InputError, match="display"):
        play(game, "mine.toml", overwrite=True)
    assert (tmp_path / "mine.toml").read_text() == "# mine"


def test_runs_of_one_name_are_told_apart_by_their_paths(tmp_path):
    for folder in "ab":
        assert cli(f"run iid-threshold --steps 2 --out {folder}/run").exit_code == 0
    assert cli("animate a/run b/run --slow 0 --width 320 --out both.html").exit_code == 0
    assert "<title>a/run | b/run</title>" in (tmp_path / "both.html").read_text("utf-8")


@pytest.mark.filterwarnings("error:Glyph")
def test_the_users_font_supplies_missing_letters(trace):
    options = {"titles": "\N{FROWN}", "frames": 2, "slow": 0, "width": 320}
    with pytest.warns(UserWarning, match="Glyph"):
        boxed = player_html(trace, **options)
    with matplotlib.rc_context({"font.family": ["STIXGeneral"]}):
        assert player_html(trace, **options) != boxed


@pytest.mark.parametrize("script", ["#!/bin/sh\nexit 3\n", "no program"])
def test_a_failed_mp4_is_one_clear_line(cli, tmp_path, monkeypatch, script):
    (encoder := tmp_path / "encoder").write_text(script)
    encoder.chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(encoder))
    result = cli("animate", "worst-case", "--steps=2", "--out", tmp_path / "a.mp4")
    assert result.exit_code == 2 and str(encoder) in result.stderr
    assert ("status 3" if "exit" in script else "did not start") in result.stderr
    assert list(tmp_path.iterdir()) == [encoder]
