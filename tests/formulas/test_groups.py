"""Operators across stocks and groups, and the recursive average, as people write them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.formulas import evaluate, lacking, parse
from tests.builders import panel_of, values_of
from tests.formulas.twins import plainly

nan = np.nan


def with_sectors(panel, codes):
    return replace(panel, groups={"sector": np.array(codes, np.int32)})


def test_a_group_holds_that_days_members_that_traded():
    close = [[1, 2, 6, 9, 5, nan], [1, 2, 6, 9, 5, 3]]
    member = [[1, 1, 1, 0, 1, 1], [1, 1, 1, 1, 1, 1]]
    panel = with_sectors(panel_of(member, close=close), [[0, 0, 1, 1, -1, 0], [0, 1, 1, 1, -1, 0]])
    means = [[1.5, 1.5, 6, nan, nan, nan], [2, 17 / 3, 17 / 3, 17 / 3, nan, 2]]
    np.testing.assert_allclose(evaluate(parse("GroupMean($close,sector)"), panel), means)
    ranks = [[0.5, 1, 1, nan, nan, nan], [0.5, 1 / 3, 2 / 3, 1, nan, 1]]
    np.testing.assert_allclose(evaluate(parse("grouprank($close, Sector)"), panel), ranks)


def test_groups_of_thousands_of_stocks_match_pandas():
    rng = np.random.default_rng(0)
    x, groups = rng.integers(300, size=6000), rng.integers(-200, 200, 6000) * 1000
    grouped = pd.Series(x).groupby(groups)
    np.testing.assert_allclose(values_of("GroupRank($x,$g)", x=[x], g=[groups]), grouped.rank(pct=True), 1e-6)
    np.testing.assert_allclose(values_of("GroupMean($x,$g)", x=[x], g=[groups]), grouped.transform("mean"), 1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "Mean(GroupDemean(Delta($close,2),sector),4)",
        "GroupRank(Mean(GroupZScore($close,sector),3),Floor(Rank($x) * 3))",
        "Sum(Residual($close,$x,Ref($x,1),Rank($x)),3)",
        "Delta(Winsorize($x,1),2)",
        "Sum(IsNan(Ref($x,2)),3)",
        "TradeWhen($x > 1,Backfill($x,3),$x < -1,6)",
    ],
)
def test_matches_the_plain_version_through_gaps_and_changes_of_sector(text):
    rng = np.random.default_rng(1)
    shape = (280, 12)
    traded = (rng.random(shape) > 0.1) & (np.arange(shape[0])[:, None] >= rng.integers(9, size=shape[1]))
    close = np.where(traded, rng.lognormal(size=shape), nan)
    x = np.where(traded & (rng.random(shape) > 0.1), rng.normal(size=shape), nan)
    panel = with_sectors(panel_of(rng.random(shape) > 0.05, close=close, x=x), rng.integers(-1, 3, shape))
    formula = parse(text)
    assert parse(str(formula)) == formula
    expected = plainly(formula, panel)
    assert np.isfinite(expected).mean() > 0.1
    np.testing.assert_allclose(evaluate(formula, panel), expected, 1e-4, 1e-5)


def test_a_residual_ignores_a_regressor_that_repeats_another():
    x, y = np.random.default_rng(2).normal(size=(2, 3, 50))
    np.testing.assert_allclose(
        values_of("Residual($y,$x,$x * 3 + 1,5)", x=x, y=y), values_of("Residual($y,$x)", x=x, y=y), atol=1e-6
    )
    assert (values_of("Residual($x * 3,$x)", x=x) == 0).all()


@pytest.mark.parametrize(("n", "m"), [(13, 2), (3, 1), (5, 5)])
def test_sma_is_the_recursive_average(n, m):
    x = np.random.default_rng(3).normal(size=200)
    expected = pd.Series(x).ewm(alpha=m / n, adjust=False).mean()
    np.testing.assert_allclose(values_of(f"SMA($x,{n},{m})", x=x)[100:], expected[100:], atol=2e-4)


def test_a_formula_is_refused_by_name_without_its_groups():
    panel = panel_of(close=[[1, 2]])
    with pytest.raises(InputError, match=r"GroupRank\(\$close,sector\) needs sectors.*data.sectors"):
        evaluate(parse("GroupRank($close,sector)"), panel)
    assert lacking(parse("GroupRank($close,industry)"), with_sectors(panel, [[0, 0]])) == "industries"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("sector + 1", "can only end a call"),
        ("GroupRank(sector,$close)", "can only end a call"),
        ("GroupRank($close,country)", "expected one of sector, industry, subindustry"),
        ("SMA($close,20)", "a simple average is Mean"),
        ("SMA($close,2,13)", "0 < m <= n"),
        ("SMA($close,1000,1)", "look-back"),
        ("Residual($close" + ",$x" * 9 + ")", "expected '\\)'"),
    ],
)
def test_a_misuse_is_explained(text, problem):
    with pytest.raises(InputError, match=problem):
        parse(text)
