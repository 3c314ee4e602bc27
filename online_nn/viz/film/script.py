"""Which rounds a film shows, and for how long."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

FPS = 25
_BEATS, _QUIZ = (0.6, 0.7, 0.9), (3, 1.5, 2)
"""In seconds."""


class Beat(IntEnum):
    """The parts of a round, in order."""

    POINT = 0
    PREDICTION = 1
    LABEL = 2
    LEARNED = 3


class Shot(NamedTuple):
    """`travel` is how far the camera has gone toward the next round. Round 0 is the opening."""

    round: int
    beat: Beat
    seconds: float
    travel: float = 0


def rounds_shown(start: int, stop: int, frames: int) -> list[int]:
    """At most `frames` rounds from start to stop: one by one at first, then by a growing stride."""
    if stop - start < frames:
        return list(range(start, stop + 1))
    rounds = [start]
    for left in range(frames - 1, 0, -1):
        done = rounds[-1] - start + 1
        rounds.append(
            start - 1 + max(done + 1, round(done * ((stop - start + 1) / done) ** (1 / left)))
        )
    return rounds if frames > 1 else [stop]


def script(rounds: list[int], slow: int, moves: set[int], quiz: bool) -> list[Shot]:
    """The first `slow` rounds take three beats each. Before those in `moves` the camera glides."""
    shots = [Shot(0, Beat.LEARNED, 0.8)] if rounds[0] == 0 else []
    for i, now in enumerate(rounds[len(shots) :]):
        if i >= slow:
            shots.append(Shot(now, Beat.LABEL, max(0.4 * 0.88 ** (i - slow), 0.08)))
            continue
        seconds = _QUIZ if quiz else np.multiply(_BEATS, max(0.85**i, 0.45)).tolist()
        if now in moves:
            shots += [Shot(now - 1, Beat.LEARNED, 0.06, t) for t in np.arange(4) / 4]
        shots += [Shot(now, beat, s) for beat, s in zip(Beat, seconds, strict=False)]
    return [*shots, Shot(rounds[-1], Beat.LEARNED, 3)]


def paced(shots: list[Shot], speed: float) -> list[Shot]:
    """Each lasts a whole number of frames. One that the speed leaves no frame is dropped."""
    ends = np.ceil(np.cumsum([shot.seconds for shot in shots]) / speed * FPS - 1e-6)
    frames = np.diff(ends, prepend=0).tolist()
    return [shot._replace(seconds=n / FPS) for shot, n in zip(shots, frames, strict=True) if n]
