"""What a target provides, and label noise."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, StrEnum, auto
from fractions import Fraction
from typing import ClassVar

import numpy as np
from attrs import define, setters

from online_nn.core.description import drop_shipped_facts
from online_nn.core.errors import InputError
from online_nn.core.parameters import Parameters, parameter, within
from online_nn.core.points import Array, Block, Floats, Label, Point, as_labels
from online_nn.spaces import Cube, Space, VectorSpace

Crossing = tuple[tuple[Fraction, ...], tuple[Fraction, ...]]


class Boundary(StrEnum):
    """How the classes meet."""

    SEPARATED = "separated"
    """They are a positive distance apart."""
    NEGLIGIBLE = "negligible"
    """Almost every point has a positive margin."""
    POSITIVE = "positive"
    """The points of margin zero have positive measure."""


class Variety(Enum):
    """Which labels the points of a space have."""

    ONE = auto()
    TWO = auto()
    """Two labels or more have positive measure."""
    BY_ROUNDING = auto()
    """The whole space lies on the boundary, where rounding picks the labels."""


class Target(Parameters):
    """η. A subclass defines `label`; the rest is for speed, for noise and for verdicts."""

    noise: Fraction = parameter(
        0, within("[0, 1]"), "How often the learner is told a wrong label.", kw_only=True
    )

    boundary: ClassVar[Boundary | None] = None
    task = "classification"
    classes: ClassVar[tuple[Label, ...]] = (0, 1)
    meanings: ClassVar[Mapping[Label, str]] = {}
    """What a picture's key says of a label, where the picture cannot show it."""

    def __init_subclass__(cls) -> None:
        """A subclass that changes the labels must not inherit shortcuts to the old ones."""
        super().__init_subclass__()
        for changed, shortcut in (
            ("label", "labels"),
            ("label", "clearance"),
            ("level", "clearance"),
        ):
            if changed in vars(cls) and shortcut not in vars(cls):
                setattr(cls, shortcut, getattr(Target, shortcut))
        drop_shipped_facts(
            cls, Target, ("reads", "variety", "smoothness", "within", "boundary_dimension")
        )

    def label(self, x: Point) -> Label:
        """The label of one point, before noise."""
        raise NotImplementedError

    def labels(self, block: Block) -> Array:
        """The labels of many."""
        return as_labels([self.label(block.point(row)) for row in range(len(block))])

    @property
    def dim(self) -> int | None:
        """The dimension to use when none is given."""
        return None

    def space_for(self, space: Space) -> Space:
        """The part of the space where the target is defined. A wrong space is refused."""
        return space

    def within(self, space: Space) -> Target:
        """The target as it is in this space."""
        return self

    def boundary_dimension(self, dim: int) -> float | None:
        """The b for which of order r^-b balls of radius r cover its boundary, if that is known."""
        return None

    def crossing(self, dim: int) -> Crossing | None:
        """A boundary point b and a v such that b + t·v, for 0 < |t| ≤ 1, is labeled by t's sign."""
        return None

    def clearance(self, x: Floats) -> Floats | None:
        """Lower bounds on the Euclidean margins of these points, if they are known."""
        return None

    def reads(self, axis: int) -> bool:
        """Whether a label may depend on this coordinate."""
        return True

    def variety(self, space: Space) -> Variety | None:
        return None

    def smoothness(self) -> Fraction | None:
        """The Hölder exponent of a regression function, if it is known to have one."""
        return None

    @property
    def flips(self) -> Fraction | None:
        """The chance of a flip, if that is all the noise that there is."""
        return self.noise if type(self).reveal is Target.reveal else None

    @property
    def noisy(self) -> bool:
        return self.noise > 0

    def reveal(self, block: Block, truth: Array, u: Floats) -> Array:
        """The labels that the learner sees, given a uniform draw for each row."""
        classes, noise = as_labels(self.classes), float(self.noise)
        matches = truth[:, None] == classes
        if not matches.any(axis=1).all():
            raise InputError(
                f"Noise flips a label to another of the target's classes, {self.classes}, but the "
                f"target gave {truth[~matches.any(axis=1)].tolist()[0]!r}. List its `classes`."
            )
        shift = np.where(u < noise, 1 + u / noise * (len(classes) - 1), 0).astype(np.intp)
        return classes[(matches.argmax(axis=1) + shift) % len(classes)]  # type: ignore[no-any-return]

    def reveal_one(self, point: Point, truth: Label, u: float, space: Space) -> Label:
        """`reveal` for one point. Most labels are not flipped, and need no arrays."""
        if self.flips is not None and u >= float(self.noise) and truth in self.classes:
            return self.classes[self.classes.index(truth)]
        block = Block.of([point]) if space.coordinates else Block(np.fromiter([point], object, 1))
        return self.reveal(block, as_labels([truth]), np.array([u])).item(0)

    def excess(self, block: Block, truth: Array, prediction: Array) -> Floats:
        """How much likelier each prediction is to be wrong than the Bayes rule's."""
        stay, stray = float(1 - self.noise), float(self.noise / (len(self.classes) - 1))
        return max(stay, stray) - np.where(prediction == truth, stay, stray)


# Not frozen, and with `noise` on the class, for a subclass that has an `__init__` of its own.
define(Target, slots=False, eq=False, on_setattr=setters.NO_OP)
Target.noise = Fraction(0)


def coordinates(
    target: Target, space: Space, least: int = 1, exactly: int | None = None
) -> VectorSpace:
    """The space, if it has the coordinates that the target needs."""
    name = type(target).__name__
    if not isinstance(space, VectorSpace):
        raise InputError(
            f"The target {name} needs coordinates, and {type(space).__name__} has none."
        )
    if space.dim < least or (exactly and space.dim != exactly):
        need = exactly or f"at least {least}"
        raise InputError(f"The target {name} has {need} dimensions, but the space has {space.dim}.")
    return space


def first_axis_only(target: Target, axis: int) -> bool:
    """A `reads`."""
    return axis == 0


def a_surface(target: Target, dim: int) -> float:
    """A `boundary_dimension`."""
    return dim - 1


def two_on_a_cube(target: Target, space: Space) -> Variety | None:
    """A `variety`."""
    return Variety.TWO if type(space) is Cube else None
