"""The count of trials across a project's experiments."""

from datetime import date
from pathlib import Path

import pytest

from alphaloom.errors import InputError
from alphaloom.params import BacktestParams
from alphaloom.project.experiments import RECORDS, Experiment

YEAR = date(2020, 1, 1), date(2020, 12, 31)


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DVC_ROOT", raising=False)


def trials_after(fits, window=YEAR, data="user", **settings):
    experiment = Experiment(fits, BacktestParams(**settings), "auto", data, window)
    trials = experiment.trading.trials
    experiment.record()
    return trials


def test_each_new_model_or_mandate_counts_once():
    assert trials_after({"a": 1, "b": 3}) == 4
    assert trials_after({"a": 1, "b": 3}, capacity=[1e6], quantiles=10) == 4
    assert len(list(RECORDS.iterdir())) == 1
    assert trials_after({"a": 1, "c": 1}) == 5
    assert trials_after({"a": 1}, cost_bps=5) == 6
    assert trials_after({"a": 1}) == 6


def test_only_the_same_window_of_the_same_kind_of_data_counts():
    trials_after({"a": 5})
    assert trials_after({"b": 1}, window=(date(2020, 1, 8), date(2021, 1, 7))) == 6
    assert trials_after({"c": 1}, window=(date(2020, 12, 1), date(2021, 11, 30))) == 1
    assert trials_after({"d": 1}, period=(date(2018, 1, 1), date(2018, 12, 31))) == 1
    assert trials_after({"e": 1}, data="synthetic") == 1


def test_a_users_own_count_is_used_and_the_experiment_is_still_recorded():
    assert trials_after({"a": 2}, trials=100) == 100
    assert trials_after({"b": 1}) == 3


def test_an_experiment_in_a_copy_is_recorded_in_the_main_workspace(tmp_path, monkeypatch):
    trials_after({"a": 1})
    Path("copy").mkdir()
    monkeypatch.chdir("copy")
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    assert trials_after({"b": 1}) == 2
    assert len(list((tmp_path / RECORDS).iterdir())) == 2


def test_a_damaged_record_is_named():
    trials_after({"a": 1})
    (RECORDS / "mine.json").write_text('{"window": 3}')
    with pytest.raises(InputError, match="mine.json is damaged"):
        trials_after({"a": 1})
