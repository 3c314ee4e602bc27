"""Films of runs: GIF, MP4, an HTML player, or a PDF of slides."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from online_nn.core.writing import whole_file
from online_nn.simulation.rematch import rematch
from online_nn.simulation.trace import Trace
from online_nn.viz.film.formats import player, write_pdf, writer_for
from online_nn.viz.film.reel import Reel
from online_nn.viz.style import style

__all__ = ["animate", "player_html", "rematch"]


def animate(traces: Trace | Sequence[Trace], out: str | Path, **options: Any) -> Path:
    """Write a film of up to six traces side by side. The suffix of `out` picks the format.

    titles: one for each trace.
    shade: "label"; "hits" for each cell's hit count; or "proof" for the proof's balls.
    quiz: whether each round pauses for a guess, with the truth hidden until then.
    follow: a row whose cell is outlined and kept in view.
    start: the first round shown.
    frames: the most rounds shown. A longer run is skimmed ever faster.
    slow: how many rounds are played in three beats: point, prediction, label.
    speed: a factor on the pace.
    width: in pixels.
    progress: called with the frames done and their total.
    """
    out = Path(out)
    write = writer_for(out)
    if write is write_pdf:
        options = {"slow": None if options.get("quiz") else 0} | options | {"speed": 1}
    with style():
        reel = Reel(traces, **options)
        with whole_file(out) as draft:
            write(reel, draft)
    return out


def player_html(traces: Trace | Sequence[Trace], **options: Any) -> str:
    """A self-contained HTML fragment that plays the film. It takes the options of `animate`."""
    with style():
        return "".join(player(Reel(traces, **options)))
