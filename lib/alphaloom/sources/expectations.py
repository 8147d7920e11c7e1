"""The screening's checks as a Great Expectations suite. Importing it takes seconds, so only `validate` does."""

import os

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig

from alphaloom.sources.screening import Check


def run_suite(checks: list[Check]) -> dict[str, bool]:
    """Whether each check holds for enough of the rows."""
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("market").add_dataframe_asset("bars")
    suite = gx.ExpectationSuite(name="bars", expectations=[_expectation(check) for check in checks])
    whole = asset.add_batch_definition_whole_dataframe("all")
    passed = {}
    # A column at a time, which bounds its memory. It is quick only on float64 with no NaN to skip.
    for check, expectation in zip(checks, suite.expectations, strict=True):
        measure = np.where(np.isnan(check.measure), check.low, check.measure.astype(np.float64))
        batch = whole.get_batch({"dataframe": pd.DataFrame({check.name: measure}, copy=False)})
        passed[check.name] = bool(batch.validate(expectation, result_format="BOOLEAN_ONLY").success)
    return passed


def _expectation(check: Check) -> gx.expectations.Expectation:
    return gx.expectations.ExpectColumnValuesToBeBetween(
        column=check.name,
        min_value=check.low,
        max_value=check.high,
        mostly=max(0.0, 1 - (check.allowed + 0.5) / len(check.measure)),
        description=check.problem,
    )
