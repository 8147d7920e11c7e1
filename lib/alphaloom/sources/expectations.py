"""The screening's checks as a Great Expectations suite. Importing it takes seconds, so only `validate` does."""

import os

os.environ["GX_ANALYTICS_ENABLED"] = "false"

from collections.abc import Mapping

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig

from alphaloom.sources.checks import Check


def run_suite(checks: Mapping[str, Check], rows: int) -> dict[str, bool]:
    """Whether each check holds for enough of the rows."""
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    suite = gx.ExpectationSuite("bars", expectations=[_expectation(*named, rows) for named in checks.items()])
    passed = {}
    # A column at a time, which bounds its memory. It is quick only on float64 with no NaN to skip.
    for (name, check), expectation in zip(checks.items(), suite.expectations, strict=True):
        asset = context.data_sources.add_or_update_pandas("market").add_dataframe_asset("bars")
        column = pd.DataFrame({name: check.as_column()}, copy=False)
        batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": column})
        passed[name] = bool(batch.validate(expectation, result_format="BOOLEAN_ONLY").success)
    return passed


def _expectation(name: str, check: Check, rows: int) -> gx.expectations.Expectation:
    return gx.expectations.ExpectColumnValuesToBeBetween(
        column=name,
        min_value=check.low,
        max_value=check.high,
        mostly=max(0.0, 1 - (check.allowed + 0.5) / rows),
        description=check.problem,
    )
