"""The model so far: a ridge regression on the styles, the founders and the formulas that have been kept."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alphaloom.compute.threads import parallel_map
from alphaloom.evaluation.styles import STYLES
from alphaloom.formulas import Formula, parse
from alphaloom.methods.checkpoints import State
from alphaloom.methods.searches.evolve.evaluator import Evaluator
from alphaloom.methods.searches.evolve.sample import Sample
from alphaloom.params.evolve import EvolutionParams
from alphaloom.types import Floats

STYLE_FORMULAS = tuple(map(parse, STYLES.values()))
_PARTS = 8  # of a sum over the cells. It doesn't depend on the machine, so neither does the rounding.


class Applicants(NamedTuple):
    """Formulas that might join a ridge: their values, their covariances with its own and one another, and penalties."""

    formulas: Sequence[Formula]
    values: Floats
    with_model: Floats
    with_each_other: Floats
    penalties: Floats


class Ridge:
    """A regression of the sample's targets on its `formulas`. The first `fixed` never leave, and `seats` more fit.

    `covariances` are those of the formulas, and `penalties` go on their diagonal.
    """

    def __init__(self, sample: Sample, founders: Sequence[Formula], seats: int, settings: EvolutionParams) -> None:
        self.sample = sample
        self._settings = settings
        self._cells = int(sample.among.sum())
        self.formulas = list(dict.fromkeys([*STYLE_FORMULAS, *founders]))
        self.fixed = len(self.formulas)
        self._values = np.empty((self.fixed + seats, *sample.among.shape), np.float32)
        sample.evaluate(self.formulas, self.values)
        self.covariances = self._covariances(self.values, self.values)
        self.penalties = self.penalties_for(self.values, self._cells)
        self._with_targets = self._covariances(self.values, sample.targets)[:, 0]

    @property
    def values(self) -> Floats:
        """Formulas x days x stocks."""
        return self._values[: len(self.formulas)]

    @property
    def known(self) -> dict[Formula, Floats]:
        return dict(zip(self.formulas, self.values, strict=True))

    @property
    def kept(self) -> list[Formula]:
        return self.formulas[self.fixed :]

    @property
    def gram(self) -> Floats:
        return self.covariances + np.diag(self.penalties)

    def penalties_for(self, values: Floats, cells: int) -> Floats:
        """The ridge, and a charge for turnover: a formula that is quickly stale gets less weight, and less pay."""
        rows = values.reshape(len(values), values.shape[1] * values.shape[2])
        apart = self.sample.rows_apart * values.shape[2]
        later, earlier = rows[:, apart:], rows[:, :-apart]
        staleness = (np.vecdot(later, later) - np.vecdot(later, earlier)).clip(0) / cells  # 1 less the autocorrelation
        return self._settings.ridge + self._settings.turnover * staleness.astype(np.float64)

    def weights(self) -> Floats:
        return np.linalg.solve(self.gram, self._with_targets)

    def worth(self) -> Floats:
        """How much less the regression would explain without each formula."""
        return self._worth(np.linalg.inv(self.gram))

    def explained(self) -> float:
        """The share of the targets' variance that it explains, less the penalties."""
        return float(self.weights() @ self._with_targets)

    def residuals(self) -> Floats:
        """Days x stocks: what it leaves of the targets."""
        return self.sample.targets - np.tensordot(self.weights().astype(np.float32), self.values, 1)

    def applicants(self, formulas: Sequence[Formula], values: Floats) -> Applicants:
        with_model, with_each_other = (self._covariances(values, other) for other in (self.values, values))
        return Applicants(formulas, values, with_model, with_each_other, self.penalties_for(values, self._cells))

    def admit(self, applicants: Applicants, picks: list[int]) -> None:
        first = len(self.formulas)
        self.formulas += [applicants.formulas[pick] for pick in picks]
        for row, pick in enumerate(picks, first):
            self._values[row] = applicants.values[pick]
        across = applicants.with_model[picks]
        within = applicants.with_each_other[np.ix_(picks, picks)]
        self.covariances = np.block([[self.covariances, across.T], [across, within]])
        self.penalties = np.append(self.penalties, applicants.penalties[picks])
        self._with_targets = np.append(self._with_targets, self._covariances(self.values[first:], self.sample.targets))

    def prune(self, most: int) -> None:
        """Drop the kept formulas that are worth least, one at a time, until there are no more than that many."""
        inverse = np.linalg.inv(self.gram)
        while len(self.kept) > most:
            leaver = self.fixed + int(self._worth(inverse)[self.fixed :].argmin())
            inverse -= np.outer(inverse[leaver], inverse[leaver]) / inverse[leaver, leaver]
            last = len(self.formulas) - 1  # it takes the leaver's place, so that only one row of values moves
            self._values[leaver] = self._values[last]
            order = np.where(np.arange(last) == leaver, last, np.arange(last))
            self.formulas = [self.formulas[number] for number in order]
            self.covariances = self.covariances[np.ix_(order, order)]
            self.penalties = self.penalties[order]
            self._with_targets = self._with_targets[order]
            inverse = inverse[np.ix_(order, order)]

    def state(self) -> State:
        """The sums are saved too, since other batches would round them differently."""
        sums = [array.tolist() for array in (self.covariances, self.penalties, self._with_targets)]
        return {"kept": list(map(str, self.kept)), "sums": sums}

    def restore(self, state: State, evaluator: Evaluator) -> None:
        kept = list(map(parse, state["kept"]))
        evaluator.on_all(kept, self.known, self._values[self.fixed : self.fixed + len(kept)])
        self.formulas += kept
        self.covariances, self.penalties, self._with_targets = map(np.array, state["sums"])

    def _worth(self, inverse: Floats) -> Floats:
        return (inverse @ self._with_targets) ** 2 / inverse.diagonal()

    def _covariances(self, one: Floats, other: Floats) -> Floats:
        size = self.sample.among.size
        left, right = one.reshape(-1, size), other.reshape(-1, size)
        parts = [slice(part * size // _PARTS, (part + 1) * size // _PARTS) for part in range(_PARTS)]
        sums = parallel_map(lambda cells: left[:, cells] @ right[:, cells].T, parts)
        return np.array(sums, np.float64).sum(axis=0) / self._cells
