"""The user's files that DVC's stages depend on."""

import os
import shutil
from pathlib import Path

from alphaloom.errors import InputError
from alphaloom.params import load_params
from alphaloom.params.loading import dotted
from alphaloom.params.yaml_text import parse_yaml
from alphaloom.project import layout


def require_inputs() -> None:
    """Refuse an input that DVC wouldn't find, since its own error names neither the param nor the cause."""
    params = load_params(layout.PARAMS)
    written = dotted(parse_yaml(layout.PARAMS.read_bytes(), str(layout.PARAMS)) or {})
    for key, expanded in params.files.items():
        path = Path(str(written[key]))
        if path != expanded:
            raise InputError(f"{key} is {path}, and DVC doesn't expand ~: write {expanded}")
        _copy_from_main_workspace(path)
        if not path.exists():
            raise InputError(f"{key} is {path}, and there is no {path.absolute()}")


def _copy_from_main_workspace(path: Path) -> None:
    """`dvc exp run --temp` and `--queue` work in a copy of the project that lacks its untracked files.

    A link wouldn't do: DVC commits it with the experiment, and applying that would put it in the file's place.
    """
    original = Path(os.environ.get("DVC_ROOT", "."), path)
    if original.exists() and not os.path.lexists(path) and ".." not in path.parts:
        path.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if original.is_dir() else shutil.copy)(original, path)
