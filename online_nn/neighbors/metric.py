"""The metrics of R^d: a norm, and a weight for each coordinate."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np
from attrs import frozen

from online_nn.core.points import Exact, Floats, Number, Point, rounding
from online_nn.neighbors.norms import NORMS, Norm


@frozen(slots=False)
class Metric:
    """ρ(a, b) = ‖(wᵢ·(aᵢ - bᵢ))ᵢ‖."""

    dim: int
    name: str = "euclidean"
    weights: tuple[Fraction, ...] | None = None

    @cached_property
    def norm(self) -> Norm:
        return NORMS[self.name]

    @property
    def kernel(self) -> int:
        """The norm's number, for a metric that the compiled engines search."""
        assert self.norm.kernel is not None
        return self.norm.kernel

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
    def exact_factors(self) -> list[Number]:
        from gmpy2 import mpq

        return [mpq(factor) for factor in self.factors.tolist()]

    @property
    def least_stretch(self) -> float:
        """A distance measured with `factors` is at least this times the Euclidean one."""
        return float(self.factors.min()) * self.norm.least_stretch(self.dim)

    def magnified(self, x: Floats) -> Floats:
        """`factors` times a power of two, so that tiny or huge data has squares in range."""
        sample = x[:: len(x) // 16 + 1]
        extent = float(np.abs(sample - sample[:1]).max(initial=0))
        if extent == 0 or 1e-100 < extent < 1e100 or self.weights:
            return self.factors
        return self.factors * 2.0 ** min(-math.frexp(extent)[1], 1000)

    def key_of(self, length: Number) -> Number:
        return length**self.norm.degree

    def key(self, a: Exact, b: Exact) -> Number:
        """The exact key of the distance between two points."""
        pairs = zip(a, b, self.exact_factors, strict=True)
        return self.norm.key([abs(s - t) * w for s, t, w in pairs])

    def length(self, key: Number) -> Number:
        """The distance that an exact key stands for, as an `mpfr`, which does not underflow."""
        context = rounding()
        return context.div(context.rootn(key, self.norm.degree), self.unit)

    def proportions(self, point: Point, others: Sequence[Point]) -> Floats:
        """The distances to other points up to a common factor, which keeps them in range."""
        exact = [self.length(self.key(Exact(point), Exact(other))) for other in others]
        unit = min(filter(None, exact), default=1)
        return np.array([min(float(rounding().div(length, unit)), 1e300) for length in exact])

    def lengths(self, a: Floats, b: Floats) -> Floats:
        """The distances between rows in floats, by NumPy."""
        with np.errstate(all="ignore"):
            gaps = np.abs(a - b) * (self.factors / self.unit)
            largest = gaps.max(axis=1)
            scaled = self.norm.key(list((gaps / largest[:, None]).T)) ** (1 / self.norm.degree)
            return np.asarray(
                np.where((largest > 0) & (largest < np.inf), largest * scaled, largest)
            )
