"""A study's runs on one universe, and the account of the method that each fold's validation chose."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from alphaloom.analysis import Analysis
from alphaloom.backtest import Backtest
from alphaloom.evaluation import Signal
from alphaloom.market import Dataset
from alphaloom.report.account import TABLES, Account
from alphaloom.report.make_up import MakeUp
from alphaloom.report.signals import analyse
from alphaloom.studies.study import Finished, Study


class Walk:
    """`chosen` has one run for each fold: the first seed of the method with the best mean validation IC in that fold.

    No one method is chosen for all the folds, since a later fold validates on an earlier one's test window.
    """

    def __init__(self, study: Study, name: str) -> None:
        self.name = name
        self.parts = [part for part in study.finished if part.run.universe == name]
        self.universe = self.parts[0].universe
        self.folds = list(dict.fromkeys(run.fold for run in study.plan.runs if run.universe == name))
        by_fold = ([part for part in self.parts if part.run.fold == fold] for fold in self.folds)
        self.chosen = [_best_on_validation(parts) for parts in by_fold if parts]
        self._stitched = {
            (run.method, run.seed): backtest for run, backtest in study.stitched() if run.universe == name
        }

    @property
    def wins(self) -> Counter[str]:
        """In how many folds each method was chosen."""
        return Counter(part.run.method for part in self.chosen)

    @property
    def backtests(self) -> dict[str, Backtest]:
        """For each method that finished every fold, the account of its first seed."""
        first_seeds: dict[str, Backtest] = {}
        for (method, _), backtest in self._stitched.items():
            first_seeds.setdefault(method, backtest)
        return first_seeds

    @cached_property
    def account(self) -> Account:
        """The chosen runs as one account."""
        first, *others = {(part.run.method, part.run.seed) for part in self.chosen}
        is_stitched = not others and first in self._stitched
        backtest = self._stitched[first] if is_stitched else self.universe.backtest(self.chosen)
        tables = {name: getattr(backtest, name) for name in (*TABLES, "capacity")}
        return Account(backtest.all_metrics, backtest.notes, self.universe.params.backtest, **tables)

    @cached_property
    def analysis(self) -> Analysis | None:
        """The tear sheet of the chosen runs' scores."""
        panel, params = self.universe.panel, self.universe.params
        scores = pd.concat([part.signal.frame[["date", "symbol", "score"]] for part in self.chosen])
        judged = np.isin(panel.dates, np.concatenate([part.daily_ic.dropna().index for part in self.chosen]))
        signal = Signal(scores.astype({"symbol": "category"}))
        return analyse(self.name, signal, panel, judged, params.label, params.backtest, self.universe.trials)

    def latest_make_up(self) -> MakeUp | None:
        """That of the last chosen model; None if it is of a kind that can't be saved."""
        last = self.chosen[-1]
        fit = last.result.fit("cpu")
        if fit is None:
            return None
        dataset = Dataset.labelled(self.universe.panel, last.split, self.universe.params.label, None)
        return MakeUp.of(fit.model, last.signal, dataset)


def _best_on_validation(parts: Sequence[Finished]) -> Finished:
    ics = pd.Series([part.judged["valid"]["ic"] for part in parts], [part.run.method for part in parts], float)
    method = ics.groupby(level=0, sort=False).mean().fillna(-np.inf).idxmax()
    return min((part for part in parts if part.run.method == method), key=lambda part: part.run.seed)
