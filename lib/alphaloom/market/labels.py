"""What a score is judged against."""

import numpy as np

from alphaloom.market.cross_section import rank
from alphaloom.market.panel import Panel
from alphaloom.params import LabelParams
from alphaloom.params.methods import Labels
from alphaloom.runtime.compiled import Flags, Floats, Integers
from alphaloom.runtime.errors import InputError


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


def to_learn_from(returns: Floats, kind: Labels) -> Floats:
    """Ranks keep a few wild returns from steering a fit. Models are always judged on the returns themselves."""
    return rank(returns, ~np.isnan(returns)) if kind == "ranked" else returns


def can_be_ranked(labels: Floats) -> Flags:
    """The days on which two stocks have different labels."""
    return np.fmax.reduce(labels, axis=1) > np.fmin.reduce(labels, axis=1)


def rankable_days(labels: Floats, window: str) -> Integers:
    days = np.flatnonzero(can_be_ranked(labels))
    if not len(days):
        raise InputError(f"no day of split.{window} has two stocks with different labels, so nothing can be ranked")
    return days
