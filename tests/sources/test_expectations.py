import json

import numpy as np
import pytest

from alphaloom.errors import InputError
from alphaloom.params import DataParams
from alphaloom.sources import read_market
from alphaloom.sources.expectations import check_own_suite, check_promises, gx
from tests.builders import bars_of, panel_from

BARS = bars_of({"A": [10, 11, 13], "B": [5, 5, 5]})
CLEAN = read_market(DataParams(), BARS).bars


def saved(tmp_path, **settings):
    expectation = gx.expectations.ExpectColumnValuesToBeBetween(**{"column": "return", "max_value": 0.15} | settings)
    path = tmp_path / "suite.json"
    path.write_text(json.dumps(gx.ExpectationSuite("mine", expectations=[expectation]).to_json_dict()))
    return path


@pytest.mark.parametrize(("column", "value"), [("close", np.nan), ("volume", 0), ("open", 99)])
def test_the_promises_are_checked_on_the_bars_themselves(column, value):
    check_promises(CLEAN)
    with pytest.raises(InputError, match="the clean bars: expect_"):
        check_promises(CLEAN.assign(**{column: CLEAN[column].mask(CLEAN.index == 4, value)}))


def test_the_users_suite_stops_any_load_and_names_the_bar(tmp_path):
    assert check_own_suite(CLEAN, saved(tmp_path, max_value=0.2)) == []
    with pytest.raises(InputError, match=r"to_be_between of return fails in 1 of 6 rows \(A on 2020-01-03"):
        panel_from(BARS, suite=saved(tmp_path))


def test_an_expectation_of_lower_severity_gives_a_note(tmp_path):
    (note,) = check_own_suite(CLEAN, saved(tmp_path, severity="warning"))
    assert "A on 2020-01-03" in note


def test_a_suite_that_cannot_be_run_is_refused(tmp_path):
    with pytest.raises(InputError, match="no column pe; the columns are .*close"):
        check_own_suite(CLEAN, saved(tmp_path, column="pe"))
    known = {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "close"}}
    for content, problem in [
        ({"expectations": [known | {"kwargs": {"column": "close", "row_condition": "1 > 0"}}]}, "run as code"),
        ({"expectations": [known, known | {"type": "expect_nothing"}]}, "expect_nothing"),
        ({"name": "mine"}, "lacks 'expectations'"),
    ]:
        (tmp_path / "suite.json").write_text(json.dumps(content))
        with pytest.raises(InputError, match=problem):
            check_own_suite(CLEAN, tmp_path / "suite.json")
