"""From YAML and `--set key=value` to checked params, or to one line that names the fault."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError

from alphaloom.params.schema import PRESETS, Params
from alphaloom.params.space import Range, search_space
from alphaloom.runtime.errors import InputError, did_you_mean
from alphaloom.runtime.threads import limit_threads

Schema = TypeVar("Schema", bound=BaseModel)


def load_params(path: Path | None, settings: Sequence[str] = ()) -> Params:
    """Read a params file (None: the defaults) with `key=value` settings on top, and obey its `threads`."""
    if path is not None and not path.is_file():
        raise InputError(f"there is no {path} here: run this in a project, or make one with `alphaloom init DIR`")
    content = parse_yaml(path.read_bytes(), str(path)) if path else None
    if not isinstance(content, dict | None):
        raise InputError(f"{path} should hold keys and values")
    params = build_params(parse_settings(settings), content)
    _check_search_space(params)
    limit_threads(params.threads)
    return params


def parse_settings(settings: Sequence[str]) -> dict[str, Any]:
    overrides = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes key=value, not {setting!r}")
        overrides[key.strip()] = parse_yaml(value, f"--set {key}")
    return overrides


def build_params(overrides: Mapping[str, Any], content: Mapping[str, Any] | None = None) -> Params:
    """Params from a nested mapping and dotted overrides. A preset replaces only values left at the default."""
    params = checked(Params, nested(overrides, content))
    preset = {
        key: value
        for key, value in PRESETS[params.preset].items()
        if key not in overrides and attrgetter(key)(params) == attrgetter(key)(Params())
    }
    return checked(Params, nested(preset, params.model_dump())) if preset else params


def with_overrides(params: Params, overrides: Mapping[str, Any]) -> Params:
    """Its own preset has had its say, and doesn't undo what was set after it."""
    return build_params(overrides, params.model_dump() | {"preset": "default"})


def checked(schema: type[Schema], content: Any) -> Schema:
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        raise InputError(_describe(error.errors())) from error


def parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        return YAML(typ="safe").load(text)
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or error
        raise InputError(f"{source} is not valid YAML{where}: {' '.join(str(problem).split())}") from error


def nested(overrides: Mapping[str, Any], content: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A copy of `content` with each dotted key set."""
    tree: Any = deepcopy({} if content is None else content)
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
    return tree


def dotted(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The leaves by dotted key."""
    leaves: dict[str, Any] = {}
    for name, value in tree.items():
        leaves |= dotted(value, f"{prefix}{name}.") if isinstance(value, dict) and value else {f"{prefix}{name}": value}
    return leaves


def _check_search_space(params: Params) -> None:
    for key, values in search_space(params.tune.space).items():
        for value in (values.low, values.high) if isinstance(values, Range) else values:
            try:
                with_overrides(params, {key: value})
            except InputError as error:
                raise InputError(f"tune.space: {error}") from error


def _describe(faults: Sequence[Any]) -> str:
    fault, leaves = faults[0], dotted(Params().model_dump())
    key = ".".join(map(str, fault["loc"])) or "its content"
    if fault["type"] == "extra_forbidden":
        sections = {leaf.rpartition(".")[0] for leaf in leaves}
        return f"unknown param {key}{did_you_mean(key, [*leaves, *sections])}"
    if fault["type"] == "missing" and not isinstance(fault["loc"][-1], int):
        return f"{key} is missing"
    # Pydantic appends list positions and union branches.
    key = next((leaf for leaf in leaves if key.startswith(f"{leaf}.")), key)
    alike = [other for other in faults if other["loc"][:-1] == fault["loc"][:-1] and other["input"] == fault["input"]]
    reasons = dict.fromkeys(other["msg"].removeprefix("Value error, ").removeprefix("Input ") for other in alike)
    return f"bad value for {key}, {str(fault['input'])[:80]!r}: {', or '.join(reasons)}"
