"""What a run recorded."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from online_nn.core import display
from online_nn.core.parameters import checked, whole
from online_nn.core.points import Floats, Ints
from online_nn.processes.setting import Setting
from online_nn.simulation.chunk import Chunk
from online_nn.simulation.parts import Parts


def first_half(steps: int) -> int:
    """How many scored rounds come before the second half."""
    return steps // 2


class Trace(Chunk):
    """The chunk that has every row of a trial."""

    @property
    def mistake_rate(self) -> float:
        return self.mistakes / max(self.steps, 1)

    @property
    def late_rate(self) -> float:
        """The mistake rate over the second half of the rounds."""
        late = self.mistake[self.first + first_half(self.steps) :]
        return int(np.count_nonzero(late)) / max(len(late), 1)

    @cached_property
    def cumulative_mistakes(self) -> Ints:
        return self.mistake.cumsum()

    def _scored(self) -> Ints:
        return np.maximum(np.arange(len(self)) - self.first + 1, 1)

    @property
    def cumulative_rate(self) -> Floats:
        """M_n / n."""
        return self.cumulative_mistakes / self._scored()

    def recent_rate(self, rounds: int = 100) -> Floats:
        """The mistake rate over the latest `rounds` rounds."""
        rounds = checked("rounds", rounds, whole(1))
        recent = self.cumulative_mistakes.copy()
        recent[rounds:] -= self.cumulative_mistakes[:-rounds]
        rate: Floats = recent / np.minimum(self._scored(), rounds)
        return rate

    @property
    def setting(self) -> Setting:
        """What its parts declare. A replay has none."""
        assert self.target
        return Parts(self.process, self.target, self.learner, self.space).setting(self.strayed)

    def _repr_html_(self) -> str:
        return display.as_html(self)

    def __repr__(self) -> str:
        if self.task == "regression":
            result = f"mean squared error {self.loss.sum() / max(self.steps, 1):.4g}"
        else:
            result = f"{self.mistakes:,} mistakes"
        return f"<Trace: {result} in {self.steps:,} rounds{', partial' * self.partial}>"
