"""The base of the methods that search for a pool of formulas."""

from abc import abstractmethod
from typing import Self, TypeVar

from threadpoolctl import threadpool_limits

from alphaloom.formulas.lists import read_formulas
from alphaloom.market import Dataset
from alphaloom.methods.base import Fit, Method, Run
from alphaloom.methods.model import Model
from alphaloom.methods.searches.common.model import PoolModel
from alphaloom.methods.searches.common.pool import Pool
from alphaloom.methods.searches.common.search import PoolSearch, Proposer, pool_model
from alphaloom.methods.searches.common.space import AlphaSpace
from alphaloom.params import Params
from alphaloom.params.methods import Learning, SearchParams

Settings = TypeVar("Settings", bound=SearchParams)


class SearchMethod(SearchParams, Method):
    """A method that searches the grammar for formulas, on the budget of the section `discover`."""

    shared_section = "discover"

    @property
    def budget(self) -> int:
        return self.steps

    def self_contained(self, params: Params) -> Self:
        return with_start_inline(self, params)


class PoolMethod(Learning, SearchMethod):
    """A search that ends with the pool that did best on validation. A subclass says who proposes the formulas."""

    @abstractmethod
    def proposer(self, search: PoolSearch, run: Run) -> Proposer: ...

    @property
    def file_name(self) -> str:
        return PoolModel.file_name

    def fit(self, dataset: Dataset, run: Run) -> Fit:
        with PoolSearch(dataset, self, self.labels, run.seed) as search:
            search.spend_budget(self.proposer(search, run), run.checkpoints)
            return search.result()

    def refit(self, model: Model, dataset: Dataset, run: Run) -> PoolModel:
        formulas = model.as_a(PoolModel).formulas
        with threadpool_limits(1, user_api="blas"):
            space = AlphaSpace.for_pool(dataset, model.lookback, self.labels, len(formulas), run.seed)
            return pool_model(Pool(space, 0, self.l1, formulas), dataset, len(formulas))


def with_start_inline(settings: Settings, params: Params) -> Settings:
    """A copy of the settings in which the formulas of `start_file` have joined `start`."""
    if settings.start_file is None:
        return settings
    texts = [str(formula) for _, formula in read_formulas(settings.start_file, params.data.encoding)]
    return settings.model_copy(update={"start": (*settings.start, *texts), "start_file": None})
