"""A name for a fit that changes whenever its result could."""

from pathlib import Path
from typing import Any

from alphaloom.methods.registry import METHODS
from alphaloom.params import Params
from alphaloom.runtime.hashing import code_hash, content_hash
from alphaloom.runtime.threads import thread_count


def fit_key(method: str, params: Params, data_hash: str, *more: Any) -> str:
    sections = params.model_dump(mode="json", include={"seed", "device", *METHODS[method].sections})
    encoder = Path(params.discover.encoder)
    local_model = "discover" in sections and encoder.is_dir()
    files = sorted((path.name, path.stat().st_mtime_ns) for path in encoder.iterdir()) if local_model else []
    return content_hash(code_hash(), method, sections, params.threads or thread_count(), files, data_hash, *more)
