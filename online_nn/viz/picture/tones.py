"""The color and the marker of each label."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from matplotlib import colormaps
from matplotlib.typing import ColorType

from online_nn.core.points import Array, Floats, Ints, Label, Number
from online_nn.simulation.trace import Trace
from online_nn.viz.picture.pen import blend, shortened
from online_nn.viz.style import COLORS, MUTED

SCALE = [tuple(color[:3]) for color in colormaps["viridis"](np.linspace(0, 0.92, 16)).tolist()]
"""For real values, and for more classes than there are colors."""
HITS = [blend("white", "#6A51A3", share) for share in np.linspace(0, 0.9, 7)]
HIT_NAMES = ("0", "1", "2", "3–4", "5–8", "9–16", "17+")
EDGE = blend(MUTED, "white", 0.35)


def pale(color: ColorType) -> ColorType:
    return blend(color, "white", 0.72)


def hit_tones(hits: Ints) -> Ints:
    return np.searchsorted([0, 1, 2, 4, 8, 16], hits)


class Tones:
    """`of` numbers labels by their place in `colors`."""

    def __init__(self, trace: Trace) -> None:
        self.real = trace.task == "regression"
        self.classes: list[Label] = []
        if self.real:
            values = trace.label if trace.truth is None else np.r_[trace.label, trace.truth]
            self.ends = [float(values.min()), float(values.max())]
        else:
            labels = trace.label if trace.label.dtype == object else np.unique(trace.label)
            self.classes = list(dict.fromkeys(labels.tolist()))
            # A class keeps its color in a run so short that another has yet to appear.
            if set(self.classes) <= set(declared := getattr(trace.target, "classes", ())):
                self.classes = list(declared)
            with suppress(TypeError):
                self.classes.sort()
            self.ends = [self.classes[0], self.classes[-1]]
        self.scaled = self.real or len(self.classes) > len(COLORS)
        self.named = 0 < len(self.classes) <= len(SCALE)
        """Whether each class has a look of its own."""
        self.colors: Sequence[ColorType] = SCALE if self.scaled else list(COLORS)
        self._codes = {label: code for code, label in enumerate(self.classes)}

    def code(self, label: Label) -> int:
        """A class's place in `classes`; -1 for one that no row has."""
        return self._codes.get(label, -1)

    def codes(self, labels: Array) -> Ints:
        if labels.dtype == object:
            return np.array([self.code(label) for label in labels], int)
        distinct, where = np.unique(labels, return_inverse=True)
        return np.array([self.code(label) for label in distinct.tolist()], int)[where]

    def shares(self, labels: Array) -> Floats:
        """Real labels, from 0 for the least to 1 for the greatest."""
        low, high = self.ends
        return np.asarray(np.nan_to_num((labels - low) / (high - low or 1)))

    def of(self, labels: Array) -> Ints:
        if self.real:
            return np.asarray(np.rint(self.shares(labels).clip(0, 1) * (len(SCALE) - 1)), int)
        return np.asarray(self.of_codes(self.codes(labels)))

    def of_codes(self, codes: Number) -> Number:
        return codes * (len(SCALE) - 1) // (len(self.classes) - 1) if self.scaled else codes

    def shape(self, tone: int) -> str:
        return "osD^vp"[tone % 6] if self.named else "o"

    def name(self, label: Label) -> str:
        return f"{label:.3g}" if self.real else shortened(label, 18)
