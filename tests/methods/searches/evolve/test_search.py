"""Whole evolutions, and the method `evolve`."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from alphaloom.compute.threads import limit_threads
from alphaloom.errors import NothingLearnt
from alphaloom.formulas import parse
from alphaloom.market.scrambling import scrambled_from
from alphaloom.methods import Checkpoints, Run, fit_method
from alphaloom.methods.searches.evolve.language import factors, product
from alphaloom.methods.searches.evolve.method import Evolve
from alphaloom.methods.searches.evolve.search import Evolution, evolved
from alphaloom.params import Params
from alphaloom.params.evolve import EvolutionParams
from alphaloom.sources.demo import demo_bars
from tests.builders import dataset_from, small_dataset
from tests.methods.searches.evolve.markets import likeness, market, noise, ranks

PLANTED = "Corr($open / Ref($close,1) - 1,$high / $low - 1,20)"
FOUNDERS = [parse("Skew($close / $open,20)"), parse("Corr($close,$volume,10)"), parse("Mean($close / $low,5)")]
QUICK = EvolutionParams(candidates=200, size=10)


def planted(formula, dataset):
    return 0.3 * ranks(formula, dataset) + noise(dataset)


def test_breeding_finds_a_planted_alpha_that_as_many_random_draws_miss():
    dataset, settings = market(), EvolutionParams(candidates=4000, size=3)
    bred, drawn = (
        evolved(dataset, [], planted(PLANTED, dataset), settings, Run(), at_random=at_random)[0]
        for at_random in (False, True)
    )
    wanted = ranks(PLANTED, dataset)
    assert likeness(ranks(bred, dataset), wanted) > 0.95 > likeness(ranks(drawn, dataset), wanted)


def test_crossing_finds_a_planted_product_of_founders():
    wanted = product(*FOUNDERS[:2])
    assert evolved(market(), FOUNDERS, planted(wanted, market()), QUICK, Run())[0] == wanted


def test_a_founder_that_holds_a_rank_is_never_a_factor():
    ranked = parse("Mean(Rank($close / Ref($close,1)),10)")
    targets = planted(product(ranked, FOUNDERS[0]), market())
    found = evolved(market(), [ranked, *FOUNDERS], targets, QUICK, Run())
    assert ranked not in [factor for formula in found for factor in factors(formula)]


def test_it_reads_no_bar_or_target_after_the_labelled_training_days():
    dataset = market()
    targets = planted(PLANTED, dataset)
    stop = dataset.labelled_days("train").stop
    other = replace(dataset, panel=scrambled_from(dataset.panel, stop, np.random.default_rng(0)))
    other_targets = np.vstack([targets[:stop], noise(dataset, seed=1)[stop:]])
    assert evolved(other, FOUNDERS, other_targets, QUICK, Run()) == evolved(dataset, FOUNDERS, targets, QUICK, Run())


@pytest.mark.parametrize("at_random", [False, True])
def test_a_search_that_was_stopped_ends_as_one_that_was_not(at_random, tmp_path):
    def evolution(checkpoints):
        targets = planted(product(*FOUNDERS[:2]), market()) + planted(PLANTED, market())
        return Evolution(market(), FOUNDERS, targets, QUICK, Run(checkpoints=checkpoints), at_random=at_random)

    def stop(done, best):
        if done > 0.25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evolution(Checkpoints(tmp_path / "state", stop)).finish()
    assert (tmp_path / "state").exists()
    resumed, whole = evolution(Checkpoints(tmp_path / "state")), evolution(Checkpoints())
    resumed.finish()
    whole.finish()
    assert resumed.best() == whole.best()
    assert resumed.ridge.explained() == whole.ridge.explained()


def test_a_wide_market_races_in_heats_with_the_same_result_on_any_threads():
    dataset = market(stocks=800, days=300)
    wanted = "Mean($high / Greater($open,$close) - 1,10)"
    search = partial(
        evolved, dataset, FOUNDERS, planted(wanted, dataset), EvolutionParams(candidates=800, size=5), Run()
    )
    alone = search()
    assert likeness(ranks(alone[0], dataset), ranks(wanted, dataset)) > 0.9
    limit_threads(3)
    assert search() == alone


def test_the_pool_keeps_to_its_budget_size_and_lookback():
    fit = fit_method(Evolve(candidates=333, pool_size=4, max_lookback=30), small_dataset(), Params())
    assert fit.figures["search"]["formulas"] == fit.curve["step"].iloc[-1] == 333
    assert len(fit.model.formulas) == 4
    assert fit.model.lookback <= 30


def test_a_tiny_market_with_no_vwap_gives_a_pool():
    dataset = dataset_from(demo_bars(12, 160, seed=1).drop(columns="amount"))
    model = fit_method(Evolve(candidates=50), dataset, Params()).model
    assert model.score(dataset.panel, dataset.days("test")).frame["score"].std() > 0


def test_a_market_so_small_that_the_styles_explain_it_all_is_refused():
    with pytest.raises(NothingLearnt, match=r"none of the 50 formulas.*more stocks"):
        fit_method(Evolve(candidates=50), dataset_from(demo_bars(3, 300, seed=1)), Params())
