"""Compiled kernels on disk.

Numba's own cache does not notice an edited callee in another file, and fails on a file that is
damaged or cannot be written. Here a file is named after all that decides its content, and carries a
checksum. Whatever goes wrong, the kernel is compiled afresh.
"""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

PACKAGE = Path(__file__).parent.parent
_ROOMS_WITH_KERNELS = ("core", "compiled", "neighbors", "learners", "viz/picture")
_CHECKSUM = sha256().digest_size


@cache
def _folders() -> list[Path]:
    """Where kernels are looked for, and kept in the first that can be written."""
    made_of = sha256(f"{sys.version} {numba.__version__} {llvmlite.__version__}".encode())
    for room in _ROOMS_WITH_KERNELS:
        for source in sorted((PACKAGE / room).glob("*.py")):
            made_of.update(source.read_bytes())
    homes = numba.config.CACHE_DIR or PACKAGE / "__pycache__", user_cache_dir("online-nn", False)
    return [Path(home, f"kernels-{made_of.hexdigest()[:16]}") for home in homes]


class KernelCache(NullCache):  # type: ignore[misc]
    """What a Numba dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, function: Callable[..., object], on_miss: list[Callable[[], None]]) -> None:
        self._name, self._on_miss = f"{function.__module__}.{function.__qualname__}", on_miss

    def _paths(self, signature: object, codegen: Any) -> list[Path]:
        variant = sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()[:16]
        return [folder / f"{self._name}-{variant}" for folder in _folders()]

    def load_overload(self, signature: object, context: Any) -> object:
        context.refresh()
        for path in self._paths(signature, context.codegen()):
            with suppress(OSError):
                content = path.read_bytes()
                checksum, pickled = content[:_CHECKSUM], content[_CHECKSUM:]
                if sha256(pickled).digest() == checksum:
                    return CompileResult._rebuild(context, *pickle.loads(pickled))
        while self._on_miss:
            self._on_miss.pop()()
        return None

    def save_overload(self, signature: object, result: Any) -> None:
        pickled = dumps(result._reduce())
        for path in self._paths(signature, result.codegen):
            draft = path.with_name(f"{path.name}.{os.getpid()}")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(sha256(pickled).digest() + pickled)
                draft.replace(path)
                return
            except OSError:
                with suppress(OSError):
                    draft.unlink()
