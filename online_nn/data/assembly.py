"""From cells to a stream: which rows are whole, and what is wrong with the others."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from online_nn.core.errors import InputError
from online_nn.core.points import Exact, rounds
from online_nn.data.stream import (
    MAX_COORDINATE,
    NO_NUMBER,
    Cells,
    NoRows,
    Stream,
    show,
)


def assemble(
    x: Cells,
    y: Cells,
    times: Sequence[Cells] = (),
    *,
    skip_incomplete: bool,
    numeric_label: bool,
    part: bool = False,
) -> Stream:
    """Check features, labels and any times. All rows of a `part` may be skipped."""
    points, labels = x.values, y.values
    for cells in (y, *times):
        if len(points) != len(cells.values):
            what = "label" if cells is y else "time"
            raise InputError(
                f"{x.origin.name} has {len(points):,} rows, but {cells.origin.name} has "
                f"{len(cells.values):,} {what}s. Give one {what} for each row."
            )
    if not len(points):
        raise NoRows(x.origin.name)
    holes = [(x, _holes(x, points))]
    if numeric_label:
        holes.append((y, _holes(y, labels[:, None])))
    for cells in times if numeric_label else (y, *times):
        if cells.missing is not None and cells.missing.any():
            holes.append((cells, cells.missing[:, None]))
    found = [(cells, mask) for cells, mask in holes if mask is not None]
    incomplete = None
    if found:
        incomplete = np.any([mask.any(axis=1) for _, mask in found], axis=0)
        if not skip_incomplete:
            row = int(incomplete.argmax())
            cells, mask = next(pair for pair in found if pair[1][row].any())
            is_number = cells is x or (cells is y and numeric_label)
            raise _incomplete(cells, row, int(mask[row].argmax()), is_number, cells is x)
        if incomplete.all() and not part:
            cells, mask = max(found, key=lambda pair: int(pair[1].sum(axis=0).max()))
            raise InputError(
                f"{cells.origin.name}: every row is incomplete, most often in column "
                f"{show(cells.names[int(mask.sum(axis=0).argmax())])}. Fill it in or leave it out."
            )
    exact = {row: point for row in x.rounded if (point := _exact(x, row))}
    stream = Stream(points, labels, tuple(x.names), y.names[0], exact=exact)
    if times:
        stream = evolve(stream, times=times[0].values, label_times=times[-1].values)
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


def _incomplete(
    cells: Cells, row: int, column: int, is_number: bool, is_feature: bool
) -> InputError:
    cell = cells.given(row, column)
    if cell is None or not str(cell).strip():
        fault = "the cell is empty"
    elif not is_number:
        fault = f"{show(cell)} marks a missing value"
    elif np.isinf(cells.values.reshape(len(cells.values), -1)[row, column]):
        fault = f"{show(cell)} is not a finite number"
    else:
        fault = f"{show(cell)} is not a number"
    cures = ["skip_incomplete", "fill_gaps"] if is_feature and is_gap(cell) else ["skip_incomplete"]
    return InputError(
        f"{cells.origin.at(row, cells.names[column])}: {fault}. "
        f"Fix it, or pass {' or '.join(map(cells.origin.option, cures))}."
    )


def is_gap(cell: object) -> bool:
    """Whether a cell that is no number stands for none, and is not other text."""
    return not isinstance(cell, str) or cell.strip().lower() in NO_NUMBER
