"""One true market, and the ways in which vendors deliver it, with their faults. Arrays are days x stocks."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

PRICES = ("open", "high", "low", "close")
STOCKS, DAYS = 24, 160
DATES = pd.bdate_range("2021-01-04", periods=DAYS)
SYMBOLS = [f"S{number:02d}" for number in range(STOCKS)]
CRASHED, FAULTY = range(3), range(3, 9)  # the stocks that have real crashes, and those that get faults


@dataclass
class Truth:
    """`prices` and `volume` are adjusted. `split` and `dividend` are each event's step of the factor, as a ratio."""

    prices: dict
    volume: np.ndarray
    split: np.ndarray
    dividend: np.ndarray

    @property
    def returns(self):
        return self.prices["close"][1:] / self.prices["close"][:-1] - 1


def true_market(seed):
    rng = np.random.default_rng(seed)
    shape = (DAYS, STOCKS)
    gap, day, wick = 0.004 * rng.standard_t(5, shape), rng.normal(0, 0.014, shape), rng.exponential(0.005, (2, *shape))
    volume = rng.lognormal(14, 0.5, STOCKS) * rng.lognormal(0, 0.25, shape)
    for stock in CRASHED:  # the first at just the ratio of a split
        at = rng.integers(30, DAYS - 10)
        gap[at, stock] = np.log(rng.choice([0.2, 0.35, 0.6, 1.7, 2.0]) if stock else 0.5)
        wick[:, at, stock] = rng.uniform(0.02, 0.08, 2)
        volume[at : at + 3, stock] *= rng.uniform(10, 30) ** np.array([1, 0.5, 0.25])
    close = rng.uniform(60, 200, STOCKS) * np.exp(np.cumsum(gap + day, axis=0))
    open_ = close / np.exp(day)
    high, low = np.maximum(open_, close) * np.exp(wick[0]), np.minimum(open_, close) / np.exp(wick[1])

    split, dividend = np.ones(shape), np.ones(shape)
    for stock in range(STOCKS):
        days = rng.choice(np.arange(10, DAYS - 5, 25), 3, replace=False) + rng.integers(0, 5, 3)
        dividend[days[:2], stock] = 1 / (1 - rng.uniform(0.005, 0.03, 2))
        if stock not in CRASHED and (stock in FAULTY or rng.random() < 0.3):
            split[days[2], stock] = rng.choice([2, 2, 3, 4, 5, 10, 0.1, 0.2])
    return Truth(dict(zip(PRICES, (open_, high, low, close), strict=True)), volume, split, dividend)


class Vendor:
    """It knows the true raw bars. Its own `split` ratios, which it adjusts them by, may be wrong."""

    def __init__(self, truth, split=None):
        self.split, self.dividend = truth.split if split is None else split, truth.dividend
        true_factor = np.cumprod(truth.split * truth.dividend, axis=0)
        self.raw = {name: values / true_factor for name, values in truth.prices.items()}
        self.shares = truth.volume * np.cumprod(truth.split, axis=0)
        self.amount = self.shares * (self.raw["high"] + self.raw["low"]) / 2
        self.splits = np.cumprod(self.split, axis=0)
        self.factor = np.cumprod(self.split * self.dividend, axis=0)
        self.previous = np.vstack([self.raw["close"][:1], self.raw["close"][:-1]])
        self.cash = self.previous / self.split * (1 - 1 / self.dividend)

    def table(self, scale=1.0, volume_scale=1.0, **columns):
        prices = {name: (values * scale).round(4) for name, values in self.raw.items()}
        cells = prices | {"volume": (self.shares / volume_scale).round()} | columns
        index = pd.MultiIndex.from_product([DATES, SYMBOLS], names=["date", "symbol"])
        return pd.DataFrame({name: values.ravel() for name, values in cells.items()}, index).reset_index()

    def deliver(self, convention):
        forward, forward_splits = self.factor / self.factor[-1], self.splits / self.splits[-1]
        adj_close, events = self.raw["close"] * forward, self.split * self.dividend
        yahoo = {"Dividends": self.cash * forward_splits, "Stock Splits": np.where(self.split == 1, 0, self.split)}
        return {
            "factor": lambda: self.table(adj_factor=self.factor, amount=self.amount),
            "forward factor": lambda: self.table(adj_factor=forward),
            "divisor": lambda: self.table(adj_factor=1 / forward),
            "event multiplier": lambda: self.table(adj_factor=1 / events),
            "event divisor": lambda: self.table(adj_factor=events),
            "factor on its days only": lambda: self.table(adj_factor=np.where(events == 1, np.nan, self.factor)),
            "adjusted close": lambda: self.table(adj_close=adj_close),
            "previous close": lambda: self.table(pre_close=(self.previous / events).round(4), amount=self.amount),
            "dividends and splits": lambda: self.table(dividend=self.cash, split=self.split),
            "splits as zipline has them": lambda: self.table(dividend=self.cash, split=1 / self.split),
            "every column": lambda: self.table(
                adj_close=adj_close, adj_factor=self.factor, dividend=self.cash, split=self.split
            ),
            "adjusted volume": lambda: self.table(volume_scale=forward_splits, adj_close=adj_close),
            "yahoo": lambda: self.table(forward_splits, forward_splits, adj_close=adj_close, **yahoo),
            "yahoo, adjusted": lambda: self.table(forward, forward_splits, **yahoo),
            "raw close": lambda: self.table(
                forward_splits, forward_splits, closeadj=adj_close, closeunadj=self.raw["close"]
            ),
            "adjusted": lambda: self.table(forward, forward),
            "back-adjusted": lambda: self.table(self.factor * 3.7, amount=self.amount),
            "adjusted beside its factor": lambda: self.table(forward, forward, factor=forward),
            "adjusted, with raw volume": lambda: self.table(forward, adj_factor=self.factor, amount=self.amount),
        }[convention]()


CONVENTIONS = (
    *("factor", "forward factor", "divisor", "event multiplier", "event divisor", "factor on its days only"),
    *("adjusted close", "previous close", "dividends and splits", "splits as zipline has them", "every column"),
    *("adjusted volume", "yahoo", "yahoo, adjusted", "raw close", "adjusted", "back-adjusted"),
    *("adjusted beside its factor", "adjusted, with raw volume"),
)


def with_faults(truth, convention, seed):
    """A delivery with a missed, a doubled and an invented split, two changes of unit and a spike, a stock each."""
    rng = np.random.default_rng(seed)
    missed, doubled, invented, burst, switch, spike = rng.permutation(FAULTY)
    split = truth.split.copy()
    split[:, missed] = 1
    split[:, doubled] **= 2

    def quiet_day():
        return rng.choice(np.arange(20, DAYS - 10, 25))  # between the events

    split[quiet_day(), invented] = 2
    scale = np.ones((DAYS, STOCKS))
    scale[(start := quiet_day()) : start + rng.integers(1, 4), burst] = rng.choice([0.01, 100])
    scale[quiet_day() :, switch] = rng.choice([0.01, 100])
    scale[quiet_day(), spike] = rng.choice([0.1, 0.5, 1.6, 3, 10])
    misquoted = replace(truth, prices={name: values * scale for name, values in truth.prices.items()})
    return Vendor(misquoted, split).deliver(convention)
