"""We replace only what we wrote."""

import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alphaloom.errors import InputError
from alphaloom.storage import results
from alphaloom.storage.files import write_csv
from alphaloom.storage.result_kinds import RANKED_LIST, STUDY
from alphaloom.storage.results import RECORD, FileResult, FolderResult

NOTE = FileResult("note")
PAIR = FolderResult("pair", ("a.txt", "b.txt", "model/c.txt"), lambda path: False)


def write(path, text, kind=NOTE):
    kind.claim(path)
    with kind.writing(path) as draft:
        draft.write_text(text)


def write_pair(folder, text, names=PAIR.files):
    with PAIR.writing(folder) as draft:
        for name in names:
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def test_only_an_unchanged_result_of_the_same_kind_is_replaced(tmp_path):
    path = tmp_path / "new/note.txt"
    write(path, "one")
    write(path, "two")
    with pytest.raises(InputError, match="left alone"):
        write(path, "three", FileResult("other"))
    path.write_text("two, and my remark")
    with pytest.raises(InputError, match="left alone"):
        write(path, "three")
    assert path.read_text() == "two, and my remark"


def test_links_and_modes_stay_and_an_empty_file_is_filled(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.touch(mode=0o600)
    link.symlink_to(real)
    for text in ("one", "two"):
        write(link, text)
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "two", 0o600)
    real.chmod(0o400)
    with pytest.raises(InputError, match="read-only"):
        write(link, "three")


def test_a_pipe_and_a_file_that_the_shell_opened_are_written_into(tmp_path):
    pipe, heard = tmp_path / "pipe", []
    os.mkfifo(pipe)
    listener = threading.Thread(target=lambda: heard.append(pipe.read_text()), daemon=True)
    listener.start()
    write(pipe, "one")
    listener.join(10)
    assert (heard, pipe.is_fifo()) == (["one"], True)

    (tmp_path / "log").write_text("before,")
    with (tmp_path / "log").open("a") as log:
        write(Path(f"/dev/fd/{log.fileno()}"), "after")
    assert (tmp_path / "log").read_text() == "before,after"


def test_a_folder_keeps_the_users_files_loses_our_stale_ones_and_can_be_moved(tmp_path):
    write_pair(tmp_path / "run", "one")
    folder = (tmp_path / "run").rename(tmp_path / "moved")
    (folder / "model/notes.txt").write_text("mine")
    write_pair(folder, "two", ["a.txt", "model/c.txt"])
    found = {path.name: path.read_text() for path in folder.rglob("*.txt")}
    assert found == {"a.txt": "two", "c.txt": "two", "notes.txt": "mine"}


@pytest.mark.parametrize("name", ["a.txt", "b.txt/inside", "model", "model/.git/HEAD"])
def test_a_folder_with_a_users_file_in_the_way_is_left_as_it_was(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError):
        PAIR.claim(tmp_path)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_command_killed_between_two_files_can_be_run_again(tmp_path, monkeypatch):
    write_pair(tmp_path, "one")
    publish = results._publish

    def killed(draft, path):
        publish(draft, path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(results, "_publish", killed)
        write_pair(tmp_path, "two")
    write_pair(tmp_path, "three")
    assert {path.read_text() for path in tmp_path.rglob("*.txt")} == {"three"}


@pytest.mark.parametrize("seed", range(10))
def test_a_ranked_list_is_told_from_a_users_table_of_its_shape(tmp_path, seed):
    scores = -np.sort(np.random.default_rng(seed).normal(size=20))
    table = pd.DataFrame({"date": "2024-01-02", "symbol": [f"S{n}" for n in range(20)], "score": scores})
    single, path = table.astype({"score": "float32"}), tmp_path / "today.csv"
    write_csv(path, single, digits=8)
    RANKED_LIST.claim(path)
    ranks = table.assign(score=range(20, 0, -1))
    for mine in (table, table.round(2), table.round(6), ranks, single[::-1], single.assign(note="buy")):
        mine.to_csv(path, index=False)
        with pytest.raises(InputError, match="left alone"):
            RANKED_LIST.claim(path)


def test_a_studys_tables_are_known_without_a_record(tmp_path):
    published = Path(__file__).parents[2] / "docs/results/walk_forward"
    shutil.copytree(published, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(RECORD))
    STUDY.claim(tmp_path)
    (tmp_path / "summary.md").write_text("What I make of it")
    with pytest.raises(InputError, match="summary.md"):
        STUDY.claim(tmp_path)
