"""Which stocks have enough history for a score."""

from collections.abc import Mapping

import numpy as np

from alphaloom.evaluation import Signal
from alphaloom.formulas.gaps import has_history
from alphaloom.market import Panel
from alphaloom.runtime.compiled import Floats


def signal_of(panel: Panel, days: slice, least_history: int, columns: Mapping[str, Floats]) -> Signal:
    """A signal from a value for each traded member of `days`, less those with too few earlier bars or a NaN score."""
    universe = panel.universe[days]
    scored = universe & has_history(panel.traded, days, least_history)
    scored[universe] &= ~np.isnan(columns["score"])
    kept = scored[universe]
    return Signal.from_cells(panel, days, scored, {name: values[kept] for name, values in columns.items()})
