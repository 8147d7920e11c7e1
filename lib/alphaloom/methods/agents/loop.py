"""Propose, evaluate, feed back. The model is told of the training days only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from alphaloom.formulas import Formula, parse, require_fields, to_tokens
from alphaloom.formulas.operators import SEARCHED
from alphaloom.formulas.tree import canonical
from alphaloom.market import Dataset
from alphaloom.methods.agents.endpoint import Endpoint, Messages
from alphaloom.methods.agents.replies import formulas_in, hypothesis_in
from alphaloom.methods.alphapareto.prompt import describe_pool
from alphaloom.methods.harness import Harness, State
from alphaloom.methods.interface import Fit
from alphaloom.methods.pool import Mine
from alphaloom.params import Params
from alphaloom.runtime.errors import InputError, NothingLearnt, first_line

_MOST_TOKENS, _REMEMBERED_ROUNDS = 60, 3
_RULES = """
A formula gives each stock a number each day, to predict its return over the next {horizon} trading days.
Fields: {fields}
Operators: {operators}, and + - * /. d is a whole number of days, and a formula may look back {lookback} in all.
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


@dataclass(frozen=True)
class Persona:
    """`objection` says why a formula is refused, if it is. `repairs` is how often a round's refusals are sent back."""

    role: str
    next_step: str
    objection: Callable[[Formula], str | None] = lambda formula: None
    repairs: int = 0


def converse(persona: Persona, dataset: Dataset, params: Params, harness: Harness) -> Fit:
    endpoint = Endpoint(params.agent)
    with Mine(dataset, params, most_rounds=params.agent.rounds) as mine:
        mine.spend_budget(Conversation(persona, endpoint, mine, params.seed), harness)
        if not mine.pool.formulas:
            raise NothingLearnt(
                f"{params.agent.model} wrote no formula that earned a place in {len(mine.curve)} rounds: "
                "try a stronger model, or raise agent.rounds"
            )
        return mine.result()


class Conversation:
    def __init__(self, persona: Persona, endpoint: Endpoint, mine: Mine, seed: int) -> None:
        self.persona, self.endpoint, self.mine, self.seed = persona, endpoint, mine, seed
        self.feedback: list[str] = []

    def one_round(self) -> None:
        messages, accepted, refused = self._opening(), list[Formula](), dict[str, str]()
        seed = int(np.random.default_rng([self.seed, len(self.mine.curve)]).integers(2**31))
        first = reply = self.endpoint.ask(messages, seed)
        for repairs_left in range(self.persona.repairs, -1, -1):
            formulas, refused = self._screen(formulas_in(reply)[: self.endpoint.settings.formulas])
            accepted += formulas
            if not (refused and repairs_left):
                break
            request = "\n".join(["Correct these, and reply with the corrected formulas only.", *_lines(refused)])
            reply = self.endpoint.ask([*messages, _said("assistant", reply), _said("user", request)], seed)
        fresh = self.mine.unseen(accepted)
        results = {str(formula): "dropped, it was tried before" for formula in accepted} | {
            str(formula): f"IC {outcome.ic:+.3f}, {_VERDICTS[outcome.verdict]}"
            for formula, outcome in zip(fresh, self.mine.offer(fresh), strict=True)
        }
        if results or refused:
            self.feedback.append("\n".join([f"Hypothesis: {hypothesis_in(first)}", *_lines(results | refused)]))
        self.mine.checkpoint(accepted=len(fresh), refused=len(refused))

    def state(self) -> State:
        return {"feedback": self.feedback[-_REMEMBERED_ROUNDS:]}

    def restore(self, state: State) -> None:
        self.feedback = state["feedback"]

    def _opening(self) -> Messages:
        mine = self.mine
        rules = _RULES.format(
            horizon=mine.dataset.label.horizon,
            fields=", ".join(f"${field}" for field in mine.dataset.panel.fields),
            operators=", ".join(operator.usage for operator in SEARCHED),
            lookback=mine.settings.max_lookback,
            units=_SCALE_FREE * mine.grammar.scale_free,
            count=self.endpoint.settings.formulas,
        )
        pool = f"The pool has an IC of {mine.objectives()[0]:.3f}:\n" + describe_pool(
            mine.pool.formulas, mine.pool.weights
        )
        request = [*self.feedback[-_REMEMBERED_ROUNDS:], pool, f"Round {len(mine.curve) + 1}. {self.persona.next_step}"]
        return [_said("system", self.persona.role + rules), _said("user", "\n\n".join(request))]

    def _screen(self, texts: Sequence[str]) -> tuple[list[Formula], dict[str, str]]:
        formulas, refused = [], {}
        for text in texts:
            try:
                formula = canonical(parse(text))
                require_fields([formula], self.mine.dataset.panel)
                objection = self._out_of_bounds(formula) or self.persona.objection(formula)
            except InputError as error:
                objection = first_line(error)
            if objection:
                refused[text] = f"refused, {objection}"
            else:
                formulas.append(formula)
        return formulas, refused

    def _out_of_bounds(self, formula: Formula) -> str | None:
        if formula.lookback > self.mine.settings.max_lookback:
            return f"it looks back {formula.lookback} days"
        if self.mine.grammar.scale_free and formula.power != 0:
            return "it changes with the price level"
        return "it is too long" if len(to_tokens(formula)) > _MOST_TOKENS else None


def _said(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def _lines(results: dict[str, str]) -> list[str]:
    return [f"{text} -> {result}" for text, result in results.items()]
