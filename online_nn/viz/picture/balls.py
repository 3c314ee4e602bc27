"""The proof's picture: balls of one label each, which fill the space as the run goes on."""

from __future__ import annotations

import numpy as np
from matplotlib.path import Path

from online_nn.core.errors import InputError
from online_nn.core.points import Ints
from online_nn.core.text import counted
from online_nn.simulation.trace import Trace
from online_nn.spaces import VectorSpace
from online_nn.theory.margins import weights
from online_nn.viz.picture.camera import FAR, View
from online_nn.viz.picture.chart import Chart

_TURN = np.linspace(0, 2 * np.pi, 41)


class Balls:
    def __init__(self, trace: Trace, chart: Chart) -> None:
        from online_nn.theory.cover import first_come  # It loads SciPy.

        space = trace.space
        if chart.projection or not isinstance(space, VectorSpace):
            raise InputError("The proof is drawn on the line or in the plane. Try iid-ball.")
        if not weights(space).all():
            raise InputError("A weight of 0 makes strips of the proof's balls. Drop that axis.")
        self.center, self.radii = first_come(trace)
        if not np.isfinite(self.radii).all():
            raise InputError("With one label there is nothing to prove. Try iid-ball.")
        self._chart, self._mistake = chart, trace.mistake
        self._opens = (self.center == np.arange(len(trace))) & (self.radii > 0)
        circle = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
        lengths = np.linalg.norm(circle, space.rho.p if chart.dim == 2 else 2, axis=1)
        self._outline = circle / lengths[:, None] / weights(space)

    def opened(self, row: int) -> Ints:
        """The centers up to this row."""
        return np.flatnonzero(self._opens[: row + 1])

    def path(self, centers: Ints, view: View, height: float) -> Path:
        """On the line, a ball is an interval. It is drawn as an oval at this height."""
        with np.errstate(all="ignore"):
            reach = self.radii[centers, None] / np.array(view.width, float)
        places = view.place(self._chart, centers)
        seen = (np.abs(places) < FAR).all(axis=1) & (reach > 1e-4).all(axis=1)
        places, reach = places[seen], reach[seen].clip(0, FAR)
        outlines = self._outline * reach[:, None]
        if self._chart.dim == 1:
            outlines[..., 1] = np.sin(_TURN) * np.clip(4 * reach, 0.08, 0.3)
            places = np.column_stack([places, np.full(len(places), height)])
        return Path.make_compound_path_from_polys(places[:, None] + outlines)

    def note(self, row: int) -> str:
        centers = self.opened(row)
        within = int(self._mistake[centers].sum())
        outside = int(self._mistake[: row + 1].sum()) - within
        rest = f", and {outside:,} in no ball" if outside else ""
        return (
            f"{counted(within, 'mistake')} in {counted(len(centers), 'ball')}{rest}. "
            "In a ball, only the first point can be one."
        )
