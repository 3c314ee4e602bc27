"""The compiled adaptive loop: try candidates until one is mispredicted, learn it, and go on."""

from typing import NamedTuple

from online_nn.compiled import inlined, kernel
from online_nn.compiled.lanes import integer
from online_nn.core.points import Floats, Ints
from online_nn.core.thinned import CANDIDATE, DRAWN, ROUND, advance
from online_nn.learners.ballot import Ballot, Rule, largest, vote
from online_nn.neighbors.build import Site, insert
from online_nn.neighbors.lengths import length
from online_nn.neighbors.metric import KernelMetric
from online_nn.neighbors.pages import ROOT, Pages, Scratch
from online_nn.neighbors.search import search

_advance = inlined(advance)


class TapeRounds(NamedTuple):
    """A tape with all that its rounds need. Round r has the candidates up to ends[r]."""

    candidates: Floats
    truth: Floats
    revealed: Floats
    ends: Ints
    ks: Ints
    votes: bool
    only_mistakes: bool
    gaps: Floats
    tries: Floats
    most: int
    """Those of a `Thinned`. There are no gaps on any other tape."""
    cursor: Ints
    chosen: Ints
    neighbor: Ints
    outcome: Floats


class Witnesses(NamedTuple):
    """Spares a search where 1-NN cannot be wrong: some row is nearer than the candidate's margin.

    `witness` holds a row for each cell of a grid on the unit cube, `side` cells to an axis.
    """

    margin: Floats
    witness: Ints
    side: int
    rho: KernelMetric
    """For lengths."""


@inlined
def _cell(q: Floats, side: int) -> int:
    cell = 0
    for axis in range(len(q)):
        cell = cell * side + min(int(q[axis] * side), side - 1)
    return cell


@kernel
def play_tape(
    pages: Pages,
    x: Floats,
    payload: Floats,
    expires: Ints,
    rho: KernelMetric,
    site: Site,
    work: Scratch,
    rule: Rule,
    ballot: Ballot,
    tape: TapeRounds,
    grid: Witnesses,
    first: int,
    dropped: int,
) -> bool:
    """Play on from the cursor for a short while; round r fills slot first + r.

    False asks for the tree to be built afresh.
    """
    cursor, candidates, margin = tape.cursor, tape.candidates, grid.margin
    effort = 2**24 // (candidates.shape[1] + 2)
    near = integer(0)
    thinned = len(tape.gaps) > 0
    pool = len(tape.gaps) if thinned else len(candidates)
    while cursor[ROUND] < len(tape.ends) and cursor[CANDIDATE] < pool and effort > 0:
        r, c = cursor[ROUND], cursor[CANDIDATE]
        now, final = first + r, tape.ends[r] - 1
        if not insert(pages, x, expires, rho, site, now, now, near):
            return False
        if thinned:
            c = _advance(cursor, tape.gaps, tape.tries, tape.most)
        cell = 0
        while len(margin):
            cell = _cell(candidates[c], grid.side)
            row = grid.witness[cell]
            if c == final or not 0 <= row < now < expires[row]:
                break
            if length(candidates[c], x[row], grid.rho, rho.angular) >= margin[c]:
                break
            if thinned and cursor[CANDIDATE] == pool:
                return True
            c = _advance(cursor, tape.gaps, tape.tries, tape.most) if thinned else c + 1
        q = candidates[c]
        count, visits, leaf = search(
            pages, x, rho, work, q, now, largest(tape.ks[r]), pages.head[ROOT]
        )
        effort -= visits + count
        if count and not tape.votes:
            tape.outcome[r, 0] = payload[work.best[0]]
        else:
            for i in range(count):
                ballot.labels[i] = payload[work.best[i]]
                if rule.weighted:
                    ballot.lengths[i] = length(q, x[work.best[i]], grid.rho, rho.angular)
            vote(rule, ballot, integer(count), tape.ks[r], now + dropped, tape.outcome[r])
        nearest = work.best[0] if count else -1
        if len(margin):
            grid.witness[cell] = nearest
        if c < final and tape.outcome[r, 0] == tape.truth[c]:
            cursor[CANDIDATE], near = c + 1, 0
            continue
        tape.chosen[r], tape.neighbor[r], payload[now] = c, nearest, tape.revealed[c]
        for axis in range(len(q)):
            x[now, axis] = q[axis]
        if tape.only_mistakes and tape.outcome[r, 0] == tape.revealed[c]:
            expires[now] = 0
        cursor[ROUND], cursor[DRAWN], near = r + 1, 0, leaf
        if not thinned:
            cursor[CANDIDATE] = final + 1
    return True
