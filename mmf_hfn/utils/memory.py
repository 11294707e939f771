"""How a training or prediction process manages its memory."""

import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h
KERNEL_LIMITS = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")


def reuse_freed_memory() -> None:
    """Have glibc keep what is freed.

    It hands each large tensor back to the system, so every step faults the same pages in again.
    That is up to 40% of the time of an encoder on a CPU.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def bound_compiled_kernels() -> None:
    """oneDNN, and torch's layer over it, each keep a kernel for the last 1,024 shapes that they met.

    Batches come in many shapes, so those would go on filling for some 20,000 posts, to half a gigabyte.
    Each reads its limit when it is first used.
    """
    for name in KERNEL_LIMITS:
        os.environ.setdefault(name, "64")


@contextmanager
def garbage_collector_paused() -> Iterator[None]:
    """For a command's imports and its corpus: they leave little garbage, which the collector would keep seeking."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()
