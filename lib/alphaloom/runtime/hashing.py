"""Hashes that say whether stored work still belongs to the code at hand."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


@cache
def code_hash() -> str:
    """The same for a checkout and for a wheel built from it."""
    digest = hashlib.sha256()
    sources = {*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.jinja"), *(PACKAGE / "stages").glob("*.py")}
    for path in sorted(sources):
        digest.update(path.relative_to(PACKAGE).as_posix().encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()
