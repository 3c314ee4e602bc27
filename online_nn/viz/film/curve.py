"""The running score of a panel: the mistake rate, or under regression the mean squared error."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.path import Path

from online_nn.results.baselines import baseline_totals, has_baselines
from online_nn.simulation.trace import Trace
from online_nn.viz.picture.pen import Box, Pen
from online_nn.viz.style import GRID, INK, MUTED, WRONG


class Score:
    def __init__(self, trace: Trace, box: Box, span: int) -> None:
        """`span` is the last round on the axis."""
        self._box, self._span, self._real = box, max(span, 2), trace.task == "regression"
        self._totals = trace.loss[trace.first :].cumsum()
        self._listed = {n: v[trace.first :].cumsum() for n, v in trace.statistics.items()}
        rivals = baseline_totals(trace) if has_baselines(trace) else {}
        self._baseline = min(rivals.items(), key=lambda rival: rival[1][-1], default=None)
        self._log = span > 200
        self._rounds = np.unique(np.rint(np.geomspace(1, self._span, 1200)).astype(int))
        rates = self._totals / np.arange(1, len(self._totals) + 1)
        self.top = float(np.max(rates, initial=0) or 1) if self._real else 1.0

    def total(self, rounds: int) -> float:
        """The mistakes, or the squared error, in this many rounds."""
        return float(self._totals[rounds - 1]) if rounds else 0

    def _across(self, rounds: np.ndarray | int) -> np.ndarray:
        share = np.log(rounds) / math.log(self._span) if self._log else rounds / self._span
        return np.asarray(share)

    def _number(self, rate: float) -> str:
        if self._real:
            return f"{rate:.2g}"
        # Only a rate of exactly 1 reads as 100%.
        return f"{100 * rate:.3g}%" if rate < 0.999 or rate == 1 else ">99.9%"

    def draw_axes(self, pen: Pen) -> None:
        box = self._box
        name = "Mean squared error" if self._real else "Mistake rate"
        pen.text(box.left - 48, box.top - 16, name, 17, MUTED)
        for share in (0, 0.5, 1):
            y = box.bottom - share * box.height
            pen.line([(box.left, y), (box.right, y)], GRID if share else MUTED, 1)
            number = self._number(share * self.top)
            pen.text(box.left - 8, y + 5, number, 14, MUTED, align="right", room=60)
        if self._log:
            ticks = [10**power for power in range(len(str(self._span)))]
            ticks = ticks[:: 1 + len(ticks) // 7]
        else:
            ticks = list(
                range(
                    0, self._span + 1, next(s for s in (1, 2, 5, 10, 20, 50) if s * 6 > self._span)
                )
            )
        for tick in ticks:
            x = box.left + box.width * float(self._across(tick))
            pen.line([(x, box.bottom), (x, box.bottom + 4)], MUTED, 1)
            pen.text(x, box.bottom + 21, f"{tick:,}", 14, MUTED, align="center")

    def draw(self, pen: Pen, rounds: int) -> None:
        if not rounds:
            return
        box, shown = self._box, np.r_[self._rounds[self._rounds < rounds], rounds]
        rates = self._totals[shown - 1] / shown
        points = np.column_stack([self._across(shown), rates / self.top])
        inner = pen.within(box, clip=False)
        under = np.vstack([(points[0, 0], 0), points, (points[-1, 0], 0)])
        inner.fill(Path(under), (WRONG, 0.12))
        if self._baseline:
            name, losses = self._baseline
            rival = losses[shown - 1] / shown
            inner.line(np.c_[points[:, 0], np.minimum(rival / self.top, 1)], INK, 1.5, dashed=True)
            text = f"- - {name}: {self._number(rival[-1])}"
            pen.text(box.right - 84, box.top - 16, text, 14, align="right", room=box.width - 190)
        inner.line(points, WRONG, 3)
        inner.dots(points[-1], WRONG, 10, width=1.2)
        pen.text(
            box.right, box.top - 16, self._number(rates[-1]), 20, INK, bold=True, align="right"
        )
        for line, (name, totals) in enumerate(list(self._listed.items())[: int(box.height) // 40]):
            mean = f"{name}: {totals[rounds - 1] / rounds:.3g}"
            pen.text(
                box.right, box.top + 18 * (line + 1), mean, 15, INK, align="right", room=box.width
            )
