"""Jobs to results: from the cache where they are finished, and from workers where they are not."""

import logging
import zipfile
from collections.abc import Sequence
from concurrent.futures import Future, as_completed
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from alphaloom.compute.threads import core_count
from alphaloom.errors import first_line
from alphaloom.market import Panel
from alphaloom.methods.checkpoints import Checkpoints
from alphaloom.params import Params
from alphaloom.storage.files import replacing
from alphaloom.workers.cluster import Cluster
from alphaloom.workers.jobs import Failure, Job, Result
from alphaloom.workers.processes import Processes

logger = logging.getLogger(__name__)


class Runner:
    """Runs jobs on the workers that the params ask for, and keeps their results and checkpoints in `cache`.

    Use it in a `with` block. Workers start only when there is work for them.
    """

    def __init__(self, params: Params, cache: Path = Path(".cache")) -> None:
        self.params = params
        self._runs = cache / "runs"
        self._checkpoints = cache / "checkpoints"
        self._shared: dict[Panel, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if "_workers" in vars(self):
            self._workers.close()

    def run(self, jobs: Sequence[tuple[Panel, Job]]) -> list[Result | Failure]:
        """Each job's outcome. A result is stored as it arrives. A failure is not, so it is tried again next time."""
        distinct = {job.key: (panel, job) for panel, job in jobs}
        outcomes: dict[str, Result | Failure] = {key: result for key in distinct if (result := self._cached(key))}
        if outcomes:
            logger.info(f"{len(outcomes):,} of {len(distinct):,} runs are already finished.")
        running = {self._submit(panel, job): job for key, (panel, job) in distinct.items() if key not in outcomes}
        if running:
            logger.info("Starting 1 run." if len(running) == 1 else f"Starting {len(running):,} runs.")
        for future in as_completed(running):
            job = running.pop(future)
            outcome = outcomes[job.key] = self._store(job, future)
            logger.info(f"[{len(outcomes)}/{len(distinct)}] {job.title}: {_describe(outcome)}")
        return [outcomes[job.key] for _, job in jobs]

    @cached_property
    def _workers(self) -> Cluster | Processes:
        if self.params.cluster:
            return Cluster(self.params.cluster)
        return Processes(self.params.workers or max(1, core_count() // (self.params.threads or 1)))

    def _submit(self, panel: Panel, job: Job) -> Future[bytes | Failure]:
        if panel not in self._shared:
            self._shared[panel] = self._workers.share(panel)
        return self._workers.submit(self._shared[panel], job, self._checkpoints / job.key)

    def _cached(self, key: str) -> Result | None:
        archive = self._runs / f"{key}.zip"
        if not archive.exists():
            return None
        try:
            return Result(archive)
        except (zipfile.BadZipFile, KeyError, ValueError):
            logger.warning(f"The cached run {archive} is damaged, so it runs again.")
            return None

    def _store(self, job: Job, future: Future[bytes | Failure]) -> Result | Failure:
        error = future.exception()
        outcome = Failure(first_line(error)) if error else future.result()
        if isinstance(outcome, Failure):
            return outcome
        archive = self._runs / f"{job.key}.zip"
        with replacing(archive) as draft:
            draft.write_bytes(outcome)
        Checkpoints(self._checkpoints / job.key).clear()
        return Result(archive)


def _describe(outcome: Result | Failure) -> str:
    if isinstance(outcome, Failure):
        return f"failed: {outcome.reason}"
    if outcome.figures["pruned"]:
        return "pruned"
    return f"valid IC {outcome.figures['valid']['ic']:.4f}, {outcome.figures['timings']['seconds']:.0f} s"
