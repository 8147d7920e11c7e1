"""The volume and the vwap: their units, and whether they are on the prices' basis."""

import numpy as np
import pandas as pd

from alphaloom.sources.cleaning.adjustment import SPLIT_STEP, Adjustment
from alphaloom.sources.cleaning.findings import Findings
from alphaloom.sources.cleaning.series import compounded, first_bars, medians, neighbours
from alphaloom.sources.columns import PRICES
from alphaloom.sources.rows import few_stocks, range_excess, stock_codes, stock_edges
from alphaloom.types import Flags, Floats, Integers

VWAP_SLACK = 0.01  # amounts are rounded, and can include after-hours trades
_CLOSE_SLACK = 0.001
_STRAY_ROWS, _STRAY_SHARE = 5, 0.02
_END_ROWS = 10
# By the power of ten in amount / volume / price: the shares in a unit of volume, and the currency in a unit of amount.
_UNITS = {0: (1, 1), 2: (100, 1), -3: (1, 1000), -1: (100, 1000), -4: (1, 10_000), -2: (100, 10_000), 3: (1000, 1)}
_LEVEL_DAYS = 60


class TradedValue:
    """What the `amount` and `vwap` columns say about the bars.

    `fits` is whether amount / volume lies within them, which it doesn't beside adjusted prices; None with no amount.
    `lot` is the shares in a unit of the volume, `currency` the money in a unit of the amount, and `forward_adjusted`
    whether the newest prices are raw.
    """

    def __init__(self, bars: pd.DataFrame, raw_prices: bool, usual_currency: float) -> None:
        self._bars = bars
        self._raw_prices = raw_prices
        self.fits: bool | None = None
        self.forward_adjusted = False
        if "amount" not in bars:
            return
        per_unit = bars["amount"].to_numpy() / bars["volume"].to_numpy()
        self._ratios = np.log10(per_unit / bars["close"].to_numpy())
        self._powers = np.nan_to_num(self._ratios.round(), posinf=0, neginf=0).clip(-9, 9).astype(np.int8)
        self._vwap = per_unit / (10.0 ** np.arange(-9, 10)).astype(np.float32)[self._powers + 9]
        self._off_basis, self.fits = self._judge(self._vwap)
        last, first = (self._power_at(np.roll(first_bars(bars), shift), step) for shift, step in ((-1, -1), (0, 1)))
        self.forward_adjusted = last is not None
        self._usual_power = first if last is None else last
        self.lot = _units(self._usual_power or 0)[0]
        self.currency = usual_currency if self._usual_power is None else _units(self._usual_power)[1]

    def raw_vwap(self) -> Floats:
        """For forward-adjusted prices, in the units that their newest bars show."""
        return self._bars["amount"].to_numpy() / self._bars["volume"].to_numpy() / 10.0 ** (self._usual_power or 0)

    def settle(self, findings: Findings) -> list[str]:
        """Put `volume` in shares on the prices' basis, and leave a `vwap` if it lies within the bars. Returns notes.

        Beside adjusted prices no stock keeps its vwap: which ones lack it would tell of their later dividends.
        """
        bars, notes = self._bars, []
        given = bars.pop("vwap").to_numpy() if "vwap" in bars else None
        if given is None and self.fits is None:
            return ["There is no amount or vwap column, so $vwap is left out."]
        vwap = given if given is not None and self._judge(given)[1] else None
        if self.fits is not None:
            notes += self._settle_volume()
            del bars["amount"]
        if vwap is None and self.fits:
            vwap = self._vwap
        if vwap is None:
            source = "amount / volume" if given is None else "The vwap"
            notes.append(f"{source} lies outside low..high, so it is not on the prices' basis and $vwap is left out.")
            return notes
        outside = np.flatnonzero(range_excess(bars, vwap) > VWAP_SLACK)
        vwap = vwap.copy()
        vwap[outside[findings.record("vwap_outside_range", bars, outside)]] = np.nan
        bars["vwap"] = vwap
        return notes

    def _settle_volume(self) -> list[str]:
        bars, notes = self._bars, []
        volume, usual = bars["volume"].to_numpy(), self._usual_power or 0
        on_basis = range_excess(bars, self._vwap) <= VWAP_SLACK
        if self._powers.any():
            # Units may differ by stock or change midway. A bar that can't show its own has those of the last that did.
            powers = np.full(len(bars), usual)
            if self.fits:
                shown = on_basis & (np.isin(self._powers, list(_UNITS)) | (self._powers == usual))
                latest = np.maximum.accumulate(np.where(shown | first_bars(bars), np.arange(len(bars)), 0))
                powers = np.where(shown, self._powers, usual)[latest]
            volume = volume * np.array([_units(power)[0] for power in range(-9, 10)], np.float32)[powers + 9]
        if usual:
            shares, currency = _units(usual)
            units = [f"volume in lots of {shares}"] if shares != 1 else []
            units += [f"amount in {currency:,g}s"] if currency != 1 else []
            notes.append(f"Read {' and '.join(units)}: only then does amount / volume match the prices.")
        if not self._raw_prices and self._off_basis.any():
            typical = sum(bars[name].to_numpy() for name in PRICES) / np.float32(4)
            implied = bars["amount"].to_numpy() * np.float32(self.currency) / typical
            replaced = (implied > 0) & np.isfinite(implied)
            if self.fits:
                replaced &= self._with_raw_volume(volume, implied, on_basis)
            if replaced.any():
                volume = np.where(replaced, implied, volume)
                notes.append("Volume was not adjusted along with the prices, so it was taken from the amount.")
        bars["volume"] = volume
        return notes

    def _with_raw_volume(self, volume: Floats, implied: Floats, on_basis: Flags) -> Flags:
        """Where a few stocks are off basis: those rows of theirs whose amount is more in line than their volume."""
        stock, trusted = stock_codes(self._bars), np.zeros(len(volume), bool)
        for number in np.flatnonzero(self._off_basis):
            rows = np.arange(*np.searchsorted(stock, [number, number + 1]))
            sound, stray = rows[on_basis[rows]], rows[~on_basis[rows] & (implied[rows] > 0)]
            if len(sound) and len(stray):
                level = np.median(volume[sound])
                by_amount, by_volume = (abs(np.log(np.median(shares[stray]) / level)) for shares in (implied, volume))
                trusted[stray] = by_amount < by_volume
        return trusted

    def _judge(self, vwap: Floats) -> tuple[Flags, bool]:
        """Which stocks' vwaps are off their prices' basis, and whether those are only a few.

        Prices that may be adjusted get a closer look, since one dividend is enough.
        """
        bars, stock = self._bars, stock_codes(self._bars)
        excess = range_excess(bars, vwap)
        judged = (vwap > 0) & np.isfinite(excess)
        strays = np.flatnonzero(judged & (excess > (VWAP_SLACK if self._raw_prices else _CLOSE_SLACK)))
        rounding = 1 / bars["volume"].to_numpy()[strays] + 0.005 / bars["close"].to_numpy()[strays]
        strays = strays[excess[strays] > _CLOSE_SLACK + rounding]
        counts = np.diff(stock_edges(bars))
        counts -= np.bincount(stock[~judged], minlength=len(counts))
        allowed = counts / 2 if self._raw_prices else np.maximum(_STRAY_SHARE * counts, _STRAY_ROWS - 1)
        off_basis = np.bincount(stock[strays], minlength=len(counts)) > np.minimum(allowed, counts / 2)
        stocks = int(np.count_nonzero(counts))
        return off_basis, stocks > 0 and int(off_basis.sum()) <= few_stocks(stocks)

    def _power_at(self, ends: Flags, inwards: int) -> int | None:
        """The power of ten that most stocks show at that end, where even adjusted prices may be as they were."""
        seen = medians(neighbours(self._bars, self._ratios, np.flatnonzero(ends), inwards * np.arange(_END_ROWS)))
        seen = seen[np.isfinite(seen)]
        plain = seen.round()[np.abs(seen - seen.round()) < 0.03].clip(-9, 9)
        return int(pd.Series(plain).mode()[0]) if 2 * len(plain) > len(seen) else None


def _units(power: int) -> tuple[int, float]:
    return _UNITS.get(power, (1, 10.0**-power))


def align_volume(bars: pd.DataFrame, adjustment: Adjustment, findings: Findings) -> None:
    """For bars with no amount. If only one of price and volume is adjusted, traded value tells of later splits."""
    steps, announced = bars["step"].to_numpy(), bars["announced"].to_numpy()
    splits = np.flatnonzero(np.abs(announced) > SPLIT_STEP)
    prices_adjusted = bool({"adj_factor", "split"} & {*adjustment.already_in_prices})
    splits = splits[(np.abs(steps[splits]) > SPLIT_STEP) != prices_adjusted]
    sizes, sign = (announced[splits], 1) if prices_adjusted else (steps[splits], -1)
    if sign * odds_of_raw_volume(bars, splits, sizes) > 1:
        acted = findings.record("split_volumes", bars, splits)
        rescaling = np.zeros(len(bars))
        rescaling[splits[acted]] = sign * sizes[acted]
        # Vendors leave the newest bars as they were traded.
        so_far, first = compounded(bars, rescaling), first_bars(bars)
        in_all = so_far[np.roll(first, -1)][first.cumsum() - 1]
        bars["volume"] = (bars["volume"].to_numpy() * (in_all / so_far)).astype(np.float32)


def odds_of_raw_volume(bars: pd.DataFrame, splits: Integers, sizes: Floats) -> float:
    """The log odds that the volume steps with these splits, as a raw one does, and doesn't stay level."""
    before, after = (
        np.log(neighbours(bars, bars["volume"].to_numpy(), splits, offsets))
        for offsets in (-1 - np.arange(_LEVEL_DAYS), np.arange(_LEVEL_DAYS))
    )
    variance = 0.25**2 + sum(0.5**2 / np.count_nonzero(~np.isnan(side), axis=1) for side in (before, after))
    odds = sizes * (medians(after) - medians(before) - sizes / 2) / variance
    return float(np.nansum(odds.clip(-6, 6)))
