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

from ruamel.yaml import YAML

from alphaloom.errors import InputError
from alphaloom.params import Params, load_params
from alphaloom.params.loading import dotted, nested, parse_settings
from alphaloom.project import layout
from alphaloom.storage.hashing import PACKAGE

_COPIED = ("params.yaml", "None")
_CODE = ("lib/", "stages/")
_IGNORED = ".partial-*\n/.cache/\n/.venv/\n/dvc_plots/\n"


def create_project(folder: Path, settings: Sequence[str] = ()) -> Params:
    """Other files in the folder, such as the user's data, are left as they are."""
    for name in ("dvc.yaml", "dvc.lock", ".dvc", "studies", *_COPIED):
        if os.path.lexists(folder / name):
            raise InputError(f"{folder} already has a {name}; choose another folder")
    packaged = PACKAGE / "project" / "template"
    template = packaged if packaged.is_dir() else PACKAGE.parents[1]
    _require_room_for_outputs(folder, _yaml().load(template / "dvc.yaml"))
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
    for name in _COPIED:
        shutil.copyfile(template / name, folder / name)
    shutil.copytree(template / "studies", folder / "studies")
    _yaml().dump(_for_installed_code(_yaml().load(template / "dvc.yaml")), folder / "dvc.yaml")
    if changes:
        _yaml().dump(nested(changes, _yaml().load(template / "params.yaml")), folder / "params.yaml")
    with (folder / ".gitignore").open("a") as file:
        file.write(f"\n{_IGNORED}")

    # Experiments and `dvc metrics diff` need a commit to compare with.
    made = ["dvc.yaml", ".dvc", ".dvcignore", ".gitignore", "studies", *_COPIED]
    has_author = subprocess.run(["git", "var", "GIT_COMMITTER_IDENT"], cwd=folder, capture_output=True).returncode == 0
    author = [] if has_author else ["-c", "user.name=alphaloom init", "-c", "user.email="]
    _run(folder, "git", "add", *made)
    _run(folder, "git", *author, "commit", "-m", "Start an Alphaloom project", "--", *made)
    return params


def _require_room_for_outputs(folder: Path, pipeline: Any) -> None:
    """DVC deletes a stage's outputs before it runs the stage."""
    places = {layout.CODE_HASH.as_posix(), layout.AUDIT.as_posix(), "dvc_plots"}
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
    """Paths were typed from the working directory, and will be read from the project's."""
    changes, root = dotted(settings), folder.resolve()
    for key in changes.keys() & dotted(params.model_dump()).keys():
        if isinstance(path := attrgetter(key)(params), Path):
            if not path.exists():
                raise InputError(f"{key}: there is no {path}")
            if root.is_relative_to(path := path.resolve()):
                raise InputError(f"{key}: the project would lie inside {path}; choose a folder outside it")
            if (root / layout.INGESTED).is_relative_to(path) or (root / layout.METRICS).is_relative_to(path):
                raise InputError(f"{key}: the pipeline writes into {path}; move your files to another folder")
            changes[key] = str(path.relative_to(root) if path.is_relative_to(root) else path)
    return {key: _yaml().load(json.dumps(value, default=str)) for key, value in changes.items()}  # on one line each


def _yaml() -> YAML:
    """It writes a file back as it was, with its comments."""
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 200, True
    yaml.representer.add_representer(type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null"))
    return yaml


def _for_installed_code(pipeline: Any) -> Any:
    """The code lies outside the project, so its hash stands in for the code deps."""
    pipeline["vars"][0]["alphaloom"] = pipeline["vars"][0]["alphaloom"].replace("PYTHONPATH=lib ", "")
    for stage in pipeline["stages"].values():
        body = stage.get("do", stage)
        body["deps"] = [
            *(dep for dep in body["deps"] if not dep.startswith(_CODE)),
            layout.CODE_HASH.as_posix(),
        ]
    fingerprint = {
        "desc": "Hash the installed code, so that an upgrade reruns the stages.",
        "cmd": "${alphaloom} fingerprint",
        "always_changed": True,
        "outs": [layout.CODE_HASH.as_posix()],
    }
    pipeline["stages"].insert(0, "fingerprint", fingerprint)
    return pipeline


def _run(folder: Path, *command: str) -> None:
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if result.returncode:
        raise InputError(f"`{' '.join(command)}` failed in {folder}: {(result.stderr or result.stdout).strip()}")
