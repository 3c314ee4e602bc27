"""k-NN's shortcuts for blocks and tapes of ordinary points. They share its search and its vote."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from online_nn.compiled import every, spread
from online_nn.learners.stepwise import NO_LENGTHS, NOTHING, StepwiseKNN
from online_nn.neighbors.index import Index
from online_nn.points import Floats, Ints


class Rounds(NamedTuple):
    """What a shortcut played. A row of `outcome` is laid out as `vote` fills it."""

    outcome: Floats
    neighbor: Ints
    chosen: Ints | None = None


class RunningKNN(StepwiseKNN):
    _witness: Ints = np.empty(0, np.int32)

    def share(self, points: Floats, labels: Floats) -> None:
        """Keep a memory that will hold every row in the caller's own arrays, and not in a copy."""
        if isinstance(self.index, Index) and not (self._memory or self._only_mistakes):
            self._store.use(points, labels, np.empty(len(labels), np.int32))

    def block_size(self, rows: int, delay: int) -> int:
        """The most rows that `play_block` should take, up to this row; 0 if it cannot be used."""
        if not isinstance(self.index, Index) or (
            self._only_mistakes and (delay or self.index.mixed)
        ):
            return 0
        k = self._most(self._ks(rows, 1), rows)
        most = max(2**24, 2 * rows) // (k + len(self.knn.ks))
        if k > 32:
            # Rebuilding is then cheap beside the search, and a short block has few rows that a
            # query must skip. A schedule also asks for little more than it needs.
            most = min(most, max(self._store.rounds // 4, 2048))
        if self._memory or self._only_mistakes:
            held = self.size if self._only_mistakes else min(self._store.rounds, self._capacity)
            most = min(most, max(2**17, 4 * held))
        return max(most, 1)

    def play_block(self, x: Floats, codes: Floats, delay: int) -> Rounds:
        """Predict and learn rows that do not depend on the predictions."""
        assert isinstance(self.index, Index)
        if self._only_mistakes:
            return self.play_tape(x, codes, codes, np.arange(1, len(x) + 1), None)
        self._check_classes(codes)
        self._asked = NOTHING
        store, start, count = self._store, self._store.rounds, len(x)
        ks = self._ks(start - delay, count if self.votes else 1)
        k = self._most(ks, start + count)
        slots = self.index.sweep(x, codes, self._expiry(start, count), k, delay)
        if self.votes:
            outcome = self._vote_block(x, slots, ks, start - delay)
        else:
            outcome = np.empty(slots.shape)
            spread(
                lambda a, b: store.payload.take(slots[a:b], out=outcome[a:b], mode="wrap"),
                every(2**18, count),
            )
        return Rounds(outcome, store.rows(slots[:, 0]))

    def _vote_block(self, x: Floats, slots: Ints, ks: Ints, start: int) -> Floats:
        from online_nn.learners.vote import new_ballot, vote_block

        assert isinstance(self.index, Index)
        index, rule, k = self.index, self._rule, slots.shape[1]
        lengths = index.lengths(x, slots) if rule.weighted else NO_LENGTHS
        if rule.weighted and index.mixed:
            deep = [self._store.slot(row) for row in index.mixed.deep.points]
            for i in np.flatnonzero(np.isin(slots, deep).any(axis=1)).tolist():
                found = slots[i][slots[i] >= 0]
                lengths[i, : len(found)] = index.proportions(tuple(x[i].tolist()), found)
        outcome = np.empty((len(x), ks.shape[1] + 2))

        def run(a: int, b: int) -> None:
            vote_block(
                rule,
                new_ballot(k),
                self._store.payload,
                slots[a:b],
                lengths[a:b],
                ks[a:b],
                start + a,
                outcome[a:b],
            )

        spread(run, every(2**19 // k, len(x)))
        return outcome

    @property
    def takes_tapes(self) -> bool:
        return isinstance(self.index, Index) and not self.index.mixed

    def play_tape(
        self, candidates: Floats, truth: Floats, revealed: Floats, ends: Ints, margin: Floats | None
    ) -> Rounds:
        """Play a tape. A row within a candidate's `margin` has that candidate's label."""
        from online_nn.learners.tape import ROUND, Reel, Shortcut, play_tape
        from online_nn.learners.vote import new_ballot
        from online_nn.neighbors.pages import new_scratch

        index, store, count = self.index, self._store, len(ends)
        assert isinstance(index, Index)
        self._check_classes(revealed)
        self._asked = NOTHING
        index.tidy()
        first, start, dim = store.size, store.rounds, index.metric.dim
        tree = index.tree(first)
        index.whole = False
        ks = np.minimum(self._ks(start, count), min(start + count, self._capacity))
        k = self._most(ks, start + count)
        store.add(candidates[:count], revealed[:count], self._expiry(start, count))
        store.mortal |= self._only_mistakes
        outputs = (
            np.empty(count, np.int64),
            np.empty(count, np.int32),
            np.empty((count, ks.shape[1] + 2)),
        )
        reel = Reel(
            candidates,
            truth,
            revealed,
            ends,
            ks,
            self.votes,
            self._only_mistakes,
            np.zeros(2, np.int64),
            *outputs,
        )
        side = 2 ** int(math.log2(min(first + count, self._capacity + count, 2**17)) / dim)
        if margin is None or self.votes:
            margin = np.empty(0)
        else:
            margin = (margin - 1e-9) * index.metric.least_stretch
            if len(self._witness) != side**dim:
                self._witness = np.full(side**dim, -1, np.int32)
        shortcut = Shortcut(margin, self._witness, side, index.metric.factors)
        work, ballot = new_scratch(dim, k), new_ballot(k)
        while reel.cursor[ROUND] < count:
            memory = tree.pages, store.x, store.payload, store.expires, tree.rulers[0], tree.site
            if not play_tape(
                *memory, work, self._rule, ballot, reel, shortcut, first, store.dropped
            ):
                # The tree must not see the slots that are still to be filled.
                store.size = first + int(reel.cursor[ROUND])
                tree.rebuild(store.size)
        store.size = first + count
        if self._only_mistakes:
            self._announce(start + np.flatnonzero(store.expires[first : store.size] == 0))
        return Rounds(reel.outcome, store.rows(reel.neighbor), reel.chosen)
