"""The 158 features of Qlib's Alpha158, by their usual names."""

from alphaloom.formulas.parser import parse
from alphaloom.formulas.tree import Formula

WINDOWS = (5, 10, 20, 30, 60)

_TOP, _BOTTOM, _RANGE = "Greater($open,$close)", "Less($open,$close)", "($high - $low + 1e-12)"
_CANDLE_PARTS = {
    "KMID": "$close - $open",
    "KUP": f"$high - {_TOP}",
    "KLOW": f"{_BOTTOM} - $low",
    "KSFT": "2 * $close - $high - $low",
}
_WEIGHTED_MOVE = "Abs($close / Ref($close,1) - 1) * $volume"


def _daily() -> dict[str, str]:
    texts = {"KLEN": "($high - $low) / $open"}
    for name, part in _CANDLE_PARTS.items():
        texts |= {name: f"({part}) / $open", f"{name}2": f"({part}) / {_RANGE}"}
    return texts | {f"{name.upper()}0": f"${name} / $close" for name in ("open", "high", "low", "vwap")}


def _rolling(d: int) -> dict[str, str]:
    over_close = {
        "ROC": f"Ref($close,{d})",
        "MA": f"Mean($close,{d})",
        "STD": f"Std($close,{d})",
        "BETA": f"Slope($close,{d})",
        "RESI": f"Resi($close,{d})",
        "MAX": f"Max($high,{d})",
        "MIN": f"Min($low,{d})",
        "QTLU": f"Quantile($close,{d},0.8)",
        "QTLD": f"Quantile($close,{d},0.2)",
    }
    rises, falls = (f"Mean($close {sign} Ref($close,1),{d})" for sign in "><")
    return {
        **{name: f"{text} / $close" for name, text in over_close.items()},
        "RSQR": f"Rsquare($close,{d})",
        "RANK": f"TsRank($close,{d})",
        "RSV": f"($close - {over_close['MIN']}) / ({over_close['MAX']} - {over_close['MIN']} + 1e-12)",
        "IMAX": f"IdxMax($high,{d}) / {d}",
        "IMIN": f"IdxMin($low,{d}) / {d}",
        "IMXD": f"(IdxMax($high,{d}) - IdxMin($low,{d})) / {d}",
        "CORR": f"Corr($close,Log($volume + 1),{d})",
        "CORD": f"Corr($close / Ref($close,1),Log($volume / Ref($volume,1) + 1),{d})",
        "CNTP": rises,
        "CNTN": falls,
        "CNTD": f"{rises} - {falls}",
        **_shares_of_movement("SUM", "$close", d),
        "VMA": f"Mean($volume,{d}) / ($volume + 1e-12)",
        "VSTD": f"Std($volume,{d}) / ($volume + 1e-12)",
        "WVMA": f"Std({_WEIGHTED_MOVE},{d}) / (Mean({_WEIGHTED_MOVE},{d}) + 1e-12)",
        **_shares_of_movement("VSUM", "$volume", d),
    }


def _shares_of_movement(name: str, field: str, d: int) -> dict[str, str]:
    change = f"Delta({field},1)"
    up, down, total = (
        f"Sum(Greater({change},0),{d})",
        f"Sum(Greater(-{change},0),{d})",
        f"(Sum(Abs({change}),{d}) + 1e-12)",
    )
    return {f"{name}P": f"{up} / {total}", f"{name}N": f"{down} / {total}", f"{name}D": f"({up} - {down}) / {total}"}


def alpha158() -> dict[str, Formula]:
    """The library's formulas by name."""
    texts = _daily() | {f"{name}{d}": text for d in WINDOWS for name, text in _rolling(d).items()}
    return {name: parse(text) for name, text in texts.items()}
