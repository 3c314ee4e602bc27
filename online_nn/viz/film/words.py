"""What a frame says of its round."""

from __future__ import annotations

from collections import Counter

import numpy as np
from gmpy2 import mpq

from online_nn.core.points import Ints, Label, rounding
from online_nn.learners.base import facts_of
from online_nn.simulation.tries import Tries
from online_nn.viz.film.script import Beat, Shot
from online_nn.viz.film.voters import names_voters
from online_nn.viz.picture.camera import View, magnitude
from online_nn.viz.picture.scene import Scene

_MOST_NAMED = 3
_HIDDEN = 0.04
"""In widths of the view. The new point's marker hides a shorter link."""


def status(scene: Scene, shot: Shot, row: int, tries: Tries | None) -> tuple[str, str]:
    """What is happening, and whether it was a mistake once that is known."""
    trace, name = scene.trace, scene.tones.name
    if not shot.round and shot.beat < Beat.LEARNED:
        return "No point has been played.", ""
    if not shot.round:
        return "Scoring starts after these points." if row else "The first point is memorized.", ""
    if shot.beat == Beat.POINT:
        return _arrival(scene, row, tries), ""
    asked = scene.asks(row)
    words = "It asks." if asked else f"Predicted {name(trace.prediction[row])}."
    if shot.beat == Beat.PREDICTION:
        return words, ""
    if scene.flipped is not None and scene.flipped[row]:
        words += f" Noise flips the label to {name(trace.label[row])}."
    else:
        words += f" The label is {name(trace.label[row])}."
    if asked or scene.tones.real:
        return words, ""
    return words, "✗ Mistake" if trace.mistake[row] else "✓ Correct"


def _arrival(scene: Scene, row: int, tries: Tries | None) -> str:
    trace = scene.trace
    if scene.balls and scene.balls.center[row] != row:
        return "It lands in a ball, so 1-NN will be right."
    if scene.balls:
        return "It lands in no ball, so 1-NN may err."
    if not tries or tries.allowed == 1:
        return "A new point arrives."
    if (number := len(tries.passed) + 1) == tries.allowed:
        return f"It plays the last of its {number:,} tries."
    likely = "likely " if facts_of(trace.learner).rule == "hedge" else ""
    aside = "" if scene.flipped is None else ", noise aside"
    return f"Try {number:,} of {tries.allowed:,} finds the learner {likely}wrong{aside}."


def tally(scene: Scene, row: int, voters: Ints, view: View) -> str:
    """How the voters split; of one voter, how near it is if the picture cannot show that."""
    trace, tones = scene.trace, scene.tones
    facts = facts_of(trace.learner)
    weighted = "" if facts.uniform_votes else " (nearer ones weigh more)"
    weighted += "" if facts.equal_costs else " (costs count too)"
    if len(voters) and facts.k not in (1, None) and not names_voters(scene):
        return "Of the voters, only the nearest is linked"
    if len(voters) > 1 and tones.real:
        return f"The mean of {len(voters):,} voters{weighted}"
    if len(voters) > 1:
        counts = Counter(trace.label[voters].tolist()).most_common()
        named = [f"{n:,} for {_called(scene, label)}" for label, n in counts[:_MOST_NAMED]]
        return f"Votes: {', '.join(named)}{', …' if counts[_MOST_NAMED:] else ''}{weighted}"
    if (
        not len(voters)
        or np.ptp(view.place(scene.chart, np.append(voters, row)), 0).max() > _HIDDEN
    ):
        return ""
    log = float(trace.log_distance[row])
    away = magnitude(mpq(rounding().exp(log))) if np.isfinite(log) else "0"
    return f"The nearest point is {away} away"


def _called(scene: Scene, label: Label) -> str:
    return scene.tones.name(label) if isinstance(label, str) else f"label {scene.tones.name(label)}"


def date(scene: Scene, row: int) -> str:
    if (times := scene.trace.time) is None or times.dtype.kind != "M" or np.isnat(times[row]):
        return ""
    return str(np.datetime_as_string(times[row], "auto")).replace("T", " ")
