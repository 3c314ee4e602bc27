"""A scenario's file, read as late and as seldom as can be, since a pipe gives its rows once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from itertools import chain, islice
from operator import add
from typing import TYPE_CHECKING

from attrs import define

from online_nn.core.errors import InputError
from online_nn.core.points import Ints
from online_nn.simulation.replayed import Rows
from online_nn.simulation.timing import Timing

if TYPE_CHECKING:
    from online_nn.data import Stream
    from online_nn.data.files import Reader


@define
class Reading:
    file: str
    reader: Reader
    rows: int = 0
    skipped: int = 0
    paired: int = 0
    """Of the latest pass: the rows that were read, those skipped, and those that got a label."""
    filled: Ints | None = None
    kept: Stream | None = None
    """Every row, once they have been read whole."""
    fault: InputError | None = None
    """What ended a live stream. Its run stops as at Ctrl-C, since it cannot be played again."""
    _live: bool = False
    _head: Stream | None = None
    _unread: Iterator[Stream] | None = None

    def head(self, in_parts: bool, live: bool = False) -> Stream:
        """The first rows, which tell the columns: all of them, unless they are to come in parts."""
        if self.kept or self._head or not in_parts:
            return self.kept or self._head or self.whole()
        parts, self._live = self.reader.parts(self.file, live), live
        begun = list(islice(parts, 1 if live else 2))
        self._head, self._unread = begun[0], chain(begun, parts)
        if len(begun) == 1 and not live and len(self._head.labels):
            self._keep(self._head)
        return self._head

    def parts(self) -> Iterator[Stream]:
        self.rows = self.skipped = 0
        for part in [self.kept] if self.kept else self._pass():
            self.rows, self.skipped = self.rows + len(part.labels), self.skipped + part.skipped
            self.filled = part.filled
            yield part
        if not self.rows:
            raise InputError("Every row is incomplete. Fill in the gaps, or leave out that column.")

    def pairs(self, timing: Timing) -> Iterator[Rows]:
        """Each point with the label that it is to predict."""
        from online_nn.data.stream import paired

        self.paired = 0
        try:
            for part in paired(self.parts(), timing.horizon):
                self.paired += len(part.labels)
                yield Rows.of(part)
        except InputError as error:
            if not (self._live and self.paired > timing.first):
                raise
            self.fault = error
            raise KeyboardInterrupt from None
        timing.check(self.paired, self.rows)

    def whole(self) -> Stream:
        from online_nn.data.opening import is_pipe, name_of
        from online_nn.data.stream import check_size

        if self.kept:
            return self.kept
        if not (self._head and is_pipe(self.file)):
            return self._keep(self.reader.whole(self.file))
        parts = []
        for part in self.parts():
            check_size(name_of(self.file), self.rows, len(part.features))
            parts.append(part)
        while len(parts) > 1:  # In pairs, so that each row is copied only a few times.
            parts = [reduce(add, parts[i : i + 2]) for i in range(0, len(parts), 2)]
        return self._keep(parts[0])

    def _keep(self, stream: Stream) -> Stream:
        self.kept, self.rows, self.skipped = stream, len(stream.labels), stream.skipped
        self.filled = stream.filled
        return stream

    def _pass(self) -> Iterator[Stream]:
        from online_nn.data.opening import is_pipe, name_of

        unread, self._unread = self._unread, None
        if unread is None and self._head and is_pipe(self.file):
            raise InputError(
                f"{name_of(self.file)} is too long to keep, and cannot be read again. For more "
                "than one trial, give a file."
            )
        return unread or self.reader.parts(self.file)
