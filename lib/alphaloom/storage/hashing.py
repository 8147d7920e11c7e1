"""Hashes that say whether stored work still belongs to the code at hand."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

PACKAGE = Path(__file__).parents[1]


def content_hash(*parts: Any) -> str:
    """Of arrays, and of anything that JSON can spell."""
    digest = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        digest.update(json.dumps(part.shape if is_array else part, sort_keys=True, default=str).encode())
        if is_array:
            digest.update(np.ascontiguousarray(part).data)
    return digest.hexdigest()[:32]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


@cache
def code_hash() -> str:
    """The same for a checkout and for a wheel built from it."""
    digest = hashlib.sha256()
    sources = {*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.jinja"), *(PACKAGE / "stages").glob("*.py")}
    for path in sorted(sources):
        digest.update(path.relative_to(PACKAGE).as_posix().encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()
