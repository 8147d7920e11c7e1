"""From YAML and `--set key=value` to checked params, or to one line that names the fault."""

import warnings
from collections.abc import Mapping, Sequence
from copy import deepcopy
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from alphaloom.errors import AlphaloomWarning, InputError, did_you_mean
from alphaloom.params.schema import MAIN_PRESETS, PRESET_KEYS, PRESETS, Params
from alphaloom.params.space import Range, search_space
from alphaloom.params.yaml_text import parse_yaml

Schema = TypeVar("Schema", bound=BaseModel)
_LAG = "label.lag"
_MAIN_KEYS = tuple(MAIN_PRESETS["default"])


class _PresetBesideDefaults(Params):
    """Params whose file names a preset, and also writes each of the preset's main keys at its default."""


def load_params(path: Path | None, settings: Sequence[str] = (), more: Mapping[str, Any] | None = None) -> Params:
    """Read a params file (None: the defaults) with `key=value` settings and `more` on top."""
    if path is not None and not path.is_file():
        raise InputError(f"there is no {path} here: run this in a project, or make one with `alphaloom init DIR`")
    content = parse_yaml(path.read_bytes(), str(path)) if path else None
    if not isinstance(content, dict | None):
        raise InputError(f"{path} should hold keys and values")
    params = build_params({**parse_settings(settings), **(more or {})}, content)
    require_preset_effect(params)
    _check_search_space(params)
    if isinstance(params, _PresetBesideDefaults):
        warnings.warn(
            f"preset: {params.preset} gives its grammar and reward, but {_LAG} stays {params.label.lag}, as {path} "
            "writes it: set that to null for the preset's own",
            AlphaloomWarning,
            stacklevel=2,
        )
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
    """Params from a nested mapping and dotted overrides. The preset fills those of its keys that are absent or null.

    A mapping that writes all the main keys at their defaults would leave a preset no effect, so they give way to it.
    The lag alone, which says when a trade is possible, gives way only to a preset among the overrides.
    """
    schema = Params
    if content and _writes_the_defaults(content):
        if "preset" in overrides:
            content = nested(dict.fromkeys(_MAIN_KEYS), content)
        elif content.get("preset", "default") != "default":
            content = nested({key: None for key in _MAIN_KEYS if key != _LAG}, content)
            schema = _PresetBesideDefaults if overrides.keys().isdisjoint(_MAIN_KEYS) else Params
    tree = nested(overrides, content)
    unwritten = [key for key in PRESET_KEYS if _is_unwritten(tree, key)]
    preset = PRESETS.get(str(tree.get("preset")), PRESETS["default"])
    params = checked(schema, nested({key: preset[key] for key in unwritten}, tree))
    for key in unwritten:  # they stay open to a later preset
        section, _, name = key.rpartition(".")
        attrgetter(section)(params).model_fields_set.discard(name)
    return params


def with_overrides(params: Params, overrides: Mapping[str, Any]) -> Params:
    """A copy of the params with these dotted keys changed."""
    written = params.model_dump(exclude_unset=True)
    if isinstance(params, _PresetBesideDefaults):
        written = nested(MAIN_PRESETS["default"], written)
    return build_params(overrides, written)


def require_preset_effect(params: Params) -> None:
    """Refuse a preset whose every main value is overruled by a written one."""
    preset = MAIN_PRESETS[params.preset]
    if params.preset != "default" and all(attrgetter(key)(params) != value for key, value in preset.items()):
        raise InputError(
            f"preset: {params.preset} would have no effect, since a written value beats it: "
            f"set {', '.join(preset)} to null in params.yaml"
        )


def _writes_the_defaults(content: Mapping[str, Any]) -> bool:
    written = dotted(content)
    return all(written.get(key) == value for key, value in MAIN_PRESETS["default"].items())


def _is_unwritten(tree: Mapping[str, Any], key: str) -> bool:
    name, _, rest = key.partition(".")
    if not rest:
        return tree.get(name) is None
    section = tree.get(name, {})
    return isinstance(section, dict) and _is_unwritten(section, rest)


def checked(schema: type[Schema], content: Any) -> Schema:
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        raise InputError(_describe(error.errors())) from error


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
