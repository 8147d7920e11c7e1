import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.market import Dataset
from tests.builders import assert_same_panel, dataset_from, scrambled_after, small_bars, small_dataset

SPLIT = {
    "split__train": ["2018-01-01", "2019-06-30"],
    "split__valid": ["2019-07-01", "2019-12-31"],
    "split__test": ["2020-01-01", "2021-12-31"],
}


def test_unset_windows_share_the_days_in_order():
    dataset = small_dataset()
    assert [dataset.days(name) for name in ("train", "valid", "test")] == [
        slice(0, 490),
        slice(490, 595),
        slice(595, 700),
    ]


def test_unset_windows_fill_the_days_that_the_others_leave():
    dataset = dataset_from(small_bars(), split__test=SPLIT["split__test"])
    assert dataset.days("train").stop == dataset.days("valid").start
    assert dataset.days("valid").stop == dataset.days("test").start


@pytest.mark.parametrize(
    ("split", "problem"),
    [
        (
            {"split__test": ["2021-01-01", "2021-12-31"]},
            "split.test .* the data runs from 2018-01-01 to 2020-09-04",
        ),
        (SPLIT | {"split__valid": ["2019-06-01", "2019-12-31"]}, "must follow split.train"),
        (SPLIT | {"split__valid": ["2019-07-01", "2019-07-15"]}, "split.valid has 11 trading days"),
    ],
)
def test_an_impossible_split_is_refused(split, problem):
    with pytest.raises(InputError, match=problem):
        dataset_from(small_bars(), **split)


def test_the_cut_features_are_the_same_bytes_whatever_happens_later(tmp_path):
    bars = small_bars()
    newcomer = bars[(bars["symbol"] == "DEMO0001") & (bars["date"] > "2020-03-01")].assign(symbol="AAA")
    changed = pd.concat([scrambled_after(bars, "2019-12-31"), newcomer])
    for name, table in {
        "plain": bars,
        "changed": changed,
        "shorter": bars[bars["date"] < "2020-06-01"],
    }.items():
        dataset_from(table, **SPLIT).without_test().save(tmp_path / name)
    for path in (tmp_path / "plain").iterdir():
        assert path.read_bytes() == (tmp_path / "changed" / path.name).read_bytes()
        assert path.read_bytes() == (tmp_path / "shorter" / path.name).read_bytes()


def test_features_come_back_mapped_and_read_only(tmp_path):
    small_dataset().save(tmp_path / "features")
    loaded = Dataset.load(tmp_path / "features")
    assert_same_panel(loaded.panel, small_dataset().panel)
    np.testing.assert_array_equal(loaded.labels, small_dataset().labels)
    assert loaded.split == small_dataset().split
    assert isinstance(loaded.panel.fields["close"].base, np.memmap)
    with pytest.raises(ValueError, match="read-only"):
        loaded.panel.fields["close"][0, 0] = 1


@pytest.mark.parametrize("name", ["fields.close.npy", "panel.json", "dataset.json"])
def test_a_damaged_cache_names_its_file(tmp_path, name):
    small_dataset().save(tmp_path / "features")
    path = tmp_path / "features" / name
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        Dataset.load(tmp_path / "features")
