"""`dvc.yaml`, and the code that each of its stages depends on.

Run as a module, in a checkout, it rewrites the stages' code deps from the import graph.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from alphaloom.imports import imported_files
from alphaloom.params.catalog import METHODS
from alphaloom.project import layout

PACKAGE = Path(__file__).parents[1]
# Each stage, with the methods that it imports by name. Those that `models` adds count in its fingerprint.
STAGES: dict[str, tuple[str, ...]] = {
    "ingest": (),
    "validate": (),
    "features": (),
    "embed": (),
    **{stage: (method,) for method, stage in layout.OWN_STAGES.items()},
    layout.OTHERS: (),
    "tune": layout.ALWAYS_TUNED,
    "live": tuple(layout.OWN_STAGES),
    "predict": (),
    "backtest": (),
    "report": tuple(layout.OWN_STAGES),
}
# Nearly all of each of these is imported with any part, so listing their files would gain little.
WHOLE_PACKAGES = ("compute", "storage", "market", "sources", "formulas")
_CODE_FOLDERS = ("lib/", "stages/")


def stage_modules(stage: str) -> list[str]:
    """The modules from whose imports all of a stage's code follows."""
    return [f"alphaloom.stages.{stage}", *(METHODS[method].partition(":")[0] for method in STAGES[stage])]


def code_deps(stage: str) -> list[str]:
    """A stage's source files, from the checkout's root. A folder stands for its files if all of them are needed."""
    if stage not in STAGES:
        return []
    root = PACKAGE.resolve().parents[1]
    needed = {path.resolve() for path in imported_files(*stage_modules(stage))}
    for package in (PACKAGE.resolve() / name for name in WHOLE_PACKAGES):
        if package / "__init__.py" in needed:
            needed.update(package.rglob("*.py"))
    deps = {_widest(path, needed) for path in needed}
    return sorted(path.relative_to(root).as_posix() for path in deps)


def _widest(path: Path, needed: set[Path]) -> Path:
    return _widest(path.parent, needed) if needed.issuperset(path.parent.rglob("*.py")) else path


def set_code_deps(pipeline: Any, deps_of: Callable[[str], Iterable[str]]) -> None:
    """Replace the code deps of each stage of a loaded `dvc.yaml`."""
    for name, stage in pipeline["stages"].items():
        body = stage.get("do", stage)
        if "deps" in body:
            body["deps"] = [*(dep for dep in body["deps"] if not dep.startswith(_CODE_FOLDERS)), *deps_of(name)]


def round_trip_yaml() -> YAML:
    """A reader and writer that keeps a file's layout and comments."""
    yaml = YAML()
    yaml.width = 200
    yaml.preserve_quotes = True
    yaml.indent(sequence=4, offset=2)
    yaml.representer.add_representer(type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null"))
    return yaml


if __name__ == "__main__":
    content = round_trip_yaml().load(layout.PIPELINE)
    set_code_deps(content, code_deps)
    round_trip_yaml().dump(content, layout.PIPELINE)
