"""The meanings of a tear sheet's terms."""

from alphaloom.analysis.basis import Basis


def all_terms(basis: Basis) -> dict[str, str]:
    return of_skill(basis) | of_trading(basis) | _of_choice(basis)


def of_skill(basis: Basis) -> dict[str, str]:
    """The terms of a signal's ICs."""
    neutral = (
        "Four well-known bets: size (traded value), volatility, momentum and reversal. A neutral figure is that of "
        f"what is left of the scores after each day's regression on {basis.removed}."
    )
    if not basis.sectors:
        neutral += " The data has no sectors, so bets on sectors are still in it."
    return {
        "IC and rank IC": (
            f"Each day's correlation between the scores and the stocks' returns over {basis.horizon} trading days, "
            f"from close t+{basis.lag} for a score dated t; then the mean over days. The rank IC compares only their "
            "order, so outliers don't sway it. 0 is no skill, and a negative one means that low scores did better. "
            "A missing score counts as average."
        ),
        "Styles, and neutral": neutral,
        "±": "Half the width of a 95% interval. It allows for neighbouring days sharing most of their returns.",
    }


def of_trading(basis: Basis) -> dict[str, str]:
    """The terms of its long-short portfolio."""
    return {
        "Quantile": f"One of {basis.quantiles} equal groups of a day's stocks, by score. Equal scores share a group.",
        "Long-short return": (
            "Each day, a part of the capital buys the highest quantile and sells the lowest, in equal weights, for "
            f"{basis.horizon} days. It is a return on the capital of one side. Costs are {basis.trading_cost_bps:.0f} "
            f"basis points of the value traded, any stamp duty included, and {basis.borrow_bps / 1e4:.1%} a year to "
            "borrow. It takes every stock to be borrowable, and ignores lots and market impact: a backtest is stricter."
        ),
        "Turnover and coverage": (
            f"The share of the two outer quantiles' stocks that weren't in them {basis.horizon} days before, and the "
            "share of each day's traded stocks that have a value."
        ),
    }


def _of_choice(basis: Basis) -> dict[str, str]:
    terms = {
        "Corrected p": (
            "The chance of a rank IC this far from 0 with no skill, raised by Holm's method for the number of factors "
            f"that were tried, here {basis.tried:,}. Ideas that were tried and dropped count too: give their number "
            'as "tried".'
        )
    }
    if basis.references:
        terms["Nearest, and added rank IC"] = (
            f"The nearest has the largest rank correlation with the factor, among {', '.join(basis.against)}. For the "
            "added rank IC, those are combined by a ridge regression, with the factor and without it. Both are fitted "
            "on earlier days only, and judged on later ones. Both figures use a sample of the days."
        )
    return terms
