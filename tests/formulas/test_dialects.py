import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.errors import InputError
from alphaloom.formulas import evaluate, parse
from alphaloom.formulas.alpha158 import alpha158
from tests.builders import panel_of, small_bars, small_dataset


@pytest.mark.parametrize(
    ("dialect", "operator", "value"),
    [
        ("qlib", "Rank", 1.0),
        ("qlib", "WMA", 1.225),
        ("qlib", "Med", 3),
        ("qlib", "Skew", 1.137624),
        ("qlib", "Kurt", 0.757656),
        ("alphagen", "Rank", 0.25),
        ("alphagen", "WMA", 5.666667),
        ("alphagen", "Med", 2),
        ("alphagen", "EMA", 5.209559),
        ("alphagen", "Skew", 0.656808),
        ("alphagen", "Kurt", -1.930676),
    ],
)
def test_a_translation_has_the_other_tools_value(dialect, operator, value):
    formula = parse(f"{operator}($close, 4)", dialect)
    assert evaluate(formula, panel_of(close=[1, 2, 4, 8]))[-1, 0] == pytest.approx(value, abs=2e-6)
    assert parse(str(formula)) == formula


def test_alphagens_cross_sectional_rank_counts_from_zero():
    values = evaluate(parse("CSRank($close)", "alphagen"), panel_of(close=[[3, 1, np.nan, 2, 9]]))
    np.testing.assert_allclose(values[0], [0.5, 0, np.nan, 0.25, 0.75], atol=1e-6)


@pytest.mark.parametrize("text", ["EMA($close,10)", "Count($close,5)", "Ref($close,0)", "Mask($close,1)"])
def test_what_cannot_be_translated_is_refused_by_name(text):
    with pytest.raises(InputError, match=f"qlib's {text.partition('(')[0]} can't be translated"):
        parse(text, "qlib")


def test_translation_cannot_blow_a_formula_up():
    with pytest.raises(InputError, match="limit"):
        parse("CSRank(" * 40 + "$close" + ")" * 40, "alphagen")


def test_alpha158_against_pandas():
    library, panel = alpha158(), small_dataset().panel
    assert len(library) == 158
    assert [name for name, formula in library.items() if formula.power != 0] == [
        f"CORR{d}" for d in (5, 10, 20, 30, 60)
    ]
    close, high, low, volume = (
        pd.Series(panel.fields[name][:, 0], dtype=float) for name in ("close", "high", "low", "volume")
    )
    expected = {
        "QTLD20": close.rolling(20).quantile(0.2) / close,
        "RSV10": (close - low.rolling(10).min()) / (high.rolling(10).max() - low.rolling(10).min()),
        "CNTD5": np.sign(close.diff()).rolling(5).mean(),
        "VSUMN30": (-volume.diff()).clip(0).rolling(30).sum() / volume.diff().abs().rolling(30).sum(),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(evaluate(library[name], panel)[:, 0], values, atol=1e-5, err_msg=name)


def test_the_library_leaves_out_what_the_data_lacks_and_says_so(caplog):
    assert len(api.values("alpha158", small_bars().drop(columns="amount")[:2000]).columns) == 2 + 157
    assert "leaves out VWAP0." in caplog.text


def test_an_alphagen_pool_is_converted_and_then_scores(cli):
    small_bars().to_parquet("bars.parquet")
    Path("theirs.json").write_text(
        json.dumps({"exprs": ["Rank($close,10)", "Div(Constant(1.0),$close)"], "weights": [0.5, -0.1]})
    )
    assert (
        "alphaloom convert" in cli("score", "theirs.json", "--data", "bars.parquet", "--out", "x.csv", fails=True).error
    )
    assert "price levels" in cli("convert", "theirs.json", "--out", "pool.json", fails=True).error
    cli("convert", "theirs.json", "--out", "pool.json", "--data", "bars.parquet")
    assert json.loads(Path("pool.json").read_text())["exprs"][0] == "Sub(1.1,TsRank($close,10d))"
    cli("score", "pool.json", "--data", "bars.parquet", "--out", "today.csv")
    assert len(pd.read_csv("today.csv")) > 70

    Path("qlib.txt").write_text('"Rank($close, 5)",\nPower($open/$close, 2)\n')
    assert cli("convert", "qlib.txt", "--out", "ours.txt").out == "TsRank($close,5d)\nPow(Div($open,$close),2.0)\n"
