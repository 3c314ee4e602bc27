"""Whether a learner is consistent in a setting, and by which theorem.

`consistent` needs a theorem whose hypotheses are all declared. `inconsistent` needs a witness for
this very setting, or a proved floor. All else is `unknown`, whatever a run seems to show.
"""

from __future__ import annotations

import re

from attrs import evolve

from online_nn.core.facts import Verdict
from online_nn.learners.base import AnyLearner
from online_nn.processes.base import AnyProcess
from online_nn.processes.setting import Setting
from online_nn.simulation.parts import resolve
from online_nn.spaces import Space
from online_nn.targets import AnyTarget, Linear, Tsybakov
from online_nn.theory.asking import asking_verdict
from online_nn.theory.theorems import K_IS_1, NOISELESS, THEOREMS, Hypothesis, worded

__all__ = ["Verdict", "verdict", "verdict_on", "withdrawn"]


def verdict(
    process: AnyProcess,
    target: AnyTarget,
    learner: AnyLearner = None,
    space: Space | None = None,
    *,
    strayed: bool = False,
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
    return verdict_on(resolve(process, target, learner, space).setting(strayed))


def verdict_on(s: Setting) -> Verdict:
    if s.learner.rule == "asking":
        return asking_verdict(s)
    for theorem in THEOREMS:
        if not theorem.unmet(s):
            return Verdict("consistent", theorem.name, worded(theorem.conclusion, s))
    found = s.witness() or _floor(s) or Verdict("unknown", None, _why_open(s))
    return found if found.status == "consistent" else evolve(found, missing=_missing(s))


def withdrawn(found: Verdict) -> Verdict:
    """What is left of a verdict when its process gave up in some round."""
    if found.status != "inconsistent":
        return found
    reason = "The process was to show that the learner fails, but it gave up, and so shows nothing."
    return evolve(found, status="unknown", theorem=None, reason=reason)


def _missing(s: Setting) -> tuple[str, ...]:
    """What all the closest theorems lack; then what each lacks besides, as alternatives."""
    lacks = [theorem.unmet(s) for theorem in THEOREMS if theorem.suggested(s)]
    closest: list[list[Hypothesis]] = []
    for unmet in sorted(lacks, key=lambda unmet: (len(unmet), NOISELESS in unmet)):
        if len(unmet) > min(map(len, lacks)) + 1:
            break
        implied = {weaker for h in unmet for weaker in (h, *h.stronger_than)}
        if not any(set(easier) <= implied for easier in closest):
            closest.append(unmet)
    shared = [h for h in closest[0] if all(h in unmet for unmet in closest)]
    ways = [[worded(h.wanted, s) for h in unmet if h not in shared] for unmet in closest]
    either = _each_remark_once(", or ".join(" and ".join(way) for way in ways))
    return (*(worded(h.wanted, s) for h in shared), *filter(None, [either]))


def _each_remark_once(text: str) -> str:
    """Without the repeats of a remark in parentheses."""
    for remark in set(re.findall(r" \([^()]*\)", text)):
        head, _, tail = text.partition(remark)
        text = head + remark + tail.replace(remark, "")
    return text


def _floor(s: Setting) -> Verdict | None:
    """Boundedly many i.i.d. voters all mislead with a chance that does not vanish."""
    target, capacity = s.target, s.learner.capacity
    if not (s.knn and s.iid_in_the_end):
        return None
    if s.regression:
        misleading = s.noisy and type(target).reveal is Linear.reveal
    elif type(target) is Tsybakov:
        misleading = s.from_nu and s.cube
    else:
        misleading = target.flips is not None and 0 < target.flips < 1
    if misleading and s.fixed_k and s.learner.keeps in ("all", "latest") and not capacity:
        return Verdict(
            "inconsistent",
            "Cover and Hart's limit",
            "The error stays above the lowest that is possible (the Bayes risk): with k fixed at "
            f"{s.fixed_k:,}, the neighbors' noise never averages out in full.",
        )
    sampled = capacity and s.learner.keeps in ("latest", "sample")
    if sampled and (misleading or (s.from_nu and s.two_labels and not s.noisy)):
        return Verdict(
            "inconsistent",
            "the floor of a bounded memory",
            f"The error stays above the lowest that is possible: a memory of size {capacity:,} "
            "misleads as often late in the run as early.",
        )
    return None


def _why_open(s: Setting) -> str:
    reason = "No theorem here covers this setting."
    if s.learner.rule == "auto":
        return "No theorem here covers a k or a window that is chosen from past mistakes."
    if s.learner.guarantee and (s.learner.rule == "hedge" or (s.iid and not s.noisy)):
        return f"The theorems here are about nearest neighbors. {s.learner.guarantee}"
    if any(theorem.unmet(s) == [K_IS_1] for theorem in THEOREMS):
        return f"No theorem here covers k = {s.learner.k}. One does cover k = 1."
    if s.noisy and not s.iid_in_the_end:
        return f"{reason} Those about noise need independent points."
    if s.process.steps:
        return f"{reason} They are about the long run, and a listed sequence ends."
    return reason
