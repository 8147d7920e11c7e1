"""Kernels that work cell by cell. A missing operand gives a missing value, and so does a result that isn't finite.

An operand with one row stands for every day.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from alphaloom.compute.compiled import kernel, rounded
from alphaloom.types import Floats

ADD, SUBTRACT, MULTIPLY, DIVIDE, LARGER, SMALLER = range(6)


@kernel
def arithmetic(x: Floats, y: Floats, operation: int, out: Floats) -> None:
    """One of the operations above."""
    days, stocks = out.shape
    for t in range(days):
        left, right = x[min(t, len(x) - 1)], y[min(t, len(y) - 1)]
        row = out[t]
        # One loop for each, so that each vectorises.
        if operation == ADD:
            for s in range(stocks):
                row[s] = rounded(left[s] + right[s])
        elif operation == SUBTRACT:
            for s in range(stocks):
                row[s] = rounded(left[s] - right[s])
        elif operation == MULTIPLY:
            for s in range(stocks):
                row[s] = rounded(left[s] * right[s])
        elif operation == DIVIDE:
            for s in range(stocks):
                row[s] = rounded(left[s] / right[s])
        else:
            for s in range(stocks):
                a, b = left[s], right[s]
                row[s] = a if ((a > b) == (operation == LARGER)) & (b == b) | (a != a) else b


def keeping_missing(ufunc: Callable[..., Any]) -> Callable[..., None]:
    """A kernel from a NumPy function that would give an infinite answer, or one despite a missing operand."""

    def apply(*arrays: Floats) -> None:
        ufunc(*arrays[:-1], out=arrays[-1])
        _copy_missing(arrays[0], arrays[-2], arrays[-1])

    return apply


def is_missing(x: Floats, out: Floats) -> None:
    """1 where x is missing, else 0."""
    np.isnan(x, out=out)


def normal_quantile(x: Floats, out: Floats) -> None:
    """The value below which that share of a standard normal distribution lies."""
    from scipy.special import ndtri  # which is slow to import

    keeping_missing(ndtri)(x, out)


@kernel
def choose(condition: Floats, x: Floats, y: Floats, out: Floats) -> None:
    """x where the condition isn't 0, else y."""
    for t in range(len(out)):
        tests = condition[min(t, len(condition) - 1)]
        left, right = x[min(t, len(x) - 1)], y[min(t, len(y) - 1)]
        for s in range(out.shape[1]):
            test, when_true, when_false = tests[s], left[s], right[s]
            out[t, s] = (when_true if test != 0 else when_false) + (test - test)


@kernel
def _copy_missing(x: Floats, y: Floats, out: Floats) -> None:
    for t in range(len(out)):
        left, right = x[min(t, len(x) - 1)], y[min(t, len(y) - 1)]
        row = out[t]
        for s in range(len(row)):
            row[s] = rounded(row[s]) + (left[s] - left[s]) + (right[s] - right[s])
