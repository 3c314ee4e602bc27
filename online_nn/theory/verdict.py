"""Whether a learner is consistent in a setting, and by which theorem.

`consistent` needs a theorem whose hypotheses are all declared. `inconsistent` needs a witness for
this very setting, or a proved floor. All else is `unknown`, whatever a run seems to show.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, Literal

from attrs import evolve, frozen

from online_nn import processes, targets
from online_nn.learners import KNN
from online_nn.processes import Domination
from online_nn.targets import Boundary
from online_nn.theory import citations
from online_nn.theory.hypotheses import HALF, Setting

Status = Literal["consistent", "inconsistent", "unknown"]


@frozen
class Verdict:
    status: Status
    theorem: str | None
    """The name of the result that decides it."""
    reason: str
    missing: tuple[str, ...] = ()
    """The assumptions that a proof of consistency would need, and that fail or are not declared."""

    def __str__(self) -> str:
        by = f", by {self.theorem}" if self.theorem else ""
        missing = f" Missing: {'; '.join(self.missing)}." if self.missing else ""
        return f"{self.status}{by}. {self.reason}{missing}"


def verdict(
    process: Any, target: Any, learner: Any = None, space: Any = None, *, strayed: bool = False
) -> Verdict:
    """The learner and the space default as in `simulate`. Recorded data has no process or target.

    `strayed` says that the process was seen to play outside the space.

    >>> from online_nn import Rational, Threshold
    >>> from online_nn.processes import Budgeted
    >>> verdict(Budgeted(), Threshold()).theorem
    'the negligible-boundary theorem (Dasgupta and So, Theorem 7)'
    >>> verdict(Budgeted(), Rational()).status
    'unknown'
    """
    if process is None or target is None:
        reason = "The theorems are about processes, and a recorded stream declares none."
        return Verdict("unknown", None, reason, ("a declared process and target",))
    s = Setting.of(process, target, learner, space, strayed)
    if found := _trivial(s) or _noiseless(s) or _stone(s):
        return found
    found = _witness(s) or _floor(s) or Verdict("unknown", None, _why_open(s))
    return evolve(found, missing=tuple(_missing(s)))


def withdrawn(found: Verdict) -> Verdict:
    """What is left of a verdict when its process gave up in some round."""
    if found.status != "inconsistent":
        return found
    reason = "The process was to show that the learner fails, but it gave up, and so shows nothing."
    return evolve(found, status="unknown", theorem=None, reason=reason)


def _yes(theorem: str, reason: str) -> Verdict:
    return Verdict("consistent", theorem, reason)


def _no(theorem: str, reason: str) -> Verdict:
    return Verdict("inconsistent", theorem, reason)


def _trivial(s: Setting) -> Verdict | None:
    """Both hold for any learner that only predicts labels which it has seen."""
    if not (s.knn or s.capped or s.nearest_neighbor_rule):
        return None
    if s.one_label and not s.noisy:
        return _yes(citations.CONSTANT, "The space has one label, and the learner says no other.")
    if s.pure_noise:
        return _yes("pure noise", "All labels are equally likely, so any guess has the Bayes risk.")
    return None


def _noiseless(s: Setting) -> Verdict | None:
    if s.noisy or s.regression or s.blind or s.on_the_edge:
        return None
    bounded = getattr(s.space, "totally_bounded", False)
    if s.capped and s.within(Domination.C1) and (s.vectors or bounded) and not s.ignored:
        return _yes(citations.CAPPED, "The capped rule learns every target under all of C1.")
    if not s.nearest_neighbor_rule:
        return None
    boundary = s.target.boundary
    if boundary == Boundary.SEPARATED and bounded and s.stays_inside:
        return _yes(
            citations.SEPARATED,
            "The classes are a positive distance apart in a totally bounded space, so 1-NN makes "
            "finitely many mistakes on any sequence in it.",
        )
    if boundary in (Boundary.SEPARATED, Boundary.NEGLIGIBLE) and s.within(Domination.ERGODIC):
        return _yes(
            citations.NEGLIGIBLE,
            f"The process is {_within(s, Domination.ERGODIC)}, and the target's boundary is "
            "negligible.",
        )
    if s.within(Domination.UNIFORM) and getattr(s.space, "upper_doubling", False):
        return _yes(
            citations.UNIVERSAL,
            f"The process is {_within(s, Domination.UNIFORM)}, and the space is upper doubling, so "
            "1-NN learns every measurable target.",
        )
    if s.iid and s.vectors:
        return _yes(
            citations.ANY_IID,
            "The points are i.i.d. in R^D, which is enough for any measurable target.",
        )
    return None


def _within(s: Setting, level: Domination) -> str:
    return str(level) if s.domination is level else f"{s.domination}, hence {level}"


def _bounded_labels(s: Setting) -> bool:
    return not s.regression or (
        type(s.target) in (targets.Linear, targets.Holder) and s.stays_inside
    )


def _stone(s: Setting) -> Verdict | None:
    rule = s.k_exponent is not None and s.full_memory and s.learner.weights == "uniform"
    if rule and s.iid and s.vectors and _bounded_labels(s) and not (s.blind or s.on_the_edge):
        return _yes(
            "Stone's theorem",
            "The points are i.i.d. in R^D, k → ∞ and k/n → 0, so the risk tends to the Bayes risk.",
        )
    return None


def _witness(s: Setting) -> Verdict | None:
    process, target, rule = type(s.process), type(s.target), s.nearest_neighbor_rule
    if process is processes.NoiseSorter and target is targets.Constant and s.line:
        # A block has about n^(3/4) rounds, of which the sorting takes about k/(2·noise).
        few = s.fixed_k or (s.k_exponent is not None and s.k_exponent < Fraction(3, 4))
        if few and s.full_memory and 0 < s.target.noise < HALF:
            return _no(
                "the noise sorter",
                "The process lines up flipped labels and then plays beside them, so nearly every "
                "vote is wrong. Under noise, ergodic domination is not enough.",
            )
    if s.noisy or s.regression:
        return None
    keeps_last_row = rule or s.capped or (s.fixed_k == 1 and not s.learner.reservoir)
    if process is processes.WorstCase and keeps_last_row and s.crossed:
        return _no(
            citations.TOUCHING,
            "Each point's neighbor is the point before, across the boundary: every round is a "
            "mistake.",
        )
    if process in (processes.Adversary, processes.Bursts) and rule and s.crossed and not s.flips:
        often = (
            "in nearly every round"
            if process is processes.Adversary
            else "in every round of bursts that are as long as all that came before"
        )
        return _no(
            citations.TOUCHING,
            f"The classes touch, so there is always a point that 1-NN gets wrong. The process "
            f"plays one {often}.",
        )
    if process is processes.Adversary and s.threshold_erm and s.crossed:
        return _no(
            "the adversary's bisection",
            "The learner's threshold is the least 1 so far, and there is always a lesser one.",
        )
    if process is processes.Blanchard and target is targets.Rational and rule and s.line:
        return _no(
            citations.ERGODIC_IS_NOT_ENOUGH,
            "Nearly every point is irrational with a rational neighbor, so the rate tends to 1. "
            "Ergodic domination alone is not enough.",
        )
    return None


def _floor(s: Setting) -> Verdict | None:
    """Boundedly many i.i.d. voters all mislead with a chance that does not vanish."""
    knn = s.knn
    if not (knn and s.iid and knn.keep == "all" and (knn.capacity or s.fixed_k)):
        return None
    if s.regression:
        misleading = s.noisy and type(s.target).reveal is targets.Linear.reveal
    elif type(s.target) is targets.Tsybakov:
        misleading = s.from_nu and s.cube
    else:
        misleading = s.flips is not None and 0 < s.flips < 1
    if misleading and s.fixed_k and not knn.capacity:
        return _no(
            "Cover and Hart's limit",
            f"With k fixed at {s.fixed_k:,}, the neighbors' noise never averages out, "
            "so the risk stays above the Bayes risk.",
        )
    if knn.capacity and (misleading or (s.from_nu and s.two_labels and not s.noisy)):
        return _no(
            "the floor of a bounded memory",
            f"A memory of {knn.capacity:,} i.i.d. rows misleads with a chance that does not fall "
            "as the rounds go by.",
        )
    return None


def _why_open(s: Setting) -> str:
    reason = "No theorem covers this setting."
    if s.noisy and not s.iid:
        return f"{reason} Cover and Hart's limit and Stone's theorem need i.i.d. points."
    if isinstance(s.process, processes.Points):
        return f"{reason} Consistency is about a limit, and a listed sequence ends."
    if s.iid and not s.noisy and (guarantee := getattr(s.learner, "guarantee", None)):
        return f"The theorems here are about nearest neighbors. {guarantee}"
    return reason


def _missing(s: Setting) -> Iterator[str]:
    """What stands between this setting and the theorem that comes closest to it."""
    if s.blind or (s.capped and s.ignored):
        yield f"a metric that tells points apart (coordinate {min(s.ignored) + 1} has weight 0)"
    if s.on_the_edge:
        yield "labels that rounding cannot change (the whole sphere lies on the ball's edge)"
    yield from _missing_of_learner(s)
    if s.capped or not (s.noisy or s.regression or s.k_exponent is not None):
        yield from _missing_without_noise(s)
        return
    if not s.iid:
        yield f"i.i.d. points ({_declared(s)}){_or_noiseless(s)}"
    if not s.vectors:
        yield "a space within R^D"
    if not _bounded_labels(s):
        yield "a regression function that is known to be bounded"


def _or_noiseless(s: Setting) -> str:
    """The other way to a theorem, where the process and the target leave it open."""
    if s.regression or any(_missing_without_noise(s)):
        return ""
    needs = ["noiseless labels"] * s.noisy + ["k = 1"] * (s.fixed_k != 1)
    return f", or {' and '.join(needs)}"


def _declared(s: Setting) -> str:
    if s.domination is None:
        name = getattr(s.process, "domination", None)
        if name is None:
            return "the process declares no `domination`"
        return f"its `domination`, {name!r:.40}, is none of: {', '.join(Domination)}"
    if s.strayed:
        return "the process played outside the space"
    other = s.iid and not s.within(Domination.ERGODIC)
    return f"the process is {s.domination}" + " from a law other than ν" * other


def _missing_of_learner(s: Setting) -> Iterator[str]:
    learner, statistical = s.learner, s.noisy or s.regression
    if type(learner) is not KNN:
        if statistical or not (s.capped or s.nearest_neighbor_rule):
            yield (
                "k-NN with a growing k"
                if statistical
                else "the nearest neighbor rule as the learner"
            )
        return
    if learner.task != s.target.task:
        yield f"a learner for {s.target.task}"
    if learner.capacity or learner.keep != "all":
        kept = (
            f"a {'window' if learner.window else 'reservoir'} of {learner.capacity:,} rows"
            if learner.capacity
            else "only mistakes"
        )
        yield f"full memory (the learner keeps {kept})"
    if learner.costs:
        yield "equal costs for all mistakes"
    if (k := learner.ks[0]) == "local" or (isinstance(k, int) and statistical):
        yield f"a schedule with k → ∞ and k/n → 0 (k is {k}){_or_noiseless(s)}"
    elif isinstance(k, int) and k > 1:
        yield f"k = 1 (k is {k:,})"
    elif k != 1 and learner.weights != "uniform":
        yield "uniform votes"


def _missing_without_noise(s: Setting) -> Iterator[str]:
    boundary, space = s.target.boundary, s.space
    bounded = getattr(space, "totally_bounded", False)
    if s.capped:
        if s.noisy or s.regression:
            yield "noiseless classes"
        if not s.within(Domination.C1):
            yield f"a process in C1 ({_declared(s)})"
        if not (s.vectors or bounded):
            yield "a space that is declared totally bounded"
        return
    if (s.iid and s.vectors) or (boundary == Boundary.SEPARATED and bounded and s.stays_inside):
        return
    if boundary in (Boundary.SEPARATED, Boundary.NEGLIGIBLE):
        if not s.within(Domination.ERGODIC):
            other = (
                "separated classes"
                if boundary == Boundary.NEGLIGIBLE
                else "points that stay in a totally bounded space"
            )
            yield f"an ergodically dominated process ({_declared(s)}), or {other}"
        return
    edge = (
        "the target declares no `boundary`"
        if boundary is None
        else "its measure is declared positive"
    )
    doubling = getattr(space, "upper_doubling", False)
    if not s.within(Domination.UNIFORM):
        both = "an ergodically dominated one with " * (not s.within(Domination.ERGODIC))
        where = " on an upper doubling space" * (not doubling)
        yield (
            f"a uniformly dominated process{where} ({_declared(s)}), "
            f"or {both}a negligible boundary ({edge})"
        )
    elif not doubling:
        yield f"a space that is declared upper doubling, or a negligible boundary ({edge})"
