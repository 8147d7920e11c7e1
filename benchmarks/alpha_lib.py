"""py-alpha-lib's side of the Alpha101 race and the check of values. Its own translator reads the printed formulas."""

import re
import runpy
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import alpha
import numpy as np
import pandas as pd

from alphaloom.formulas.published import texts
from alphaloom.formulas.published.libraries import UNTRANSLATABLE
from alphaloom.market import Panel
from alphaloom.market.panel import GROUP_LEVELS

CACHE = Path(".cache/alpha_lib")
# Its translator takes Alpha191 only in these spellings, as its own copy of the formulas has them.
_RESPELLINGS = {
    r"(?<![<>=])=(?!=)": "==",
    r"&": "&&",
    r" OR ": "||",
    r"\.([*/])": r"\1",
    r"SEQUENCE\((\d+)\)": r"SEQUENCE,\1",
    r"DELAY\(CLOSE\)": "DELAY(CLOSE,1)",
    "SMEAN": "SMA",
    "COVIANCE": "COV",
    "DELAT": "DELTA",
    "HGIH": "HIGH",
}


def formulas(library: str) -> dict[str, Callable[[alpha.ExecContext], np.ndarray]]:
    """The functions that it generates from the library's text, by our names for them."""
    sources = {}
    for number, text in texts.printed(library).items():
        name = f"{library}_{number:03d}"
        if library == "alpha191":
            text = texts.corrected(text)
            for printed, spelling in _RESPELLINGS.items():
                text = re.sub(printed, spelling, text)
        if name not in UNTRANSLATABLE:
            sources[name] = alpha.to_python(name, text, as_function=True, optimize=True, name_convertor=str.upper)
    CACHE.mkdir(parents=True, exist_ok=True)
    module = CACHE / f"{library}.py"
    module.write_text("\n\n".join(["import numpy as np", *sources.values()]))
    functions = runpy.run_path(str(module))
    return {name: functions[name] for name in sources}


def context(panel: Panel, extra: Mapping[str, np.ndarray], readings: Iterable[str] = ()) -> alpha.ExecContext:
    """The panel in its layout, with windows that wait until they are full. `extra` are more fields, by its names.

    `readings` are the keys of `OUR_READINGS` that it should follow.
    """
    methods = {name: method for reading in readings for name, method in OUR_READINGS[reading].items()}
    kind = type("Context", (alpha.ExecContext,), {"stocks": len(panel.symbols), **methods})
    columns = {name: flat(panel.fields[name]) for name in ("open", "high", "low", "close", "vwap")}
    table = pd.DataFrame(columns | {"vol": flat(panel.fields["volume"])})
    alpha.set_ctx(groups=len(panel.symbols), flags=alpha.FLAG_STRICTLY_CYCLE)
    made = kind(table, len(panel.symbols), len(panel.dates))
    groups = {f"INDCLASS_{level.upper()}": panel.groups[level] for level in GROUP_LEVELS if level in panel.groups}
    for name, values in {**groups, **extra}.items():
        setattr(made, name, flat(values))
    return made


def readings_in(function: Callable) -> list[str]:
    """The keys of `OUR_READINGS` that a generated function could depend on."""
    used = {"__call__", *function.__code__.co_names}
    return [reading for reading, methods in OUR_READINGS.items() if used & methods.keys()]


def flat(grid: np.ndarray) -> np.ndarray:
    return grid.T.astype(float).ravel()


def as_grid(values: np.ndarray, panel: Panel) -> np.ndarray:
    return np.asarray(values, float).reshape(len(panel.symbols), -1).T


def _average_rank_in_window(context: alpha.ExecContext, x: np.ndarray, days: float) -> np.ndarray:
    x = np.asarray(x, float)
    average = (alpha.RANK(x, int(days)) + int(days) + 1 - alpha.RANK(-x, int(days))) / 2
    return np.where(np.isnan(alpha.SUM(x, int(days))), np.nan, average / int(days))


def _correlation_or_zero(context: alpha.ExecContext, x: np.ndarray, y: np.ndarray, days: float) -> np.ndarray:
    x_range, y_range = (alpha.HHV(side, int(days)) - alpha.LLV(side, int(days)) for side in (x, y))
    return np.where(x_range * y_range == 0, 0, alpha.CORR2(x, y, int(days)))


def _extreme(by_cell: Callable, over_days: Callable) -> Callable:
    return lambda context, x, y: over_days(x, y) if isinstance(y, int) and y > 1 else by_cell(x, y)


def _by_stock(context: alpha.ExecContext, x: np.ndarray) -> np.ndarray:
    return np.asarray(x, float).reshape(context.stocks, -1)


def _over_windows(function: Callable[[np.ndarray], np.ndarray]) -> Callable:
    def operator(context: alpha.ExecContext, x: np.ndarray, days: float) -> np.ndarray:
        padded = np.pad(_by_stock(context, x), [(0, 0), (int(days) - 1, 0)], constant_values=np.nan)
        windows = np.lib.stride_tricks.sliding_window_view(padded, int(days), axis=1)
        return (function(windows) + 0 * windows.sum(axis=2)).ravel()

    return operator


def _scale_by_day(context: alpha.ExecContext, x: np.ndarray) -> np.ndarray:
    return (_by_stock(context, x) / np.nansum(np.abs(_by_stock(context, x)), axis=0)).ravel()


def _sma(context: alpha.ExecContext, x: np.ndarray, n: int, m: int | None = None) -> np.ndarray:
    if m is None:
        return alpha.MA(x, n)
    return pd.DataFrame(_by_stock(context, x).T).ewm(alpha=m / n, adjust=False).mean().to_numpy().T.ravel()


def _less_group_mean(context: alpha.ExecContext, x: np.ndarray, groups: np.ndarray) -> np.ndarray:
    days = np.arange(len(x)) % (len(x) // context.stocks)
    return x - pd.Series(x).groupby([days, groups]).transform("mean").to_numpy()


def _slope_on_known_days(context: alpha.ExecContext, y: np.ndarray, x: np.ndarray, days: int) -> np.ndarray:
    response, regressor = (pd.DataFrame(_by_stock(context, side).T) for side in (y, x))
    return flat((response.rolling(days, 2).cov(regressor) / regressor.rolling(days, 2).var()).to_numpy())


def _field(context: alpha.ExecContext, name: str) -> np.ndarray:
    if name == "LD":
        return -context.LD
    return context.AMOUNT if name == "AMOUNT" else alpha.ExecContext.__call__(context, name)


_decayed = _over_windows(lambda x: np.average(x, axis=2, weights=0.9 ** np.arange(x.shape[2])[::-1]))
# Where it reads a word otherwise than we do, and the methods that make it read as we do.
OUR_READINGS: dict[str, dict[str, Callable]] = {
    "ts_rank": dict.fromkeys(["TS_RANK", "TSRANK"], _average_rank_in_window),
    "constant windows": dict.fromkeys(["CORRELATION", "CORR"], _correlation_or_zero),
    "min and max": {"MIN": _extreme(np.minimum, alpha.LLV), "MAX": _extreme(np.maximum, alpha.HHV)},
    "tied extremes": {
        "TS_ARGMAX": _over_windows(lambda x: x.argmax(axis=2) + 1),
        "TS_ARGMIN": _over_windows(lambda x: x.argmin(axis=2) + 1),
        "HIGHDAY": _over_windows(lambda x: x.shape[2] - 1 - x.argmax(axis=2)),
        "LOWDAY": _over_windows(lambda x: x.shape[2] - 1 - x.argmin(axis=2)),
    },
    "scale": {"SCALE": _scale_by_day},
    "indneutralize": {"INDNEUTRALIZE": _less_group_mean},
    "FILTER": {"REGBETA": _slope_on_known_days},
    "SMA": {"SMA": _sma},
    "WMA": {"WMA": _decayed},
    "AMOUNT and LD": {"__call__": _field},
}
