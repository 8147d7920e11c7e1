"""Kernels made from a user's NumPy function. It sees only complete inputs, and only those that a value may use."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from alphaloom.errors import InputError, first_line
from alphaloom.types import Floats

_WINDOW_CELLS = 1 << 20  # how many are copied at a time


def over_cells(name: str, function: Callable[..., Any], *arguments: Any) -> None:
    """The kernel of a function from n cells of each operand to n values."""
    *operands, out = arguments
    operands = [np.broadcast_to(values, out.shape) for values in operands]
    _fill(name, function, operands, _complete(operands), out)


def over_windows(name: str, function: Callable[..., Any], *arguments: Any) -> None:
    """The kernel of a function from n x d windows of each operand to n values."""
    *operands, days, out = arguments
    complete = sliding_window_view(_complete(operands), days, axis=0)
    windows = [sliding_window_view(values, days, axis=0) for values in operands]
    step = max(1, _WINDOW_CELLS // max(1, days * out.shape[1]))
    for first in range(0, len(out), step):
        rows = slice(first, first + step)
        _fill(name, function, [window[rows] for window in windows], complete[rows].all(axis=-1), out[rows])


def across_stocks(name: str, function: Callable[..., Any], *arguments: Any) -> None:
    """The kernel of a function from one day's stocks to a value for each."""
    *operands, among, out = arguments
    complete = among & _complete(operands)
    for day in range(len(out)):
        _fill(name, function, [values[day] for values in operands], complete[day], out[day])


def _complete(operands: Sequence[Floats]) -> Any:
    return np.logical_and.reduce([~np.isnan(values) for values in operands])


def _fill(name: str, function: Callable[..., Any], operands: Sequence[Floats], complete: Any, out: Floats) -> None:
    out.fill(np.nan)
    if not complete.any():
        return
    inputs = [values[complete].astype(np.float64) for values in operands]
    shape = inputs[0].shape
    try:
        result = np.asarray(function(*inputs)).astype(np.float32, casting="same_kind")
    except Exception as error:  # it is the user's code
        raise InputError(f"{name}'s function failed on an array of shape {shape}: {first_line(error)}") from error
    if result.shape != shape[:1]:
        hint = ": reduce each window along axis=-1" if len(shape) == 2 else ""
        raise InputError(f"{name}'s function should turn shape {shape} into {shape[:1]}, not {result.shape}{hint}")
    out[complete] = np.where(np.isfinite(result), result, np.nan)
