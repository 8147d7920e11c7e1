"""What the amount traded says: the vwap, the units of volume, and whether prices share its basis."""

import numpy as np
import pandas as pd

from alphaloom.runtime.compiled import Flags, Floats, kernel
from alphaloom.sources.rows import range_excess, starts_stock, stock_codes

VWAP_SLACK = 0.01  # amounts are rounded, and can include after-hours trades
_CLOSE_SLACK = 0.001
_OUTSIDE_SHARE, _STRAYS = 0.02, 3
_RECENT_ROWS = 10
_LEAST_STEP = 0.1
# By the power of ten in amount / volume / price: the shares in a unit of volume, and the currency in a unit of amount.
_UNITS = {0: (1, 1), 2: (100, 1), -3: (1, 1000), -1: (100, 1000), -4: (1, 10_000), -2: (100, 10_000), 3: (1000, 1)}


def settle_vwap(bars: pd.DataFrame, amount: Floats | None, raw_prices: bool) -> list[str]:
    """Puts `volume` in shares, and leaves a `vwap` only if it lies within the bars. Returns notes.

    The vwap is kept for all stocks or none: which ones lack it would tell of their later dividends.
    """
    given, notes = bars.pop("vwap").to_numpy() if "vwap" in bars else None, list[str]()
    if amount is None and given is None:
        return ["There is no amount or vwap column, so $vwap is left out."]
    units_traded = bars["volume"].to_numpy().copy()
    derived = None if amount is None else _in_shares(bars, amount, notes)
    for vwap in (given, derived):
        if vwap is not None and _fits(bars, vwap, units_traded, raw_prices):
            bars["vwap"] = vwap
            return notes
    source = "amount / volume" if given is None else "The vwap"
    notes.append(f"{source} does not lie within low..high, so it is not on the prices' basis and $vwap is left out.")
    if derived is not None and not raw_prices:
        steps = _basis_steps(derived / bars["close"].to_numpy(), starts_stock(stock_codes(bars)))
        if (steps != 1).any():
            bars["volume"] *= steps
            notes.append("Volume was not adjusted along with the prices, so its splits were taken from the amount.")
    return notes


def _in_shares(bars: pd.DataFrame, amount: Floats, notes: list[str]) -> Floats:
    """Each stock's units show in its last bars, which even forward-adjusted prices leave as they were."""
    per_unit, stock = amount / bars["volume"].to_numpy(), stock_codes(bars)
    rows = np.flatnonzero(np.isfinite(per_unit) & (per_unit > 0) & (bars["close"].to_numpy() > 0))
    is_recent = np.ones(len(rows), bool)
    is_recent[:-_RECENT_ROWS] = stock[rows[_RECENT_ROWS:]] != stock[rows[:-_RECENT_ROWS]]
    recent = rows[is_recent]
    seen = pd.Series(np.log10(per_unit[recent] / bars["close"].to_numpy()[recent])).groupby(stock[recent]).median()
    plain = seen.round()[((seen - seen.round()).abs() < 0.05) & seen.round().isin(list(_UNITS))].astype(int)
    usual = int(plain.mode()[0]) if len(plain) else 0
    powers = np.full(len(bars["symbol"].cat.categories), usual)
    # A stock may count its volume in other units than the rest, but not its money.
    own = plain[[_UNITS[power][1] == _UNITS[usual][1] for power in plain]]
    powers[own.index] = own

    bars["volume"] *= np.array([_UNITS[power][0] for power in powers], np.float32)[stock]
    shares, currency = _UNITS[usual]
    if units := [f"volume in lots of {shares}"] * (shares > 1) + [f"amount in {currency:,}s"] * (currency > 1):
        notes.append(f"Read {' and '.join(units)}: only then does amount / volume match the prices.")
    return per_unit / (10.0**powers).astype(np.float32)[stock]


def _fits(bars: pd.DataFrame, vwap: Floats, units_traded: Floats, raw_prices: bool) -> bool:
    excess, volume = range_excess(bars, vwap), bars["volume"].to_numpy()
    judged = (volume > 0) & (vwap > 0) & ~np.isnan(excess)
    outside = int(np.count_nonzero(judged & (excess > VWAP_SLACK)))
    if outside >= judged.sum() / 2 or outside > max(1, _OUTSIDE_SHARE * judged.sum()):
        return False
    if raw_prices:
        return True
    # Prices that may be adjusted get a closer look: one dividend in one stock is enough.
    strays = judged & (excess > _CLOSE_SLACK + 1 / units_traded + 0.005 / bars["close"].to_numpy())  # both were rounded
    return bool(np.bincount(stock_codes(bars)[strays], minlength=1).max() < _STRAYS)


def split_response(volume: pd.Series, jumps: pd.Series) -> float:
    """Positive if volume steps up with the factor's log `jumps`, as raw volume does, and negative if it stays level."""
    level = np.log(volume.where(volume > 0)).rolling(60, min_periods=1).median()
    response = (level.shift(-59) - level.shift())[jumps.abs() > 0.2].dropna()
    return float(((response - jumps[response.index] / 2) * jumps[response.index]).sum())


@kernel
def _basis_steps(raw_over_adjusted: Floats, starts: Flags) -> Floats:
    """A stepped copy of the ratio, from each stock's last bar backwards. It moves when two days in a row agree."""
    steps, level = np.ones(len(starts), np.float32), 1.0
    for row in range(len(starts) - 1, -1, -1):
        today = raw_over_adjusted[row]
        before = today if starts[row] else raw_over_adjusted[row - 1]
        if abs(np.log(today / level)) > _LEAST_STEP and abs(np.log(before / today)) < _LEAST_STEP / 2:
            level = today
        steps[row] = level
        level = 1.0 if starts[row] else level
    return steps
