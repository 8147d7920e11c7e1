"""Judging each stock's adjusted series, whatever it came from. A move that looks real is kept, however large."""

import numpy as np
import pandas as pd

from alphaloom.market.a_shares import FREE_DAYS, widest_limits
from alphaloom.market.symbols import under_chinese_rules
from alphaloom.params import DataParams
from alphaloom.sources.cleaning.findings import REPAIR, Findings
from alphaloom.sources.cleaning.jumps import Jumps, is_change_of_unit, volume_surges
from alphaloom.sources.cleaning.series import (
    HISTORY,
    add_steps,
    compounded,
    days_since_last_bar,
    first_bars,
    history,
    log_moves,
    medians,
    next_values,
)
from alphaloom.sources.columns import PRICES
from alphaloom.sources.rows import rows_of, stock_codes
from alphaloom.types import Flags, Floats, Integers

_LEAST_SPIKE, _SPIKE_WITHOUT_HISTORY, _SPIKE_IN_USUAL_MOVES = np.log(1.3), np.log(2.5), 12
_WIDE_BAR, _NEVER_REAL, _TWO_UNITS = np.log([5, 8, 50])
_SURGE = np.log(4)
_LARGEST_MARKET_MOVE = 0.25
# A factor's jump is an error when the raw price shows under a quarter of it, and it is too large for the market to
# have hidden: a factor falls only in a reverse split, and a stock can reopen far from where it was suspended.
_MATCHED_SHARE = 0.25
_LARGEST_FALL, _LARGEST_RISE, _LARGEST_RISE_AFTER_SUSPENSION = 0.01, 0.045, 0.12
_LEAST_GAP = 0.08
_PAST_LIMIT, _LONGEST_HOLIDAY, _LIMITS_SINCE = 0.03, 7, np.datetime64("1996-12-16")
# After this many weekdays away, a gap of this ratio is another company's price.
_REUSE = ((20, 4.0), (120, 1.5))
_LARGE_MOVE = np.log(1.5)


def repair(
    bars: pd.DataFrame, listed: pd.DataFrame, options: DataParams, findings: Findings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The bars with their steps and prices mended, and the date and symbol of those that were set aside.

    `listed` has the date and symbol of the suspended rows that still quote a price.
    """
    bars, spikes = _without_spikes(bars, findings)
    _undo_false_jumps(bars, findings)
    _close_false_gaps(bars, listed, options, findings)
    moves = log_moves(bars, "close")
    rows = np.flatnonzero((moves >= _LARGE_MOVE) | (moves <= np.log(0.5)))
    findings.record("large_moves", bars, rows, moves[rows])
    return bars, spikes


def _without_spikes(bars: pd.DataFrame, findings: Findings) -> tuple[pd.DataFrame, pd.DataFrame]:
    moves = log_moves(bars, "close")
    rows = np.union1d(_reverted_closes(bars, moves), _wild_ranges(bars, moves))
    rows = rows[findings.record("spikes", bars, rows, np.nan_to_num(moves[rows]))]
    spikes = bars.iloc[rows][["date", "symbol"]]
    if not len(rows):
        return bars, spikes
    kept = np.ones(len(bars), bool)
    kept[rows] = False
    heirs = rows - np.arange(len(rows))  # among the kept bars, the next one
    stocks, lost = stock_codes(bars)[rows], bars.iloc[rows][["step", "announced"]]
    bars = rows_of(bars, kept)
    inherits = (stock_codes(bars)[heirs.clip(max=len(bars) - 1)] == stocks) & (heirs < len(bars))
    for name in lost:
        add_steps(bars, name, heirs[inherits], lost[name].to_numpy()[inherits])
    return bars, spikes


def _reverted_closes(bars: pd.DataFrame, moves: Floats) -> Integers:
    """Closes far from the last one, where the next bar opens as if they had never been."""
    rows = _beyond(moves, _LEAST_SPIKE)
    size = np.abs(moves[rows])
    back = np.abs(moves[rows] + next_values(bars, log_moves(bars, "open"), rows)) < np.minimum(size / 4, 0.3)
    steps = bars["step"].to_numpy()
    in_raw_price = np.fmax(np.abs(steps[rows]), np.abs(next_values(bars, steps, rows))) < size / 2  # else in the factor
    is_unit = is_change_of_unit(size)  # which can be put right, unless the bar mixes two
    rows = rows[back & in_raw_price & ~is_unit]
    earlier = np.abs(history(bars, moves, rows))
    has_history = np.count_nonzero(~np.isnan(earlier), axis=1) >= 5
    least = np.where(has_history, _SPIKE_IN_USUAL_MOVES * medians(earlier), np.inf).clip(max=_SPIKE_WITHOUT_HISTORY)
    rows = rows[np.abs(moves[rows] - _market_moves(bars, moves, rows)) > least.clip(min=_LEAST_SPIKE)]
    return rows[(volume_surges(bars, rows) < _SURGE) | (np.abs(moves[rows]) > _NEVER_REAL)]


def _market_moves(bars: pd.DataFrame, moves: Floats, rows: Integers) -> Floats:
    """The median move on each row's date, as far as a whole market can move; 0 with too few stocks to say."""
    dates = bars["date"].to_numpy()
    same_date = np.isin(dates, dates[rows]) if len(rows) else slice(0)
    by_date = pd.Series(np.nan_to_num(moves[same_date])).groupby(dates[same_date])
    typical = by_date.median().where(by_date.size() >= 3, 0).clip(-_LARGEST_MARKET_MOVE, _LARGEST_MARKET_MOVE)
    return typical.reindex(dates[rows]).to_numpy()


def _wild_ranges(bars: pd.DataFrame, moves: Floats) -> Integers:
    """Bars whose high is many times their low, unless the close went that far too, as in a real collapse."""
    rows = np.flatnonzero(bars["high"].to_numpy() > np.float32(np.exp(_WIDE_BAR)) * bars["low"].to_numpy())
    width = np.log(bars["high"].to_numpy()[rows] / bars["low"].to_numpy()[rows])
    is_wick = np.abs(moves[rows]) < width / 2
    quiet = volume_surges(bars, rows) < _SURGE
    return rows[(is_wick & (quiet | (width > _NEVER_REAL))) | (width > _TWO_UNITS)]


def _undo_false_jumps(bars: pd.DataFrame, findings: Findings) -> None:
    steps = bars["step"].to_numpy()
    rows = _beyond(steps, _LARGEST_FALL)
    jumps, previous = steps[rows], bars["close"].to_numpy()[rows - 1]
    shown = np.maximum(*(np.log(previous / bars[name].to_numpy()[rows]) / jumps for name in ("open", "close")))
    largest = np.where(days_since_last_bar(bars, rows) > 1, _LARGEST_RISE_AFTER_SUSPENSION, _LARGEST_RISE)
    # A factor that is wrong for one bar is wrong both ways, whatever the prices did meanwhile.
    reverts = np.abs(next_values(bars, steps, rows) / jumps + 1) < 0.05
    is_glitch = reverts | np.isin(rows - 1, rows[reverts])
    false = ((shown < _MATCHED_SHARE) & ((jumps < 0) | (jumps > largest))) | (is_glitch & (np.abs(jumps) < _LEAST_GAP))
    rows = rows[false][findings.record("false_factor_jumps", bars, rows[false], jumps[false])]
    add_steps(bars, "step", rows, -steps[rows])


def _close_false_gaps(bars: pd.DataFrame, listed: pd.DataFrame, options: DataParams, findings: Findings) -> None:
    """Mend the overnight gaps that no holder lived through. The first kind that fits a gap takes it."""
    gaps = log_moves(bars, "open")
    asked = findings.asked(REPAIR, bars)
    rows = np.union1d(_beyond(gaps, _LEAST_GAP), asked[~first_bars(bars)[asked]])
    jumps = Jumps(bars, rows, gaps)
    guesses = options.check_adjustment
    announced = jumps.announced_steps()
    is_asked = np.isin(rows, asked)
    # For each kind, the step that closes each gap; NaN where the gap isn't of that kind.
    kinds = [
        ("reused_tickers", np.where(_reused(bars, jumps, listed, options.market), -jumps.gaps, np.nan)),
        ("missed_splits", announced),
        ("unit_changes", jumps.unit_steps()),
        ("missed_splits", np.where(guesses, jumps.split_steps(), np.nan)),
        ("gaps_past_limit", np.where(guesses & _past_limit(bars, jumps, options.market), jumps.nearest(), np.nan)),
        ("corrected_gaps", np.where(is_asked, jumps.nearest(), np.nan)),
    ]
    sizes = np.stack([sizes for _, sizes in kinds])
    chosen = (~np.isnan(sizes)).argmax(axis=0)
    sizes = np.take_along_axis(sizes, chosen[None], axis=0)[0]
    # A gap that undoes a recent one is treated as that one was, or a passing error would become a lasting one.
    for earlier, later in _mirrored(bars, jumps, np.isnan(announced) & ~is_asked):
        is_kept = findings.kept(kinds[chosen[earlier]][0], bars, rows[[earlier]])[0]
        chosen[later] = chosen[earlier]
        sizes[later] = np.nan if is_kept else -sizes[earlier]

    for number, (kind, _) in enumerate(kinds):
        found = np.flatnonzero((chosen == number) & ~np.isnan(sizes))
        found = found[findings.record(kind, bars, rows[found], jumps.gaps[found])]
        if kind != "unit_changes":
            add_steps(bars, "step", rows[found], sizes[found])
        elif len(found):
            _change_units(bars, rows[found], sizes[found])


def _change_units(bars: pd.DataFrame, rows: Integers, sizes: Floats) -> None:
    """The shares haven't changed with the unit, so it is the prices that are put right, and not the factor."""
    rescaling = np.zeros(len(bars))
    rescaling[rows] = sizes
    scale = compounded(bars, rescaling)
    for name in bars.columns.intersection([*PRICES, "vwap"]):
        bars[name] = (bars[name].to_numpy() * scale).astype(np.float32)


def _beyond(values: Floats, size: float) -> Integers:
    """The rows whose value is further than that from 0."""
    return np.flatnonzero((values > size) | (values < -size))


def _mirrored(bars: pd.DataFrame, jumps: Jumps, unannounced: Flags) -> list[tuple[int, int]]:
    """Pairs of jumps of which the second undoes the first, and that neither a column nor the user has spoken for."""
    large = np.flatnonzero(np.abs(jumps.gaps) > Jumps.LEAST_SPLIT)
    rows, gaps = jumps.rows[large], jumps.gaps[large]
    stock = stock_codes(bars)[rows]
    undoes = (stock[1:] == stock[:-1]) & (np.diff(rows) <= HISTORY) & (np.abs(gaps[1:] + gaps[:-1]) < 0.12)
    undoes &= unannounced[large[:-1]] & unannounced[large[1:]]
    return list(zip(large[:-1][undoes], large[1:][undoes], strict=True))


def _reused(bars: pd.DataFrame, jumps: Jumps, listed: pd.DataFrame, market: str) -> Flags:
    """A suspended stock still has rows with a price, and China gives no code out twice."""
    reused = np.logical_or.reduce([(jumps.days >= days) & (np.abs(jumps.gaps) > np.log(gap)) for days, gap in _REUSE])
    stock, dates = stock_codes(bars), bars["date"].to_numpy()
    reused &= ~under_chinese_rules(list(bars["symbol"].cat.categories), market)[stock[jumps.rows]]
    for at in np.flatnonzero(reused):
        row = jumps.rows[at]
        quoted = listed["date"].to_numpy()[stock_codes(listed) == stock[row]]
        reused[at] = 2 * np.count_nonzero((quoted > dates[row - 1]) & (quoted < dates[row])) < jumps.days[at] - 1
    return reused


def _past_limit(bars: pd.DataFrame, jumps: Jumps, market: str) -> Flags:
    """An A-share can't open past its limit, but for its first days and after a suspension."""
    rows = jumps.rows
    limits = widest_limits(list(bars["symbol"].cat.categories), market)[stock_codes(bars)[rows]]
    settled = (jumps.earlier_bars >= FREE_DAYS) & (jumps.days <= _LONGEST_HOLIDAY) & ~jumps.flat
    settled &= bars["date"].to_numpy()[rows] >= _LIMITS_SINCE
    # The weekdays between may have been holidays, or days that the file lacks.
    reach = np.where(jumps.gaps < 0, -np.log1p(-limits.clip(max=1)), np.log1p(limits)) * jumps.days
    return settled & (np.abs(jumps.gaps) > reach + _PAST_LIMIT)
