"""What can be traded on each day, at what price and cost. Arrays are days x stocks."""

import numpy as np

from alphaloom.market import Panel, a_shares
from alphaloom.market.delisting import delisted, recovery
from alphaloom.market.limits import DOWN, UP, at_limit
from alphaloom.market.symbols import is_bare_code, kind_of, market_of, under_chinese_rules
from alphaloom.params import BacktestParams
from alphaloom.types import Floats

_LOT = {"us": 1, "jp": 100, "none": 0}  # 0: any fraction of a share
_CHINESE_MIN_FEE = 5.0
_DAYS_PER_YEAR = {"cn": 242, "jp": 245}
_NO_CAP = 1e30


class Exchange:
    """`notes` name each rule that the data could support only in part."""

    def __init__(self, panel: Panel, days: slice, params: BacktestParams) -> None:
        self.market, self.dates, self.symbols = market_of(panel.symbols, panel.rules), panel.dates[days], panel.symbols
        self.days_per_year = self._days_per_year(panel)
        self.traded, self.universe = panel.traded[days], panel.universe[days]
        last_traded = panel.last_traded[days].clip(0)
        # Both are carried over the days without trading.
        self.price = _as_written(np.take_along_axis(panel.quotes["close"], last_traded, axis=0))
        self.factor = np.take_along_axis(panel.fields["close"], last_traded, axis=0) / self.price
        self.share_cap = panel.quotes["volume"][days] * np.float64(params.max_volume_share or _NO_CAP)
        self.delisted = delisted(panel, days, params.delist_after)
        self.universe = self.universe & ~self.delisted
        self.recovery = recovery(panel, days)
        self.limit_up = at_limit(panel, days, UP)
        self.limit_down = at_limit(panel, days, DOWN)

        chinese = under_chinese_rules(self.symbols, panel.rules)
        self.commission, self.slippage = params.cost_bps / 1e4, params.slippage_bps / 1e4
        self.min_fee = np.where(chinese, _CHINESE_MIN_FEE, 0.0)
        if params.min_fee is not None:
            self.min_fee[:] = params.min_fee
        self.daily_borrow = params.borrow_bps / 1e4 / _DAYS_PER_YEAR.get(self.market, 252)
        self.duty = a_shares.stamp_duty(self.dates)
        is_stock = np.array([kind_of(symbol, chinese=True) == "stock" for symbol in self.symbols])
        self.pays_duty = chinese & is_stock & params.stamp_duty
        self.least, self.step = np.where(chinese, a_shares.lots(self.symbols), _LOT.get(self.market, 0))
        self.notes = self._notes(panel, chinese.any())

    def whole_lots(self, stocks: np.ndarray, shares: Floats) -> Floats:
        """The most of each positive quantity that can be traded."""
        step = self.step[stocks]
        rounded = np.where(step > 0, np.floor(shares / step.clip(1) + 1e-9) * step, shares)
        return np.where(rounded >= self.least[stocks], rounded, 0.0)

    def _notes(self, panel: Panel, any_chinese: bool) -> list[str]:
        notes = []
        if any_chinese and not panel.raw_prices:
            notes.append("There are no raw prices, so price limits are judged from adjusted returns.")
        if any_chinese and not {"is_st", "limit_up"} & panel.quotes.keys():
            notes.append("There is no is_st or limit_up column, so ST stocks get their board's usual limit.")
        if self.market != "none" and not panel.raw_prices:
            notes.append("There are no raw prices, so lots and fees are reckoned on adjusted ones.")
        if panel.rules == "auto" and not panel.synthetic:
            if any(map(is_bare_code, self.symbols)):
                notes.append(
                    "Six digits alone name no market, so such stocks get no lots, price limits or taxes. "
                    "If they are A-shares, set data.market: cn."
                )
            elif not any_chinese:
                notes.append("No lots, price limits or taxes apply. Set data.market to cn, us or jp for them.")
        return notes

    def _days_per_year(self, panel: Panel) -> int:
        """The market's usual number, unless the calendar is plainly not its daily one."""
        usual, years = _DAYS_PER_YEAR.get(self.market, 252), np.ptp(panel.dates).astype(int) / 365.25
        seen = (len(panel.dates) - 1) / years if years > 0.5 else usual
        return usual if abs(seen / usual - 1) < 0.1 else max(1, round(seen))


def _as_written(prices: Floats) -> Floats:
    """10.01, not float32's 10.0100002."""
    scale = 10.0 ** (6 - np.floor(np.log10(prices, dtype=np.float64)))
    return np.round(prices * scale) / scale
