"""The page, and its portfolio section, which the pipeline and a study share."""

from collections.abc import Sequence

from alphaloom.market import Panel
from alphaloom.pages import Block, Heading, Page, Section, render
from alphaloom.report import returns, risk, trading
from alphaloom.report.account import Account


def render_report(title: str, about: str, sections: Sequence[Section]) -> Page:
    """The first section is the conclusion, which needs no heading."""
    return render("report/page.html.jinja", title=title, about=about, sections=sections)


def portfolio(account: Account, panel: Panel) -> list[Block | None]:
    """All that is shown of one account."""
    return [
        *returns.through_time(account),
        Heading("Where the excess return came from"),
        *returns.attribution(account),
        Heading("Risk and exposures"),
        *risk.against_the_mandate(account, panel),
        Heading("Costs and capacity"),
        *trading.costs(account),
        *trading.capacity(account),
        Heading("The latest holdings and trades"),
        *trading.positions(account, panel),
    ]
