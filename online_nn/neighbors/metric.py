"""The metrics that the compiled engines search: a norm of weighted gaps, one for each axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import frozen

from online_nn.core.errors import InputError
from online_nn.core.points import Array, Bools, Exact, Floats, Ints, Number, Point, rounding
from online_nn.neighbors.norms import NORMS, Norm

LINE, DISCRETE, CIRCLE = range(3)
"""The kinds of axis. The gap between two values is their difference; or 1 if they differ; or the
shorter way round [0, 1]."""


class KernelMetric(NamedTuple):
    """A metric as kernels take it. Where a field is None, Numba compiles no code for it."""

    norm: int
    weights: Floats
    whole: bool
    """Whether all gaps are small whole numbers, so that keys are exact."""
    axes: Ints | None
    angular: Floats | None
    """Under cosine, the weights of the points as they were given."""


@frozen(slots=False)
class Metric:
    """ρ(a, b) = ‖(wᵢ·gapᵢ(aᵢ, bᵢ))ᵢ‖. With no `axes`, every axis is a line."""

    dim: int
    name: str = "euclidean"
    weights: tuple[Fraction, ...] | None = None
    axes: tuple[int, ...] | None = None

    converts = False
    """Whether a point is stored as another row than its own coordinates."""

    @cached_property
    def norm(self) -> Norm:
        return NORMS[self.name]

    @cached_property
    def flat(self) -> bool:
        """Whether it is a norm of the difference, so that geometry in R^d applies."""
        return not (self.axes or self.converts)

    @cached_property
    def kinds(self) -> Ints:
        return np.array(self.axes or [LINE] * self.dim, np.int64)

    def check_flat(self, what: str) -> None:
        if not self.flat:
            raise InputError(
                f"{what} need a norm on R^d: not cosine, hamming, categories or a torus."
            )

    @property
    def p(self) -> float:
        self.check_flat("Balls of R^d")
        return self.norm.p

    # Points, and the rows that stand for them.

    @property
    def width(self) -> int:
        """The length of a stored row. The engines measure its first `dim` entries."""
        return self.dim

    def stored(self, x: Array, out: Floats | None = None) -> Floats:
        """The rows of these points. If it has to make them, it may do so in `out`."""
        return x

    def measured(self, x: Array) -> Floats:
        """Their first `dim` entries, at least."""
        return self.stored(x)

    def stored_one(self, point: Point) -> tuple[float, ...]:
        return tuple(point)

    def restored(self, rows: Floats) -> Array:
        return rows

    @cached_property
    def refusal(self) -> str | None:
        """What is wrong with a point that it `refuses`; None if it takes all."""
        wraps = CIRCLE in (self.axes or ())
        return "lies outside [0, 1]. Take each coordinate mod 1" if wraps else None

    def may_refuse(self, point: tuple[float, ...]) -> bool:
        """A quick look at one point."""
        return True

    def refuses(self, x: Floats) -> Bools:
        return np.asarray(((x < 0) | (x > 1))[:, self.kinds == CIRCLE].any(axis=1))

    # In floats.

    @cached_property
    def unit(self) -> int:
        """What the weights are multiplied by to make them whole, so that float64 holds them."""
        if not self.weights:
            return 1
        common = math.lcm(*(weight.denominator for weight in self.weights))
        return common if common < 2**53 and common * max(self.weights) < 2**53 else 1

    @cached_property
    def factors(self) -> Floats:
        """The weights times `unit`. Kernels and `key` measure with these."""
        if not self.weights:
            return np.ones(self.dim)
        return np.array([float(weight * self.unit) for weight in self.weights])

    @cached_property
    def for_lengths(self) -> KernelMetric:
        assert self.norm.kernel is not None
        axes = self.kinds if self.axes else None
        return KernelMetric(self.norm.kernel, self.factors, False, axes, None)

    def for_ranking(self, x: Floats, whole: bool) -> KernelMetric:
        """The same times a power of two, so that tiny or huge data has squares in range."""
        sample, rho = x[:: len(x) // 16 + 1], self.for_lengths._replace(whole=whole)
        extent = float(np.abs(sample - sample[:1]).max(initial=0))
        if extent == 0 or 1e-100 < extent < 1e100 or self.weights or not self.flat:
            return rho
        return rho._replace(weights=self.factors * 2.0 ** min(-math.frexp(extent)[1], 1000))

    @property
    def least_stretch(self) -> float:
        """A distance measured with `factors` is at least this times the Euclidean one."""
        return float(self.factors.min()) * self.norm.least_stretch(self.dim) if self.flat else 0.0

    def gaps(self, a: Floats, b: Floats) -> Floats:
        """Between rows, along each axis, before the weights."""
        gaps = np.abs(a - b)
        if self.axes:
            around = np.minimum(a, b) - (np.maximum(a, b) - 1)
            gaps = np.choose(self.kinds, [gaps, gaps > 0, np.minimum(gaps, around)])
        return gaps

    def lengths(self, a: Floats, b: Floats) -> Floats:
        """The distances between rows, by NumPy."""
        with np.errstate(all="ignore"):
            gaps = self.gaps(a, b) * (self.factors / self.unit)
            largest = gaps.max(axis=1)
            scaled = self.norm.key(list((gaps / largest[:, None]).T)) ** (1 / self.norm.degree)
            return np.asarray(
                np.where((largest > 0) & (largest < np.inf), largest * scaled, largest)
            )

    def blur(self, point: Exact) -> float:
        """By how much a distance to this point may fall short of that to its nearest floats."""
        ulps = sum(map(math.ulp, point.near)) * float(self.factors.max())
        return ulps / self.unit + 1e-320 if point.deep else 0.0

    # Exactly.

    @cached_property
    def exact_factors(self) -> list[Number]:
        from gmpy2 import mpq

        return [mpq(factor) for factor in self.factors.tolist()]

    def key_of(self, length: Number) -> Number:
        return length**self.norm.degree

    def key(self, a: Exact, b: Exact) -> Number:
        """The exact key of the distance between two points."""
        gaps = [abs(s - t) for s, t in zip(a, b, strict=True)]
        for axis, kind in enumerate(self.axes or ()):
            if kind != LINE:
                gaps[axis] = int(gaps[axis] > 0) if kind == DISCRETE else _shorter(gaps[axis])
        return self.norm.key([gap * w for gap, w in zip(gaps, self.exact_factors, strict=True)])

    def key_along(self, axis: int, gap: Number) -> Number:
        """The least key between points that one axis alone sets this far apart."""
        discrete = self.axes and self.axes[axis] == DISCRETE
        return self.key_of((int(gap > 0) if discrete else gap) * self.exact_factors[axis])

    def length(self, key: Number) -> Number:
        """The distance that an exact key stands for, as an `mpfr`, which does not underflow."""
        context = rounding()
        return context.div(context.rootn(key, self.norm.degree), self.unit)

    def proportions(self, point: Point, others: Sequence[Point]) -> Floats:
        """The distances to other points up to a common factor, which keeps them in range."""
        return in_proportion([self.length(self.key(Exact(point), Exact(x))) for x in others])


def in_proportion(lengths: Sequence[Number]) -> Floats:
    unit = min(filter(None, lengths), default=1)
    return np.array([min(float(rounding().div(length, unit)), 1e300) for length in lengths])


def _shorter(gap: Number) -> Number:
    return min(gap, 1 - gap)
