"""What can be traded on each day, at what price and cost. Arrays are days x stocks."""

import numpy as np

from alphaloom.market import Panel, a_shares
from alphaloom.market.symbols import market_of
from alphaloom.params import BacktestParams
from alphaloom.runtime.compiled import Flags, Floats

_LOT = {"us": 1, "jp": 100, "none": 0}  # 0: any fraction of a share
_MIN_FEE = {"cn": 5.0}
_DAYS_PER_YEAR = {"cn": 242, "jp": 245}
# Rounding to cents can leave a limit move this far short of the limit.
_RETURN_SLACK = 0.003
_FLOAT32_ROUNDING = 1e-6
_NO_CAP = 1e30


class Exchange:
    """`notes` name each rule that the data could support only in part."""

    def __init__(self, panel: Panel, days: slice, market: str, params: BacktestParams) -> None:
        self.market, self.dates, self.symbols = market_of(panel.symbols, market), panel.dates[days], panel.symbols
        self.notes: list[str] = []
        self.days_per_year = self._days_per_year(panel)
        self.traded, self.universe = panel.traded[days], panel.universe[days]
        last_traded = panel.last_traded[days].clip(0)
        # Both are carried over the days without trading.
        self.price = _as_written(np.take_along_axis(panel.quotes["close"], last_traded, axis=0))
        self.factor = np.take_along_axis(panel.fields["close"], last_traded, axis=0) / self.price
        self.share_cap = panel.quotes["volume"][days] * np.float64(params.max_volume_share or _NO_CAP)
        self.delisted = _delisted(panel, days, params.delist_after)

        self.commission, self.slippage = params.cost_bps / 1e4, params.slippage_bps / 1e4
        self.min_fee = _MIN_FEE.get(self.market, 0.0) if params.min_fee is None else params.min_fee
        self.daily_borrow = params.borrow_bps / 1e4 / self.days_per_year
        self.duty = a_shares.stamp_duty(self.dates) * (self.market == "cn" and params.stamp_duty)
        self.limit_up, self.limit_down = np.zeros((2, *self.traded.shape), bool)
        if self.market == "cn":
            self.least, self.step = a_shares.lots(self.symbols)
            self._apply_a_share_limits(panel, days)
        else:
            self.least = self.step = np.full(len(self.symbols), float(_LOT[self.market]))
        self._apply_given_limits(panel, days)
        if self.market != "none" and not panel.raw_prices:
            self.notes.append("There are no raw prices, so lots and fees are reckoned on adjusted ones.")
        if market == "auto" and self.market == "none" and not panel.synthetic:
            self.notes.append("No lots, price limits or taxes apply. Set data.market to cn, us or jp for them.")

    def whole_lots(self, stocks: np.ndarray, shares: Floats) -> Floats:
        """The most of each positive quantity that can be traded."""
        if self.market == "none":
            return shares
        step = self.step[stocks]
        rounded = np.floor(shares / step + 1e-9) * step
        return np.where(rounded >= self.least[stocks], rounded, 0.0)

    def _apply_a_share_limits(self, panel: Panel, days: slice) -> None:
        rows = np.arange(days.start, days.stop)
        before = np.where(rows[:, None] > 0, panel.last_traded[rows - 1], -1)
        previous = np.where(before >= 0, np.take_along_axis(panel.fields["close"], before.clip(0), axis=0), np.nan)
        reference = previous / self.factor  # on an ex-date, the ex-rights price
        is_st = panel.quotes["is_st"][days] > 0 if "is_st" in panel.quotes else np.zeros_like(self.traded)
        percent = a_shares.limit_percent(self.symbols, self.dates, is_st)
        cents = np.round(self.price * 100)

        if panel.raw_prices and np.mean(np.abs(self.price * 100 - cents)[self.traded] < 1e-3) > 0.99:
            quoted = np.round(np.take_along_axis(panel.quotes["close"], before.clip(0), axis=0) * 100.0)
            reference_cents = np.round(reference * 100)
            slack = reference_cents != quoted  # a factor gives the ex-rights price only to a cent
            above = cents - a_shares.limit_cents(reference_cents, percent) + slack
            below = a_shares.limit_cents(reference_cents, -percent) - cents + slack
            near = 1.0
        else:
            move = self.price / reference - 1
            above, below = (sign * move - percent / 100 + _RETURN_SLACK for sign in (1, -1))
            near = 2 * _RETURN_SLACK
            self.notes.append("There are no raw prices in cents, so price limits are judged from adjusted returns.")

        # A first bar may be only where the file starts, so a close right at the limit still counts.
        first = panel.traded.argmax(axis=0)
        is_new = (first > 0) & a_shares.starts_without_limit(self.symbols, panel.dates[first])
        free = is_new & (rows[:, None] < first + a_shares.FREE_DAYS)
        self.limit_up, self.limit_down = (
            self.traded & (beyond >= 0) & ~(free & (beyond >= near)) for beyond in (above, below)
        )
        if not {"is_st", "limit_up"} & panel.quotes.keys():
            self.notes.append("There is no is_st or limit_up column, so ST stocks get their board's usual limit.")

    def _apply_given_limits(self, panel: Panel, days: slice) -> None:
        """Limit prices that come with the data overrule the table."""
        for name, locked, sign in (("limit_up", self.limit_up, 1), ("limit_down", self.limit_down, -1)):
            if name in panel.quotes:
                limit = panel.quotes[name][days]
                reached = (limit > 0) & (sign * (self.price - limit) >= -_FLOAT32_ROUNDING * self.price)
                if np.isin(limit[~np.isnan(limit)], (0, 1)).all():  # J-Quants gives flags
                    reached = limit == 1
                np.copyto(locked, reached, where=~np.isnan(limit))

    def _days_per_year(self, panel: Panel) -> int:
        """The market's usual number, unless the calendar is plainly not its daily one."""
        usual, years = _DAYS_PER_YEAR.get(self.market, 252), np.ptp(panel.dates).astype(int) / 365.25
        seen = (len(panel.dates) - 1) / years if years > 0.5 else usual
        return usual if abs(seen / usual - 1) < 0.1 else max(1, round(seen))


def _as_written(prices: Floats) -> Floats:
    """10.01, not float32's 10.0100002."""
    scale = 10.0 ** (6 - np.floor(np.log10(prices, dtype=np.float64)))
    return np.round(prices * scale) / scale


def _delisted(panel: Panel, days: slice, wait: int) -> Flags:
    """From `wait` days after a stock's last row. A suspended stock has rows, or gets them again."""
    last_row = len(panel.dates) - 1 - (~np.isnan(panel.quotes["volume"][::-1])).argmax(axis=0)
    return np.arange(days.start, days.stop)[:, None] >= last_row + wait
