"""The arrays that a game fills as it goes."""

from __future__ import annotations

from typing import Any

import numpy as np

from online_nn.errors import InputError
from online_nn.labels import Codebook
from online_nn.learners.memory import Expiries
from online_nn.neighbors.store import NEVER
from online_nn.points import Array, Block, Exact, Floats, Ints
from online_nn.spaces import Space, VectorSpace
from online_nn.trace import Trace


class Record:
    """Labels and predictions are held as codes until `trace` decodes them."""

    def __init__(self, rows: int, space: Space, codes: Codebook, noisy: bool) -> None:
        self.rows, self.codes = rows, codes
        vector = isinstance(space, VectorSpace)
        self.points: Array = np.empty((rows, space.dim)) if vector else np.empty(rows, object)  # type: ignore[attr-defined]
        self.exact: dict[int, Exact] = {}
        self.label, self.prediction = np.empty(rows), np.empty(rows)
        self.truth = np.empty(rows) if noisy else None
        self.neighbor, self.memory = np.empty(rows, np.int32), np.empty(rows, np.int32)
        self.forgets = False
        """Whether the learner tells when its rows expire."""
        self._expires: Ints | None = None
        self.log: dict[str, Array] = {}
        self.by_k: dict[str, Floats] = {}

    def block(self, start: int, stop: int) -> Block:
        return Block(self.points, self.exact).part(start, stop)

    def expire(self, expiries: Expiries) -> None:
        if self._expires is None:
            self._expires = np.full(self.rows, NEVER, np.int32)
        played = expiries.rounds <= self.rows
        self._expires[expiries.rows[played]] = expiries.rounds[played]

    def _expiries(self, stop: int, delay: int) -> Ints | None:
        """Each row's expiry, from which the size of the memory in each round is filled in."""
        if not self.forgets:
            return None
        held = np.arange(stop, dtype=np.int32)
        expires: Ints = np.broadcast_to(np.int32(NEVER), stop)
        if self._expires is not None:
            expires = np.where(self._expires[:stop] > stop - delay, NEVER, self._expires[:stop])
            held -= np.bincount(expires[expires < stop], minlength=stop).cumsum()
        self.memory[:delay], self.memory[delay:stop] = 0, held[: max(stop - delay, 0)]
        return expires

    def note(self, name: str, start: int, stop: int, value: Any) -> None:
        """Log one value for all these rows, or one for each."""
        values = np.asarray(value)
        if values.ndim > 1 or (values.ndim and len(values) < stop - start):
            raise InputError(f'Log one value of "{name}", or one for each point played.')
        if name not in self.log:
            self.log[name] = np.full(self.rows, np.nan)
        if values.dtype.kind not in "biuf" and self.log[name].dtype != object:
            self.log[name] = self.log[name].astype(object)
        self.log[name][start:stop] = values[: stop - start] if values.ndim else value

    def trace(self, stop: int, first: int, delay: int, **setting: Any) -> Trace:
        decode = self.codes.decode_all
        for predictions in (self.prediction, *self.by_k.values()):
            predictions[: min(first, stop)] = self.label[: min(first, stop)]
        self.neighbor[:first] = -1
        expires = self._expiries(stop, delay)
        return Trace(
            self.points[:stop],
            decode(self.label[:stop]),
            decode(self.prediction[:stop]),
            self.neighbor[:stop],
            self.memory[:stop],
            {row: point for row, point in self.exact.items() if row < stop},
            None if self.truth is None else decode(self.truth[:stop]),
            {name: decode(column[:stop]) for name, column in self.by_k.items()},
            {name: column[:stop] for name, column in self.log.items()},
            first,
            delay,
            expires=expires,
            task="regression" if self.codes.regression else "classification",
            partial=stop < self.rows,
            **setting,
        )
