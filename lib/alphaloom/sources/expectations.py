"""The screening's checks as a Great Expectations suite. Importing it takes seconds, so only `validate` does."""

import os

os.environ["GX_ANALYTICS_ENABLED"] = "false"

from collections.abc import Mapping

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig

from alphaloom.sources.checks import Check


def run_suite(checks: Mapping[str, Check], rows: int) -> dict[str, bool]:
    """Whether each check holds for enough of the rows. Its most extreme values decide that, so only they are sent."""
    count = 1 + max(check.allowed for check in checks.values() if check.allowed < rows)
    table = pd.DataFrame({name: check.extremes(count) for name, check in checks.items()}, copy=False)
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("market").add_dataframe_asset("bars")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": table})
    suite = gx.ExpectationSuite("bars", expectations=[_expectation(*named, len(table)) for named in checks.items()])
    results = batch.validate(suite, result_format="BOOLEAN_ONLY").results
    return {result.expectation_config.kwargs["column"]: bool(result.success) for result in results}


def _expectation(name: str, check: Check, rows: int) -> gx.expectations.Expectation:
    return gx.expectations.ExpectColumnValuesToBeBetween(
        column=name,
        min_value=check.low,
        max_value=check.high,
        mostly=max(0.0, 1 - (check.allowed + 0.5) / rows),
        description=check.problem,
    )
