"""A progress bar on stderr, for work that turns out to be long."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

_UNKNOWN = 2**62  # `NEVER`, without the import of NumPy.


@contextmanager
def progress_bar(total: int, unit: str = "rounds") -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the amount done. Nothing is drawn or imported for a second."""
    bar = None
    due = perf_counter() + 1

    def show(done: int) -> None:
        nonlocal bar
        if bar is not None:
            bar.update(min(done, total) - bar.n)
        elif perf_counter() > due:
            from tqdm import tqdm

            bar = tqdm(
                total=total if total < _UNKNOWN else None,
                initial=min(done, total),
                unit=f" {unit}",
                unit_scale=total > 9999,
                leave=False,
                disable=None,
            )

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()
