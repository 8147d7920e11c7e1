"""Alpha101 and Alpha191 on real A-shares: their coverage, and their values beside py-alpha-lib's and KunQuant's.

Values are compared on like inputs: adjusted prices on the last day's level, of stocks that traded on every day.
Where py-alpha-lib differs, its operators are swapped one by one for our readings, to find which of them is the cause.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import typer

from alphaloom.console import print_table
from alphaloom.formulas import OPERATORS, Call, Engine, Formula, evaluate, parse
from alphaloom.formulas.dialects import call
from alphaloom.formulas.lists import named_formulas
from alphaloom.formulas.published.texts import printed
from alphaloom.market import Panel
from alphaloom.market.cross_section import rank, zscore
from alphaloom.params import build_params
from alphaloom.sources import load_panel
from benchmarks import alpha_lib, kunquant
from benchmarks.markets import csi300_settings, real

LIBRARIES = ("alpha101", "alpha191")
COMPARED = ("2022-01-01", "2024-12-31")
WARM_UP = 480  # days; longer than any look-back
STOCKS = 304
AGREES = 0.99
PRICES = ("open", "high", "low", "close", "vwap")


def csi300_with_every_field() -> Panel:
    files = {"data.sectors": str(real("cn/sectors.csv")), "data.fundamentals": str(real("cn/dividends.csv.gz"))}
    data = build_params(csi300_settings() | files | {"data.fields": {"shares": "shares"}}).data
    panel = load_panel(data)
    level = pd.read_csv(real("cn/csi300_index.csv"), index_col="date", parse_dates=True)["close"].reindex(panel.dates)
    index_close = np.where(panel.traded, level.to_numpy()[:, None], np.nan).astype(np.float32)
    return replace(panel, fields={**panel.fields, "index_close": index_close})


def print_coverage(panel: Panel) -> None:
    days = panel.days_between("2013-01-01", COMPARED[1])
    for library in LIBRARIES:
        names, formulas = zip(*named_formulas([library], panel=panel), strict=True)
        values = Engine(panel, max(formula.lookback for formula in formulas), days).values(formulas)
        shares = pd.Series([np.isfinite(grid).sum() for grid in values], names) / panel.universe[days].sum()
        lowest = ", ".join(f"{name} {share:.2f}" for name, share in shares.nsmallest(6).items())
        print(f"{library}: {(shares > 0).sum()} run on CSI300. Median coverage {shares.median():.3f}; least {lowest}.")


def like_inputs(panel: Panel) -> tuple[Panel, dict[str, np.ndarray]]:
    """A panel with no gaps, splits or index changes, and the fields that py-alpha-lib needs beside its bars."""
    days = panel.days_between(*COMPARED)
    days = slice(days.start - WARM_UP, days.stop)
    is_whole = np.all([np.isfinite(panel.fields[name][days]).all(axis=0) for name in PRICES], axis=0)
    candidates = np.flatnonzero(is_whole & (panel.groups["subindustry"][days] >= 0).all(axis=0))
    stocks = candidates[np.linspace(0, len(candidates) - 1, STOCKS).astype(int)]

    def cut(grid: np.ndarray) -> np.ndarray:
        return grid[days].take(stocks, axis=1)

    level = cut(panel.quotes["close"])[-1] / cut(panel.fields["close"])[-1]
    fields = {name: cut(panel.fields[name]) * level for name in PRICES}
    fields["volume"] = cut(panel.fields["volume"]) / level
    fields["cap"] = cut(evaluate(parse("$cap"), panel, all_stocks=True))
    close = fields["close"].astype(float)
    index_close = np.cumprod(np.append(1000, (close[1:] / close[:-1]).mean(axis=1)))[:, None] * np.ones(STOCKS)
    fields["index_close"] = index_close.astype(np.float32)
    like = Panel(
        panel.dates[days],
        tuple(panel.symbols[stock] for stock in stocks),
        fields,
        np.ones(close.shape, bool),
        quotes={name: fields[name] for name in ("close", "volume")},
        raw_prices=True,
        groups={level: cut(codes) for level, codes in panel.groups.items()},
        group_names=panel.group_names,
    )
    return like, {
        "CAP": fields["cap"],
        "AMOUNT": fields["vwap"] * fields["volume"],
        "BANCHMARKINDEXCLOSE": index_close,
        "BANCHMARKINDEXOPEN": index_close / (close / fields["open"]).mean(axis=1, keepdims=True),
    }


def agreement(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The mean daily rank correlation after the warm-up, among stocks that both have. 0 if there is none."""
    with np.errstate(over="ignore"):
        sides = [np.asarray(side[WARM_UP:], np.float32) for side in (ours, theirs)]
    shared = np.isfinite(sides[0]) & np.isfinite(sides[1])
    left, right = (zscore(rank(side, shared), shared) for side in sides)
    days = (left.any(axis=1) | right.any(axis=1)).sum()  # a day on which only one side varies counts as 0
    return float(((left * right).sum(axis=1) / shared.sum(axis=1).clip(1)).sum() / max(days, 1))


class Comparison:
    """Our values of a library and py-alpha-lib's, on one panel."""

    def __init__(self, library: str, panel: Panel, extra: dict[str, np.ndarray]) -> None:
        names, formulas = zip(*named_formulas([library], panel=panel), strict=True)
        values = Engine(panel, max(formula.lookback for formula in formulas)).values(formulas)
        self.ours = dict(zip(names, values, strict=True))
        self.functions = alpha_lib.formulas(library)
        self.panel = panel
        self.extra = extra

    def theirs(self, name: str, readings: Iterable[str] = (), panel: Panel | None = None) -> np.ndarray:
        with np.errstate(all="ignore"):
            values = self.functions[name](alpha_lib.context(panel or self.panel, self.extra, readings))
        return alpha_lib.as_grid(values, self.panel)

    def agreement(self, name: str, readings: Iterable[str] = ()) -> float:
        return agreement(self.ours[name], self.theirs(name, readings))

    def causes(self, name: str) -> list[str]:
        """The fewest of our readings, found by dropping each in turn, with which it agrees as well as with all."""
        readings = alpha_lib.readings_in(self.functions[name])
        enough = min(AGREES, self.agreement(name, readings) - 0.002)
        for reading in tuple(readings):
            fewer = [other for other in readings if other != reading]
            if self.agreement(name, fewer) >= enough:
                readings = fewer
        return readings

    def stability(self, name: str) -> float:
        """How well it agrees with itself, with our readings, after each input moves by one float32 rounding."""
        rng = np.random.default_rng(0)
        fields = {key: grid * (1 + 6e-8 * rng.standard_normal(grid.shape)) for key, grid in self.panel.fields.items()}
        nudged = self.theirs(name, alpha_lib.OUR_READINGS, replace(self.panel, fields=fields))
        return agreement(self.theirs(name, alpha_lib.OUR_READINGS), nudged)


def print_beside_alpha_lib(library: str, panel: Panel, extra: dict[str, np.ndarray]) -> None:
    comparison = Comparison(library, panel, extra)
    rows = []
    for name in comparison.ours:
        if (as_shipped := comparison.agreement(name)) < AGREES:
            causes = comparison.causes(name)
            aligned = comparison.agreement(name, causes)
            stability = comparison.stability(name) if aligned < AGREES else np.nan
            rows.append([name, as_shipped, ", ".join(causes), aligned, stability])
    print(f"{library}: {len(rows)} of {len(comparison.ours)} are under {AGREES} beside py-alpha-lib.")
    print_table(["formula", "as shipped", "readings", "with them", "with itself, nudged"], rows)


def as_kunquant_reads(text: str) -> Formula:
    """With windows rounded to the nearest day, ts_rank from 1 to d, and no correlation on a constant window."""

    def restated(node: Formula) -> Formula:
        if not isinstance(node, Call):
            return node
        operator = OPERATORS["Corr"] if node.operator.name == "CorrOrZero" else node.operator
        node = replace(node, operator=operator, operands=tuple(map(restated, node.operands)))
        return call("Mul", node, node.days) if operator.name == "TsRank" else node

    return restated(parse(re.sub(r"(?<=, )\d+\.\d+(?=\))", lambda days: str(round(float(days[0]))), text), "wq"))


def print_beside_kunquant(panel: Panel) -> None:
    library = dict(named_formulas(["alpha101"]))
    texts = dict(zip(library, printed("alpha101").values(), strict=True))
    rows = []
    for name, blocked in sorted(kunquant.alpha101(panel.fields)().items()):
        theirs = kunquant.as_grid(blocked)
        if (as_shipped := agreement(evaluate(library[name], panel), theirs)) < AGREES:
            rows.append([name, as_shipped, agreement(evaluate(as_kunquant_reads(texts[name]), panel), theirs)])
    print(f"alpha101: {len(rows)} of {len(kunquant.ALPHA101)} are under {AGREES} beside KunQuant.")
    print_table(["formula", "as shipped", "with its readings"], rows)


def main() -> None:
    csi300 = csi300_with_every_field()
    print_coverage(csi300)
    panel, extra = like_inputs(csi300)
    for library in LIBRARIES:
        print_beside_alpha_lib(library, panel, extra)
    print_beside_kunquant(panel)


if __name__ == "__main__":
    typer.run(main)
