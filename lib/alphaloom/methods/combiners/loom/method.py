"""Loom as a method."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from alphaloom.errors import InputError
from alphaloom.formulas import Formula, extra_inputs, parse
from alphaloom.formulas.lists import formulas_of
from alphaloom.market import Dataset
from alphaloom.methods.base import Fit, Run
from alphaloom.methods.combiners.common.matrix import FeatureMatrix, SampledRows
from alphaloom.methods.combiners.common.method import CombinerMethod
from alphaloom.methods.combiners.common.model import CombinedModel
from alphaloom.methods.combiners.common.sampling import with_fewer_members
from alphaloom.methods.combiners.loom.batches import MixedDays
from alphaloom.methods.combiners.loom.candidates import ZooSearchParams, candidates, unread_by
from alphaloom.methods.combiners.loom.first_network import FirstNetwork
from alphaloom.methods.combiners.loom.network import BlendedNetwork, LoomNetwork
from alphaloom.methods.combiners.loom.tape import Tape, TapedColumns
from alphaloom.methods.combiners.loom.zoo import STOCKS_TO_SEARCH, build_zoo
from alphaloom.methods.model import Model
from alphaloom.methods.networks.common.training import DayBatches, Trainer
from alphaloom.methods.searches.alphapareto.method import encoder_files
from alphaloom.methods.searches.common.method import with_start_inline
from alphaloom.methods.storage import SavedModel
from alphaloom.params import Params
from alphaloom.params.methods import LoomParams

logger = logging.getLogger(__name__)

_ROWS_TO_VALIDATE = 100_000
_HEADS_OF_ONE_STOCK = ("mlp", "linear")  # the others attend across a day's stocks
# Each penalty is so many stock-days over those that it learns from, within these bounds.
_RIDGE = 150_000, 0.03, 0.5
_WEIGHT_DECAY = 1_800_000, 0.6, 6.0


class Loom(LoomParams, CombinerMethod):
    """A search adds to a zoo of formulas, and a network and a ridge regression combine them.

    Its settings are those of the section `loom` in `params.yaml`, and `discover` holds those of its search.
    """

    name = "loom"
    uses_gpu = True
    discover: ZooSearchParams = ZooSearchParams()

    def fit(self, dataset: Dataset, run: Run) -> Fit:
        founders, mined, tried = self._zoo(dataset, run)
        zoo = [*founders, *mined]
        tape = Tape.for_panel(dataset.panel)
        train = self._matrix(zoo, tape, SampledRows(dataset, "train", self))
        valid = self._matrix(zoo, tape, SampledRows(dataset, "valid", self, _ROWS_TO_VALIDATE))
        trainer = self._trained(len(founders), tape, train, valid, self.steps, run.part("head"))
        fit = trainer.as_fit(CombinedModel.explained(trainer.kept, train, dataset))
        return replace(fit, figures={"search": {"formulas": tried, "zoo_size": len(zoo)}, **fit.figures})

    def refit(self, model: Model, dataset: Dataset, run: Run) -> CombinedModel:
        model = model.as_a(CombinedModel)
        network = model.combiner
        assert isinstance(network, LoomNetwork)  # format 1 is never refitted
        train = self._matrix(model.formulas, network.tape, SampledRows(dataset, "train", self))
        trainer = self._trained(network.founders, network.tape, train, None, int(model.provenance.chosen["steps"]), run)
        return CombinedModel.explained(trainer.kept, train, dataset)

    def saved_combiner(self, saved: SavedModel, device: str) -> BlendedNetwork:
        formulas = len(saved.value("exprs", list[str]))
        if "tape" not in saved.config:
            return FirstNetwork(formulas, self).restored(saved, device)
        tape = Tape(tuple(map(parse, saved.value("tape", list[str]))))
        network = LoomNetwork(np.zeros(formulas, np.float32), saved.value("founders", int), tape, self)
        return network.restored(saved, device)

    def self_contained(self, params: Params) -> Self:
        return self.model_copy(update={"discover": with_start_inline(self.discover, params)})

    def fingerprint(self) -> object:
        return encoder_files(self.discover) if self.search == "alphapareto" else None

    def unused_settings(self) -> list[str]:
        return [f"discover.{key}" for key in unread_by(self.search)]

    def _zoo(self, dataset: Dataset, run: Run) -> tuple[list[Formula], list[Formula], int]:
        """The founders and the mined formulas to combine, and how many candidates the search tried."""
        panel = dataset.panel
        own = formulas_of(self.discover.start, panel)
        founders = list(dict.fromkeys([*own, *formulas_of(self.libraries, panel), *extra_inputs(panel)]))
        found, tried = candidates(dataset, founders, self, self.discover, run) if self.zoo else ([], 0)
        if not (founders or found):
            remedy = "raise discover.steps" if self.zoo else "raise loom.zoo above 0"
            raise InputError(
                f"loom has no formula to combine: {remedy}, or name some in loom.libraries or discover.start"
            )
        rows = SampledRows(with_fewer_members(dataset, STOCKS_TO_SEARCH), "train", self)
        kept, mined = build_zoo(founders, found, rows, self._for(rows.stock_days))
        if not (kept or mined):
            raise InputError("no formula covers enough of split.train: give it more days, or raise loom.zoo")
        if unused := [formula for formula in own if formula not in kept]:
            logger.warning(f"The zoo leaves out {len(unused)} of your formulas as sparse or copies, first {unused[0]}.")
        return kept, mined, tried

    def _for(self, stock_days: int) -> Self:
        """Itself with the penalties that were left open, which are heavier the less there is to learn from."""
        rules = {"ridge": _RIDGE, "weight_decay": _WEIGHT_DECAY}
        penalties = {name: min(max(worth / stock_days, least), most) for name, (worth, least, most) in rules.items()}
        return self.model_copy(update={name: size for name, size in penalties.items() if getattr(self, name) is None})

    def _matrix(self, zoo: Sequence[Formula], tape: Tape, rows: SampledRows) -> FeatureMatrix:
        return FeatureMatrix(zoo, rows, rows.values(TapedColumns(zoo, tape), np.float16))

    def _trained(
        self, founders: int, tape: Tape, train: FeatureMatrix, valid: FeatureMatrix | None, steps: int, run: Run
    ) -> Trainer[LoomNetwork]:
        # With no share of the score, the network isn't worth training.
        settings = self._for(train.rows.stock_days).model_copy(update={"steps": 1 if self.linear_share == 1 else steps})
        ridge = train.moments.ridge(settings.ridge or 0.0)
        batches: DayBatches = MixedDays(train, self.max_stocks, run.seed) if self.head in _HEADS_OF_ONE_STOCK else train
        return Trainer(lambda: LoomNetwork(ridge, founders, tape, settings), batches, valid, settings, run).finish()
