"""By how much a learner that weighs thresholds trails the best one in hindsight."""

from __future__ import annotations

from online_nn.learners import ThresholdERM
from online_nn.simulation.chunk import Chunk


class Regret:
    """Give it the chunks of a trial. Every threshold competes, on the rounds that were scored."""

    def __init__(self, first: Chunk) -> None:
        self._best, self._mistakes = ThresholdERM(first.learner.classes).start(first.space), 0

    def add(self, chunk: Chunk) -> None:
        block, self._mistakes = chunk.block, self._mistakes + chunk.mistakes
        for row, label in enumerate(chunk.label[chunk.first :].tolist(), chunk.first):
            self._best.learn(block.point(row), label)

    def figures(self) -> dict[str, float]:
        return {"regret": self._mistakes - self._best.errors, "best_threshold": self._best.errors}
