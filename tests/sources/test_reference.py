"""Dated sectors and index weights."""

import numpy as np
import pytest

from alphaloom import api
from alphaloom.market import Panel
from tests.builders import bars_of

CLOSES = {"A": [10, 10, 12, 12, 12, 12], "B": [10, 10, 10, 11, 11, 11], "C": [10, 10, 10, 10, 10, 11]}


@pytest.fixture
def load(tmp_path):
    def with_table(key, *lines, members=None):
        (tmp_path / "table.csv").write_text("\n".join(lines))
        return api.load_bars(bars_of(CLOSES), members, **{key: tmp_path / "table.csv"})

    return with_table


def test_a_sector_holds_from_its_start_until_the_next(load, tmp_path):
    rows = ["A,2020-01-04,Tech,Chips", "A,,Banks,", "B,2020-01-03,banks,Loans", "B,2031-01-01,Oil,Wells"]
    panel = load("sectors", "symbol,start,sector,industry", *rows)
    names = np.array([*panel.group_names["sector"], ""])
    expected = [["banks"] * 3 + ["tech"] * 3, [""] * 2 + ["banks"] * 4, [""] * 6]
    assert names[panel.groups["sector"]].T.tolist() == expected
    assert (panel.groups["industry"][:, 0] >= 0).tolist() == [False] * 3 + [True] * 3
    assert panel.sectors == {"A": "tech", "B": "banks"}
    assert panel.until(2).sectors == {"A": "banks"}
    panel.save(tmp_path)
    assert Panel.load(tmp_path).sectors == panel.sectors
