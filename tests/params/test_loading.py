from pathlib import Path

import pytest
from ruamel.yaml import YAML

from alphaloom.errors import AlphaloomWarning, InputError
from alphaloom.params import Params, load_params, with_overrides
from alphaloom.params.loading import nested
from alphaloom.params.schema import PRESET_KEYS


def test_params_yaml_lists_every_default(default_params):
    left_to_the_preset = nested(dict.fromkeys(PRESET_KEYS), Params().model_dump(mode="json"))
    assert YAML(typ="safe").load(default_params) == left_to_the_preset
    assert load_params(default_params) == Params()


def test_settings_are_read_as_yaml(default_params):
    params = load_params(
        default_params,
        ["discover.l1=1e-4", "split.test=[2020-01-01, 20201231]", "discover.palette=[0.1,0.9,0.9,0.5]"],
    )
    assert params.discover.l1 == 1e-4
    assert str(params.split.test[1]) == "2020-12-31"
    assert params.discover.palette.dh == 0.5


def test_the_paper_preset_gives_way_to_what_the_user_set(default_params):
    params = load_params(default_params, ["preset=paper", "discover.shaping=gain"])
    assert (params.discover.grammar, params.label.lag, params.discover.shaping) == ("paper", 0, "gain")


def test_a_written_value_beats_the_preset_even_if_it_is_the_default(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text("{label: {lag: 1}, discover: {grammar: null}}")
    for params in (load_params(path, ["preset=paper"]), with_overrides(load_params(path), {"preset": "paper"})):
        later = with_overrides(params, {"seed": 1})
        assert (later.label.lag, later.discover.grammar, later.discover.shaping) == (1, "paper", "none")
    path.write_text("{preset: paper, label: {lag: 2}, discover: {grammar: scale_free, shaping: gain}}")
    with pytest.raises(InputError, match="no effect.*label.lag to null"):
        load_params(path)


FIRST_RELEASE = Path(__file__).parents[1] / "fixtures/format_1/params.yaml"


def preset_values(params):
    later = with_overrides(params, {"seed": 1})
    return later.discover.grammar, later.discover.shaping, later.label.lag


def test_a_preset_from_outside_applies_in_full_to_a_file_of_defaults():
    assert preset_values(load_params(FIRST_RELEASE)) == ("scale_free", "gain", 1)
    assert preset_values(load_params(FIRST_RELEASE, ["preset=paper"])) == ("paper", "none", 0)
    assert preset_values(with_overrides(load_params(FIRST_RELEASE), {"preset": "paper"})) == ("paper", "none", 0)
    assert preset_values(load_params(FIRST_RELEASE, ["preset=paper", "label.lag=1"])) == ("paper", "none", 1)


def test_a_preset_within_a_file_of_defaults_leaves_the_lag_and_says_so(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text(FIRST_RELEASE.read_text().replace("preset: default", "preset: paper"))
    with pytest.warns(AlphaloomWarning, match="label.lag stays 1"):
        params = load_params(path)
    assert preset_values(params) == ("paper", "none", 1)
    assert preset_values(with_overrides(params, {"label.lag": 3})) == ("paper", "none", 3)
    assert preset_values(with_overrides(params, {"preset": "paper"})) == ("paper", "none", 0)
    assert preset_values(load_params(path, ["preset=paper"])) == ("paper", "none", 0)


def _doubling(step):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {step % (n, n, n)}\n" for n in range(25))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("tune: &a {space: *a}", "holds itself"),
        (_doubling("[*a%d, *a%d, *a%d]"), "more than 100,000 values"),
        (_doubling("{<<: [*a%d, *a%d, *a%d]}"), "more than"),
        ("seed: " + "[" * 900 + "]" * 900, "nested more than 30"),
        ("#" * 2_000_000, "longer than"),
    ],
    ids=["recursive", "nested anchors", "merged anchors", "deep", "long"],
)
def test_yaml_without_bounds_is_refused(tmp_path, text, problem):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=problem):
        load_params(tmp_path / "params.yaml")


@pytest.mark.parametrize(
    ("setting", "problem"),
    [
        ("discover.pool_sise=3", r"unknown param discover.pool_sise \(did you mean discover.pool_size"),
        ("discover.pool_size=0", "discover.pool_size, '0'"),
        ("discover.pool_size=true", "discover.pool_size"),
        ("discover.grammar=free", "discover.grammar.*'scale_free', 'rich' or 'paper'"),
        ("label.lag=-1", "label.lag"),
        ("split.test=[2021-01-01, 2020-01-01]", "split.test.*ends before it starts"),
        ("seed.x=1", "unknown param seed.x"),
        ("backtest.rebalance=daily", "backtest.rebalance.*integer.*'weekly' or 'monthly'"),
        ("tune.space.discover.pool_sise=[1,2]", "tune.space: unknown param discover.pool_sise"),
        ("tune.space.maple.alphas={low: 0, high: 4}", "tune.space: bad value for maple.alphas"),
        ("tune.space.maple.alphas={low: 4}", "tune.space.maple.alphas should be"),
        ("tune.space.label.horizon=[1,2]", "only params of a method"),
        ("seed", "key=value"),
        ("seed=[", "not valid YAML"),
    ],
)
def test_a_bad_param_gets_one_line_that_names_it(default_params, setting, problem):
    with pytest.raises(InputError, match=problem) as error:
        load_params(default_params, [setting])
    assert "\n" not in str(error.value)


@pytest.mark.filterwarnings("ignore:preset")
def test_max_stocks_follows_the_preset_in_a_file_that_lacks_it_unless_it_is_written(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text(FIRST_RELEASE.read_text().replace("preset: default", "preset: paper"))
    assert load_params(FIRST_RELEASE).maple.max_stocks == 800
    assert load_params(path).maple.max_stocks == with_overrides(load_params(path), {"seed": 1}).loom.max_stocks == "all"
    path.write_text(FIRST_RELEASE.read_text().replace("\nloom:", "  max_stocks: 500\n\nloom:"))
    params = load_params(path, ["preset=paper"])
    assert (params.maple.max_stocks, params.loom.max_stocks, params.label.lag) == (500, "all", 0)
