import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from alphaloom.sources import cache, loading
from alphaloom.storage import file_states
from benchmarks.qlib_store import write_store
from tests.builders import assert_same_panel, bars_of, panel_from

BARS = bars_of({"A": [10, 11, 12], "B": [5, 6, 7]})


@pytest.fixture
def reads(monkeypatch, tmp_path):
    """Cache even small, new files. The list grows whenever bars are really read."""
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "LEAST_INPUT_BYTES", 0)
    monkeypatch.setattr(file_states, "_SETTLED_NANOSECONDS", -(10**9))
    calls, read_market = [], loading.read_market
    monkeypatch.setattr(loading, "read_market", lambda *given, **more: calls.append(1) or read_market(*given, **more))
    return calls


@pytest.fixture
def bars(tmp_path):
    (tmp_path / "bars").mkdir()
    for symbol, stock in BARS.groupby("symbol"):
        stock.to_csv(tmp_path / f"bars/{symbol}.csv", index=False)
    return tmp_path / "bars"


def test_a_second_load_reads_no_bars_and_repeats_the_notes(reads, bars, caplog):
    assert_same_panel(panel_from(bars), panel_from(bars))
    assert len(reads) == 1
    assert caplog.text.count("$vwap is left out") == 2
    panel_from(bars, market="us")
    assert len(reads) == 2


def test_a_changed_added_or_deleted_file_is_never_served_from_the_cache(reads, bars, tmp_path):
    panel_from(bars)
    before, text = (bars / "A.csv").stat(), (bars / "A.csv").read_text()
    while (bars / "A.csv").stat().st_ctime_ns == before.st_ctime_ns:  # the same size and modification time
        (bars / "A.csv").write_text(text.replace("12.0", "13.0"))
        os.utime(bars / "A.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert panel_from(bars).quotes["close"][-1, 0] == 13
    (bars / "C.csv").write_text(text.replace("A", "C"))
    assert panel_from(bars).symbols == ("A", "B", "C")
    (bars / "B.csv").unlink()
    assert panel_from(bars).symbols == ("A", "C")
    for members in ("A", "C, "):
        (tmp_path / "members.csv").write_text(f"symbol,start,end\n{members[0]},2019-01-01,{members[2:]}\n")
        assert panel_from(bars, tmp_path / "members.csv").symbols == (members[0],)


def test_new_bars_replace_their_own_entry_and_no_other(reads, bars, tmp_path, monkeypatch):
    for project in ("one", "two"):
        shutil.copytree(bars, tmp_path / project / "bars")
        monkeypatch.chdir(tmp_path / project)
        panel_from(Path("bars"))
    longer = bars_of({"A": [10, 11, 12, 13]})
    longer.to_csv("bars/A.csv", index=False)
    assert len(panel_from(Path("bars")).dates) == 4
    assert len(list(tmp_path.glob("cache/*"))) == 2
    monkeypatch.chdir(tmp_path / "one")
    assert len(panel_from(Path("bars")).dates) == 3
    assert len(reads) == 3


def test_a_store_is_read_again_when_a_field_or_its_list_of_stocks_changes(reads, tmp_path):
    store = tmp_path / "store"
    write_store(store, panel := panel_from(BARS), {name: panel.fields[name] for name in panel.fields})
    assert panel_from(store).symbols == ("A", "B")
    np.array([0, 7, 7, 7], "<f4").tofile(store / "features/a/volume.day.bin")
    assert (panel_from(store).quotes["volume"][:, 0] == 7).all()
    (store / "instruments/all.txt").write_text("B\n")
    assert panel_from(store).symbols == ("B",)


@pytest.mark.parametrize("name", ["fields.close.npy", "panel.json", ".entry.json"])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_a_damaged_entry_is_rebuilt(reads, bars, tmp_path, name, damage):
    first = panel_from(bars)
    damage(next(tmp_path.glob(f"cache/*/{name}")))
    assert_same_panel(panel_from(bars), first)
    assert_same_panel(panel_from(bars), first)
    assert len(reads) == 2


def test_files_that_are_still_being_written_are_not_cached(reads, bars, monkeypatch):
    monkeypatch.setattr(file_states, "_SETTLED_NANOSECONDS", 10**12)
    assert_same_panel(panel_from(bars), panel_from(bars))
    assert len(reads) == 2


def test_the_cache_keeps_within_its_size_and_leaves_other_files_alone(reads, bars, tmp_path, monkeypatch):
    panel_from(bars)
    (tmp_path / "cache/panel-of-my-own").mkdir()
    monkeypatch.setattr(cache, "MOST_BYTES", 2.5 * sum(path.stat().st_size for path in tmp_path.glob("cache/*/[!.]*")))
    for market in ("us", "jp", "cn"):
        panel_from(bars, market=market)
    assert len(list(tmp_path.glob("cache/*"))) == 3
    assert (tmp_path / "cache/panel-of-my-own").is_dir()


def test_a_cache_that_cannot_be_written_costs_only_time(reads, bars, tmp_path):
    (tmp_path / "cache").write_text("a file in its place")
    assert_same_panel(panel_from(bars), panel_from(BARS))
