"""Whether the prices still show a column's events, and so have yet to be adjusted for them.

A raw price opens lower by a split or a dividend, and an adjusted one doesn't. Each event gives log odds for the first
over the second, from how far the open is from either.
"""

import numpy as np
import pandas as pd

from alphaloom.errors import InputError
from alphaloom.sources.cleaning.events import Events
from alphaloom.sources.cleaning.series import days_since_last_bar, log_moves
from alphaloom.sources.rows import count_stocks, example, few_stocks, stock_codes
from alphaloom.types import Flags, Floats

_MOST_ODDS = 6.0  # of one event or one stock, since either may be a vendor's error
_SURE = 4.0
_MARGIN = 2.0  # by which the gaps must outweigh what was expected of a column
_CONTRARY_STOCK = 12.0
_SMALL_STEP = 0.045  # larger ones are checked one by one, in `repairs`
_LEAST_NOISE = 0.002
_EX_DATE_NOISE = 0.01  # a price seldom falls by just its dividend
_SAMPLE = 100_000


class Evidence:
    """The overnight gaps that are left after the steps so far. `quoted` are the exchange's own ex-dates."""

    def __init__(self, bars: pd.DataFrame, quoted: Events) -> None:
        self._bars = bars
        self._gaps = log_moves(bars, "open")
        self._quoted = pd.Series(quoted.sizes, quoted.rows)
        sample = np.nan_to_num(self._gaps[:: 1 + len(bars) // _SAMPLE])
        self._noise = max(_LEAST_NOISE, 1.5 * float(np.median(np.abs(sample))))

    def odds(self, events: Events) -> Floats:
        """The log odds of each event."""
        gaps = self._gaps[events.rows]
        usual = self._noise**2 * days_since_last_bar(self._bars, events.rows)
        on_ex_date = usual + np.minimum(np.abs(events.sizes) / 3, _EX_DATE_NOISE) ** 2
        odds = _log_density(gaps + events.sizes, on_ex_date) - _log_density(gaps, usual)
        confirmed = np.abs(self._quoted.reindex(events.rows).to_numpy() / events.sizes - 1) < 0.25
        return np.where(confirmed, _MOST_ODDS, odds.clip(-_MOST_ODDS, _MOST_ODDS))

    def likeliest(self, readings: dict[str, Events]) -> str:
        """Of several ways to read one column. Where the prices can't tell, steps mostly go up."""

        def support(name: str) -> float:
            events = readings[name]
            rises = 2 * np.count_nonzero(events.sizes > 0) > len(events.sizes)
            return max(0.0, float(self.odds(events).sum())) + _MARGIN * rises

        return max(readings, key=support)

    def shows(self, events: Events, column: str, prior: float) -> bool:
        """Whether the file's prices show these events, given the `prior` odds. Mixed or thin evidence is refused."""
        odds, stock = self.odds(events), stock_codes(self._bars)[events.rows]
        votes = np.sort(np.bincount(stock, odds).clip(-_MOST_ODDS, _MOST_ODDS))
        shown, hidden = np.count_nonzero(votes > _SURE), np.count_nonzero(votes < -_SURE)
        few = few_stocks(count_stocks(self._bars))
        if min(shown, hidden) > max(few, (shown + hidden) / 5):
            raise self._undecided(events, column, f"{shown} stocks' prices move with it and {hidden} stocks' don't")
        # The few stocks that most contradict the usual reading may only be faulty.
        usually = prior > 0
        for_usual = votes if usually else -votes[::-1]
        if for_usual[np.count_nonzero(for_usual[:few] < -_SURE) :].sum() > 1:
            return usually
        against_usual = -for_usual.sum()
        if abs(prior) < against_usual < abs(prior) + _MARGIN:
            raise self._undecided(events, column, "its steps are too few and too small to tell")
        return usually != (against_usual > abs(prior))

    def contradict(self, events: Events, shown: bool) -> Flags:
        """The events of any stock whose own small ones plainly go against what the file's prices do."""
        stock = stock_codes(self._bars)[events.rows]
        votes = np.bincount(stock, self.odds(events) * (np.abs(events.sizes) < _SMALL_STEP))
        return (-votes if shown else votes)[stock] > _CONTRARY_STOCK

    def _undecided(self, events: Events, column: str, why: str) -> InputError:
        odds = self.odds(events)
        cases = dict.fromkeys(example(self._bars, events.rows[at]) for at in (odds.argmax(), odds.argmin()))
        return InputError(
            f"it is not clear whether the prices are already adjusted by the {column} column: {why} "
            f"(see {' and '.join(cases)}). Set data.prices to raw or adjusted"
        )


def _log_density(errors: Floats, variance: Floats) -> Floats:
    """Of Student's t with three degrees of freedom, less its constant."""
    return -2 * np.log1p(errors**2 / (3 * variance)) - np.log(variance) / 2
