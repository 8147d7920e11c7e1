"""Great Expectations on the clean bars: what the product promises of them, and the user's own suite.

Importing it takes seconds, so only `validate` does, or a command that is given a suite.
"""

import os

os.environ["GX_ANALYTICS_ENABLED"] = "false"

from pathlib import Path
from typing import Any

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from alphaloom.errors import InputError, first_line
from alphaloom.sources.cleaning.screening import PRICE_SLACK
from alphaloom.sources.columns import FIELD_PREFIX, PRICES
from alphaloom.sources.rows import day_numbers, example, range_excess, starts_stock, stock_codes, stock_edges
from alphaloom.storage.files import read_json, reading

_WHAT = "a Great Expectations suite, saved as JSON"


def check_promises(bars: pd.DataFrame) -> None:
    """Hold every bar to what the later stages rely on.

    Each promise is a bound, so a stock keeps it if its worst value does. Only a failure needs the bars one by one.
    """
    expect = gx.expectations
    positive = (*PRICES, "volume", "factor")
    firsts = stock_edges(bars)[:-1]
    days = day_numbers(bars)
    days_since_last_bar = np.diff(days, prepend=days[0])
    days_since_last_bar[firsts] = 1
    least = {name: bars[name].to_numpy() for name in positive} | {"days_since_last_bar": days_since_last_bar}
    outside_range = np.maximum(*(range_excess(bars, bars[name].to_numpy()) for name in ("open", "close")))
    expectations = [
        *(expect.ExpectColumnValuesToNotBeNull(column=name) for name in positive),
        *(expect.ExpectColumnMinToBeBetween(column=name, min_value=0, strict_min=True) for name in positive),
        expect.ExpectColumnValuesToBeBetween(column="days_since_last_bar", min_value=1),
        expect.ExpectColumnMaxToBeBetween(column="outside_range", max_value=2 * PRICE_SLACK),
    ]
    suite = gx.ExpectationSuite("bars", expectations=expectations)
    worst = {name: np.minimum.reduceat(values, firsts) for name, values in least.items()}  # NaN is worst of all
    worst["outside_range"] = np.maximum.reduceat(outside_range, firsts)
    if _failures(pd.DataFrame(worst), suite):
        _validate(bars, pd.DataFrame(least | {"outside_range": outside_range}, copy=False), suite, "the clean bars")


def check_own_suite(bars: pd.DataFrame, path: Path) -> list[str]:
    """Run the user's suite. A failed expectation stops the run, or gives a note if its severity is lower."""
    content = read_json(path, _WHAT)
    with reading(path, _WHAT):
        if any(isinstance(item["kwargs"].get("row_condition"), str) for item in content["expectations"]):
            raise InputError(f"{path}: a row_condition in text would be run as code; build it from gx's Column instead")
        # One at a time, since a suite would drop those that it can't read.
        expectations = [ExpectationConfiguration(**item).to_domain_obj() for item in content["expectations"]]
    suite = gx.ExpectationSuite(path.stem, expectations=expectations)
    adjusted = bars["close"].to_numpy() * bars["factor"].to_numpy()
    table = bars.rename(columns=lambda name: name.removeprefix(FIELD_PREFIX)).astype({"symbol": str})
    table["adj_close"] = adjusted
    table["return"] = np.where(starts_stock(stock_codes(bars)), np.nan, adjusted / np.roll(adjusted, 1) - 1)
    return _validate(bars, table, suite, str(path))


def _failures(table: pd.DataFrame, suite: Any) -> list[Any]:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("market").add_dataframe_asset("bars")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": table})
    return [result for result in batch.validate(suite).results if not result.success]


def _validate(bars: pd.DataFrame, table: pd.DataFrame, suite: Any, name: str) -> list[str]:
    notes = []
    for result in _failures(table, suite):
        failure = f"{name}: {_describe(result, bars, table)}"
        if result.expectation_config.severity == "critical":
            raise InputError(failure)
        notes.append(f"{failure}.")
    return notes


def _describe(result: Any, bars: pd.DataFrame, table: pd.DataFrame) -> str:
    settings, found = result.expectation_config.kwargs, result.result
    columns = [settings[key] for key in ("column", "column_A", "column_B") if key in settings]
    failure = " of ".join([result.expectation_config.type, *columns[:1]])
    if missing := [column for column in columns if column not in table]:
        return f"{failure} fails, since there is no column {missing[0]}; the columns are {', '.join(table)}"
    if rows := found.get("partial_unexpected_index_list"):
        examples = ", ".join(example(bars, row) for row in rows[:3])
        return f"{failure} fails in {found['unexpected_count']:,} of {len(table):,} rows ({examples})"
    if "observed_value" in found:
        return f"{failure} fails: it is {str(found['observed_value'])[:200]}"
    causes = [info["exception_message"] for info in result.exception_info.values() if isinstance(info, dict)]
    return f"{failure} fails{f': {first_line(ValueError(causes[0]))}' if causes else ''}"
