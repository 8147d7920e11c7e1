import json

import pytest

from alphaloom.errors import InputError
from alphaloom.methods import fit_method, load_model
from tests.builders import dataset_from, quick_params, small_bars, small_dataset


@pytest.mark.parametrize("method", ["alpha158", "lightgbm", "mlp"])
def test_a_peer_keeps_its_best_trial_and_refuses_a_damaged_folder(method, tmp_path):
    fit = fit_method(method, small_dataset(), quick_params(**{f"{method}__refit": False}))
    best = fit.curve.loc[fit.curve["valid_ic"].idxmax()]
    assert fit.curve["valid_ic"].nunique() > 1
    assert fit.figures["chosen"] == best[list(fit.figures["chosen"])].to_dict()

    fit.model.save(tmp_path / method)
    config = json.loads((tmp_path / method / "config.json").read_text())
    del config["checksum"]  # as in format 1
    (tmp_path / method / "config.json").write_text(json.dumps(config | {"exprs": config["exprs"][1:]}))
    with pytest.raises(InputError, match="is damaged"):
        load_model(tmp_path)
    del config["anchors"]
    (tmp_path / method / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="lacks 'anchors'"):
        load_model(tmp_path)
    if method == "lightgbm":
        (tmp_path / method / "config.json").write_text(json.dumps(config | {"anchors": None}))
        (tmp_path / method / "trees.txt").write_text((tmp_path / method / "trees.txt").read_text()[:9000])
        with pytest.raises(InputError, match="not as it was saved"):
            load_model(tmp_path)


@pytest.mark.parametrize("method", ["loom", "alpha158", "lightgbm", "mlp"])
def test_the_users_fields_are_learnt_from(method):
    bars = small_bars()
    adjusted = bars["close"] * bars["adj_factor"]
    bars["tip"] = adjusted.groupby(bars["symbol"], observed=True).shift(-21) / adjusted
    model = fit_method(method, dataset_from(bars, data__fields=["tip"]), quick_params(loom__zoo=0)).model
    assert str(model.formulas[model.drivers(1)[0]]) == "$tip"


def test_bars_too_few_for_one_score_are_refused():
    dataset = dataset_from(small_bars().query("date < '2018-03-01'"), label__horizon=2)
    with pytest.raises(InputError, match="alpha158 needs 61 trading days"):
        fit_method("alpha158", dataset, quick_params())
