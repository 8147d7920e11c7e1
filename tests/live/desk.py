"""A small trading desk for tests: a project that gets its bars a day at a time, and a broker who fills its orders."""

import json
from functools import cache
from pathlib import Path

import exchange_calendars
import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from alphaloom import api
from alphaloom.backtest.account import Account
from alphaloom.backtest.exchange import Exchange
from alphaloom.live.journal import Journal
from alphaloom.params import BacktestParams
from alphaloom.portfolio import Orders
from alphaloom.sources.demo import demo_bars

JOURNAL = Journal(Path("data/journal"))
THURSDAY, FRIDAY, MONDAY, TUESDAY = "2024-05-16", "2024-05-17", "2024-05-20", "2024-05-21"


@cache
def _a_shares():
    bars = demo_bars(stocks=40, days=480, seed=5, edge=2e-3)
    sessions = exchange_calendars.get_calendar("XSHG", start="2022-07-01", end="2024-12-31").sessions
    bars["date"] = sessions[pd.factorize(bars["date"], sort=True)[0]]
    bars["symbol"] = "SH6" + bars["symbol"].str.removeprefix("DEMO").str.zfill(5)
    return bars


def a_shares():
    """40 invented A-shares on Shanghai's calendar, from 2022-07-01 to 2024-06-24, with strong planted alphas."""
    return _a_shares().copy()


def start_project(cli, bars, today, method="alpha158", **params):
    """A project with the bars up to `today`, and a live model."""
    Path("bars").mkdir()
    bars[bars["date"] <= today].to_parquet("bars/history.parquet")
    data = {"path": "bars"} | params.pop("data", {})
    YAML().dump({"models": [method], "threads": 1, "data": data, **params}, Path("params.yaml"))
    for stage in ("ingest", "validate", "features", "others", "live"):
        cli(stage)


def deliver(bars, *days):
    for day in days:
        bars[bars["date"] == day].to_parquet(f"bars/{day}.parquet")


def order(cli, day, holdings=None, cash=1e7, *options, fails=False):
    """The outcome of `alphaloom orders` as of a day's close. The holdings are shares by symbol, or a table."""
    if not isinstance(holdings, pd.DataFrame):
        holdings = pd.DataFrame(list((holdings or {}).items()), columns=["symbol", "shares"])
    holdings.to_csv("holdings.csv", index=False)
    date = ["--date", day] if day else []
    return cli(
        "orders", "--holdings", "holdings.csv", "--cash", cash, *date, "--out", "orders.csv", *options, fails=fails
    )


def written():
    """The last orders, as shares by symbol that are negative for a sale."""
    table = pd.read_csv("orders.csv", index_col="symbol")
    return table["shares"].where(table["side"] == "buy", -table["shares"])


def invested(cli):
    """The holdings of an account that has bought all its orders of `FRIDAY`."""
    order(cli, FRIDAY)
    return written().to_dict()


def verdicts():
    return json.loads(Path("metrics/monitor/metrics.json").read_text())


class Broker:
    """It fills each day's orders on the backtest's exchange, and cancels what is left at the close."""

    def __init__(self, panel, first, last, params):
        self.exchange = Exchange(panel, panel.days_between(first, last), params)
        self.account = Account(self.exchange, params.capital)
        self.symbols = pd.Index(panel.symbols)

    @property
    def holdings(self):
        shares = pd.Series(self.account.shares, self.symbols)
        return shares[shares != 0].to_dict()

    def trade_next_day(self, orders):
        shares = orders.reindex(self.symbols, fill_value=0).to_numpy(float)
        # Reinvested dividends leave fractions of a share, and a file has only 15 digits of an order to sell them all.
        shares = np.where(np.isclose(shares, -self.account.shares, rtol=1e-13, atol=0), -self.account.shares, shares)
        self.account.place(Orders(shares, np.zeros(len(shares), int)))
        self.account.advance(self.account.day + 1)
        self.account.work(self.exchange.terms(self.account.day), "none")


def replay(cli, bars, members, first, last, method="alpha158", **trading):
    """Run the daily job on each day from `first` to `last`, and a backtest of the models that it used.

    Returns the backtest, the job's rebalancing orders as the backtest lists them, and the account's daily value.
    """
    data = {"members": str(members)} if members else {}
    start_project(cli, bars, first, method, data=data, backtest=trading)
    panel = api.load_bars(bars[bars["date"] <= last], members)
    broker = Broker(panel, first, last, BacktestParams(**trading))
    days = [str(day) for day in broker.exchange.dates]
    values = []
    for day in days:
        if day != first:
            broker.trade_next_day(written())
            deliver(bars, day)
            cli("live")
        values.append(broker.account.value)
        order(cli, day, broker.holdings, broker.account.cash, *(["--now"] if day == first else []))

    entries = JOURNAL.accounts()
    scores = []
    for version in sorted(JOURNAL.versions.folder.iterdir()):
        model = api.load_model(version)
        used = [entry.date for entry in entries if entry.record.model.learnt_until == model.learnt_until]
        scores.append(model.score(panel, panel.days_between(used[0], used[-1])).frame[["date", "symbol", "score"]])
    skill = {} if "top_k" in trading else entries[0].record.model.skill
    backtest = api.backtest(pd.concat(scores), panel, **trading, **skill)
    issued = [
        pd.read_csv(entry.path / "orders.csv").assign(date=pd.Timestamp(entry.date))
        for entry in entries[:-1]
        if entry.kind == "rebalance"
    ]
    return backtest, pd.concat(issued), np.array(values)
