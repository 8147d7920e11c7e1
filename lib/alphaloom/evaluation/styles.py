"""How much of a signal is more than a bet on sectors, size, volatility, momentum or reversal."""

import numpy as np

from alphaloom.compute.compiled import ZERO, inlined, summing_kernel
from alphaloom.formulas import Engine, parse, require_fields
from alphaloom.formulas.engine import Slab
from alphaloom.formulas.program import Program
from alphaloom.market import Panel
from alphaloom.market.cross_section import squash, zscore
from alphaloom.types import Flags, Floats, Integers

STYLES = {
    "size": "Log(Mean($close * $volume,20d))",  # bars have no market value, so traded value stands in
    "volatility": "Std($close / Ref($close,1d),60d)",
    "momentum": "Ref($close,20d) / Ref($close,240d)",
    "reversal": "$close / Ref($close,20d)",
}
_FORMULAS = [parse(text) for text in STYLES.values()]
STYLE_LOOKBACK = max(formula.lookback for formula in _FORMULAS)
_LEAST_VARIANCE = 1e-8  # what a regression leaves of a z-score below this is rounding


class Exposures:
    """The styles and sectors of a slab's stocks, as they stood on each day.

    `styles` is styles x days x stocks: squashed among the day's traded members, with a missing one at the mean.
    `sectors` is days x stocks: a place in the panel's names of sectors, or -1 for a stock that has none.
    """

    def __init__(self, slab: Slab) -> None:
        require_fields(_FORMULAS, slab.panel)
        self._universe = slab.universe
        self.styles = np.empty((len(STYLES), *slab.shape), np.float32)
        for number, values in slab.run(Program(_FORMULAS)):
            self.styles[number] = squash(values, slab.universe)
        self.sectors = np.full(slab.shape, -1, np.int32)
        if "sector" in slab.panel.groups:
            self.sectors[:] = slab.take(slab.panel.groups["sector"][slab.days])
        self._groups = int(self.sectors.max(initial=-1)) + 2

    def residuals(self, scores: Floats) -> Floats:
        """What is left of each day's z-scores after a regression on the sectors and styles, among the scored members.

        The stocks with no sector form one of their own.
        """
        scored = self._universe & ~np.isnan(scores)
        residuals = zscore(scores, scored)
        _regress(residuals, scored, self.styles, self.sectors, self._groups)
        return residuals


def without_styles(scores: Floats, panel: Panel, days: slice) -> Floats:
    """The residuals of each day's regression of the scores on the styles, and on the sectors if there are any."""
    engine = Engine(panel, STYLE_LOOKBACK, days)
    residuals = np.empty(engine.shape, np.float32)

    def fill(slab: Slab) -> None:
        rows = engine.rows(slab)
        slab.place(Exposures(slab).residuals(slab.take(scores[rows])), slab.universe, residuals[rows])

    engine.sweep(fill)
    return residuals


@summing_kernel
def _regress(scores: Floats, scored: Flags, styles: Floats, sectors: Integers, groups: int) -> None:
    """Replace the scores with their residuals: take out each sector's means, then each style by Gram-Schmidt."""
    days, stocks = scores.shape
    last = len(styles)
    rows = np.empty((last + 1, stocks), np.float32)
    group = np.empty(stocks, np.uint32)
    sizes = np.empty(groups + 1, np.float32)
    means = np.empty(groups + 1, np.float32)
    for t in range(days):
        for s in range(stocks):
            group[s] = sectors[t, s] + 1 if scored[t, s] else groups
        sizes[:] = 0
        for s in range(stocks):
            sizes[group[s]] += 1
        least = _LEAST_VARIANCE * (stocks - sizes[groups])
        for k in range(last + 1):
            _demean(styles[k, t] if k < last else scores[t], group, sizes, means, rows[k])
        for k in range(last):
            squares = _dot(rows[k], rows[k])
            if squares > least:
                for j in range(k + 1, last + 1):
                    slope = _dot(rows[j], rows[k]) / squares
                    _subtract(rows[j], slope, rows[k])
        is_left = _dot(rows[last], rows[last]) > least
        for s in range(stocks):
            residual = rows[last, s] if is_left else ZERO
            scores[t, s] = residual if scored[t, s] else np.float32(np.nan)


@inlined
def _demean(values: Floats, group: Integers, sizes: Floats, means: Floats, out: Floats) -> None:
    """The values less their group's mean. The last group holds the unscored, which get 0."""
    means[:] = 0
    for s in range(len(values)):
        means[group[s]] += values[s]
    for g in range(len(means)):
        means[g] /= sizes[g]
    unscored = len(means) - 1
    for s in range(len(values)):
        deviation = values[s] - means[group[s]]
        out[s] = deviation if group[s] != unscored else ZERO


@inlined
def _dot(one: Floats, other: Floats) -> float:
    total = ZERO
    for s in range(len(one)):
        total += one[s] * other[s]
    return total


@inlined
def _subtract(values: Floats, slope: float, style: Floats) -> None:
    for s in range(len(values)):
        values[s] -= slope * style[s]
