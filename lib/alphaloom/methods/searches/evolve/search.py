"""Evolution. In each generation:

1. The best-paid statistics so far have children, and some strangers are drawn at random.
2. They race: all are measured on a few stocks, other ones each time, and the best on the whole sample.
3. The model's weightiest formulas are crossed: one product of matrices tries all their pairs as products.
4. The best-paid join the model one by one, each paid for what it adds to those before it.
5. If the model then has too many, those that it would miss least leave.
"""

import math
from collections.abc import Callable, Sequence
from itertools import islice
from random import Random

import numpy as np
from threadpoolctl import threadpool_limits

from alphaloom.compute.threads import parallel_map
from alphaloom.console import progress
from alphaloom.formulas import Formula, parse
from alphaloom.market import Dataset
from alphaloom.methods.base import Run
from alphaloom.methods.checkpoints import Checkpoints, State
from alphaloom.methods.searches.evolve.language import Language, factors, product
from alphaloom.methods.searches.evolve.pay import Folds, Heat
from alphaloom.methods.searches.evolve.ridge import Ridge
from alphaloom.methods.searches.evolve.sample import Sample
from alphaloom.params.evolve import EvolutionParams
from alphaloom.types import Floats

_GENERATION = 600  # candidates
_LEAST_GENERATIONS = 4
_STRANGERS = 0.25  # of a generation
_RANDOM_PRODUCTS = 0.25  # of random search's draws
_HEAT_GROUPS = 3
_FINALISTS = 64
_TRIPLES = 1
_CROSSED = 96
_BEST_PRODUCTS = 32
_ADMITTED = 24  # in a generation, at most
_LEAST_NOVELTY = 0.05  # the share of a formula's variance that no single other may explain
_ATTEMPTS = 5  # for each new candidate, so that a small language can't stall the search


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
    with threadpool_limits(1, user_api="blas"):  # batches of candidates fill the threads
        evolution = Evolution(dataset, founders, targets, settings, run.seed, at_random=at_random)
        evolution.finish(run.checkpoints)
        return evolution.best()


class Evolution:
    """One search in progress: the model so far, the parents, and how many candidates it has tried."""

    def __init__(
        self,
        dataset: Dataset,
        founders: Sequence[Formula],
        targets: Floats,
        settings: EvolutionParams,
        seed: int,
        *,
        at_random: bool = False,
    ) -> None:
        self._settings = settings
        self._seed = seed
        self._at_random = at_random
        self.generations = max(_LEAST_GENERATIONS, round(settings.candidates / _GENERATION))
        self._admitted = max(_ADMITTED, math.ceil(1.5 * settings.size / self.generations))
        sample = Sample(dataset, targets, settings.stocks, settings.max_lookback, seed)
        self.ridge = Ridge(sample, founders, settings.size + self._admitted, settings)
        self._scratch = np.empty((_FINALISTS + _BEST_PRODUCTS, *sample.among.shape), np.float32)
        self.curve: list[dict[str, float]] = []
        self._seen: set[str] = set()
        self._parents: list[Formula] = []

    def finish(self, checkpoints: Checkpoints, check: Callable[[], float] | None = None) -> None:
        """Go on from the last checkpoint to the last generation. `check` gives the validation IC after each."""
        if state := checkpoints.restore():
            self._restore(state)
        with progress("evolve", self.generations) as show:
            while len(self.curve) < self.generations:
                self._one_generation(Random(f"{self._seed} {len(self.curve)}"))
                row = {"step": len(self.curve) + 1, "formulas": len(self._seen), "kept": len(self.ridge.kept)}
                row |= {"explained": self.ridge.explained(), "valid_ic": check() if check else math.nan}
                self.curve.append(row)
                checkpoints.save(len(self.curve) / self.generations, row["valid_ic"], self._state)
                show(len(self.curve), f"{len(self._seen):,} formulas")

    def best(self) -> list[Formula]:
        """The formulas that it has kept, weightiest first."""
        return _ranked(self.ridge.kept, self.ridge.worth()[self.ridge.fixed :])

    def _one_generation(self, rng: Random) -> None:
        residuals = self.ridge.residuals()
        finalists = self._through_heat(self._candidates(rng), residuals)
        if not self._at_random:
            finalists += self._crossed(residuals)
        pays = self._admit(finalists, residuals)
        self.ridge.prune(self._settings.size)
        self._parents = [formula for formula in _ranked(finalists, pays) if not factors(formula)]

    def _candidates(self, rng: Random) -> list[Formula]:
        """New ones, with siblings side by side, since they share subformulas."""
        sample = self.ridge.sample
        language = Language(sample.measures, sample.max_lookback, rng)
        kin = [self._parents, [formula for formula in self.best() if not factors(formula)]]
        kin = [formulas for formulas in kin if formulas]

        def parent() -> Formula:
            formulas = rng.choice(kin)
            return formulas[int(len(formulas) * rng.random() ** 2)]

        wanted = math.ceil(self._settings.candidates / self.generations)
        families: dict[Formula | None, list[Formula]] = {}
        before = len(self._seen)
        for _ in range(_ATTEMPTS * wanted):
            mother = None
            if self._at_random and rng.random() < _RANDOM_PRODUCTS:
                candidate: Formula = product(language.draw(), language.draw())
            elif self._at_random or not kin or rng.random() < _STRANGERS:
                candidate = language.draw()
            else:
                mother = parent()
                candidate = language.child(mother, parent())
            if str(candidate) not in self._seen:
                self._seen.add(str(candidate))
                families.setdefault(mother, []).append(candidate)
            if len(self._seen) == before + wanted:
                break
        return [formula for family in families.values() for formula in family]

    def _through_heat(self, candidates: list[Formula], residuals: Floats) -> list[Formula]:
        """Those that do best on a few groups of stocks, or on all of a small market."""
        heats = len(self.ridge.sample.groups) // _HEAT_GROUPS
        first = len(self.curve) % max(1, heats) * _HEAT_GROUPS
        groups = slice(first, first + _HEAT_GROUPS) if heats > 1 else slice(None)
        pays = Heat(self.ridge, residuals, groups).pays(candidates)
        through = set(_ranked(candidates, pays)[: min(_FINALISTS, np.isfinite(pays).sum())])
        return [formula for formula in candidates if formula in through]

    def _crossed(self, residuals: Floats) -> list[Formula]:
        """The products of the model's formulas that covary most with what it leaves."""
        ridge = self.ridge
        rng = np.random.default_rng([self._seed, len(self.curve)])
        # Gumbel noise makes it a draw in proportion to the weights' sizes, so that each generation has other pairs.
        keys = np.log(np.abs(ridge.weights()) + 1e-12) + rng.gumbel(size=len(ridge.formulas))
        drawn = (number for number in np.argsort(-keys).tolist() if self._can_be_crossed(ridge.formulas[number]))
        chosen = list(islice(drawn, _CROSSED))
        sums = np.zeros((len(chosen),) * 2)
        for day, left in enumerate(residuals):
            values = ridge.values[chosen, day]
            sums += (values * left) @ values.T
        sizes = np.abs(np.triu(sums))
        products = []
        for _ in range(_BEST_PRODUCTS):
            if not sizes.any():
                break
            one, other = np.unravel_index(sizes.argmax(), sizes.shape)
            products.append(product(ridge.formulas[chosen[one]], ridge.formulas[chosen[other]]))
            sizes[one, other] = 0
            for factor in (one, other):  # or one factor would be in most of them
                sizes[factor] *= 0.9
                sizes[:, factor] *= 0.9
        return products

    def _can_be_crossed(self, formula: Formula) -> bool:
        sample = self.ridge.sample
        return (_TRIPLES > sum(1 for _ in filter(factors,factors(formula))) + bool(factors(formula))) and formula.lookback <= sample.max_lookback and sample.is_steady(formula)

    def _admit(self, shortlist: list[Formula], residuals: Floats) -> Floats:
        """Forward selection, with exact covariances on the whole sample. Returns the pays before any was admitted."""
        ridge = self.ridge
        values = self._scratch[: len(shortlist)]
        known = ridge.known
        parallel_map(
            lambda at: ridge.sample.measure(shortlist[at : at + 16], slice(None), known, values[at : at + 16]),
            range(0, len(shortlist), 16),
        )
        judge = Folds(ridge.sample, residuals, slice(None))
        with_earlier = ridge.covariances(values, ridge.values)
        own_gram = ridge.own_gram(values)
        novel = own_gram - with_earlier @ np.linalg.solve(ridge.gram, with_earlier.T)
        covariances = judge.covariances(values)
        first_pays = judge.pays(covariances, novel.diagonal())
        spreads = np.sqrt(own_gram.diagonal() - ridge.penalties(values, ridge.cells)).clip(1e-9)
        earlier_spreads = np.sqrt((ridge.gram.diagonal() - ridge.penalties_now).clip(1e-9))
        likeness = (np.abs(with_earlier) / earlier_spreads).max(axis=1) / spreads
        is_open = likeness**2 < 1 - _LEAST_NOVELTY
        picks: list[int] = []
        while len(picks) < self._admitted:
            pays = np.where(is_open, judge.pays(covariances, novel.diagonal().clip(1e-9)), 0)
            pick = int(pays.argmax())
            if pays[pick] <= 0:
                break
            is_open[pick] = False
            if ridge.sample.is_steady(shortlist[pick]):
                picks.append(pick)
                is_open &= (own_gram[pick] / spreads / spreads[pick]) ** 2 < 1 - _LEAST_NOVELTY
                slopes = novel[pick] / novel[pick, pick]
                covariances = covariances - slopes[:, None, None] * covariances[pick]
                novel = novel - np.outer(slopes, novel[pick])
        ridge.add(
            [shortlist[pick] for pick in picks], values[picks], with_earlier[picks], own_gram[np.ix_(picks, picks)]
        )
        return first_pays

    def _state(self) -> State:
        parents = list(map(str, self._parents))
        return {"ridge": self.ridge.state(), "curve": self.curve, "seen": sorted(self._seen), "parents": parents}

    def _restore(self, state: State) -> None:
        self.ridge.restore(state["ridge"])
        self.curve = state["curve"]
        self._seen = set(state["seen"])
        self._parents = list(map(parse, state["parents"]))


def _ranked(formulas: Sequence[Formula], figures: Floats) -> list[Formula]:
    """Largest figure first."""
    return [formulas[number] for number in np.argsort(-figures, kind="stable")]
