import numpy as np

from alphaloom.formulas import parse
from alphaloom.methods.combiners.common.matrix import FeatureMatrix
from alphaloom.sources.demo import PLANTED_ALPHAS
from tests.builders import small_dataset


def test_a_matrix_is_the_same_in_blocks_of_any_size(monkeypatch):
    formulas = [parse(text) for text in (*PLANTED_ALPHAS, "Mean(Rank($close / $open),5d)")]
    whole = FeatureMatrix.of(formulas, "ranked", small_dataset(), "train")
    monkeypatch.setattr("alphaloom.methods.combiners.common.blocks._BLOCK_BYTES", 20_000)
    parts = FeatureMatrix.of(formulas, "ranked", small_dataset(), "train")
    np.testing.assert_allclose(parts.values, whole.values, atol=1e-4)
    np.testing.assert_allclose(parts.rows.moments(formulas).gram, whole.moments.gram, atol=1e-4)
