"""The theorems that prove consistency, as data. Verdicts and "what is missing" read this table."""

from __future__ import annotations

from collections.abc import Callable

from attrs import frozen

from online_nn.core import citations
from online_nn.processes import Domination
from online_nn.processes.setting import Setting
from online_nn.targets import Boundary

Test = Callable[[Setting], bool]
Words = str | Callable[[Setting], str]


def worded(words: Words, setting: Setting) -> str:
    return words if isinstance(words, str) else words(setting)


@frozen(eq=False)
class Hypothesis:
    holds: Test
    wanted: Words
    """What a verdict lists where it fails."""
    stronger_than: tuple[Hypothesis, ...] = ()
    """A verdict does not suggest this where one of those would do."""


@frozen(eq=False)
class Theorem:
    name: str
    """With its source."""
    hypotheses: tuple[Hypothesis, ...]
    conclusion: Words
    suggested: Test = lambda s: not s.capped
    """Whether a verdict may list what the setting lacks for it."""

    def unmet(self, setting: Setting) -> list[Hypothesis]:
        return [hypothesis for hypothesis in self.hypotheses if not hypothesis.holds(setting)]


# The process.


def _declared(s: Setting) -> str:
    if s.process.domination is None:
        return "the process declares no `domination`"
    if s.domination is None:
        listed = ", ".join(Domination)
        return f"its `domination`, {s.process.domination!r:.40}, is none of: {listed}"
    if s.strayed:
        return "the process played outside the space"
    other_law = s.iid and not s.within(Domination.ERGODIC)
    return f"the process is {s.domination}" + (" from a law other than ν" if other_law else "")


_AIM = {
    Domination.SMOOTHED: "the process cannot aim precisely",
    Domination.UNIFORM: "in no round is the process likely to hit a small set",
    Domination.ERGODIC: "in the long run the process spends little time in any small set",
}
_VANISHES = "The mistake rate goes to 0"


def _independent(s: Setting) -> str:
    given = f" once the process has drawn {s.process.iid_given}" if s.process.iid_given else ""
    return f"the points are independent{given}"


def _poor_aim(s: Setting) -> str:
    if s.process.iid_given or s.domination not in _AIM:
        return _independent(s)
    return f"{_AIM[s.domination]} (it is {s.domination})"


IN_C1 = Hypothesis(lambda s: s.within(Domination.C1), lambda s: f"a process in C1 ({_declared(s)})")
ERGODIC = Hypothesis(
    lambda s: s.within(Domination.ERGODIC),
    lambda s: f"an ergodically dominated process ({_declared(s)})",
)
UNIFORM = Hypothesis(
    lambda s: s.within(Domination.UNIFORM),
    lambda s: f"a uniformly dominated process ({_declared(s)})",
    stronger_than=(ERGODIC,),
)
IID = Hypothesis(
    lambda s: s.iid_in_the_end,
    lambda s: f"i.i.d. points ({_declared(s)})",
    stronger_than=(UNIFORM, ERGODIC),
)
REPEATS = Hypothesis(lambda s: s.process.iid_but_for_repeats, "i.i.d. points with repeats")
CONFINED = Hypothesis(
    lambda s: s.space.totally_bounded and s.stays_inside,
    "points that stay in a totally bounded space",
)

# The space.

IN_RD = Hypothesis(lambda s: s.vectors, "a space within R^D")
DOUBLING = Hypothesis(lambda s: s.space.upper_doubling, "a space that is declared upper doubling")
SEPARABLE = Hypothesis(
    lambda s: s.vectors or s.space.totally_bounded, "a space that is declared totally bounded"
)


def _unweighted(s: Setting) -> str:
    if s.distorted:
        return "a norm as the metric (under this one, other points are close)"
    return f"a metric that tells points apart (coordinate {min(s.ignored) + 1} has weight 0)"


SEES_THE_TARGET = Hypothesis(lambda s: not s.blind, _unweighted)
SEES_ALL = Hypothesis(lambda s: not (s.ignored or s.distorted), _unweighted)

# The target.


def _boundary(s: Setting) -> str:
    if s.target.boundary is None:
        return "a negligible boundary (the target declares no `boundary`)"
    return "a negligible boundary (its measure is declared positive)"


NOISELESS = Hypothesis(lambda s: s.noiseless_classes, "noiseless labels")
NEGLIGIBLE = Hypothesis(
    lambda s: s.target.boundary in (Boundary.SEPARATED, Boundary.NEGLIGIBLE), _boundary
)
SEPARATED = Hypothesis(
    lambda s: s.target.boundary == Boundary.SEPARATED,
    "separated classes",
    stronger_than=(NEGLIGIBLE,),
)
OFF_THE_EDGE = Hypothesis(
    lambda s: not s.on_the_edge,
    "labels that rounding cannot change (the whole sphere lies on the ball's edge)",
)
BOUNDED = Hypothesis(
    lambda s: not s.regression or (s.target.smoothness() is not None and s.stays_inside),
    "a regression function that is known to be bounded",
)
NO_NOISE = Hypothesis(lambda s: not s.noisy, "noiseless labels")
CONTINUOUS = Hypothesis(
    lambda s: s.regression and s.target.smoothness() is not None and s.space.normed,
    "a regression function that is known to be uniformly continuous",
)
ONE_LABEL = Hypothesis(lambda s: s.one_label and not s.noisy, "one label")
PURE_NOISE = Hypothesis(lambda s: s.pure_noise, "pure noise")

# The learner. What is asked of a k-NN's parameters is not asked of any other learner.


def _is_knn(s: Setting) -> bool:
    return s.learner.rule == "k-NN"


def _plain_rule(s: Setting) -> str:
    if s.learner.rule == "auto":
        return "a k and a window that are set beforehand"
    return "the nearest neighbor rule as the learner"


NEAREST = Hypothesis(_is_knn, _plain_rule)
VOTES = Hypothesis(_is_knn, "k-NN with a growing k", stronger_than=(NEAREST,))
CAPPED = Hypothesis(lambda s: s.capped, "the capped rule")
CAP_OF_2 = Hypothesis(lambda s: s.learner.cap == 2, lambda s: f"a cap of 2 (it is {s.learner.cap})")
REPEATS_LABELS = Hypothesis(lambda s: s.knn or s.capped, "a learner that says what it has seen")


def _few_voters(s: Setting) -> str:
    if s.learner.memory_order is None:
        return f"a memory that is known to grow (the learner keeps {s.learner.memory})"
    held = "n" if s.learner.keeps != "latest" else "the window"
    return f"a k that is known to grow slower than {held} (k is {s.learner.k})"


FEW_VOTERS = Hypothesis(lambda s: s.few_voters or not _is_knn(s), _few_voters)
K_IS_1 = Hypothesis(
    lambda s: s.learner.k == 1 or not _is_knn(s), lambda s: f"k = 1 (k is {s.learner.k})"
)
K_GROWS = Hypothesis(
    lambda s: s.learner.k_exponent is not None or not _is_knn(s),
    lambda s: f"a schedule with k → ∞ and k/n → 0 (k is {s.learner.k})",
)
UNIFORM_VOTES = Hypothesis(lambda s: s.learner.uniform_votes, "uniform votes")
FULL_MEMORY = Hypothesis(
    lambda s: s.learner.keeps == "all",
    lambda s: f"full memory (the learner keeps {s.learner.memory})",
    stronger_than=(FEW_VOTERS,),
)
UNBIASED = Hypothesis(
    lambda s: s.learner.keeps != "mistakes", "a memory that does not go by the labels"
)
SETTLES = Hypothesis(
    lambda s: bool(s.fixed_k) and s.learner.keeps in ("all", "mistakes"), "a fixed k, and no window"
)

_PLAIN_KNN = (
    SEES_THE_TARGET,
    OFF_THE_EDGE,
    Hypothesis(
        lambda s: s.learner.task == s.target.task or not _is_knn(s),
        lambda s: f"a learner for {s.target.task}",
    ),
    Hypothesis(lambda s: s.learner.equal_costs, "equal costs for all mistakes"),
)
_BY_COVERS = (*_PLAIN_KNN, FEW_VOTERS, NEAREST, NOISELESS)
"""Once a mutually labeling set holds k rows, k-NN is right all over it."""
_ONE_NN = (*_PLAIN_KNN, FULL_MEMORY, NEAREST, NOISELESS, K_IS_1)


def _by_covers(s: Setting) -> str:
    if s.nearest_neighbor_rule:
        return ""
    each = "k mistakes" if s.fixed_k != 1 else "one mistake"
    again = " in each stretch as long as the window" if s.learner.keeps == "latest" else ""
    return f" A small ball away from the boundary costs at most {each}{again}."


def _for_classes(s: Setting) -> bool:
    return not (s.capped or s.regression)


THEOREMS = (
    Theorem(
        citations.CONSTANT,
        (REPEATS_LABELS, ONE_LABEL),
        "There are no mistakes: the space has one label, and the learner says no other.",
        suggested=lambda s: False,
    ),
    Theorem(
        "pure noise",
        (REPEATS_LABELS, PURE_NOISE),
        "No learner does better: all labels are equally likely, so one guess is as good as any.",
        suggested=lambda s: False,
    ),
    Theorem(
        citations.CAPPED,
        (CAPPED, CAP_OF_2, SEES_ALL, OFF_THE_EDGE, NOISELESS, IN_C1, SEPARABLE),
        f"{_VANISHES}: the capped rule learns every target, as long as the process spends ever "
        "less time in sets that shrink to nothing (it is in C1).",
        suggested=lambda s: s.capped,
    ),
    Theorem(
        citations.SEPARATED,
        (*_BY_COVERS, SETTLES, SEPARATED, CONFINED),
        lambda s: (
            "The mistakes come to an end, whatever is played: there is a gap between the classes, "
            f"and finitely many small balls cover the space.{_by_covers(s)}"
        ),
        suggested=lambda s: False,
    ),
    Theorem(
        citations.SEPARATED_IN_TURN,
        (*_BY_COVERS, SEPARATED, CONFINED),
        lambda s: (
            f"{_VANISHES}, whatever is played: there is a gap between the classes, and finitely "
            f"many small balls cover the space.{_by_covers(s)}"
        ),
        suggested=lambda s: _for_classes(s) and NEGLIGIBLE.holds(s),
    ),
    Theorem(
        citations.NEGLIGIBLE,
        (*_BY_COVERS, ERGODIC, NEGLIGIBLE),
        lambda s: f"{_VANISHES}: {_poor_aim(s)}, and the boundary has no volume.{_by_covers(s)}",
        suggested=_for_classes,
    ),
    Theorem(
        citations.UNIVERSAL,
        (*_ONE_NN, UNIFORM, DOUBLING),
        lambda s: (
            f"{_VANISHES}, however thick the boundary is: {_poor_aim(s)}, and the space has a "
            "finite dimension (it is upper doubling)."
        ),
        suggested=_for_classes,
    ),
    Theorem(
        citations.ANY_IID,
        (*_ONE_NN, IID, IN_RD),
        f"{_VANISHES}, however thick the boundary is: the points are independent vectors.",
        suggested=lambda s: _for_classes(s) and s.iid and s.vectors,
    ),
    Theorem(
        citations.ANY_IID,
        (*_ONE_NN, REPEATS, IN_RD),
        f"{_VANISHES}, however thick the boundary is: 1-NN is right on a point that it has seen, "
        "and the other points are independent vectors.",
        suggested=lambda s: False,
    ),
    Theorem(
        citations.CONTINUOUS,
        (*_PLAIN_KNN, FEW_VOTERS, NEAREST, NO_NOISE, CONTINUOUS, CONFINED),
        "The mean squared error goes to 0, whatever is played: the space fills up, so nearly every "
        "point has its neighbors close by, where the function is nearly the same.",
        suggested=lambda s: s.regression and not (s.noisy or s.capped),
    ),
    Theorem(
        "Stone's theorem",
        (*_PLAIN_KNN, FEW_VOTERS, UNBIASED, VOTES, K_GROWS, UNIFORM_VOTES, IID, IN_RD, BOUNDED),
        lambda s: (
            f"The error falls to the lowest that is possible (the Bayes risk): {_independent(s)}, "
            "and ever more of them vote, yet a vanishing share of those in memory."
        ),
        suggested=lambda s: not s.capped and (not s.noiseless_classes or s.k_exponent is not None),
    ),
)
