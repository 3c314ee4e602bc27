"""The one loop. A source gives points and labels, the referee scores them, a sink gets chunks."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import Generic, Protocol, TypeVar

from attrs import frozen

from online_nn.core.stopping import never_deaf, uninterrupted
from online_nn.simulation.chunk import Chunk
from online_nn.simulation.referee import Referee

Sink = Callable[[Chunk], object]


class Source(Protocol):
    pause: float
    """For how many seconds its points may wait to be scored together."""

    def play(self) -> bool:
        """Put the next points on the sheet. False if there are no more."""

    def settle(self) -> None:
        """Label the points that wait, and have the referee score them."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `trace` holds the finished rounds that no sink has had, marked as partial."""

    def __init__(self, trace: Chunk) -> None:
        super().__init__()
        self.trace = trace


S = TypeVar("S", bound=Source, covariant=True)


@frozen
class Game(Generic[S]):
    source: S
    referee: Referee

    def advance(self, sink: Sink = lambda chunk: None) -> None:
        """Play all that the source has. Each time that the sheet is full, the sink gets a chunk."""
        source, sheet = self.source, self.referee.sheet
        due = perf_counter() + source.pause
        while source.play():
            if sheet.played >= sheet.full_at:
                source.settle()
                with uninterrupted():
                    sink(sheet.cut())
            elif perf_counter() >= due and not sheet.gathers:
                source.settle()
                due = perf_counter() + source.pause
        source.settle()

    def play(
        self, sink: Sink = lambda chunk: None, at_end: Callable[[], object] = lambda: None
    ) -> Chunk:
        """Return the last chunk, which is the whole `Trace` if the sheet has room for every row."""
        try:
            with never_deaf():
                self.advance(sink)
                at_end()
        except KeyboardInterrupt:
            raise Interrupted(self.referee.sheet.cut(last=True, interrupted=True)) from None
        self.referee.dismiss()
        return self.referee.sheet.cut(last=True)
