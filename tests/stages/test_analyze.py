import json
from pathlib import Path

import pandas as pd
import pytest

from alphaloom import api
from tests.builders import scrambled_after, small_bars, small_dataset

FORMULA = "-$close / Ref($close,5d)"
QUICKLY = ("--against", "none", "--out", "sheet")


def metrics():
    return json.loads(Path("sheet/metrics.json").read_text("utf-8"))


def test_it_needs_no_project_and_gives_the_figures_of_the_api(cli):
    small_bars().to_parquet("bars.parquet")
    Path("more.txt").write_text("$volume / Mean($volume,20d)\n")
    scores = api.values("$high / $low", small_bars()).set_axis(["date", "symbol", "score"], axis=1)
    scores.to_parquet("scores.parquet")
    options = ["--data", "bars.parquet", "--file", "more.txt", "--signal", "scores.parquet", "--tried", "40"]
    printed = cli("analyze", FORMULA, *options, "-S", "label.horizon=5", "-S", "backtest.cost_bps=3", *QUICKLY).out
    found = metrics()
    assert f"{found['first']} to {found['last']}" in printed
    assert (found["tried"], len(found["factors"])) == (40, 3)
    expected = api.analyze([FORMULA, "$high / $low"], small_bars(), against=[], horizon=5, cost_bps=3).summary
    for name, own_name in ((FORMULA, FORMULA), ("scores.parquet", "$high / $low")):
        for figure in ("rank_ic", "neutral_ic", "net_return"):
            assert found["factors"][name][figure] == pytest.approx(expected.loc[own_name, figure], abs=1e-6)
    assert Path("sheet/report.html").stat().st_size < 6e6


def test_it_compares_with_a_saved_models_formulas(cli):
    small_bars().to_parquet("bars.parquet")
    Path("pool.json").write_text(
        json.dumps({"exprs": ["Div($close,Ref($close,5))", "Div($high,$low)"], "weights": [1, 1]})
    )
    cli("convert", "pool.json", "--out", "model.json")
    cli("analyze", FORMULA, "--data", "bars.parquet", "--model", "model.json", "--out", "sheet")
    assert metrics()["references"] == 2
    assert metrics()["factors"][FORMULA]["nearest_correlation"] == pytest.approx(-1, abs=1e-4)


def test_in_a_project_no_test_bar_counts_unless_a_date_asks(cli, project):
    windows = small_dataset().split.windows
    end_of_validation, last = windows["valid"][1], windows["test"][1]

    def results(*dates):
        evaluated = cli("eval", FORMULA, *dates)
        cli("analyze", FORMULA, *QUICKLY, *dates)
        assert f"to {metrics()['last']}" in evaluated.log
        return evaluated.out, metrics()

    table, figures = results()
    assert figures["last"] == str(end_of_validation)
    assert results("--end", last)[1]["last"] == results("--start", windows["test"][0])[1]["last"] == str(last)
    scrambled = scrambled_after(small_bars(), end_of_validation)
    scrambled.to_parquet("bars.parquet")
    assert results() == (table, figures)

    cli("eval", FORMULA, "--values", "values.parquet")
    assert pd.read_parquet("values.parquet")["date"].max().date() == last


def test_a_users_files_are_left_alone_before_any_work(cli):
    Path("sheet").mkdir()
    Path("sheet/report.html").write_text("mine")
    assert "left alone" in cli("analyze", FORMULA, "--data", "absent.csv", *QUICKLY, fails=True).error
    assert Path("sheet/report.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "at least one formula"), ([FORMULA, "-S", "backtest.top_k=5"], "no effect"), (["Mean("], "Mean")],
)
def test_bad_input_is_refused_before_the_data_is_read(cli, arguments, message):
    assert message in cli("analyze", *arguments, "--data", "absent.csv", *QUICKLY, fails=True).error
