"""How functions become kernels."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar, cast

from online_nn.compiled.pool import off_main_thread
from online_nn.core.errors import InputError

F = TypeVar("F", bound=Callable[..., object])
# A callee inherits `forceinline` unless it says otherwise, which makes compiling six times slower.
_OPTIONS = {"error_model": "numpy", "forceinline": False, "no_cfunc_wrapper": True, "_nrt": False}

on_compile: list[Callable[[], None]] = []
"""Called once, when a kernel is not in the cache and has to be compiled."""

_entry_points: dict[object, Callable[..., int]] = {}


def _jit(function: Callable[..., object], **options: bool) -> Any:
    import numba

    if numba.config.DISABLE_JIT:
        raise InputError("The search is compiled by Numba, so unset NUMBA_DISABLE_JIT.")
    return numba.njit(**_OPTIONS | options)(function)


def kernel(function: F) -> F:
    """Compile on first use, and keep the result on disk where anywhere is writable.

    Kernels never allocate, so reference counting is off; their callers pass scratch space.
    """
    from online_nn.compiled.cache import KernelCache

    dispatcher = _jit(function, nogil=True)
    dispatcher._cache = KernelCache(function, on_compile)
    # LLVM calls back into Python, and a Ctrl-C that is raised in there would be lost.
    compile_here = dispatcher.compile
    dispatcher.compile = lambda signature: off_main_thread(partial(compile_here, signature))
    return cast(F, dispatcher)


def helper(function: F) -> F:
    """A function that only kernels call. Having no Python entry point, it compiles sooner."""
    return cast(F, _jit(function, no_cpython_wrapper=True))


def inlined(function: F) -> F:
    """A helper on a hot path, whose many arguments would cost more to pass than it does to run."""
    return cast(F, _jit(function, no_cpython_wrapper=True, forceinline=True))


def bound(
    function: Any, fixed: tuple[object, ...], integers: int, variant: Hashable
) -> Callable[..., int]:
    """A kernel with its first arguments fixed and the rest integers, with no type check.

    The types of the fixed arguments must be the same wherever `variant` is.
    """
    from numba import int64, typeof

    if (key := (function, variant)) not in _entry_points:
        _entry_points[key] = function.compile((*map(typeof, fixed), *[int64] * integers))
    return partial(_entry_points[key], *fixed)
