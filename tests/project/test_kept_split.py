"""New bars under the default split."""

import json
from datetime import date
from pathlib import Path

import pytest

from alphaloom.errors import InputError
from alphaloom.params import build_params
from alphaloom.project.provenance import read_stamp
from tests.builders import dataset_from, small_bars


@pytest.fixture
def features(cli):
    """Build the features of the bars between two dates, and return their windows and the cut ones' hash."""
    Path("params.yaml").write_text("data: {path: bars.parquet}")

    def of(last, first="2018-01-01"):
        bars = small_bars()
        bars[bars["date"].between(first, last)].to_parquet("bars.parquet")
        for stage in ("ingest", "validate", "features"):
            cli(stage)
        whole = Path("data/features/whole")
        return json.loads((whole / "dataset.json").read_text())["split"], read_stamp(whole)["cut"]

    return of


def test_new_days_only_lengthen_the_test_window(features):
    before, cut = features("2020-06-30")
    after, cut_after = features("2020-07-31")
    assert cut_after == cut
    assert after == before | {"test": [before["test"][0], "2020-07-31"]}


@pytest.mark.parametrize(
    ("last", "first"), [("2020-09-04", "2018-01-01"), ("2019-11-29", "2018-01-01"), ("2020-01-10", "2018-03-01")]
)
def test_much_longer_shorter_or_other_bars_are_shared_afresh(features, last, first):
    features("2019-12-31")
    windows, _ = features(last, first)
    bars = small_bars()
    afresh = dataset_from(bars[bars["date"].between(first, last)]).split.windows
    assert windows == {name: [str(day) for day in window] for name, window in afresh.items()}


def test_as_of_fixes_the_windows_anywhere():
    bars = small_bars()
    then = dataset_from(bars[bars["date"] <= "2019-12-31"]).split.windows
    assert dataset_from(bars, split__as_of="2019-12-31").split.windows == then | {
        "test": (then["test"][0], date(2020, 9, 4))
    }
    with pytest.raises(InputError, match="as_of has no effect"):
        build_params({"split.as_of": "2019-12-31", "split.test": ["2020-01-01", "2020-09-04"]})
