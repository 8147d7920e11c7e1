"""The audit catches each kind of planted leak."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from alphaloom.audit import audit
from alphaloom.market import Dataset
from alphaloom.market.scrambling import scrambled_from
from alphaloom.methods import Fit, Model, RandomSearch
from tests.builders import quick_params, small_dataset


def honest(close):
    return np.vstack([close[:1], close[:-1]]) / close


LEAKS = {
    "a later price": lambda close: np.roll(close, -10, axis=0) / close,
    "a faint trace of tomorrow": lambda close: honest(close) + 0.01 * np.roll(close, -1, axis=0) / close,
    "scaling by the whole history": lambda close: close / np.nanmean(close, axis=0),
    "knowing who survives": lambda close: honest(close) + np.isnan(close[-1]),
}


@dataclass
class Rule(Model):
    values: object
    lookback = 0

    def predict(self, panel, days):
        return self.values(panel.fields["close"])[days]


@pytest.fixture
def plant(monkeypatch):
    def replace_random_with(values):
        monkeypatch.setattr(RandomSearch, "fit", lambda *arguments: Fit(Rule(values)))

    return replace_random_with


def verdicts():
    return [finding.passed for finding in audit("random", small_dataset(), quick_params())]


def test_an_honest_rule_passes(plant):
    plant(honest)
    assert verdicts() == [True, True, True]


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize("leak", LEAKS)
def test_a_planted_leak_changes_the_past(plant, leak):
    plant(LEAKS[leak])
    assert not verdicts()[1]


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
def test_a_fit_that_learns_from_test_bars_is_caught(monkeypatch):
    def fit(method, dataset, run):
        last_closes = np.nanmean(dataset.panel.fields["close"][-30:], axis=0)
        weights = dict(zip(dataset.panel.symbols, np.nan_to_num(last_closes), strict=True))
        tilt = np.array([weights.get(symbol, 0) for symbol in small_dataset().panel.symbols])
        return Fit(Rule(lambda close: honest(close) + 0.01 * tilt))

    monkeypatch.setattr(RandomSearch, "fit", fit)
    assert verdicts()[:2] == [True, True]
    monkeypatch.setattr(Dataset, "without_test", lambda dataset: dataset)
    monkeypatch.setattr("alphaloom.methods.fitting._ending_with", lambda split, dataset: dataset)
    assert verdicts()[:2] == [False, True]


def test_a_method_that_never_repeats_itself_is_not_taken_for_a_leak(monkeypatch):
    tilts = iter(np.random.default_rng(0).normal(0, 0.01, (4, len(small_dataset().panel.symbols))))

    def fit(*arguments):
        tilt = next(tilts)
        return Fit(Rule(lambda close: honest(close) + tilt))

    monkeypatch.setattr(RandomSearch, "fit", fit)
    assert verdicts() == [True, True, True]


def test_the_command_fails_on_a_leak_and_shows_the_skill_that_remained(cli, project, plant):
    assert cli("audit", "alpha158").out.count("pass") == 3
    plant(LEAKS["a later price"])
    assert "look-ahead in random" in cli("audit", "random", fails=True).error
    remaining = json.loads(Path("metrics/audit.json").read_text())["random"]["test IC remains on scrambled labels"]
    assert remaining["found"] > 0.5 > remaining["limit"]


@pytest.mark.parametrize("first", [0, 350])
def test_scrambling_keeps_the_past_and_valid_bars(first):
    panel = small_dataset().panel
    other = scrambled_from(panel, first, np.random.default_rng(0))
    for name, values in panel.fields.items():
        np.testing.assert_array_equal(other.fields[name][:first], values[:first])
        assert not (other.fields[name][first + 100 :] == values[first + 100 :]).all(axis=0).any()
    low, close, high = (other.fields[name][other.traded] for name in ("low", "close", "high"))
    assert ((low > 0) & (low <= close) & (close <= high)).all()
