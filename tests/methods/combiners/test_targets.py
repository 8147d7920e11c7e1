import numpy as np
import pandas as pd
import pytest

from alphaloom.evaluation.styles import without_styles
from alphaloom.market import forward_returns
from alphaloom.methods.combiners.common.targets import targets
from alphaloom.params import LabelParams
from alphaloom.params.methods import BestPractice
from tests.builders import dataset_from, scrambled_after, small_bars, small_dataset


def standardised(frame):
    return frame.sub(frame.mean(axis=1), axis=0).div(frame.std(axis=1, ddof=0), axis=0)


def test_horizons_are_the_mean_of_ranked_labels_each_half_as_long():
    dataset = small_dataset()
    days = dataset.labelled_days("train")
    known = ~np.isnan(dataset.labels[days])
    total = 0
    for horizon in (20, 10, 5):
        returns = forward_returns(dataset.panel, LabelParams(horizon=horizon, lag=1), dataset.days("train"))
        total += standardised(pd.DataFrame(returns[: len(known)]).rank(axis=1).where(known)).fillna(0)
    expected = standardised(total.where(known))
    np.testing.assert_allclose(targets(dataset, "train", BestPractice(horizons=3)), expected, atol=1e-3)


@pytest.mark.parametrize("share", [0.5, 1])
def test_neutral_takes_out_that_share_of_what_the_styles_explain(share):
    dataset = small_dataset()
    plain = targets(dataset, "train", BestPractice())
    explained = plain - without_styles(plain, dataset.panel, dataset.labelled_days("train"))
    expected = standardised(pd.DataFrame(plain - share * explained))
    assert np.nanstd(explained) > 0.1
    np.testing.assert_allclose(targets(dataset, "train", BestPractice(neutral=share)), expected, atol=1e-3)


def test_no_target_reads_a_bar_past_its_window():
    dataset, settings = small_dataset(), BestPractice(horizons=3, neutral=0.8)
    other = dataset_from(scrambled_after(small_bars(), dataset.split.windows["train"][1]))
    np.testing.assert_allclose(targets(other, "train", settings), targets(dataset, "train", settings), atol=1e-3)
