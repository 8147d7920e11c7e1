"""Hashes that say whether stored work still belongs to the files and settings at hand."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np


def content_hash(*parts: Any) -> str:
    """Of arrays, and of anything that JSON can spell."""
    digest = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        digest.update(json.dumps(part.shape if is_array else part, sort_keys=True, default=str).encode())
        if is_array:
            digest.update(np.ascontiguousarray(part).data)
    return digest.hexdigest()[:32]


def file_hash(path: Path | str) -> str:
    digest = hashlib.sha256()
    # Not `hashlib.file_digest`, whose set-up takes longer than each of a Qlib store's 50,000 files does.
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        while chunk := file.read(1 << 16):
            digest.update(chunk)
    return digest.hexdigest()[:32]
