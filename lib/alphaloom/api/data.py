"""Bars, formulas and labels."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from alphaloom.api.arguments import (
    Bars,
    SplitLike,
    TableLike,
    dataset_of,
    formulas_named,
    panel_of,
    params_of,
    source_of,
)
from alphaloom.evaluation.formulas import formula_values, judge_formulas
from alphaloom.evaluation.signal import long_table
from alphaloom.market import Panel
from alphaloom.sources import load_market


def load_bars(bars: TableLike | None = None, members: TableLike | None = None, **data: Any) -> Panel:
    """Daily bars, read, checked and adjusted, as a panel that every other function takes.

    bars: a file, a folder, a Qlib store or a DataFrame. None gives the synthetic demo market.
    members: `symbol,start,end`, an index's membership. By default every stock is a member.
    data: the `data.*` params, such as `encoding`, `columns`, `sectors`, or `fields` for more numeric columns.

        bars = api.load_bars("bars.csv", "csi300.csv", encoding="gbk", fields=["turnover_rate"])
    """
    return panel_of(bars, members, params_of(data=data).data)


def findings(bars: TableLike, members: TableLike | None = None, **data: Any) -> pd.DataFrame:
    """What `load_bars` repairs or sets aside in these bars: `symbol`, `date`, `finding`, `action` and `move`."""
    membership = None if members is None else source_of(members)
    return load_market(params_of(data=data).data, source_of(bars), membership).findings


def values(formulas: str | Sequence[str], bars: Bars, dialect: str = "alphaloom") -> pd.DataFrame:
    """The values of formulas: `date`, `symbol` and a column for each.

    formulas: their text. A library's name, such as "alpha158", stands for all of its own.
    dialect: the tool whose spelling they are in, such as "qlib".

        api.values(["Rank($close / $open)", "classics"], bars)
    """
    panel = panel_of(bars)
    return formula_values(formulas_named(formulas, dialect, panel), panel)


def evaluate(formulas: str | Sequence[str], bars: Bars, dialect: str = "alphaloom", **label: int) -> pd.DataFrame:
    """How well formulas rank returns: a row for each, with its IC and rank IC, their 95% margins, and its coverage.

    formulas, dialect: as for `values`.
    label: `horizon` (20) and `lag` (1). The return runs from the close `lag` days on, for `horizon` days.

        api.evaluate("Corr($close,$volume,30d)", bars, horizon=5)
    """
    panel = panel_of(bars)
    texts, trees = zip(*formulas_named(formulas, dialect, panel), strict=True)
    return judge_formulas(trees, panel, params_of(label=label).label).set_axis(pd.Index(texts, name="formula"))


def splits(bars: Bars, split: SplitLike | None = None, **label: int) -> dict[str, tuple[date, date]]:
    """The first and last trading day of `train`, `valid` and `test`, as `fit` would have them.

    split: any of the three, as in {"test": ["2024-01-01", "2024-12-31"]}. The others share the days left.
    label: `horizon` and `lag`, which each must be long enough for.
    """
    return dict(dataset_of(panel_of(bars), params_of(split=split, label=label)).split.windows)


def labels(bars: Bars, split: SplitLike | None = None, **label: int) -> pd.DataFrame:
    """The returns that `fit` learns from and is judged on: `date`, `symbol`, `label` and `split`.

    They are purged: a day whose return would reach into the next split has no row. The arguments are as for `splits`.

        rows = api.values("alpha158", bars).merge(api.labels(bars, horizon=5))
        train = rows[rows["split"] == "train"]
    """
    dataset = dataset_of(panel_of(bars), params_of(split=split, label=label))
    parts = []
    for name in dataset.split.windows:
        days = dataset.days(name)
        known = ~np.isnan(dataset.labels[days])
        parts.append(long_table(dataset.panel, days, known).assign(label=dataset.labels[days][known], split=name))
    return pd.concat(parts, ignore_index=True)
