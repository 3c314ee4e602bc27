"""What a process provides, and what it may declare."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from online_nn.core.description import drop_shipped_facts, is_shipped
from online_nn.core.errors import InputError
from online_nn.core.facts import Prediction, Verdict
from online_nn.core.parameters import Parameters
from online_nn.core.points import Point
from online_nn.processes.past import Past
from online_nn.processes.setting import Domination, Setting
from online_nn.spaces import Cube, Space

Rng = np.random.Generator
Move: TypeAlias = Point
"""A point, an array of points, a `Block` or a `Tape`."""
AnyProcess: TypeAlias = Any
"""As a user gives it: a `Process`, any object with `draw`, or a function in its place."""
_OF_THE_CONSTRUCTION = ("witness", "closed_forms", "lookback", "iid_given", "iid_but_for_repeats")


class Process(Parameters):
    """Only `draw` is needed. The defaults of all else claim nothing."""

    domination: ClassVar[Domination | None] = None
    lookback: ClassVar[int | None] = None
    """How many of the latest rows it reads from the past. None for any."""
    iid_given: ClassVar[str | None] = None
    """What it draws once, given which its points are i.i.d. with a bounded density."""
    iid_but_for_repeats: ClassVar[bool] = False
    """Whether its points are i.i.d. once the repeats are struck out."""

    if TYPE_CHECKING:  # A subclass gives each as a property or as a plain value.

        @property
        def dim(self) -> int | None:
            """The dimension to use when none is given."""

        @property
        def steps(self) -> int | None:
            """The most rounds that it can play."""

        @property
        def from_nu(self) -> bool | None:
            """Whether the points are independent draws from the space's own ν."""

    else:
        dim = steps = from_nu = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not is_shipped(cls):
            drop_shipped_facts(cls, Process, _OF_THE_CONSTRUCTION)

    def draw(self, past: Past, rng: Rng, limit: int) -> Move:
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

    def may_leave(self, space: Space) -> bool:
        """Whether it may play outside this space."""
        return False

    def witness(self, setting: Setting) -> Verdict | None:
        """What this process proves about the setting. It is asked where no theorem applies."""
        return None

    def closed_forms(self, setting: Setting, steps: int) -> Iterable[Prediction]:
        """What a run of this many rounds should measure."""
        return ()


class _Adapted(Process):
    def __init__(self, given: AnyProcess) -> None:
        declared = (name for name in vars(Process) if name[0] != "_" and hasattr(given, name))
        vars(self).update({name: getattr(given, name) for name in declared})
        vars(self).setdefault("draw", given)


def as_process(given: AnyProcess) -> Process:
    """With the defaults for all that it does not declare."""
    return given if isinstance(given, Process) else _Adapted(given)


def cube(process: Process, past: Past, line: bool = False) -> Cube:
    """The space, for a process that only makes sense on a cube, or on the whole line."""
    space = past.space
    if not isinstance(space, Cube) or (line and (space.dim > 1 or space.gap)):
        where = "the whole unit interval (dim = 1, no gap)" if line else "a cube"
        raise InputError(f"The process {type(process).__name__} plays on {where}.")
    return space
