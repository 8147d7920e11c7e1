import numpy as np
import pytest

from alphaloom.evaluation import daily_ic
from alphaloom.formulas import evaluate, parse
from alphaloom.methods import fit_method
from alphaloom.methods.assessment import assess
from alphaloom.methods.searches.alphapareto.multiplier import Multiplier
from alphaloom.methods.searches.alphapareto.reward import NoveltyArchive, earn
from alphaloom.methods.searches.common.search import PoolSearch
from alphaloom.sources.demo import PLANTED_ALPHAS, demo_bars
from tests.builders import dataset_from, quick_params, small_bars, small_dataset


@pytest.fixture(scope="module")
def dataset():
    return dataset_from(demo_bars(stocks=100, days=700, seed=3, edge=4e-3), label__horizon=1)


@pytest.fixture(scope="module")
def fit(dataset):
    return fit_method("alphapareto", dataset, quick_params(discover__steps=15_000, discover__pool_size=8))


@pytest.mark.parametrize("planted", PLANTED_ALPHAS)
def test_the_planted_alphas_are_recovered(dataset, fit, planted):
    panel, days = dataset.panel, dataset.days("test")
    truth = evaluate(parse(planted), panel, days)
    assert max(abs(daily_ic(alpha, truth).mean()) for alpha in fit.model.alphas(panel, days)) > 0.5
    assert daily_ic(fit.model.score(panel, days).grid(panel, days), truth).mean() < -0.2  # each lowers returns


def test_the_pool_that_is_kept_has_the_best_validation_ic(dataset, fit):
    assert assess(fit.model, dataset, ["valid"])["valid"]["ic"] == pytest.approx(fit.curve["valid_ic"].max(), abs=2e-3)


def test_the_train_ic_leaves_out_the_days_before_the_pool_can_score(dataset, fit):
    panel, days = dataset.panel, slice(fit.model.lookback, dataset.labelled_days("train").stop)
    expected = daily_ic(fit.model.score(panel, days).grid(panel, days), dataset.labels[days]).mean()
    assert assess(fit.model, dataset, ["train"])["train"]["ic"] == pytest.approx(expected)


def test_the_multiplier_is_recorded_over_training(fit):
    weights = fit.curve.filter(like="lambda_")
    assert weights.shape == (len(fit.curve), 4)
    np.testing.assert_allclose(weights.sum(axis=1), 1)


def test_the_papers_reward_is_flat_over_rejected_formulas_and_the_shaped_one_is_not():
    rejected = [parse(text) for text in ("TsRank($low,10d)", "Corr($high,$volume,10d)", "Div($high,$low)")]
    distinct = {}
    for shaping in ("none", "gain"):
        params = quick_params(discover__shaping=shaping, discover__pool_size=1)
        with PoolSearch(small_dataset(), params.discover, "raw", 0) as search:
            search.offer_all([parse(PLANTED_ALPHAS[0])])
            distinct[shaping] = len(
                set(earn(rejected, search, Multiplier(params.discover), NoveltyArchive(), params.discover.shaping))
            )
    assert distinct == {"none": 1, "gain": 3}


def test_a_near_miss_earns_less_each_time_that_it_is_respelt():
    params = quick_params(discover__pool_size=1)
    with PoolSearch(small_dataset(), params.discover, "raw", 0) as search:
        search.offer_all([parse(PLANTED_ALPHAS[0])])
        spellings = [parse(f"Mul(Corr($high,$volume,10d),{number})") for number in range(1, 6)]
        assert (
            np.diff(earn(spellings, search, Multiplier(params.discover), NoveltyArchive(), params.discover.shaping)) < 0
        ).all()


def test_the_search_runs_without_vwap_and_says_so(caplog):
    model = fit_method("alphapareto", dataset_from(small_bars().drop(columns="amount")), quick_params()).model
    assert "vwap" not in str(model)
    assert "without $vwap" in caplog.text


def test_the_paper_preset_runs_and_anchors_its_rebased_levels():
    dataset = dataset_from(small_bars(), data__levels="rebased")
    model = fit_method("alphapareto", dataset, quick_params(preset="paper", discover__encoder="noise")).model
    assert any(formula.power != 0 for formula in model.formulas)
    assert model.anchors == dataset.anchors
