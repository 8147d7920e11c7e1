"""One pool of threads for the compiled kernels, which release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: int | None = None


def limit_threads(count: int | None) -> None:
    """Use `count` threads in this process from now on; None means every core."""
    global _limit
    _limit = count


def thread_count() -> int:
    return _limit or core_count()


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    if thread_count() == 1 or len(items) < 2:
        return [function(item) for item in items]
    return list(_pool(thread_count(), os.getpid()).map(function, items))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One per process: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix="alphaloom")
