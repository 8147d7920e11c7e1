from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.builders import quick_params, small_bars


@pytest.fixture
def project(cli):
    """A project on a small market with small budgets, with its features built."""
    small_bars().to_parquet("bars.parquet")
    YAML().dump(quick_params(data__path="bars.parquet").model_dump(mode="json"), Path("params.yaml"))
    for stage in ("ingest", "validate", "features"):
        cli(stage)
