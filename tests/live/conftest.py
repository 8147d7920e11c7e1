import shutil
import sys
from pathlib import Path

import pytest

from alphaloom.stages.cli import main
from tests.live.desk import FRIDAY, a_shares, start_project


@pytest.fixture(scope="session")
def _made_project(tmp_path_factory):
    def run(*arguments):
        patch.setattr(sys, "argv", ["alphaloom", *arguments])
        with pytest.raises(SystemExit) as exit_:
            main()
        assert not exit_.value.code

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("project"))
        start_project(run, a_shares(), FRIDAY)
        return Path.cwd()


@pytest.fixture
def desk(cli, _made_project):
    """A project on `a_shares` up to `FRIDAY`, with its live model."""
    shutil.copytree(_made_project, Path.cwd(), dirs_exist_ok=True)
