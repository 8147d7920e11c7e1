"""Whole projects, run in this process, for tests that share one."""

import sys
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import pytest
from ruamel.yaml import YAML

from alphaloom.project import layout
from alphaloom.stages.cli import main
from tests.builders import quick_params, small_bars


def run(folder, *arguments, fails=False):
    with chdir(folder), patch.object(sys, "argv", ["alphaloom", *arguments]), pytest.raises(SystemExit) as exit_:
        main()
    assert bool(exit_.value.code) == fails, exit_.value.code


def reported(folder, bars=None, **overrides):
    """The folder, with every stage up to `report` run on a small market."""
    (small_bars() if bars is None else bars).to_parquet(folder / "bars.parquet")
    params = quick_params(**{"data__path": "bars.parquet", "threads": 1, "tune__trials": 1} | overrides)
    YAML().dump(params.model_dump(mode="json"), Path(folder, "params.yaml"))
    fits = dict.fromkeys(layout.ModelFiles(method).stage for method in params.models)
    for stage in ("ingest", "validate", "features", *fits, "tune", "predict", "backtest", "report"):
        run(folder, stage)
    return folder
