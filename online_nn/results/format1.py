"""What a run that was saved in format 1 lacks, worked out from what it has."""

from __future__ import annotations

from copy import deepcopy

import numpy as np

from online_nn.core import citations
from online_nn.core.points import NEVER, Ints
from online_nn.learners import KNN, Capped
from online_nn.results.shapes import Summary
from online_nn.simulation.trace import Trace
from online_nn.theory.growth import law_within

_RENAMED = {
    "Theorem 1": citations.SEPARATED,
    "Theorem 1's witness": citations.TOUCHING,
    "Theorem 3": citations.NEGLIGIBLE,
    "Theorem 4": citations.ERGODIC_IS_NOT_ENOUGH,
    "Theorem 5": citations.UNIVERSAL,
    "Theorem 9": citations.ANY_IID,
    "Blanchard's theorem": citations.CAPPED,
}


_LAST_ROW = 2**31 - 1


def reworded(summary: Summary) -> Summary:
    """The summary with its sources cited, and with no claim that its figures do not carry."""
    new = deepcopy(summary)
    new["theorem"] = _RENAMED.get(new["theorem"] or "", new["theorem"])
    for known in new["predicted"]:
        known["formula"] = _RENAMED.get(known["formula"], known["formula"])
        if known["quantity"] == "excess_exponent":
            known["kind"] = "asymptotic bound"
    for fit in new["growth"], new.get("excess_growth"):
        if fit and fit["exponent"] is not None:
            fit["law"] = law_within(fit["interval"])
        elif fit and fit["law"] == "flat" and new["theorem"] not in citations.FINITELY_MANY:
            fit["law"] = "paused"
    notes = new["notes"] = dict(summary.get("notes", {}))
    if "Dimension" in notes:
        notes["Dimension"] += ": a lower estimate"
    return new


def expiries(trace: Trace) -> Ints | None:
    """`Trace.expires`; None where the trace does not tell."""
    learner, rows = trace.learner, np.arange(len(trace))
    if isinstance(learner, Capped) and not trace.delay:
        expiry = _of_capped(trace)
    elif not isinstance(learner, KNN):
        return None
    elif isinstance(learner.window, int):
        expiry = rows + learner.window + 1
    elif learner.reservoir:
        seed = np.random.SeedSequence(trace.seed, spawn_key=(trace.trial, 2))
        expiry = _of_reservoir(learner.reservoir, np.random.default_rng(seed), len(rows))
    else:
        expiry = np.full(len(rows), NEVER)
        if learner.keep == "mistakes":
            kept = np.r_[np.diff(trace.memory.clip(0)) > 0, trace.mistake[-1] or len(rows) == 1]
            expiry[: len(rows) - trace.delay] *= kept[trace.delay :]
    expiry = np.where(expiry > len(rows) - trace.delay, NEVER, np.maximum(expiry, rows + 1))
    # Another version of NumPy may have drawn another reservoir.
    named = trace.neighbor >= 0
    return expiry if (expiry[trace.neighbor[named]] > rows[named] - trace.delay).all() else None


def _of_capped(trace: Trace) -> Ints:
    expiry, uses, seen = np.full(len(trace), NEVER), np.zeros(len(trace), int), set()
    for row, neighbor in enumerate(trace.neighbor.tolist()):
        if (point := trace.point(row)) in seen:
            expiry[row] = 0
        elif row:
            uses[neighbor] += 1
            if uses[neighbor] == 2:
                expiry[neighbor] = row + 1
        seen.add(point)
    return expiry


def _of_reservoir(size: int, rng: np.random.Generator, count: int) -> Ints:
    """Format 1 drew all admissions at the start, by thinning stretches of doubling length."""
    expiry = np.where(np.arange(count) < size, NEVER, 0)
    if count <= size:
        return expiry
    admitted, start = [], size
    while start < _LAST_ROW:
        length = min(start, _LAST_ROW - start)
        proposals = rng.binomial(length, size / (start + 1))
        proposed = start + np.sort(rng.choice(length, proposals, replace=False))
        admitted.append(proposed[rng.random(len(proposed)) * (proposed + 1) < start + 1])
        start += length
    rows, holders = np.concatenate(admitted), list(range(size))
    for row, place in zip(rows[rows < count], rng.integers(size, size=len(rows)), strict=False):
        expiry[holders[place]], expiry[row], holders[place] = row + 1, NEVER, row
    return expiry
