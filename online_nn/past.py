"""What a process sees."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from online_nn.learners.randomized import Randomized
from online_nn.points import Array, Block, Bools, Point, detached

if TYPE_CHECKING:
    from online_nn.loop import Game


class Past:
    """The rounds so far, the setting, and the learner's current predictions.

    Rounds are only scored when a process asks for labels or predictions. One that never does is
    oblivious, and its points are searched in large blocks, however it plays them.
    """

    def __init__(self, game: Game) -> None:
        self._game = game
        self.space, self.target, self.learner = game.space, game.target, game.learner
        self.state: dict[str, Any] = {}
        """For the process to keep what it likes between rounds."""
        self.logged: dict[str, Any] = {}

    @property
    def round(self) -> int:
        """The row that is about to be played."""
        return self._game.size

    @property
    def dim(self) -> int:
        return self._game.record.points.shape[1]  # type: ignore[no-any-return]

    @property
    def points(self) -> Array:
        """The nearest floats of the points so far. `point(row)` is exact."""
        points = self._game.record.points[: self.round]
        points.flags.writeable = False
        return points

    def point(self, row: int) -> Point:
        point = Block(self.points, self._game.record.exact).point(range(self.round)[row])
        return point if self._game.dim else detached(point)

    def label(self, row: int) -> Any:
        """The label that was revealed in one row."""
        record = self._game.settled()
        return record.codes.decode(record.label.item(range(self.round)[row]))

    def mistake(self, row: int) -> bool:
        record, row = self._game.settled(), range(self.round)[row]
        return row > 0 and bool(record.label[row] != record.prediction[row])

    @property
    def labels(self) -> Array:
        """All revealed labels. This copies them: in every round, prefer `label(row)`."""
        record = self._game.settled()
        return record.codes.decode_all(record.label[: self.round].copy())

    @property
    def mistakes(self) -> Bools:
        record = self._game.settled()
        mistakes: Bools = record.label[: self.round] != record.prediction[: self.round]
        mistakes[:1] = False
        return mistakes

    def truth(self, x: Point) -> Any:
        """The target's label for x, before noise."""
        return self.target.label(self.space.point(x))

    def predict(self, x: Point) -> Any:
        """What the learner would now say for x; None in round 0."""
        code = self._game.ask(self.space.point(x))
        return self._game.record.codes.decode(code) if code == code else None

    def chances(self, x: Point) -> dict[Any, float]:
        """The chance of each prediction at x. `predict` and `wrong` go by the likeliest."""
        label, player = self.predict(x), self._game.player
        if label is None:
            return {}
        return (
            player.chances(self.space.point(x)) if isinstance(player, Randomized) else {label: 1.0}
        )

    def wrong(self, x: Point) -> bool:
        """Whether the learner would now disagree with the target at x."""
        point, game = self.space.point(x), self._game
        return game.ask(point) != game.record.codes.encode(self.target.label(point))

    def log(self, **values: Any) -> None:
        """Put values in `trace.log` for this draw: one for all its rows, or one for each."""
        self.logged.update(values)
