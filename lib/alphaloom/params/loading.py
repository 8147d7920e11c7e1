"""From YAML and `--set key=value` to checked params, or to one line that names the fault."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML, YAMLError

from alphaloom.params.schema import PRESETS, Params
from alphaloom.runtime.errors import InputError, did_you_mean
from alphaloom.runtime.threads import limit_threads


def load_params(path: Path | None, settings: Sequence[str] = ()) -> Params:
    """Read a params file (None: the defaults) with `key=value` settings on top, and obey its `threads`."""
    if path is not None and not path.is_file():
        raise InputError(f"there is no {path} here: run this in a project, or make one with `alphaloom init DIR`")
    content = _parse_yaml(path.read_bytes(), str(path)) if path else None
    if not isinstance(content, dict | None):
        raise InputError(f"{path} should hold keys and values")
    overrides = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes key=value, not {setting!r}")
        overrides[key.strip()] = _parse_yaml(value, f"--set {key}")
    params = build_params(overrides, content)
    limit_threads(params.threads)
    return params


def build_params(overrides: Mapping[str, Any], content: Mapping[str, Any] | None = None) -> Params:
    """Params from a nested mapping and dotted overrides. A preset replaces only values left at the default."""
    params = _validate(content or {}, overrides)
    preset = {
        key: value
        for key, value in PRESETS[params.preset].items()
        if key not in overrides and attrgetter(key)(params) == attrgetter(key)(Params())
    }
    return _validate(params.model_dump(), preset) if preset else params


def _parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        return YAML(typ="safe").load(text)
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or error
        raise InputError(f"{source} is not valid YAML{where}: {' '.join(str(problem).split())}") from error


def _validate(content: Mapping[str, Any], overrides: Mapping[str, Any]) -> Params:
    tree = deepcopy(dict(content))
    for key, value in overrides.items():
        *sections, leaf = key.split(".")
        branch = tree
        for section in sections:
            if branch.get(section) is None:
                branch[section] = {}
            branch = branch[section]
            if not isinstance(branch, dict):
                raise InputError(f"unknown param {key}: {section} is not a section")
        branch[leaf] = value
    try:
        return Params.model_validate(tree)
    except ValidationError as error:
        raise InputError(_describe(error.errors())) from error


def _describe(faults: Sequence[Any]) -> str:
    known = _dotted_keys(Params().model_dump())
    fault = faults[0]
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"unknown param {key}{did_you_mean(key, known)}"
    while key not in known and "." in key:  # pydantic appends list positions and union branches
        key = key.rpartition(".")[0]
    reason = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"bad value for {key}, {str(fault['input'])[:80]!r}: {reason}"


def _dotted_keys(tree: Mapping[str, Any], prefix: str = "") -> list[str]:
    keys = []
    for name, value in tree.items():
        keys.append(prefix + name)
        if isinstance(value, dict):
            keys += _dotted_keys(value, f"{prefix}{name}.")
    return keys
