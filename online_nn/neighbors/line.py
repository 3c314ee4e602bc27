"""The line engine: 1-NN with full memory in one dimension, by one sort and one sweep."""

import sys
from collections.abc import Callable
from functools import cache

import numpy as np

from online_nn.compiled import kernel
from online_nn.core.points import Floats, Ints, Number

# Loading Numba takes as long as interpreting the sweep over this many rows.
_allowance = 100_000


def _sweep(values: Number, rows: Number, stack: Number, out: Ints) -> None:
    """Given values in order, equal ones by row, set out[row] to each row's nearest earlier row.

    That is the closest position on its left or its right with a smaller row. The stack holds the
    positions that still wait for the one on their right.
    """
    size = len(values)
    depth = run = 0
    for right in range(size + 1):
        if 0 < right < size and values[right] == values[run]:
            out[rows[right]] = rows[run]
            continue
        run = right
        while depth and (right == size or rows[stack[depth - 1]] > rows[right]):
            depth -= 1
            at, best = stack[depth], right
            if depth:
                best = left = stack[depth - 1]
                if right < size:
                    # Rounded gaps that differ are in the true order; else compare the remainders.
                    a, q, b = values[left], values[at], values[right]
                    before, after = q - a, b - q
                    if before == after:
                        back, forth = before - q, after - b
                        before, after = (
                            (q - (before - back)) - (a + back),
                            (b - (after - forth)) - (q + forth),
                        )
                    if after < before or (after == before and rows[right] < rows[left]):
                        best = right
            out[rows[at]] = rows[best] if best < size else -1
        stack[depth] = right
        depth += 1


@cache
def _compiled() -> Callable[[Floats, Ints, Ints, Ints], None]:
    return kernel(_sweep)


def _in_order(x: Floats) -> tuple[Floats, Ints]:
    """A stable sort. Sorting keys with the row in their low bits is far quicker than argsort."""
    bits = len(x).bit_length()
    low, span = x.min(), max(float(np.ptp(x)), 1e-280)
    keys = ((x - low) * (2.0 ** (62 - bits) / span)).astype(np.int64)
    keys <<= bits
    keys |= np.arange(len(x))
    keys.sort()
    keys &= (1 << bits) - 1
    values = x[keys]
    if (values[1:] < values[:-1]).any():
        order = values.argsort(kind="stable")
        return values[order], keys[order]
    return values, keys


def nearest_earlier(x: Floats) -> Ints:
    """For each value, the nearest earlier row; -1 for row 0."""
    global _allowance
    values, rows = _in_order(x)
    out, stack = np.empty(len(x), np.int32), np.empty(len(x) + 1, np.int32)
    _allowance -= len(x)
    if _allowance > 0 and "numba" not in sys.modules:
        _sweep(values.tolist(), rows.tolist(), stack.tolist(), out)
    else:
        _compiled()(values, rows, stack, out)
    return out
