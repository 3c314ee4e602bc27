"""A target's labels, before and after noise, as codes."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from online_nn.core.labels import Codebook
from online_nn.core.points import Block, Floats, Ints, Point
from online_nn.spaces import Space
from online_nn.targets import Target


class Labeller:
    """Each round takes one uniform draw, however the rounds are grouped."""

    def __init__(
        self, target: Target, space: Space, codes: Codebook, seed: np.random.SeedSequence
    ) -> None:
        self._target, self._space, self._codes, self._seed = target, space, codes, seed
        self.noisy = target.noisy

    @cached_property
    def _noise(self) -> np.random.Generator:
        return np.random.default_rng(self._seed)

    def truth(self, block: Block) -> Floats:
        return self._codes.encode_all(self._target.labels(block))

    def one(self, point: Point) -> tuple[float, float]:
        label = self._target.label(point)
        truth = self._codes.encode(label)
        if not self.noisy:
            return truth, truth
        shown = self._target.reveal_one(point, label, self._noise.random(), self._space)
        return truth, self._codes.encode(shown)

    def many(self, block: Block, patience: Ints | None = None) -> tuple[Floats, Floats]:
        """With `patience`, the block holds that many candidates for each round."""
        labels = self._target.labels(block)
        truth = self._codes.encode_all(labels)
        if not self.noisy:
            return truth, truth
        if patience is None:
            draws = self._noise.random(len(block))
        else:
            draws = np.repeat(self._noise.random(len(patience)), patience)
        return truth, self._codes.encode_all(self._target.reveal(block, labels, draws))
