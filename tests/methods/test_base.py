"""How a method gets its settings."""

import subprocess
import sys

import pytest

from alphaloom.errors import InputError
from alphaloom.methods import METHODS, Method, as_method, method_class
from alphaloom.params import DiscoverParams, MapleParams, Params, build_params, with_overrides
from alphaloom.params.catalog import is_of_a_method
from alphaloom.params.loading import dotted


def method(name, **settings):
    return as_method(name, build_params({key.replace("__", "."): value for key, value in settings.items()}))


def test_a_networks_own_section_beats_maples_which_beats_its_defaults():
    assert (method("master").steps, method("master").trim, method("fingat").width) == (1000, 0.025, 16)
    settings = {"maple__steps": 7, "maple__trim": 0.1, "fingat__steps": 9}
    assert [method(name, **settings).steps for name in ("maple", "master", "fingat")] == [7, 7, 9]
    assert method("master", **settings).trim == 0.1
    assert method("master", master__trim=0).trim == 0


def test_loom_and_the_agents_keep_like_named_settings_apart():
    loom = method("loom", discover__steps=7, loom__steps=9, discover__refit=True, loom__refit=False)
    assert (loom.discover.steps, loom.steps, loom.through_validation) == (7, 9, False)
    agent = method("rdagent", discover__formulas=7, agent__formulas=9)
    assert (agent.formulas, agent.agent.formulas) == (7, 9)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"fingat__head": "mlp"}, "fingat has no setting head"),
        ({"fingat__stepz": 1}, "did you mean steps"),
        ({"fingat__steps": 0}, "fingat: bad value for steps"),
        ({"fingat": 3}, "bad value for fingat"),
        ({"fingot__steps": 1}, "unknown param fingot"),
    ],
)
def test_a_bad_section_is_refused(settings, problem):
    with pytest.raises(InputError, match=problem):
        method("fingat", **settings)


def test_a_method_reads_only_what_can_change_it():
    assert [method(name).reads("maple.head") for name in ("maple", "one_alpha", "loom")] == [True, False, False]
    assert [method(name).reads("discover.ppo.epochs") for name in ("alphagen", "gp", "loom")] == [True, False, False]
    assert method("loom", loom__search="alphapareto").reads("discover.ppo.epochs")


def test_every_param_of_a_method_is_read_by_one():
    methods = [method(name) for name in METHODS]
    keys = filter(is_of_a_method, dotted(Params().model_dump()))
    assert [key for key in keys if not any(one.reads(key) for one in methods)] == []
    assert method("alphapareto").model_dump() == DiscoverParams().model_dump()
    assert method("maple").model_dump() == MapleParams().model_dump()


@pytest.mark.parametrize("name", [name for name in METHODS if name in Params.model_fields])
def test_a_methods_defaults_are_those_of_its_section(name):
    assert getattr(Params(), name).model_dump().items() <= method_class(name)().model_dump().items()


def test_a_further_section_survives_other_changes():
    params = with_overrides(build_params({"tips.refit": True}), {"seed": 1})
    assert as_method("tips", params).through_validation


@pytest.mark.parametrize("taken", ["loom", "data", "../up", "Big"])
def test_a_users_method_needs_a_new_plain_name(taken):
    with pytest.raises(InputError, match="should be a new name"):

        class Own(Method):
            name = taken


def test_params_load_without_any_method():
    script = (
        "import sys; from alphaloom.params import build_params; build_params({'fingat.steps': 5});"
        "assert not {'torch', 'alphaloom.methods'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
