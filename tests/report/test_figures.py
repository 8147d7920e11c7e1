"""Each figure that appears twice, on the page or in the files beside it, has one value."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.formulas import parse
from alphaloom.formulas.printing import infix
from alphaloom.methods.searches.common.model import PoolModel
from alphaloom.pages.tables import shown
from alphaloom.report.make_up import MakeUp
from tests.builders import small_dataset
from tests.pages.reading import Reading, number
from tests.report.projects import reported

MODELS = ["loom", "alphapareto", "maple"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    budgets = {"discover__steps": 2048, "maple__steps": 40, "maple__check_every": 20}
    return reported(tmp_path_factory.mktemp("project"), models=MODELS, backtest__capacity=[1e8], **budgets)


@pytest.fixture(scope="module")
def page(folder):
    return Reading(folder / "metrics/report.html")


@pytest.fixture(scope="module")
def summaries(folder):
    return {path.stem: json.loads(path.read_text()) for path in (folder / "metrics/summary").iterdir()}


@pytest.fixture(scope="module")
def chosen(summaries):
    (name,) = (name for name, summary in summaries.items() if summary["chosen"])
    return name


@pytest.fixture(scope="module")
def backtests(folder):
    return json.loads((folder / "metrics/backtest.json").read_text())


def table(folder, name):
    return pd.read_csv(folder / f"metrics/tables/{name}.csv", index_col=0)


def test_the_page_opens_with_the_model_that_validation_chose(page, summaries, chosen):
    assert chosen == max(summaries, key=lambda name: summaries[name]["valid_ic"])
    assert page.conclusion.startswith(f"Validation chose the model {chosen}. After costs the portfolio")
    assert page.sections == ["The portfolio", "The signals", "Training and tuning", "What made it"]
    made_it = {"Data", "Fingerprint of the data", "Windows", "Strategy and mandate", "Costs", "Seed", "Release"}
    assert made_it | {"Commit", "Command"} <= page.facts.keys()


def test_each_model_is_everywhere_and_an_untuned_copy_nowhere(folder, page, summaries, backtests):
    assert "maple_tuned" in backtests
    assert "_tuned" not in page.text
    lists = [summaries, page.tables["Predictive power"].index, page.tables["Each model's portfolio"].index]
    lists += [table(folder, name).index for name in ("methods", "trust", "attribution", "capacity", "ic_by_year")]
    for title in ("Stability, robustness and diversity", "IC by year", "IC by horizon", "Excess return of each"):
        lists.append([trace["name"] for trace in page.charts[title]["data"]])
    assert [set(names) for names in lists] == [set(MODELS)] * len(lists)


@pytest.mark.parametrize(
    ("title", "key", "summarised", "spec"),
    [
        ("Excess return", "excess_return", "excess_return", "+.1%"),
        ("Tracking error", "tracking_error", "tracking_error", ".1%"),
        ("Information ratio", "information_ratio", "information_ratio", ".2f"),
        ("Confidence of skill", "deflated_information_ratio", "confidence", ".1%"),
        ("Costs", "annual_cost", None, ".1%"),
    ],
)
def test_a_headline_figure(folder, page, summaries, chosen, backtests, title, key, summarised, spec):
    written = table(folder, "backtest").query("basis == 'net'").combine_first(table(folder, "trust"))
    for name in MODELS:
        value = backtests[name][key]
        assert page.tables["Each model's portfolio"].loc[name, title] == shown(value, spec)
        assert written.loc[name, key] == pytest.approx(value, rel=1e-5)
        assert not summarised or summaries[name][summarised] == round(value, 4)
    assert page.cards[title] == shown(backtests[chosen][key], spec)
    if title in page.tables["Capacity"]:
        assert page.tables["Capacity"].loc["100,000,000", title] == page.cards[title]


def test_the_conclusion_repeats_the_cards_and_tables(page):
    cards, returns = page.cards, page.tables["Return and risk"]
    for words in (
        f"its benchmark by {cards['Excess return'][1:]} a year",
        f"tracking error was {cards['Tracking error']}, for a mandate of "
        + page.tables["The mandate"].loc["Forecast tracking error", "Allowed"],
        f"fell {cards['Excess drawdown'][1:]} from a peak",
        f"own value {returns.loc['After costs', 'Deepest fall'][1:]}",
        f"it returned {returns.loc['After costs', 'A year']} a year",
        f"equally weighted) {returns.loc['Benchmark', 'A year']}",
        f"has skill is {cards['Confidence of skill']}",
    ):
        assert words in page.conclusion
    (holdings,) = (rows for title, rows in page.tables.items() if title.startswith("Holdings on"))
    assert f"ended with {len(holdings)} stocks" in page.conclusion
    assert page.bars("Excess return by capital")["100 million"] == cards["Excess return"]
    assert page.tables["Capacity"].loc["100,000,000", "Turnover"] == cards["Turnover"]


def test_the_excess_return_adds_up_by_day_month_and_source(folder, page, chosen, backtests):
    metrics, curve = backtests[chosen], page.line("Excess return", "After costs")
    total = curve.iloc[-1]
    assert total * metrics["days_per_year"] / (len(curve) - 1) == pytest.approx(metrics["excess_return"], rel=1e-4)
    np.testing.assert_allclose(table(folder, "excess")["excess_return"], curve, atol=1e-6)
    np.testing.assert_allclose(page.line("Excess return of each", chosen), curve, atol=1e-6)
    assert shown(page.line("Drawdown of the excess return").min(), ".1%") == page.cards["Excess drawdown"]

    months = page.tables["Excess return by month"].loc["2020"]
    assert months["Total"] == shown(total, "+.2%")
    assert number(months["Jun"]) == pytest.approx(curve["2020-06-30"] - curve["2020-05-29"], abs=6e-5)

    sources = page.line("Excess return by source")
    assert [sources["Total"], sources.drop("Total").sum()] == pytest.approx([metrics["excess_return"]] * 2, abs=1e-5)
    assert sources["Costs"] == pytest.approx(-metrics["annual_cost"], abs=1e-6)
    ends = [trace["y"][-1] for trace in page.charts["The sources through time"]["data"]]
    assert sum(ends) == pytest.approx(total, abs=1e-4)
    for line, row in (("Portfolio", "After costs"), ("Benchmark", "Benchmark")):
        in_all = page.tables["Return and risk"].loc[row, "In all"]
        assert shown(page.line("Total return", line).iloc[-1], "+.1%") == in_all


@pytest.mark.parametrize("name", MODELS)
def test_a_models_ics(folder, page, summaries, name):
    row, written = page.tables["Predictive power"].loc[name], table(folder, "methods").loc[name]
    titles = {"train_ic": "Train IC", "valid_ic": "Validation IC", "test_ic": "Test IC", "test_rank_ic": "Test rank IC"}
    for key, title in titles.items():
        assert row[title] == f"{written[key]:z.3f} ± {written[f'{key}_margin']:.3f}"
    assert page.tables["Each model's portfolio"].loc[name, "Validation IC"] == row["Validation IC"].split()[0]
    for key, title in {"valid_ic": "Validation IC", "test_ic": "Test IC", "neutral_ic": "Test neutral IC"}.items():
        assert summaries[name][key] == pytest.approx(number(row[title]), abs=5.6e-4)
    # The test window lies in one year, and no bar is of days that a refitted model learnt from.
    assert page.bars("IC by year", name) == {"2020": row["Test IC"]}
    assert page.bars("IC by horizon", name)["20"] == row["Test IC"]
    assert table(folder, "ic_by_year").loc[name, "ic"] == pytest.approx(written["test_ic"], abs=1e-5)
    objectives = page.line("Stability, robustness and diversity", name)[["Stability", "Robustness", "Diversity"]]
    assert objectives.tolist() == pytest.approx(written[["rre", "pfs", "dh"]].tolist(), abs=1e-5)


def test_the_tear_sheet_is_of_the_tables_signal(page, chosen):
    row = page.tables["Predictive power"].loc[chosen]
    assert page.cards["Rank IC"] == row["Test rank IC"].split()[0]
    assert page.bars("By year", "Rank IC")["2020"] == page.bars("By horizon", "Rank IC")["20"] == row["Test rank IC"]
    assert page.bars("By horizon", "IC")["20"] == row["Test IC"]


@pytest.mark.parametrize(("name", "stage"), [("alphapareto", "discover"), ("maple", "maple"), ("loom", "loom")])
def test_a_training_curve_marks_the_kept_step_with_the_fits_own_figure(folder, page, name, stage):
    figures = json.loads((folder / f"metrics/{stage}.json").read_text())
    kept = figures.get("training", figures.get("search"))["best_step"]
    chart = page.charts[f"{name}: choosing a step"]
    (line,) = chart["layout"]["shapes"]
    assert line["x0"] == kept
    assert kept in chart["data"][0]["x"]
    marks = {trace["name"]: trace for trace in chart["data"] if trace["name"].startswith("Final")}
    assert marks
    for title, mark in marks.items():
        window = "train" if "train" in title else "valid"
        assert mark["x"] == [kept]
        assert mark["y"] == pytest.approx([figures[window]["rank_ic" if "rank" in title else "ic"]], abs=1e-5)


def test_formulas_are_in_infix_with_the_files_figures_and_their_number(folder, page):
    size = len(api.load_model(folder / "data/models/loom").formulas)
    titles = {
        "drivers_loom": f"The formulas that drive loom: 20 of its {size}",
        "pool_alphapareto": "The pool of alphapareto",
    }
    for name, title in titles.items():
        written, rows = table(folder, name), page.tables[title]
        assert all(map(str.startswith, rows["Formula"], (infix(parse(text)) for text in written["formula"])))
        assert rows["Train IC"].map(number).tolist() == pytest.approx(written["train_ic"].tolist(), abs=5.1e-4)


def test_a_probability_is_never_called_a_ratio(folder, page):
    assert not re.search("deflated (sharpe|information)", page.text, re.I)
    assert "confidence of skill" in (folder / "metrics/tables/trust.md").read_text().splitlines()[2]


def test_a_formula_has_the_same_ics_in_any_pool():
    dataset, short, long = small_dataset(), parse("Div($close,Mean($close,5d))"), parse("Std($close,100d)")
    alone = PoolModel((short,), (1.0,), None)
    one, other = (
        MakeUp.of(pool, pool.score(dataset.panel, dataset.days("test")), dataset).figures.filter(like="_ic").iloc[0]
        for pool in (alone, replace(alone, formulas=(short, long), weights=(1.0, 1.0)))
    )
    pd.testing.assert_series_equal(one, other, atol=1e-6)
