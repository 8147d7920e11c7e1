"""Stand-ins for the outputs of a stage that has no work.

DVC can't leave out a stage, and wants each of its outputs to exist. So a stage whose method isn't among the `models`
leaves empty ones, which later stages pass over.
"""

import logging
import os
import shutil
from pathlib import Path

from alphaloom.storage.files import write_text

logger = logging.getLogger(__name__)

_IN_A_FOLDER = "unused.json"  # git keeps no empty folder
_CONTENT = {".json": "{}\n", ".csv": "step\n", ".parquet": ""}


def skipped(is_needed: bool, *outputs: Path) -> bool:
    """Whether DVC has called a stage that isn't needed, whose outputs are then stood in for. By hand, it runs."""
    if is_needed or "DVC_STAGE" not in os.environ:
        return False
    logger.info("Nothing to do for these `models`.")
    leave_placeholders(*outputs)
    return True


def leave_placeholders(*outputs: Path) -> None:
    """Stand in for those of the outputs that don't exist."""
    for path in outputs:
        if not path.exists():
            file = path if path.suffix else path / _IN_A_FOLDER
            write_text(file, _CONTENT[file.suffix])


def is_written(path: Path) -> bool:
    """Whether an output exists, and is more than a placeholder."""
    if path.is_dir():
        return any(entry.name != _IN_A_FOLDER for entry in path.iterdir())
    return path.is_file() and path.stat().st_size > len(_CONTENT.get(path.suffix, ""))


def clear(*folders: Path) -> None:
    """Remove a stage's folders of outputs, as DVC does before it runs the stage."""
    for folder in folders:
        if folder.exists():
            shutil.rmtree(folder)
