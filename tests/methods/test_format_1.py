"""What the first release stored still opens, and scores as it did."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.errors import AlphaloomWarning
from alphaloom.evaluation import Signal
from alphaloom.params import load_params

FOLDER = Path(__file__).parents[1] / "fixtures/format_1"
MODELS = {path.stem: path for path in sorted((FOLDER / "models").iterdir())}


@cache
def bars():
    return api.load_bars(FOLDER / "bars.parquet")


def assert_scores_as_it_did(name, scores):
    expected = pd.read_csv(FOLDER / "scores.csv").tail(len(scores))
    assert scores["symbol"].tolist() == expected["symbol"].tolist()
    np.testing.assert_allclose(scores["score"], expected[name], atol=1e-4 * expected[name].std())


@pytest.mark.parametrize("name", MODELS)
def test_a_model_scores_as_it_did(name):
    scores = api.load_model(MODELS[name]).score(bars(), slice(-3, None)).frame
    assert len(scores) == 36
    assert_scores_as_it_did(name, scores)


@pytest.mark.parametrize("name", ["alpha158", "lightgbm", "mlp"])
def test_a_model_of_alpha158_scores_a_file_that_starts_after_its_fit(name):
    model, recent = api.load_model(MODELS[name]), pd.read_parquet(FOLDER / "bars.parquet").query("date > '2019-04-12'")
    panel = api.load_bars(recent[recent["date"].rank(method="dense", ascending=False) <= 61])
    model.anchors.levels.clear()  # its fit ended within these days, so it is made to forget them
    assert_scores_as_it_did(name, model.score(panel, slice(-1, None)).frame)


def test_a_signal_opens_and_is_backtested_on_its_test_window():
    assert_scores_as_it_did("pool", Signal.load(FOLDER / "signal.parquet").frame.tail(36))
    dates = api.backtest(FOLDER / "signal.parquet", bars(), top_k=3).daily["date"]
    assert dates.iloc[[0, -1]].astype(str).tolist() == ["2019-04-22", "2019-07-12"]


def test_its_params_file_loads():
    assert load_params(FOLDER / "params.yaml").loom.zoo == 400


def test_its_training_days_are_marked_where_its_anchors_tell_them():
    assert str(api.load_model(MODELS["loom"]).learnt_until) == "2019-04-19"
    with pytest.warns(AlphaloomWarning, match="aren't marked"):
        assert "in_sample" not in api.signal(MODELS["pool"], bars())


@pytest.mark.parametrize("name", ["pool_with_anchors", "loom", "alphaforge", "fingat", "one_alpha"])
def test_a_model_that_is_saved_again_scores_as_it_did(name, tmp_path):
    api.load_model(MODELS[name]).save(tmp_path / "again")
    assert_scores_as_it_did(name, api.load_model(tmp_path / "again").score(bars(), slice(-3, None)).frame)


def test_a_model_cannot_be_refitted():
    with pytest.raises(api.InputError, match="doesn't record how it was fitted"):
        api.refit(MODELS["loom"], bars())
