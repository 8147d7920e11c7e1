import multiprocessing
import pickle
import re
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from alphaloom import api
from alphaloom.errors import InputError
from alphaloom.formulas import (
    OPERATORS,
    Grammar,
    evaluate,
    from_tokens,
    operators_fingerprint,
    pack_operators,
    parse,
    register_operator,
    to_tokens,
    unpack_operators,
)
from alphaloom.testing import check_operator
from tests.builders import panel_of, small_bars, values_of

nan = np.nan


@pytest.fixture(autouse=True)
def _fresh_table(monkeypatch):
    monkeypatch.setattr(OPERATORS, "_custom", {})
    monkeypatch.setattr(OPERATORS, "_has_packages", False)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a package with one entry point on the path."""
    monkeypatch.syspath_prepend(tmp_path)

    def install(source, target="desk_operators"):
        about = tmp_path / "desk-1.0.dist-info"
        about.mkdir(exist_ok=True)
        (about / "METADATA").write_text("Name: desk\nVersion: 1.0\n")
        (about / "entry_points.txt").write_text(f"[alphaloom.operators]\ndesk = {target}\n")
        imports = "import numpy as np\nfrom alphaloom.formulas import register_operator\n"
        (tmp_path / "desk_operators.py").write_text(imports + source)

    yield install
    sys.modules.pop("desk_operators", None)


@pytest.mark.parametrize(
    ("function", "settings", "twin"),
    [
        (np.tanh, {}, np.tanh),
        (np.hypot, {"unit": "kept"}, lambda x, y: (x * x + y * y) ** 0.5),
        (
            lambda x, low, high: np.minimum(np.maximum(x, low), high),
            {"unit": "kept"},
            lambda x, a, b: min(max(x, a), b),
        ),
        (lambda x: x > 0, {"unit": "erased"}, lambda x: x > 0),
        (np.ptp, {"over": "window", "unit": "kept"}, lambda window: max(window) - min(window)),
        (lambda x, y: (x * y).mean(-1), {"over": "window"}, lambda x, y: x @ y / len(x)),
        (lambda x: x - np.median(x), {"over": "stocks"}, lambda x: x - np.quantile(x, 0.5)),
    ],
)
def test_numpy_functions_pass_the_checks_that_ours_pass(function, settings, twin):
    check_operator(register_operator("Mine", function, **settings), twin)


def test_a_function_sees_own_bars_and_traded_members_only():
    register_operator("First", lambda x: x[:, 0], over="window", unit="kept")
    register_operator("Demean", lambda x: x - x.mean(), over="stocks")
    register_operator("Hypot", np.hypot)
    np.testing.assert_array_equal(values_of("first($close,3)", close=[1, 2, nan, 4, 5]), [nan, nan, nan, 1, 2])
    np.testing.assert_array_equal(values_of("Hypot($close,4)", close=[3, nan]), [5, nan])
    panel = panel_of([[True, True, True, False]], close=[[1, 3, nan, 50]])
    np.testing.assert_array_equal(evaluate(parse("Demean($close)"), panel), [[-1, 1, nan, nan]])


@pytest.mark.parametrize(
    ("name", "function", "settings", "problem"),
    [
        ("mean", np.tanh, {}, "built in"),
        ("Constant", np.tanh, {}, "built in"),
        ("my op", np.tanh, {}, "a letter and then"),
        ("Mine", "tanh", {}, "needs a function"),
        ("Mine", lambda: 1, {}, "1 to 3 operands"),
        ("Mine", np.tanh, {"over": "days"}, "over should be one of"),
        ("Mine", lambda x: x.nothing, {}, "failed on an array .* no attribute"),
        ("Mine", lambda x: x * 1j, {}, "failed"),
        ("Mine", lambda x: x * nan, {}, "no finite value"),
        ("Mine", lambda x: x.max(), {"over": "window"}, "axis=-1"),
        ("Mine", lambda x: x - x.mean(), {}, "later days"),
        ("Mine", lambda x: np.roll(x, -1), {}, "later days"),
        ("Mine", lambda x: x[:, -1] / x.std(), {"over": "window"}, "later days"),
        ("Mine", np.cumsum, {"over": "stocks"}, "order of the stocks"),
        ("Mine", lambda x: np.random.default_rng().random(len(x)), {}, "other values each time"),
        ("Mine", lambda x: x.clip(-100, 100), {"unit": "kept"}, "as its unit says"),
        ("Mine", np.ptp, {"over": "window", "unit": "erased"}, "as its unit says"),
    ],
)
def test_a_bad_operator_is_refused_with_its_cause(name, function, settings, problem):
    with pytest.raises(InputError, match=problem):
        register_operator(name, function, **settings)
    assert OPERATORS.custom() == []


def test_the_checks_catch_a_wrong_twin_and_a_kernel_that_looks_ahead():
    register_operator("Range", np.ptp, over="window")
    with pytest.raises(AssertionError, match="differs from its twin"):
        check_operator("Range", np.std)
    peeking = replace(OPERATORS["Ref"], kernel=lambda x, d, out: np.copyto(out, np.roll(x, -1, axis=0)[d:]))
    with pytest.raises(AssertionError, match="later days"):
        check_operator(peeking)


def test_searches_write_it_only_where_it_is_scale_free():
    tanh = register_operator("Tanh", np.tanh)
    register_operator("Range", np.ptp, over="window", unit="kept")
    register_operator("Pick", lambda c, x, y: np.where(c > 0, x, y))
    register_operator("Hidden", np.sinh, searched=False)
    grammar = Grammar("scale_free", ["close", "volume"])
    formulas = list(islice(grammar.random_formulas(np.random.default_rng(0)), 500))
    used = {token for formula in formulas for token in to_tokens(formula)}
    assert {operator.name for operator in OPERATORS.custom() if operator in used} == {"Tanh", "Range", "Pick"}
    assert all(formula.power == 0 and parse(str(formula)) == from_tokens(to_tokens(formula)) for formula in formulas)
    assert not grammar.allows(parse("Tanh($close)"))
    assert tanh in Grammar("paper", ["close"]).tokens


def test_a_saved_model_names_the_operator_that_it_lacks(tmp_path):
    path = tmp_path / "pool.json"
    path.write_text('{"format_version": 1, "exprs": ["Tanh($close / $open)"], "weights": [1], "data": "user"}')
    with pytest.raises(InputError, match="unknown operator Tanh.*register_operator"):
        api.load_model(path)
    register_operator("Tanh", np.tanh)
    assert api.score(api.load_model(path), small_bars())["score"].std() > 0.5


def test_operators_pickle_by_name():
    register_operator("Twice", lambda x: 2 * x)
    formula = parse("Mean(Twice($close),5)")
    assert pickle.loads(pickle.dumps(formula)) == formula


def test_a_spawned_worker_gets_a_notebooks_operators():
    assert pack_operators() == b""
    register_operator("Twice", lambda x: 2 * x)
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, unpack_operators, (pack_operators(),)) as worker:
        assert worker.submit(evaluate, parse("Twice($close)"), panel_of(close=[4])).result() == 8


def test_registering_again_replaces_the_operator_and_its_fingerprint():
    fingerprints = [operators_fingerprint()]
    for factor in (2, 3, 2):
        register_operator("Times", lambda x, factor=factor: factor * x)
        assert values_of("Times($close)", close=[1]) == factor
        fingerprints.append(operators_fingerprint())
    assert fingerprints[0] == "" and fingerprints[1] == fingerprints[3] != fingerprints[2]


def test_an_operator_that_cannot_travel_is_named():
    register_operator("Locked", lambda x, lock=threading.Lock(): x)  # noqa: B008
    with pytest.raises(InputError, match="Locked"):
        pack_operators()


def test_an_installed_package_adds_its_operators(install):
    source = "def twice(x):\n    return 2 * x\nregister_operator('Twice', twice)\n"
    install(source)
    assert values_of("Twice($close)", close=[4]) == 8
    with pytest.raises(InputError, match="desk_operators has already registered Twice"):
        register_operator("twice", np.tanh)
    before = operators_fingerprint()
    install(source.replace("2", "3"))
    assert operators_fingerprint() != before


@pytest.mark.parametrize(
    ("source", "target", "problem"),
    [
        ("register_operator('Abs', np.abs)", "desk_operators", "Abs is built in"),
        ("def twice(x): return 2 * x", "desk_operators:twice", "a module that calls register_operator"),
    ],
)
def test_a_broken_package_is_named_and_spares_built_in_formulas(install, source, target, problem):
    install(source, target)
    assert values_of("Abs($close)", close=[-1]) == 1
    for _ in range(2):
        with pytest.raises(InputError, match=f"entry point desk = .*{problem}"):
            Grammar("scale_free", ["close"])


def test_the_manuals_example_runs():
    page = Path(__file__).parents[2] / "docs/formulas.md"
    (example,) = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["figures"]["coverage"].item() > 0.9
