import pytest

from alphaloom.methods import identity
from alphaloom.methods.harness import Harness
from alphaloom.methods.identity import fit_key
from tests.builders import dataset_from, quick_params, small_bars, small_dataset


def key(dataset=None, **overrides):
    return fit_key("alphapareto", quick_params(**overrides), (dataset or small_dataset()).content_hash())


def test_a_changed_param_input_or_code_has_another_checkpoint(monkeypatch):
    bars = small_bars()
    bars.loc[5, "volume"] += 100
    keys = [key(), key(seed=1), key(discover__l1=0.004), key(threads=3), key(dataset_from(bars))]
    keys.append(key(dataset_from(small_bars(), label__lag=0)))
    monkeypatch.setattr(identity, "code_hash", lambda: "other code")
    assert len({*keys, key()}) == 7


def test_another_stages_params_leave_it_alone():
    assert key() == key(maple__steps=7, backtest__top_k=3, workers=5)


@pytest.mark.parametrize("keep", [0, 10, -10])
def test_a_damaged_checkpoint_is_reported_and_not_resumed(tmp_path, capsys, keep):
    path = tmp_path / "checkpoint"
    Harness(path).passed(0.5, 0.1, lambda: {"step": 3})
    assert Harness(path).restore() == {"step": 3}
    path.write_bytes(path.read_bytes()[:keep])
    assert Harness(path).restore() is None
    assert "is damaged" in capsys.readouterr().err
