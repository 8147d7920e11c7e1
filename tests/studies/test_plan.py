from pathlib import Path

import pytest

from alphaloom.errors import InputError
from alphaloom.params import Params, build_params
from alphaloom.studies.plan import read_plan

STUDIES = Path(__file__).parents[2] / "studies"


@pytest.mark.parametrize("path", sorted(STUDIES.glob("*.yaml")), ids=lambda path: path.stem)
@pytest.mark.parametrize("budget", ["reduced", "long", "full"])
def test_every_study_that_ships_is_valid_and_can_move_to_the_demo_market(path, budget):
    own = read_plan(path, build_params({"study.budget": budget}), {}).runs
    elsewhere = {"study.budget": budget, "data.path": "mine.csv", "split.test": ["1990-01-01"] * 2}
    demo = read_plan(path, build_params(elsewhere), {}, demo=True).runs
    assert {run.method for run in demo} == {run.method for run in own}
    assert {(run.params.data.path, run.split.test) for run in demo} == {(None, None)}


def test_a_budget_adds_to_what_a_study_extends():
    reduced, full = (
        read_plan(STUDIES / "pareto_sp500.yaml", build_params({"study.budget": name}), {}).runs
        for name in ("reduced", "full")
    )
    assert {run.method for run in full} - {run.method for run in reduced} == {"alphaagent", "rdagent"}
    for runs, expected in ((reduced, (2, 5000)), (full, (4, None))):
        assert (runs[-1].seed, runs[-1].params.discover.formulas) == expected
        assert {(run.universe, run.params.label.lag) for run in runs} == {("sp500", 0)}


def test_the_walk_forward_study_has_six_years_on_two_universes():
    runs = read_plan(STUDIES / "walk_forward.yaml", Params(), {}, ["method=maple"]).runs
    assert [(run.universe, run.fold) for run in runs] == [
        (universe, f"{year}-07") for universe in ("csi300", "csi500") for year in range(2019, 2025)
    ]
    assert runs[-1].split.model_dump(mode="json", exclude_none=True) == {
        "train": ["2013-07-01", "2023-06-30"],
        "valid": ["2023-07-01", "2024-06-30"],
        "test": ["2024-07-01", "2025-06-30"],
    }


def test_what_overrides_what(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "methods: {maple: , wide: {method: maple, set: {maple: {steps: 4}}}}\n"
        "universes: {mine: {data.path: a.csv, maple.alphas: 3}}\n"
        "set: {maple.steps: 2, maple.alphas: 2, maple.horizon: 2}"
    )
    project = build_params({"data.members": "other.csv", "maple.horizon": 9, "maple.window": 9})
    plain, wide = (run.params for run in read_plan(tmp_path / "s.yaml", project, {"maple.steps": 3}).runs)
    assert (plain.maple.window, plain.maple.horizon, plain.maple.alphas, plain.maple.steps) == (9, 2, 3, 3)
    assert wide.maple.steps == 4
    assert (plain.data.path, plain.data.members) == (Path("markets/a.csv"), None)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("seeds: [0]", "methods is missing"),
        ("", "bad value for its content"),
        ("methods: [mapel]", "did you mean maple"),
        ("{methods: [maple], seed: 1}", "unknown param seed"),
        ("{methods: [maple], baseline: random}", "not one of its methods"),
        ("methods: {maple: {set: {maple.stepz: 1}}}", "unknown param maple.stepz"),
        ("methods: {maple: {set: {split.test: null}}}", "must be the same for all"),
        (
            "{methods: [maple], walk_forward: {train_from: 2020-01-01, test_from: 2020-06-01, count: 1}}",
            "days to train on",
        ),
    ],
)
def test_a_bad_study_is_refused_before_any_work(tmp_path, text, problem):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=f"s.yaml: .*{problem}"):
        read_plan(tmp_path / "s.yaml", Params(), {})


def test_a_studys_preset_beats_what_the_project_has_written():
    project = build_params({"discover.grammar": "scale_free", "discover.shaping": "gain", "label.lag": 2})
    runs = {run.method: run for run in read_plan(STUDIES / "pareto_main.yaml", project, {}).runs}
    assert (runs["alphapareto"].fits.grammar, runs["alphapareto"].params.label.lag) == ("paper", 0)
    assert not runs["loom"].fits.reads("discover.grammar")  # it keeps its own language
