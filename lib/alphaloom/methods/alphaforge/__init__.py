"""AlphaForge: a generator learns to write formulas that a predictor rates well, and a zoo of them is weighed daily."""

import numpy as np
import pandas as pd
import torch

from alphaloom.formulas import Formula, parse
from alphaloom.market import Dataset
from alphaloom.methods.alphaforge.combiner import DynamicModel
from alphaloom.methods.alphaforge.networks import Generator, Predictor
from alphaloom.methods.harness import Harness, State
from alphaloom.methods.interface import Fit
from alphaloom.methods.pool import Mine
from alphaloom.methods.pool.tidying import tidy
from alphaloom.params import Params
from alphaloom.runtime.compiled import Floats
from alphaloom.runtime.device import torch_device
from alphaloom.runtime.errors import NothingLearnt

LEAST_IC, LEAST_ICIR, MOST_CORRELATION = 0.03, 0.1, 0.7
_UNTRAINED_SHARE = 0.2  # of each round's draws


def fit(dataset: Dataset, params: Params, harness: Harness) -> Fit:
    with Mine(dataset, params) as mine:
        mine.spend_budget(forge := Forge(mine, params), harness)
        space = mine.space
        members = [forge.formulas[member] for member in review(forge.daily_ics, params.alphaforge.zoo)[0]]
        steady = [formula for formula in members if not space.depends_on_rounding(formula, space.vector(formula))]
        zoo = list(dict.fromkeys([*mine.pool.pinned, *(tidy(formula, space.vector) for formula in steady)]))
        if not zoo:
            raise NothingLearnt("none of the formulas tried could be used: raise discover.steps")
        signs = np.array([1.0 if space.vector(formula) @ space.label >= 0 else -1.0 for formula in zoo])
    figures = {"steps": mine.steps, "formulas": len(mine.pool.offered), "zoo_size": len(zoo)}
    return Fit(DynamicModel.fitted(zoo, signs, dataset, params.discover), pd.DataFrame(mine.curve), {"search": figures})


def review(daily_ics: Floats, capacity: int) -> tuple[list[int], Floats]:
    """The zoo, best first, and each formula's score: its absolute IC, or 0 if it earns as some other member does.

    The best formula is always a member, so that a market with weak alphas has a zoo too.
    """
    ic, spread = np.abs(daily_ics.mean(axis=1)), daily_ics.std(axis=1).clip(1e-9)
    centred = daily_ics - daily_ics.mean(axis=1, keepdims=True)
    shapes = centred / (spread[:, None] * np.float32(daily_ics.shape[1] ** 0.5))
    zoo, scores = list[int](), ic.copy()
    for formula in np.argsort(-ic, kind="stable").tolist():
        strong = not zoo or (ic[formula] > LEAST_IC and ic[formula] / spread[formula] > LEAST_ICIR)
        if strong and scores[formula] and len(zoo) < capacity:
            zoo.append(formula)
            scores[np.abs(shapes @ shapes[formula]) > MOST_CORRELATION] = 0
    scores[zoo] = ic[zoo]
    return zoo, scores


class Forge:
    """The archive has each formula tried, with its tokens and its IC on each training day."""

    def __init__(self, mine: Mine, params: Params) -> None:
        self.mine, self.settings, self.seed = mine, params.alphaforge, params.seed
        self.device = torch_device(params.device)
        self.formulas: list[Formula] = []
        self.actions = np.empty((0, mine.grammar.max_tokens), np.int64)
        self.daily_ics = np.empty((0, mine.space.engine.shape[0]), np.float32)

    def one_round(self) -> None:
        """Both networks start afresh, since the zoo has changed what is worth writing."""
        torch.manual_seed(int(np.random.default_rng([self.seed, len(self.mine.curve)]).integers(2**63)))
        generator, count = Generator(self.mine.grammar).to(self.device), self.settings.draws
        untrained = round(_UNTRAINED_SHARE * count) if self.formulas else count
        self._try(generator, untrained)
        if untrained < count:
            predictor = Predictor(self.mine.grammar).to(self.device)
            scores = review(self.daily_ics, self.settings.zoo)[1]
            actions, targets = (torch.from_numpy(part).to(self.device) for part in (self.actions, scores))
            predictor.learn(actions, targets, self.settings.predictor_steps)
            generator.learn(predictor, self.settings.generator_steps)
            self._try(generator, count - untrained)
        self.mine.checkpoint(zoo_size=len(review(self.daily_ics, self.settings.zoo)[0]))

    def state(self) -> State:
        arrays = [torch.from_numpy(self.actions), torch.from_numpy(self.daily_ics)]
        return {"formulas": list(map(str, self.formulas)), "arrays": arrays}

    def restore(self, state: State) -> None:
        self.formulas = list(map(parse, state["formulas"]))
        self.actions, self.daily_ics = (array.numpy() for array in state["arrays"])

    def _try(self, generator: Generator, count: int) -> None:
        with torch.no_grad():
            episodes = generator.draw(count)[0]
        fresh, tokens = self.mine.unseen(episodes.formulas), dict(zip(episodes.formulas, episodes.actions, strict=True))
        ics = np.zeros((len(fresh), self.daily_ics.shape[1]), np.float32)
        for row, outcome in enumerate(self.mine.offer(fresh)):
            if outcome.vector is not None:
                ics[row] = self.mine.space.daily_ic(outcome.vector)
        self.formulas += fresh
        self.actions = np.vstack([self.actions, *(tokens[formula] for formula in fresh)])
        self.daily_ics = np.vstack([self.daily_ics, ics])
