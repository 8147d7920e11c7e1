"""Shapes of scores, dates, models and bad input."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.evaluation.signal import write_long_table
from alphaloom.formulas import evaluate
from alphaloom.formulas.printing import infix
from alphaloom.market.scrambling import scrambled_from
from alphaloom.methods import Model
from alphaloom.methods.formula_model import level_bound
from tests.analysis.markets import random_market, wide

PANEL = random_market()
SCORES = wide(PANEL.fields["edge"], PANEL)
LONG = SCORES.stack().rename_axis(["date", "symbol"]).rename("score").reset_index()
MIDDLE = str(PANEL.dates[300])


def figures_of(*arguments, **options):
    return api.analyze(*arguments, bars=PANEL, against=[], **options).summary.reset_index(drop=True)


def test_every_shape_of_table_gives_the_formulas_figures(tmp_path):
    LONG.to_csv(tmp_path / "scores.csv", index=False)
    series = LONG.set_index(["date", "symbol"])["score"]
    for table in (SCORES, LONG, series, series.swaplevel(), tmp_path / "scores.csv"):
        pd.testing.assert_frame_equal(figures_of(table), figures_of("$edge"), atol=1e-6)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_scores_makes_no_difference(scale):
    pd.testing.assert_frame_equal(figures_of(SCORES * scale), figures_of(SCORES), atol=1e-5)


def test_nothing_after_the_end_is_read():
    later = scrambled_from(PANEL, 301, np.random.default_rng(0))
    formulas = ["Mean($close,5d) / $close", "$edge"]
    one, other = (api.analyze(formulas, panel, end=MIDDLE, against="$volume") for panel in (PANEL, later))
    assert one.page() == other.page()
    assert one.basis.last == MIDDLE
    assert one.daily.loc["$edge"].index[-1] == PANEL.dates[300 - 21]


def test_a_later_start_changes_no_days_figures():
    whole, part = (api.analyze("Std($close,20d) / $close", PANEL, against=[], start=day) for day in (None, MIDDLE))
    columns = ["ic", "neutral_rank_ic", "spread", "size_exposure"]
    assert part.basis.first == MIDDLE
    pd.testing.assert_frame_equal(part.daily[columns], whole.daily.loc[part.daily.index, columns], atol=1e-5)


def test_in_sample_days_count_only_if_the_start_asks_for_them():
    marked = LONG.assign(in_sample=LONG["date"] <= MIDDLE)
    held_out = api.analyze(marked, PANEL, against=[])
    assert held_out.basis.first == str(PANEL.dates[301])
    assert "left out" in held_out.notes[0]
    asked = api.analyze(marked, PANEL, against=[], start="2020-01-01")
    assert asked.basis.first == "2020-01-01"
    assert "flatter" in asked.page().html.partition("<script>")[0].partition('class="conclusion"')[0]
    with pytest.raises(api.InputError, match="learnt from the days up to"):
        api.analyze(marked, PANEL, end=MIDDLE)


def test_a_first_release_signal_counts_from_its_test_window(tmp_path):
    path = tmp_path / "signal.parquet"
    write_long_table(path, LONG, {"test": f"{MIDDLE}/{PANEL.dates[-1]}"})
    assert api.analyze(path, PANEL, against=[]).basis.first == MIDDLE


class EdgeModel(Model):
    lookback = 0
    learnt_until = date.fromisoformat(MIDDLE)

    def predict(self, panel, days):
        """It knows the factor's own values on the days that it learnt from."""
        return np.where(panel.dates[:, None] <= self.learnt_until, panel.fields["other_edge"], panel.fields["edge"])[
            days
        ]


def test_a_model_without_formulas_is_compared_on_the_days_that_it_has_not_seen():
    summary = api.analyze(["$edge", "$other_edge"], PANEL, model=EdgeModel()).summary
    assert summary.loc["$edge", "nearest_correlation"] == pytest.approx(1, abs=1e-4)
    assert summary.loc["$other_edge", "added_ic"] > 0.03


def test_a_models_formulas_keep_the_price_levels_that_it_was_fitted_on():
    stored = Path(__file__).parents[1] / "fixtures/format_1"
    model, panel = api.load_model(stored / "models/pool_with_anchors.json"), api.load_bars(stored / "bars.parquet")
    own_panel = model.on_its_levels(panel, slice(None))
    for formula in level_bound(model.formulas):
        scores = wide(evaluate(formula, own_panel), panel)
        nearest = api.analyze(scores, panel, model=model).nearest.set_index("formula")
        assert nearest.loc[infix(formula), "correlation"] == pytest.approx(1, abs=1e-4)
    assert level_bound(model.formulas)


def test_years_with_no_members_and_formulas_with_no_history_are_passed_over():
    member = PANEL.member.copy()
    member[200:540] = False
    analysis = api.analyze(["$edge", "Mean(Mean(Mean($close,250d),250d),250d)"], replace(PANEL, member=member))
    assert analysis.summary["days"].tolist() == [200 + 39, 0]
    assert "too little history" in analysis.page().html


@pytest.mark.parametrize(
    ("formulas", "options", "message"),
    [
        ([], {}, "at least one formula"),
        ([3], {}, "should be text, not int"),
        ("$missing", {}, "needs \\$missing"),
        ("$edge", {"against": "$missing"}, "needs \\$missing"),
        ("$edge", {"start": "soon"}, "start should be a date"),
        ("$edge", {"start": "2021-01-01", "end": "2020-06-01"}, "before they start"),
        ("$edge", {"start": "2030-01-01"}, "no trading day from 2030-01-01"),
        ("$edge", {"end": "2020-01-10"}, "21 later ones"),
        ("$edge", {"top_k": 5}, "top_k would have no effect"),
        ("$edge", {"quantiles": 1}, "quantiles"),
        (["$edge", "$volume"], {"tried": 1}, "should be from 2"),
        ("$edge", {"tried": "many"}, "tried is 'many'"),
        (SCORES.add_prefix("other"), {}, "none of the signal's symbols"),
        (SCORES[:100], {"start": MIDDLE}, "scores no member"),
    ],
)
def test_bad_input_is_refused_by_its_cause(formulas, options, message):
    with pytest.raises(api.InputError, match=message):
        api.analyze(formulas, PANEL, **options)
