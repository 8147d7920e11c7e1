"""One pool of threads for the compiled kernels, which release the GIL."""

import os
from collections import deque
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
    """How many threads this process may use."""
    return _limit or core_count()


def core_count() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The function's result for each item, in order. The caller works too, which spares short jobs a hand-over."""
    results: dict[int, Result] = {}
    waiting = deque(enumerate(items))

    def work() -> None:
        try:
            while True:
                try:
                    number, item = waiting.popleft()
                except IndexError:
                    return
                results[number] = function(item)
        finally:
            waiting.clear()  # after an error, the others stop too

    helpers = [_pool(thread_count(), os.getpid()).submit(work) for _ in range(min(thread_count(), len(items)) - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[number] for number in range(len(items))]


def alongside(main: Callable[[], Result], other: Callable[[], object]) -> Result:
    """The result of `main`, which runs in this thread, where Ctrl-C reaches it. `other` runs in a spare one, if any."""
    helper = _pool(thread_count(), os.getpid()).submit(other) if thread_count() > 1 else None
    try:
        result = main()
    finally:
        is_running = helper is not None and not helper.cancel()
        if helper and is_running:
            helper.result()
    if not is_running:
        other()
    return result


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One per process: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix="alphaloom")
