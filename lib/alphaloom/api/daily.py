"""From a model and real holdings to tomorrow's orders, and how those have done since."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alphaloom.api.arguments import Bars, ModelOrPath, PathText, TableLike, model_of, panel_of, params_of, source_of
from alphaloom.errors import InputError
from alphaloom.methods import Model

if TYPE_CHECKING:
    from alphaloom.live.monitor import Monitor
    from alphaloom.live.planning import Plan

_OF_ORDERS = ("max_age", "calendar", "limit_band")
_NOT_OF_ORDERS = ("capital", "capacity", "period", "trials")


def orders(
    model: ModelOrPath,
    bars: Bars,
    holdings: TableLike | Mapping[str, float],
    cash: float,
    date: Any = None,
    now: bool = False,
    *,
    journal: PathText | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    **settings: Any,
) -> "Plan":
    """Tomorrow's orders for an account, by the strategy, risk model and planner of the backtest.

    The result has the DataFrames `orders` (sales first), `scores` and `exposures` (before and after), and `account`,
    which says whether the `action` was a rebalance, and which holdings were `left_alone` for want of bars.

    model: any model, such as "data/models/live", which brings its validation's `ic` and `half_life`.
    holdings: shares by symbol, or a broker's file or table of `symbol`, `shares` and any `sellable` and `date`.
    date: plan as of this day's close. The default is the newest bar's, which must be current.
    now: rebalance although tomorrow isn't a day for it.
    journal: a folder in which to record the day. With one, unfinished orders are followed up, and `monitor` can judge.
    encoding, decimal: of a file of holdings, as in "gbk" and "comma".
    settings: the `backtest.*` params, such as `tracking_error`, and `live`'s `max_age`, `calendar` and `limit_band`.

        api.orders("data/models/live", bars, {"SH600000": 1200}, cash=5e6, now=True).orders
    """
    from alphaloom.live.holdings import read_holdings
    from alphaloom.live.journal import Journal
    from alphaloom.live.planning import checked_calendar, issue, plan_day
    from alphaloom.live.versions import CARD, Card, Version

    if unread := [key for key in settings if key in _NOT_OF_ORDERS]:
        raise InputError(f"{unread[0]} is a backtest's setting, and has no effect on orders")
    live = {key: settings.pop(key) for key in _OF_ORDERS if key in settings}
    params = params_of(backtest=settings, live=live)
    positions = read_holdings(holdings if isinstance(holdings, Mapping) else source_of(holdings), encoding, decimal)
    fitted, panel = model_of(model), panel_of(bars)
    folder = None if isinstance(model, Model) else Path(model).expanduser()
    card = Version.open(folder).card if folder and (folder / CARD).is_file() else Card.of(fitted)
    calendar = checked_calendar(panel, date, params)
    record = None if journal is None else Journal(Path(journal).expanduser())
    with record.locked() if record else nullcontext():
        plan = plan_day(fitted, card, panel, calendar, positions, cash, params, record, now)
        if record:
            issue(plan, card, panel, record)
    return plan


def monitor(journal: PathText, bars: Bars, max_gap: float = 0.01) -> "Monitor":
    """How the lists and the account in a journal have done since: a `status`, its `checks`, `metrics` and a `page`.

    journal: a project's "data/journal", or the folder that was given to `orders`.
    max_gap: between the account's return and its backtest twin's, past which there is an alarm.

        api.monitor("data/journal", bars).checks["signal"].daily
    """
    from alphaloom.live.journal import Journal
    from alphaloom.live.monitor import run_monitor

    folder = Path(journal).expanduser()
    if not folder.is_dir():
        raise InputError(f"there is no journal in {folder}: `orders` starts one")
    return run_monitor(Journal(folder), panel_of(bars), params_of(live={"max_gap": max_gap}).live)
