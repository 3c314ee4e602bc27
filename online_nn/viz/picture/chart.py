"""Where each row goes on the page: on a line or in a plane, as it is or projected."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import field, frozen

from online_nn.core.points import Floats, Number
from online_nn.simulation.trace import Trace
from online_nn.spaces import Ultrametric, VectorSpace
from online_nn.spaces.ultrametric import BITS


@frozen
class Chart:
    """One or two coordinates for each row. `exact` has those that floats cannot hold."""

    x: Floats
    exact: Mapping[int, tuple[Number, ...]] = field(factory=dict)
    projection: str = ""
    """How the chart differs from the space, if it does."""
    names: Sequence[str] = ()
    """Of the axes, where they are not plain coordinates."""

    @property
    def dim(self) -> int:
        return int(self.x.shape[1])

    def point(self, row: int) -> tuple[Number, ...]:
        from gmpy2 import mpq

        return self.exact.get(row) or tuple(map(mpq, self.x[row].tolist()))


def chart_of(trace: Trace) -> Chart:
    space, points = trace.space, trace.points
    if isinstance(space, Ultrametric):
        note = "Projection: the tree's paths from left to right. Distance is measured in the tree."
        return Chart(points.astype(float)[:, None] / 2**BITS, {}, note)
    if points.ndim == 1:
        return _by_landmarks(trace)
    dim, deep = points.shape[1], {row: p for row, p in trace.exact.items() if p.deep}
    if dim <= 2:
        return Chart(points, deep, names=trace.features)
    rest = f"Neighbors are found in all {dim:,} dimensions."
    if isinstance(space, VectorSpace) and space.categories:  # Their codes are no positions.
        return _by_landmarks(trace)
    if trace.target is None and not deep:
        weights = space.rho.factors if isinstance(space, VectorSpace) else np.ones(dim)
        note = f"Projection onto two principal components. {rest}"
        x, leading = _principal(points, weights)
        names = [f"component led by {trace.features[i]}" for i in leading] if trace.features else []
        return Chart(x, {}, note, names or ["component 1", "component 2"])
    # Targets turn on their first coordinates, and dropping the others keeps every digit.
    i, j = sorted(np.argsort(np.ptp(points, axis=0) == 0, kind="stable")[:2].tolist())
    note = f"Projection onto coordinates {i + 1} and {j + 1}. {rest}"
    return Chart(points[:, [i, j]], {row: (p[i], p[j]) for row, p in deep.items()}, note)


def _principal(points: Floats, weights: Floats) -> tuple[Floats, list[int]]:
    """The two components, and the feature that weighs most in each. They grow with those."""
    weights = weights / weights.max()
    sample = points[:: len(points) // 1000 + 1] * weights
    sample -= sample.mean(axis=0)
    axes = np.linalg.svd(sample / (np.abs(sample).max() or 1), full_matrices=False)[2]
    axes = np.resize(axes, (2, len(weights)))
    leading = np.abs(axes).argmax(axis=1)
    x = points @ (axes * np.sign(axes[[0, 1], leading])[:, None] * weights).T
    return x - x.mean(axis=0), leading.tolist()


def _by_landmarks(trace: Trace) -> Chart:
    if trace.space is None:
        note = "The space is unknown, so points are set out by row, from left to right."
        return Chart(np.arange(len(trace), dtype=float)[:, None], {}, note)

    def distances(row: int) -> Floats:
        if isinstance(trace.space, VectorSpace):
            return trace.space.rho.lengths(trace.points, trace.points[row])
        return np.array([trace.space.distance(p, trace.points[row]) for p in trace.points], float)

    across = distances(0)
    far = int(across.argmax())
    note = f"Projection: each point's distance from row 0 (across) and from row {far:,} (up)."
    return Chart(np.column_stack([across, distances(far)]), {}, note)
