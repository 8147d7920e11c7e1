"""The user's files that DVC's stages depend on."""

from pathlib import Path

from alphaloom.params.loading import dotted, parse_yaml
from alphaloom.runtime import layout
from alphaloom.runtime.errors import InputError

_KEYS = ("data.path", "data.members", "data.benchmark", "data.sectors", "discover.start_file")


def require_inputs() -> None:
    """DVC's own error names neither the param nor the cause."""
    written = dotted(parse_yaml(layout.PARAMS.read_bytes(), str(layout.PARAMS)) or {})
    for key in _KEYS:
        if written.get(key) is not None and not (path := Path(str(written[key]))).exists():
            if str(path).startswith("~"):
                raise InputError(f"{key} is {path}, and DVC doesn't expand ~: write {path.expanduser()}")
            raise InputError(f"{key} is {path}, and there is no {path.absolute()}")
