"""The dialects wq and gtja."""

# ruff: noqa: RUF001

from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alphaloom.errors import InputError
from alphaloom.formulas import OPERATORS, evaluate, parse, register_operator
from alphaloom.formulas.lists import read_formulas
from alphaloom.formulas.printing import infix
from alphaloom.formulas.published import VOCABULARIES
from tests.builders import panel_of

DIALECTS = list(VOCABULARIES)


@pytest.mark.parametrize(
    ("dialect", "text", "ours"),
    [
        ("wq", "Alpha#6: (-1 * Correlation(OPEN, volume, 10))", "-1 * CorrOrZero($open, $volume, 10)"),
        ("wq", "decay_linear(delta(vwap, 3.51013), 7.99)", "WMA(Delta($vwap, 3), 7)"),
        (
            "wq",
            "adv20 < volume ? 1 : low > 2 || !high ? 0 : (-1 * 1)",
            "If(Mean($volume, 20) < $volume, 1, If($low > 2 | Not($high), 0, -1))",
        ),
        ("wq", "IndNeutralize(vwap, IndClass.subindustry)", "GroupDemean($vwap, subindustry)"),
        ("wq", "group_rank(eps / close, densify(sector))", "GroupRank($eps / $close, sector)"),
        ("wq", "group_neutralize(returns, market)", "GroupDemean($returns, 1)"),
        ("wq", "min(close, 5) - max(close, open)", "Min($close, 5) - Greater($close, $open)"),
        (
            "wq",
            "max(returns, 0) + min(returns, 1) + min(returns, 3.0)",
            "Greater($returns, 0) + Less($returns, 1) + Less($returns, 3)",
        ),
        ("wq", "ts_argmax(close, 9) + ts_arg_max(close, 9)", "IdxMax($close, 9) + (9 - IdxMax($close, 9))"),
        ("wq", "winsorize(ts_backfill(eps, lookback=60), std=3)", "Winsorize(Backfill($eps, 60), 3)"),
        (
            "wq",
            "d = 2 * 10; g = industry;\n a = ts_mean(close, d); /* why */ a = a / close; # so\n group_zscore(a, g);",
            "GroupZScore(Mean($close, 20) / $close, industry)",
        ),
        ("wq", "ts_regression(close, ts_step(1), 20, rettype=2)", "Slope($close, 20)"),
        (
            "wq",
            "trade_when(volume > adv20, -returns, -1)",
            "TradeWhen($volume > Mean($volume, 20), -$returns, -1, 250)",
        ),
        (
            "wq",
            "（close – open）× 2 − quantile（low，driver＝“Gaussian”）",
            "($close - $open) * 2 - NormInv(Rank($low) - CsMean(Rank($low)) + 0.5)",
        ),
        ("gtja", "Alpha14 CLOSE=OPEN&VOL>0？HGIH：-LOW;", "If($close == $open & $volume > 0, $high, -$low)"),
        ("gtja", "(CLOSE-LOW)./(HIGH-LOW).*VOLUME^(1/2)", "($close - $low) / ($high - $low) * $volume ^ 0.5"),
        ("gtja", "WMA(RET,12)+DECAYLINEAR(RET,12)", "Decay($returns, 12, 0.9) + WMA($returns, 12)"),
        ("gtja", "SMA(CLOSE,4,2)", "Decay($close, 14, 0.5)"),
        ("gtja", "REGBETA(CLOSE,SEQUENCE(6))-regbeta(close,sequence,20)", "Slope($close, 6) - Slope($close, 20)"),
        ("gtja", "MAX(LD,0)/MAX(CLOSE,15)", "Greater(Ref($low, 1) - $low, 0) / Max($close, 15)"),
        ("gtja", "COUNT(BANCHMARKINDEXCLOSE<BANCHMARKINDEXOPEN,50)", "Sum($market_intraday < 0, 50)"),
        (
            "gtja",
            "RANK(SUM(CORR(RANK(VOLU ME), RANK(VWAP)), 6), 2)",
            "Rank(Sum(CorrOrZero(Rank($volume), Rank($vwap), 6), 2))",
        ),
    ],
)
def test_readings(dialect, text, ours):
    assert infix(parse(text, dialect)) == ours


def frames(*names):
    rng = np.random.default_rng(0)
    return {name: pd.DataFrame(rng.normal(size=(120, 9)).astype(np.float32)).astype(float) for name in names}


def less_day_mean(x):
    return x.sub(x.mean(axis=1), axis=0)


def slope(y, x):
    return y.rolling(10).cov(x) / x.rolling(10).var()


def filtered_slope(a, b):
    up = b > 0
    slopes = {stock: a[stock][up[stock]].tail(up[stock].tail(30).sum()) for stock in a}
    return pd.DataFrame([{stock: np.polyfit(b[stock][y.index], y, 1)[0] for stock, y in slopes.items()}])


normal_quantile = np.vectorize(NormalDist().inv_cdf)
TWINS = [
    ("wq", "signedpower(a, 0.5)", lambda a, b: np.sign(a) * a.abs() ** 0.5),
    ("wq", "scale(a, 3)", lambda a, b: 3 * a.div(a.abs().sum(axis=1), axis=0)),
    ("wq", "normalize(a, limit=1)", lambda a, b: less_day_mean(a).clip(-1, 1)),
    ("wq", "normalize(a, useStd=true)", lambda a, b: less_day_mean(a).div(a.std(axis=1, ddof=0), axis=0)),
    ("wq", "quantile(a, sigma=2)", lambda a, b: 2 * normal_quantile((a.rank(axis=1) - 0.5) / 9)),
    ("wq", "ts_quantile(a, 10)", lambda a, b: normal_quantile((a.rolling(10).rank().tail(1) - 0.5) / 10)),
    ("wq", "ts_zscore(a, 10)", lambda a, b: (a - a.rolling(10).mean()) / a.rolling(10).std()),
    ("wq", "ts_scale(a, 10, constant=1)", lambda a, b: (a - a.tail(10).min()) / np.ptp(a.tail(10), axis=0) + 1),
    ("wq", "ts_regression(a, b, 10, lag=1, rettype=2)", lambda a, b: slope(a, b.shift())),
    ("wq", "ts_regression(a, b, 10, 0, 1)", lambda a, b: a.tail(10).mean() - slope(a, b) * b.tail(10).mean()),
    ("wq", "ts_regression(a, b, 10)", lambda a, b: a - a.tail(10).mean() - slope(a, b) * (b - b.tail(10).mean())),
    ("wq", "add(log(a), b, 1, filter=true)", lambda a, b: np.log(a.where(a > 0)).fillna(0) + b + 1),
    ("wq", "ts_count_nans(a > 0 ? a : nan, 10)", lambda a, b: (a <= 0).rolling(10).sum()),
    ("wq", "bucket(rank(a), range='0, 1, 0.25')", lambda a, b: np.ceil(a.rank(axis=1, pct=True) * 4)),
    ("wq", "bucket(a, buckets='-1,0.5')", lambda a, b: np.digitize(a, [-1, 0.5])),
    ("wq", "vector_neut(a, b)", lambda a, b: a - b.mul((a * b).sum(axis=1) / (b * b).sum(axis=1), axis=0)),
    (
        "wq",
        "group_mean(a, abs(b), market)",
        lambda a, b: np.full((1, 9), np.average(a.iloc[-1], weights=b.abs().iloc[-1])),
    ),
    ("gtja", "SMA(A,13,2)", lambda a, b: a.ewm(alpha=2 / 13, adjust=False).mean()),
    ("gtja", "WMA(A,5)", lambda a, b: sum(0.9**age * a.shift(age) for age in range(5)) / 4.0951),
    ("gtja", "HIGHDAY(A,10)", lambda a, b: a.rolling(10).apply(lambda window: window[::-1].argmax(), raw=True)),
    ("gtja", "SUMIF(A,10,B>0)/COUNT(B,10)", lambda a, b: a.where(b > 0, 0).rolling(10).mean()),
    ("gtja", "REGBETA(FILTER(A,B>0),FILTER(B,B>0),30)", filtered_slope),
]


@pytest.mark.parametrize(("dialect", "text", "twin"), TWINS, ids=[text for _, text, _ in TWINS])
def test_a_translation_has_the_defined_value(dialect, text, twin):
    fields = frames("a", "b")
    values = evaluate(parse(text, dialect), panel_of(**fields))
    np.testing.assert_allclose(values[-1], np.asarray(twin(**fields))[-1], atol=2e-4, equal_nan=False)


@pytest.mark.parametrize(
    ("dialect", "text", "problem"),
    [
        ("wq", "hump(close)", "wq's hump can't be translated"),
        ("wq", "scale(close, longscale=2)", "wq's scale can't be translated: its longscale"),
        ("wq", "quantile(close, driver=cauchy)", "its driver can only be gaussian"),
        ("wq", "ts_regression(close, open, 9, rettype=8)", "its rettype"),
        ("wq", "min(zscore(close), 3)", "a window in Alpha101, and a bound in BRAIN"),
        ("wq", "ts_maen(close, 5)", "did you mean ts_mean"),
        ("wq", "ts_mean(close)", r"as in ts_mean\(x, d\)"),
        ("wq", "rank(close, speed=1)", "speed"),
        ("wq", "ts_mean(close, volume)", "should be a number"),
        ("wq", "delay(close, -1)", "look ahead"),
        ("wq", "d = 1 - 1.5; delta(close, d)", "look ahead"),
        ("wq", "sum(close, 0.9)", "at least 1 day"),
        ("wq", "close * IndClass.sector", "is a group"),
        ("wq", "indneutralize(close, IndClass.country)", "isn't a level"),
        ("wq", "close; open", "expected the end"),
        ("wq", "close > open ? 1", "expected ':'"),
        ("wq", "10² * close", "expected the end"),
        ("gtja", "CLOSE>OPEN?RET*SELF:SELF", "gtja's SELF can't be translated"),
        ("gtja", "WMA((REGRESI(CLOSE/DELAY(CLOSE)-1,MKT,SMB,HML，60))^2,20)", "gtja's MKT can't be translated"),
        ("gtja", "MEAN(FILTER(RET,RET>0),20)", "only go into a regression"),
        ("gtja", "REGBETA(CLOSE,SEQUENCE(6),20)", "one window"),
        ("gtja", "SMA(CLOSE,2,3)", "0 < m <= n"),
    ],
)
def test_refusals_name_their_cause(dialect, text, problem):
    with pytest.raises(InputError, match=f"column .*{problem}"):
        parse(text, dialect)


@pytest.mark.parametrize(
    ("text", "dialect", "others"),
    [
        ("rank(ts_argmax(close, 5))", "alphaloom", "wq"),
        ("SMA(CLOSE-DELAY(CLOSE,5),5,1)", "wq", "gtja"),
        ("rank(close)", "alphaloom", "wq or gtja"),
        ("Rank($close, 20)", "alphaloom", "qlib or alphagen"),
    ],
)
def test_a_refusal_names_the_dialects_that_would_read_it(text, dialect, others):
    with pytest.raises(InputError, match=f"It parses in the dialect {others}\n"):
        parse(text, dialect)


@pytest.mark.parametrize(
    "text",
    [
        "a = close;" + "a = a + a;" * 300 + "a",
        "a = close;" + "a = abs(a);" * 300 + "a",
        "ts_scale(" * 60 + "close" + ",2)" * 60,
        "1?1:" * 900 + "1",
        "1?" * 1900,
        "!" * 3000,
        "1|1&1<1+1*abs(" * 250,
        "abs(" + "ts_step(" * 400,
        "max(" + "a," * 1500 + "a)",
        "sum(close, 1e30)",
        "adv99999",
    ],
    ids=lambda text: text[:24],
)
def test_expansion_and_nesting_are_bounded(text):
    with pytest.raises(InputError, match="deep|limit"):
        parse(text, "wq")


def soup(dialect):
    vocabulary = VOCABULARIES[dialect]
    leaves = st.sampled_from(
        ["close", "sector", "sequence", "nan", "0", "1", "2.5", "-3", "20", "1e38", "'0,1,.5'", "("]
    )
    names = st.sampled_from(sorted({**vocabulary.functions, **vocabulary.helpers}))
    signs = st.sampled_from(["+", "/", "^", "<", "=", "||", "?1:", ";", ","])

    def compound(parts):
        calls = st.builds(lambda name, items: f"{name}({','.join(items)})", names, st.lists(parts, max_size=4))
        return calls | st.tuples(parts, signs, parts).map("".join)

    return st.tuples(st.recursive(leaves, compound, max_leaves=6), st.just(dialect))


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.one_of(*map(soup, DIALECTS)))
def test_any_text_is_refused_or_has_a_formula_that_can_be_stored(case):
    try:
        formula = parse(*case)
    except InputError as error:
        assert "column" in str(error)
    else:
        assert parse(str(formula)) == formula == parse(infix(formula))


def test_a_file_pasted_from_a_paper(tmp_path):
    path = tmp_path / "pasted.txt"
    path.write_text(
        "# from the appendix\n"
        "Alpha#12: (sign(delta(volume, 1)) * (-1 *\ndelta(close, 1)))\n"
        "Alpha#41: (high * low)^0.5\n– vwap\n\n"
        "a = close / open;  # a statement\n\nb = rank(a);\n-b\n"
        "-returns\n"
        '"ts_mean(close, 5)",\n'
        "close /\n  open\n",
        "utf-8",
    )
    named = read_formulas(path, dialect="wq")
    assert [name for name, _ in named[:2]] == ["Alpha#12", "Alpha#41"]
    assert [infix(formula) for _, formula in named] == [
        "Sign(Delta($volume, 1)) * (-1 * Delta($close, 1))",
        "($high * $low) ^ 0.5 - $vwap",
        "-Rank($close / $open)",
        "-$returns",
        "Mean($close, 5)",
        "$close / $open",
    ]
    path.write_text("Alpha1 CLOSE-OPEN\nAlpha2\nMEAN(CLOSE,\n5)\nAlpha3: MEAN(CLOSE)\n")
    with pytest.raises(InputError, match="line 5"):
        read_formulas(path, dialect="gtja")


def test_the_manual_lists_each_of_worldquants_functions():
    manual, vocabulary = (Path(__file__).parents[2] / "docs/libraries.md").read_text("utf-8"), VOCABULARIES["wq"]
    assert [name for name in (*vocabulary.functions, *vocabulary.refusals) if f"`{name}`" not in manual] == []


def test_a_users_operator_can_be_called(monkeypatch):
    monkeypatch.setattr(OPERATORS, "_custom", {})
    register_operator("Spread", np.ptp, over="window", unit="kept")
    assert str(parse("rank(spread(returns, 5.5))", "wq")) == "Rank(Spread($returns,5d))"
