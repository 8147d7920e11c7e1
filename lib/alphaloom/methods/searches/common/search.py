"""What every formula search shares: the pool, its four objectives, the budget and the best checkpoint."""

import logging
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from alphaloom.console import progress
from alphaloom.errors import NothingLearnt
from alphaloom.evaluation import daily_ic, mean_of_known
from alphaloom.evaluation.objectives import code_spread, diversity_entropy, perturbation_noise, signal_objectives
from alphaloom.formulas import Engine, Formula, Grammar, parse, to_tokens
from alphaloom.formulas.lists import formulas_of
from alphaloom.market import Dataset
from alphaloom.methods.base import Fit
from alphaloom.methods.checkpoints import Checkpoints, State
from alphaloom.methods.formula_model import anchors_for
from alphaloom.methods.searches.common.model import PoolModel, combine
from alphaloom.methods.searches.common.pool import Outcome, Pool
from alphaloom.methods.searches.common.space import AlphaSpace
from alphaloom.methods.searches.common.tidying import tidy
from alphaloom.params.methods import Labels, SearchParams
from alphaloom.types import Floats

logger = logging.getLogger(__name__)

OBJECTIVES = ("ic", "rre", "pfs", "dh")
FORMULAS_PER_ROUND = 128  # for a proposer that has no rhythm of its own
_IDLE_ROUND_STEPS = 100  # what a round with nothing to offer costs, so that a search that has run dry ends


class Proposer(ABC):
    """Whoever writes the formulas of a search: chance, evolution, a policy or a language model."""

    @abstractmethod
    def one_round(self) -> None:
        """Offer the search some formulas, and end with its `checkpoint`."""

    def state(self) -> State:
        """Whatever it needs to go on after a stop, apart from the search's own."""
        return {}

    def restore(self, state: State) -> None:  # noqa: B027
        """Go on from a `state`."""


class PoolSearch:
    """One search in progress: its grammar, its pool, the budget spent, and the pool that did best on validation.

    Use it in a `with` block, which holds BLAS to one thread, since slabs already fill the others.
    """

    def __init__(
        self, dataset: Dataset, settings: SearchParams, labels: Labels, seed: int, most_rounds: float = np.inf
    ) -> None:
        self.dataset = dataset
        self.settings = settings
        self._most_rounds = most_rounds
        panel = dataset.panel
        if "vwap" not in panel.fields:
            logger.warning("The data has no vwap, so the search runs without $vwap.")
        self.grammar = Grammar.for_panel(settings.grammar, panel, settings.max_tokens, settings.max_lookback)
        start = formulas_of(settings.start, panel)
        lookback = max([settings.max_lookback, *(formula.lookback for formula in start)])
        self.space = AlphaSpace.for_pool(dataset, lookback, labels, len(start) + settings.pool_size, seed)
        self.pool = Pool(self.space, settings.pool_size, settings.l1, start)
        if unused := [formula for formula in start if formula not in self.pool.pinned]:
            logger.warning(
                f"{len(unused)} of your formulas are left out as constant, sparse or copies; the first is {unused[0]}."
            )
        self.steps = 0
        self.curve: list[dict[str, float]] = []
        self._validation = Engine(panel, lookback, dataset.labelled_days("valid"))
        spread = code_spread(self.space.labels) if settings.pfs_noise == "code" else None
        # Drawn once, so that PFS changes only when the pool does.
        self._noise = perturbation_noise(self.space.labels, np.random.default_rng(seed), spread)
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

    def spend_budget(self, proposer: Proposer, checkpoints: Checkpoints) -> None:
        """Let the proposer offer formulas, from the last checkpoint until the budget is spent."""
        if state := checkpoints.restore():
            self.restore(state["search"])
            proposer.restore(state["proposer"])
        with progress("search", self.settings.steps) as show:
            while not self.exhausted:
                steps = self.steps
                proposer.one_round()
                if self.steps == steps:
                    self.steps += _IDLE_ROUND_STEPS
                checkpoints.save(
                    self.share_done, self.best_valid_ic, lambda: {"search": self.state(), "proposer": proposer.state()}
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
        """Offer the formulas to the pool in turn. Each costs a step for each token, and one for stopping early."""
        for formula, outcome in zip(formulas, self.pool.offer(formulas), strict=True):
            self.steps += min(len(to_tokens(formula, self.grammar.measures)) + 1, self.settings.max_tokens)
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
        """The search as it stood at the last checkpoint."""
        best = (*self._best[:2], [str(formula) for formula in self._best[2]])
        return {"pool": self.pool.state(), "steps": self.steps, "curve": self.curve, "best": best}

    def restore(self, state: State) -> None:
        self.pool.restore(state["pool"])
        self.steps = state["steps"]
        self.curve = state["curve"]
        valid_ic, step, texts = state["best"]
        self._best = (valid_ic, step, [parse(text) for text in texts])

    def result(self) -> Fit:
        """The best checkpoint, with its formulas tidied and heaviest first."""
        _, best_step, formulas = self._best
        pool = self.pool
        kept = formulas or pool.pinned
        pool.refill([formula if formula in pool.pinned else tidy(formula, self.space.vector) for formula in kept])
        model = pool_model(pool, self.dataset, len(pool.offered))
        figures = {"steps": self.steps, "formulas": len(pool.offered), "best_step": best_step}
        figures["pool_size"] = len(model.formulas)
        return Fit(model, {"steps": best_step}, pd.DataFrame(self.curve), {"search": figures})


def pool_model(pool: Pool, dataset: Dataset, tried: int) -> PoolModel:
    """The members that have a weight, heaviest first."""
    if not pool.weights.any():
        raise NothingLearnt(
            f"none of the {tried:,} formulas tried earned a weight: "
            "raise discover.steps, lower discover.l1, or give it more stocks and days"
        )
    order = np.argsort(-np.abs(pool.weights), kind="stable")[: np.count_nonzero(pool.weights)]
    formulas = tuple(pool.formulas[member] for member in order)
    return PoolModel(formulas, tuple(pool.weights[order].tolist()), anchors_for(formulas, dataset.anchors))
