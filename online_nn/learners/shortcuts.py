"""k-NN's shortcuts for blocks and tapes. They share its search and its vote."""

from __future__ import annotations

import math

import numpy as np

from online_nn.compiled import every, spread
from online_nn.core.labels import Codebook
from online_nn.core.points import Floats, Ints
from online_nn.core.thinned import CANDIDATE, ROUND, Thinned
from online_nn.learners.base import Answers, Late, Tapes
from online_nn.learners.memory import Expiries
from online_nn.learners.neighborhood import Neighborhood
from online_nn.learners.vote import NO_LENGTHS, Vote
from online_nn.neighbors.index import Index

_NEIGHBORS_A_BLOCK = 2**24
_LARGE_K, _SHORT_BLOCK = 32, 2048
_BOUNDED_BLOCK = 2**17
"""A memory that forgets takes blocks of this size, so that it holds little more than its rows."""
_FIRST_STAGE = 2**13
_MOST_CELLS = 2**17
_ROWS_A_TASK = 2**18


class KNNShortcuts:
    def __init__(self, rows: Neighborhood, index: Index, vote: Vote, codes: Codebook) -> None:
        self._rows, self._index, self._vote, self._codes = rows, index, vote, codes
        self._only_mistakes = rows.memory.keeps == "mistakes"
        self._witness: Ints = np.empty(0, np.int32)

    def share(self, points: Floats, labels: Floats) -> None:
        as_they_are = self._rows.memory.keeps == "all" and not self._index.metric.converts
        if as_they_are and not self._rows.store.size:
            self._rows.store.use(points, labels, np.empty(len(labels), np.int32))

    def block_size(self, rows: int, late: bool) -> int:
        if self._index.mixed and (late or self._only_mistakes):
            return 0
        # Those go on a tape, which has only the tree; single rounds may scan.
        if self._only_mistakes and (late or self._index.metric.dim > 128):
            return 0
        k = self._rows.most(self._vote.ks_now(rows), rows)
        most = max(_NEIGHBORS_A_BLOCK, 2 * rows) // (k + len(self._vote.ks))
        if k > _LARGE_K:
            # Rebuilding is then cheap beside the search, and a short block has few rows that a
            # query must skip. A schedule also asks for little more than it needs.
            most = min(most, max(self._rows.store.rounds // 4, _SHORT_BLOCK))
        if self._rows.memory.keeps != "all":
            most = min(most, max(_BOUNDED_BLOCK, 4 * self._rows.size))
        elif 1 < self._index.metric.dim <= 16:
            most = min(most, self._next_stage(rows) - self._rows.store.rounds)
        return max(most, 1)

    def _next_stage(self, rows: int) -> int:
        """An early row's search has to skip all later ones in its tree. Growing the tree by stages
        costs more builds, and still saves a tenth in three dimensions and a quarter in eight."""
        growth = 4 if self._index.metric.dim < 5 else 2
        while rows // growth > max(3 * self._rows.store.rounds // 2, _FIRST_STAGE):
            rows //= growth
        return rows

    def play_block(self, x: Floats, codes: Floats) -> Answers:
        if self._only_mistakes:
            return self.play_tape(x, codes, codes, np.arange(1, len(x) + 1), None)
        return self.play_kept(x, codes, self._rows.planned(len(x)))

    def play_kept(self, x: Floats, codes: Floats, expires: Ints | None) -> Answers:
        """The same, for rows whose expiries are settled."""
        self._vote.check(codes, self._codes)
        start = self._rows.store.rounds
        rounds = np.arange(start, start + (len(x) if self._vote.needed else 1))
        ks = self._vote.ks_at(rounds)
        slots = self._index.sweep(x, codes, expires, self._rows.most(ks, start + len(x)))
        return self._answers(x, slots, ks, rounds)

    def play_late(self, late: Late) -> Answers:
        self._vote.check(late.codes, self._codes)
        count, ks = len(late.codes), self._vote.ks_at(late.known)
        self._index.add_block(late.points, late.codes, self._rows.planned(count))
        k = self._rows.most(ks, self._rows.store.rounds)
        slots = self._index.among_latest(count, late.queries, late.known, late.same, k)
        return self._answers(late.queries, slots, ks, late.known)

    @property
    def takes_queries(self) -> bool:
        return not self._index.mixed

    def predict_block(self, x: Floats) -> Floats:
        return self.answer_block(x).outcome[:, 0]

    def answer_block(self, x: Floats) -> Answers:
        now = self._rows.store.rounds
        ks = self._vote.ks_now(now)
        slots = self._index.nearest_many(x, self._rows.most(ks, now))
        return self._answers(x, slots, ks.repeat(len(x), axis=0), np.full(len(x), now))

    def _answers(self, x: Floats, slots: Ints, ks: Ints, rounds: Ints) -> Answers:
        return Answers(self._decide(x, slots, ks, rounds), self._rows.store.rows(slots[:, 0]))

    def _decide(self, x: Floats, slots: Ints, ks: Ints, rounds: Ints) -> Floats:
        """The outcome for each point, given the slots of its neighbors."""
        labels = self._rows.store.payload
        if self._vote.needed:
            lengths = self._lengths(x, slots) if self._vote.weighted else NO_LENGTHS
            return self._vote.count(labels, slots, lengths, ks, rounds)
        outcome = np.empty(slots.shape)
        spread(
            lambda a, b: labels.take(slots[a:b], out=outcome[a:b], mode="wrap"),
            every(_ROWS_A_TASK, len(x)),
        )
        return outcome

    def _lengths(self, x: Floats, slots: Ints) -> Floats:
        index = self._index
        lengths = index.lengths(x, slots)
        if index.mixed:
            deep = [index.store.slot(row) for row in index.mixed.deep.points]
            for i in np.flatnonzero(np.isin(slots, deep).any(axis=1)).tolist():
                found = slots[i][slots[i] >= 0]
                lengths[i, : len(found)] = index.proportions(tuple(x[i].tolist()), found)
        return lengths

    @property
    def tapes(self) -> Tapes | None:
        return None if self._index.mixed else self

    def voters(self, x: Floats, k: int) -> Floats | None:
        if self._rows.size < k:
            return None
        rows = self._rows.store.x.take(self._index.nearest_many(x, k).ravel(), axis=0)
        return self._index.metric.restored(rows).reshape(len(x), k, -1)

    def play_thinned(
        self, tape: Thinned, truth: Floats, revealed: Floats, margin: Floats | None
    ) -> Answers:
        ends = len(tape.gaps) + np.arange(1, len(tape.tries) + 1)
        return self.play_tape(tape.candidates.x, truth, revealed, ends, margin, tape)

    def play_tape(
        self,
        candidates: Floats,
        truth: Floats,
        revealed: Floats,
        ends: Ints,
        margin: Floats | None,
        thinned: Thinned | None = None,
    ) -> Answers:
        from online_nn.learners.ballot import new_ballot
        from online_nn.learners.tape import TapeRounds, Witnesses, play_tape
        from online_nn.neighbors.pages import new_scratch

        index, store, vote, count = self._index, self._rows.store, self._vote, len(ends)
        vote.check(revealed, self._codes)
        index.tidy()
        first, start, planned = store.size, store.rounds, self._rows.planned(count)
        tree = index.tree(first)
        candidates = index.metric.stored(candidates)
        index.whole = index.are_whole(candidates)
        ks = np.minimum(
            vote.ks_at(np.arange(start, start + count)), min(start + count, self._rows.capacity)
        )
        k = self._rows.most(ks, start + count)
        store.add(candidates[:count], revealed[:count], planned)  # The kernel fills these slots.
        store.forgets |= self._only_mistakes
        tape = TapeRounds(
            candidates=candidates,
            truth=truth,
            revealed=revealed,
            ends=ends,
            ks=ks,
            votes=vote.needed,
            only_mistakes=self._only_mistakes,
            gaps=thinned.gaps if thinned else np.empty(0),
            tries=thinned.tries if thinned else np.empty(0),
            most=thinned.most if thinned else 0,
            cursor=thinned.cursor if thinned else np.zeros(3, np.int64),
            chosen=np.empty(count, np.int64),
            neighbor=np.empty(count, np.int32),
            outcome=np.empty((count, ks.shape[1] + 2)),
        )
        grid = Witnesses(*self._grid(margin, count), index.metric.for_lengths)
        work, ballot = new_scratch(index.metric.width, k), new_ballot(k)
        pool = len(thinned.gaps if thinned else candidates)
        while tape.cursor[ROUND] < count and tape.cursor[CANDIDATE] < pool:
            memory = (
                tree.pages,
                store.x,
                store.payload,
                store.expires,
                tree.kernel_metrics[index.whole],
                tree.site,
            )
            if not play_tape(*memory, work, vote.rule, ballot, tape, grid, first, store.dropped):
                # The tree must not see the slots that are still to be filled.
                store.size = first + int(tape.cursor[ROUND])
                tree.rebuild(store.size)
        count = int(tape.cursor[ROUND])
        store.size = first + count
        if self._only_mistakes and self._rows.listener:
            not_kept = start + np.flatnonzero(store.expires[first : store.size] == 0)
            self._rows.listener(Expiries(not_kept, not_kept + 1))
        outcome = tape.outcome[:count, : len(vote.columns)]
        return Answers(outcome, store.rows(tape.neighbor[:count]), tape.chosen[:count])

    def _grid(self, margin: Floats | None, count: int) -> tuple[Floats, Ints, int]:
        """The margins in the metric's terms, and about a cell for each row that is held."""
        metric = self._index.metric
        rows = min(self._rows.store.size, self._rows.capacity + count, _MOST_CELLS)
        side = 2 ** int(math.log2(rows) / metric.dim)
        if margin is None or self._vote.needed or not metric.flat:
            return np.empty(0), self._witness, side
        if len(self._witness) != side**metric.dim:
            self._witness = np.full(side**metric.dim, -1, np.int32)
        return (margin - 1e-9) * metric.least_stretch, self._witness, side
