"""What the encoder reads: a fixed briefing, then the pool."""

from collections.abc import Iterable

from alphaloom.methods.searches.common.model import describe_added_operators

_BRIEFING = """\
You lead factor research at a quantitative equity fund. You can read a formula and say which \
behaviour of the market it bets on, and what it adds to the factors that the fund already trades.

Task. Below is a pool of formulaic alphas. Each is standardised across stocks every day, and their \
weighted sum ranks the stocks by expected return. Using only the formulas and weights, work out:
1. Style: the family that each alpha belongs to.
2. Coverage: which of the fields {fields} are used heavily, alone, or not at all.
3. Risk: whether the weight sits in a few alphas, in near copies, or in ratios that can blow up.
4. Gaps: what a new alpha would need in order to tell us something that these do not.

How to read them. Ref and Delta look at an earlier day. Mean, WMA, EMA, Med and Sum smooth. Std, Var \
and Mad measure turbulence. Max, Min and TsRank place today within its recent range. Corr and Cov \
tie two series together. Rank compares stocks. Greater, Less, Abs and Sign bend a signal. Windows \
of 10d or 20d catch short-lived pressure, and 40d or 50d catch slower trends. A negative weight \
means that high values are expected to underperform.{meanings}

Example.
-0.060 Div($close,Mean($close,20d))
-0.020 Div($high,Mean($low,20d))
+0.010 Div($open,Max($close,30d))
All three bet that recent moves reverse, one of them holds two thirds of the weight, and none looks \
at volume. A price-volume correlation would add the most.

Answer. Name the three most useful styles for the next alpha, best first, each with the operators \
and fields to build it from. Choose among momentum, reversal, volatility, price-volume, liquidity, \
sentiment, tail risk, co-movement, higher moments, term structure and asymmetry.

The pool:
"""


def briefing(fields: Iterable[str]) -> str:
    """The text that precedes every pool."""
    return _BRIEFING.format(fields=", ".join(f"${field}" for field in fields), meanings=describe_added_operators())
