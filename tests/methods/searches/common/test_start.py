import pytest

from alphaloom.evaluation import daily_ic
from alphaloom.formulas import evaluate, parse
from alphaloom.methods import fit_method
from alphaloom.methods.searches.common import space
from alphaloom.sources.demo import PLANTED_ALPHAS
from tests.builders import quick_params, small_dataset


def test_the_users_formulas_stay_and_the_search_adds_what_they_miss(tmp_path, caplog):
    own = [PLANTED_ALPHAS[0], "Mul(Skew($volume,150d),2.0)"]
    (tmp_path / "mine.txt").write_text(f"{own[1]}\n-{own[0]}\n$close/$close\n")
    params = quick_params(
        discover__start=own[:1], discover__start_file=tmp_path / "mine.txt", discover__pool_size=2, discover__l1=0
    )
    model = fit_method("alphapareto", small_dataset(), params).model
    assert "2 of your formulas are left out" in caplog.text
    added = [formula for formula in model.formulas if str(formula) not in own]
    assert (len(model.formulas), len(added)) == (4, 2)
    panel, days = small_dataset().panel, small_dataset().days("valid")
    known = evaluate(parse(own[0]), panel, days)
    assert all(abs(daily_ic(evaluate(formula, panel, days), known).mean()) < 0.7 for formula in added)


def test_a_search_can_start_from_alpha158():
    model = fit_method("random", small_dataset(), quick_params(discover__start=["alpha158"], discover__steps=300)).model
    assert len(model.formulas) > 15


def test_a_pool_that_would_not_fit_in_memory_learns_from_a_sample_of_the_stocks(monkeypatch, caplog):
    dataset = small_dataset()
    whole = space.AlphaSpace.for_pool(dataset, 100, "raw", seats=9, seed=0)
    assert not caplog.text
    monkeypatch.setattr(space, "_POOL_BYTES", 10 * whole.label.nbytes // 2)
    monkeypatch.setattr(space, "_LEAST_MEMBERS", 10)
    sample = space.AlphaSpace.for_pool(dataset, 100, "raw", seats=9, seed=0)
    assert 0.4 < sample.size / whole.size < 0.65
    planted = parse(PLANTED_ALPHAS[0])
    assert sample.vector(planted) @ sample.label == pytest.approx(whole.vector(planted) @ whole.label, abs=0.04)
    params = quick_params(discover__start=list(PLANTED_ALPHAS), discover__pool_size=9, discover__steps=300)
    caplog.clear()
    one, other = (fit_method("random", dataset, params).model for _ in range(2))
    assert "the pool learns from about" in caplog.text
    assert planted in one.formulas
    assert (one.formulas, one.weights) == (other.formulas, other.weights)
