"""Screening long lists of formulas."""

from collections.abc import Sequence

import pandas as pd

from alphaloom.api.arguments import Bars, SplitLike, dataset_of, formulas_named, panel_of, params_of
from alphaloom.errors import InputError
from alphaloom.evaluation.formulas import is_rounding_noise
from alphaloom.market.labels import rankable_days
from alphaloom.methods.searches.common.race import Race


def screen(
    formulas: str | Sequence[str],
    bars: Bars,
    keep: int = 100,
    *,
    split: SplitLike | None = None,
    dialect: str = "alphaloom",
    seed: int = 0,
    **label: int,
) -> pd.DataFrame:
    """The best of thousands of formulas by the size of their training IC: a row for each, with its `ic`, best first.

    Most formulas are dropped on a sample of the stocks, so a few of the best may be missed. The ICs that it returns
    are of all the stocks. Rounding noise is left out, and no bar after the training days counts.

    formulas, dialect: as for `values`.
    keep: the most formulas to return.
    split, label: as for `splits`.
    seed: draws the samples.

        best = api.screen(candidates, bars, keep=50, horizon=5)
    """
    for name, value, least in (("keep", keep, 1), ("seed", seed, 0)):
        if not pd.api.types.is_integer(value) or value < least:
            raise InputError(f"{name} should be a whole number of at least {least}, not {value!r}")
    panel = panel_of(bars)
    named = formulas_named(formulas, dialect, panel)
    names = {formula: name for name, formula in reversed(named)}
    dataset = dataset_of(panel, params_of(split=split, label=label))
    days = dataset.labelled_days("train")
    rankable_days(dataset.labels[days], "train")
    race = Race(panel, days, dataset.labels[days], max(formula.lookback for formula in names), seed)
    best = race.best([formula for _, formula in named], keep)
    index = pd.Index([names[formula] for formula in best], name="formula")
    return pd.DataFrame({"ic": best.values()}, index)[~is_rounding_noise(list(best), panel, days)]
