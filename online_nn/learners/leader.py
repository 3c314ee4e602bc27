"""Following the leader: of several candidates, the one that has lately lost least.

How lately is itself chosen. Each *horizon* discounts past losses at its own pace and has its own
leader, and the horizon whose leaders have lately lost least is followed. So a change is met within
a few rounds, and on a steady stream the choice does not chase noise.
"""

import math

import numpy as np

from online_nn.compiled import inlined, kernel
from online_nn.core.points import Floats, Ints
from online_nn.learners.ballot import Rule

_KEPT = tuple(1 - 1 / rounds for rounds in (math.inf, 4096, 512, 64, 8))
"""By horizon, the share of the past losses that a round keeps."""
_KEPT_OF_HORIZONS = 1 - 1 / 4096
HORIZONS = len(_KEPT)
_TRACE = 1e-200  # Added to every loss, as sums that decay into subnormal numbers are slow.


def new_scores(candidates: int) -> Floats:
    """Row h has each candidate's loss under horizon h, and then that of the horizon's leaders."""
    return np.zeros((HORIZONS, candidates + 1))


@inlined
def _loss(rule: Rule, prediction: float, label: float) -> float:
    if rule.regression:
        return min((prediction - label) ** 2, 1e290) + _TRACE
    came = said = 0
    for i in range(len(rule.classes)):
        came = i if rule.classes[i] == label else came
        said = i if rule.classes[i] == prediction else said
    return (rule.costs[came, said] if len(rule.classes) else 1.0 * (prediction != label)) + _TRACE


@inlined
def _least(values: Floats, count: int) -> int:
    best = 0
    for i in range(1, count):
        if values[i] < values[best]:
            best = i
    return best


@kernel
def pick(scores: Floats, memo: Floats) -> int:
    """The candidate to follow. A *memo* has each candidate's prediction; this puts that of each
    horizon's leader after them."""
    count = scores.shape[1] - 1
    best = chosen = 0
    for horizon in range(HORIZONS):
        leader = _least(scores[horizon], count)
        memo[count + horizon] = memo[leader]
        if horizon == 0 or scores[horizon, count] < scores[best, count]:
            best, chosen = horizon, leader
    return chosen


@kernel
def update(scores: Floats, rule: Rule, memo: Floats, label: float) -> None:
    count = scores.shape[1] - 1
    for i in range(count):
        loss = _loss(rule, memo[i], label)
        for horizon in range(HORIZONS):
            scores[horizon, i] = scores[horizon, i] * _KEPT[horizon] + loss
    for horizon in range(HORIZONS):
        loss = _loss(rule, memo[count + horizon], label)
        scores[horizon, count] = scores[horizon, count] * _KEPT_OF_HORIZONS + loss


@kernel
def follow(
    scores: Floats, rule: Rule, memos: Floats, known: Ints, of: Ints, labels: Floats, chosen: Ints
) -> None:
    """Query i has memos[i], and comes after known[i] of the labels. Label j is for memos[of[j]], or
    with -1 for a row that was not predicted."""
    told = 0
    for i in range(len(known) + 1):
        while told < (known[i] if i < len(known) else len(labels)):
            if of[told] >= 0:
                update(scores, rule, memos[of[told]], labels[told])
            told += 1
        if i < len(known):
            chosen[i] = pick(scores, memos[i])
