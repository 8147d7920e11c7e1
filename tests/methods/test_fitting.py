"""What a fit records, and the key of a cached one."""

from datetime import date
from importlib.metadata import version
from pathlib import Path

import pytest

from alphaloom.market import Dataset
from alphaloom.methods import fit_key, fit_method
from alphaloom.tuning.tuner import inner_folds
from tests.builders import dataset_from, quick_params, small_bars, small_dataset


def key(dataset=None, method="alphapareto", **overrides):
    return fit_key(method, quick_params(**overrides), (dataset or small_dataset()).content_hash())


def test_a_model_records_what_it_learnt_from():
    fit = fit_method("alpha158", small_dataset(), quick_params(seed=5))
    assert fit.before_refit.provenance == fit.model.provenance
    recorded = fit.model.provenance
    assert (recorded.learnt_from, recorded.learnt_until) == (date(2018, 1, 1), date(2020, 4, 10))
    assert (recorded.method, recorded.release, recorded.seed) == ("alpha158", version("alphaloom"), 5)
    assert (recorded.label.horizon, recorded.fields) == (20, tuple(small_dataset().panel.fields))
    assert recorded.settings == {"labels": "ranked", "horizons": 1, "neutral": 0, "refit": True}
    assert recorded.chosen == {"penalty": fit.curve["penalty"][fit.curve["valid_ic"].idxmax()]}


def test_a_fit_on_an_earlier_fold_sees_no_later_bar():
    dataset = small_dataset()
    fold = inner_folds(dataset, 2)[1]
    model = fit_method("alpha158", Dataset.labelled(dataset.panel, fold, dataset.label, None), quick_params()).model
    assert model.learnt_until == fold.windows["valid"][1]


def test_a_changed_setting_or_input_has_another_key(tmp_path):
    bars = small_bars()
    bars.loc[5, "volume"] += 100
    keys = [
        key(),
        key(seed=1),
        key(discover__l1=0.004),
        key(threads=3),
        key(dataset_from(bars)),
        key(method="alphagen"),
    ]
    keys.append(key(dataset_from(small_bars(), label__lag=0)))
    for formula in ("$open", "$close"):
        (tmp_path / "start.txt").write_text(formula)
        keys.append(key(discover__start_file=tmp_path / "start.txt"))
    assert len(set(keys)) == 9


def test_params_that_it_does_not_read_leave_the_key_alone():
    assert key() == key(maple__steps=7, backtest__top_k=3, workers=5)
    assert key(method="fingat") == key(method="fingat", maple__head="mlp", tips__steps=3)


@pytest.mark.parametrize(
    ("edited", "counts"),
    [("alphapareto/policy.py", True), ("formulas/engine.py", True), ("fingat.py", False), ("report/charts.py", False)],
)
def test_only_the_code_that_it_imports_counts(edited, counts, monkeypatch):
    before, read = key(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + (b"# more" if path.match(edited) else b""))
    assert (key() != before) == counts
