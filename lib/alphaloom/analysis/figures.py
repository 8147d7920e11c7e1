"""From daily measures to tables of figures. A `margin` is half the width of a 95% interval."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.analysis.comparison import compare
from alphaloom.analysis.factors import spacing_of
from alphaloom.analysis.long_short import Costs
from alphaloom.analysis.measures import EXPOSURES, ICS, SERIES
from alphaloom.analysis.scan import Scan
from alphaloom.evaluation import mean_of_known
from alphaloom.evaluation.intervals import error_of_mean, margin_of_mean
from alphaloom.evaluation.significance import Estimate, holm
from alphaloom.formulas.printing import infix
from alphaloom.types import Floats

NEAREST = 5
_TURNOVER = ("turnover", "top_turnover", "bottom_turnover", "autocorrelation")
_COMPARED = ("nearest_name", "nearest_correlation", "ic_without", "added_ic", "added_ic_margin")
_COLUMNS = {
    "by_year": ("year", *(name + end for name in ICS for end in ("", "_margin"))),
    "by_horizon": ("horizon", "ic", "ic_margin", "rank_ic", "rank_ic_margin"),
    "by_sector": ("sector", "rank_ic", "rank_ic_margin", "days"),
    "by_quantile": ("quantile", "excess_return", "excess_return_margin"),
    "nearest": ("name", "correlation", "formula"),
}
Row = dict[str, Any]


class Figures:
    """The tables of a scan. Each is indexed by the factors' names."""

    def __init__(self, scan: Scan, costs: Costs) -> None:
        self._scan = scan
        self._costs = costs
        self._horizon = scan.label.horizon
        self._dates = scan.panel.dates[scan.days]
        self._members = scan.panel.universe[scan.days].sum(axis=1)
        self._numbers = range(len(scan.factors))
        self._comparison = None
        if scan.references:
            label_days = scan.label.lag + scan.label.horizon
            self._comparison = compare(scan.sample, len(scan.references), scan.columns, label_days)
        self._daily = [self._daily_series(number) for number in self._numbers]

    def summary(self, tried: int) -> pd.DataFrame:
        """A row for each factor, the strongest first. The corrected p-values allow for `tried` factors."""
        table = pd.DataFrame(
            [self._skill(number) | self._trading(number) | self._novelty(number) for number in self._numbers],
            index=pd.Index([factor.name for factor in self._scan.factors], name="factor"),
        )
        for name in ("p_value", "neutral_p_value"):
            table.insert(table.columns.get_loc(name) + 1, f"corrected_{name}", _corrected(table[name], tried))
        return table.sort_values("rank_ic", key=abs, ascending=False, kind="stable")

    def daily(self) -> pd.DataFrame:
        """Each factor's series, on the days that were judged."""
        names = [factor.name for factor in self._scan.factors]
        columns = {name: np.concatenate([series[name] for series in self._daily]) for name in self._daily[0]}
        index = pd.MultiIndex.from_product([names, pd.DatetimeIndex(self._dates)], names=["factor", "date"])
        return pd.DataFrame(columns, index, dtype=np.float32).dropna(subset="ic")

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that have several rows for a factor."""
        makers = (self._by_year, self._by_horizon, self._by_sector, self._by_quantile, self._nearest)
        tables = {}
        for (name, columns), rows_of in zip(_COLUMNS.items(), makers, strict=True):
            rows = [{"factor": self._scan.factors[n].name, **row} for n in self._numbers for row in rows_of(n)]
            tables[name] = pd.DataFrame(rows, columns=["factor", *columns]).set_index("factor")
        return tables

    def _daily_series(self, number: int) -> dict[str, Floats]:
        series = dict(zip(SERIES, self._scan.series[number], strict=True))
        factor = self._scan.factors[number]
        cost = self._costs.of_each_portfolio(factor, series.pop("traded"), series.pop("held"), self._horizon)
        return series | {
            "turnover": (series["top_turnover"] + series["bottom_turnover"]) / 2,
            "net_spread": (series["spread"] - cost).astype(np.float32),
            "coverage": (self._scan.covered[number] / self._members.clip(1)).astype(np.float32),
        }

    def _mean(self, number: int, name: str, daily: Floats, horizon: int | None = None) -> Row:
        overlap = self._scan.factors[number].overlap(horizon or self._horizon)
        return {name: mean_of_known(daily), f"{name}_margin": margin_of_mean(daily, overlap)}

    def _skill(self, number: int) -> Row:
        daily = self._daily[number]
        row: Row = {}
        for name in ICS:
            row |= self._mean(number, name, daily[name])
        row |= {"icir": _mean_over_spread(daily["ic"]), "rank_icir": _mean_over_spread(daily["rank_ic"])}
        for name, ics in (("p_value", daily["rank_ic"]), ("neutral_p_value", daily["neutral_rank_ic"])):
            error, freedom = error_of_mean(ics, self._scan.factors[number].overlap(self._horizon))
            row[name] = Estimate(mean_of_known(ics), error, freedom).p_value
        covered = self._scan.covered[number].astype(np.float64)
        return row | {
            **{name: mean_of_known(daily[name]) for name in EXPOSURES},
            "coverage": np.nansum(covered) / max(1, self._members[~np.isnan(covered)].sum()),
            "days": np.count_nonzero(~np.isnan(daily["ic"])),
            "spacing": self._scan.factors[number].spacing,
        }

    def _trading(self, number: int) -> Row:
        daily = self._daily[number]
        per_year = self._costs.holdings_per_year(self._scan.factors[number], self._horizon)
        gross, net = daily["spread"] * per_year, daily["net_spread"] * per_year
        cost = gross - net
        return {
            **{name: mean_of_known(daily[name]) for name in _TURNOVER},
            "gross_return": mean_of_known(gross),
            "cost": mean_of_known(cost),
            **self._mean(number, "net_return", net),
            "net_sharpe": _mean_over_spread(net) * np.sqrt(per_year),
            **self._mean(number, "reversed_net_return", -gross - cost),
        }

    def _novelty(self, number: int) -> Row:
        row: Row = dict.fromkeys(_COMPARED, np.nan) | {"nearest_name": None}
        if self._comparison is None:
            return row
        if nearest := next(self._nearest(number), None):
            row |= {"nearest_name": nearest["name"], "nearest_correlation": nearest["correlation"]}
        added = self._comparison.added_ic[number]
        overlap = ceil(self._horizon / spacing_of(self._comparison.days[~np.isnan(added)]))
        return row | {
            "ic_without": mean_of_known(self._comparison.ic_without[number]),
            "added_ic": mean_of_known(added),
            "added_ic_margin": margin_of_mean(added, overlap),
        }

    def _by_year(self, number: int) -> Iterator[Row]:
        if not self._scan.in_detail:
            return
        daily = self._daily[number]
        years = self._dates.astype("datetime64[Y]").astype(int) + 1970
        for year in np.unique(years[~np.isnan(daily["ic"])]).tolist():
            row = {"year": year}
            for name in ICS:
                row |= self._mean(number, name, daily[name][years == year])
            yield row

    def _by_horizon(self, number: int) -> Iterator[Row]:
        for horizon, (ic, rank_ic) in zip(self._scan.horizons, self._scan.by_horizon[number], strict=True):
            if not np.isnan(ic).all():
                means = self._mean(number, "ic", ic, horizon) | self._mean(number, "rank_ic", rank_ic, horizon)
                yield {"horizon": horizon, **means}

    def _by_sector(self, number: int) -> Iterator[Row]:
        for sector, rank_ic in zip(self._scan.sectors, self._scan.by_sector[number], strict=True):
            if days := np.count_nonzero(~np.isnan(rank_ic)):
                yield {"sector": sector, **self._mean(number, "rank_ic", rank_ic), "days": days}

    def _by_quantile(self, number: int) -> Iterator[Row]:
        for quantile, returns in enumerate(self._scan.by_quantile[number], 1):
            yield {"quantile": quantile, **self._mean(number, "excess_return", returns)}

    def _nearest(self, number: int) -> Iterator[Row]:
        if self._comparison is None:
            return
        correlations = self._comparison.correlations[number]
        for place in np.argsort(-np.abs(correlations), kind="stable")[:NEAREST]:
            reference = self._scan.references[place]
            if not np.isnan(correlations[place]):
                formula = None if reference.formula is None else infix(reference.formula)
                yield {"name": reference.name, "correlation": correlations[place], "formula": formula}


def _mean_over_spread(daily: Floats) -> float:
    known = daily[~np.isnan(daily)].astype(np.float64)
    spread = known.std(ddof=1) if len(known) > 1 else 0
    return float(known.mean() / spread) if spread > 1e-6 * abs(mean_of_known(known)) else np.nan


def _corrected(p_values: pd.Series, tried: int) -> Floats:
    """Holm's correction. Factors that were tried and aren't here are taken to have shown nothing."""
    return holm(np.append(p_values, np.ones(tried - len(p_values))))[: len(p_values)]
