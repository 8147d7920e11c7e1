import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from alphaloom.stages.options import Settings

if TYPE_CHECKING:
    from alphaloom.live.planning import Plan

logger = logging.getLogger(__name__)

_SECTORS_SHOWN = 3


def run(
    holdings: Annotated[Path, typer.Option(help="The broker's list: symbol,shares, and any sellable and date.")],
    cash: Annotated[float, typer.Option(help="The account's cash, on the day of that list.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write: symbol, side, shares, prices and costs.")],
    date: Annotated[str | None, typer.Option(help="Plan as of this day's close. Default: the newest bar's.")] = None,
    now: Annotated[bool, typer.Option("--now", help="Rebalance although the schedule doesn't ask for it.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Leave the journal alone, as for a what-if.")] = False,
    encoding: Annotated[str, typer.Option(help="Of the holdings, such as gbk.")] = "utf-8",
    decimal: Annotated[str | None, typer.Option(help="point or comma, where the holdings leave it unclear.")] = None,
    settings: Settings = None,
) -> None:
    """Plan tomorrow's orders from an account's holdings and cash, with the live model. No broker is contacted."""
    from alphaloom.console import messages_apart_from
    from alphaloom.live.holdings import read_holdings
    from alphaloom.live.planning import checked_calendar, issue, plan_day
    from alphaloom.methods import load_model
    from alphaloom.project import daily, layout
    from alphaloom.project.bars import BarsInUse
    from alphaloom.project.table_output import require_format
    from alphaloom.storage.files import require_distinct, write_csv
    from alphaloom.storage.result_kinds import ORDER_FORMAT, ORDERS

    daily.require_project("orders")
    bars = BarsInUse("orders", None, None, settings)
    params = bars.params
    require_distinct(out, holdings, layout.JOURNAL, layout.MODELS, *params.files.values())
    require_format(out, [".csv", ".txt"])
    positions = read_holdings(holdings, encoding, decimal)

    with daily.JOURNAL.locked():
        ORDERS.claim(out)
        live = daily.live_version(params)
        panel = bars.panel()
        calendar = checked_calendar(panel, date, params)
        version = daily.version_for(live, calendar.today, params)
        model = load_model(version.path, params.device)
        plan = plan_day(model, version.card, panel, calendar, positions, cash, params, daily.JOURNAL, now)
        with ORDERS.writing(out) as draft:
            write_csv(draft, plan.orders, number_format=ORDER_FORMAT)
            if not dry_run:
                issue(plan, version.card, panel, daily.JOURNAL)
    with messages_apart_from(out):
        _summarise(plan, out, version.card.name)


def _summarise(plan: "Plan", out: Path, model: str) -> None:
    from alphaloom.console import print_table
    from alphaloom.live.exposures import SECTOR

    account, orders = plan.account, plan.orders
    sales = int((orders["side"] == "sell").sum())
    counts = f"{sales:,} sales and {len(orders) - sales:,} purchases"
    headlines = {
        "rebalance": f"{account.trade_date} is a rebalance: wrote {counts} to {out}.",
        "follow_up": f"{account.trade_date} is no rebalance: wrote {counts}, unfinished from the last, to {out}.",
        "hold": f"{account.trade_date} is no rebalance, so {out} has no orders. To rebalance all the same, add --now.",
    }
    print(headlines[account.action])
    print(f"The model is {model}, and the account is worth {account.value:,.2f}.")
    if len(orders):
        cost = orders["estimated_cost"].sum()
        print(f"Turnover is {plan.turnover:.1%}, for an estimated {cost:,.2f}, leaving {plan.cash_after:,.2f} in cash.")
    table = plan.exposures
    sectors = table[table.index.str.startswith(SECTOR)].abs().max(axis=1)
    shown = table.drop(sectors.sort_values(ascending=False).index[_SECTORS_SHOWN:])
    print_table(["exposure", "before", "after"], [[name.replace("_", " "), *row] for name, *row in shown.itertuples()])
