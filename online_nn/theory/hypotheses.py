"""The hypotheses of the theorems, read off what a process, target, learner and space declare.

A declaration is inherited, but a fact about one construction is not: a subclass may play or label
otherwise, so those facts ask for the very type.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from inspect import signature
from typing import Any

from attrs import frozen

from online_nn import processes, targets
from online_nn.errors import InputError
from online_nn.learners import KNN, Capped, ThresholdERM
from online_nn.learners.schedule import LOCAL
from online_nn.parameters import number
from online_nn.processes import IID, Domination, Points, Smoothed, UniformlyDominated
from online_nn.runs import as_target, default_dim
from online_nn.spaces import Cube, Space, Sphere, VectorSpace
from online_nn.trace import Trace

HALF = Fraction(1, 2)
Rate = Callable[[float], float]
Box = list[tuple[Fraction, Fraction]]
_ON_FIRST_AXIS = (
    targets.Threshold,
    targets.Tsybakov,
    targets.Separated,
    targets.Stripes,
    targets.FatCantor,
    targets.Linear,
    targets.Holder,
)


def declared_rate(process: Any, space: Space) -> Rate | None:
    """ε, if the process declares it. To be i.i.d. from ν is to declare ε(δ) = δ."""
    rate, dim = getattr(process, "rate", None), getattr(space, "dim", 1)
    if callable(rate):
        try:
            signature(rate).bind(0.5, dim)
        except TypeError:
            raise InputError(f"{type(process).__name__}.rate must take (delta, dim).") from None
        if rate(0.5, dim) is not None:
            return lambda delta: rate(delta, dim)
    iid = getattr(process, "domination", None) == Domination.IID
    return (lambda delta: delta) if iid and getattr(process, "from_nu", True) else None


def strayed(trace: Trace) -> bool:
    """Whether a process left the unit cube. The shipped ones declare when they may."""
    if trace.process is None or type(trace.process) in processes.KINDS.values():
        return False
    inside = not isinstance(trace.space, Cube | Sphere) or not len(trace)
    return not (inside or 0 <= trace.points.min() <= trace.points.max() <= 1)


@frozen(slots=False)
class Setting:
    """A process, a target, a learner and a space, with a property for each hypothesis."""

    process: Any
    target: Any
    learner: Any
    space: Any
    strayed: bool = False
    """Whether the process was seen to play outside the space."""

    @classmethod
    def of(
        cls, process: Any, target: Any, learner: Any, space: Any, strayed: bool = False
    ) -> Setting:
        """With the defaults of `simulate`."""
        target = as_target(target)
        space = target.space_for(Cube(default_dim(process, target)) if space is None else space)
        learner = KNN(task=target.task) if learner is None else learner
        return cls(process, target, learner, space, strayed)

    @classmethod
    def behind(cls, trace: Trace) -> Setting:
        return cls(trace.process, trace.target, trace.learner, trace.space, strayed(trace))

    # The process.

    @cached_property
    def domination(self) -> Domination | None:
        declared = getattr(self.process, "domination", None)
        return next((level for level in Domination if level == declared), None)

    def within(self, level: Domination) -> bool:
        """Whether the process lies in this class, with respect to the space's ν."""
        if self.domination is None:
            return False
        # Of the classes, C1 is the first whose definition does not mention ν.
        other_law = self.domination is Domination.IID and not getattr(self.process, "from_nu", True)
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
    def from_nu(self) -> bool:
        """Whether they are independent draws from ν. An adversary with one try makes just those."""
        process = self.process
        if type(process) is Smoothed:
            return process.sigma == 1
        if type(process) is UniformlyDominated:
            return process.alpha == 1
        return self.domination is Domination.IID and bool(getattr(process, "from_nu", False))

    @property
    def stays_inside(self) -> bool:
        process = self.process
        if isinstance(process, Points):
            return all(0 <= c <= 1 for point in process.points for c in point) and self.cube
        return not (
            self.strayed or (isinstance(process, IID) and (process.marginal or process.centers))
        )

    # The space.

    @property
    def cube(self) -> bool:
        return type(self.space) is Cube

    @property
    def whole_cube(self) -> bool:
        return self.cube and not self.space.gap

    @property
    def line(self) -> bool:
        return self.whole_cube and self.space.dim == 1

    @property
    def vectors(self) -> bool:
        return isinstance(self.space, VectorSpace)

    @cached_property
    def ignored(self) -> set[int]:
        """The axes of weight 0, along which distinct points are at distance 0."""
        weighted = self.vectors and self.space.weights
        return {i for i, w in enumerate(self.space.rho.factors) if not w} if weighted else set()

    @property
    def blind(self) -> bool:
        """Whether the target may read such an axis. If not, the theorems hold on the others."""
        target, kind = self.target, type(self.target)
        if not self.ignored or kind is targets.Constant:
            return False
        if kind is targets.Halfspace and target.normal:
            return any(target.normal[i] for i in self.ignored)
        read = 1 if kind in _ON_FIRST_AXIS else 2 if kind is targets.Wave else math.inf
        return min(self.ignored) < read

    # The target.

    @property
    def regression(self) -> bool:
        return bool(self.target.task == "regression")

    @property
    def flips(self) -> Fraction | None:
        """The chance of a flip, if that is all the noise that there is."""
        plain = type(self.target).reveal is targets.Target.reveal
        return getattr(self.target, "noise", Fraction(0)) if plain else None

    @property
    def noisy(self) -> bool:
        """Flipping every one of two labels only renames them."""
        return bool(self.target.noisy) and not (self.flips == 1 and len(self.target.classes) == 2)

    @property
    def pure_noise(self) -> bool:
        """Whether every label is equally likely at every point."""
        count = len(self.target.classes)
        known = self.flips is not None or type(self.target) in (
            targets.Tsybakov,
            targets.Conditional,
        )
        return known and self.noisy and self.target.noise == Fraction(count - 1, count)

    @cached_property
    def _levels(self) -> tuple[Fraction, Fraction] | None:
        """The least and the greatest value of the target's formula on the space."""
        target, kind = self.target, type(self.target)
        if kind is targets.Threshold and (self.cube or type(self.space) is Sphere):
            return -target.c, 1 - target.c
        if not self.cube or kind not in (targets.Halfspace, targets.Ball):
            return None
        edge, rest = (1 - self.space.gap) / 2, [(Fraction(0), Fraction(1))] * (self.space.dim - 1)
        halves = [(Fraction(0), edge), *rest], [(1 - edge, Fraction(1)), *rest]
        ends = [level for half in halves for level in _extremes(target, half)]
        return min(ends), max(ends)

    @property
    def one_label(self) -> bool:
        """Whether all points that can be played have the same label."""
        if type(self.target) is targets.Constant:
            return True
        if not self._levels:
            return False
        low, high = self._levels
        return (low >= 0 or high < 0) and self.stays_inside

    @property
    def two_labels(self) -> bool:
        """Whether two labels are known to have positive measure."""
        kind = type(self.target)
        if self._levels:
            return self._levels[0] < 0 < self._levels[1]
        if kind is targets.Branch:
            return bool(0 < self.target.c < 1)
        return self.cube and kind in (
            targets.Wave,
            targets.Separated,
            targets.Stripes,
            targets.FatCantor,
        )

    @property
    def crossed(self) -> bool:
        """Whether the target offers a boundary point to close in on, and the metric sees it."""
        return self.whole_cube and not self.blind and bool(self.target.crossing(self.space.dim))

    @property
    def on_the_edge(self) -> bool:
        """Whether the space is the very edge of the target, where rounding picks the labels."""
        target = self.target
        if type(self.space) is not Sphere or type(target) is not targets.Ball:
            return False
        return target.radius == HALF and set(target.center or [HALF]) == {HALF}

    # The learner.

    @property
    def nearest_neighbor_rule(self) -> bool:
        return bool(getattr(self.learner, "is_nearest_neighbor_rule", False))

    @property
    def capped(self) -> bool:
        return type(self.learner) is Capped

    @property
    def threshold_erm(self) -> bool:
        """Whether it fits thresholds, one of which gives every label."""
        fits = type(self.learner) is ThresholdERM and self.learner.classes == (0, 1)
        return fits and type(self.target) is targets.Threshold and not self.flips

    @property
    def knn(self) -> KNN | None:
        """The learner, if it is k-NN for the target's task and counts all mistakes alike."""
        learner = self.learner
        fits = type(learner) is KNN and learner.task == self.target.task and not learner.costs
        return learner if fits else None

    @property
    def full_memory(self) -> bool:
        return self.knn is not None and not self.knn.capacity and self.knn.keep == "all"

    @property
    def fixed_k(self) -> int | None:
        return self.knn.ks[0] if self.knn and isinstance(self.knn.ks[0], int) else None

    @property
    def k_exponent(self) -> Fraction | None:
        """The a of a schedule k = n^a, and 0 for k = ln n. Either way k → ∞ and k/n → 0."""
        if not self.knn or isinstance(k := self.knn.ks[0], int) or k == LOCAL:
            return None
        return number({"log": 0, "sqrt": HALF}.get(k, k[2:].strip("()")))


def _extremes(target: Any, box: Box) -> list[Fraction]:
    """The least and the greatest level of a halfspace or a ball on a box."""
    vector, constant = target.constants(len(box))
    sides = list(zip(vector, box, strict=True))
    if type(target) is targets.Halfspace:
        return [sum(end(w * a, w * b) for w, (a, b) in sides) - constant for end in (min, max)]
    farthest = sum(max(c - a, b - c) ** 2 for c, (a, b) in sides)
    nearest = sum(max(a - c, c - b, 0) ** 2 for c, (a, b) in sides)
    return [constant - farthest, constant - nearest]
