"""What a caller lends to a fit: a place for checkpoints, and an ear for its progress."""

import hashlib
import io
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from alphaloom.runtime.console import say
from alphaloom.runtime.files import replacing

State = dict[str, Any]

# Saving takes a small share of the time, however large the state.
_WORK_PER_SAVE = 30
_DIGEST_BYTES = hashlib.sha256().digest_size


class Harness:
    """`checkpoint` must be a path that only this very fit would use; see `methods.identity`.

    `prepared` is the output of `embed`. `on_progress(share done, best validation figure)` may raise to stop the fit.
    """

    def __init__(
        self,
        checkpoint: Path | None = None,
        prepared: Path | None = None,
        on_progress: Callable[[float, float], None] | None = None,
    ) -> None:
        self.checkpoint, self.prepared, self.on_progress = checkpoint, prepared, on_progress
        self._history: list[tuple[float, float]] = []
        self._next_save = 0.0

    def restore(self) -> State | None:
        if not (self.checkpoint and self.checkpoint.exists()):
            return None
        import torch

        stored = self.checkpoint.read_bytes()
        if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() != stored[:_DIGEST_BYTES]:
            say(f"The checkpoint {self.checkpoint} is damaged, so this run starts again.")
            return None
        history, state = torch.load(io.BytesIO(stored[_DIGEST_BYTES:]), map_location="cpu", weights_only=True)
        say(f"Resuming from a checkpoint at {history[-1][0]:.0%}.")
        for done, best in history:
            self._report(done, best)
        return state

    def passed(self, done: float, best: float, state: Callable[[], State]) -> None:
        """Call it wherever the fit could go on from `state()`: tensors, and plain Python values."""
        self._report(min(1.0, float(done)), float(best))
        started = time.monotonic()
        if self.checkpoint and started >= self._next_save:
            import torch

            content = io.BytesIO()
            torch.save((self._history, state()), content)
            with replacing(self.checkpoint) as draft:
                draft.write_bytes(hashlib.sha256(content.getvalue()).digest() + content.getvalue())
            self._next_save = started + _WORK_PER_SAVE * (time.monotonic() - started)

    def later_part(self, name: str) -> "Harness":
        """For a further step of the same fit, such as a refit, with a checkpoint of its own."""
        return Harness(self.checkpoint and self.checkpoint.with_name(f"{self.checkpoint.name}.{name}"), self.prepared)

    def finish(self) -> None:
        """Call it once the results are stored."""
        if self.checkpoint:
            for path in [self.checkpoint, *self.checkpoint.parent.glob(f"{self.checkpoint.name}.*")]:
                path.unlink(missing_ok=True)

    def _report(self, done: float, best: float) -> None:
        self._history.append((done, best))
        if self.on_progress:
            self.on_progress(done, best)
