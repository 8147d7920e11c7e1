import numpy as np
import pandas as pd
import pytest

from alphaloom.params import DataParams
from alphaloom.sources import read_market, rows
from alphaloom.sources.demo import demo_bars


@pytest.mark.parametrize("block", [7, 256])
def test_cleaning_does_not_depend_on_where_the_blocks_of_rows_end(monkeypatch, block):
    bars = demo_bars(12, 150)
    rng = np.random.default_rng(block)
    bars.loc[rng.choice(len(bars), 4), ["high", "close"]] *= 20
    bars.loc[rng.choice(len(bars), 3), "open"] *= 2
    whole = read_market(DataParams(), bars)
    monkeypatch.setattr(rows, "_BLOCK", block)
    in_blocks = read_market(DataParams(), bars)
    assert {"spikes", "open_outside_range"} <= set(whole.findings["finding"])
    pd.testing.assert_frame_equal(in_blocks.findings, whole.findings)
    pd.testing.assert_frame_equal(in_blocks.bars, whole.bars)
