import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from alphaloom.errors import InputError
from alphaloom.methods import as_method
from alphaloom.params.space import Range
from alphaloom.tuning.sampling import Pruner, Sampler, path_of
from alphaloom.tuning.tuner import Tuner, inner_folds, pick_winner, space_of
from alphaloom.workers.runner import Runner
from tests.builders import quick_params, scrambled_after, small_bars, small_dataset

WIDER = ["--set", "tune.space.discover.pool_size=[5,8]"]


def test_the_untuned_params_stay_unless_beaten_by_a_standard_error():
    assert pick_winner(pd.Series([0, 0.02, None, -0.05]), pd.Series([0, 0.03, None, 0.01])) == 0
    assert pick_winner(pd.Series([0, 0.02, 0.01, 0.015]), pd.Series([0, 0.03, 0.005, 0.01])) == 3


def test_a_poor_trial_is_pruned_from_half_way():
    path = path_of(pd.DataFrame({"step": [10, 50, 100], "valid_ic": [0.02, 0.05, 0.04]}), 100)
    assert path == (0.02,) * 4 + (0.05,) * 6
    assert [Pruner((path,))(*state) for state in ((0.4, 0.0), (0.5, 0.03), (0.5, 0.045), (1.0, 0.0))] == [
        False,
        True,
        False,
        False,
    ]


def draws(space, untuned, count):
    sampler, asked = Sampler(space, untuned, seed=0), []
    sampler.add(untuned, 0.0)
    while len(asked) < count and (settings := sampler.ask()):
        sampler.tell(settings, -abs(hash(tuple(map(float, pd.Series(settings).explode()))) % 7), "finished")
        asked.append(settings)
    return asked


def test_draws_repeat_and_follow_each_params_type():
    space, untuned = {"a.whole": Range(5, 40, True), "a.real": Range(0, 1)}, {"a.whole": 10, "a.real": 0.1}
    asked = draws(space, untuned, 9)
    assert asked == draws(space, untuned, 9)
    assert all(isinstance(one["a.whole"], int) and 0 < one["a.real"] < 1 for one in asked)


def test_no_choice_is_tried_twice():
    asked = draws({"a.palette": [[1, 2], [3, 4], [5, 6]]}, {"a.palette": [3, 4]}, 9)
    assert sorted(one["a.palette"] for one in asked) == [[1, 2], [5, 6]]


@pytest.mark.slow
def test_the_winners_go_on_to_the_report_and_no_test_bar_chose_them(cli, project):
    starved = quick_params(data__path="bars.parquet", discover__pool_size=1)
    YAML().dump(starved.model_dump(mode="json"), Path("params.yaml"))
    cli("discover")
    cli("maple")
    cli("tune", *WIDER, "--set", "tune.seeds=2", "--set", "tune.folds=2", "--set", "tune.space.maple=null")
    figures = json.loads(Path("metrics/tune.json").read_text())
    assert figures["best"]["discover"]["pool_size"] in (5, 8)
    assert figures["alphapareto"]["trials"] == 3
    assert figures["alphapareto"]["tuned"] > figures["alphapareto"]["untuned"]
    assert len(json.loads(Path("data/models/tuned/pool.json").read_text())["exprs"]) > 1
    assert (
        Path("data/models/tuned/maple/weights.safetensors").read_bytes()
        == Path("data/models/maple/weights.safetensors").read_bytes()
    )

    def tuned():
        shutil.rmtree(".cache/runs")
        cli("tune", *WIDER, "--set", "tune.trials=2")
        files = [Path("metrics/tune.json"), *Path("data/models/tuned").rglob("*.*")]
        return {path: path.read_bytes() for path in files}

    before = tuned()
    for stage in ("predict", "backtest", "report"):
        cli(stage)
    figures = json.loads(Path("metrics/tune.json").read_text())
    winners = {f"{name}_tuned" for name in ("alphapareto", "maple") if figures[name]["winner"]}
    assert "alphapareto_tuned" in winners
    assert set(pd.read_csv("metrics/tables/methods.csv")["method"]) == {"alphapareto", "maple", *winners}
    assert "maple: maple.diversity_weight" in Path("metrics/report.html").read_text()

    scrambled_after(small_bars(), "2020-04-10").to_parquet("bars.parquet")
    for stage in ("ingest", "validate", "features"):
        cli(stage)
    assert tuned() == before


def test_tuning_needs_an_untuned_model(cli, project):
    assert "alphaloom discover" in cli("tune", fails=True).error


def test_inner_folds_are_carved_from_train():
    dataset = small_dataset()
    days = [
        [dataset.panel.days_between(*window) for window in fold.windows.values()] for fold in inner_folds(dataset, 3)
    ]
    assert days == [
        [slice(0, 490), slice(490, 595)],
        [slice(0, 385), slice(385, 490)],
        [slice(0, 280), slice(280, 385)],
    ]
    with pytest.raises(InputError, match="room for only 4"):
        inner_folds(dataset, 5)


def test_loom_can_be_tuned(tmp_path):
    settings = {"loom__libraries": [], "loom__steps": 10, "loom__zoo": 0, "discover__start": ["$high / $low"]}
    params = quick_params(tune__space__loom__zoo=[40], workers=1, **settings)
    with Runner(params, tmp_path) as runner:
        tuned = Tuner("loom", None, small_dataset(), params, runner).tune()
    assert tuned.trials["loom.zoo"].tolist() == [0, 40]
    assert tuned.fit.model.provenance.settings["zoo"] == tuned.settings["loom.zoo"] == 40


def test_a_method_is_tuned_on_its_own_section_and_what_it_reads_of_the_shared_one():
    params = quick_params(tune__space={"maple": {"alphas": [2], "steps": [5]}, "fingat": {"week": [3]}})
    spaces = {name: list(space_of(as_method(name, params), params)) for name in ("maple", "fingat", "loom")}
    assert spaces == {"maple": ["maple.alphas", "maple.steps"], "fingat": ["maple.steps", "fingat.week"], "loom": []}
    with pytest.raises(InputError, match="fingat has no setting head"):
        Tuner("fingat", None, small_dataset(), quick_params(tune__space__fingat__head=["mlp"]), Runner(params))
