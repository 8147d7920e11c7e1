"""The model so far: a ridge regression on the styles, the founders and the formulas that have been kept."""

from collections.abc import Sequence

import numpy as np

from alphaloom.evaluation.styles import STYLES
from alphaloom.formulas import Formula, parse
from alphaloom.methods.searches.evolve.sample import Sample
from alphaloom.params.evolve import EvolutionParams
from alphaloom.types import Floats


class Ridge:
    """A regression of the sample's targets on its `formulas`, of which the first `fixed` never leave.

    `gram` has their covariances, with each one's penalty on its diagonal. Up to `seats` more can join.
    """

    def __init__(self, sample: Sample, founders: Sequence[Formula], seats: int, settings: EvolutionParams) -> None:
        self.sample = sample
        self._settings = settings
        self.cells = int(sample.among.sum())
        self.formulas: list[Formula] = []
        fixed = list(dict.fromkeys([*map(parse, STYLES.values()), *founders]))
        self.fixed = len(fixed)
        self._values = np.empty((self.fixed + seats, *sample.among.shape), np.float32)
        self.gram = np.zeros((0, 0))
        self.penalties_now = np.zeros(0)
        self._with_targets = np.zeros(0)
        sample.by_engine(fixed, self._values[: self.fixed])
        values = self._values[: self.fixed]
        self.add(fixed, values, self.covariances(values, values[:0]), self.own_gram(values))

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

    def covariances(self, one: Floats, other: Floats) -> Floats:
        """Of two stacks of values."""
        size = self.sample.among.size
        return (one.reshape(-1, size) @ other.reshape(-1, size).T).astype(np.float64) / self.cells

    def own_gram(self, values: Floats) -> Floats:
        """The covariances within a stack, with the penalties."""
        return self.covariances(values, values) + np.diag(self.penalties(values, self.cells))

    def penalties(self, values: Floats, cells: int) -> Floats:
        """The ridge, and a charge for turnover: a formula that is quickly stale gets less weight, and less pay."""
        rows = values.reshape(len(values), self.sample.among.shape[0] * values.shape[2])
        apart = self.sample.rows_apart * values.shape[2]
        squares = np.vecdot(rows[:, apart:], rows[:, apart:])
        staleness = (squares - np.vecdot(rows[:, apart:], rows[:, :-apart])).clip(0) / cells
        return self._settings.ridge + self._settings.turnover * staleness.astype(np.float64)

    def weights(self) -> Floats:
        return np.linalg.solve(self.gram, self._with_targets)

    def worth(self) -> Floats:
        """How much less the regression would explain without each formula."""
        return self.weights() ** 2 / np.linalg.inv(self.gram).diagonal()

    def explained(self) -> float:
        """The share of the targets' variance that it explains, less the penalties."""
        return float(self.weights() @ self._with_targets)

    def residuals(self) -> Floats:
        """Days x stocks: what it leaves of the targets."""
        return self.sample.targets - np.tensordot(self.weights().astype(np.float32), self.values, 1)

    def add(self, formulas: Sequence[Formula], values: Floats, with_earlier: Floats, own_gram: Floats) -> None:
        """Let formulas join, with their covariances with the earlier ones, and their `own_gram`."""
        self._values[len(self.formulas) : len(self.formulas) + len(formulas)] = values
        self.formulas += formulas
        self.gram = np.block([[self.gram, with_earlier.T], [with_earlier, own_gram]])
        self.penalties_now = np.append(self.penalties_now, self.penalties(values, self.cells))
        self._with_targets = np.append(self._with_targets, self.covariances(values, self.sample.targets))

    def prune(self, most: int) -> None:
        """Drop the kept formulas that are worth least, one at a time, until there are no more than that many."""
        inverse = np.linalg.inv(self.gram)
        while len(self.kept) > most:
            worth = (inverse @ self._with_targets) ** 2 / inverse.diagonal()
            leaver = self.fixed + int(worth[self.fixed :].argmin())
            inverse -= np.outer(inverse[leaver], inverse[leaver]) / inverse[leaver, leaver]
            order = np.arange(len(self.formulas))
            order[leaver] = order[-1]  # the last takes its place, so that only one row of values moves
            self._values[leaver] = self._values[order[-1]]
            order = order[:-1]
            self.formulas = [self.formulas[number] for number in order]
            self.gram = self.gram[np.ix_(order, order)]
            self._with_targets = self._with_targets[order]
            self.penalties_now = self.penalties_now[order]
            inverse = inverse[np.ix_(order, order)]

    def state(self) -> dict[str, object]:
        """The sums are saved too, since other batches would round them differently."""
        return {"kept": list(map(str, self.kept)), "gram": self.gram.tolist(), "targets": self._with_targets.tolist()}

    def restore(self, state: dict[str, list]) -> None:
        known = self.known
        for formula in map(parse, state["kept"]):
            self.sample.measure([formula], slice(None), known, self._values[len(self.formulas)][None])
            self.formulas.append(formula)
        self.gram = np.array(state["gram"])
        self._with_targets = np.array(state["targets"])
        self.penalties_now = self.penalties(self.values, self.cells)
