"""What models make of price levels and extra fields."""

from dataclasses import replace

import numpy as np
import pytest

from alphaloom.errors import InputError
from alphaloom.methods import load_model
from alphaloom.methods.fitting import fit_method, refit_model
from tests.builders import dataset_from, panel_from, quick_params, small_bars

LEVELS = {"discover__grammar": "paper", "discover__start": ["Rank($close)"], "discover__steps": 300}


def adjusted(bars):
    prices = {name: bars[name] * bars["adj_factor"] for name in ("open", "high", "low", "close")}
    return bars.assign(**prices, volume=bars["volume"] / bars["adj_factor"]).drop(columns=["adj_factor", "amount"])


def last_scores(model, panel):
    days = slice(len(panel.dates) - 1, len(panel.dates))
    return model.score(panel, days).grid(panel, days)[panel.universe[days]]


def recent(bars):
    return bars[bars["date"] >= np.unique(bars["date"])[300]].reset_index(drop=True)


def saved_again(model, folder):
    model.save(folder / model.file_name)
    return load_model(folder / model.file_name)


def test_a_model_of_quoted_levels_needs_no_anchors_and_refuses_adjusted_prices(tmp_path):
    model = saved_again(fit_method("random", dataset_from(small_bars()), quick_params(**LEVELS)).model, tmp_path)
    assert model.anchors is None
    expected = last_scores(model, panel_from(small_bars()))
    for panel in (panel_from(recent(small_bars())), panel_from(small_bars(), levels="rebased")):
        np.testing.assert_allclose(last_scores(model, panel), expected, atol=1e-3)
    with pytest.raises(InputError, match="needs"):
        last_scores(model, panel_from(adjusted(small_bars())))


def test_the_papers_grammar_keeps_rebased_levels_on_adjusted_prices(tmp_path):
    bars = adjusted(small_bars())
    dataset = dataset_from(bars.copy())
    model = saved_again(fit_method("random", dataset, quick_params(**LEVELS)).model, tmp_path)
    assert model.anchors and model.provenance.rebased
    expected = last_scores(model, dataset.panel)
    np.testing.assert_allclose(last_scores(model, panel_from(recent(bars))), expected, atol=1e-3)
    assert refit_model(model, dataset.through_validation()).anchors


def with_telling_earnings(folder):
    """A dataset whose earnings yield, announced every five days, foretells the returns."""
    bars = small_bars(edge=0)
    price = bars["close"] * bars["adj_factor"]
    ahead = price.groupby(bars["symbol"], observed=True).shift(-25) / price - 1
    figures = bars.assign(announced=bars["date"], eps=ahead * bars["close"])[["symbol", "announced", "eps"]]
    figures[bars["date"].dt.day_of_week == 0].to_parquet(folder / "eps.parquet")
    return dataset_from(bars, data__fundamentals=str(folder / "eps.parquet"), data__fields={"eps": "price"})


@pytest.mark.parametrize("method", ["random", "alpha158", "loom", "maple", "fingat"])
def test_a_method_learns_from_a_fundamental_and_its_model_needs_the_same_unit(method, tmp_path):
    dataset = with_telling_earnings(tmp_path)
    model = saved_again(fit_method(method, dataset, quick_params()).model, tmp_path)
    days = dataset.labelled_days("test")
    scores, labels = model.score(dataset.panel, days).grid(dataset.panel, days), dataset.labels[days]
    known = np.isfinite(scores + labels)
    assert np.corrcoef(scores[known], labels[known])[0, 1] > 0.3
    assert model.provenance.units == {"eps": "price"}
    with pytest.raises(InputError, match=r"learnt from \$eps in the unit price, and here its unit is ratio"):
        last_scores(model, replace(dataset.panel, units={"eps": "ratio"}))
    with pytest.raises(InputError, match=r"needs \$eps"):
        last_scores(model, panel_from(small_bars(edge=0)))
