"""The markets of a study: those that its methods are judged on, and those that they learn from."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import pandas as pd

from alphaloom.backtest import Backtest, run_backtest
from alphaloom.console import collected_notes
from alphaloom.evaluation import Signal
from alphaloom.evaluation.skill import Skill
from alphaloom.market import Dataset, Panel, Split
from alphaloom.market.splits import resolve_split
from alphaloom.params import DataParams, Params, SplitParams
from alphaloom.sources import load_panel
from alphaloom.sources.benchmark import read_benchmark

if TYPE_CHECKING:
    from alphaloom.studies.study import Finished


class Universe:
    """The bars, label and backtest that all of a study's methods share on one market."""

    def __init__(self, params: Params, methods: int, panel: Panel | None) -> None:
        self.params = params
        self.trials = params.backtest.trials or methods
        with collected_notes() as self.notes:
            self.panel = panel or load_panel(params.data.model_copy(update={"learn_from": "members"}))
        self.benchmark = read_benchmark(params.data)
        self._splits: dict[SplitParams, Split] = {}
        self._hashes: dict[str, str] = {}

    def whole_market(self) -> Self:
        """The universe of all the stocks in its bars."""
        params = self.params.model_copy(update={"data": without_membership(self.params.data)})
        return type(self)(params, self.trials, None)

    def split(self, asked: SplitParams) -> Split:
        if asked not in self._splits:
            self._splits[asked] = resolve_split(asked, self.panel, self.params.label)
        return self._splits[asked]

    def content_hash(self, split: Split) -> str:
        """A hash of the bars up to the split's last label, so that newer ones leave a finished fold finished."""
        key = str(split)
        if key not in self._hashes:
            label = self.params.label
            reach = self.panel.days_between(*split.windows["test"]).stop + label.lag + label.horizon
            known = self.panel.until(min(reach, len(self.panel.dates)))
            self._hashes[key] = Dataset.labelled(known, split, label, None).content_hash()
        return self._hashes[key]

    def backtest(self, runs: "Sequence[Finished]") -> Backtest:
        """One account through the test windows of these runs, each traded with the skill of its own validation."""
        settings = self.params.backtest.model_copy(update={"period": None, "trials": self.trials})
        signal = Signal(pd.concat([run.signal.frame for run in runs]).astype({"symbol": "category"}))
        window = runs[0].window[0], runs[-1].window[1]
        skills = {run.window[0]: Skill(**run.judged["skill"]) for run in runs}
        return run_backtest(signal, self.panel, settings, self.params.data.market, self.benchmark, window, skills)


def without_membership(data: DataParams) -> DataParams:
    """The same bars, with no index."""
    return data.model_copy(update={"members": None, "weights": None, "benchmark": None, "learn_from": "members"})
