"""How torch and LightGBM share a machine. It imports neither."""

import sys

from alphaloom.compute.threads import thread_count

WORKER_NUMBER = "ALPHALOOM_WORKER"  # the environment variable from which a local worker knows its GPU


def openmp_threads() -> int:
    """The threads that torch or LightGBM may use.

    On macOS each brings its own OpenMP, and a process that has loaded both crashes once either starts threads.
    """
    clash = sys.platform == "darwin" and "torch" in sys.modules and "lightgbm" in sys.modules
    return 1 if clash else thread_count()
