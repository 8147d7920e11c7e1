import os
import subprocess
import sys

import pytest

KERNELS = """
from alphaloom.compute.compiled import kernel
from desk.parts import step

@kernel
def after(x):
    return step(x)
"""
PARTS = "from alphaloom.compute.compiled import inlined\n\n@inlined\ndef step(x):\n    return x + {}\n"


@pytest.fixture
def package(tmp_path):
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk/kernels.py").write_text(KERNELS)
    (tmp_path / "desk/parts.py").write_text(PARTS.format(1))
    return tmp_path / "desk"


def result_and_cache_hits(package, **variables):
    script = "from desk.kernels import after; print(after(0), len(after.stats.cache_hits))"
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | variables
    return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=package.parent, env=environment).split()


def test_a_cached_kernel_is_compiled_again_when_a_module_that_it_uses_changes(package):
    assert result_and_cache_hits(package) == [b"1", b"0"]
    assert result_and_cache_hits(package) == [b"1", b"1"]
    (package / "parts.py").write_text(PARTS.format(2))
    assert result_and_cache_hits(package) == [b"2", b"0"]


def test_kernels_run_where_no_cache_can_be_written(package):
    blocker = package / "__pycache__"
    blocker.touch()  # no folder can be made there, even by root
    assert result_and_cache_hits(package, HOME=str(blocker), XDG_CACHE_HOME=str(blocker)) == [b"1", b"0"]
