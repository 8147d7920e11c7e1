from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from alphaloom import api
from alphaloom.methods import Alpha158, Loom, RandomSearch, fit_method
from alphaloom.methods.assessment import assess_fit
from alphaloom.methods.searches.common.search import PoolSearch
from tests.builders import quick_params, scrambled_after, small_bars, small_dataset


@cache
def bars():
    return api.load_bars(small_bars())


def test_by_name_by_object_and_in_the_pipeline_a_fit_is_the_same():
    by_name = api.fit("random", small_bars(), steps=3000, seed=4, grammar="paper")
    by_object = api.fit(RandomSearch(steps=3000, grammar="paper"), bars(), seed=4)
    piped = fit_method("random", small_dataset(), quick_params(seed=4, discover__grammar="paper"))
    assert by_name.model == by_object.model == piped.model
    assert by_name.model.provenance == piped.model.provenance
    assert by_name.metrics["test"] == assess_fit(piped, small_dataset(), ["test"])["test"]


def test_settings_reach_the_method_the_label_and_the_split():
    split = {"test": [pd.Timestamp("2020-06-01"), "2020-09-04"]}
    result = api.fit("maple", bars(), split, horizon=3, steps=2, width=8, maple={"horizon": 7})
    provenance = result.model.provenance
    assert (provenance.label.horizon, provenance.settings["horizon"], provenance.settings["width"]) == (3, 7, 8)
    assert str(result.model.learnt_until) == "2020-05-29"


@pytest.mark.parametrize(
    ("method", "settings", "problem"),
    [
        ("lom", {}, "did you mean loom"),
        ("loom", {"zo": 5}, "loom has no setting zo .did you mean zoo"),
        ("loom", {"zoo": -1}, "bad value for zoo"),
        ("loom", {"discover": {"encoder": "noise"}}, "discover.encoder would have no effect"),
        ("fingat", {"head": "mlp"}, "fingat has no setting head"),
        ("random", {"maple": {"steps": 5}}, "random has no setting maple.steps"),
        ("random", {"encoding": "gbk"}, "loaded already"),
        ("random", {"split": {"tset": ["2020-01-01", "2020-09-01"]}}, "split.tset"),
        (Loom, {}, r"as in Loom\(\)"),
        (3, {}, "not int"),
        (Ridge(), {"libraries": []}, "nothing to learn from"),
    ],
)
def test_what_cannot_be_fitted_is_refused_by_name(method, settings, problem):
    with pytest.raises(api.InputError, match=problem):
        api.fit(method, bars(), **settings)


def test_a_regressor_learns_from_extra_fields_and_is_left_as_it_was():
    frame, ridge = small_bars(), Ridge()
    adjusted = frame["close"] * frame["adj_factor"]
    frame["tip"] = adjusted.groupby(frame["symbol"], observed=True).shift(-21) / adjusted
    result = api.fit(ridge, frame, fields=["tip"], libraries=[])
    assert result.metrics["valid"]["ic"] > 0.8
    assert not hasattr(ridge, "coef_")


def test_a_regressor_repeats_itself_and_sees_no_test_bar():
    forest = make_pipeline(ExtraTreesRegressor(3, max_depth=3, max_features=5))
    split = api.splits(bars())
    one, other = (
        api.fit(forest, frame, split, libraries=["alpha158"]).model
        for frame in (small_bars(), scrambled_after(small_bars(), split["valid"][1]))
    )
    pd.testing.assert_frame_equal(api.score(one, bars()), api.score(other, bars()), check_exact=True)


def test_a_regressor_can_be_refitted_but_is_never_pickled(tmp_path):
    model = api.fit(Ridge(1e4), bars(), libraries=["alpha158"]).model
    assert str(api.refit(model, bars()).learnt_until) == "2020-09-04"
    with pytest.raises(api.InputError, match="only as a pickle"):
        model.save(tmp_path / "model")
    assert list(tmp_path.iterdir()) == []


def test_a_saved_model_is_refitted_on_newer_bars_with_no_search(tmp_path, monkeypatch):
    first = api.fit("loom", bars(), zoo=10, steps=20, check_every=10, libraries=[], discover={"steps": 1000}).model
    first.save(tmp_path / "loom")
    monkeypatch.setattr(PoolSearch, "__init__", None)
    same, newer = (api.refit(tmp_path / "loom", bars(), until=until) for until in (first.learnt_until, None))
    pd.testing.assert_frame_equal(api.signal(same, bars()), api.signal(first, bars()), check_exact=True)
    assert (newer.formulas, newer.provenance.chosen) == (first.formulas, first.provenance.chosen)
    assert str(newer.learnt_until) == "2020-09-04"
    assert newer.slopes != first.slopes


def test_a_refit_on_fewer_days_still_counts_the_days_that_made_its_choices():
    model = api.fit(Alpha158(), bars()).model
    assert api.refit(model, bars(), until="2019-06-28").learnt_until == model.learnt_until
    with pytest.raises(api.InputError, match="too few"):
        api.refit(model, bars(), since="2020-08-20")


def test_the_labels_are_purged_and_are_those_of_the_pipeline():
    labels, dataset = api.labels(bars()), small_dataset()
    assert api.splits(bars()) == dataset.split.windows
    np.testing.assert_array_equal(labels["label"], dataset.labels[~np.isnan(dataset.labels)])
    last = labels.groupby("split")["date"].max()
    assert [last[name] for name in ("train", "valid")] == [
        dataset.panel.dates[dataset.days(name).stop - 22] for name in ("train", "valid")
    ]
