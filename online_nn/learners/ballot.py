"""The vote: from ranked neighbors to a prediction, for every k in a list in one pass."""

import math
from typing import NamedTuple

import numpy as np

from online_nn.compiled import helper, inlined, kernel
from online_nn.core.points import Floats, Ints

# An outcome is the prediction for each k, and then these two notes on the first.
SHARE, USED = -2, -1


class Rule(NamedTuple):
    """`costs[i, j]` is the cost of predicting `classes[j]` for `classes[i]`; both may be empty."""

    regression: bool
    weighted: bool
    local: bool
    classes: Floats
    costs: Floats


class Ballot(NamedTuple):
    """Scratch space. `names` and `totals` tally the labels, the nearest voter's first."""

    names: Floats
    totals: Floats
    labels: Floats
    lengths: Floats
    shares: Floats
    leads: Floats
    places: Ints
    """Of the names, among the rule's classes."""


def new_ballot(k: int) -> Ballot:
    names, totals, labels, lengths, shares, leads = np.zeros((6, k + 1))
    return Ballot(names, totals, labels, lengths, shares, leads, np.zeros(k + 1, np.int64))


@inlined
def largest(ks: Ints) -> int:
    most = ks[0]
    for j in range(1, len(ks)):
        most = max(most, ks[j])
    return int(most)


@inlined
def _is_among(k: int, ks: Ints) -> bool:
    found = False
    for j in range(len(ks)):
        found |= ks[j] == k
    return found


@helper
def _cheapest(rule: Rule, ballot: Ballot, seen: int) -> float:
    """The class of least expected cost. A tie goes to the one with the nearest voter."""
    places = ballot.places
    for tallied in range(seen):
        for i in range(len(rule.classes)):
            places[tallied] = i if ballot.names[tallied] == rule.classes[i] else places[tallied]
    best, least, best_rank = 0, np.inf, 0
    for j in range(len(rule.classes)):
        cost, rank = 0.0, seen
        for tallied in range(seen):
            cost += ballot.totals[tallied] * rule.costs[places[tallied], j]
            rank = tallied if places[tallied] == j else rank
        if cost < least or (cost == least and rank < best_rank):
            best, least, best_rank = j, cost, rank
    return float(rule.classes[best])


@helper
def _local_k(rule: Rule, ballot: Ballot, count: int, n: int) -> int:
    """Classes: the first k at which the lead is significant. Means: the last k that agrees with
    all smaller ones to within their noise (Lepski's rule)."""
    labels, level = ballot.labels, math.log(n + 1)
    if not rule.regression:
        for k in range(1, count):
            if ballot.leads[k] ** 2 >= k * level:
                return k
        return count
    variance = total = 0.0
    for i in range(1, count):
        variance += (labels[i] - labels[i - 1]) ** 2 / (2 * (count - 1))
    low, high = -np.inf, np.inf
    for k in range(1, count + 1):
        total += labels[k - 1]
        slack = math.sqrt(variance * level / (2 * k))
        low, high = max(low, total / k - slack), min(high, total / k + slack)
        if low > high:
            return k - 1
    return count


@inlined
def vote(rule: Rule, ballot: Ballot, count: int, ks: Ints, n: int, out: Floats) -> int:
    """Fill `out` from the ballot's first `count` labels and lengths. Return the tally's size.

    Once neighbor i has voted, its length is replaced by the prediction so far.
    """
    names, totals, lengths = ballot.names, ballot.totals, ballot.lengths
    seen = leader = 0
    nearest, cast, second, mean = lengths[0], 0.0, 0.0, 0.0
    for i in range(count):
        label, weight = ballot.labels[i], 1.0
        if rule.weighted and lengths[i] != nearest:
            weight = nearest / lengths[i]  # Neighbors at distance 0 take the whole vote.
        cast += weight
        if rule.regression:
            mean += weight * label
            lengths[i] = mean / cast
            continue
        names[seen], totals[seen], at = label, 0.0, 0
        while names[at] != label:
            at += 1
        seen += at == seen
        totals[at] += weight
        if at != leader:
            second = max(second, min(totals[at], totals[leader]))
            if totals[at] > totals[leader] or (totals[at] == totals[leader] and at < leader):
                leader = at
        lengths[i] = names[leader]
        if len(rule.classes) and (rule.local or i + 1 == count or _is_among(i + 1, ks)):
            lengths[i] = _cheapest(rule, ballot, seen)
        ballot.shares[i], ballot.leads[i + 1] = (
            totals[leader] / cast,
            (totals[leader] - second) * (i + 1) / cast,
        )
    for j in range(len(ks) - 1, -1, -1):
        k = _local_k(rule, ballot, count, n) if rule.local else min(ks[j], count)
        out[j] = lengths[k - 1] if count else np.nan
        out[SHARE], out[USED] = ballot.shares[k - 1] if count else np.nan, k
    return seen


@kernel
def vote_block(
    rule: Rule,
    ballot: Ballot,
    payload: Floats,
    slots: Ints,
    lengths: Floats,
    ks: Ints,
    rounds: Ints,
    out: Floats,
) -> int:
    """One vote for each row of `slots`."""
    seen = 0
    for row in range(len(slots)):
        count, most = 0, min(largest(ks[row]), slots.shape[1])
        while count < most and slots[row, count] >= 0:
            ballot.labels[count] = payload[slots[row, count]]
            if rule.weighted:
                ballot.lengths[count] = lengths[row, count]
            count += 1
        seen = vote(rule, ballot, count, ks[row], rounds[row], out[row])
    return seen
