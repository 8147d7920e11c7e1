"""What every formula search shares: the pool, its four objectives, the budget and the best checkpoint."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from alphaloom.evaluation import daily_ic, mean_of_known
from alphaloom.evaluation.objectives import diversity_entropy, perturbation_noise, signal_objectives
from alphaloom.formulas import Engine, Formula, Grammar, parse, to_tokens
from alphaloom.market import Dataset
from alphaloom.methods.formula_model import anchors_for, inputs_of
from alphaloom.methods.harness import Harness, State
from alphaloom.methods.interface import Fit
from alphaloom.methods.pool.model import PoolModel, combine
from alphaloom.methods.pool.pool import Outcome, Pool
from alphaloom.methods.pool.space import AlphaSpace
from alphaloom.methods.pool.start import with_start_inline
from alphaloom.methods.pool.tidying import tidy
from alphaloom.params import Params
from alphaloom.runtime.compiled import Floats
from alphaloom.runtime.console import progress, say
from alphaloom.runtime.errors import NothingLearnt

OBJECTIVES = ("ic", "rre", "pfs", "dh")
_IDLE_ROUND_STEPS = 100  # what a round with nothing to offer costs, so that a search that has run dry ends


class Search(Protocol):
    def one_round(self) -> None:
        """Offer some formulas, and end with a `checkpoint`."""

    def state(self) -> State:
        """Whatever it needs to go on, apart from the mine."""

    def restore(self, state: State) -> None: ...


class Mine:
    """Use it in a `with` block: slabs already fill the threads, so BLAS is held to one while it is open."""

    def __init__(self, dataset: Dataset, params: Params, most_rounds: float = np.inf) -> None:
        self.dataset, self.settings, self._most_rounds = dataset, params.discover, most_rounds
        panel, lookback = dataset.panel, self.settings.max_lookback
        if "vwap" not in panel.fields:
            say("The data has no vwap, so the search runs without $vwap.")
        self.grammar = Grammar(self.settings.grammar, panel.fields, self.settings.max_tokens, lookback)
        start = inputs_of(with_start_inline(params).discover.start, panel)
        lookback = max([lookback, *(formula.lookback for formula in start)])
        self.space = AlphaSpace(dataset, "train", lookback, self.settings.labels)
        self.pool = Pool(self.space, self.settings.pool_size, self.settings.l1, start)
        if unused := [formula for formula in start if formula not in self.pool.pinned]:
            say(f"{len(unused)} of your formulas are left out as constant, sparse or copies; the first is {unused[0]}.")
        self.steps = 0
        self.curve: list[dict[str, float]] = []
        self._validation = Engine(panel, lookback, dataset.labelled_days("valid"))
        # Drawn once, so that PFS changes only when the pool does.
        self._noise = perturbation_noise(self.space.labels, np.random.default_rng(params.seed))
        self._objectives: tuple[int, Floats] = (0, np.zeros(len(OBJECTIVES)))
        self._verdicts: list[str] = []
        self._best: tuple[float, int, list[Formula]] = (-np.inf, 0, [])

    def __enter__(self) -> Self:
        self._blas = threadpool_limits(1, user_api="blas")
        return self

    def __exit__(self, *error: object) -> None:
        self._blas.restore_original_limits()

    @property
    def share_done(self) -> float:
        formulas = len(self.pool.offered) / (self.settings.formulas or np.inf)
        return max(self.steps / self.settings.steps, formulas, len(self.curve) / self._most_rounds)

    @property
    def room(self) -> int:
        """How many more distinct formulas the budget allows."""
        return max(0, (self.settings.formulas or sys.maxsize) - len(self.pool.offered))

    @property
    def exhausted(self) -> bool:
        return self.share_done >= 1

    @property
    def best_valid_ic(self) -> float:
        return self._best[0]

    @property
    def status(self) -> str:
        latest = self.curve[-1]
        return f"{latest['formulas']:,} formulas, train IC {latest['train_ic']:.4f}, valid IC {latest['valid_ic']:.4f}"

    def spend_budget(self, search: Search, harness: Harness) -> None:
        if state := harness.restore():
            self.restore(state["mine"])
            search.restore(state["search"])
        with progress("search", self.settings.steps) as show:
            while not self.exhausted:
                steps = self.steps
                search.one_round()
                if self.steps == steps:
                    self.steps += _IDLE_ROUND_STEPS
                harness.passed(
                    self.share_done, self.best_valid_ic, lambda: {"mine": self.state(), "search": search.state()}
                )
                show(int(self.share_done * self.settings.steps), self.status)

    def objectives(self) -> Floats:
        """Eq. 6: the pool's IC, RRE, PFS and DH on the training days."""
        if self._objectives[0] != self.pool.changes:
            signal = self.pool.signal()
            figures = signal_objectives(signal, self.space.universe, self._noise)
            figures |= {
                "ic": mean_of_known(daily_ic(signal, self.space.labels)),
                "dh": diversity_entropy(self.pool.gram[np.ix_(*[self.pool.weights != 0] * 2)]),
            }
            self._objectives = (self.pool.changes, np.nan_to_num([figures[name] for name in OBJECTIVES]))
        return self._objectives[1]

    def offer(self, formulas: Sequence[Formula]) -> Iterator[Outcome]:
        """As `Pool.offer`. A formula costs a step for each token, and one to stop short of the limit."""
        for formula, outcome in zip(formulas, self.pool.offer(formulas), strict=True):
            self.steps += min(len(to_tokens(formula)) + 1, self.settings.max_tokens)
            self._verdicts.append(outcome.verdict)
            yield outcome

    def unseen(self, formulas: Iterable[Formula]) -> list[Formula]:
        """Those that were never offered, as far as the budget of formulas has room."""
        return [formula for formula in dict.fromkeys(formulas) if formula not in self.pool.offered][: self.room]

    def offer_all(self, formulas: Iterable[Formula]) -> list[Outcome]:
        return list(self.offer(list(formulas)))

    def checkpoint(self, **extra: float) -> None:
        """Add a row to the curve, and remember the pool if its validation IC is the best so far."""
        scores = combine(self.pool.formulas, self.pool.weights, self._validation)
        valid_ic = mean_of_known(daily_ic(scores, self.dataset.labels[self._validation.days]))
        if self.pool.formulas and valid_ic > self._best[0]:
            self._best = (valid_ic, self.steps, list(self.pool.formulas))
        row = {"step": self.steps, "formulas": len(self.pool.offered), "valid_ic": valid_ic}
        row |= {f"train_{name}": value for name, value in zip(OBJECTIVES, self.objectives(), strict=True)}
        row |= {
            verdict: self._verdicts.count(verdict) / max(1, len(self._verdicts)) for verdict in ("admitted", "unusable")
        }
        self.curve.append({name: np.array(value).item() for name, value in (row | extra).items()})
        self._verdicts = []

    def state(self) -> State:
        """As at the last checkpoint."""
        best = (*self._best[:2], [str(formula) for formula in self._best[2]])
        return {"pool": self.pool.state(), "steps": self.steps, "curve": self.curve, "best": best}

    def restore(self, state: State) -> None:
        self.pool.restore(state["pool"])
        self.steps, self.curve, (valid_ic, step, texts) = state["steps"], state["curve"], state["best"]
        self._best = (valid_ic, step, [parse(text) for text in texts])

    def result(self) -> Fit:
        """The best checkpoint, with its formulas tidied and heaviest first."""
        _, best_step, formulas = self._best
        pool = self.pool
        kept = formulas or pool.pinned
        pool.refill([formula if formula in pool.pinned else tidy(formula, self.space.vector) for formula in kept])
        model = self._model(pool)
        figures = {"steps": self.steps, "formulas": len(pool.offered), "best_step": best_step}
        fit = Fit(model, pd.DataFrame(self.curve), {"search": figures | {"pool_size": len(model.formulas)}})
        if not self.settings.refit:
            return fit
        space = AlphaSpace(self.dataset.through_validation(), "train", model.lookback, self.settings.labels)
        return fit.refitted(self._model(Pool(space, 0, self.settings.l1, model.formulas)))

    def _model(self, pool: Pool) -> PoolModel:
        if not pool.weights.any():
            raise NothingLearnt(
                f"none of the {len(self.pool.offered):,} formulas tried earned a weight: "
                "raise discover.steps, lower discover.l1, or give it more stocks and days"
            )
        order = np.argsort(-np.abs(pool.weights), kind="stable")[: np.count_nonzero(pool.weights)]
        formulas = tuple(pool.formulas[member] for member in order)
        return PoolModel(
            formulas,
            tuple(pool.weights[order].tolist()),
            self.dataset.panel.origin,
            anchors_for(formulas, self.dataset.anchors),
        )
