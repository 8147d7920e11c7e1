import errno
import importlib
import json

import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.storage.files import reading, replacing, write_csv, write_text


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    write_text(tmp_path / "pool.json", "old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "pool.json") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "out.csv", pd.DataFrame({"symbol": pd.Categorical(["=1+1", "A"]), "score": [-1.5, 2]}))
    assert (tmp_path / "out.csv").read_text() == "symbol,score\n'=1+1,-1.5\nA,2\n"


def test_a_full_disk_names_the_file_and_keeps_the_old_one(tmp_path):
    write_text(tmp_path / "pool.json", "old")
    with pytest.raises(OSError, match="cannot be written: No space left.*pool.json"), replacing(tmp_path / "pool.json"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (tmp_path / "pool.json").read_text() == "old"


@pytest.mark.parametrize(
    ("read", "error"),
    [
        (lambda: json.loads("{"), InputError),
        (lambda: json.loads("{}")["weights"], InputError),
        (lambda: json.loads("[]").items(), InputError),
        (lambda: list(json.loads("5")), InputError),
        (lambda: json.lodas("{}"), AttributeError),
        (lambda: json.loads("{}", "more"), TypeError),
        (lambda: importlib.import_module("alphaloom.absent"), ImportError),
    ],
)
def test_bad_content_is_called_damage_and_a_bug_is_not(tmp_path, read, error):
    with pytest.raises(error), reading(tmp_path, "a pool"):
        read()
