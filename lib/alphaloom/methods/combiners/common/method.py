"""The bases of the methods that combine many formulas."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from alphaloom.errors import InputError
from alphaloom.formulas import extra_inputs
from alphaloom.formulas.lists import formulas_of
from alphaloom.market import Dataset
from alphaloom.methods.base import Fit, Method, Run
from alphaloom.methods.combiners.common.matrix import FeatureMatrix
from alphaloom.methods.combiners.common.model import CombinedModel, Combiner
from alphaloom.methods.formula_model import saved_anchors, saved_formulas
from alphaloom.methods.model import Model
from alphaloom.methods.storage import Choices, SavedModel
from alphaloom.params.methods import BestPractice

Trials = Iterable[tuple[Choices, Combiner]]


class CombinerMethod(BestPractice, Method):
    """A method whose model is many formulas and a combiner. A refit keeps the formulas, and trains a new combiner."""

    @abstractmethod
    def saved_combiner(self, saved: SavedModel, device: str) -> Combiner:
        """The combiner again, from what its `config` and `files` gave."""

    def load(self, saved: SavedModel, device: str) -> CombinedModel:
        formulas = saved_formulas(saved)
        combiner = self.saved_combiner(saved, device)
        slopes, shares = (saved.value(key, tuple[float, ...]) for key in ("slopes", "shares"))
        model = CombinedModel(formulas, combiner, slopes, shares, saved_anchors(saved))
        trial = model.combined(np.eye(2, model.columns.width, dtype=np.float32))  # format 1 has no checksum
        if not (len(formulas) == len(slopes) == len(shares) and np.isfinite(trial).all()):
            raise ValueError("its formulas and weights don't match")
        return model


class LibraryMethod(CombinerMethod):
    """A combiner of fixed libraries and the user's extra fields. Validation picks the best of its `trials`."""

    @abstractmethod
    def trials(self, train: FeatureMatrix, valid: FeatureMatrix, run: Run) -> Trials:
        """Each choice that it tries, with the combiner that this gave."""

    @abstractmethod
    def combiner(self, train: FeatureMatrix, chosen: Choices, run: Run) -> Combiner:
        """A combiner that is trained as validation chose."""

    def library_names(self) -> Sequence[str]:
        return ["alpha158"]

    def fit(self, dataset: Dataset, run: Run) -> Fit:
        formulas = [*formulas_of(self.library_names(), dataset.panel), *extra_inputs(dataset.panel)]
        if not formulas:
            raise InputError(f"{self.name} has nothing to learn from: name libraries, or give the bars extra fields")
        train, valid = (FeatureMatrix.of(formulas, self, dataset, split) for split in ("train", "valid"))
        tried = list(self.trials(train, valid, run))
        curve = pd.DataFrame(
            {"step": number, **choice, "valid_ic": valid.rows.ic(combiner.scores(valid.values))}
            for number, (choice, combiner) in enumerate(tried, 1)
        )
        chosen, combiner = tried[curve["valid_ic"].argmax()]
        return Fit(CombinedModel.explained(combiner, train, dataset), chosen, curve, {"chosen": chosen})

    def refit(self, model: Model, dataset: Dataset, run: Run) -> CombinedModel:
        train = FeatureMatrix.of(model.as_a(CombinedModel).formulas, self, dataset, "train")
        return CombinedModel.explained(self.combiner(train, model.provenance.chosen, run), train, dataset)
