"""What a process provides, and what it may declare."""

from __future__ import annotations

from enum import StrEnum
from typing import Any, ClassVar

import numpy as np

from online_nn.errors import InputError
from online_nn.parameters import Parameters
from online_nn.past import Past
from online_nn.spaces import Cube

Rng = np.random.Generator


class Domination(StrEnum):
    """The classes of the hierarchy. Each lies within the next."""

    IID = "i.i.d."
    SMOOTHED = "smoothed"
    UNIFORM = "uniformly dominated"
    ERGODIC = "ergodically dominated"
    C1 = "C1"
    ARBITRARY = "arbitrary"

    def within(self, other: Domination) -> bool:
        order = list(Domination)
        return order.index(self) <= order.index(other)


class Process(Parameters):
    """Only `draw` is needed, and a plain function with its arguments will do."""

    domination: ClassVar[Domination | None] = None

    def draw(self, past: Past, rng: Rng, limit: int) -> Any:
        """The next point, or a `Block` or `Tape` of at most `limit` rounds."""
        raise NotImplementedError

    def rate(self, delta: float, dim: int = 1) -> float | None:
        """ε(δ), which bounds the chance or the long-run share of a set of measure δ under ν."""
        return None

    def slack(self, steps: int) -> float | None:
        """By how much the mean share of a set over this many rounds may exceed ε(δ), if known."""
        return None

    def deep_rounds(self, steps: int) -> int:
        """How many of the rounds need digits in proportion to their number."""
        return 0


def cube(process: Process, past: Past, line: bool = False) -> Cube:
    """The space, for a process that only makes sense on a cube, or on the whole line."""
    space = past.space
    if not isinstance(space, Cube) or (line and (space.dim > 1 or space.gap)):
        where = "the whole unit interval (dim = 1, no gap)" if line else "a cube"
        raise InputError(f"The process {type(process).__name__} plays on {where}.")
    return space
