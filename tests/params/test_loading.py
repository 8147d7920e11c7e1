import pytest
from ruamel.yaml import YAML

from alphaloom.params import Params, load_params
from alphaloom.runtime.errors import InputError


def test_params_yaml_lists_every_default(default_params):
    assert YAML(typ="safe").load(default_params) == Params().model_dump(mode="json")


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


@pytest.mark.parametrize(
    ("setting", "problem"),
    [
        ("discover.pool_sise=3", r"unknown param discover.pool_sise \(did you mean discover.pool_size"),
        ("discover.pool_size=0", "discover.pool_size, '0'"),
        ("discover.pool_size=true", "discover.pool_size"),
        ("discover.grammar=free", "discover.grammar.*'scale_free' or 'paper'"),
        ("label.lag=-1", "label.lag"),
        ("split.test=[2021-01-01, 2020-01-01]", "split.test.*ends before it starts"),
        ("seed.x=1", "unknown param seed.x"),
        ("backtest.rebalance=daily", "backtest.rebalance.*integer.*'weekly' or 'monthly'"),
        ("tune.space.discover.pool_sise=[1,2]", "tune.space: unknown param discover.pool_sise"),
        ("tune.space.maple.alphas={low: 0, high: 4}", "tune.space: bad value for maple.alphas"),
        ("tune.space.maple.alphas={low: 4}", "tune.space.maple.alphas should be"),
        ("tune.space.label.horizon=[1,2]", "only params of discover and maple"),
        ("seed", "key=value"),
        ("seed=[", "not valid YAML"),
    ],
)
def test_a_bad_param_gets_one_line_that_names_it(default_params, setting, problem):
    with pytest.raises(InputError, match=problem) as error:
        load_params(default_params, [setting])
    assert "\n" not in str(error.value)
