"""What a user should know about a backtest, beyond its figures."""

from typing import Any

import numpy as np
import pandas as pd

from alphaloom.backtest.exchange import Exchange
from alphaloom.market.weights import INDEX_WEIGHT
from alphaloom.params import BacktestParams
from alphaloom.portfolio.risk import HALF_LIFE

_MUCH_CASH = 0.05
_MOST_OF_THE_INDEX = 0.99
# A tracking error this far from the mandate's, as a share of it, is pointed out.
_FAR_FROM_THE_MANDATE = 0.2


def trading_notes(
    exchange: Exchange, params: BacktestParams, metrics: dict[str, Any], daily: pd.DataFrame
) -> list[str]:
    notes = [
        f"{count:,} rows of the signal were not used: {reason.replace('_', ' ')}."
        for reason, count in metrics["lost_signal_rows"].items()
        if count
    ]
    strategy, against_cash = metrics["strategy"], metrics["benchmark"]["kind"] == "cash"
    if strategy in ("top_k", "sleeves") and params.stocks >= (most := exchange.universe.sum(axis=1).max()):
        notes.append(f"backtest.top_k is {params.stocks} of only {most} stocks, so the scores pick nothing: lower it.")
    if against_cash and exchange.market == "cn":
        notes.append("Every stock is taken to be borrowable, which few A-shares are.")
    if not against_cash and strategy != "weights" and metrics["mean_cash"] > _MUCH_CASH:
        notes.append(f"On average {metrics['mean_cash']:.0%} of the account lay in cash. The blocked orders say why.")
    if "index_return" in daily and (missing := daily["index_return"].isna().sum()):
        notes.append(f"The index has no return for {missing:,} of the days, so it is compared on the others.")
    if INDEX_WEIGHT in exchange.panel.quotes and not against_cash:
        covered = exchange.panel.quotes[INDEX_WEIGHT][exchange.days].sum(axis=1)
        if not covered.all():
            notes.append(
                f"data.weights lacks the first {np.sum(covered == 0):,} days, so their benchmark is equal-weighted."
            )
        if covered.any() and (share := covered[covered > 0].mean()) < _MOST_OF_THE_INDEX:
            notes.append(f"The bars cover {share:.1%} of the index's weight. The benchmark is made of those stocks.")
    return notes


def mandate_notes(exchange: Exchange, params: BacktestParams, metrics: dict[str, Any], measured: bool) -> list[str]:
    """For the optimiser. `measured` says whether the signal came with its validation IC."""
    notes, mandate = [], metrics["mandate"]
    if gave_way := mandate["gave_way"]:
        counts = ", ".join(f"{limit} at {count:,} of them" for limit, count in gave_way.items())
        notes.append(
            f"There were {mandate['rebalances']:,} rebalances, and limits gave way: {counts}. The breaches say how far."
        )
    realised, allowed = metrics["tracking_error"], params.tracking_error
    if abs(realised / allowed - 1) > _FAR_FROM_THE_MANDATE:
        forecast = mandate["forecast_tracking_error"]
        was_held_back = forecast < allowed * (1 - _FAR_FROM_THE_MANDATE / 4) and realised < allowed
        cause = "the bands and costs kept it lower, at a forecast" if was_held_back else "the forecast was"
        notes.append(f"The tracking error was {realised:.1%} for a mandate of {allowed:.1%}: {cause} {forecast:.1%}.")
    if not measured and params.ic is None:
        notes.append("The scores came with no validation IC, so the usual one is assumed: see backtest.ic.")
    if "sector" not in exchange.panel.groups and params.sector_band is not None and not exchange.panel.synthetic:
        notes.append("There is no data.sectors, so the portfolio has no sector bands.")
    if exchange.days.start < HALF_LIFE:
        notes.append(f"The risk model starts with only {exchange.days.start} days of history.")
    return notes
