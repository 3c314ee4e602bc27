"""Encoding a reel. Every format writes each frame as it is drawn."""

from __future__ import annotations

import io
import json
import subprocess
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from html import escape
from importlib.resources import files
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from PIL import GifImagePlugin

from online_nn.core.errors import InputError
from online_nn.viz.figure import format_of
from online_nn.viz.film.palette import CLEAR, Palette, packed
from online_nn.viz.film.reel import Reel
from online_nn.viz.film.script import FPS, Beat

_PLAYER = "player.html", "player.js"


def write_gif(reel: Reel, path: Path) -> None:
    """After the first frame, only the pixels that changed are stored."""
    palette, before = Palette(), None
    with path.open("wb") as file:
        for shot in reel:
            now = packed(reel.screen.image(shot))
            changed = np.ones(now.shape, bool) if before is None else now != before
            entries = np.full(now.shape, CLEAR, np.uint8)
            entries[changed] = palette.entries(now[changed])
            image = palette.image(entries)
            if before is None:
                file.writelines(GifImagePlugin.getheader(image, info={"loop": 0})[0])
            look = {"duration": round(shot.seconds * 1000), "transparency": CLEAR, "disposal": 1}
            chunks = GifImagePlugin.getdata(image, (0, 0), **look)
            file.writelines(chunks)
            chunks.clear()  # Pillow keeps the list until the collector runs.
            before = now.copy()
        file.write(b";")


def _ffmpeg() -> str:
    try:
        import imageio_ffmpeg

        return str(imageio_ffmpeg.get_ffmpeg_exe())
    except (ImportError, RuntimeError):
        raise InputError(
            'MP4 needs an encoder: pip install "online-nn[video]", or write a .gif or .html file.'
        ) from None


def write_mp4(reel: Reel, path: Path) -> None:
    """`imageio_ffmpeg.write_frames` ignores the exit status, so a cut film would pass as whole."""
    command = [_ffmpeg(), "-y", "-loglevel", "error", "-f", "rawvideo"]
    command += ["-pix_fmt", "rgba", "-s", "{}x{}".format(*reel.screen.pixels), "-r", str(FPS)]
    command += ["-i", "-", "-c:v", "libx264", "-preset", "veryfast", "-crf", "18"]
    command += ["-pix_fmt", "yuv420p", "-movflags", "+faststart", "-f", "mp4", str(path)]
    try:
        encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        raise InputError(f"The MP4 encoder {command[0]} did not start: {error.strerror}.") from None
    with encoder:
        assert encoder.stdin
        with suppress(BrokenPipeError):
            for shot in reel:
                pixels = reel.screen.image(shot)
                encoder.stdin.writelines([pixels.data] * round(shot.seconds * FPS))
        complaint = encoder.communicate()[1].decode(errors="replace")
    if encoder.returncode:
        cause = " ".join(complaint.split())[:300] or "it gave no reason"
        raise InputError(
            f"The MP4 encoder {command[0]} ended with status {encoder.returncode}: {cause}. "
            "Check the free space and the encoder, or write a .gif or .html file."
        )


def write_pdf(reel: Reel, path: Path) -> None:
    """A page for each beat that shows something new."""
    from matplotlib.backends.backend_pdf import PdfPages

    screen = reel.screen

    class Page(Artist):
        def draw(self, renderer: RendererBase) -> None:
            screen.draw_fixed(renderer)
            screen.draw(renderer, shot)

    screen.figure.add_artist(Page())
    reel.shots = [s for s in reel.shots if s.beat < Beat.LEARNED or s is reel.shots[0]]
    with PdfPages(path, metadata={"CreationDate": None}) as pages:
        for shot in reel:  # noqa: B007 (the page reads it)
            pages.savefig(screen.figure, facecolor="white")


def player(reel: Reel) -> Iterator[str]:
    """The pieces of an HTML fragment. Any number of them can share a page."""
    head, script = (files(__package__).joinpath(name).read_text("utf-8") for name in _PLAYER)
    screen, palette = reel.screen, Palette()
    titles = " and ".join(panel.title for panel in screen.panels)
    yield head.replace("TITLE", escape(f"Animation of {titles}"))
    grid = {"panels": len(screen.panels), "columns": screen.columns, "pixels": screen.pixels}
    yield f'<script type="module">\n{script}mount({json.dumps(grid)}, [\n'
    for shot in reel:
        png, pixels = io.BytesIO(), packed(screen.image(shot))
        palette.image(palette.entries(pixels)).save(png, "PNG", compress_level=4)
        asks = reel.quiz and shot.beat == Beat.POINT
        halt = "question" if asks else "answer" if shot.beat == Beat.LABEL else ""
        frame = [shot.round, round(shot.seconds * 1000), halt, b64encode(png.getvalue()).decode()]
        yield f"{json.dumps(frame)},\n"
    yield "]);\n</script>\n</div>\n"


def write_html(reel: Reel, path: Path) -> None:
    title = escape(" | ".join(panel.title for panel in reel.screen.panels))
    with path.open("w", encoding="utf-8") as file:
        file.write('<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n')
        file.write('<meta name="viewport" content="width=device-width, initial-scale=1">\n')
        file.write(f'<title>{title}</title>\n<link rel="icon" href="data:,">\n')
        file.writelines(player(reel))
        file.write('<script>document.querySelector(".nn-player").focus()</script>\n</html>\n')


_WRITERS = {"gif": write_gif, "mp4": write_mp4, "html": write_html, "pdf": write_pdf}


def writer_for(path: Path) -> Callable[[Reel, Path], None]:
    """Refuses a file that could not be written, so call it before any long work."""
    writer = _WRITERS[format_of(path, _WRITERS)]
    if writer is write_mp4:
        _ffmpeg()
    return writer
