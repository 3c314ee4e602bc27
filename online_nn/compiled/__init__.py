"""Everything that touches Numba's or LLVM's internals, and the threads that kernels run in.

Importing this package does not load Numba; making a kernel does.
"""

from online_nn.compiled.kernels import bound, helper, inlined, kernel, on_compile
from online_nn.compiled.pool import aside, cores, every, set_threads, spread, threads

__all__ = [
    "aside",
    "bound",
    "cores",
    "every",
    "helper",
    "inlined",
    "kernel",
    "on_compile",
    "set_threads",
    "spread",
    "threads",
]
