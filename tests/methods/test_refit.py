"""Ranked labels and refits, which every kind of method offers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom.methods import as_method, fit_method
from alphaloom.methods.assessment import assess_fit
from tests.builders import quick_params, small_dataset


def fitted(method, **settings):
    return fit_method(as_method(method, quick_params()).with_settings(settings), small_dataset(), quick_params())


def last_scores(model):
    return model.score(small_dataset().panel, slice(-1, None)).frame["score"]


@pytest.mark.parametrize("method", ["random", "maple", "alpha158", "loom"])
def test_a_refit_changes_the_model_but_not_its_validation_figures(method):
    plain, refitted = fitted(method, refit=False), fitted(method, refit=True)
    before, after = (assess_fit(fit, small_dataset(), ["valid", "test"]) for fit in (plain, refitted))
    assert (before["refitted"], after["refitted"]) == (False, True)
    assert after["valid"] == before["valid"]
    assert after["test"]["ic"] != before["test"]["ic"]
    assert after["test"]["ic"] > 0.08


@pytest.mark.parametrize("method", ["random", "maple", "alpha158"])
def test_ranked_labels_give_another_model_that_is_much_alike(method):
    raw, ranked = (last_scores(fitted(method, labels=labels).model) for labels in ("raw", "ranked"))
    assert 0.6 < raw.corr(ranked) < 0.99999


def test_a_refit_has_no_label_that_reaches_into_the_test_window():
    dataset = small_dataset()
    labelled = np.flatnonzero(~np.isnan(dataset.through_validation().labels).all(axis=1))
    np.testing.assert_array_equal(labelled, np.arange(dataset.days("test").start - 21))


def test_tuning_judges_a_refitted_model_from_before_its_refit(cli, project):
    refit = ["--set", "discover.refit=true"]
    cli("discover", *refit)
    cli("tune", *refit, "--set", "tune.trials=1")
    valid_ic = json.loads(Path("metrics/discover.json").read_text())["valid"]["ic"]
    assert pd.read_csv("metrics/plots/trials/alphapareto.csv")["valid_ic"][0] == pytest.approx(valid_ic, abs=1e-5)
