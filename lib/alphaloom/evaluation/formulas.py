"""Single formulas on a whole panel: their figures and their values."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from alphaloom.evaluation.ic import daily_ic, summarise
from alphaloom.evaluation.signal import long_table, write_long_table
from alphaloom.formulas import Engine, Formula
from alphaloom.market import Panel, forward_returns
from alphaloom.market.cross_section import rank
from alphaloom.params import LabelParams
from alphaloom.runtime.console import progress
from alphaloom.runtime.threads import parallel_map


def judge_formulas(formulas: Sequence[Formula], panel: Panel, label: LabelParams) -> pd.DataFrame:
    """Each formula's IC figures and coverage, over the days after its warm-up."""
    engine = _engine(formulas, panel)
    labels = forward_returns(panel, label)
    slab_labels = [np.ascontiguousarray(labels[slab.days, slab.columns]) for slab in engine.slabs]
    labelled = [~np.isnan(part) for part in slab_labels]
    label_ranks = list(map(rank, slab_labels, labelled))
    members = panel.universe.sum(axis=1)

    def judge(formula: Formula) -> dict[str, float]:
        def daily(number: int) -> np.ndarray:
            slab = engine.slabs[number]
            values = slab.values(formula)
            rank_ic = daily_ic(rank(values, labelled[number]), label_ranks[number])
            covered = np.count_nonzero(slab.universe & ~np.isnan(values), axis=1)
            return np.array([daily_ic(values, slab_labels[number]), rank_ic, covered])

        ic, rank_ic, covered = np.hstack(parallel_map(daily, range(len(engine.slabs))))[:, formula.lookback :]
        coverage = covered.sum() / max(1, members[formula.lookback :].sum())
        return summarise(ic, rank_ic, label.horizon) | {"coverage": coverage}

    rows = []
    with progress("formulas", len(formulas)) as show:
        for formula in formulas:
            rows.append(judge(formula))
            show(len(rows), "")
    return pd.DataFrame(rows)


def formula_values(named: Sequence[tuple[str, Formula]], panel: Panel) -> pd.DataFrame:
    """A row for each day's members, and a column for each formula. A repeated name gets a number."""
    engine = _engine([formula for _, formula in named], panel)
    columns, seen = {}, Counter[str]()
    for name, formula in named:
        seen[name] += 1
        columns[name if seen[name] == 1 else f"{name} #{seen[name]}"] = engine.values(formula)[panel.member]
    return pd.concat([long_table(panel, slice(None), panel.member), pd.DataFrame(columns, copy=False)], axis=1)


def write_values(path: Path, named: Sequence[tuple[str, Formula]], panel: Panel) -> None:
    write_long_table(path, formula_values(named, panel), {})


def _engine(formulas: Sequence[Formula], panel: Panel) -> Engine:
    engine = Engine(panel, max(formula.lookback for formula in formulas))
    engine.check(formulas)
    return engine
