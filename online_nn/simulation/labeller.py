"""A target's labels, before and after noise, as codes."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from online_nn.core.points import Block, Floats, Ints, Point
from online_nn.simulation.sheet import NOISE, Sheet
from online_nn.targets import Target


class Labeller:
    """Each round takes one uniform draw, however the rounds are grouped."""

    def __init__(self, target: Target, sheet: Sheet) -> None:
        self._target, self._sheet, self._codes = target, sheet, sheet.codes
        self.noisy = target.noisy

    @cached_property
    def _noise(self) -> np.random.Generator:
        return np.random.default_rng(self._sheet.heading.seed_of(NOISE))

    def truth(self, block: Block) -> Floats:
        return self._codes.encode_all(self._target.labels(block))

    def label_one(self, point: Point) -> None:
        """Label the sheet's next row, which has this point."""
        sheet, label = self._sheet, self._target.label(point)
        place = sheet.labelled - sheet.start
        if self.noisy:
            sheet.column("truth")[place] = self._codes.encode(label)
            label = self._target.reveal_one(point, label, self._noise.random(), sheet.heading.space)
        sheet.cells.label[place] = self._codes.encode(label)
        sheet.labelled += 1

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
