"""Propose, evaluate, feed back. The model is told of the training days only."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from alphaloom.errors import InputError, NothingLearnt, first_line
from alphaloom.formulas import OPERATORS, Formula, parse, require_fields, to_tokens
from alphaloom.formulas.needs import usable_fields
from alphaloom.formulas.tree import canonical
from alphaloom.market import Dataset
from alphaloom.methods.base import Fit, Run
from alphaloom.methods.checkpoints import State
from alphaloom.methods.searches.common.endpoint import Endpoint, Messages
from alphaloom.methods.searches.common.method import PoolMethod
from alphaloom.methods.searches.common.model import describe_added_operators, describe_pool
from alphaloom.methods.searches.common.replies import formulas_in, hypothesis_in
from alphaloom.methods.searches.common.search import PoolSearch, Proposer
from alphaloom.params.methods import AgentParams

_MOST_TOKENS = 60
_REMEMBERED_ROUNDS = 3
_RULES = """
A formula gives each stock a number each day, to predict its return over the next {horizon} trading days.
Fields: {fields}
Operators: {operators}, and + - * /. d is a whole number of days, and a formula may look back {lookback} in all.\
{meanings}
{units}
Reply in this form, with {count} formulas:
Hypothesis: one sentence
Formula: Std($close / $open,20)
Formula: Mean($high / $low,10)"""
_SCALE_FREE = "Use ratios: a formula must not change with a stock's price level."
_VERDICTS = {
    "admitted": "kept, it improves the pool",
    "rejected": "dropped, it adds too little",
    "duplicate": "dropped, it copies a kept one",
    "unusable": "dropped, it is constant or mostly missing",
}


class AgentMethod(PoolMethod):
    """A search in which a language model proposes the formulas. A subclass gives the model its part to play."""

    agent: AgentParams = AgentParams()

    role: ClassVar[str]
    next_step: ClassVar[str]
    repairs: ClassVar[int] = 0  # how often a round's refused formulas are sent back

    def objection(self, formula: Formula) -> str | None:
        """Why a formula is refused, if it is."""
        return None

    def proposer(self, search: PoolSearch, run: Run) -> Proposer:
        return Conversation(self, search, run.seed)

    def fit(self, dataset: Dataset, run: Run) -> Fit:
        with PoolSearch(dataset, self, self.labels, run.seed, most_rounds=self.agent.rounds) as search:
            search.spend_budget(self.proposer(search, run), run.checkpoints)
            if not search.pool.formulas:
                raise NothingLearnt(
                    f"{self.agent.model} wrote no formula that earned a place in {len(search.curve)} rounds: "
                    "try a stronger model, or raise agent.rounds"
                )
            return search.result()


class Conversation(Proposer):
    """Rounds of a prompt and a reply, each prompt telling what became of the last rounds' formulas."""

    def __init__(self, method: AgentMethod, search: PoolSearch, seed: int) -> None:
        self.method = method
        self.endpoint = Endpoint(method.agent)
        self.search = search
        self.seed = seed
        self.feedback: list[str] = []

    def one_round(self) -> None:
        messages = self._opening()
        accepted: list[Formula] = []
        refused: dict[str, str] = {}
        seed = int(np.random.default_rng([self.seed, len(self.search.curve)]).integers(2**31))
        first = reply = self.endpoint.ask(messages, seed)
        for repairs_left in range(self.method.repairs, -1, -1):
            formulas, refused = self._screen(formulas_in(reply)[: self.endpoint.settings.formulas])
            accepted += formulas
            if not (refused and repairs_left):
                break
            request = "\n".join(["Correct these, and reply with the corrected formulas only.", *_lines(refused)])
            reply = self.endpoint.ask([*messages, _said("assistant", reply), _said("user", request)], seed)
        fresh = self.search.unseen(accepted)
        results = {str(formula): "dropped, it was tried before" for formula in accepted} | {
            str(formula): f"IC {outcome.ic:+.3f}, {_VERDICTS[outcome.verdict]}"
            for formula, outcome in zip(fresh, self.search.offer(fresh), strict=True)
        }
        if results or refused:
            self.feedback.append("\n".join([f"Hypothesis: {hypothesis_in(first)}", *_lines(results | refused)]))
        self.search.checkpoint(accepted=len(fresh), refused=len(refused))

    def state(self) -> State:
        return {"feedback": self.feedback[-_REMEMBERED_ROUNDS:]}

    def restore(self, state: State) -> None:
        self.feedback = state["feedback"]

    def _opening(self) -> Messages:
        search = self.search
        rules = _RULES.format(
            horizon=search.dataset.label.horizon,
            fields=", ".join(f"${field}" for field in usable_fields(search.dataset.panel)),
            operators=", ".join(operator.usage for operator in OPERATORS.searched("scale_free")),
            meanings=describe_added_operators(),
            lookback=search.settings.max_lookback,
            units=_SCALE_FREE if search.grammar.scale_free else "",
            count=self.endpoint.settings.formulas,
        )
        pool = f"The pool has an IC of {search.objectives()[0]:.3f}:\n" + describe_pool(
            search.pool.formulas, search.pool.weights
        )
        request = [
            *self.feedback[-_REMEMBERED_ROUNDS:],
            pool,
            f"Round {len(search.curve) + 1}. {self.method.next_step}",
        ]
        return [_said("system", self.method.role + rules), _said("user", "\n\n".join(request))]

    def _screen(self, texts: Sequence[str]) -> tuple[list[Formula], dict[str, str]]:
        formulas, refused = [], {}
        for text in texts:
            try:
                formula = canonical(parse(text))
                require_fields([formula], self.search.dataset.panel)
                objection = self._out_of_bounds(formula) or self.method.objection(formula)
            except InputError as error:
                objection = first_line(error)
            if objection:
                refused[text] = f"refused, {objection}"
            else:
                formulas.append(formula)
        return formulas, refused

    def _out_of_bounds(self, formula: Formula) -> str | None:
        if formula.lookback > self.search.settings.max_lookback:
            return f"it looks back {formula.lookback} days"
        if self.search.grammar.scale_free and self.search.grammar.power(formula) != 0:
            return "it changes with the price level"
        return "it is too long" if len(to_tokens(formula)) > _MOST_TOKENS else None


def _said(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def _lines(results: dict[str, str]) -> list[str]:
    return [f"{text} -> {result}" for text, result in results.items()]
