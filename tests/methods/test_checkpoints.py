import pytest

from alphaloom.methods import Checkpoints


@pytest.mark.parametrize("keep", [0, 10, -10])
def test_a_damaged_checkpoint_is_reported_and_not_resumed(tmp_path, caplog, keep):
    path = tmp_path / "checkpoint"
    Checkpoints(path).save(0.5, 0.1, lambda: {"step": 3})
    assert Checkpoints(path).restore() == {"step": 3}
    path.write_bytes(path.read_bytes()[:keep])
    assert Checkpoints(path).restore() is None
    assert "is damaged" in caplog.text
