"""The metrics of R^d: a norm, and a weight for each coordinate."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from online_nn.points import Floats, Point, rounding

NORMS = ("euclidean", "manhattan", "chebyshev")
EUCLIDEAN, MANHATTAN, CHEBYSHEV = range(3)


@frozen(slots=False)
class Metric:
    """ρ(a, b) = ‖(wᵢ·(aᵢ - bᵢ))ᵢ‖. Searches rank by a *key*: ρ² if Euclidean, else ρ."""

    dim: int
    name: str = "euclidean"
    weights: tuple[Fraction, ...] | None = None

    @property
    def norm(self) -> int:
        return NORMS.index(self.name)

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
    def exact_factors(self) -> list[Any]:
        from gmpy2 import mpq

        return [mpq(factor) for factor in self.factors.tolist()]

    @property
    def least_stretch(self) -> float:
        """A distance measured with `factors` is at least this times the Euclidean one."""
        return float(self.factors.min()) / (math.sqrt(self.dim) if self.name == "chebyshev" else 1)

    def magnified(self, x: Floats) -> Floats:
        """`factors` times a power of two, so that tiny or huge data has squares in range."""
        sample = x[:: len(x) // 16 + 1]
        extent = float(np.abs(sample - sample[:1]).max(initial=0))
        if extent == 0 or 1e-100 < extent < 1e100 or self.weights:
            return self.factors
        return self.factors * 2.0 ** min(-math.frexp(extent)[1], 1000)

    def key_of(self, length: Any) -> Any:
        return length * length if self.name == "euclidean" else length

    def key(self, a: Point, b: Point) -> Any:
        """The exact key of two `Exact` points."""
        gaps = [
            self.key_of(abs(s - t) * w) for s, t, w in zip(a, b, self.exact_factors, strict=True)
        ]
        return max(gaps) if self.name == "chebyshev" else sum(gaps[1:], gaps[0])

    def length(self, key: Any) -> Any:
        """The distance that an exact key stands for, as an `mpfr`, which does not underflow."""
        context = rounding()
        scaled = context.sqrt(key) if self.name == "euclidean" else context.mul(key, 1.0)
        return context.div(scaled, self.unit)
