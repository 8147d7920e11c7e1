"""Timing that a busy moment doesn't skew."""

import os
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

COST_HEADINGS = ("seconds", "peak GB", "CPU seconds")
_SHORTEST_TURN = 0.03


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # at the peak
    cpu_seconds: float  # which a busy machine changes far less


def race(rivals: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Each one's median seconds. They take turns, after one round to warm up.

    A quick job is repeated within its turn, since the last rival's threads and memory linger for a moment.
    """
    seconds: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(1 + rounds):
        for name, work in rivals.items():
            turn = [time.perf_counter()]
            while turn[-1] - turn[0] < _SHORTEST_TURN:
                work()
                turn.append(time.perf_counter())
            seconds[name].append(statistics.median(later - earlier for earlier, later in pairwise(turn)))
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}


def peak_gigabytes(usage: resource.struct_rusage | None = None) -> float:
    """The most memory that a process has held; by default, this one."""
    return (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss * 1024 / 1e9


def process(*command: object, folder: Path | None = None) -> Cost:
    """What a whole command costs."""
    started = time.perf_counter()
    child = subprocess.Popen([str(word) for word in command], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return Cost(time.perf_counter() - started, peak_gigabytes(usage), usage.ru_utime + usage.ru_stime)
