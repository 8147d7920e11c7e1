import numpy as np

from alphaloom.methods.networks.common.batches import WindowBatches, per_unit_of_risk
from alphaloom.params import MapleParams
from tests.builders import panel_of, small_dataset


def test_scaled_labels_by_hand():
    swings = np.array([0.01, 0.03, 0.0, np.nan])  # the mean of those that are known is 0.04 / 3
    moves = 1 + np.outer((-1) ** np.arange(30), swings)
    moves[25:, :2] *= 2  # later days, which mustn't count
    panel = panel_of(close=moves.cumprod(axis=0))
    returns = np.array([[0.13, 0.19, 0.11, -0.03]], np.float32)
    expected = np.array([0.03 / 0.75, 0.09 / 2.25, 0.01 / 0.25, -0.13])
    np.testing.assert_allclose(per_unit_of_risk(returns, panel, slice(24, 25))[0], expected, rtol=1e-3)


def test_only_training_labels_are_scaled():
    for split, is_scaled in {"train": True, "valid": False}.items():
        plain, scaled = (WindowBatches(small_dataset(), split, MapleParams(scale_labels=on)) for on in (False, True))
        day = plain.days[0]
        np.testing.assert_array_equal(np.isnan(plain.labels(day)), np.isnan(scaled.labels(day)))
        assert np.array_equal(plain.labels(day), scaled.labels(day), equal_nan=True) != is_scaled
