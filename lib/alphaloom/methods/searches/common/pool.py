"""The pool: at most P alphas with lasso weights, which takes a candidate only if that lowers its loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from alphaloom.formulas import Formula, parse
from alphaloom.methods.checkpoints import State
from alphaloom.methods.searches.common.lasso import lasso_loss, solve_lasso
from alphaloom.methods.searches.common.space import AlphaSpace
from alphaloom.methods.searches.common.tidying import cancels_out
from alphaloom.types import Floats, Integers

MIN_COVERAGE = 0.5
DUPLICATE_CORRELATION = 0.99
_BATCH = 24
_BATCH_BYTES = 1 << 29
_LEAST_IMPROVEMENT = 1e-7  # float32 dot products can't vouch for less
# Added to a candidate's unexplained variance. The lasso won't pay for the large opposite weights
# that a near-duplicate needs, so its gain shouldn't count on them.
_GAIN_RIDGE = 0.05


@dataclass(frozen=True)
class Outcome:
    """What became of a formula that was offered to a pool.

    `unusable` is too long a look-back, sparse, constant or rounding noise, whatever the pool.
    `gain` is the IC that the candidate would add to the pool; 0 for one that was offered before.
    One that was measured has its own `ic`, and a `vector` that lasts until the next batch is measured.
    """

    verdict: Literal["admitted", "rejected", "duplicate", "unusable"]
    gain: float = 0.0
    ic: float = 0.0
    vector: Floats | None = None


class Pool:
    """Formulas with lasso weights, which a candidate joins if it lowers their loss.

    The usable formulas of `start` keep the first seats whatever their weights, and `capacity` is on top of them.
    """

    def __init__(self, space: AlphaSpace, capacity: int, l1: float, start: Sequence[Formula] = ()) -> None:
        self.space = space
        self.l1 = l1
        self.formulas: list[Formula] = []
        self.weights: Floats = np.empty(0)
        self.gram: Floats = np.empty((0, 0))
        self.target: Floats = np.empty(0)
        self.changes = 0
        # Each formula ever offered, and `changes` at its last offer.
        self.offered: dict[Formula, int] = {}
        self._unusable: set[Formula] = set()
        self._inverse: Floats = np.empty((0, 0))
        self._vectors = np.empty((1 + len(start) + capacity, space.size), np.float32)  # the label, then the members
        self._vectors[0] = space.label
        batch = int(np.clip(_BATCH_BYTES // (4 * space.size), 1, _BATCH))
        self._candidates = np.empty((batch, space.size), np.float32)
        self.pinned = self._distinct(start)
        self.capacity = len(self.pinned) + capacity
        if self.pinned:
            self.refill(self.pinned)

    @property
    def usable(self) -> list[Formula]:
        """All that were offered and not found unusable, oldest first."""
        return [formula for formula in self.offered if formula not in self._unusable]

    def signal(self) -> Floats:
        """The weighted sum of the members' z-scores on the training days, each day up to its scale."""
        return self.space.grid(self.weights.astype(np.float32) @ self._vectors[1 : 1 + len(self.formulas)])

    def offer(self, formulas: Sequence[Formula]) -> Iterator[Outcome]:
        """Consider the formulas in turn. As each outcome is yielded, the pool is as that formula left it."""
        for start in range(0, len(formulas), len(self._candidates)):
            yield from self._offer_batch(formulas[start : start + len(self._candidates)])

    def refill(self, formulas: Sequence[Formula]) -> None:
        """Make these the members, and fit their weights together."""
        rows = self._vectors[: 1 + len(formulas)]
        _, _, dots = self.space.measure(formulas, rows, rows[1:])
        weights = solve_lasso(dots[:, 1:].copy(), dots[:, 0].copy(), self.l1, np.zeros(len(formulas)))
        self._seat(list(formulas), list(rows[1:]), weights, dots[:, 1:], dots[:, 0])

    def state(self) -> State:
        return {
            "formulas": [str(formula) for formula in self.formulas],
            "fit": [array.tolist() for array in (self.weights, self.gram, self.target)],
            "offered": [(str(formula), at, formula in self._unusable) for formula, at in self.offered.items()],
            "changes": self.changes,
        }

    def restore(self, state: State) -> None:
        formulas = [parse(text) for text in state["formulas"]]
        weights, gram, target = map(np.array, state["fit"])
        vectors = [self.space.vector(formula) for formula in formulas]
        self._seat(formulas, vectors, weights, gram.reshape(len(weights), len(weights)), target)
        self.changes = state["changes"]
        for text, at, unusable in state["offered"]:
            self.offered[formula := parse(text)] = at
            if unusable:
                self._unusable.add(formula)

    def _distinct(self, formulas: Sequence[Formula]) -> list[Formula]:
        rows = self._vectors[1 : 1 + len(formulas)]
        coverage, squares, dots = self.space.measure(formulas, rows, rows)
        kept: list[int] = []
        for row in np.flatnonzero(coverage >= MIN_COVERAGE).tolist():
            if not _duplicates(dots[row, kept], squares[row], squares[kept]):
                kept.append(row)
        return [formulas[row] for row in kept]

    def _with_a_seat(self, weights: Floats) -> Integers:
        return np.flatnonzero((weights != 0) | (np.arange(len(weights)) < len(self.pinned)))

    def _offer_batch(self, formulas: Sequence[Formula]) -> Iterator[Outcome]:
        longest = self.space.engine.lookback
        self._unusable.update(formula for formula in formulas if formula.lookback > longest or cancels_out(formula))
        fresh = [formula for formula in dict.fromkeys(formulas) if self._worth_measuring(formula)]
        rows = {formula: row for row, formula in enumerate(fresh)}
        coverage, squares, dots = self.space.measure(fresh, self._vectors[: 1 + len(self.formulas)], self._candidates)
        for formula in formulas:
            row = rows.pop(formula, None)
            is_new = formula not in self.offered
            self.offered[formula] = self.changes
            if row is not None and coverage[row] < MIN_COVERAGE:
                self._unusable.add(formula)
            if formula in self._unusable:
                yield Outcome("unusable")
            elif row is None:
                yield Outcome("duplicate")
            elif _duplicates(dots[row, 1:], squares[row], self.gram.diagonal()):
                yield Outcome("duplicate", 0.0, dots[row, 0], self._candidates[row])
            else:
                gain = self._gain(dots[row, 0], dots[row, 1:], squares[row]) if is_new else 0.0
                measured = gain, dots[row, 0], self._candidates[row]
                order = self._admit(formula, self._candidates[row], dots[row], squares[row])
                if order is None:
                    yield Outcome("unusable") if formula in self._unusable else Outcome("rejected", *measured)
                    continue
                with_newcomer = self._candidates[: len(fresh)] @ self._candidates[row]
                dots = np.column_stack([dots, with_newcomer])[:, [0, *(1 + member for member in order)]]
                yield Outcome("admitted", *measured)

    def _worth_measuring(self, formula: Formula) -> bool:
        return formula not in self._unusable and self.offered.get(formula) != self.changes

    def _gain(self, target: float, cross: Floats, square: float) -> float:
        """The rise in the least-squares IC, sqrt(R^2), from the part of the candidate that the pool lacks."""
        explained = self.target @ self._inverse @ self.target
        projection = self._inverse @ cross
        added = (target - projection @ self.target) ** 2 / (square - projection @ cross + _GAIN_RIDGE)
        return float(np.sqrt(explained + added) - np.sqrt(explained))

    def _admit(self, formula: Formula, vector: Floats, dots: Floats, square: float) -> list[int] | None:
        """If the candidate earns a place, return who sits where, the candidate counting as the last member."""
        newcomer = len(self.formulas)
        if abs(dots[0] - dots[1:] @ self.weights) <= self.l1 / 2:
            return None  # the lasso would give it no weight
        gram = np.block([[self.gram, dots[1:, None]], [dots[1:], square]])
        target = np.append(self.target, dots[0])
        weights = solve_lasso(gram, target, self.l1, np.append(self.weights, 0.0))
        kept = self._with_a_seat(weights)
        if len(kept) > self.capacity:
            # w^2 / inverse(C)_ii is what the fit loses without member i, once the others make up for it.
            losses = weights**2 / _inverse(gram).diagonal()
            kept = np.delete(kept, len(self.pinned) + np.argmin(losses[len(self.pinned) :]))
            if newcomer not in kept:
                return None
            refitted = solve_lasso(gram[np.ix_(kept, kept)], target[kept], self.l1, weights[kept])
            weights = np.zeros_like(weights)
            weights[kept] = refitted
        before = lasso_loss(self.gram, self.target, self.l1, self.weights)
        if not weights[newcomer] or lasso_loss(gram, target, self.l1, weights) > before - _LEAST_IMPROVEMENT:
            return None
        if self.space.depends_on_rounding(formula, vector):
            self._unusable.add(formula)
            return None
        vectors = [*self._vectors[1 : 1 + newcomer], vector]
        return self._seat([*self.formulas, formula], vectors, weights, gram, target)

    def _seat(
        self, formulas: list[Formula], vectors: list[Floats], weights: Floats, gram: Floats, target: Floats
    ) -> list[int]:
        """Keep those that are pinned or have a weight."""
        order = _seating(self._with_a_seat(weights).tolist())
        for seat, member in enumerate(order):
            if not np.may_share_memory(self._vectors[1 + seat], vectors[member]):
                self._vectors[1 + seat] = vectors[member]
        self.formulas = [formulas[member] for member in order]
        self.weights = weights[order]
        self.target = target[order]
        self.gram = gram[np.ix_(order, order)]
        self._inverse = _inverse(self.gram)
        self.changes += 1
        return order


def _duplicates(cross: Floats, square: float, other_squares: Floats) -> bool:
    return bool((np.abs(cross) > DUPLICATE_CORRELATION * np.sqrt(square * other_squares)).any())


def _seating(members: list[int]) -> list[int]:
    """Members stay in their rows where they can, so that few vectors are copied."""
    movers = (member for member in members if member >= len(members))
    return [seat if seat in members else next(movers) for seat in range(len(members))]


def _inverse(gram: Floats) -> Floats:
    """Three alphas can be collinear with no two of them alike."""
    return np.linalg.inv(gram + 1e-5 * np.eye(len(gram)))
