import numpy as np
import pytest
from scipy.stats import rankdata

from alphaloom.market.cross_section import rank, squash, write_zscores, zscore

VALUES = np.arange(12, dtype=np.float32).reshape(3, 4)


@pytest.mark.parametrize("seed", range(20))
def test_rank_averages_ties_among_the_flagged(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(6, 40)).round(seed % 3).astype(np.float32)
    among = rng.random(values.shape) < np.array([[0], [0.03], [0.1], [0.5], [0.9], [1]])
    values[rng.random(values.shape) < 0.1] = np.nan
    ranks = rankdata(np.where(among, values, np.nan), axis=1, nan_policy="omit")
    np.testing.assert_allclose(rank(values, among), ranks / np.isfinite(ranks).sum(axis=1, keepdims=True), rtol=1e-6)


@pytest.mark.parametrize("function", [rank, zscore, squash])
@pytest.mark.parametrize("shape", [(1, 4), (3, 1), (4, 3), (4,), (5, 5)])
def test_a_mask_of_another_shape_is_refused(function, shape):
    with pytest.raises(ValueError, match="one shape"):
        function(VALUES, np.ones(shape, bool))


def test_an_output_of_another_shape_is_refused():
    among, short = np.ones(VALUES.shape, bool), np.empty((2, 4), np.float32)
    with pytest.raises(ValueError, match="one shape"):
        rank(VALUES, among, short)
    with pytest.raises(ValueError, match="one shape"):
        write_zscores(VALUES, among, np.ones(3), short)
