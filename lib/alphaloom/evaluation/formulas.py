"""Single formulas on a whole panel: their figures and their values."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from alphaloom.evaluation.ic import daily_ic, summarise
from alphaloom.evaluation.signal import long_table, row_edges, write_long_table
from alphaloom.formulas import Engine, Formula
from alphaloom.formulas.engine import Slab
from alphaloom.formulas.lists import Named
from alphaloom.market import Panel, forward_returns
from alphaloom.market.cross_section import rank
from alphaloom.params import LabelParams
from alphaloom.runtime.console import progress
from alphaloom.runtime.threads import parallel_map


def judge_formulas(formulas: Sequence[Formula], panel: Panel, label: LabelParams) -> pd.DataFrame:
    """Each formula's IC figures and coverage, over the days after its warm-up."""
    engine = Engine(panel, max(formula.lookback for formula in formulas))
    program, all_labels = engine.program(formulas), forward_returns(panel, label)
    daily, done = np.empty((len(formulas), 3, len(panel.dates))), list[Slab]()

    def judge(slab: Slab) -> None:
        labels = slab.take(all_labels[slab.days])
        labelled = ~np.isnan(labels)
        label_ranks = rank(labels, labelled)
        for number, values in slab.run(program):
            covered = np.count_nonzero(slab.universe & ~np.isnan(values), axis=1)
            daily[number, :, slab.days] = (
                daily_ic(values, labels),
                daily_ic(rank(values, labelled), label_ranks),
                covered,
            )
        done.append(slab)
        show(len(done), "")

    with progress("years", len(engine.slabs)) as show:
        parallel_map(judge, engine.slabs)
    members, rows = panel.universe.sum(axis=1), []
    for formula, series in zip(formulas, daily, strict=True):
        ic, rank_ic, covered = series[:, formula.lookback :]
        coverage = covered.sum() / max(1, members[formula.lookback :].sum())
        rows.append(summarise(label.horizon, ic=ic, rank_ic=rank_ic) | {"coverage": coverage})
    return pd.DataFrame(rows)


def formula_values(named: Named, panel: Panel) -> pd.DataFrame:
    """A row for each day's members, and a column for each formula. A repeated name gets a number."""
    names, seen = [], Counter[str]()
    for name, _ in named:
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    engine = Engine(panel, max(formula.lookback for _, formula in named))
    program, edges = engine.program([formula for _, formula in named]), row_edges(panel.member)
    cells = np.empty((len(named), edges[-1]), np.float32)

    def fill(slab: Slab) -> None:
        part = cells[:, edges[slab.days.start] : edges[slab.days.stop]]
        # A member that is suspended throughout has rows, but no column in the slab.
        present = np.isin(np.nonzero(panel.member[slab.days])[1], slab.stocks)
        part[:, ~present] = np.nan
        source, target = np.flatnonzero(slab.shown), slice(None) if present.all() else np.flatnonzero(present)
        for number, values in slab.run(program):
            part[number, target] = values.take(source)

    parallel_map(fill, engine.slabs)
    return pd.concat(
        [long_table(panel, slice(None), panel.member), pd.DataFrame(cells.T, columns=names, copy=False)], axis=1
    )


def write_values(path: Path, named: Named, panel: Panel) -> None:
    write_long_table(path, formula_values(named, panel), {})
