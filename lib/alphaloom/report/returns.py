"""An account's return: through time, by month and by source."""

import calendar
from collections.abc import Mapping

import pandas as pd

from alphaloom.pages import Block, Chart, Column, PageTable, Series, charts
from alphaloom.pages.tables import counted
from alphaloom.report.account import Account

MOST_POINTS = 300  # on any line but the excess return's own
_SOURCES = {
    "market": "Market",
    "sectors": "Sectors",
    "styles": "Styles",
    "selection": "Selection",
    "timing": "Timing",
    "costs": "Costs",
}
_NEGLIGIBLE = 1e-5


def through_time(account: Account) -> list[Block]:
    """The excess return and its drawdown, and the plain returns behind them."""
    daily = account.daily.set_index("date")
    gross = charts.thinned((daily["gross_return"] - daily["benchmark_return"]).cumsum(), 5 * MOST_POINTS)
    excess = Chart(
        "Excess return",
        "The running sum of each day's return less the benchmark's. Hover for values; drag to zoom.",
        charts.lines([Series("After costs", account.excess.cumsum()), Series("Before costs", gross)], "+.2%"),
        wide=True,
    )
    drawdown = Chart(
        "Drawdown of the excess return",
        "How far the excess return after costs lay below its highest so far.",
        charts.area(Series("Drawdown", account.excess_drawdown), ".1%"),
        wide=True,
    )
    return [excess, drawdown, _by_month(account), _growth(account), _return_and_risk(account)]


def attribution(account: Account) -> list[Block]:
    """Where the excess return came from."""
    yearly = pd.Series(account.metrics["attribution"], dtype=float).rename(_SOURCES)
    yearly["Total"] = account.figure("excess_return")
    by_source = Chart(
        "Excess return by source",
        "A year. Market comes of holding cash, as on the first day; sectors and styles, of leaning towards them; "
        "selection, of the choice of stocks within those; and timing, of fills before the close.",
        charts.with_labels(charts.bars([Series("A year", yearly)], "+.2%")),
    )
    sums = account.attribution.set_index("date")[list(_SOURCES)].cumsum().rename(columns=_SOURCES)
    running = Chart(
        "The sources through time",
        "Running sums of each day's parts. Selection that rises steadily is the mark of skill.",
        charts.lines(thin_series(sums.loc[:, sums.abs().max() > _NEGLIGIBLE]), "+.2%"),
    )
    return [by_source, running]


def compared(excess: Mapping[str, pd.Series], caption: str) -> Chart | None:
    """Several accounts' daily excess returns, as running sums. Only the first few are drawn."""
    if len(excess) < 2:
        return None
    if len(excess) > charts.MOST_SERIES:
        caption += f" The first {charts.MOST_SERIES} of {len(excess)} are drawn."
    sums = pd.DataFrame(excess).iloc[:, : charts.MOST_SERIES].cumsum()
    return Chart("Excess return of each", caption, charts.lines(thin_series(sums), "+.2%"), wide=True)


def thin_series(table: pd.DataFrame) -> list[Series]:
    """A series for each column of a table by date."""
    return [Series(str(name), charts.thinned(table[name], MOST_POINTS)) for name in table]


def _by_month(account: Account) -> PageTable:
    excess = account.excess.iloc[1:]
    dates = pd.DatetimeIndex(excess.index)
    months = excess.groupby([dates.year, dates.month]).sum().unstack().reindex(columns=range(1, 13))
    rows = months.rename(columns=str).assign(year=months.index.astype(str), total=months.sum(axis=1))
    columns = [Column(str(month), calendar.month_abbr[month], "+.2%", missing="") for month in months]
    columns = [Column("year", "Year"), *columns, Column("total", "Total", "+.2%")]
    caption = (
        f"After costs. The first and last months may be partial. All sum to {excess.sum():+z.2%} in "
        f"{counted(len(excess), 'trading day')}, which is {account.figure('excess_return'):+z.2%} a year."
    )
    return PageTable("Excess return by month", caption, rows, columns)


def _growth(account: Account) -> Chart:
    titles = {"return": "Portfolio", "benchmark_return": "Benchmark", "index_return": "Your index"}
    if account.is_against_cash:
        del titles["benchmark_return"]
    returns = account.daily.set_index("date").filter(list(titles)).rename(columns=titles)
    growth = (1 + returns.fillna(0)).cumprod() - 1
    return Chart(
        "Total return", "Compounded. The portfolio's is after costs.", charts.lines(thin_series(growth), "+.1%")
    )


def _return_and_risk(account: Account) -> PageTable:
    metrics = account.metrics
    rows = {"After costs": metrics, "Before costs": metrics["gross"]}
    if not account.is_against_cash:
        rows["Benchmark"] = metrics["benchmark"]
    if "index" in metrics:
        rows["Your index"] = metrics["index"]
    columns = [
        Column("name", ""),
        Column("total_return", "In all", "+.1%"),
        Column("annual_return", "A year", "+.1%"),
        Column("volatility", "Volatility", ".1%"),
        Column("sharpe", "Sharpe ratio", ".2f"),
        Column("max_drawdown", "Deepest fall", ".1%"),
    ]
    caption = (
        "Compounded returns. Volatility is their yearly standard deviation, and the Sharpe ratio their mean over it."
    )
    if not account.is_against_cash:
        caption += " These are mostly the market's doing, so judge the model by its excess return."
    frame = pd.DataFrame([{**figures, "name": name} for name, figures in rows.items()])
    return PageTable("Return and risk", caption, frame, columns, wide=False)
