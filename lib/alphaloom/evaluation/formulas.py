"""Single formulas on a whole panel: their figures and their values."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from alphaloom.console import progress
from alphaloom.evaluation.ic import daily_ic, daily_rank_ic, mean_of_known, summarise
from alphaloom.evaluation.signal import long_table, row_edges
from alphaloom.formulas import Engine, Formula
from alphaloom.formulas.engine import NUDGE, Slab
from alphaloom.formulas.lists import Named
from alphaloom.formulas.program import Program
from alphaloom.market import Panel, forward_returns
from alphaloom.market.cross_section import rank
from alphaloom.params import LabelParams
from alphaloom.types import Flags

NOISE_NOTE = "{} varies mostly through rounding errors, so it counts as a constant."
_NOISE_SAMPLE_DAYS = 20
_LEAST_AGREEMENT = 0.5

logger = logging.getLogger(__name__)


def judge_formulas(
    formulas: Sequence[Formula], panel: Panel, label: LabelParams, days: slice | None = None
) -> pd.DataFrame:
    """Each formula's IC figures and coverage, over the `days` after its warm-up. It reads no later bar.

    Rounding noise has no IC.
    """
    engine = Engine(panel, max(formula.lookback for formula in formulas), days)
    program = engine.program(formulas)
    all_labels = forward_returns(panel, label, engine.days)
    daily = np.empty((len(formulas), 3, len(all_labels)))
    done: list[Slab] = []

    def judge(slab: Slab) -> None:
        labels = slab.take(all_labels[engine.rows(slab)])
        labelled = ~np.isnan(labels)
        label_ranks = rank(labels, labelled)
        for number, values in slab.run(program):
            covered = np.count_nonzero(slab.universe & ~np.isnan(values), axis=1)
            daily[number, :, engine.rows(slab)] = (
                daily_ic(values, labels),
                daily_ic(rank(values, labelled), label_ranks),
                covered,
            )
        done.append(slab)
        show(len(done), "")

    with progress("years", len(engine.slabs)) as show:
        engine.sweep(judge)
    for number in np.flatnonzero(is_rounding_noise(formulas, panel, engine.days)).tolist():
        logger.warning(NOISE_NOTE.format(formulas[number]))
        ics = daily[number, :2]
        ics[~np.isnan(ics)] = 0
    members = panel.universe[engine.days].sum(axis=1)
    rows = []
    for formula, series in zip(formulas, daily, strict=True):
        warm_up = max(0, formula.lookback - engine.days.start)
        ic, rank_ic, covered = series[:, warm_up:]
        coverage = covered.sum() / max(1, members[warm_up:].sum())
        rows.append(summarise(label.horizon, ic=ic, rank_ic=rank_ic) | {"coverage": coverage})
    return pd.DataFrame(rows)


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names, with a number after each that is repeated."""
    distinct = []
    seen = Counter[str]()
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return distinct


def formula_values(named: Named, panel: Panel, days: slice | None = None) -> pd.DataFrame:
    """The formulas' values: a row for each day's members, and a column for each. A repeated name gets a number."""
    names = distinct_names([name for name, _ in named])
    engine = Engine(panel, max(formula.lookback for _, formula in named), days)
    program = engine.program([formula for _, formula in named])
    member = panel.member[engine.days]
    edges = row_edges(member)
    cells = np.empty((len(named), edges[-1]), np.float32)

    def fill(slab: Slab) -> None:
        rows = engine.rows(slab)
        part = cells[:, edges[rows.start] : edges[rows.stop]]
        # A member that is suspended throughout has rows, but no column in the slab.
        present = np.isin(np.nonzero(panel.member[slab.days])[1], slab.stocks)
        part[:, ~present] = np.nan
        source = np.flatnonzero(slab.shown)
        target = slice(None) if present.all() else np.flatnonzero(present)
        for number, values in slab.run(program):
            part[number, target] = values.take(source)

    engine.sweep(fill)
    return pd.concat([long_table(panel, engine.days, member), pd.DataFrame(cells.T, columns=names, copy=False)], axis=1)


def is_rounding_noise(formulas: Sequence[Formula], panel: Panel, days: slice) -> Flags:
    """For each formula, whether its values change with the rounding errors, as those of `$close*3/$close - 3` do."""
    program = Program(formulas)
    lookback = max(formula.lookback for formula in formulas)
    stop = np.flatnonzero(panel.universe[: days.stop].any(axis=1)).max(initial=0) + 1
    sample = Slab(panel, slice(max(0, stop - _NOISE_SAMPLE_DAYS), stop), lookback, all_stocks=False)
    usual = {number: values.copy() for number, values in sample.run(program)}
    is_noise = np.zeros(len(formulas), bool)
    for number, values in sample.run(program, price_scale=NUDGE):
        pair = np.where(sample.universe, [usual[number], values], np.float32(np.nan))
        agreement = mean_of_known(np.maximum(daily_ic(*pair), daily_rank_ic(*pair)))
        is_noise[number] = agreement < _LEAST_AGREEMENT
    return is_noise
