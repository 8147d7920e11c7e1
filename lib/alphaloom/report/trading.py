"""An account's trading: its capacity and costs, and its latest holdings and trades."""

from collections.abc import Sequence

import pandas as pd

from alphaloom.market import Panel
from alphaloom.pages import Block, Card, Cards, Chart, Column, PageTable, Series, charts
from alphaloom.pages.tables import counted, shown
from alphaloom.report.account import Account, latest_rows

# The columns that any table of accounts has.
EXCESS_RETURN = Column("excess_return", "Excess return", "+.1%")
INFORMATION_RATIO = Column("information_ratio", "Information ratio", ".2f")
COSTS = Column("annual_cost", "Costs", ".1%")
TURNOVER = Column("annual_turnover", "Turnover", ".1f")
_MOST_ROWS = 500
_PRINTED_ROWS = 30
_AMOUNTS = {"trillion": 1e12, "billion": 1e9, "million": 1e6}


def in_words(amount: float) -> str:
    """A sum of money, as in `2.5 million`."""
    for word, size in _AMOUNTS.items():
        if amount >= size:
            return f"{amount / size:,.6g} {word}"
    return f"{amount:,.0f}"


def capacity(account: Account) -> list[Block]:
    """The same backtest with more capital and with less."""
    table = account.capacity
    excess = pd.Series(table["excess_return"].to_numpy(), table["capital"].map(in_words))
    about = "A year, after costs. Larger orders move prices further, and may not be filled."
    if account.has_mandate:
        about += " So with more capital the optimiser trades less, which helps if the signal doesn't earn its costs."
    chart = Chart(
        "Excess return by capital",
        about,
        charts.with_labels(charts.bars([Series("Excess return", excess)], "+.1%", "capital")),
    )
    columns = [
        Column("capital", "Capital", ",.0f"),
        EXCESS_RETURN,
        INFORMATION_RATIO,
        COSTS,
        TURNOVER,
    ]
    caption = "Each row is a whole backtest."
    if not account.is_against_cash:
        columns.append(Column("mean_cash", "Cash", ".1%"))
        caption += " Much cash means that the orders couldn't be filled."
    return [chart, PageTable("Capacity", caption, table, columns, wide=False)]


def costs(account: Account) -> list[Block]:
    """What it paid, and at which rates."""
    metrics = account.metrics
    traded = 2 * (account.daily["turnover"] * account.daily["value"].shift()).sum()
    rate = account.figure("total_cost") / traded * 1e4 if traded else None
    reasons = ", ".join(
        f"{count:,} {reason.replace('_', ' ')}" for reason, count in metrics["blocked"].items() if count
    )
    borrowing = ", with borrowing" if account.is_against_cash else ""
    cards = [
        Card("Costs in all", shown(metrics["total_cost"], ",.0f"), f"over {counted(metrics['trades'], 'trade')}"),
        Card("Cost of trading", shown(rate, ".0f"), f"basis points (0.01%) of the value traded{borrowing}"),
        Card("Turnover", shown(metrics["annual_turnover"], ".1f"), "times a year the account is replaced"),
        Card("Blocked orders", f"{metrics['blocked_orders']:,}", reasons or "every order could be filled"),
    ]
    return [Cards(cards)]


def cost_rates(account: Account) -> str:
    """The settings that its costs came from."""
    settings = account.settings
    rates = [f"commission {settings.cost_bps:g} and slippage {settings.slippage_bps:g} basis points a side"]
    if settings.min_fee is not None:
        rates.append(f"a least fee of {settings.min_fee:g}")
    if account.metrics["market"] == "cn":
        rates.append("stamp duty at each date's rate" if settings.stamp_duty else "no stamp duty")
    rates.append(f"impact of {settings.impact:g} x daily volatility x the root of the share of the day's volume")
    if account.is_against_cash:
        rates.append(f"{settings.borrow_bps / 1e4:.1%} a year to borrow")
    return f"{'; '.join(rates).capitalize()}."


def positions(account: Account, panel: Panel) -> list[Block | None]:
    """Its largest holdings at the end, and the largest trades of its last day of trading."""
    return [_holdings(account, panel), _trades(account)]


def _holdings(account: Account, panel: Panel) -> PageTable:
    held, last = account.last_holdings, account.daily.iloc[-1]
    rows = held.assign(value=held["shares"] * held["price"]).sort_values("weight", key=abs, ascending=False)
    columns = [Column("symbol", "Symbol")]
    if "sector" in panel.groups:
        codes = panel.groups["sector"][account.last_day(panel)]
        sectors = pd.Categorical.from_codes(codes, pd.Index(panel.group_names["sector"]))
        rows["sector"] = rows["symbol"].astype(str).map(pd.Series(sectors, panel.symbols))
        columns.append(Column("sector", "Sector"))
    columns += [Column("weight", "Weight", ".2%"), Column("shares", "Shares", ",.0f"), Column("value", "Value", ",.0f")]
    caption = f"The account was worth {last['value']:,.0f}, with {last['cash']:z,.0f} in cash. "
    if (short := held["weight"] < 0).any():
        caption += f"It was {held['weight'][~short].sum():.0%} long and {-held['weight'][short].sum():.0%} short. "
    caption += _extent(account, len(held), "holding")
    return _listing(f"Holdings on {last['date']:%Y-%m-%d}", caption, rows, columns)


def _trades(account: Account) -> PageTable | None:
    trades = latest_rows(account.trades)
    if trades.empty:
        return None
    columns = [
        Column("symbol", "Symbol"),
        Column("side", "Side"),
        Column("shares", "Shares", ",.0f"),
        Column("price", "Price", ",.2f"),
        Column("amount", "Value", ",.0f"),
        Column("cost", "Cost", ",.0f"),
    ]
    bought, sold = (trades["amount"][trades["side"] == side].sum() for side in ("buy", "sell"))
    caption = (
        f"Its last day of trading: {bought:,.0f} bought and {sold:,.0f} sold. {_extent(account, len(trades), 'trade')}"
    )
    rows = trades.sort_values("amount", ascending=False)
    return _listing(f"Trades on {trades['date'].iloc[0]:%Y-%m-%d}", caption, rows, columns)


def _listing(title: str, caption: str, rows: pd.DataFrame, columns: Sequence[Column]) -> PageTable:
    return PageTable(title, caption, rows.head(_MOST_ROWS), columns, sortable=True, wide=False, printed=_PRINTED_ROWS)


def _extent(account: Account, count: int, noun: str) -> str:
    text = (
        f"These are the {_MOST_ROWS} largest of {count:,}." if count > _MOST_ROWS else f"It had {counted(count, noun)}."
    )
    if account.folder:
        text += f" Every day's are in {account.folder.as_posix()}/{noun}s.csv."
    return text
