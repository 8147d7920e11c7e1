import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom import api
from alphaloom.errors import InputError
from alphaloom.formulas import evaluate, parse
from alphaloom.formulas.lists import LIBRARIES, named_formulas
from alphaloom.formulas.published import texts
from alphaloom.formulas.published.libraries import UNTRANSLATABLE, alpha101, alpha191
from tests.builders import small_bars, small_dataset


def as_pasted(text):
    """With a PDF's dashes, full-width marks and line breaks."""
    return text.swapcase().replace("-", "\u2013").replace("(", "\uff08").replace(",", "\uff0c\n")


@pytest.mark.parametrize(("library", "dialect", "count"), [("alpha101", "wq", 101), ("alpha191", "gtja", 191)])
def test_every_printed_formula_parses_to_its_librarys(library, dialect, count):
    formulas = LIBRARIES[library]()
    assert list(texts.printed(library)) == list(range(1, count + 1))
    for number, text in texts.printed(library).items():
        name = f"{library}_{number:03d}"
        if name in UNTRANSLATABLE:
            with pytest.raises(InputError, match="can't be translated"):
                parse(text, dialect)
        else:
            assert parse(f"Alpha#{number}: {as_pasted(text)}", dialect) == formulas[name]


@pytest.mark.parametrize("number", texts.ERRATA)
def test_only_what_has_no_meaning_as_printed_is_corrected(number):
    with pytest.raises(InputError):
        evaluate(parse(f"({texts.printed('alpha191')[number]})", "gtja"), small_dataset().panel)


@pytest.mark.parametrize(("theirs", "original"), [(5, 26), (32, 15), (86, 46), (99, 13), (113, 45), (170, 47)])
def test_what_alpha191_took_from_alpha101_is_the_same_formula(theirs, original):
    assert alpha191()[f"alpha191_{theirs:03d}"] == alpha101()[f"alpha101_{original:03d}"]


def test_a_library_names_what_the_data_cannot_support(caplog):
    values = api.values(["alpha101", "alpha191"], small_bars()).drop(columns=["date", "symbol"])
    left_out = set(re.findall(r"alpha1[09]1_\d+", caplog.text))
    assert len(values.columns) + len(left_out) == 101 + 191
    assert not left_out & set(values.columns)
    assert "no $cap, so alpha101 leaves out alpha101_056." in caplog.text
    assert len(values.columns) == 82 + 188
    assert values.notna().any().all()


def test_one_formula_by_its_number():
    assert named_formulas(["Alpha101_42"]) == [("alpha101_042", parse("Rank($vwap - $close) / Rank($vwap + $close)"))]
    with pytest.raises(InputError, match="its own last value"):
        named_formulas(["alpha191_143"])
    with pytest.raises(InputError, match="there is no alpha101_102"):
        named_formulas(["alpha101_102"])


def test_the_commands_take_the_dialects(cli):
    small_bars().to_parquet("bars.parquet")
    Path("paper.txt").write_text("Alpha15 OPEN/DELAY(CLOSE,1)\u20131\n", "utf-8")
    assert (
        cli("convert", "paper.txt", "--dialect", "gtja", "--out", "ours.txt").out
        == "Sub(Div($open,Ref($close,1d)),1.0)\n"
    )
    gap = "open / delay(close, 1) - 1"
    assert "dialect wq or gtja" in cli("eval", gap, "--data", "bars.parquet", fails=True).error
    cli("eval", gap, "alpha191_015", "--dialect", "wq", "--data", "bars.parquet", "--values", "values.parquet")
    values = pd.read_parquet("values.parquet")
    np.testing.assert_array_equal(values[gap], values["alpha191_015"])


def test_both_libraries_run_on_real_a_shares(real_data):
    folder = real_data / "cn"
    bars = pd.read_parquet(folder / "bars.parquet")
    bars = bars[bars["symbol"].isin(bars["symbol"].unique()[:100]) & bars["date"].astype(str).between("2016", "2019")]
    panel = api.load_bars(
        bars, sectors=folder / "sectors.csv", fundamentals=folder / "dividends.csv.gz", fields={"shares": "shares"}
    )
    values = api.values(["alpha101", "alpha191"], panel).set_index(["date", "symbol"])
    assert len(values.columns) == 101 + 188
    last_day = values.loc[values.index[-1][0]]
    assert last_day.notna().mean().min() > 0.4
    assert last_day.nunique().min() > 1
