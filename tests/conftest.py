import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from ruamel.yaml import YAML

from alphaloom.compute.threads import limit_threads
from alphaloom.stages.cli import main
from tests.builders import quick_params, small_bars

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]
# Tests run on two workers, and threads that fight over the cores are far slower than one.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["ALPHALOOM_CACHE"] = "off"
os.environ.pop("DVC_STAGE", None)


class Outcome(NamedTuple):
    error: str
    out: str
    log: str


@pytest.fixture(autouse=True)
def _one_thread(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: {0}, raising=False)
    limit_threads(None)


@pytest.fixture
def real_data():
    if "ALPHALOOM_TEST_DATA" not in os.environ:
        pytest.skip("ALPHALOOM_TEST_DATA is not set")
    return Path(os.environ["ALPHALOOM_TEST_DATA"])


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run `alphaloom` in an empty folder. It must succeed unless `fails` is set."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["alphaloom", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        assert bool(exit_.value.code) == fails, exit_.value.code
        return Outcome(str(exit_.value.code or ""), *capsys.readouterr())

    return run


@pytest.fixture
def default_params(tmp_path):
    return Path(shutil.copy(ROOT / "params.yaml", tmp_path))


@pytest.fixture
def project(cli):
    """A project on a small market with small budgets, with its features built."""
    small_bars().to_parquet("bars.parquet")
    YAML().dump(
        quick_params(data__path="bars.parquet").model_dump(mode="json", exclude_unset=True), Path("params.yaml")
    )
    for stage in ("ingest", "validate", "features"):
        cli(stage)
