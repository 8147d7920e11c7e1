"""A large panel is worked on in parts. Here the parts are made small, and nothing may change."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from alphaloom.evaluation import Signal
from alphaloom.formulas import evaluate, parse
from alphaloom.methods.assessment import assess
from alphaloom.methods.model import Model
from tests.builders import small_dataset


@dataclass(frozen=True)
class Reversal(Model):
    lookback = 40

    def predict(self, panel, days):
        return evaluate(parse("Mean($close,40d) / $close"), panel, days)


@pytest.fixture
def use_small_parts(monkeypatch):
    def use():
        monkeypatch.setattr("alphaloom.market.periods._CELLS", 1000)
        monkeypatch.setattr("alphaloom.evaluation.signal._ROWS_AT_ONCE", 777)

    return use


def test_a_signal_is_scored_stored_and_placed_alike_in_parts(use_small_parts, tmp_path):
    dataset, days = small_dataset(), slice(100, 300, 7)
    whole = Reversal().score(dataset.panel, slice(None))
    grid = whole.grid(dataset.panel, days)
    use_small_parts()
    Reversal().score(dataset.panel, slice(None)).save(tmp_path / "signal.parquet", dataset)
    stored = Signal.load(tmp_path / "signal.parquet")
    pd.testing.assert_frame_equal(stored.frame.astype({"symbol": str}), whole.frame.astype({"symbol": str}))
    np.testing.assert_array_equal(stored.grid(dataset.panel, days), grid)


def test_figures_are_alike_in_parts(use_small_parts):
    whole = assess(Reversal(), small_dataset(), ["train"])["train"]
    use_small_parts()
    parts = assess(Reversal(), small_dataset(), ["train"])["train"]
    for key, tolerance in {"pfs": 0.01, "pfs_code": 0.05}.items():  # their noise is drawn anew
        assert parts.pop(key) == pytest.approx(whole.pop(key), abs=tolerance)
    assert parts == pytest.approx(whole, abs=1e-5)
