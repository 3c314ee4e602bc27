"""What theorems and witnesses read off a process, a target, a learner and a space.

A declaration is inherited, but a fact about one construction is not: a subclass may play or label
otherwise, so those facts ask for the very type.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from inspect import signature
from typing import ClassVar, Protocol

from attrs import frozen

from online_nn.core.errors import InputError
from online_nn.core.facts import LearnerFacts, Prediction, Verdict
from online_nn.spaces import Cube, Space, VectorSpace
from online_nn.targets import Conditional, Target, Threshold, Tsybakov
from online_nn.targets.base import Variety

HALF = Fraction(1, 2)
Rate = Callable[[float], float]
_TINY = 1e-300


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


class Declarations(Protocol):
    """The part of a `Process` that theory reads."""

    domination: ClassVar[Domination | None]
    iid_given: ClassVar[str | None]
    iid_but_for_repeats: ClassVar[bool]

    @property
    def steps(self) -> int | None: ...

    @property
    def from_nu(self) -> bool | None: ...

    def rate(self, delta: float, dim: int = 1) -> float | None: ...

    def slack(self, steps: int) -> float | None: ...

    def may_leave(self, space: Space) -> bool: ...

    def witness(self, setting: Setting) -> Verdict | None: ...

    def closed_forms(self, setting: Setting, steps: int) -> Iterable[Prediction]: ...


def declared_rate(process: Declarations, space: Space) -> Rate | None:
    """ε, if the process declares it. To be i.i.d. from ν is to declare ε(δ) = δ."""
    rate, dim = process.rate, space.coordinates or 1
    if callable(rate):
        try:
            signature(rate).bind(0.5, dim)
        except TypeError:
            raise InputError("A process's rate must take (delta, dim).") from None
        if rate(0.5, dim) is not None:
            return lambda delta: rate(delta, dim)  # type: ignore[return-value]
    iid = process.domination == Domination.IID
    return (lambda delta: delta) if iid and process.from_nu is not False else None


@frozen(slots=False)
class Setting:
    process: Declarations
    target: Target
    learner: LearnerFacts
    space: Space
    strayed: bool = False
    """Whether the process was seen to play outside the space."""

    # The process.

    @cached_property
    def domination(self) -> Domination | None:
        return next((level for level in Domination if level == self.process.domination), None)

    def within(self, level: Domination) -> bool:
        """Whether the process lies in this class, with respect to the space's ν."""
        if self.domination is None:
            return False
        if self.process.iid_given and level is not Domination.IID:
            return True  # What holds almost surely for each such draw holds almost surely.
        # Of the classes, C1 is the first whose definition does not mention ν.
        other_law = self.domination is Domination.IID and self.process.from_nu is False
        off_nu = self.strayed or other_law
        return self.domination.within(level) and (not off_nu or Domination.C1.within(level))

    @property
    def rate(self) -> Rate | None:
        return declared_rate(self.process, self.space)

    @property
    def iid(self) -> bool:
        """Whether the points are independent draws from one law, whichever it is."""
        return self.domination is Domination.IID or self.from_nu

    @property
    def iid_in_the_end(self) -> bool:
        """Whether they are, at least given something that is drawn once."""
        return self.iid or bool(self.process.iid_given)

    @property
    def sigma(self) -> float | None:
        """For a smoothed process, from its rate."""
        if not (self.within(Domination.SMOOTHED) and (rate := self.rate) and 0 < rate(_TINY) < 1):
            return None
        return float(f"{_TINY / rate(_TINY):.12g}")

    @property
    def from_nu(self) -> bool:
        return self.domination is not None and bool(self.process.from_nu)

    @property
    def stays_inside(self) -> bool:
        return not (self.strayed or self.process.may_leave(self.space))

    def witness(self) -> Verdict | None:
        found = self.process.witness(self)
        if not isinstance(found, Verdict | None):
            raise InputError(f"witness must give an online_nn.Verdict or None, not {found!r:.60}.")
        return found

    def closed_forms(self, steps: int) -> list[Prediction]:
        given = self.process.closed_forms(self, steps) or ()
        found = list(given) if isinstance(given, Iterable) else [given]
        if not all(isinstance(known, Prediction) for known in found):
            raise InputError(
                f"closed_forms must give online_nn.Prediction objects, not {found!r:.60}."
            )
        return found

    # The space.

    @property
    def cube(self) -> bool:
        return type(self.space) is Cube and self.space.normed

    @property
    def whole_cube(self) -> bool:
        return isinstance(self.space, Cube) and self.cube and not self.space.gap

    @property
    def line(self) -> bool:
        return self.whole_cube and self.space.coordinates == 1

    @property
    def vectors(self) -> bool:
        return bool(self.space.coordinates)

    @property
    def distorted(self) -> bool:
        """Whether the metric, as cosine and hamming do, has other neighborhoods than R^d."""
        return isinstance(self.space, VectorSpace) and not self.space.keeps_neighborhoods

    @cached_property
    def ignored(self) -> set[int]:
        """The axes of weight 0, along which distinct points are at distance 0."""
        weights = self.space.weights if isinstance(self.space, VectorSpace) else None
        return {axis for axis, weight in enumerate(weights or ()) if not weight}

    @property
    def blind(self) -> bool:
        """Whether the target may read such an axis. If not, the theorems hold on the others."""
        return self.distorted or any(map(self.target.reads, self.ignored))

    # The target.

    @property
    def regression(self) -> bool:
        return self.target.task == "regression"

    @property
    def noisy(self) -> bool:
        """Flipping every one of two labels only renames them."""
        target = self.target
        return bool(target.noisy) and not (target.flips == 1 and len(target.classes) == 2)

    @property
    def noiseless_classes(self) -> bool:
        return not (self.noisy or self.regression)

    @property
    def pure_noise(self) -> bool:
        """Whether every label is equally likely at every point."""
        target, count = self.target, len(self.target.classes)
        known = target.flips is not None or type(target) in (Tsybakov, Conditional)
        return known and self.noisy and target.noise == Fraction(count - 1, count)

    @cached_property
    def variety(self) -> Variety | None:
        return self.target.variety(self.space)

    @property
    def one_label(self) -> bool:
        """Whether all points that can be played have the same label."""
        reads = any(map(self.target.reads, range(self.space.coordinates or 1)))
        return self.variety is Variety.ONE and (self.stays_inside or not reads)

    @property
    def two_labels(self) -> bool:
        return self.variety is Variety.TWO

    @property
    def on_the_edge(self) -> bool:
        return self.variety is Variety.BY_ROUNDING

    @property
    def crossed(self) -> bool:
        """Whether the target offers a boundary point to close in on, and the metric sees it."""
        if not self.whole_cube or self.blind:
            return False
        return bool(self.target.crossing(self.space.coordinates))

    @property
    def threshold(self) -> Fraction | None:
        """Where the line is cut, if the target is a noiseless threshold inside it."""
        plain = self.line and self.two_labels and not self.noisy
        return self.target.c if plain and type(self.target) is Threshold else None

    # The learner.

    @property
    def nearest_neighbor_rule(self) -> bool:
        return self.learner.nearest_neighbor_rule

    @property
    def capped(self) -> bool:
        return self.learner.rule == "capped"

    @property
    def threshold_erm(self) -> bool:
        """Whether it fits thresholds, one of which gives every label."""
        fits = self.learner.rule == "threshold ERM" and type(self.target) is Threshold
        return fits and not self.target.flips

    @property
    def knn(self) -> bool:
        """Whether it is k-NN for the target's task, and counts all mistakes alike."""
        learner = self.learner
        return learner.rule == "k-NN" and learner.task == self.target.task and learner.equal_costs

    @property
    def full_memory(self) -> bool:
        return self.knn and self.learner.keeps == "all"

    @property
    def fixed_k(self) -> int | None:
        return self.learner.k if self.knn and isinstance(self.learner.k, int) else None

    @property
    def few_voters(self) -> bool:
        """Whether k is negligible beside the rounds for which a row is held."""
        k, held = self.learner.k_order, self.learner.memory_order
        return k is not None and held is not None and k < held

    @property
    def k_exponent(self) -> Fraction | None:
        return self.learner.k_exponent if self.knn else None
