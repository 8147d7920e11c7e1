"""A new project, derived from the repository's own `dvc.yaml` and `params.yaml`."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from alphaloom.errors import InputError
from alphaloom.params import Params, load_params
from alphaloom.params.loading import dotted, nested, parse_settings
from alphaloom.project import layout
from alphaloom.project.pipeline import PACKAGE, round_trip_yaml, set_code_deps

_MADE = ("dvc.yaml", "params.yaml", ".dvc", "studies")
_IGNORED = (
    ".partial-*\n/.cache/\n/.venv/\n/dvc_plots/\n/data/journal/\n/metrics/monitor/\n/metrics/studies/*/report.html\n"
)


def create_project(folder: Path, settings: Sequence[str] = ()) -> Params:
    """Make a git and DVC project. Other files in the folder, such as the user's data, are left as they are."""
    for name in (*_MADE, "dvc.lock"):
        if os.path.lexists(folder / name):
            raise InputError(f"{folder} already has a {name}; choose another folder")
    yaml = round_trip_yaml()
    packaged = PACKAGE / "project" / "template"
    template = packaged if packaged.is_dir() else PACKAGE.parents[1]
    _require_room_for_outputs(folder, yaml.load(template / "dvc.yaml"))
    if not shutil.which("git"):
        raise InputError("a project needs git, which is not on the PATH")
    params = load_params(template / "params.yaml", settings)
    changes = _as_written(parse_settings(settings), params, folder)
    folder.mkdir(parents=True, exist_ok=True)

    dvc = [sys.executable, "-m", "dvc"]
    _run(folder, "git", "init")
    _run(folder, *dvc, "init", "--quiet")
    _run(folder, *dvc, "config", "core.analytics", "false")
    _run(folder, *dvc, "config", "core.check_update", "false")
    shutil.copyfile(template / "params.yaml", folder / "params.yaml")
    shutil.copytree(template / "studies", folder / "studies")
    yaml.dump(_for_installed_code(yaml.load(template / "dvc.yaml")), folder / "dvc.yaml")
    if changes:
        yaml.dump(nested(changes, yaml.load(template / "params.yaml")), folder / "params.yaml")
    with (folder / ".gitignore").open("a") as file:
        file.write(f"\n{_IGNORED}")

    # Experiments and `dvc metrics diff` need a commit to compare with.
    made = [*_MADE, ".dvcignore", ".gitignore"]
    has_author = subprocess.run(["git", "var", "GIT_COMMITTER_IDENT"], cwd=folder, capture_output=True).returncode == 0
    author = [] if has_author else ["-c", "user.name=alphaloom init", "-c", "user.email="]
    _run(folder, "git", "add", *made)
    _run(folder, "git", *author, "commit", "-m", "Start an Alphaloom project", "--", *made)
    return params


def _require_room_for_outputs(folder: Path, pipeline: Any) -> None:
    """Refuse a folder that has something in an output's place, which DVC would delete."""
    places = {layout.AUDIT.as_posix(), "dvc_plots"}
    for stage in pipeline["stages"].values():
        body = stage.get("do", stage)
        for entry in (*body.get("outs", ()), *body.get("metrics", ()), *body.get("plots", ())):
            path = entry if isinstance(entry, str) else next(iter(entry))
            places.add(path.partition("/$")[0])  # one output for each model or study: their folder
    for place in sorted(places):
        path = folder / place
        is_empty_folder = path.is_dir() and not path.is_symlink() and not any(path.iterdir())
        if os.path.lexists(path) and not is_empty_folder:
            raise InputError(
                f"the pipeline writes {path}, and would destroy what is there: move it, or choose another folder"
            )


def _as_written(settings: dict[str, Any], params: Params, folder: Path) -> dict[str, Any]:
    """The settings for the project's params.yaml. A path was typed from here, and will be read from there."""
    changes = dotted(settings)
    for key in changes.keys() & dotted(params.model_dump()).keys():
        value = attrgetter(key)(params)
        if isinstance(value, Path):
            changes[key] = _from_project(key, value, folder.resolve())
        elif isinstance(value, tuple) and value and isinstance(value[0], Path):
            changes[key] = [_from_project(key, path, folder.resolve()) for path in value]
    # Through JSON, so that each is written on one line.
    return {key: round_trip_yaml().load(json.dumps(value, default=str)) for key, value in changes.items()}


def _from_project(key: str, path: Path, root: Path) -> str:
    if not path.exists():
        raise InputError(f"{key}: there is no {path}")
    path = path.resolve()
    if root.is_relative_to(path):
        raise InputError(f"{key}: the project would lie inside {path}; choose a folder outside it")
    if (root / layout.INGESTED).is_relative_to(path) or (root / layout.METRICS).is_relative_to(path):
        raise InputError(f"{key}: the pipeline writes into {path}; move your files to another folder")
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def _for_installed_code(pipeline: Any) -> Any:
    """The pipeline without its code deps. The code lies outside the project, and the fingerprints stand in for it."""
    pipeline["vars"][0]["alphaloom"] = pipeline["vars"][0]["alphaloom"].replace("PYTHONPATH=lib ", "")
    set_code_deps(pipeline, lambda stage: ())
    pipeline.ca.comment = None  # which is about those deps
    return pipeline


def _run(folder: Path, *command: str) -> None:
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if result.returncode:
        raise InputError(f"`{' '.join(command)}` failed in {folder}: {(result.stderr or result.stdout).strip()}")
