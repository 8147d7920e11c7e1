"""A file for each stage that changes with whatever DVC can't watch for it.

That is the user's input files, which may be unset; which `models` there are, and the settings of those that
`dvc.yaml` can't name; and the code, which in a project lies outside it.
"""

import os
import shutil
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from alphaloom.errors import InputError
from alphaloom.imports import source_hash
from alphaloom.params import Params
from alphaloom.params.loading import dotted
from alphaloom.params.yaml_text import parse_yaml
from alphaloom.project import layout
from alphaloom.project.pipeline import STAGES, stage_modules
from alphaloom.project.provenance import content_of
from alphaloom.storage.files import replacing, write_json, write_text
from alphaloom.storage.hashing import content_hash

_FITTING = (*layout.OWN_STAGES.values(), layout.OTHERS, "tune")


def write_fingerprints(params: Params) -> None:
    """Check the input files, and write the fingerprints that the project's `dvc.yaml` depends on."""
    pipeline = layout.PIPELINE.read_text(encoding="utf-8") if layout.PIPELINE.exists() else ""
    watched_by_dvc = [key for key in params.files if f"${{{key}}}" in pipeline]
    _require_inputs(params, watched_by_dvc)
    files = {key: content_of(path) for key, path in params.files.items() if key not in watched_by_dvc}
    if layout.SHARED_FINGERPRINT.as_posix() in pipeline:
        code = source_hash(*(module for stage in STAGES for module in stage_modules(stage)))
        unwatched = _settings([name for name in params.models if name not in ("loom", "maple")], params)
        write_text(layout.SHARED_FINGERPRINT, content_hash(code, files, params.models, unwatched) + "\n")
        return
    with replacing(layout.FINGERPRINTS) as draft:
        for stage in STAGES:
            write_json(draft / f"{stage}.json", _fingerprint(stage, params, files))


def _fingerprint(stage: str, params: Params, files: dict[str, str | None]) -> dict[str, Any]:
    fingerprint: dict[str, Any] = {"code": source_hash(*stage_modules(stage))}
    methods = _methods_of(stage, params)
    fingerprint["files"] = {key: content for key, content in files.items() if _reads_file(stage, key, methods)}
    fingerprint["models"] = _settings(methods, params) if stage in _FITTING else methods
    if stage in _FITTING and entry_points(group="alphaloom.operators"):
        from alphaloom.formulas import operators_fingerprint

        fingerprint["operators"] = operators_fingerprint()
    return fingerprint


def _methods_of(stage: str, params: Params) -> list[str]:
    """Those of the `models` that give the stage work."""
    if stage in ("backtest", "report"):
        return list(params.models)
    if stage == "tune":  # loom takes no key of the sections that others share
        return [method for method in params.models if method != "loom" or "loom" in params.tune.space]
    fitted_by = "discover" if stage == "embed" else stage
    return [method for method in params.models if layout.ModelFiles(method).stage == fitted_by]


def _reads_file(stage: str, key: str, methods: list[str]) -> bool:
    if key == "data.suite":
        return stage == "validate"
    section = key.partition(".")[0]
    if section == "data":
        return stage == "ingest"
    if section in ("discover", *methods):
        return stage in _FITTING and bool(set(methods) - {"maple"})
    return stage == section


def _settings(methods: list[str], params: Params) -> dict[str, Any]:
    """By method: its own section, and for one that `dvc.yaml` knows nothing of, its code and all of its settings."""
    sections = params.model_dump(mode="json", exclude_defaults=True)
    settings = {name: sections.get(name) for name in methods}
    for name in methods:
        if name not in layout.OWN_STAGES:
            from alphaloom.methods.fitting import code_hash_of
            from alphaloom.methods.registry import as_method

            method = as_method(name, params)
            settings[name] = content_hash(code_hash_of(method), method.model_dump(mode="json"), method.fingerprint())
    return settings


def _require_inputs(params: Params, watched_by_dvc: list[str]) -> None:
    """Refuse an input that DVC or a stage wouldn't find, before any stage has run."""
    written = dotted(parse_yaml(layout.PARAMS.read_bytes(), str(layout.PARAMS)) or {})
    for key, path in params.files.items():
        if key in watched_by_dvc and Path(written[key]) != path:
            raise InputError(f"{key} is {written[key]}, and DVC doesn't expand ~: write {path}")
        _copy_from_main_workspace(path)
        if not path.exists():
            raise InputError(f"{key} is {path}, and there is no {path.absolute()}")


def _copy_from_main_workspace(path: Path) -> None:
    """Fetch an untracked input into the copy of the project that `dvc exp run --temp` or `--queue` works in.

    A link wouldn't do: DVC commits it with the experiment, and applying that would put it in the file's place.
    """
    original = Path(os.environ.get("DVC_ROOT", "."), path)
    if original.exists() and not os.path.lexists(path) and ".." not in path.parts:
        path.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if original.is_dir() else shutil.copy)(original, path)
