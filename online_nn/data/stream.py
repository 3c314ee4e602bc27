"""A checked stream, and the rules that every source of one shares."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from online_nn.core.errors import InputError, unknown
from online_nn.core.points import Array, Block, Exact, Ints, joined, rounds

MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
MAX_BYTES = 2 * 2**30
MAX_COORDINATE = 1e300
_PAST_THE_LIMIT = (
    "Use a part of it. A lone text, Parquet or .npy file, replayed with a --window, may have any "
    "number of rows."
)

Key = str | int
Keys = Key | Iterable[Key]


class NoRows(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has no rows of data. Give at least one.")


@frozen(eq=False)
class Stream:
    """Labeled points in order of arrival. `skipped` counts the incomplete rows left out."""

    points: NDArray[np.float64]
    labels: Array
    features: tuple[str, ...]
    label: str
    skipped: int = 0
    exact: dict[int, Exact] = field(factory=dict)
    """By row, the points that float64 would change."""
    positions: Ints | None = None
    """Where each row stood, if some were skipped."""
    left_out: Mapping[str, str] = field(factory=dict)
    """The columns that the file itself says are no features, each with what it is."""
    label_is_numeric: bool = False
    """Whether the file declares it so."""

    @property
    def block(self) -> Block:
        return Block(self.points, self.exact)

    def _rows(self, points: Block, labels: Array) -> "Stream":
        return evolve(self, points=points.x, exact=points.exact, labels=labels, positions=None)

    def take(self, rows: Ints) -> "Stream":
        return self._rows(self.block.take(rows), self.labels[rows])

    def ahead(self, horizon: int) -> "Stream":
        """Each row with the label `horizon` rows on, where that row is there and not skipped."""
        if self.positions is None or not horizon:
            labels = self.labels[horizon:]
            return self._rows(self.block.part(0, len(labels)), labels)
        _, rows, later = np.intersect1d(self.positions + horizon, self.positions, True, True)
        return self._rows(self.block.take(rows), self.labels[later])

    @property
    def places(self) -> Ints:
        return np.arange(len(self.labels)) if self.positions is None else self.positions

    def __add__(self, later: "Stream") -> "Stream":
        rows = self._rows(self.block + later.block, joined([self.labels, later.labels]))
        if not (skipped := self.skipped + later.skipped):
            return rows
        places = np.append(self.places, len(self.labels) + self.skipped + later.places)
        return evolve(rows, skipped=skipped, positions=places)


def paired(parts: Iterable[Stream], horizon: int) -> Iterator[Stream]:
    """`ahead` for a stream that comes in parts."""
    waiting = None
    for part in parts:
        rows = part if waiting is None else waiting + part
        yield rows.ahead(horizon)
        if horizon:
            span = len(rows.labels) + rows.skipped
            start = max(span - horizon, 0)
            kept = np.flatnonzero(rows.places >= start)
            skipped = span - start - len(kept)
            waiting = evolve(rows.take(kept), skipped=skipped, positions=rows.places[kept] - start)


@frozen
class Origin:
    """Where a table came from, so that an error can point into it in the user's own terms."""

    name: str
    is_file: bool = True
    lines: Sequence[int] | NDArray[np.int64] | None = None
    first_row: int = 0

    def at(self, row: int, column: str) -> str:
        place = f"row {self.first_row + row}" if self.lines is None else f"line {self.lines[row]}"
        return f'{self.name}, {place}, column "{column}"'

    def option(self, name: str, value: str | None = None) -> str:
        if not self.is_file:
            return f"{name}={True if value is None else [value]} in online_nn.data.as_stream"
        flag = "--" + name.replace("_", "-")
        if value is None:
            return flag
        return f"{flag} {value}" if value.replace("_", "").isalnum() else f'{flag} "{value}"'

    def no_feature(self, column: str, reason: str) -> InputError:
        return InputError(
            f"{self.name}, column {show(column)}: {reason}. Leave it out with "
            f"{self.option('drop', column)}, or list the columns to use in --features."
        )

    def not_numbers(self, column: str, example: object, *, is_label: bool) -> InputError:
        advice = (
            "Regression needs a column of numbers as its label."
            if is_label
            else f"Leave it out with {self.option('drop', column)}."
        )
        return InputError(
            f'{self.name}, column "{column}": it holds text or dates, such as {show(example)}, '
            f"not numbers. {advice}"
        )


@frozen(eq=False)
class Cells:
    """Columns of one table, converted. A number that could not be read is NaN in `values`."""

    origin: Origin
    names: Sequence[str]
    values: Array
    given: Callable[[int, int], object]
    missing: NDArray[np.bool_] | None = None
    rounded: Iterable[int] = ()
    """The rows in which `values` may differ from what is given."""


def show(cell: object) -> str:
    """A cell, short and on one line."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(cell)[:41])
    return f'"{text[:40]}…"' if text[40:] else f'"{text}"'


def listing(names: Sequence[str]) -> str:
    shown = [show(name)[1:-1] for name in names[:20]]
    return ", ".join(shown if len(names) <= 20 else [*shown[:-1], "…", show(names[-1])[1:-1]])


def numbered(count: int) -> list[str]:
    """The names of columns that have none."""
    return [str(i + 1) for i in range(count)]


def check_size(name: str, rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{name} is over the limit of {limit:,} {what}. {_PAST_THE_LIMIT}")


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is over the limit of {MAX_BYTES:,} bytes, uncompressed. {_PAST_THE_LIMIT}"
        )


def as_keys(keys: Keys) -> list[Key]:
    return list(keys) if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]


def fold(name: str) -> str:
    return " ".join(name.casefold().split())


def find(origin: Origin, names: Sequence[str], key: Key) -> int:
    """The position of a column: by exact name, else by name in any case, else by number."""
    if isinstance(key, str):
        found = [i for i, name in enumerate(names) if name == key]
        found = found or [i for i, name in enumerate(names) if fold(name) == fold(key)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"{origin.name}: columns {found[0] + 1} and {found[1] + 1} are both named "
                f"{show(key)}. Give the number of the one that you mean."
            )
    number = str(key).strip()
    if number.isdecimal() and len(number) < 10 and 1 <= int(number) <= len(names):
        return int(number) - 1
    if list(names) == numbered(len(names)) or number.lstrip("-").isdecimal():
        raise InputError(
            f"{origin.name} has no column {show(key)}. Give a number from 1 to {len(names)}."
        )
    raise InputError(f"{origin.name}: {unknown('column', key, names)}")


def choose(
    origin: Origin,
    names: Sequence[str],
    label: int | None,
    features: Keys | None,
    drop: Keys,
    suspects: Mapping[int, str],
    left_out: Iterable[int] = (),
) -> list[int]:
    """The positions of the features. Those in doubt or left out count only if they are listed."""
    dropped = {find(origin, names, key) for key in as_keys(drop)}
    if features is None:
        chosen = sorted(set(range(len(names))) - {label, *dropped, *left_out})
        for i in chosen:
            if i in suspects:
                raise origin.no_feature(names[i], suspects[i])
    else:
        chosen = [find(origin, names, key) for key in as_keys(features)]
        chosen = [i for i in chosen if i not in dropped]
        if label is not None and label in chosen:
            raise InputError(
                f"{origin.name}: {show(names[label])} is the label. Take it out of the features."
            )
        if len(set(chosen)) < len(chosen):
            raise InputError(f"{origin.name}: a feature is listed twice. List each one once.")
    if not chosen:
        raise InputError(f"{origin.name} has no column left as a feature. Keep at least one.")
    return chosen


def assemble(
    x: Cells, y: Cells, *, skip_incomplete: bool, numeric_label: bool, part: bool = False
) -> Stream:
    """Check features and labels row by row. All the rows of a `part` may be skipped."""
    points, labels = x.values, y.values
    if len(points) != len(labels):
        raise InputError(
            f"{x.origin.name} has {len(points):,} rows, but {y.origin.name} has "
            f"{len(labels):,} labels. Give one label for each row."
        )
    if not len(points):
        raise NoRows(x.origin.name)
    holes = [(x, _holes(x, points))]
    if numeric_label:
        holes.append((y, _holes(y, labels[:, None])))
    elif y.missing is not None and y.missing.any():
        holes.append((y, y.missing[:, None]))
    found = [(cells, mask) for cells, mask in holes if mask is not None]
    incomplete = None
    if found:
        incomplete = np.any([mask.any(axis=1) for _, mask in found], axis=0)
        if not skip_incomplete:
            row = int(incomplete.argmax())
            cells, mask = next(pair for pair in found if pair[1][row].any())
            raise _incomplete(cells, row, int(mask[row].argmax()), cells is x or numeric_label)
        if incomplete.all() and not part:
            cells, mask = max(found, key=lambda pair: int(pair[1].sum(axis=0).max()))
            raise InputError(
                f"{cells.origin.name}: every row is incomplete, most often in column "
                f"{show(cells.names[int(mask.sum(axis=0).argmax())])}. Fill it in or leave it out."
            )
    exact = {row: point for row in x.rounded if (point := _exact(x, row))}
    stream = Stream(points, labels, tuple(x.names), y.names[0], exact=exact)
    if incomplete is None:
        return stream
    kept = np.flatnonzero(~incomplete)
    return evolve(stream.take(kept), skipped=len(points) - len(kept), positions=kept)


def _exact(x: Cells, row: int) -> Exact | None:
    near = x.values[row].tolist()
    given = [x.given(row, i) for i in range(len(near))]
    if not (any(map(rounds, given)) and np.isfinite(near).all()):
        return None
    return Exact(c if rounds(c) else fast for c, fast in zip(given, near, strict=True))


def beyond_whole_floats(values: NDArray[np.float64]) -> list[int]:
    """The rows with a number so large that float64 skips whole numbers there."""
    if not values.size or -(2.0**53) < values.min() <= values.max() < 2.0**53:
        return []
    return np.flatnonzero((np.abs(values) >= 2.0**53).any(axis=1)).tolist()


def _holes(cells: Cells, values: NDArray[np.float64]) -> NDArray[np.bool_] | None:
    # NaN fails both comparisons, so two passes with no temporary clear a clean array.
    if values.min() >= -MAX_COORDINATE and values.max() <= MAX_COORDINATE:
        return None
    finite = np.isfinite(values)
    huge = finite & (np.abs(values) > MAX_COORDINATE)
    if huge.any():
        row, column = divmod(int(huge.argmax()), values.shape[1])
        raise InputError(
            f"{cells.origin.at(row, cells.names[column])}: {values[row, column]} is beyond the "
            f"limit of {MAX_COORDINATE:g} in magnitude. Rescale the column."
        )
    return ~finite


def _incomplete(cells: Cells, row: int, column: int, is_number: bool) -> InputError:
    cell = cells.given(row, column)
    if cell is None or not str(cell).strip():
        fault = "the cell is empty"
    elif not is_number:
        fault = f"{show(cell)} marks a missing label"
    elif np.isinf(cells.values.reshape(len(cells.values), -1)[row, column]):
        fault = f"{show(cell)} is not a finite number"
    else:
        fault = f"{show(cell)} is not a number"
    return InputError(
        f"{cells.origin.at(row, cells.names[column])}: {fault}. "
        f"Fix it, or pass {cells.origin.option('skip_incomplete')}."
    )
