"""An account's risk and exposures, against its mandate."""

import pandas as pd

from alphaloom.market import Panel
from alphaloom.pages import Block, Chart, Column, Definitions, PageTable, Series, charts
from alphaloom.pages.tables import counted, shown
from alphaloom.report.account import Account
from alphaloom.report.returns import MOST_POINTS, thin_series

# The title and format of each limit.
LIMITS = {
    "tracking_error": ("Forecast tracking error", ".1%"),
    "sector_band": ("Active weight in a sector", ".1%"),
    "style_band": ("Exposure to a style", ".2f"),
    "max_active_weight": ("Active weight in a stock", ".2%"),
    "max_turnover": ("Turnover at a rebalance", ".1%"),
    "min_in_index": ("Least weight in the index", ".1%"),
}
_SECTOR = "sector_"
_STYLE = "style_"
_LIMIT = "Limit"
_DRIFT = "A limit binds at each rebalance, and prices or new members may carry an exposure past it before the next."
_TERMS = Definitions(
    {
        "Styles": (
            "Traits that make stocks move together: size, beta (sensitivity to the market), volatility, momentum (the "
            "past year's return but the last month's), reversal (the last month's) and liquidity."
        ),
        "Exposure, and active weight": (
            "How far the portfolio leans beyond its benchmark. For a style it is in standard deviations across stocks. "
            "For a sector or a stock it is the active weight: the portfolio's weight less the benchmark's."
        ),
    }
)


def against_the_mandate(account: Account, panel: Panel) -> list[Block | None]:
    """Its tracking error, and its bets on styles and sectors."""
    exposures = account.once_invested(account.exposures)
    if exposures.empty:
        return []
    sectors = exposures[[name for name in exposures if name.startswith(_SECTOR)]]
    sectors = sectors.rename(columns=lambda name: name.removeprefix(_SECTOR))
    styles = exposures[[name.removeprefix(_STYLE) for name in account.attribution if name.startswith(_STYLE)]]
    by_sector = [_sector_extremes(account, sectors), _latest_sectors(sectors)] if sectors.shape[1] > 1 else []
    return [_TERMS, *_styles(account, styles), *by_sector, _tracking_error(account), _mandate(account, panel)]


def _band(account: Account, width: float | None) -> list[float]:
    return [width, -width] if account.has_mandate and width is not None else []


def _styles(account: Account, styles: pd.DataFrame) -> list[Chart]:
    band = _band(account, account.settings.style_band)
    furthest = styles.max().where(styles.max() >= -styles.min(), styles.min())
    series = [Series("Mean", styles.mean()), Series("Latest", styles.iloc[-1]), Series("Furthest", furthest)]
    caption = f"The mean over days, the last day's, and the furthest from 0. {_DRIFT if band else 'No limit applied.'}"
    by_month = charts.lines(thin_series(styles.resample("MS").mean()), "+.2f")
    return [
        Chart("Style exposures", caption, charts.with_levels(charts.bars(series, "+.2f"), _LIMIT, band)),
        Chart("Style exposures by month", "Each month's mean.", charts.with_levels(by_month, _LIMIT, band)),
    ]


def _tracking_error(account: Account) -> Chart:
    risk = account.once_invested(account.risk).rename(columns=str.capitalize)
    limit = [account.settings.tracking_error] if account.has_mandate else []
    caption = (
        "The risk model's forecast, and what was realised over the 60 days up to each. In all, realised over forecast "
        f"was {shown(account.figure('risk_bias'), '.2f')}, where 1 is right."
    )
    return Chart("Tracking error", caption, charts.with_levels(charts.lines(thin_series(risk), ".1%"), _LIMIT, limit))


def _sector_extremes(account: Account, sectors: pd.DataFrame) -> Chart:
    band = _band(account, account.settings.sector_band)
    extremes = {"Most overweight": sectors.max(axis=1), "Most underweight": sectors.min(axis=1)}
    series = [Series(name, charts.peaks(values.fillna(0), MOST_POINTS)) for name, values in extremes.items()]
    caption = f"The largest active weights in any sector. {_DRIFT if band else 'No limit applied.'}"
    return Chart("Sector exposures", caption, charts.with_levels(charts.lines(series, "+.1%"), _LIMIT, band))


def _latest_sectors(sectors: pd.DataFrame) -> Chart:
    latest = sectors.iloc[-1]
    largest = latest[latest.abs().nlargest(12).index].sort_values(ascending=False)
    return Chart(
        "The largest sector bets",
        f"Active weights on {sectors.index[-1]:%Y-%m-%d}.",
        charts.bars([Series("Active weight", largest)], "+.1%", sideways=True),
    )


def limits_of(account: Account, panel: Panel) -> dict[str, float]:
    """The mandate's limits that applied, by the names of their params. A stock's is as it stood on the last day."""
    settings = account.settings
    members = int(panel.member[account.last_day(panel)].sum())
    has_sectors = sum(name.startswith(_SECTOR) for name in account.exposures) > 1
    limits = {
        "tracking_error": settings.tracking_error,
        "sector_band": settings.sector_band if has_sectors else None,
        "style_band": settings.style_band,
        "max_active_weight": settings.stock_band(members),
        "max_turnover": settings.max_turnover,
        "min_in_index": settings.min_in_index if account.metrics["benchmark"]["kind"] == "data.weights" else None,
    }
    return {name: limit for name, limit in limits.items() if limit is not None}


def _mandate(account: Account, panel: Panel) -> PageTable | None:
    if not account.has_mandate:
        return None
    limits, breaches = limits_of(account, panel), account.breaches
    rows = []
    for name in dict.fromkeys([*limits, *breaches["limit"]]):
        title, spec = LIMITS.get(name, (name.replace("_", " ").capitalize(), ".1%"))
        own = breaches[breaches["limit"] == name]
        worst = own.loc[(own["planned"] - own["allowed"]).dropna().astype(float).abs().nlargest(1).index]
        allowed = limits.get(name, own["allowed"].max())
        planned = shown(worst["planned"].iloc[0], spec) if len(worst) else ""
        rows.append({"title": title, "allowed": shown(allowed, spec), "breaches": len(own), "worst": planned})
    columns = [
        Column("title", "Limit"),
        Column("allowed", "Allowed"),
        Column("worst", "Worst breach"),
        Column("breaches", "Breaches", ",d"),
    ]
    caption = (
        f"At how many of {counted(account.metrics['mandate']['rebalances'], 'rebalance')} each limit gave way, as it "
        "does when stocks can't be traded."
    )
    return PageTable("The mandate", caption, pd.DataFrame(rows), columns, wide=False)
