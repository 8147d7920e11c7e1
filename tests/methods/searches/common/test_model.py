import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.formulas import parse
from alphaloom.methods import load_model
from alphaloom.methods.searches.common.model import PoolModel
from tests.builders import panel_from, panel_of, small_bars, small_dataset

LEVELS = PoolModel((parse("Div(1,$close)"), parse("Log(Mean($volume,10d))")), (0.5, -0.2))


def test_the_score_is_the_weighted_sum_of_zscores_with_missing_values_as_zero():
    model = PoolModel((parse("$close"), parse("$x")), (2.0, -1.0))
    panel = panel_of([[True, True, True, False]], close=[[1, 2, 3, 99]], x=[[5, np.nan, 7, 99]])
    z = np.sqrt(1.5)
    np.testing.assert_allclose(model.score(panel, slice(None)).frame["score"], [-2 * z + 1, 0, 2 * z - 1], rtol=1e-6)


def test_a_stock_with_none_of_the_values_gets_no_score():
    panel = panel_of(x=[[5, np.nan, 7]])
    assert PoolModel((parse("$x"),), (1.0,)).score(panel, slice(None)).frame["symbol"].tolist() == ["S0", "S2"]


def test_a_new_stock_waits_for_the_formulas_that_carry_the_weight():
    close = np.random.default_rng(0).lognormal(0, 0.1, (11, 3))
    close[:4, 0] = np.nan
    formulas = (parse("$close / Ref($close,10d)"), parse("$close / Ref($close,1d)"))
    slow, fast = (
        PoolModel(formulas, weights).score(panel_of(close=close), slice(None)) for weights in ((9, 1), (1, 9))
    )
    assert (len(slow.frame), len(fast.frame)) == (2, 3)


def test_a_saved_pool_scores_the_same_in_a_new_process(tmp_path):
    texts = ["Div($close,Add(Mean($close,20),1e-05))", "Mul(Constant(0.5),Std($volume,20d))"]
    model = PoolModel(tuple(map(parse, texts)), (0.1 + 0.2, -1e-05))
    model.save(tmp_path / "pool.json")
    small_dataset().panel.save(tmp_path / "panel")
    script = (
        "from pathlib import Path; from alphaloom.methods import load_model; from alphaloom.market import Panel;"
        "load_model(Path('pool.json')).score(Panel.load(Path('panel')), slice(None)).frame.to_parquet('out.parquet')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    expected = model.score(small_dataset().panel, slice(None)).frame["score"]
    np.testing.assert_array_equal(pd.read_parquet(tmp_path / "out.parquet")["score"], expected)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"exprs": ["Ref($close,-5d)", "$open"]}, "look ahead"),
        ({"weights": [1.0]}, "one finite weight for each"),
        ({"exprs": 5}, "is damaged"),
        ({"format_version": 99}, "upgrade Alphaloom"),
    ],
)
def test_a_bad_pool_file_is_refused(tmp_path, change, problem):
    path = tmp_path / "pool.json"
    LEVELS.save(path)
    content = json.loads(path.read_text())
    del content["checksum"]
    path.write_text(json.dumps(content | change))
    with pytest.raises(InputError, match=problem):
        load_model(path)


def test_a_pool_that_depends_on_levels_scores_a_shorter_file_the_same_or_refuses():
    dataset, bars = small_dataset(), small_bars()
    model = PoolModel(LEVELS.formulas, LEVELS.weights, anchors=dataset.anchors)
    today = slice(-1, None)
    shorter = panel_from(bars[bars["date"] >= "2020-01-01"])
    expected = model.score(dataset.panel, today).frame["score"]
    np.testing.assert_allclose(model.score(shorter, today).frame["score"], expected, atol=1e-5)
    lacking = bars[(bars["date"] != "2020-04-10") | (bars["symbol"] != "DEMO0000")]
    np.testing.assert_allclose(model.score(panel_from(lacking), today).frame["score"], expected, atol=0.05)
    with pytest.raises(InputError, match=r"such as Div\(1.0,\$close\), .* reach back to 2020-04-10"):
        model.score(panel_from(bars[bars["date"] >= "2020-06-01"]), today)
