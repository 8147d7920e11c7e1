"""What goes wrong in training, or between libraries, ends in a clear error or not at all."""

import subprocess
import sys

import pytest
import torch

from alphaloom.compute import sharing
from alphaloom.compute.device import torch_device
from alphaloom.errors import InputError
from alphaloom.methods import fit_method
from tests.builders import quick_params, small_dataset


@pytest.mark.parametrize("rate", [1e30, 1e300])
@pytest.mark.parametrize(
    ("method", "section"),
    [
        ("alphapareto", "discover.ppo"),
        ("alphaqcm", "alphaqcm"),
        ("maple", "maple"),
        ("fingat", "maple"),
        ("mlp", "mlp"),
    ],
)
def test_a_network_that_diverges_blames_its_learning_rate(method, section, rate):
    with pytest.raises(InputError, match="diverged.* lower .*learning_rate"):
        fit_method(method, small_dataset(), quick_params(**{f"{section}.learning_rate": rate}, maple__steps=1))


@pytest.mark.parametrize(("method", "other"), [("lightgbm", "torch"), ("mlp", "lightgbm")])
def test_torch_and_lightgbm_do_not_load_each_other(method, other):
    script = (
        "import sys; from alphaloom.methods import fit_method; from tests.builders import quick_params, small_dataset;"
        f"fit_method('{method}', small_dataset(), quick_params(mlp__steps=1)); assert '{other}' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_on_macos_a_process_with_both_libraries_gives_them_one_thread(monkeypatch):
    monkeypatch.setattr(sharing, "thread_count", lambda: 8)
    monkeypatch.setitem(sys.modules, "lightgbm", sys)
    monkeypatch.setattr(sys, "platform", "linux")
    assert sharing.openmp_threads() == 8
    monkeypatch.setattr(sys, "platform", "darwin")
    assert sharing.openmp_threads() == 1


def test_a_missing_openmp_is_named(tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: @rpath/libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    for name in [name for name in sys.modules if name.endswith("lightgbm")]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(InputError, match="brew install libomp"):
        fit_method("lightgbm", small_dataset(), quick_params())


def test_local_workers_take_the_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    taken = []
    for worker in range(3):
        monkeypatch.setenv(sharing.WORKER_NUMBER, str(worker))
        taken.append(str(torch_device("auto")))
    assert taken == ["cuda:0", "cuda:1", "cuda:0"]
    assert str(torch_device("cuda:1")) == "cuda:1"
