"""A study's page on several universes, whose methods learn from the whole market."""

from pathlib import Path

import pandas as pd
import pytest

from tests.builders import small_bars
from tests.pages.reading import Reading

STUDY = """
methods: [%s]
universes: {index: {data.members: members.csv}, whole: {}}
walk_forward: {train_from: 2018-01-01, test_from: 2020-01-01, count: 2, test_months: 4, valid_months: 4}
set: {data.learn_from: all, backtest.capacity: [100000000], backtest.top_k: 10}
"""


@pytest.mark.slow
@pytest.mark.parametrize("method", ["loom", "maple"])
def test_each_universe_has_its_own_conclusion_which_agrees_with_the_tables(cli, project, method):
    members = pd.DataFrame({"symbol": small_bars()["symbol"].unique()[:50], "start": "2018-01-01", "end": "2021-01-01"})
    members.to_csv("members.csv", index=False)
    Path("studies").mkdir()
    Path("studies/two.yaml").write_text(STUDY % method)
    cli("study", "two", "--set", "study.data=.")
    page = Reading("metrics/studies/two/report.html")
    assert {"The portfolio: index", "The portfolio: whole", "The signals: index"} <= set(page.sections)
    stitched = pd.read_csv("metrics/studies/two/backtest.csv", index_col="universe")
    for excess in stitched["excess_return"]:
        assert f"its benchmark by {abs(excess):.1%} a year" in page.text
    assert page.cards["Information ratio"] == page.tables["Stitched backtest"].loc["index", "Information ratio"]
    runs = pd.read_csv("metrics/studies/two/runs.csv").query("universe == 'index'")
    assert page.line("Test IC by fold").tolist() == pytest.approx(runs["test_ic"].tolist(), abs=1e-5)
