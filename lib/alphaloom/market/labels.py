"""What a score is judged against."""

import numpy as np

from alphaloom.compute.threads import parallel_map
from alphaloom.errors import InputError
from alphaloom.market.cross_section import rank
from alphaloom.market.delisting import DELISTING_RETURN
from alphaloom.market.limits import UP, at_limit
from alphaloom.market.panel import Panel
from alphaloom.market.periods import periods
from alphaloom.params import LabelParams
from alphaloom.params.methods import Labels
from alphaloom.types import Flags, Floats, Integers


def forward_returns(panel: Panel, label: LabelParams, days: slice | None = None) -> Floats:
    """The return from close t+lag to close t+lag+horizon, for each day's traded members.

    It reads no bar after `days`, so a label that would reach past them is missing. So is one whose stock
    couldn't be bought on its entry day: it didn't trade, or it closed at its upper limit. (With no lag
    nothing could be bought, and the label is the papers' plain return.) It exits at the last traded close,
    with any delisting return: dropping the stocks that are later suspended or delisted would flatter every signal.
    """
    start, stop, _ = (days or slice(None)).indices(len(panel.dates))
    returns = np.full((stop - start, len(panel.symbols)), np.nan, np.float32)
    matured = slice(start, stop - label.lag - label.horizon)

    def write(period: slice) -> None:
        _write_returns(panel, label, period, returns[period.start - start : period.stop - start])

    if matured.stop > start:
        parallel_map(write, periods(matured, len(panel.symbols)))
    return returns


def realised_returns(panel: Panel, label: LabelParams, days: slice) -> Floats:
    """As `forward_returns`, but reading the later bars too. They are for judging, never for learning or choosing."""
    reach = slice(days.start, days.stop + label.lag + label.horizon)
    return forward_returns(panel, label, reach)[: days.stop - days.start]


def _write_returns(panel: Panel, label: LabelParams, days: slice, out: Floats) -> None:
    close = panel.fields["close"]
    entry_days = slice(days.start + label.lag, days.stop + label.lag)
    entry = close[entry_days]
    exit_ = panel.carried(close, slice(entry_days.start + label.horizon, entry_days.stop + label.horizon))
    if DELISTING_RETURN in panel.quotes:
        _exit_at_delistings(exit_, panel, entry_days, label.horizon)
    labelled = panel.universe[days]
    if label.lag:
        labelled = labelled & ~at_limit(panel, entry_days, UP)
    np.copyto(out, (exit_ - entry) / entry, where=labelled)


def _exit_at_delistings(exit_: Floats, panel: Panel, entry_days: slice, horizon: int) -> None:
    """A holding ends at the first delisting after its entry, and can't start on the day of one."""
    given = panel.quotes[DELISTING_RETURN][entry_days.start : entry_days.stop + horizon]
    for row, stock in np.argwhere(~np.isnan(given))[::-1]:
        last_close = panel.fields["close"][panel.last_traded[entry_days.start + row, stock], stock]
        exit_[max(0, row - horizon) : row, stock] = last_close * (1 + given[row, stock])
        exit_[row : row + 1, stock] = np.nan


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
