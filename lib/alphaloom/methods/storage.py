"""A model on disk: one JSON file, or a folder with `config.json` and its weights. Nothing in either is run.

Format 2 adds the model's provenance and a checksum to format 1.
"""

import hashlib
import json
from collections.abc import Mapping, Set
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self, TypeVar

from pydantic import Field, JsonValue, TypeAdapter
from pydantic_core import to_jsonable_python

from alphaloom.errors import InputError
from alphaloom.market import Panel
from alphaloom.market.units import UNIT_POWERS
from alphaloom.params import LabelParams
from alphaloom.params.kinds import Section
from alphaloom.storage.files import read_json, replacing, require_version, write_json

FORMAT_VERSION = 2
CONFIG = "config.json"
WEIGHTS = "weights.safetensors"
TREES = "trees.txt"
A_MODEL = "a model saved by Alphaloom"

Choices = Mapping[str, int | float | str]
Value = TypeVar("Value")


class Provenance(Section):  # type: ignore[explicit-any]  # pydantic's own __init__
    """What a model learnt from, and how. A pool from another tool, or a model in format 1, knows little of it.

    `data` is `synthetic` for the demo market. `learnt_until` is the last bar that the fit or its choices used.
    `fields` are those that it was offered, with the extra ones' `units`. `rebased` says whether it saw rebased price
    levels or quoted ones, and `whole_market` whether it learnt from the non-members too. `settings` are its method's,
    and `chosen` is what validation chose.
    """

    method: str | None = None
    data: str = "user"
    release: str | None = None
    learnt_from: date | None = None
    learnt_until: date | None = None
    label: LabelParams | None = None
    fields: tuple[str, ...] = ()
    units: dict[str, str] = Field(default_factory=dict)
    rebased: bool | None = None
    whole_market: bool = False
    seed: int = 0
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    chosen: dict[str, int | float | str] = Field(default_factory=dict)

    def market_of(self, panel: Panel) -> Panel:
        """The panel whose cross-sections the model knows: the whole market's, if it learnt from that."""
        if not self.whole_market:
            return panel
        if panel.outsiders == "dropped":
            raise InputError(
                "this model learnt from the whole market, and places each member among all of its stocks: "
                "set data.learn_from to all"
            )
        return panel.whole_market()

    def require_units(self, fields: Set[str], panel: Panel) -> None:
        """Refuse a panel on which one of these fields would mean something else than it did in the fit."""
        if self.rebased is None:  # it is still being fitted, or came from another tool
            return
        for name in sorted(fields):
            learnt, given = self.units.get(name, "ratio"), panel.units.get(name, "ratio")
            if name in panel.fields and UNIT_POWERS[learnt] != UNIT_POWERS[given]:
                raise InputError(
                    f"this model learnt from ${name} in the unit {learnt}, and here its unit is {given}: "
                    f"set data.fields to {{{name}: {learnt}}}, or fit it again"
                )


@dataclass(frozen=True)
class SavedModel:
    """A model's file or folder, opened and checked."""

    path: Path
    config: Mapping[str, object]

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read it, and refuse one of a later release or one that has changed since it was saved."""
        saved = cls(path, read_json(path / CONFIG if path.is_dir() else path, A_MODEL))
        if "exprs" in saved.config and "format_version" not in saved.config:
            raise InputError(
                f"{path} looks like AlphaGen's, whose operators differ: translate it with `alphaloom convert`"
            )
        if saved.version != 1:
            require_version(path, saved.version, FORMAT_VERSION)
        if "checksum" in saved.config:
            files = {name: saved.file(name) for name in saved.value("files", list[str])}
            if saved.config["checksum"] != _checksum(saved.config, files):
                raise InputError(
                    f"{path} is damaged, or was edited: it is not as it was saved. "
                    "If the edit is yours, delete its line `checksum` too"
                )
        return saved

    @property
    def version(self) -> int:
        return self.value("format_version", int)

    @property
    def provenance(self) -> Provenance:
        known = {key: self.config[key] for key in Provenance.model_fields if key in self.config}
        anchors = self.config.get("anchors")
        if self.version == 1 and self.path.is_dir() and isinstance(anchors, dict):
            known["learnt_until"] = anchors["last"]  # they were taken at the end of validation
        if self.version == 1:
            known["rebased"] = True
        return Provenance.model_validate(known)

    def value(self, key: str, kind: type[Value]) -> Value:
        """What the model's `config` gave under this key, checked to be of that kind, such as `list[float]`."""
        return TypeAdapter(kind).validate_python(self.config[key])

    def file(self, name: str) -> bytes:
        """What the model's `files` gave under this name."""
        return (self.path / Path(name).name).read_bytes()


def save_model(
    path: Path, provenance: Provenance, config: Mapping[str, object], files: Mapping[str, bytes] | None
) -> None:
    """Write a folder, or with None for `files` just its JSON. `config` may hold NumPy's arrays and numbers."""
    content = {"format_version": FORMAT_VERSION, **provenance.model_dump(), "files": list(files or ())}
    if taken := sorted(config.keys() & {*content, "checksum"}):
        raise InputError(f"a model's config can't have the key {taken[0]}, which every saved model has")
    plain = to_jsonable_python(content | dict(config), inf_nan_mode="null", fallback=lambda array: array.tolist())
    plain = {"checksum": _checksum(plain, files or {})} | plain
    path = path.expanduser().resolve()
    if path.exists() and not _holds_only_a_model(path, is_folder=files is not None):
        raise InputError(
            f"{path} exists and is not just a model of this kind, so it is left alone: choose another place"
        )
    if files is None:
        write_json(path, plain)
        return
    with replacing(path) as draft:
        write_json(draft / CONFIG, plain)
        for name, weights in files.items():
            (draft / name).write_bytes(weights)


def _holds_only_a_model(path: Path, is_folder: bool) -> bool:
    """Whether replacing it would lose nothing of the user's."""
    if path.is_dir() != is_folder:
        return False
    names = {entry.name for entry in path.iterdir()} if is_folder else set()
    if is_folder and not names:
        return True
    try:
        config = read_json(path / CONFIG if is_folder else path, A_MODEL)
    except InputError:
        return False
    return {"format_version", "data"} <= config.keys() and names <= {CONFIG, WEIGHTS, TREES, *config.get("files", ())}


def _checksum(config: Mapping[str, object], files: Mapping[str, bytes]) -> str:
    """Of the values and not their text, so that other line endings or indents do no harm."""
    values = {key: value for key, value in config.items() if key != "checksum"}
    return hashlib.sha256(b"".join([json.dumps(values, sort_keys=True).encode(), *files.values()])).hexdigest()
