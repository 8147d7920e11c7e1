"""Loom as a method."""

from dataclasses import replace
from typing import Self

import numpy as np

from alphaloom.errors import InputError
from alphaloom.formulas import Formula, extra_inputs
from alphaloom.formulas.lists import formulas_of
from alphaloom.market import Dataset
from alphaloom.methods.base import Fit, Run
from alphaloom.methods.combiners.common.matrix import FeatureMatrix, SampledRows
from alphaloom.methods.combiners.common.method import CombinerMethod
from alphaloom.methods.combiners.common.model import CombinedModel
from alphaloom.methods.combiners.common.sampling import with_fewer_members
from alphaloom.methods.combiners.loom.network import LoomNetwork
from alphaloom.methods.combiners.loom.zoo import build_zoo
from alphaloom.methods.networks.common.training import Trainer
from alphaloom.methods.searches.alphapareto.method import encoder_files, policy_proposer
from alphaloom.methods.searches.common.method import with_start_inline
from alphaloom.methods.searches.common.search import PoolSearch
from alphaloom.methods.searches.random import RandomDraws
from alphaloom.methods.storage import Choices, SavedModel
from alphaloom.params import Params
from alphaloom.params.methods import LoomParams, PolicyParams, SearchParams

_STOCKS_TO_SEARCH = 500  # a day. Formulas are chosen on these, and their weights are learnt from all.


class ZooSearchParams(PolicyParams, SearchParams):
    """What loom's search takes from the section `discover`."""


class Loom(LoomParams, CombinerMethod):
    """A search fills a zoo of formulas, and MAPLE's head and a ridge regression combine them.

    Its settings are those of the section `loom` in `params.yaml`, and `discover` holds those of its search.
    """

    name = "loom"
    uses_gpu = True
    discover: ZooSearchParams = ZooSearchParams()

    def fit(self, dataset: Dataset, run: Run) -> Fit:
        zoo, candidates = self._zoo(with_fewer_members(dataset, _STOCKS_TO_SEARCH), run)
        train, valid = (FeatureMatrix.of(zoo, self, dataset, split) for split in ("train", "valid"))
        trainer = self._trained(train, valid, self.steps, run.part("head"))
        fit = trainer.as_fit(CombinedModel.explained(trainer.kept, train, dataset))
        return replace(fit, figures={"search": {"formulas": candidates, "zoo_size": len(zoo)}, **fit.figures})

    def combiner(self, train: FeatureMatrix, chosen: Choices, run: Run) -> LoomNetwork:
        return self._trained(train, None, int(chosen["steps"]), run).kept

    def saved_combiner(self, saved: SavedModel, device: str) -> LoomNetwork:
        blank = np.zeros(len(saved.value("exprs", list[str])), np.float32)
        return LoomNetwork(blank, self).restored(saved, device)

    def self_contained(self, params: Params) -> Self:
        return self.model_copy(update={"discover": with_start_inline(self.discover, params)})

    def fingerprint(self) -> object:
        return encoder_files(self.discover) if self.search == "alphapareto" else None

    def unused_settings(self) -> list[str]:
        return [] if self.search == "alphapareto" else [f"discover.{key}" for key in PolicyParams.model_fields]

    def _zoo(self, dataset: Dataset, run: Run) -> tuple[list[Formula], int]:
        """The formulas to combine, and how many candidates the search found."""
        own, found = self._candidates(dataset, run)
        founders = [*own, *formulas_of(self.libraries, dataset.panel), *extra_inputs(dataset.panel)]
        if not (founders or found):
            remedy = "raise discover.steps" if self.zoo else "raise loom.zoo above 0"
            raise InputError(
                f"loom has no formula to combine: {remedy}, or name some in loom.libraries or discover.start"
            )
        zoo = build_zoo(founders, found, SampledRows(dataset, "train", self), self)
        if not zoo:
            raise InputError("no formula covers enough of split.train: give it more days, or raise loom.zoo")
        return zoo, len(found)

    def _candidates(self, dataset: Dataset, run: Run) -> tuple[list[Formula], list[Formula]]:
        """The user's own formulas, and all the usable ones that the search wrote."""
        with PoolSearch(dataset, self.discover, self.labels, run.seed) as search:
            if self.zoo and self.search == "random":
                search.spend_budget(RandomDraws(search, run.seed), run.checkpoints)
            elif self.zoo:
                search.spend_budget(policy_proposer(search, self.discover, run), run.checkpoints)
            return search.pool.pinned, search.pool.usable

    def _trained(self, train: FeatureMatrix, valid: FeatureMatrix | None, steps: int, run: Run) -> Trainer[LoomNetwork]:
        ridge = train.moments.ridge(self.ridge)
        settings = self.model_copy(update={"steps": steps})
        return Trainer(lambda: LoomNetwork(ridge, self), train, valid, settings, run).finish()
