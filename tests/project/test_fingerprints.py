"""Which stages a change reruns, as far as the fingerprints decide it."""

from pathlib import Path

import pytest


@pytest.fixture
def changed(cli):
    """Write these params, and return the stages whose fingerprints differ from the last call's."""
    last = {}

    def with_params(text):
        Path("params.yaml").write_text(text)
        cli("fingerprint")
        before = dict(last)
        last.update({path.stem: path.read_text() for path in Path("data/fingerprints").iterdir()})
        return {stage for stage in last if last[stage] != before.get(stage)}

    return with_params


def test_a_changed_added_or_removed_input_reaches_ingest_alone(changed):
    Path("bars").mkdir()
    Path("bars/a.csv").write_text("1")
    params = "data: {path: bars}"
    changed(params)
    Path("bars/a.csv").touch()
    assert changed(params) == set()
    Path("bars/a.csv").write_text("2")
    assert changed(params) == {"ingest"}
    Path("bars/b.csv").write_text("2")
    assert changed(params) == {"ingest"}
    Path("bars/a.csv").unlink()
    assert changed(params) == {"ingest"}


@pytest.mark.parametrize(
    ("params", "stages"),
    [
        ("data: {benchmark: mine.txt}", {"ingest"}),
        ("data: {suite: mine.txt}", {"validate"}),
        ("discover: {start_file: mine.txt}", {"discover", "loom", "tune"}),
    ],
)
def test_an_input_reaches_the_stages_that_read_it(changed, params, stages):
    Path("mine.txt").write_text("$close")
    changed(params)
    Path("mine.txt").write_text("$open")
    assert changed(params) == stages


def test_a_change_of_models_spares_those_that_stay(changed):
    changed("seed: 0")
    assert changed("backtest: {top_k: 7}") == set()
    assert changed("models: [loom]") == {"embed", "discover", "maple", "tune", "backtest", "report"}
    assert changed("models: [loom, alpha158]") == {"others", "tune", "backtest", "report"}
    assert changed("{models: [loom, alpha158], alpha158: {refit: false}}") == {"others", "tune"}
    assert changed("{models: [loom, alpha158], alpha158: {refit: false}, mlp: {steps: 3}}") == set()


def test_a_first_release_pipeline_gets_its_one_hash_which_covers_inputs_that_it_lacks(cli):
    Path("dvc.yaml").write_text("stages: {ingest: {deps: ['${data.path}${or_none}', data/code.sha256]}}")
    Path("params.yaml").write_text("data: {path: bars.csv, delistings: gone.csv}")
    hashes = []
    for bars, delistings in ("aa", "ba", "bb"):
        Path("bars.csv").write_text(bars)
        Path("gone.csv").write_text(delistings)
        cli("fingerprint")
        hashes.append(Path("data/code.sha256").read_text())
    assert hashes[0] == hashes[1] != hashes[2]
    Path("params.yaml").write_text("{data: {path: bars.csv, delistings: gone.csv}, maple: {steps: 5}, loom: {zoo: 5}}")
    cli("fingerprint")
    assert Path("data/code.sha256").read_text() == hashes[2]
    assert not Path("data/fingerprints").exists()
