"""Everything that the pipeline's report shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from alphaloom.analysis import Analysis
from alphaloom.evaluation import Signal
from alphaloom.evaluation.objectives import diversity_entropy
from alphaloom.market import Dataset
from alphaloom.methods import Model
from alphaloom.methods.storage import Provenance
from alphaloom.report.account import Account
from alphaloom.report.make_up import MakeUp
from alphaloom.report.signals import analyse
from alphaloom.report.training import Tuning


@dataclass(frozen=True, eq=False)
class ModelResults:
    """One model's results. `figures` are its fit's, with train, valid and test.

    `analysis` is of its test window, and `unscored` counts the labelled rows there that it has no score for.
    """

    name: str
    provenance: Provenance
    figures: Mapping[str, Any]
    curve: pd.DataFrame
    account: Account
    analysis: Analysis | None
    make_up: MakeUp
    unscored: int

    @classmethod
    def of(
        cls,
        name: str,
        model: Model,
        figures: Mapping[str, Any],
        curve: pd.DataFrame,
        signal: Signal,
        account: Account,
        dataset: Dataset,
        quantiles: int,
    ) -> Self:
        panel = dataset.panel
        judged, test = np.zeros(len(panel.dates), bool), dataset.labelled_days("test", model.lookback)
        judged[test] = True
        if model.learnt_until:
            judged &= panel.dates > np.datetime64(model.learnt_until)
        trading = account.settings.model_copy(update={"quantiles": quantiles})
        analysis = analyse(name, signal, panel, judged, dataset.label, trading, account.metrics["trials"])
        unscored = int((np.isnan(signal.grid(panel, test)) & ~np.isnan(dataset.labels[test])).sum())
        make_up = MakeUp.of(model, signal, dataset)
        return cls(name, model.provenance, figures, curve, account, analysis, make_up, unscored)

    @property
    def valid_ic(self) -> float:
        """It is below any other if there is none."""
        ic = self.figures["valid"]["ic"]
        return -np.inf if ic is None else ic

    @property
    def objectives(self) -> dict[str, float | None]:
        """Its RRE, both PFS and DH on test. A model of many formulas has the DH of those that drive it."""
        figures = {key: self.figures["test"].get(key) for key in ("rre", "pfs", "pfs_code", "dh")}
        if figures["dh"] is None and self.make_up.covariance is not None:
            figures["dh"] = diversity_entropy(self.make_up.covariance)
        return figures

    @property
    def traded_in_sample(self) -> bool:
        """Whether `backtest.period` asked for days that it learnt from."""
        learnt_until = self.provenance.learnt_until
        return learnt_until is not None and self.account.metrics["first"] < str(learnt_until)


@dataclass(frozen=True, eq=False)
class Results:
    """A project's results. A tuned model is among the `models` only if a trial won.

    `validation` is what `validate` found, `stamp` is the features', and `earlier_trials` are of earlier experiments.
    """

    models: Sequence[ModelResults]
    chosen: ModelResults
    tunings: Sequence[Tuning]
    dataset: Dataset
    validation: Mapping[str, Any]
    stamp: Mapping[str, Any]
    earlier_trials: int

    @property
    def chosen_first(self) -> list[ModelResults]:
        """The chosen model, then the others by their validation ICs."""
        return sorted(self.models, key=lambda model: (model is not self.chosen, -model.valid_ic))
