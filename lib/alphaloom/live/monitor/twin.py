"""The account against its twin: a backtest that starts from the same holdings and trades the same issued scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from alphaloom.backtest.exchange import Exchange
from alphaloom.backtest.ledger import Ledger
from alphaloom.live.book import by_stock
from alphaloom.live.journal import Entry
from alphaloom.live.monitor.checks import Check
from alphaloom.live.monitor.scores import rows_of, score_grid
from alphaloom.live.planning import strategy_for
from alphaloom.live.schedule import missed_rebalance
from alphaloom.market import Panel
from alphaloom.market.period_starts import starts_period
from alphaloom.portfolio import History, Positions, Target, Terms
from alphaloom.types import Floats, Integers

DAYS = 60
# A change of value that prices don't explain is a deposit or withdrawal, if it is more than this share of the account
# plus this share of what was traded. Less may be costs and slippage.
_LEAST_FLOW = 0.002
_MOST_SLIPPAGE = 0.1


def has_traded(accounts: Sequence[Entry]) -> bool:
    """Whether the holdings ever changed. If not, the orders were only looked at."""
    counts = (entry.account.shares | entry.account.reported for entry in accounts)
    first = next(counts, None)
    return any(later != first for later in counts)


def check_account(accounts: Sequence[Entry], panel: Panel, max_gap: float) -> Check:
    """From the first rebalance of the last `DAYS` trading days, to the last day that the account was given."""
    if not has_traded(accounts):
        return Check("waiting", "The holdings in the journal have never changed, so there is no account to judge.")
    rows, trading = rows_of(accounts, panel), accounts[-1].account.settings
    missed = missed_rebalance(panel.dates[: rows[-1] + 1], trading.interval, accounts)
    starts = [place for place, entry in enumerate(accounts[:-1]) if entry.kind == "rebalance"]
    start = next((place for place in starts if rows[place] >= rows[-1] - DAYS), starts[-1] if starts else None)
    if start is None:
        return Check("waiting", "No rebalance has been traded yet.")
    accounts, rows = accounts[start:], rows[start:]
    exchange = Exchange(panel, slice(rows[0], rows[-1] + 1), trading)
    days = rows - rows[0]
    growth, flows = _growth(accounts, days, exchange)
    twin = _twin_values(accounts, days, exchange)
    daily = pd.DataFrame(
        {"date": exchange.dates[days].astype("datetime64[s]"), "account": growth - 1, "twin": twin[days] / twin[0] - 1}
    )
    own, twins = daily["account"].iloc[-1], daily["twin"].iloc[-1]
    figures = {
        "since": str(accounts[0].date),
        "value": accounts[-1].account.value,
        "return": own,
        "twin_return": twins,
        "gap": own - twins,
        "flows": flows,
        "missed_rebalance": missed and str(missed),
    }
    message = f"Since {accounts[0].date} the account has made {own:+.2%}, and its backtest twin {twins:+.2%}."
    if flows:
        message += f" Deposits or withdrawals are left out on {', '.join(flows)}."
    if missed:
        return Check("alarm", f"The rebalance of {missed} was missed: run `orders --now`. {message}", figures, daily)
    if abs(own - twins) > max_gap:
        return Check("alarm", f"{message} The gap is past live.max_gap, {max_gap:.2%}.", figures, daily)
    return Check("ok", message, figures, daily)


def _growth(accounts: Sequence[Entry], days: Integers, exchange: Exchange) -> tuple[Floats, dict[str, float]]:
    """What 1 in the account has become by each entry, and the money that came or went, by date."""
    positions = [Positions(by_stock(entry.account.shares, exchange.panel), entry.account.cash) for entry in accounts]
    values = [held.value(exchange.price[day]) for held, day in zip(positions, days, strict=True)]
    steps, flows = [1.0], {}
    for place in range(1, len(accounts)):
        before, then, day = positions[place - 1], days[place - 1], days[place]
        scaling = exchange.factor[day] / exchange.factor[then] * exchange.recovery[then + 1 : day + 1].prod(axis=0)
        untraded = Positions(np.where(before.shares != 0, before.shares * scaling, 0), before.cash)
        carried = untraded.value(exchange.price[day])
        traded = Positions(np.abs(positions[place].shares - untraded.shares), 0).value(exchange.price[day])
        is_flow = abs(values[place] - carried) > _LEAST_FLOW * carried + _MOST_SLIPPAGE * traded
        if is_flow:
            flows[str(accounts[place].date)] = values[place] - carried
        steps.append((carried if is_flow else values[place]) / values[place - 1])
    return np.cumprod(steps), flows


def _twin_values(accounts: Sequence[Entry], days: Integers, exchange: Exchange) -> Floats:
    """It rebalances whenever the account did, and on the schedule too, with the latest scores and settings by then."""
    panel, first = exchange.panel, accounts[0].account
    history = History(panel, exchange.days, exchange.listed, exchange.usual_days_per_year)
    rebalances = {int(day) + 1 for entry, day in zip(accounts, days, strict=True) if entry.kind == "rebalance"}
    every = accounts[-1].account.settings.interval
    if isinstance(every, str):
        rebalances |= set((np.flatnonzero(starts_period(exchange.dates, every)) + 1).tolist())

    def decide(day: int, positions: Positions, terms: Terms) -> Target:
        entry = accounts[int(np.searchsorted(days, day, side="right")) - 1]
        scores = np.where(exchange.universe[day], score_grid([entry], panel), np.nan)
        strategy = strategy_for(entry.record.model, entry.account.settings, panel.dates[0])
        return strategy.target(scores, history.view(day), positions, terms)

    within = rebalances - {len(exchange.dates)}
    return Ledger(exchange, first.cash, within, decide, by_stock(first.shares, panel)).values
