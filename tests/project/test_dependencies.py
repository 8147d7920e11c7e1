"""The pipeline's shape, and the direction of imports."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest
from pydantic import BaseModel
from ruamel.yaml import YAML

from alphaloom.imports import imported_files
from alphaloom.params import Params, build_params
from alphaloom.params.catalog import METHODS
from alphaloom.project import layout, pipeline

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "lib/alphaloom"
DVC = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
STAGES = {name: stage.get("do", stage) for name, stage in DVC.items()}
# From the lowest up.
LAYERS = [
    *("errors", "types", "imports", "console", "compute", "storage", "params", "market", "sources", "download"),
    *("formulas", "evaluation", "portfolio", "backtest", "pages", "analysis", "methods", "live", "report", "workers"),
    *("tuning", "studies", "audit", "testing", "api", "project", "stages", "__init__", "__main__"),
]
SOURCES = sorted({*PACKAGE.rglob("*.py"), *(PACKAGE / "stages").glob("*.py")})


def layers_imported(source, package):
    """In any spelling of an import, and anywhere in the file."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("alphaloom.")}


def test_every_spelling_of_an_import_is_seen():
    source = "import alphaloom.a.x\nfrom alphaloom import b\nfrom ..c import x\ndef f(): from alphaloom.d import x"
    assert layers_imported(source, "alphaloom.market") == {"a", "b", "c", "d"}


def test_imports_point_one_way():
    upward = {}
    for path in SOURCES:
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        allowed = LAYERS[: LAYERS.index(parts[0]) + 1]
        if beyond := layers_imported(path.read_text(), ".".join(["alphaloom", *parts[:-1]])) - set(allowed):
            upward["/".join(parts)] = beyond
    assert upward == {}


def is_watched(path, stage):
    return any(path.resolve().is_relative_to((ROOT / dep).resolve()) for dep in STAGES[stage]["deps"])


@pytest.mark.parametrize("stage", pipeline.STAGES)
def test_a_stages_code_deps_are_just_what_it_imports(stage):
    watched = {path.resolve() for path in SOURCES if is_watched(path, stage)}
    imported = {path.resolve() for path in imported_files(*pipeline.stage_modules(stage))}
    whole = [PACKAGE / name for name in pipeline.WHOLE_PACKAGES if PACKAGE / name / "__init__.py" in imported]
    assert all(any(map(path.is_relative_to, whole)) for path in watched - imported), "run `make deps`"
    assert all(is_watched(path, stage) for path in imported), "run `make deps`"
    assert all((ROOT / dep).exists() for dep in STAGES[stage]["deps"] if dep.startswith(("lib/", "stages/")))
    assert f"data/fingerprints/{stage}.json" in STAGES[stage]["deps"]


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("methods/networks/fingat.py", set()),
        ("methods/searches/gp.py", set()),
        ("methods/combiners/lightgbm.py", set()),
        ("report/page.html.jinja", {"report"}),
        ("report/tables.py", {"report"}),
        ("sources/dates.py", {"ingest", "validate", "features", "backtest", "live", "report"}),
        ("backtest/simulation.py", {"tune", "backtest"}),
    ],
)
def test_an_edit_reaches_only_the_stages_that_use_it(file, stages):
    assert (PACKAGE / file).exists()
    assert {stage for stage in pipeline.STAGES if is_watched(PACKAGE / file, stage)} == stages


def test_reading_bars_depends_on_no_method():
    assert not [dep for stage in ("ingest", "validate") for dep in STAGES[stage]["deps"] if "methods" in dep]


def test_dvc_and_the_layout_agree_on_the_stages_and_files():
    assert set(STAGES) == {"fingerprint", *pipeline.STAGES, "study"}
    assert set(Params().models) == set(layout.OWN_STAGES) <= set(METHODS)
    own = [layout.ModelFiles(method) for method in layout.OWN_STAGES]
    for files in own:
        stage = STAGES[files.stage]
        written = [stage["outs"][0], *stage["outs"][1], *stage["plots"][0]]
        assert written == [path.as_posix() for path in files.of_fit]
    for files in (*own, *(layout.ModelFiles(method, tuned=True) for method in layout.ALWAYS_TUNED)):
        item = DVC["predict"]["foreach"][files.name]
        paths = (Path("data", item["model"]), layout.SIGNALS / item["signal"], layout.TEST_METRICS / item["metrics"])
        assert paths == (files.model, files.signal, files.test_metrics)


@pytest.mark.parametrize("stage", ["embed", "discover", "maple", "loom", "others", "tune"])
def test_no_fitting_stage_depends_on_a_test_bar(stage):
    data = [dep for dep in STAGES[stage]["deps"] if dep.startswith("data/")]
    assert all(re.match("data/(features/cut|encoder|models|fingerprints)", dep) for dep in data)


def test_only_discover_waits_for_the_language_model():
    assert [stage for stage in pipeline.STAGES if "data/encoder" in STAGES[stage]["deps"]] == ["discover"]


def file_params(schema, prefix=""):
    for name, field in schema.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from file_params(field.annotation, f"{prefix}{name}.")
        elif "Path" in str(field.annotation):
            yield prefix + name


@pytest.mark.parametrize("key", sorted(set(file_params(Params)) - {"study.data"}))
def test_every_param_that_names_a_file_is_among_the_inputs(key):
    assert list(build_params({key: "a.csv"}).files.values()) == [Path("a.csv")]
