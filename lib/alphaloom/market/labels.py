"""What a score is judged against."""

import numpy as np

from alphaloom.market.panel import Panel
from alphaloom.params import LabelParams
from alphaloom.runtime.compiled import Floats


def forward_returns(panel: Panel, label: LabelParams, days: slice | None = None) -> Floats:
    """The return from close t+lag to close t+lag+horizon, for each day's traded members.

    It reads no bar after `days`, so a label that would reach past them is missing, as is one whose
    entry day had no trading. It exits at the last traded close: dropping the stocks that are later
    suspended or delisted would flatter every signal.
    """
    start, stop, _ = (days or slice(None)).indices(len(panel.dates))
    close = panel.fields["close"]
    returns = np.full((stop - start, len(panel.symbols)), np.nan, np.float32)
    matured = stop - start - label.lag - label.horizon
    if matured > 0:
        entry = close[start + label.lag : stop - label.horizon]
        exit_ = np.take_along_axis(close, panel.last_traded[stop - matured : stop].clip(0), axis=0)
        np.copyto(returns[:matured], (exit_ - entry) / entry, where=panel.universe[start : start + matured])
    return returns
