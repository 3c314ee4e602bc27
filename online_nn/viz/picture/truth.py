"""The target's classes within a view, at any zoom."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from attrs import frozen
from gmpy2 import mpq
from matplotlib.path import Path

from online_nn.core.points import Array, Block, Exact, Floats, Label, Number
from online_nn.targets import AnyTarget
from online_nn.targets.formula import Formula, _converted
from online_nn.viz.picture.camera import View
from online_nn.viz.picture.voronoi import above, grid, zeros


@frozen
class Truth:
    regions: dict[Label, Path]
    boundary: Path


def truth_in(view: View, target: AnyTarget) -> Truth:
    if isinstance(target, Formula) and target.polynomial:
        level = _levels(view, target)
        return Truth({0: above(-level), 1: above(level)}, zeros(level))
    labels = _labels(view, target)
    codes = {label: code for code, label in enumerate(dict.fromkeys(labels.ravel().tolist()))}
    coded = np.reshape([codes[label] for label in labels.ravel().tolist()], labels.shape)
    regions = {label: above((coded == code) - 0.5) for label, code in codes.items()}
    borders = [zeros((coded == code) - 0.5) for code in range(1, len(codes))]
    return Truth(regions, Path.make_compound_path(*borders))


class _Polynomial:
    """In the view's two coordinates, with rational coefficients by exponents."""

    def __init__(self, terms: Number) -> None:
        self.terms: dict[tuple[int, int], Number] = defaultdict(int)
        for exponents, coefficient in terms:
            self.terms[exponents] += coefficient

    @staticmethod
    def _of(other: Number) -> Number:
        return getattr(other, "terms", {(0, 0): other}).items()

    def __add__(self, other: Number) -> _Polynomial:
        return _Polynomial([*self.terms.items(), *self._of(other)])

    def __mul__(self, other: Number) -> _Polynomial:
        mine = self.terms.items()
        return _Polynomial(
            ((i + k, j + m), a * b) for (i, j), a in mine for (k, m), b in self._of(other)
        )

    def __neg__(self) -> _Polynomial:
        return self * -1

    def __sub__(self, other: Number) -> _Polynomial:
        return self.__add__(-other)

    def __rsub__(self, other: Number) -> _Polynomial:
        return (-self).__add__(other)

    __radd__, __rmul__ = __add__, __mul__


def expanded(target: Formula, axes: list[tuple[Number, Number]]) -> dict[tuple[int, int], Number]:
    """The formula's coefficients by the exponents of u and v. An axis is origin + unit·u."""
    x = [
        _Polynomial([((0, 0), origin), (exponents, unit)])
        for (origin, unit), exponents in zip(axes, ((1, 0), (0, 1)), strict=False)
    ]
    return dict(target.level(x, *_converted(target.constants(len(axes)), mpq)).terms)


def _levels(view: View, target: Formula) -> Floats:
    """The formula is expanded about the view exactly. What cancels has then done so, and what is
    left is scaled to fit in floats."""
    dim, terms = len(view.center), expanded(target, view.axes)
    largest = max(map(abs, terms.values())) or 1
    # The nodes are set off by a hair, so that none lies on a boundary through the center.
    nodes = grid(dim, 129) - (0.5 + 1e-9)
    u, v = nodes[:1, :, 0], nodes[:, :1, -1]
    levels = np.zeros(nodes.shape[:2])
    for (i, j), coefficient in terms.items():
        levels += float(coefficient / largest) * u**i * v**j
    return levels


def _labels(view: View, target: AnyTarget) -> Array:
    """Labels on a fine grid. Starting from a coarse one, only nodes near a change are asked for."""
    dim = len(view.center)

    def ask(places: Floats) -> Array:
        if view.deep:
            block = Block.of([Exact(view.at(place), generic=True) for place in places.tolist()])
        else:
            block = Block(
                np.array(view.at([0] * dim), float) + places * np.array(view.width, float)
            )
        return np.asarray(target.labels(block)).astype(object)

    side = (17 if view.deep else 129) if dim == 2 else (129 if view.deep else 2049)
    nodes = grid(dim, side)
    labels = ask(nodes.reshape(-1, dim)).reshape(nodes.shape[:2])
    while side < (513 if dim == 2 else 2049):
        side = 2 * side - 1
        nodes = grid(dim, side)
        down, across = (np.arange(size) for size in nodes.shape[:2])
        corners = [labels[np.ix_((down + i) // 2, (across + j) // 2)] for i, j in np.ndindex(2, 2)]
        labels = corners[0]
        if (doubt := np.any([corner != labels for corner in corners[1:]], axis=0)).any():
            labels[doubt] = ask(nodes[doubt])
    return labels
