"""Which token may come next in a search, so that every sequence ends in a valid formula.

A draft keeps one `Term` for each finished subformula on its stack. A token is allowed when the
stack it leads to can still be closed with the tokens left.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from alphaloom.formulas.measures import measures_of
from alphaloom.formulas.needs import usable_fields
from alphaloom.formulas.operators import OPERATORS, Operator
from alphaloom.formulas.tokens import Days, Token, from_tokens, to_tokens
from alphaloom.formulas.tree import Call, Constant, Field, Formula, call_power, canonical
from alphaloom.market.panel import FIELD_POWERS, Panel
from alphaloom.market.units import UNIT_POWERS
from alphaloom.types import Flags, Integers

WINDOWS = (10, 20, 30, 40, 50)
LONG_WINDOWS = (5, 10, 20, 40, 60, 120, 200)
CONSTANTS = (-30.0, -10.0, -5.0, -2.0, -1.0, -0.5, -0.01, 0.01, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0)
_REMEMBERED_STATES = 200_000


class Term(NamedTuple):
    """All that the rules need to know of a subformula."""

    power: int
    lookback: int = 0
    nonnegative: bool = False
    constant: bool = False


Stack = tuple[Term, ...]


class Draft(NamedTuple):
    """A formula under construction."""

    actions: tuple[int, ...] = ()
    stack: Stack = ()
    days: int = 0  # a window that waits for its operator


class Episodes(NamedTuple):
    """How formulas were written. After a formula's end, its only action is `stop`."""

    formulas: list[Formula]
    actions: Integers
    masks: Flags


class Grammar:
    """The formulas that a search may write, as a choice among tokens at each step.

    Actions are positions in `tokens`; the last action, `stop`, ends the formula. The operators are
    those in the table when it is made. An extra field is a ratio, unless `units` says otherwise.
    `rich` is `scale_free` with the `LONG_WINDOWS`, and with each of the `measures` as a single token.
    """

    def __init__(
        self,
        name: str,
        fields: Iterable[str],
        max_tokens: int = 15,
        max_lookback: int = 100,
        units: Mapping[str, str] | None = None,
        measures: Iterable[Formula] = (),
    ) -> None:
        self._powers = FIELD_POWERS | {field: UNIT_POWERS[unit] for field, unit in (units or {}).items()}
        self.scale_free = name != "paper"
        self.measures = dict.fromkeys(canonical(measure) for measure in measures if isinstance(measure, Call))
        self._windows = [days for days in LONG_WINDOWS if days <= max_lookback] if name == "rich" else list(WINDOWS)
        self.max_tokens = max_tokens
        self.max_lookback = max_lookback
        self.tokens: list[Token] = [
            *map(Field, fields),
            *self.measures,
            *map(Constant, CONSTANTS),
            *map(Days, self._windows),
            *OPERATORS.searched("scale_free" if self.scale_free else name),
        ]
        self.stop = len(self.tokens)
        self._actions = {token: action for action, token in enumerate(self.tokens)}

        # Tokens that the rules can't tell apart are tried once.
        kinds: dict[object, list[int]] = {}
        for action, token in enumerate(self.tokens):
            kinds.setdefault(self._kind(token), []).append(action)
        self._kinds = [(self.tokens[actions[0]], actions) for actions in kinds.values()]
        self._rolling = [token for token, _ in self._kinds if isinstance(token, Operator) and token.takes_days]
        self._mask = lru_cache(_REMEMBERED_STATES)(self._build_mask)
        self._result = lru_cache(_REMEMBERED_STATES)(self._derive_result)

    @classmethod
    def for_panel(cls, name: str, panel: Panel, max_tokens: int = 15, max_lookback: int = 100) -> Self:
        """The grammar over the fields that the panel can serve, with their units."""
        measures = measures_of(panel, max_lookback) if name == "rich" else []
        return cls(name, usable_fields(panel), max_tokens, max_lookback, panel.units, measures)

    def power(self, formula: Formula) -> float | None:
        """As `Formula.power`, with the units of this grammar's fields."""
        if isinstance(formula, Call):
            return call_power(formula, [self.power(operand) for operand in formula.operands])
        return self._powers.get(formula.name, 0) if isinstance(formula, Field) else 0

    def mask(self, draft: Draft) -> Flags:
        """Which actions are allowed next."""
        plenty = len(draft.stack) + 5  # more tokens than this allow nothing more
        return self._mask(draft.stack, draft.days, min(self.max_tokens - len(draft.actions), plenty))

    def extend(self, draft: Draft, action: int) -> Draft:
        """The draft after an allowed action."""
        if not self.mask(draft)[action]:
            raise ValueError(f"action {action} is not allowed after {draft.actions}")
        if action == self.stop:
            return draft
        token = self.tokens[action]
        actions = (*draft.actions, action)
        if isinstance(token, Days):
            return Draft(actions, draft.stack, token.count)
        return Draft(actions, self._push(draft.stack, token, draft.days))

    def ends(self, draft: Draft, last_action: int) -> bool:
        """Whether the draft is finished, by `stop` or by its length."""
        return last_action == self.stop or len(draft.actions) == self.max_tokens

    def formula(self, draft: Draft) -> Formula:
        """A finished draft's formula, in its canonical spelling."""
        return canonical(from_tokens(self.tokens[action] for action in draft.actions))

    def allows(self, formula: Formula) -> bool:
        """Whether a search could write it."""
        draft = Draft()
        try:
            for token in to_tokens(formula, self.measures):
                draft = self.extend(draft, self._actions[token])
        except (KeyError, ValueError):
            return False
        return bool(self.mask(draft)[self.stop])

    def write(self, count: int, choose: Callable[[Integers, Flags], Integers]) -> Episodes:
        """Many formulas in step. `choose(actions so far, masks)` picks each one's next action."""
        drafts = [Draft()] * count
        ended = np.zeros(count, bool)
        actions = np.full((count, self.max_tokens), self.stop)
        masks = np.zeros((count, self.max_tokens, self.stop + 1), bool)
        masks[..., self.stop] = True
        for step in range(self.max_tokens):
            writing = np.flatnonzero(~ended).tolist()
            for number in writing:
                masks[number, step] = self.mask(drafts[number])
            actions[:, step] = choose(actions[:, :step], masks[:, step])
            for number in writing:
                drafts[number] = self.extend(drafts[number], actions[number, step].item())
                ended[number] = self.ends(drafts[number], actions[number, step])
        return Episodes([self.formula(draft) for draft in drafts], actions, masks)

    def random_formulas(self, rng: np.random.Generator) -> Iterator[Formula]:
        """Endless formulas, each token drawn uniformly from those allowed."""
        draft = Draft()
        while True:
            allowed = np.flatnonzero(self.mask(draft))
            action = int(allowed[rng.integers(len(allowed))])
            draft = self.extend(draft, action)
            if self.ends(draft, action):
                yield self.formula(draft)
                draft = Draft()

    def _kind(self, token: Token) -> object:
        if isinstance(token, Operator):
            return token.arity, token.axis, token.power, token.nonnegative, token.needs_signed_operand
        return token if isinstance(token, Days) else self._leaf(token)

    def _leaf(self, token: Formula) -> Term:
        if isinstance(token, Call):
            return Term(0, token.lookback)
        if isinstance(token, Constant):
            return Term(0, nonnegative=self.scale_free and token.value > 0, constant=True)
        power = self._powers.get(token.name, 0)
        return Term(power, nonnegative=token.name in FIELD_POWERS) if self.scale_free else Term(0)

    def _build_mask(self, stack: Stack, days: int, left: int) -> Flags:
        mask = np.zeros(self.stop + 1, bool)
        for token, actions in self._kinds:
            if self._fits(stack, token, days, left):
                mask[actions] = True
        mask[self.stop] = not days and self._tokens_to_close(stack) == 0
        mask.flags.writeable = False
        return mask

    def _fits(self, stack: Stack, token: Token, days: int, left: int) -> bool:
        if (days > 0) != (isinstance(token, Operator) and token.takes_days):
            return False
        if isinstance(token, Days):
            rolling = self._rolling if left >= len(stack) else []
            return any(self._fits(stack, operator, token.count, left - 1) for operator in rolling)
        return self._tokens_to_close(self._push(stack, token, days)) < left

    def _push(self, stack: Stack, token: Formula | Operator, days: int = 0) -> Stack:
        """The stack after a token; empty if the rules forbid the token here."""
        if isinstance(token, Operator):
            result = self._result(token, stack[-token.arity :], days)
            return (*stack[: -token.arity], result) if result else ()
        if isinstance(token, Constant) and stack and stack[-1].constant:
            return ()
        return (*stack, self._leaf(token))

    def _derive_result(self, operator: Operator, operands: Stack, days: int) -> Term | None:
        constants = sum(operand.constant for operand in operands)
        if len(operands) < operator.arity or constants > (0 if operator.takes_days else operator.arity - 1):
            return None
        lookback = operator.lookback(days) + max(operand.lookback for operand in operands)
        if lookback > self.max_lookback:
            return None
        if not self.scale_free:
            return Term(0, lookback)
        power = operator.power(*(operand.power for operand in operands))
        if power is None or (operator.needs_signed_operand and operands[0].nonnegative):
            return None
        return Term(power, lookback, operator.nonnegative([operand.nonnegative for operand in operands]))

    def _tokens_to_close(self, stack: Stack) -> float:
        """Tokens enough to leave one scale-free term, by moves that the mask itself allows."""
        if not stack:
            return math.inf
        if len(stack) == 1 and stack[0].constant:
            return 1 + self._tokens_to_close(self._push(stack, Field("close")))
        powers, lookbacks, _, _ = zip(*stack, strict=True)
        joins = len(stack) - 1
        if 0 in _joined_powers(powers):
            return joins
        # Otherwise a last TsRank over the shortest window erases the power.
        return joins + 2 if max(lookbacks) + self._windows[0] - 1 <= self.max_lookback else math.inf


@lru_cache(_REMEMBERED_STATES)
def _joined_powers(powers: tuple[int, ...]) -> frozenset[int]:
    """The powers that Mul, Div and Add can make of a stack, one operator for each join."""
    if len(powers) == 1:
        return frozenset(powers)
    left = powers[0]
    rights = _joined_powers(powers[1:])
    return frozenset(left + sign * right for right in rights for sign in (1, -1)) | (rights & {left})
