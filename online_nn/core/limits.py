"""What is refused before it starts."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from online_nn.core.errors import InputError

MIB, GIB = 2**20, 2**30
KEPT_ROWS = 2 * 10**9
"""The engines number rows in 32 bits."""
DEEP_ROUNDS = 50_000
"""A deep point has digits in proportion to its round, so time and memory grow as the square."""
_BYTES_PER_SQUARED_ROUND = 0.35
_LIBRARIES = 300 * MIB
_RESERVE = 96 * MIB
_TRIFLE = 16 * MIB


@cache
def _physical_memory() -> int:
    import psutil

    total = int(psutil.virtual_memory().total)
    with suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def free_memory() -> int:
    """The bytes that this process may still take."""
    import psutil

    used = psutil.Process().memory_info()
    room = [_physical_memory() - used.rss]
    if sys.platform == "linux":
        import resource

        for kind, taken in (resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data):
            if (limit := resource.getrlimit(kind)[0]) > 0:
                room.append(limit - taken)
    return max(min(room), 0)


def fits(size: float) -> bool:
    return size < _TRIFLE or size < free_memory()


def _refusal(what: str, need: float, advice: str = "Use fewer rounds.") -> InputError:
    return InputError(
        f"{what} need about {need / GIB:,.1f} GiB, and this machine allows "
        f"{free_memory() / GIB:,.1f} GiB. {advice}"
    )


def bytes_of_rows(rows: int, dim: int, columns: int = 1) -> float:
    """What it takes to keep and search these rows, with `columns` of outcomes each."""
    return rows * (72 + 32 * dim + 16 * columns)


def check_memory(rows: int, dim: int, columns: int = 1, bounded: bool = False) -> None:
    """Refuse rows that cannot be kept. `bounded` says that the learner needs few of them."""
    advice = (
        "Use fewer rounds, or keep no trace: online-nn run, or run_trials in Python."
        if bounded
        else "Use fewer rounds, or a bounded memory such as a window."
    )
    if not fits(need := bytes_of_rows(rows, dim, columns)):
        raise _refusal(f"{rows:,} rows in {dim} dimensions", need, advice)
    if rows > KEPT_ROWS:
        raise InputError(f"At most {KEPT_ROWS:,} rows can be kept at once. {advice}")


def check_depth(deep_rounds: int) -> None:
    if deep_rounds > DEEP_ROUNDS:
        raise InputError(
            f"This run has {deep_rounds:,} rounds whose points need ever more digits, and the "
            f"limit is {DEEP_ROUNDS:,}. Use fewer rounds."
        )
    digits = _BYTES_PER_SQUARED_ROUND * deep_rounds**2
    if digits > _TRIFLE and not fits(need := digits + _LIBRARIES):
        raise _refusal(f"{deep_rounds:,} rounds whose points take ever more digits", need)


def check_room_for_digits() -> None:
    """GMP ends the whole process when it runs out of memory, so stop a little before."""
    if free_memory() < _RESERVE:
        raise InputError("The points' digits have filled the memory. Use fewer rounds.")
