"""How the C library hands out memory."""

import ctypes
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_LARGEST_BLOCK, _MOST_KEPT = 32 << 20, 256 << 20


@cache
def keep_freed_memory() -> None:
    """Make glibc keep a training step's memory for the next, which would otherwise fault in every page again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_BLOCK)
        mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT)
