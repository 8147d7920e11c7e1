"""Effects from the asset-pricing literature that Alpha158 lacks: liquidity, lottery, overnight and slow momentum."""

from alphaloom.formulas.measures import INTRADAY, OVERNIGHT, RANGE, RETURN, VALUE
from alphaloom.formulas.parser import parse
from alphaloom.formulas.tree import Formula

WINDOWS = (5, 10, 20, 60, 120)

_MOMENTUM_SPANS = ((20, 60), (20, 120), (20, 240), (40, 60), (60, 120), (100, 120), (120, 240), (220, 240))


def _rolling(d: int) -> dict[str, str]:
    return {
        "TRADED_VALUE": f"Log(Mean({VALUE},{d}))",
        "TRADED_VALUE_STD": f"Log(Std({VALUE},{d}))",
        "TRADED_VALUE_CV": f"Std({VALUE},{d}) / Mean({VALUE},{d})",
        "ILLIQUIDITY": f"Log(Mean(Abs({RETURN}) / {VALUE},{d}))",
        "OVERNIGHT": f"Mean({OVERNIGHT},{d})",
        "INTRADAY": f"Mean({INTRADAY},{d})",
        "GAP_SIZE": f"Mean(Abs({OVERNIGHT}),{d})",
        "VOLATILITY": f"Std({RETURN},{d})",
        "BEST_DAY": f"Max({RETURN},{d})",
        "WORST_DAY": f"Min({RETURN},{d})",
        "SKEW": f"Skew({RETURN},{d})",
        "RANGE": f"Mean({RANGE},{d})",
        "RANGE_STD": f"Std({RANGE},{d})",
        "CLOSE_OVER_VWAP": f"Mean($close / $vwap - 1,{d})",
        "UPPER_SHADOW": f"Mean($high / Greater($open,$close) - 1,{d})",
        "LOWER_SHADOW": f"Mean(Less($open,$close) / $low - 1,{d})",
        "RELATIVE_STRENGTH": f"Mean(Rank({RETURN}),{d})",
        "RELATIVE_VOLATILITY": f"Std(Rank({RETURN}),{d})",
        "RETURN_WITH_VOLUME": f"Corr({RETURN},$volume,{d})",
        "RETURN_AFTER_VOLUME": f"Corr({RETURN},Ref($volume,1),{d})",
        "GAP_AFTER_VOLUME": f"Corr({OVERNIGHT},Ref($volume,1),{d})",
        "GAP_FOLLOW_THROUGH": f"Corr({OVERNIGHT},{INTRADAY},{d})",
        "RANGE_WITH_PRICE": f"Corr({RANGE},$close,{d})",
        "RANGE_WITH_VOLUME": f"Corr({RANGE},$volume,{d})",
        "OWN_MOVEMENT": f"Corr(Rank({RETURN}),{RETURN},{d})",
        "AUTOCORRELATION": f"Corr({RETURN},Ref({RETURN},1),{d})",
        "WEIGHTED_RETURN": f"Sum({RETURN} * $volume,{d}) / Sum($volume,{d})",
        "COST_BASIS": f"Sum({VALUE},{d}) / Sum($volume,{d}) / $close",
    }


def _slow() -> dict[str, str]:
    texts = {f"MOMENTUM{near}_{far}": f"Ref($close,{near}) / Ref($close,{far})" for near, far in _MOMENTUM_SPANS}
    for short in (5, 20):
        recent = f"Mean($volume,{short})"
        texts |= {f"SURGE{short}_{d}": f"Log({recent} / Mean($volume,{d}))" for d in (60, 120)}
        texts |= {f"SURGE{short}_SINCE{d}": f"Log({recent} / Ref(Mean($volume,20),{d}))" for d in (120, 220)}
    for d in (120, 240):
        texts |= {f"BELOW_HIGH{d}": f"$close / Max($high,{d})", f"ABOVE_LOW{d}": f"$close / Min($low,{d})"}
    return texts


def classics() -> dict[str, Formula]:
    """The library's formulas by name."""
    texts = {f"{name}{d}": text for d in WINDOWS for name, text in _rolling(d).items()} | _slow()
    return {name: parse(text) for name, text in texts.items()}
