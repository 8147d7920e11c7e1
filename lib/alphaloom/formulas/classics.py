"""Effects from the asset-pricing literature that Alpha158 lacks: liquidity, lottery, overnight and slow momentum."""

from alphaloom.formulas.parser import parse
from alphaloom.formulas.tree import Formula

WINDOWS = (5, 10, 20, 60, 120)

_RETURN, _OVERNIGHT, _INTRADAY = "($close / Ref($close,1) - 1)", "($open / Ref($close,1) - 1)", "($close / $open - 1)"
_VALUE, _RANGE = "($close * $volume)", "($high / $low - 1)"
_MOMENTUM_SPANS = ((20, 60), (20, 120), (20, 240), (40, 60), (60, 120), (100, 120), (120, 240), (220, 240))


def _rolling(d: int) -> dict[str, str]:
    return {
        "TRADED_VALUE": f"Log(Mean({_VALUE},{d}))",
        "TRADED_VALUE_STD": f"Log(Std({_VALUE},{d}))",
        "TRADED_VALUE_CV": f"Std({_VALUE},{d}) / Mean({_VALUE},{d})",
        "ILLIQUIDITY": f"Log(Mean(Abs({_RETURN}) / {_VALUE},{d}))",
        "OVERNIGHT": f"Mean({_OVERNIGHT},{d})",
        "INTRADAY": f"Mean({_INTRADAY},{d})",
        "GAP_SIZE": f"Mean(Abs({_OVERNIGHT}),{d})",
        "VOLATILITY": f"Std({_RETURN},{d})",
        "BEST_DAY": f"Max({_RETURN},{d})",
        "WORST_DAY": f"Min({_RETURN},{d})",
        "SKEW": f"Skew({_RETURN},{d})",
        "RANGE": f"Mean({_RANGE},{d})",
        "RANGE_STD": f"Std({_RANGE},{d})",
        "CLOSE_OVER_VWAP": f"Mean($close / $vwap - 1,{d})",
        "UPPER_SHADOW": f"Mean($high / Greater($open,$close) - 1,{d})",
        "LOWER_SHADOW": f"Mean(Less($open,$close) / $low - 1,{d})",
        "RELATIVE_STRENGTH": f"Mean(Rank({_RETURN}),{d})",
        "RELATIVE_VOLATILITY": f"Std(Rank({_RETURN}),{d})",
        "RETURN_WITH_VOLUME": f"Corr({_RETURN},$volume,{d})",
        "RETURN_AFTER_VOLUME": f"Corr({_RETURN},Ref($volume,1),{d})",
        "GAP_AFTER_VOLUME": f"Corr({_OVERNIGHT},Ref($volume,1),{d})",
        "GAP_FOLLOW_THROUGH": f"Corr({_OVERNIGHT},{_INTRADAY},{d})",
        "RANGE_WITH_PRICE": f"Corr({_RANGE},$close,{d})",
        "RANGE_WITH_VOLUME": f"Corr({_RANGE},$volume,{d})",
        "OWN_MOVEMENT": f"Corr(Rank({_RETURN}),{_RETURN},{d})",
        "AUTOCORRELATION": f"Corr({_RETURN},Ref({_RETURN},1),{d})",
        "WEIGHTED_RETURN": f"Sum({_RETURN} * $volume,{d}) / Sum($volume,{d})",
        "COST_BASIS": f"Sum({_VALUE},{d}) / Sum($volume,{d}) / $close",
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
