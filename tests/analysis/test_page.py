import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from alphaloom import api
from tests.analysis.markets import random_market, wide

MARKUP = '</script><img src=x onerror="document.title=1"> <a href="x">{{ 7 * 7 }}</a>'


@pytest.fixture(scope="module")
def with_markup():
    """Each text that a user can supply has markup in it."""
    panel = replace(random_market(days=300), group_names={"sector": (MARKUP, "mines", "shops")})
    scores = {MARKUP + " scores": wide(panel.fields["other_edge"], panel)}
    return api.analyze({MARKUP: "$edge"}, panel, signal=scores, against=["$volume > 3"])


def figures_in(page):
    return [json.loads(text) for text in re.findall(r'<script type="application/json">(.*?)</script>', page)]


def test_users_text_stays_text(with_markup):
    page = with_markup.page().html
    own_part = page.partition("<script>")[0]
    for text in (own_part, with_markup._repr_html_()):
        assert "<img" not in text
        assert '<a href="x"' not in text
        assert "{{ 7 * 7 }}" in text
    sectors = figures_in(page)[7]["data"][0]["y"]
    assert any(name.startswith("&lt;/script&gt;&lt;img") for name in sectors)
    assert not re.search(r"(src|href)=\"(?!#|data:)", own_part)
    assert "<script" not in with_markup.page()._repr_html_()


def test_the_page_and_the_metrics_hold_the_same_figures(tmp_path):
    analysis = api.analyze("Sub($edge,Mul(0,$close))", random_market(), against="$other_edge")
    analysis.save(str(tmp_path))
    page = (tmp_path / "report.html").read_text("utf-8")
    (figures,) = json.loads((tmp_path / "metrics.json").read_text("utf-8"))["factors"].values()
    assert f"<code>{figures['formula']}</code>" in page
    assert figures["formula"] == "$edge - 0 * $close"
    assert f"<strong>{figures['rank_ic']:.3f}</strong>" in page
    assert page.index("Higher scores came before higher returns") < page.index('class="chart"')
    charts = figures_in(page)
    assert charts[3]["data"][0]["y"] == pytest.approx(
        [row["excess_return"] for row in figures["by_quantile"]], abs=1e-6
    )
    years = figures["days"] / analysis.basis.days_per_year
    assert charts[5]["data"][0]["y"][-1] / years == pytest.approx(figures["net_return"], abs=1e-4)
    assert len(page) < 5.5e6


def test_saving_replaces_only_an_earlier_analysis(with_markup, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with_markup.save(tmp_path)
    with_markup.save(tmp_path)
    (tmp_path / "metrics.json").write_text("{}")
    with pytest.raises(api.InputError, match="left alone"):
        with_markup.save(tmp_path)
    assert [(tmp_path / name).read_text() for name in ("notes.txt", "metrics.json")] == ["mine", "{}"]


def test_many_factors_get_one_table_and_no_sheets():
    analysis = api.analyze([f"Mean($edge,{days}d)" for days in range(2, 14)], random_market(days=300), against=[])
    page = analysis.page().html.partition("<script>")[0]
    assert (page.count("<tr>"), page.count("<section>"), len(figures_in(page))) == (13, 0, 1)
    assert "allowing for the 12 that were tried" in page
    assert isinstance(analysis.daily.loc["Mean($edge,2d)"].index, pd.DatetimeIndex)


def test_the_manuals_example_finds_the_planted_reversal():
    (example,) = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/analyze.md").read_text(), re.S)
    names = {}
    exec(example, names)
    assert names["sheet"].conclusion[0].startswith("Higher scores came before higher returns")
