"""The tape: each stock's last days of trading, as a few scale-free numbers a day."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from alphaloom.formulas import Formula, parse
from alphaloom.formulas.engine import Slab
from alphaloom.formulas.needs import lacking
from alphaloom.formulas.program import Program
from alphaloom.market import Panel
from alphaloom.market.cross_section import squash
from alphaloom.methods.combiners.common.blocks import Columns
from alphaloom.types import Flags, Floats, Integers

DAYS = 20
_RETURN = "($close / Ref($close,1d) - 1)"
_MEASURES = (
    _RETURN,  # first, since the market's return is taken from it
    f"Ref({_RETURN},1d)",
    f"{_RETURN} / Std({_RETURN},60d)",
    f"GroupDemean({_RETURN},sector)",
    "$open / Ref($close,1d)",
    "$close / $open",
    "$close / Mean($close,20d)",
    "$high / Greater($open,$close)",
    "Less($open,$close) / $low",
    "$high / $low",
    "($high / $low - 1) / Mean($high / $low - 1,60d)",
    "Log($volume / Ref($volume,1d))",
    "Log($volume / Mean($volume,20d))",
    "Log($volume / Mean($volume,60d))",
)
_USUAL_MOVE = 0.015  # of a market in a day
_LARGEST_MOVE = 3.0  # in usual moves


@dataclass(frozen=True)
class Tape:
    """Its channels are the `measures`, each squashed across the day's members, the members' mean return, and a 1.

    All are 0 on a day when the stock was not a traded member.
    """

    measures: tuple[Formula, ...]

    @classmethod
    def for_panel(cls, panel: Panel) -> Self:
        """The tape of those measures that the panel allows."""
        return cls(tuple(measure for measure in map(parse, _MEASURES) if not lacking(measure, panel)))

    @property
    def channels(self) -> int:
        return len(self.measures) + 2

    @property
    def lookback(self) -> int:
        return max(measure.lookback for measure in self.measures) + DAYS - 1

    def read(self, slab: Slab) -> tuple[Floats, Integers]:
        """Days x stocks x channels, from `DAYS` - 1 days before the slab's, and where each of its stocks lies."""
        first = slab.days.start - DAYS + 1
        longer = Slab(slab.panel, slice(max(0, first), slab.days.stop), self.lookback - DAYS + 1, all_stocks=False)
        universe = longer.universe
        tape = np.zeros((slab.days.stop - first, len(longer.stocks), self.channels), np.float32)
        known = tape[len(tape) - len(universe) :]
        for number, values in longer.run(Program(self.measures)):
            known[..., number] = squash(values, universe)
            if number == 0:
                known[..., -2] = _market_moves(values, universe)[:, None] * universe
        known[..., -1] = universe
        return tape, np.searchsorted(longer.stocks, slab.stocks)


class TapedColumns(Columns):
    """The formulas' values, and after them each row's tape, day by day."""

    def __init__(self, formulas: Sequence[Formula], tape: Tape) -> None:
        super().__init__(formulas)
        self.needs += tape.measures
        self._tape = tape

    @property
    def width(self) -> int:
        return super().width + DAYS * self._tape.channels

    def of(self, slab: Slab, every: int = 1, kept: Flags | None = None, price_scale: float = 1.0) -> Floats:
        values = super().of(slab, every, kept, price_scale)
        tape, places = self._tape.read(slab)
        days, stocks = np.nonzero(self.wanted(slab, every, kept))
        cells = (every * days[:, None] + np.arange(DAYS)) * tape.shape[1] + places[stocks, None]
        windows = tape.reshape(-1, self._tape.channels).take(cells, axis=0)
        return np.hstack([values, windows.reshape(len(values), DAYS * self._tape.channels)])


def _market_moves(returns: Floats, universe: Flags) -> Floats:
    counted = universe & ~np.isnan(returns)
    means = returns.sum(axis=1, where=counted, dtype=np.float64) / counted.sum(axis=1).clip(min=1)
    return (means / _USUAL_MOVE).clip(-_LARGEST_MOVE, _LARGEST_MOVE)
