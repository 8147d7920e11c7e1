"""Genetic programming. A formula's fitness is its own absolute training IC, so it knows nothing of the pool."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from alphaloom.formulas import Call, Formula, Grammar, from_tokens, parse, to_tokens
from alphaloom.formulas.operators import Operator
from alphaloom.formulas.tokens import Token
from alphaloom.formulas.tree import canonical, subformulas
from alphaloom.methods.base import Run
from alphaloom.methods.checkpoints import State
from alphaloom.methods.searches.common.method import PoolMethod
from alphaloom.methods.searches.common.search import FORMULAS_PER_ROUND, PoolSearch, Proposer
from alphaloom.params.methods import GpParams

CHANCES = {"crossover": 0.3, "subtree": 0.1, "hoist": 0.01, "point": 0.1, "copy": 0.49}
_POINT_CHANCE = 0.6
_ATTEMPTS = 10  # at a child that the grammar allows, before the parent stands in


class GeneticProgramming(GpParams, PoolMethod):
    """Formulas are bred by tournaments, crossover and mutation, and each is offered to the pool."""

    name = "gp"

    def proposer(self, search: PoolSearch, run: Run) -> Proposer:
        return Evolution(search, self, run.seed)


class Evolution(Proposer):
    """The present generation, and the fitness of every formula measured so far."""

    def __init__(self, search: PoolSearch, settings: GpParams, seed: int) -> None:
        self.search = search
        self.settings = settings
        self.seed = seed
        founders = search.grammar.random_formulas(np.random.default_rng(seed))
        self.population = list(islice(founders, settings.population))
        self.generation = 0
        self.fitness: dict[Formula, float] = {}

    def one_round(self) -> None:
        """Measure some of this generation, or breed the next once all are known."""
        if not self.search.unseen(self.population):
            self.generation += 1
            self.population = self._children(np.random.default_rng([self.seed, self.generation]))
        formulas = self.search.unseen(self.population)[:FORMULAS_PER_ROUND]
        for formula, outcome in zip(formulas, self.search.offer(formulas), strict=True):
            self.fitness[formula] = abs(float(outcome.ic))
        known = [self.fitness[formula] for formula in self.population if formula in self.fitness]
        self.search.checkpoint(generation=self.generation, mean_fitness=float(np.mean(known)))

    def state(self) -> State:
        population = list(map(str, self.population))
        fitness = {str(key): value for key, value in self.fitness.items()}
        return {"population": population, "generation": self.generation, "fitness": fitness}

    def restore(self, state: State) -> None:
        self.population = list(map(parse, state["population"]))
        self.generation = state["generation"]
        self.fitness = {parse(text): value for text, value in state["fitness"].items()}

    def _children(self, rng: np.random.Generator) -> list[Formula]:
        ranked = sorted(self.population, key=lambda formula: -self.fitness[formula])
        size = len(self.population)

        def winner() -> Formula:
            return ranked[rng.integers(size, size=max(1, round(self.settings.tournament * size))).min()]

        breeder = Breeder(self.search.grammar, rng)
        kinds = rng.choice(list(CHANCES), size, p=list(CHANCES.values()))
        return [breeder.child(kind, winner(), winner()) for kind in kinds]


class Breeder:
    """Makes children that the grammar allows."""

    def __init__(self, grammar: Grammar, rng: np.random.Generator) -> None:
        self.grammar = grammar
        self.rng = rng
        self._strangers = grammar.random_formulas(rng)
        self._alike: dict[object, list[Token]] = {}
        for token in grammar.tokens:
            self._alike.setdefault(_shape(token), []).append(token)

    def child(self, kind: str, parent: Formula, mate: Formula) -> Formula:
        if kind == "copy":
            return parent
        children = (canonical(self._varied(kind, parent, mate)) for _ in range(_ATTEMPTS))
        return next((child for child in children if child != parent and self.grammar.allows(child)), parent)

    def _varied(self, kind: str, parent: Formula, mate: Formula) -> Formula:
        if kind == "point":
            return self._with_other_tokens(parent)
        parts = list(subformulas(parent))
        place = self.rng.integers(len(parts))
        donor = mate if kind == "crossover" else parts[place] if kind == "hoist" else next(self._strangers)
        grafts = list(subformulas(donor))
        return _grafted(parent, grafts[self.rng.integers(len(grafts))], iter(np.arange(len(parts)) == place))

    def _with_other_tokens(self, formula: Formula) -> Formula:
        """One at a time, since the grammar would refuse nearly any formula with most of its tokens changed."""
        tokens = to_tokens(formula, self.grammar.measures)
        for place in np.flatnonzero(self.rng.random(len(tokens)) < _POINT_CHANCE).tolist():
            alike = self._alike[_shape(tokens[place])]
            changed = [*tokens[:place], alike[self.rng.integers(len(alike))], *tokens[place + 1 :]]
            tokens = changed if self.grammar.allows(from_tokens(changed)) else tokens
        return from_tokens(tokens)


def _shape(token: Token) -> object:
    return (token.arity, token.takes_days) if isinstance(token, Operator) else type(token)


def _grafted(formula: Formula, graft: Formula, is_the_place: Iterator[bool]) -> Formula:
    """`is_the_place` runs over the subformulas, in their order."""
    if next(is_the_place):
        return graft
    if not isinstance(formula, Call):
        return formula
    return replace(formula, operands=tuple(_grafted(operand, graft, is_the_place) for operand in formula.operands))
