"""What must hold for every method."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from alphaloom.methods import METHODS, Fit, fit_method, load_model
from alphaloom.methods.assessment import assess
from alphaloom.methods.harness import Harness
from alphaloom.sources.demo import demo_bars
from alphaloom.studies.audit import audit
from tests.builders import dataset_from, panel_from, quick_params, scrambled_after, small_bars, small_dataset
from tests.methods.scripted_server import researcher

pytestmark = pytest.mark.parametrize("method", METHODS)


def params():
    return quick_params(agent__url=researcher().url, agent__model="scripted")


def scores(model, panel=None):
    return model.score(panel or small_dataset().panel, slice(None)).frame


def held_out_ic(model, dataset):
    return assess(model, dataset, ["test"])["test"]["ic"]


@cache
def fitted(method):
    return fit_method(method, small_dataset(), params()).model


def test_it_learns_the_planted_signal(method):
    assert held_out_ic(fitted(method), small_dataset()) > 0.08


def test_it_finds_nothing_in_noise(method):
    noise = dataset_from(small_bars(edge=0), label__horizon=1, split__test=["2019-07-01", "2020-12-31"])
    assert abs(held_out_ic(fit_method(method, noise, params()).model, noise)) < 0.02  # 3 standard errors


def test_one_seed_gives_one_model_whatever_follows_validation(method):  # L1
    windows = small_dataset().split.windows
    split = {f"split__{name}": window for name, window in windows.items()}
    scrambled = dataset_from(scrambled_after(small_bars(), windows["valid"][1]), **split)
    pd.testing.assert_frame_equal(
        scores(fit_method(method, scrambled, params()).model), scores(fitted(method)), check_exact=True
    )


def test_it_passes_the_audit(method, monkeypatch):
    def fit_once(name, dataset, *rest):
        return Fit(fitted(name), None) if dataset is small_dataset() else fit_method(name, dataset, *rest)

    monkeypatch.setattr("alphaloom.studies.audit.fit_method", fit_once)
    assert [finding.passed for finding in audit(method, small_dataset(), params())] == [True] * 3


def test_a_saved_model_scores_the_same(method, tmp_path):
    fitted(method).save(tmp_path / fitted(method).file_name)
    pd.testing.assert_frame_equal(scores(load_model(tmp_path)), scores(fitted(method)), check_exact=True)


def test_todays_scores_are_those_that_a_later_run_gives(method):  # W1
    bars, later = small_bars(), scores(fitted(method))
    today = (
        fitted(method).score(panel_from(bars[bars["date"].between("2019-06-01", "2020-07-01")]), slice(-1, None)).frame
    )
    later = later[later["date"] == "2020-07-01"]
    assert today["symbol"].tolist() == later["symbol"].tolist()
    tolerance = 5e-3 if method == "loom" else 1e-3  # among hundreds of formulas, rounding reorders some tie in a Rank
    np.testing.assert_allclose(today["score"], later["score"], atol=tolerance * later["score"].std())


def today(model, panel):
    return model.score(panel, slice(-1, None)).frame.set_index("symbol")["score"]


def with_gaps(panel, stock, days):
    fields = {name: values.copy() for name, values in panel.fields.items()}
    for values in fields.values():
        values[days, stock] = np.nan
    return replace(panel, fields=fields)


def test_a_stock_with_too_little_history_gets_no_score_and_changes_no_other(method, monkeypatch):
    model, panel = fitted(method), small_dataset().panel
    stock = int(np.flatnonzero(panel.universe[-1])[0])
    listed_lately = with_gaps(panel, stock, slice(None, -max(1, model.lookback // 4)))
    scores = today(model, listed_lately)
    assert set(today(model, panel).index) - set(scores.index) == {panel.symbols[stock]}
    monkeypatch.setattr("alphaloom.methods.history.has_history", lambda traded, days, bars: traded[days])
    np.testing.assert_array_equal(today(model, listed_lately)[scores.index], scores)


def test_a_missing_row_costs_a_stock_little(method):
    model, panel = fitted(method), small_dataset().panel
    stocks = np.flatnonzero(panel.traded[-150:].all(axis=0))[::4]
    clean, gapped = today(model, panel), today(model, with_gaps(panel, stocks, -8))
    assert gapped.index.tolist() == clean.index.tolist()
    symbols = [panel.symbols[stock] for stock in stocks]
    assert clean[symbols].corr(gapped[symbols]) > 0.9


def test_a_rolling_file_scores_as_the_whole_file_does(method):
    if method == "alphaforge":
        pytest.skip("it keeps learning, so it needs every bar since its fit")
    bars, model = demo_bars(stocks=40, days=1000, seed=3), fitted(method)
    recent = bars[bars["date"].rank(method="dense", ascending=False) <= 300]
    whole, rolling = today(model, panel_from(bars)), today(model, panel_from(recent))
    assert rolling.index.tolist() == whole.index.tolist()
    changes = np.sort((rolling - whole).abs() / whole.std())
    assert changes[-2] < 1e-3
    assert changes[-1] < 1e-2  # rounding may break one stock's tie in a rank


def test_a_fit_that_was_stopped_goes_on_to_the_same_model(method, tmp_path, capsys):
    if method in ("alpha158", "lightgbm"):
        pytest.skip("too quick to keep checkpoints")

    def stop_after_the_first_checkpoint(done, best):
        if (tmp_path / "checkpoint").exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        harness = Harness(tmp_path / "checkpoint", on_progress=stop_after_the_first_checkpoint)
        fit_method(method, small_dataset(), params(), harness)
    resumed = fit_method(method, small_dataset(), params(), Harness(tmp_path / "checkpoint")).model
    assert "Resuming" in capsys.readouterr().err
    pd.testing.assert_frame_equal(scores(resumed), scores(fitted(method)), check_exact=True)
