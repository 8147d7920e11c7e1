"""Measures: scale-free readings of one day's bar, such as its gap or its relative volume, that a search takes whole."""

from alphaloom.formulas.needs import extra_inputs, lacking
from alphaloom.formulas.parser import parse
from alphaloom.formulas.tree import Formula
from alphaloom.market.panel import Panel

RETURN = "($close / Ref($close,1) - 1)"
OVERNIGHT = "($open / Ref($close,1) - 1)"
INTRADAY = "($close / $open - 1)"
RANGE = "($high / $low - 1)"
VALUE = "($close * $volume)"
_RELATIVE_VOLUME = "($volume / Mean($volume,20))"

MEASURES = {
    "return": RETURN,
    "overnight": OVERNIGHT,
    "intraday": INTRADAY,
    "range": RANGE,
    "upper shadow": "$high / Greater($open,$close) - 1",
    "lower shadow": "Less($open,$close) / $low - 1",
    "high over last close": "$high / Ref($close,1) - 1",
    "low over last close": "$low / Ref($close,1) - 1",
    "close under high": "$close / $high - 1",
    "close over low": "$close / $low - 1",
    "close over vwap": "$close / $vwap - 1",
    "vwap over open": "$vwap / $open - 1",
    "short trend": "$close / Mean($close,10) - 1",
    "long trend": "$close / Mean($close,60) - 1",
    "volume change": "Log($volume / Ref($volume,1))",
    "relative volume": _RELATIVE_VOLUME,
    "volume surge": "Log($volume / Mean($volume,60))",
    "traded value": VALUE,
    # Not ranks: rounding breaks the ties among ratios of prices, and differently in each file.
    "standard return": f"ZScore({RETURN})",
    "standard overnight": f"ZScore({OVERNIGHT})",
    "standard range": f"ZScore({RANGE})",
    "standard relative volume": f"ZScore(Log({_RELATIVE_VOLUME}))",
    "standard traded value": f"ZScore(Log({VALUE}))",
    "market's return": f"CsMean({RETURN})",
    "sector's return": f"GroupMean({RETURN},sector)",
    "return over sector": f"GroupDemean({RETURN},sector)",
    "overnight over sector": f"GroupDemean({OVERNIGHT},sector)",
}


def measures_of(panel: Panel, max_lookback: int) -> list[Formula]:
    """The measures that the panel can serve within that look-back, and its extra fields in comparable terms."""
    measures = [*map(parse, MEASURES.values()), *extra_inputs(panel)]
    return [measure for measure in measures if measure.lookback <= max_lookback and not lacking(measure, panel)]
