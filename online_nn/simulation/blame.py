"""Naming the round in which something went wrong."""

import re
from traceback import walk_tb
from typing import NoReturn

from online_nn.core.errors import InputError, RoundError
from online_nn.core.points import Exact


def blame(error: Exception, row: int) -> NoReturn:
    """Raise the error again with its round, unless it has one."""
    if isinstance(error, RoundError | MemoryError):
        raise error
    if isinstance(error, InputError):
        if str(error).startswith("Round ") or not row:
            raise error
        raise InputError(f"Round {row}: {error}") from None
    if isinstance(error, TypeError | AttributeError) and _choked_on_digits(error):
        raise InputError(
            f"Round {row}: this process plays points with more digits than a float has, "
            "as gmpy2.mpq, which NumPy's functions do not take. Write your function with "
            "+, -, * and comparisons, or round with float(x[0])."
        ) from error
    raise RoundError(f"Round {row}: {type(error).__name__}: {error}") from error


def _choked_on_digits(error: Exception) -> bool:
    """Whether NumPy refused the coordinates of an exact point."""
    frames = (frame for frame, _ in walk_tb(error.__traceback__))
    given = any(type(value) is Exact for frame in frames for value in frame.f_locals.values())
    return given and re.search("ufunc|mpq|dtype", str(error)) is not None
