import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom.formulas import parse
from alphaloom.methods import fit_method, load_model
from alphaloom.methods.loom.zoo import select
from alphaloom.methods.table.table import Moments, Table
from alphaloom.params.methods import LoomParams
from alphaloom.runtime.errors import InputError
from alphaloom.sources.demo import PLANTED_ALPHAS
from tests.builders import dataset_from, quick_params, small_bars, small_dataset


@pytest.mark.parametrize("seed", range(5))
def test_the_zoo_takes_what_a_slow_forward_selection_takes(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(500, 12)) + rng.normal(size=(500, 1))
    values[:, 1], values[:, 7], values[:, 8] = -values[:, 0], values[:, 6] + 0.01 * values[:, 7], 0
    gram, target = values.T @ values / 500, rng.normal(0, 0.1, 12) @ values.T @ values / 500

    def explained(picks):
        return target[picks] @ np.linalg.solve(gram[np.ix_(picks, picks)] + 0.2 * np.eye(len(picks)), target[picks])

    expected = [0, 2]  # the second founder is a copy
    for _ in range(6):
        taken = {*expected, 8, *([6, 7] if {6, 7} & {*expected} else [])}
        expected.append(max(set(range(3, 12)) - taken, key=lambda pick: explained([*expected, pick])))
    assert select(Moments(gram, target), 3, LoomParams(zoo=6)) == expected


def test_a_table_is_the_same_in_blocks_of_any_size(monkeypatch):
    formulas = [parse(text) for text in (*PLANTED_ALPHAS, "Mean(Rank($close / $open),5d)")]
    whole = Table.of(formulas, "ranked", small_dataset(), "train")
    monkeypatch.setattr("alphaloom.methods.table.blocks._BLOCK_BYTES", 20_000)
    parts = Table.of(formulas, "ranked", small_dataset(), "train")
    np.testing.assert_allclose(parts.values, whole.values, atol=1e-4)
    np.testing.assert_allclose(parts.rows.moments(formulas).gram, whole.moments.gram, atol=1e-4)


def test_the_users_planted_formulas_are_found_to_drive_it():
    decoys = ["$open / $close", "Std($close / $open,20d)", "$high / $low"]
    params = quick_params(discover__start=[*decoys, *PLANTED_ALPHAS], loom__libraries=[], loom__zoo=0)
    model = fit_method("loom", small_dataset(), params).model
    assert {str(model.formulas[driver]) for driver in model.drivers(3)} == set(PLANTED_ALPHAS)
    assert sum(model.shares) == pytest.approx(1, abs=1e-4)


def test_the_policy_can_fill_the_zoo():
    fit = fit_method("loom", small_dataset(), quick_params(loom__search="alphapareto", loom__libraries=[]))
    assert 30 < fit.figures["search"]["zoo_size"] <= 40 < fit.figures["search"]["formulas"]


def test_the_stage_is_reported_and_served(cli, project):
    for stage in ("loom", "predict", "backtest", "report"):
        cli(stage)
    drivers, page = pd.read_csv("metrics/tables/drivers_loom.csv"), Path("metrics/report.html").read_text()
    assert drivers["share"].is_monotonic_decreasing
    assert all(formula in page for formula in drivers["formula"])
    trust = pd.read_csv("metrics/tables/trust.csv").iloc[0]
    assert trust["drop"] == pytest.approx(trust["train_ic"] - trust["test_ic"], abs=1e-5)
    assert 0 < trust["style-neutral_ic"] < trust["test_ic"]

    cli("score", "data/models/loom", "--data", "bars.parquet", "--out", "today.csv")
    signal, today = pd.read_parquet("data/signals/loom.parquet"), pd.read_csv("today.csv").set_index("symbol")
    expected = signal[signal["date"] == signal["date"].max()].set_index("symbol")["score"]
    np.testing.assert_allclose(today["score"], expected[today.index], atol=1e-4)


@pytest.mark.parametrize("method", ["alpha158", "lightgbm", "mlp"])
def test_a_peer_keeps_its_best_trial_and_refuses_a_damaged_folder(method, tmp_path):
    fit = fit_method(method, small_dataset(), quick_params(**{f"{method}__refit": False}))
    best = fit.curve.loc[fit.curve["valid_ic"].idxmax()]
    assert fit.curve["valid_ic"].nunique() > 1
    assert fit.figures["chosen"] == best[list(fit.figures["chosen"])].to_dict()

    fit.model.save(tmp_path / method)
    config = json.loads((tmp_path / method / "config.json").read_text())
    (tmp_path / method / "config.json").write_text(json.dumps(config | {"exprs": config["exprs"][1:]}))
    with pytest.raises(InputError, match="is damaged"):
        load_model(tmp_path)
    del config["anchors"]
    (tmp_path / method / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="lacks 'anchors'"):
        load_model(tmp_path)
    if method == "lightgbm":
        fit.model.save(tmp_path / method)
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


def test_a_zoo_with_nothing_to_hold_is_refused():
    with pytest.raises(InputError, match="no formula to combine: raise loom.zoo"):
        fit_method("loom", small_dataset(), quick_params(loom__zoo=0, loom__libraries=[]))


def test_the_default_search_loads_no_encoder():
    model = fit_method("loom", small_dataset(), quick_params(discover__encoder="no/such-model", loom__steps=1)).model
    assert (model.lookback, model.anchors) == (240, None)
