"""Rolling kernels for a window's highest and lowest values. They use the pivot of `window_sums`."""

import numpy as np

from alphaloom.compute.compiled import kernel
from alphaloom.types import Floats


@kernel
def _larger(a: np.float32, b: np.float32) -> np.float32:
    return a if (a > b) | (a != a) else b


@kernel
def value(x: Floats, d: int, direction: np.float32, out: Floats) -> None:
    """The maximum for direction 1, the minimum for -1."""
    days, stocks = out.shape
    older = np.full((d, stocks), -np.inf, np.float32)
    newer = np.empty(stocks, np.float32)
    for first in range(0, days, d):
        pivot = first + d - 1
        for i in range(d - 2, -1, -1):
            for s in range(stocks):
                older[i, s] = _larger(older[i + 1, s], direction * x[first + i, s])
        newer.fill(-np.inf)
        for i in range(min(d, days - first)):
            for s in range(stocks):
                newer[s] = _larger(newer[s], direction * x[pivot + i, s])
                out[first + i, s] = direction * _larger(newer[s], older[i, s])


@kernel
def position(x: Floats, d: int, direction: np.float32, out: Floats) -> None:
    """Where the maximum (direction 1) or minimum (-1) lies, from 1 (oldest) to d. A tie goes to the older."""
    days, stocks = out.shape
    older, older_at = np.full((d, stocks), -np.inf, np.float32), np.zeros((d, stocks), np.float32)
    newer, newer_at = np.empty(stocks, np.float32), np.zeros(stocks, np.float32)
    for first in range(0, days, d):
        pivot = first + d - 1
        for i in range(d - 2, -1, -1):
            for s in range(stocks):
                today = direction * x[first + i, s]
                best, at = older[i + 1, s], older_at[i + 1, s]
                wins = (today >= best) | (today != today)
                older[i, s], older_at[i, s] = today if wins else best, np.float32(i) if wins else at
        newer.fill(-np.inf)
        for i in range(min(d, days - first)):
            for s in range(stocks):
                today = direction * x[pivot + i, s]
                best, at = newer[s], newer_at[s]
                wins = (today > best) | (today != today)
                best, at = today if wins else best, np.float32(d - 1 + i) if wins else at
                newer[s], newer_at[s] = best, at
                rival, rival_at = older[i, s], older_at[i, s]
                place = (rival_at if rival >= best else at) + np.float32(1 - i)
                out[first + i, s] = place if (best == best) & (rival == rival) else np.float32(np.nan)
