"""Functions that a formula may call, which stand for a call to an operator."""

import math

from alphaloom.errors import InputError
from alphaloom.formulas.operators import OPERATORS
from alphaloom.formulas.tree import Call, Formula

_FORGOTTEN = 1e-4  # the share of an endless average's weight that its window may leave out


def sma(x: Formula, n: float, m: float) -> Call:
    """The recursive average y = (m x + (n - m) y') / n, cut to a window so that it ignores where the data starts."""
    if not 0 < m <= n:
        raise InputError(f"SMA(x,n,m) needs 0 < m <= n, not n = {n:g} and m = {m:g}")
    decay = 1 - m / n
    if decay == 1:
        raise InputError(f"SMA(x,{n:g},{m:g}) forgets too slowly to fit any window")
    days = math.ceil(math.log(_FORGOTTEN) / math.log(decay)) if decay else 1
    return Call(OPERATORS["Decay"], (x,), days, decay)
