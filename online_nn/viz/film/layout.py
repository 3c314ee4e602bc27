"""Where the parts of a panel go. One panel fills a 16:9 slide, and two share it."""

from __future__ import annotations

from typing import NamedTuple

from online_nn.viz.picture.pen import Box

WIDE, NARROW, HEIGHT, MARGIN = 1280, 640, 720, 40


class Places(NamedTuple):
    """A box for text is as high as its type size. Its top is the baseline, or a counter's top."""

    width: int
    stage: Box
    time: Box
    counter: Box
    status: Box
    tally: Box
    legend: Box
    curve: Box


def floor_plan(dim: int, alone: bool) -> Places:
    if alone and dim == 2:
        return Places(
            WIDE,
            stage=Box(64, 100, 516, 516),
            time=Box(660, 140, 270, 88),
            counter=Box(960, 140, 280, 88),
            status=Box(660, 284, 580, 24),
            tally=Box(660, 312, 580, 18),
            legend=Box(MARGIN, 668, 1200, 16),
            curve=Box(712, 368, 520, 248),
        )
    if alone:
        return Places(
            WIDE,
            stage=Box(MARGIN + 8, 378, 1184, 216),
            time=Box(MARGIN, 156, 290, 96),
            counter=Box(360, 156, 300, 96),
            status=Box(MARGIN, 334, 1200, 24),
            tally=Box(MARGIN, 364, 1200, 18),
            legend=Box(MARGIN, 668, 1200, 16),
            curve=Box(770, 140, 462, 140),
        )
    if dim == 2:
        return Places(
            NARROW,
            stage=Box(MARGIN + 16, 130, 350, 350),
            time=Box(428, 176, 180, 60),
            counter=Box(428, 316, 180, 60),
            status=Box(MARGIN, 106, 560, 19),
            tally=Box(428, 416, 184, 14),
            legend=Box(MARGIN, 523, 560, 14),
            curve=Box(MARGIN + 48, 604, 508, 80),
        )
    return Places(
        NARROW,
        stage=Box(MARGIN + 4, 268, 552, 170),
        time=Box(MARGIN, 124, 240, 76),
        counter=Box(310, 124, 290, 76),
        status=Box(MARGIN, 238, 560, 19),
        tally=Box(MARGIN, 258, 560, 14),
        legend=Box(MARGIN, 510, 560, 14),
        curve=Box(MARGIN + 48, 594, 508, 90),
    )
