from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest

from alphaloom.compute.threads import limit_threads
from alphaloom.errors import InputError
from alphaloom.evaluation import daily_ic, mean_of_known
from alphaloom.formulas import Grammar, evaluate, parse
from alphaloom.market.thinning import thinned
from alphaloom.methods.searches.common import race as racing
from alphaloom.methods.searches.common.heat import Heat
from alphaloom.methods.searches.common.race import Race, Round
from alphaloom.sources.demo import demo_bars
from tests.builders import dataset_from


@cache
def market():
    dataset = dataset_from(demo_bars(stocks=240, days=600, seed=3, edge=1e-3))
    days = dataset.labelled_days("train")
    return dataset.panel, days, dataset.labels[days]


@cache
def candidates():
    formulas = Grammar("scale_free", market()[0].fields).random_formulas(np.random.default_rng(0))
    return list(dict.fromkeys(islice(formulas, 600)))


@cache
def true_ics():
    return Heat(*market(), 100).ics(candidates())


@pytest.fixture
def two_heats(monkeypatch):
    monkeypatch.setattr(racing, "ROUNDS", (Round(30, 8), Round(90, 2)))


def test_a_heat_of_the_whole_market_gives_the_one_ic():
    panel, days, labels = market()
    expected = [mean_of_known(daily_ic(evaluate(formula, panel, days), labels)) for formula in candidates()[:40]]
    np.testing.assert_allclose(true_ics()[:40], expected, atol=1e-4)


def test_calibration_cuts_the_error_of_formulas_that_it_never_saw():
    panel, days, labels = market()
    heat = Heat(thinned(panel, days, 30, seed=0), days, labels, 100)
    calibrated = heat.calibrated(candidates()[:48], true_ics()[:48])
    before, after = (np.std(one.ics(candidates()[48:]) - true_ics()[48:]) for one in (heat, calibrated))
    assert after < 0.8 * before


@pytest.mark.usefixtures("two_heats")
def test_the_best_are_kept_with_their_true_ics_and_few_reach_the_whole_market(monkeypatch):
    race = Race(*market(), 100)
    measured = []
    measure = race.final.ics
    monkeypatch.setattr(race.final, "ics", lambda formulas: (measured.extend(formulas), measure(formulas))[1])
    best = race.best(candidates() * 2, 20)
    truth = dict(zip(candidates(), true_ics(), strict=True))
    twentieth = np.sort(np.abs(true_ics()))[-20]
    assert len(best) == 20
    assert sum(abs(truth[formula]) >= twentieth - 1e-5 for formula in best) >= 18
    assert list(best.values()) == pytest.approx([truth[formula] for formula in best], abs=1e-5)
    assert list(best.values()) == sorted(best.values(), key=abs, reverse=True)
    assert len(set(measured)) == len(measured) < len(candidates()) / 4


@pytest.mark.usefixtures("two_heats")
def test_a_race_repeats_on_any_threads_and_reads_no_later_bar():
    panel, days, labels = market()
    race = Race(panel, days, labels, 100)
    first = race.best(candidates(), 10)
    assert race.best(candidates(), 10) == first
    fields = {name: values.copy() for name, values in panel.fields.items()}
    for values in fields.values():
        values[days.stop :] = values[days.stop :, ::-1]
    member = panel.member.copy()
    member[days.stop :, ::2] = False
    limit_threads(3)
    try:
        again = Race(replace(panel, fields=fields, member=member), days, labels, 100).best(candidates(), 10)
    finally:
        limit_threads(None)
    assert again == pytest.approx(first, abs=1e-6)


@pytest.mark.usefixtures("two_heats")
def test_copies_of_one_alpha_run_as_one_and_leave_room_for_others():
    best = candidates()[np.abs(true_ics()).argmax()]
    copies = [parse(f"Mul({best},{factor})") for factor in range(-150, 150) if factor]
    race = Race(*market(), 100)
    teams = race._finalists([[formula] for formula in [*candidates(), *copies]], 20, {})
    assert max(map(len, teams)) >= 0.9 * len(copies)
    assert len(teams) >= 10


def test_short_lists_and_formulas_that_cannot_run():
    race = Race(*market(), 20)
    assert race.best([], 5) == {}
    one = parse("($high + $low) / $close")
    assert list(race.best([one, one], 5)) == [one]
    with pytest.raises(InputError, match="sector"):
        Race(replace(market()[0], groups={}), *market()[1:], 20).best([parse("GroupRank($close/$open, sector)")], 1)
    with pytest.raises(ValueError, match="look-back"):
        race.best([parse("Delta($close,30d) / $close")], 1)


def test_samples_have_the_size_asked_for_and_hold_the_smaller_ones():
    panel, days, _ = market()
    small, large, other = thinned(panel, days, 20, 0), thinned(panel, days, 60, 0), thinned(panel, days, 20, 1)
    assert 20 <= small.universe[days].sum(axis=1).mean() <= 21
    assert (small.member <= large.member).all()
    assert (large.member <= panel.member).all()
    assert (small.member != other.member).any()
    assert thinned(panel, days, 240, 0) is panel
