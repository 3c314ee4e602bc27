"""The learner's half of the loop: queued rows are labelled, predicted and learned."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from time import perf_counter
from traceback import walk_tb
from typing import Any

import numpy as np

from online_nn.errors import InputError, RoundError
from online_nn.labels import Codebook
from online_nn.learners.base import started
from online_nn.learners.randomized import Randomized
from online_nn.learners.running import Rounds, RunningKNN
from online_nn.learners.started import Forgetful
from online_nn.limits import check_memory
from online_nn.parameters import checked, whole
from online_nn.points import Array, Block, Exact, Floats, Point, as_labels
from online_nn.record import Record
from online_nn.spaces import Space, VectorSpace
from online_nn.targets import Target
from online_nn.trace import Trace

Progress = Callable[[int], None]
"""Told how many rows have been scored so far."""

_FEW = 8  # Fewer rows than this are quicker one at a time.
PROCESS, NOISE, LEARNER = range(3)


class Scorer:
    """Room for `rows` rows, of which `size` have been played and `scored` are done."""

    process: Any = None

    def __init__(
        self,
        target: Target | None,
        learner: Any,
        space: Space,
        rows: int,
        seed: int = 0,
        trial: int = 0,
        delay: int = 0,
        progress: Progress | None = None,
    ) -> None:
        if isinstance(learner, type):
            raise InputError(f"A learner is an object, not a class: write {learner.__name__}().")
        seed, trial = (
            checked("seed", seed, whole(0, 2**63 - 1)),
            checked("trial", trial, whole(0, 2**63 - 1)),
        )
        self.dim = space.dim if isinstance(space, VectorSpace) else 0
        check_memory(rows, self.dim, len(getattr(learner, "ks", "1")))
        self.learner, self.space = learner, space
        self.target: Any = target
        self._seed, self._trial, self._delay, self._progress = seed, trial, delay, progress
        self.player = started(learner, space, self.seed(LEARNER))
        self._knn = self.player if isinstance(self.player, RunningKNN) else None
        regression = getattr(learner, "task", getattr(target, "task", None)) == "regression"
        codes = self._knn.codes if self._knn else Codebook(regression)
        self.record = Record(rows, space, codes, bool(target and target.noisy))
        self.size = self.scored = self._labelled = self._learned = 0
        self._predict = self._knn.predict_code if self._knn else self._ask_rival
        self._guess = self._toss if isinstance(self.player, Randomized) else self._predict
        if isinstance(self.player, Forgetful):
            self.player.on_expiry, self.record.forgets = self.record.expire, True
        self._last: Point = None
        self._stride = 2**24 // (self.dim + 3) ** 2 + 512
        # One entry of a memoryview is set in half the time that an array takes.
        self._cells: list[Any] = [
            getattr(self.record, name).data
            for name in ("label", "prediction", "neighbor", "memory")
        ]
        if self._knn:
            self._knn.share(self.record.points, self.record.label)

    def seed(self, stream: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self._seed, spawn_key=(self._trial, stream))

    @cached_property
    def _noise(self) -> np.random.Generator:
        return np.random.default_rng(self.seed(NOISE))

    def reveal(self, points: Block, labels: Array) -> None:
        """Take a whole recorded stream."""
        self.record.points[:], self.record.label[:] = points.x, self.record.codes.encode_all(labels)
        self.record.exact.update(points.exact)
        self.size = self._labelled = len(points)

    def ask(self, point: Point) -> float:
        """The code of the learner's prediction now; NaN in round 0."""
        if self.scored < self.size:
            self.settled()
        return self._predict(point) if self._learned else math.nan

    def _ask_rival(self, point: Point) -> float:
        return self.record.codes.encode(self.player.predict(point))

    def _toss(self, point: Point) -> float:
        assert isinstance(self.player, Randomized)
        return self.record.codes.encode(self.player.toss(point))

    def settled(self) -> Record:
        """The record, with every queued row labelled and scored."""
        record = self.record
        try:
            if self._last is not None and self.scored + 1 == self.size:
                label = self.target.label(self._last)
                if record.truth is not None:
                    record.truth[self.scored] = record.codes.encode(label)
                    label = self._noised(label, self._noise.random())
                self._cells[0][self.scored] = record.codes.encode(label)
                self._labelled = self.size
                self._score_one(self._last)
            elif self.scored < self.size:
                self._label()
                self._score()
        except Exception:
            with self._blamed(
                lambda: self.scored if self._labelled == self.size else self._labelled
            ):
                raise
        return record

    def _noised(self, truth: Any, u: float) -> Any:
        """`reveal` for the one queued row. Most labels are not flipped, and need no arrays."""
        target = self.target
        plain = type(target).reveal is Target.reveal
        if plain and u >= float(target.noise) and truth in (classes := target.classes):
            return classes[classes.index(truth)]
        block = self.record.block(self.scored, self.size)
        return target.reveal(block, as_labels([truth]), np.array([u])).item(0)

    def _label(self) -> None:
        record = self.record
        while (start := self._labelled) < self.size:
            stop = min(self.size, start + 2**16)
            block = record.block(start, stop)
            try:
                labels = self.target.labels(block)
                codes = record.codes.encode_all(labels)
            except Exception:
                for self._labelled in range(start, stop):
                    record.codes.encode(self.target.label(block.point(self._labelled - start)))
                raise
            if record.truth is not None:
                record.truth[start:stop] = codes
                codes = record.codes.encode_all(
                    self.target.reveal(block, labels, self._noise.random(len(block)))
                )
            record.label[start:stop], self._labelled = codes, stop

    def _score(self) -> None:
        """Runs of ordinary rows go to the learner as blocks, if it takes them."""
        record, knn = self.record, self._knn
        queued = record.block(self.scored, self.size).exact
        deep = [self.scored + row for row in sorted(queued) if queued[row].deep]
        knn = None if deep and self._delay else knn  # A block would show it the withheld rows.
        for stop in [*deep, self.size]:
            while (start := self.scored) < min(stop + 1, self.size):
                most = (
                    knn.block_size(stop, self._delay)
                    if knn and (self._delay or stop - start >= _FEW)
                    else 0
                )
                if knn and most:
                    # Strides take a few seconds, or grow with the run, so that progress shows.
                    stride = self._stride if stop - start > 2 * self._stride else stop - start
                    end, began = start + min(most, stride), perf_counter()
                    self._write(
                        knn.play_block(
                            record.points[start:end], record.label[start:end], self._delay
                        )
                    )
                    pace = (end - start) * min(3 / (perf_counter() - began), 64)
                    self._stride = max(int(pace), end // 2, self._stride)
                    self._report()
                else:
                    self._score_one(Block(record.points, record.exact).point(start))
                    if start % 64 == 0:
                        self._report()

    def _score_one(self, point: Point) -> None:
        record, row, player, knn = self.record, self.scored, self.player, self._knn
        label, prediction, neighbor, memory = self._cells
        prediction[row] = self._guess(point) if self._learned else math.nan
        neighbor[row] = getattr(player, "neighbor", -1)
        if not record.forgets:
            memory[row] = getattr(player, "size", -1)
        if knn and knn.votes:
            self._write_votes(
                row, knn.outcome if self._learned else np.full_like(knn.outcome, np.nan)
            )
        if row >= self._delay:
            if self._delay:
                point = Block(record.points, record.exact).point(self._learned)
            code = label[self._learned]
            if knn:
                knn.learn_code(point, code)
            else:
                player.learn(point, record.codes.decode(code))
            self._learned += 1
        self.scored = row + 1

    def _write(self, rounds: Rounds) -> None:
        record, start = self.record, self.scored
        rows = slice(start, start + len(rounds.neighbor))
        record.prediction[rows], record.neighbor[rows] = rounds.outcome[:, 0], rounds.neighbor
        if self._knn and self._knn.votes:
            self._write_votes(start, rounds.outcome)
        self.scored = self._learned = rows.stop

    def _write_votes(self, start: int, outcome: Floats) -> None:
        record, ks, stop = self.record, self.learner.ks, start + len(outcome)
        for j, k in enumerate(ks if len(ks) > 1 else ()):
            if str(k) not in record.by_k:
                record.by_k[str(k)] = np.empty(record.rows)
            record.by_k[str(k)][start:stop] = outcome[:, j]
        if not record.codes.regression:
            record.note("share", start, stop, outcome[:, -2])
        if ks[0] == "local":
            record.note("k", start, stop, outcome[:, -1])

    def _report(self) -> None:
        if self._progress:
            self._progress(self.scored)

    @contextmanager
    def _blamed(self, row: Callable[[], int]) -> Iterator[None]:
        """Name the round in which something went wrong, once."""
        try:
            yield
        except (RoundError, MemoryError):
            raise
        except InputError as error:
            if str(error).startswith("Round ") or not row():
                raise
            raise InputError(f"Round {row()}: {error}") from None
        except Exception as error:
            if isinstance(error, TypeError | AttributeError) and _choked_on_digits(error):
                raise InputError(
                    f"Round {row()}: this process plays points with more digits than a float has, "
                    "as gmpy2.mpq, which NumPy's functions do not take. Write your function with "
                    "+, -, * and comparisons, or round with float(x[0])."
                ) from error
            raise RoundError(f"Round {row()}: {type(error).__name__}: {error}") from error

    def trace(self, first: int = 1) -> Trace:
        """The rounds that are done."""
        setting = {name: getattr(self, name) for name in ("space", "process", "target", "learner")}
        return self.record.trace(
            self.scored, first, self._delay, seed=self._seed, trial=self._trial, **setting
        )


def _choked_on_digits(error: Exception) -> bool:
    """Whether NumPy refused the coordinates of an exact point."""
    frames = (frame for frame, _ in walk_tb(error.__traceback__))
    given = any(type(value) is Exact for frame in frames for value in frame.f_locals.values())
    return given and re.search("ufunc|mpq|dtype", str(error)) is not None
