"""The top of the page: what an account comes to, in plain sentences and a few figures, with its limits beside them."""

from collections.abc import Sequence

import numpy as np

from alphaloom.evaluation.intervals import CONFIDENCE
from alphaloom.pages import Block, Card, Cards, Definitions, Verdict
from alphaloom.pages.tables import counted, shown
from alphaloom.report.account import Account
from alphaloom.report.trading import in_words

_FEW_YEARS = 3
_ABOUT_SURVIVORS = "surviv"

TERMS = Definitions(
    {
        "Train, validation and test": (
            "Three windows of time, in that order. A model is fitted on train, and chosen on validation by its IC: the "
            "correlation of its scores with the returns that followed. The test window only reports."
        ),
        "Excess return": (
            "Each day's return after costs, less the benchmark's, as a yearly mean. It is summed, not compounded, so "
            "that its months and sources add up, and it differs a little from the gap between two compounded returns."
        ),
        "Benchmark and mandate": (
            "The benchmark is built from the same bars as the portfolio, so dividends and survivors count on both "
            "sides. It pays no costs. A mandate is the set of limits on how far the portfolio may stray from it."
        ),
        "Trials": (
            "The fits and mandates that were tried on this test window. The best of many looks good by luck, so each "
            "raises the bar. The confidence is Bailey and López de Prado's deflated ratio, which is a probability."
        ),
    }
)


def conclusion(
    account: Account, choice: str, reason: str, limits: Sequence[str], earlier_trials: int = 0
) -> list[Block]:
    """`choice` is a sentence that names what was traded, and `reason` one that says why."""
    sentences = [
        f"{choice} {_verdict(account)}",
        _returns(account),
        _risk(account),
        _luck(account, earlier_trials),
        f"{reason} {_trading(account)}",
    ]
    return [Verdict(sentences, [*limits, *_own_limits(account)]), Cards(_cards(account))]


def data_limits(is_synthetic: bool, notes: Sequence[str]) -> list[str]:
    """Those of the notes on the data that could flatter a result."""
    if is_synthetic:
        return [
            "This is the synthetic demo market, with planted alphas. No figure here says anything about a real one."
        ]
    survivors = [note for note in notes if is_a_limit(note)]
    return survivors or ["The figures are for the stocks in the data. Any delisted ones that it lacks are left out."]


def is_a_limit(note: str) -> bool:
    """Whether a note on the data stands beside the conclusion, and not among the routine ones at the end."""
    return _ABOUT_SURVIVORS in note


def _verdict(account: Account) -> str:
    excess, margin = account.figure("excess_return"), account.excess_margin
    against = "cash" if account.is_against_cash else "its benchmark"
    result = f"After costs the portfolio {'beat' if excess > 0 else 'trailed'} {against} by {abs(excess):.1%} a year"
    if np.isnan(margin) or np.isnan(account.figure("deflated_information_ratio")):
        return f"{result}, on too little evidence to tell skill from luck."
    if excess < -margin:
        return f"{result}, which is more than bad luck explains."
    if excess > margin and account.figure("deflated_information_ratio") >= CONFIDENCE:
        return f"{result}, which is more than luck explains."
    return f"{result}, which can't be told from luck."


def _returns(account: Account) -> str:
    metrics = account.metrics
    own = f"Compounded from {metrics['first']} to {metrics['last']}, it returned "
    own += f"{shown(metrics['annual_return'], '+.1%')} a year"
    if account.is_against_cash:
        return f"{own}. It is about as short as it is long, so its benchmark is cash, which earns nothing."
    benchmark = metrics["benchmark"]
    text = f"{own}, and the benchmark ({benchmark['description']}) {shown(benchmark['annual_return'], '+.1%')}."
    if "index" in metrics:
        text += (
            f" Your index returned {shown(metrics['index']['annual_return'], '+.1%')}, but it may lack dividends and "
            "hold other stocks."
        )
    return text


def _risk(account: Account) -> str:
    tracking = f"Its tracking error was {shown(account.figure('tracking_error'), '.1%')}"
    if account.has_mandate:
        tracking += f", for a mandate of {account.settings.tracking_error:.1%}"
    return (
        f"{tracking}. At worst its excess return fell {-account.excess_drawdown.min():z.1%} from a peak, and the "
        f"account's own value {shown(-account.figure('max_drawdown'), '.1%')}."
    )


def _luck(account: Account, earlier_trials: int) -> str:
    excess, margin = account.figure("excess_return"), account.excess_margin
    trials = counted(account.metrics["trials"], "trial")
    if account.settings.trials:
        trials += " (backtest.trials)"
    elif earlier_trials:
        trials += f", {earlier_trials:,} of them in earlier experiments"
    return (
        f"A 95% interval for the excess return runs from {shown(excess - margin, '+.1%')} to "
        f"{shown(excess + margin, '+.1%')}. Allowing for {trials}, the confidence that it has skill is "
        f"{shown(account.figure('deflated_information_ratio'), '.1%')}. To be more than luck, the interval must lie "
        f"above 0 and the confidence reach {CONFIDENCE:.0%}."
    )


def _trading(account: Account) -> str:
    settings = account.settings
    return (
        f"The account started with a capital of {in_words(settings.capital)}, rebalanced {schedule(account)} at a "
        f"commission of {settings.cost_bps:g} basis points a side, and ended with "
        f"{counted(len(account.last_holdings), 'stock')}."
    )


def schedule(account: Account) -> str:
    """How often it rebalances."""
    interval = account.settings.interval
    if isinstance(interval, str):
        return interval
    return "daily" if interval == 1 else f"every {interval} trading days"


def _own_limits(account: Account) -> list[str]:
    if round(account.years) >= _FEW_YEARS:
        return account.notes
    return [
        f"The backtest has only {counted(len(account.daily) - 1, 'trading day')}, which is too few to say much.",
        *account.notes,
    ]


def _cards(account: Account) -> list[Card]:
    def card(title: str, name: str, spec: str, detail: str) -> Card:
        return Card(title, shown(account.figure(name), spec), detail)

    margin = shown(account.excess_margin, ".1%")
    drawdown = shown(account.excess_drawdown.min(), ".1%")
    return [
        card("Excess return", "excess_return", "+.1%", f"± {margin}, a year, after costs"),
        card("Tracking error", "tracking_error", ".1%", "the yearly standard deviation of the excess return"),
        card("Information ratio", "information_ratio", ".2f", "excess return over tracking error"),
        Card("Excess drawdown", drawdown, "the deepest fall of the excess return from a peak"),
        card("Confidence of skill", "deflated_information_ratio", ".1%", "that it beats the luckiest of the trials"),
        card("Costs", "annual_cost", ".1%", "of the account, a year"),
    ]
