"""The base of the methods that train a network on windows of bars."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np

from alphaloom.formulas import parse
from alphaloom.market import Dataset
from alphaloom.methods.base import Fit, Method, Run
from alphaloom.methods.model import Model
from alphaloom.methods.networks.common.batches import WindowBatches
from alphaloom.methods.networks.common.inputs import FEATURES
from alphaloom.methods.networks.common.model import NetworkModel
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.methods.networks.common.training import Trainer, spread_days
from alphaloom.methods.storage import SavedModel
from alphaloom.params.methods import WindowParams

_SCALER_DAYS = 200


class NetworkMethod(WindowParams, Method):
    """A method that trains one network, for as many steps as validation chooses. A subclass says which network."""

    shared_section = "maple"
    uses_gpu = True
    reads_sectors: ClassVar[bool] = False
    reads_dates: ClassVar[bool] = False

    @abstractmethod
    def network(self) -> WindowNetwork:
        """An untrained network."""

    def starting_point(self, train: WindowBatches, run: Run) -> Callable[[], WindowNetwork]:
        """What gives the network that training starts from: an untrained one, unless the method has earlier stages."""
        return self.network

    @property
    def budget(self) -> int:
        return self.steps

    def fit(self, dataset: Dataset, run: Run) -> Fit:
        sectors = dataset.panel.sectors if self.reads_sectors else {}
        train, valid = (WindowBatches(dataset, split, self, sectors, self.reads_dates) for split in ("train", "valid"))
        trainer = self.trained(self.starting_point(train, run), train, valid, self.steps, run)
        return trainer.as_fit(NetworkModel(trainer.kept, self.window, sectors))

    def refit(self, model: Model, dataset: Dataset, run: Run) -> NetworkModel:
        sectors: Mapping[str, str] = {}
        if earlier := model.as_a(NetworkModel).sectors:
            sectors = {**earlier, **dataset.panel.sectors}
        steps = int(model.provenance.chosen["steps"])
        train = WindowBatches(dataset, "train", self, sectors, self.reads_dates)
        trainer = self.trained(self.starting_point(train, run), train, None, steps, run)
        return NetworkModel(trainer.kept, self.window, sectors)

    def load(self, saved: SavedModel, device: str) -> NetworkModel:
        sectors = saved.value("sectors", dict[str, str]) if "sectors" in saved.config else {}
        extras = saved.value("extras", list[str]) if "extras" in saved.config else []
        network = self.network().reading([parse(text) for text in extras])
        return NetworkModel(network.restored(saved, device), self.window, sectors)

    def trained(
        self,
        untrained: Callable[[], WindowNetwork],
        train: WindowBatches,
        valid: WindowBatches | None,
        steps: int,
        run: Run,
    ) -> Trainer[WindowNetwork]:
        """A finished training, of a network that scales its inputs as on the training days."""

        def scaled() -> WindowNetwork:
            network = untrained().reading(train.windows.extras)
            days = spread_days(train, _SCALER_DAYS)
            # Copies, since a view would keep the whole of each day's windows.
            network.scaler.fit(np.vstack([train.inputs(day)[:, -1, : len(FEATURES)].copy() for day in days]))
            return network

        return Trainer(scaled, train, valid, self.model_copy(update={"steps": steps}), run).finish()
