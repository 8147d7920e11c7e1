"""A model that is saved as a folder: `config.json`, and its weights beside it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alphaloom.runtime.files import replacing, write_json

FOLDER_VERSION = 1
WEIGHTS = "weights.safetensors"


def save_folder(path: Path, method: str, origin: str, config: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    with replacing(path) as draft:
        write_json(
            draft / "config.json", {"format_version": FOLDER_VERSION, "method": method, "data": origin, **config}
        )
        for name, content in files.items():
            (draft / name).write_bytes(content)
