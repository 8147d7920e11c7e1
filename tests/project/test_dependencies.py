"""The pipeline's shape, and the direction of imports."""

import ast
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from alphaloom.params import DataParams

ROOT = Path(__file__).parents[2]
STAGES = {name: stage.get("do", stage) for name, stage in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items()}
LAYERS = [
    "runtime",
    "params",
    "market",
    "sources",
    "download",
    "formulas",
    "evaluation",
    "backtest",
    "methods",
    "workers",
    "tuning",
    "audit",
    "report",
    "studies",
    "project",
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("alphaloom."):
            yield node.module.split(".")[1]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    used = {package for path in (ROOT / "lib/alphaloom" / layer).rglob("*.py") for package in imports(path)}
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])


@pytest.mark.parametrize("stage", ["embed", "discover", "maple", "loom", "tune"])
def test_no_fitting_stage_can_see_a_test_bar(stage):
    data = [dep for dep in STAGES[stage]["deps"] if dep.startswith("data/")]
    assert data
    assert all(re.match("data/(features/cut|encoder|models)", dep) for dep in data)


def test_loom_needs_no_encoder():
    assert "data/encoder" not in STAGES["loom"]["deps"]


def test_every_input_file_is_a_dependency():
    keys = [f"data.{key}" for key, field in DataParams.model_fields.items() if "Path" in str(field.annotation)]
    deps = {dep for stage in STAGES.values() for dep in stage["deps"]}
    assert "data.path" in keys
    assert [key for key in keys if f"${{{key}}}${{or_none}}" not in deps] == []


def test_every_code_dependency_exists():
    code = {dep for stage in STAGES.values() for dep in stage["deps"] if dep.startswith(("lib/", "stages/"))}
    assert [dep for dep in code if not (ROOT / dep).exists()] == []
