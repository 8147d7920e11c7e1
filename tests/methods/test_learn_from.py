"""Learning from the whole market, and scoring an index."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.methods import fit_method, load_model
from tests.builders import dataset_from, panel_from, quick_params, small_bars, small_dataset

MEMBERS = pd.DataFrame({"symbol": sorted(set(small_bars()["symbol"]))[::2], "start": "2018-01-01", "end": None})


@cache
def fitted(learn_from):
    dataset = dataset_from(small_bars(), MEMBERS, data__learn_from=learn_from)
    return fit_method("alpha158", dataset, quick_params()).model, dataset


def test_members_get_the_scores_of_a_fit_on_the_whole_market(tmp_path):
    model, dataset = fitted("all")
    model.save(tmp_path / "model")
    scores = load_model(tmp_path / "model").score(dataset.panel, dataset.days("test")).frame
    whole = small_dataset()
    expected = fit_method("alpha158", whole, quick_params()).model.score(whole.panel, whole.days("test")).frame
    expected = expected[expected["symbol"].isin(MEMBERS["symbol"])]
    assert scores["symbol"].tolist() == expected["symbol"].tolist()
    np.testing.assert_allclose(scores["score"], expected["score"], atol=1e-6)


def test_by_default_only_the_members_are_learnt_from():
    narrow, wide = (fitted(learn_from)[0] for learn_from in ("members", "all"))
    assert (narrow.provenance.whole_market, wide.provenance.whole_market) == (False, True)
    assert not np.allclose(narrow.combiner.weights, wide.combiner.weights, atol=1e-4)


def test_a_whole_market_model_refuses_bars_that_were_cut_to_the_index():
    with pytest.raises(InputError, match="set data.learn_from to all"):
        fitted("all")[0].score(panel_from(small_bars(), MEMBERS), slice(-1, None))
