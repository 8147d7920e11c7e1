import html
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.formulas import evaluate, parse
from alphaloom.formulas.engine import Slab
from alphaloom.formulas.printing import infix
from alphaloom.market.cross_section import squash
from alphaloom.methods import fit_method
from alphaloom.methods.combiners.common.blocks import scores_by_day
from alphaloom.methods.combiners.common.matrix import FeatureMatrix, Moments, SampledRows
from alphaloom.methods.combiners.loom.batches import MixedDays
from alphaloom.methods.combiners.loom.method import Loom
from alphaloom.methods.combiners.loom.tape import DAYS, Tape, TapedColumns
from alphaloom.methods.combiners.loom.zoo import build_zoo, select
from alphaloom.params.methods import LoomParams
from alphaloom.sources.demo import PLANTED_ALPHAS
from tests.builders import dataset_from, panel_from, quick_params, small_bars, small_dataset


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
    assert select(Moments(gram, target), 3, LoomParams(zoo=6, ridge=0.2)) == expected


def test_the_users_planted_formulas_are_found_to_drive_it():
    decoys = ["$open / $close", "Std($close / $open,20d)", "$high / $low"]
    params = quick_params(discover__start=[*decoys, *PLANTED_ALPHAS], loom__libraries=[], loom__zoo=0)
    model = fit_method("loom", small_dataset(), params).model
    assert {str(model.formulas[driver]) for driver in model.drivers(3)} == set(PLANTED_ALPHAS)
    assert sum(model.shares) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("search", ["random", "alphapareto"])
def test_a_pools_search_can_fill_the_zoo(search):
    fit = fit_method("loom", small_dataset(), quick_params(loom__search=search, loom__libraries=[]))
    assert 30 < fit.figures["search"]["zoo_size"] <= 40 < fit.figures["search"]["formulas"]


def test_evolution_takes_its_budget_from_discover_and_its_formulas_go_to_the_ridge_alone():
    params = quick_params(loom__libraries=[], discover__start=["$high / $low"], discover__formulas=400, loom__steps=5)
    fit = fit_method("loom", small_dataset(), params)
    network = fit.model.combiner
    assert fit.figures["search"]["formulas"] == 400
    assert network.founders == 1 < len(fit.model.formulas)
    rows = np.random.default_rng(0).standard_normal((9, len(network.ridge) + DAYS * network.tape.channels), np.float32)
    changed = rows.copy()
    changed[:, 1 : len(network.ridge)] *= -1
    np.testing.assert_array_equal(network.alphas(changed), network.alphas(rows))
    assert not np.allclose(network.scores(changed), network.scores(rows), atol=0.01)


@pytest.mark.parametrize("head", ["mlp", "maple"])
def test_scoring_by_sums_gives_what_training_saw(head):
    settings = {"loom__head": head, "loom__alphas": 3, "loom__diversity_weight": 0.1, "loom__steps": 20}
    params = quick_params(discover__start=PLANTED_ALPHAS, loom__libraries=[], loom__zoo=0, **settings)
    model, panel = fit_method("loom", small_dataset(), params).model, small_dataset().panel
    columns, days = TapedColumns(model.formulas, model.combiner.tape), slice(300, 340)
    by_rows = scores_by_day(columns, panel, days, lambda day, rows: model.combiner.scores(rows))
    np.testing.assert_allclose(model.predict(panel, days), by_rows, atol=1e-4)


def test_the_tape_holds_the_last_days_measures_and_is_blank_where_a_stock_did_not_trade():
    bars = small_bars()
    dates = bars["date"].drop_duplicates().sort_values().tolist()
    panel = panel_from(bars[(bars["symbol"] != bars["symbol"].iloc[0]) | (bars["date"] != dates[297])])
    tape, halted = Tape.for_panel(panel), panel.symbols.index(bars["symbol"].iloc[0])
    rows = TapedColumns([parse("$high / $low")], tape).of(Slab(panel, slice(290, 301), 0, False), every=10)
    stocks = np.flatnonzero(panel.universe[300])
    windows = rows[-len(stocks) :, 1:].reshape(len(stocks), DAYS, tape.channels)
    days = slice(301 - DAYS, 301)
    for channel, measure in enumerate(tape.measures):
        expected = squash(evaluate(measure, panel, days), panel.universe[days])[:, stocks]
        np.testing.assert_allclose(windows[..., channel].T, expected, atol=1e-3, err_msg=str(measure))
    returns = np.where(panel.universe[days], evaluate(tape.measures[0], panel, days), np.nan)
    np.testing.assert_allclose(windows[-1, :, -2], (np.nanmean(returns, axis=1) / 0.015).clip(-3, 3), atol=1e-4)
    assert np.flatnonzero(~windows[stocks == halted][0].any(axis=1)).tolist() == [DAYS - 4]


def test_a_batch_mixes_days_and_every_labelled_row_is_in_one():
    matrix = FeatureMatrix.of([parse("$high / $low")], LoomParams(), small_dataset(), "train")
    matrix.values[:, 0] = np.arange(len(matrix.values))
    batches = MixedDays(matrix, 500, seed=0)
    rows = [batches.inputs(batch)[:, 0].astype(int) for batch in batches.days]
    assert sorted(np.concatenate(rows)) == np.flatnonzero(matrix.rows.known).tolist()
    assert max(map(len, rows)) <= 500
    assert len(set(np.searchsorted(matrix.rows.edges, rows[0]))) > 200
    np.testing.assert_array_equal(batches.labels(3), matrix.rows.targets[rows[3]])


def test_penalties_that_are_left_open_shrink_as_the_market_grows():
    small, large = (Loom()._for(stock_days) for stock_days in (400_000, 9_000_000))
    assert (small.ridge, small.weight_decay, large.ridge, large.weight_decay) == (0.375, 4.5, 0.03, 0.6)
    given = Loom(ridge=2, weight_decay=0)._for(400_000)
    assert (given.ridge, given.weight_decay) == (2, 0)


def test_the_stage_is_reported_and_served(cli, project):
    for stage in ("loom", "predict", "backtest", "report"):
        cli(stage)
    drivers, page = pd.read_csv("metrics/tables/drivers_loom.csv"), Path("metrics/report.html").read_text()
    assert drivers["share"].is_monotonic_decreasing
    assert all(infix(parse(formula)) in html.unescape(page) for formula in drivers["formula"])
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


def test_tidying_a_product_of_ranks_needs_no_raw_prices():
    bars = small_bars()
    prices = {name: bars[name] * bars["adj_factor"] for name in ("open", "high", "low", "close")}
    dataset = dataset_from(bars.assign(**prices).drop(columns=["adj_factor", "amount"]), data__prices="adjusted")
    product = parse("(Rank($close / Mean($close,40d)) - 0.5) * (Rank($high / $low) - 0.5)")
    assert not dataset.panel.has_levels
    assert build_zoo([], [product], SampledRows(dataset, "train", LoomParams()), LoomParams(ridge=0.2)) == (
        [],
        [product],
    )
