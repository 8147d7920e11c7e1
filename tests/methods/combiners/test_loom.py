from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.methods import fit_method
from alphaloom.methods.combiners.common.matrix import Moments
from alphaloom.methods.combiners.loom.zoo import select
from alphaloom.params.methods import LoomParams
from alphaloom.sources.demo import PLANTED_ALPHAS
from tests.builders import quick_params, small_dataset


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


def test_a_zoo_with_nothing_to_hold_is_refused():
    with pytest.raises(InputError, match="no formula to combine: raise loom.zoo"):
        fit_method("loom", small_dataset(), quick_params(loom__zoo=0, loom__libraries=[]))


def test_the_default_search_loads_no_encoder():
    model = fit_method("loom", small_dataset(), quick_params(discover__encoder="no/such-model", loom__steps=1)).model
    assert (model.lookback, model.anchors) == (240, None)
