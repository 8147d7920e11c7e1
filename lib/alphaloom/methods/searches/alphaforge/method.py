"""AlphaForge: a generator learns to write formulas that a predictor rates well, and a zoo of them is weighed daily."""

import numpy as np
import pandas as pd
import torch

from alphaloom.compute.device import torch_device
from alphaloom.errors import NothingLearnt
from alphaloom.formulas import Formula, parse
from alphaloom.market import Dataset
from alphaloom.methods.base import Fit, Run
from alphaloom.methods.checkpoints import State
from alphaloom.methods.model import Model
from alphaloom.methods.searches.alphaforge.combiner import DynamicModel
from alphaloom.methods.searches.alphaforge.networks import Generator, Predictor
from alphaloom.methods.searches.common.method import SearchMethod
from alphaloom.methods.searches.common.search import PoolSearch, Proposer
from alphaloom.methods.searches.common.tidying import tidy
from alphaloom.methods.storage import SavedModel
from alphaloom.params.methods import ForgeParams, Labels
from alphaloom.types import Floats

LEAST_IC = 0.03
LEAST_ICIR = 0.1
MOST_CORRELATION = 0.7
_UNTRAINED_SHARE = 0.2  # of each round's draws


class AlphaForge(ForgeParams, SearchMethod):
    """A generator fills a zoo, whose weights keep learning as labels mature. So it needs no setting `refit`."""

    name = "alphaforge"
    uses_gpu = True
    labels: Labels = "raw"

    def fit(self, dataset: Dataset, run: Run) -> Fit:
        with PoolSearch(dataset, self, self.labels, run.seed) as search:
            forge = Forge(search, self, run)
            search.spend_budget(forge, run.checkpoints)
            space = search.space
            members = [forge.formulas[member] for member in review(forge.daily_ics, self.zoo)[0]]
            steady = [formula for formula in members if not space.depends_on_rounding(formula, space.vector(formula))]
            zoo = list(dict.fromkeys([*search.pool.pinned, *(tidy(formula, space.vector) for formula in steady)]))
            if not zoo:
                raise NothingLearnt("none of the formulas tried could be used: raise discover.steps")
            signs = np.array([1.0 if space.vector(formula) @ space.label >= 0 else -1.0 for formula in zoo])
        model = DynamicModel.fitted(zoo, signs, dataset, self.pool_size, self.labels)
        figures = {"steps": search.steps, "formulas": len(search.pool.offered), "zoo_size": len(zoo)}
        return Fit(model, curve=pd.DataFrame(search.curve), figures={"search": figures})

    def refit(self, model: Model, dataset: Dataset, run: Run) -> DynamicModel:
        earlier = model.as_a(DynamicModel)
        return DynamicModel.fitted(earlier.formulas, earlier.signs, dataset, self.pool_size, self.labels)

    def load(self, saved: SavedModel, device: str) -> DynamicModel:
        return DynamicModel.load(saved)


def review(daily_ics: Floats, capacity: int) -> tuple[list[int], Floats]:
    """The zoo, best first, and each formula's score: its absolute IC, or 0 if it earns as some other member does.

    The best formula is always a member, so that a market with weak alphas has a zoo too.
    """
    ic = np.abs(daily_ics.mean(axis=1))
    spread = daily_ics.std(axis=1).clip(1e-9)
    centred = daily_ics - daily_ics.mean(axis=1, keepdims=True)
    shapes = centred / (spread[:, None] * np.float32(daily_ics.shape[1] ** 0.5))
    zoo = list[int]()
    scores = ic.copy()
    for formula in np.argsort(-ic, kind="stable").tolist():
        strong = not zoo or (ic[formula] > LEAST_IC and ic[formula] / spread[formula] > LEAST_ICIR)
        if strong and scores[formula] and len(zoo) < capacity:
            zoo.append(formula)
            scores[np.abs(shapes @ shapes[formula]) > MOST_CORRELATION] = 0
    scores[zoo] = ic[zoo]
    return zoo, scores


class Forge(Proposer):
    """The generator's rounds, and each formula tried, with its tokens and its IC on each training day."""

    def __init__(self, search: PoolSearch, settings: ForgeParams, run: Run) -> None:
        self.search = search
        self.settings = settings
        self.seed = run.seed
        self.device = torch_device(run.device)
        self.formulas: list[Formula] = []
        self.actions = np.empty((0, search.grammar.max_tokens), np.int64)
        self.daily_ics = np.empty((0, search.space.engine.shape[0]), np.float32)

    def one_round(self) -> None:
        """Both networks start afresh, since the zoo has changed what is worth writing."""
        torch.manual_seed(int(np.random.default_rng([self.seed, len(self.search.curve)]).integers(2**63)))
        generator = Generator(self.search.grammar).to(self.device)
        count = self.settings.draws
        untrained = round(_UNTRAINED_SHARE * count) if self.formulas else count
        self._try(generator, untrained)
        if untrained < count:
            predictor = Predictor(self.search.grammar).to(self.device)
            scores = review(self.daily_ics, self.settings.zoo)[1]
            actions, targets = (torch.from_numpy(part).to(self.device) for part in (self.actions, scores))
            predictor.learn(actions, targets, self.settings.predictor_steps)
            generator.learn(predictor, self.settings.generator_steps)
            self._try(generator, count - untrained)
        self.search.checkpoint(zoo_size=len(review(self.daily_ics, self.settings.zoo)[0]))

    def state(self) -> State:
        arrays = [torch.from_numpy(self.actions), torch.from_numpy(self.daily_ics)]
        return {"formulas": list(map(str, self.formulas)), "arrays": arrays}

    def restore(self, state: State) -> None:
        self.formulas = list(map(parse, state["formulas"]))
        self.actions, self.daily_ics = (array.numpy() for array in state["arrays"])

    def _try(self, generator: Generator, count: int) -> None:
        with torch.no_grad():
            episodes = generator.draw(count)[0]
        fresh = self.search.unseen(episodes.formulas)
        tokens = dict(zip(episodes.formulas, episodes.actions, strict=True))
        ics = np.zeros((len(fresh), self.daily_ics.shape[1]), np.float32)
        for row, outcome in enumerate(self.search.offer(fresh)):
            if outcome.vector is not None:
                ics[row] = self.search.space.daily_ic(outcome.vector)
        self.formulas += fresh
        self.actions = np.vstack([self.actions, *(tokens[formula] for formula in fresh)])
        self.daily_ics = np.vstack([self.daily_ics, ics])
