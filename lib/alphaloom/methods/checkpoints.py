"""Checkpoints, from which a fit that was stopped goes on to the same result."""

import hashlib
import io
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from alphaloom.storage.files import replacing

logger = logging.getLogger(__name__)

State = dict[str, Any]

# Saving takes a small share of the time, however large the state.
_WORK_PER_SAVE = 30
_DIGEST_BYTES = hashlib.sha256().digest_size


class Checkpoints:
    """Where one fit saves its state. With no `path` nothing is saved.

    The path must be one that only this very fit would use: name it by `fit_key`. `on_progress(share done, best
    validation figure)` hears of each checkpoint, the restored ones too, and may raise to stop the fit.
    """

    def __init__(self, path: Path | None = None, on_progress: Callable[[float, float], None] | None = None) -> None:
        self.path = path
        self.on_progress = on_progress
        self._history: list[tuple[float, float]] = []
        self._next_save = 0.0

    def restore(self) -> State | None:
        """The state that was last saved, if there is one."""
        if not (self.path and self.path.exists()):
            return None
        import torch

        stored = self.path.read_bytes()
        if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() != stored[:_DIGEST_BYTES]:
            logger.warning(f"The checkpoint {self.path} is damaged, so this run starts again.")
            return None
        history, state = torch.load(io.BytesIO(stored[_DIGEST_BYTES:]), map_location="cpu", weights_only=True)
        logger.info(f"Resuming from a checkpoint at {history[-1][0]:.0%}.")
        for done, best in history:
            self._report(done, best)
        return state

    def save(self, done: float, best: float, state: Callable[[], State]) -> None:
        """Report progress, and save `state()` if it is time to. A state holds tensors and plain Python values."""
        self._report(min(1.0, float(done)), float(best))
        started = time.monotonic()
        if self.path and started >= self._next_save:
            import torch

            content = io.BytesIO()
            torch.save((self._history, state()), content)
            with replacing(self.path) as draft:
                draft.write_bytes(hashlib.sha256(content.getvalue()).digest() + content.getvalue())
            self._next_save = started + _WORK_PER_SAVE * (time.monotonic() - started)

    def child(self, name: str) -> "Checkpoints":
        """The checkpoints of a further step of the same fit, such as a refit."""
        return Checkpoints(self.path and self.path.with_name(f"{self.path.name}.{name}"))

    def clear(self) -> None:
        """Delete them, and their children, once the results are stored."""
        if self.path:
            for path in [self.path, *self.path.parent.glob(f"{self.path.name}.*")]:
                path.unlink(missing_ok=True)

    def _report(self, done: float, best: float) -> None:
        self._history.append((done, best))
        if self.on_progress:
            self.on_progress(done, best)
