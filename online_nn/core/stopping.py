"""Being told to stop: by Ctrl-C, by `kill`, or by a terminal that closes."""

from __future__ import annotations

import math
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_ECHO = 2
"""Within these seconds, a repeat counts as the same signal. `timeout` signals a process and then
its group, and Python may hear the second only after a slow import."""


class _Heard:
    """The latest signal that stopped a command, and when."""

    number: int = signal.SIGINT
    at = -math.inf


@contextmanager
def _handling(handle: Callable[[int], None]) -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays so."""
    on_main = threading.current_thread() is threading.main_thread()
    usual = {number: signal.getsignal(number) for number in _SIGNALS if on_main}
    usual = {number: old for number, old in usual.items() if old not in (signal.SIG_IGN, None)}
    try:
        for number in usual:
            signal.signal(number, lambda heard, _: handle(heard))
        yield
    finally:
        for number, old in usual.items():
            signal.signal(number, old)


@contextmanager
def never_deaf() -> Iterator[None]:
    """Repeat a Ctrl-C that Python drops, as it does in a finalizer or in a callback from C."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = sys.unraisablehook

    def repeat(lost: sys.UnraisableHookArgs) -> None:
        if lost.exc_type is KeyboardInterrupt:
            _Heard.at = -math.inf
            threading.Timer(0.01, signal.raise_signal, [last_signal()]).start()
        else:
            usual(lost)

    sys.unraisablehook = repeat
    try:
        yield
    finally:
        sys.unraisablehook = usual


@contextmanager
def as_ctrl_c() -> Iterator[None]:
    """Each of the signals raises `KeyboardInterrupt`."""

    def interrupt(number: int) -> None:
        if monotonic() > _Heard.at + _ECHO:
            _Heard.number, _Heard.at = number, monotonic()
            raise KeyboardInterrupt

    _Heard.number, _Heard.at = signal.SIGINT, -math.inf
    with _handling(interrupt), never_deaf():
        yield


def last_signal() -> int:
    return _Heard.number


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put the signals off until the block ends."""
    heard: list[int] = []
    with _handling(heard.append):
        yield
    if heard:
        signal.raise_signal(heard[0])
