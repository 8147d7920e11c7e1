"""Evolution. In each generation:

1. The best statistics so far have children, and some strangers are drawn at random.
2. They race in a heat on a few stocks, other ones each time.
3. The model's weightiest formulas are crossed into products.
4. The best of both join the model one by one, each paid for what it adds to those before it.
5. If the model then has too many, those that it would miss least leave.
"""

import math
from collections.abc import Callable, Sequence
from random import Random

import numpy as np
from threadpoolctl import threadpool_limits

from alphaloom.console import progress
from alphaloom.formulas import Formula, parse
from alphaloom.market import Dataset
from alphaloom.methods.base import Run
from alphaloom.methods.checkpoints import State
from alphaloom.methods.searches.evolve.evaluator import Evaluator
from alphaloom.methods.searches.evolve.language import Language, factors, product
from alphaloom.methods.searches.evolve.ridge import Ridge
from alphaloom.methods.searches.evolve.sample import Sample
from alphaloom.methods.searches.evolve.selection import Heat, crossed, final
from alphaloom.params.evolve import EvolutionParams
from alphaloom.types import Floats

_GENERATION = 600  # candidates
_LEAST_GENERATIONS = 4
_STRANGERS = 0.25  # of a generation
_RANDOM_PRODUCTS = 0.25  # of random search's draws
_ATTEMPTS = 5  # for each new candidate, so that a small language can't stall the search
_HEAT_GROUPS = 3
_LEAST_PLACES = 24  # in the model, for each generation's finalists
_FINALISTS_PER_PLACE = 2.67
_PRODUCTS_PER_PLACE = 1.34


def evolved(
    dataset: Dataset,
    founders: Sequence[Formula],
    targets: Floats,
    settings: EvolutionParams,
    run: Run,
    *,
    at_random: bool = False,
) -> list[Formula]:
    """Up to `settings.size` formulas that add most to a ridge regression on the founders, weightiest first.

    `targets` has the panel's shape, with NaN where it is unknown. Only its labelled training days are read, and what
    sectors and styles explain of it earns nothing. `at_random` draws every candidate afresh, and selects them alike.
    """
    evolution = Evolution(dataset, founders, targets, settings, run, at_random=at_random)
    evolution.finish()
    return evolution.best()


class Evolution:
    """One search in progress: the model so far, the parents, and a row of `curve` for each generation."""

    @threadpool_limits.wrap(1, user_api="blas")  # our own batches fill the threads
    def __init__(
        self,
        dataset: Dataset,
        founders: Sequence[Formula],
        targets: Floats,
        settings: EvolutionParams,
        run: Run,
        *,
        at_random: bool = False,
    ) -> None:
        self._settings = settings
        self._run = run
        self._at_random = at_random
        self._generations = min(settings.candidates, max(_LEAST_GENERATIONS, round(settings.candidates / _GENERATION)))
        self._places = max(_LEAST_PLACES, math.ceil(1.2 * settings.size / self._generations))
        self._finalists = int(_FINALISTS_PER_PLACE * self._places)
        self._products = int(_PRODUCTS_PER_PLACE * self._places)
        sample = Sample(dataset, targets, settings.stocks, settings.max_lookback, run.seed)
        self._evaluator = Evaluator(sample)
        self.ridge = Ridge(sample, founders, settings.size + self._places, settings)
        self._final_values = np.empty((self._finalists + self._products, *sample.among.shape), np.float32)
        self.curve: list[dict[str, float]] = []
        self._seen: set[str] = set()
        self._parents: list[Formula] = []
        self._pairs = 0

    def finish(self, valid_ic: Callable[[], float] | None = None) -> None:
        """Go on from the last checkpoint to the last generation. `valid_ic` is for the curve: it chooses nothing."""
        checkpoints = self._run.checkpoints
        budget = self._settings.candidates
        with threadpool_limits(1, user_api="blas"), progress("evolve", budget) as show:
            if state := checkpoints.restore():
                self._restore(state)
            for generation in range(len(self.curve), self._generations):
                before, after = (budget * done // self._generations for done in (generation, generation + 1))
                self._one_generation(generation, after - before)
                row = {"step": after, "formulas": len(self._seen), "pairs": self._pairs, "kept": len(self.ridge.kept)}
                latest = valid_ic() if valid_ic else math.nan
                self.curve.append(row | {"explained": self.ridge.explained(), "valid_ic": latest})
                checkpoints.save(after / budget, latest, self._state)
                show(after, f"{len(self.ridge.kept)} kept")

    def best(self) -> list[Formula]:
        """The formulas that it has kept, weightiest first."""
        return _ranked(self.ridge.kept, self.ridge.worth()[self.ridge.fixed :])

    def _one_generation(self, generation: int, size: int) -> None:
        ridge = self.ridge
        residuals = ridge.residuals()
        candidates = self._candidates(size, Random(f"{self._run.seed} {generation}"))
        finalists = self._through_heat(candidates, residuals, generation)
        if not self._at_random:
            rng = np.random.default_rng([self._run.seed, generation])
            products, tried = crossed(ridge, residuals, self._products, rng)
            finalists += products
            self._pairs += tried
        values = self._final_values[: len(finalists)]
        self._evaluator.on_all(finalists, ridge.known, values)
        applicants = ridge.applicants(finalists, values)
        picks, pays = final(ridge, applicants, residuals, self._places)
        ridge.admit(applicants, picks)
        ridge.prune(self._settings.size)
        self._parents = _ranked(finalists, pays)

    def _candidates(self, count: int, rng: Random) -> list[Formula]:
        """New ones, with siblings side by side, since they share subformulas."""
        language = Language(self._evaluator.measures, self._settings.max_lookback, rng)
        lines = [[each for each in formulas if not factors(each)] for formulas in (self._parents, self.best())]
        lines = [formulas for formulas in lines if formulas]

        def parent() -> Formula:
            """One of the last finalists or of the model's own, and more likely a better one."""
            formulas = rng.choice(lines)
            return formulas[int(len(formulas) * rng.random() ** 2)]

        families: dict[Formula | None, list[Formula]] = {}
        enough = len(self._seen) + count
        for _ in range(_ATTEMPTS * count):
            mother = None
            if self._at_random and rng.random() < _RANDOM_PRODUCTS:
                candidate: Formula = product(language.draw(), language.draw())
            elif self._at_random or not lines or rng.random() < _STRANGERS:
                candidate = language.draw()
            else:
                mother = parent()
                candidate = language.child(mother, parent())
            if str(candidate) not in self._seen:
                self._seen.add(str(candidate))
                families.setdefault(mother, []).append(candidate)
            if len(self._seen) == enough:
                break
        return [formula for family in families.values() for formula in family]

    def _through_heat(self, candidates: list[Formula], residuals: Floats, generation: int) -> list[Formula]:
        """Those that do best on a few groups of stocks, or on all of a small market."""
        heats = len(self._evaluator.groups) // _HEAT_GROUPS
        groups = slice(None)
        if heats > 1:
            first = generation % heats * _HEAT_GROUPS
            groups = slice(first, first + _HEAT_GROUPS)
        pays = Heat(self.ridge, self._evaluator, residuals, groups).pays(candidates)
        through = set(_ranked(candidates, pays)[: min(self._finalists, np.isfinite(pays).sum())])
        return [formula for formula in candidates if formula in through]

    def _state(self) -> State:
        parents = list(map(str, self._parents))
        return {"ridge": self.ridge.state(), "curve": self.curve, "seen": sorted(self._seen), "parents": parents}

    def _restore(self, state: State) -> None:
        self.ridge.restore(state["ridge"], self._evaluator)
        self.curve = state["curve"]
        self._seen = set(state["seen"])
        self._parents = list(map(parse, state["parents"]))
        self._pairs = int(self.curve[-1]["pairs"])


def _ranked(formulas: Sequence[Formula], figures: Floats) -> list[Formula]:
    """Largest figure first."""
    return [formulas[number] for number in np.argsort(-figures, kind="stable")]
