"""Jobs to results: from the cache where they are finished, and from workers where they are not."""

import zipfile
from collections.abc import Sequence
from concurrent.futures import Future, as_completed
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from alphaloom.market import Panel
from alphaloom.methods.harness import Harness
from alphaloom.params import Params
from alphaloom.runtime import layout
from alphaloom.runtime.console import say
from alphaloom.runtime.errors import first_line
from alphaloom.runtime.files import replacing
from alphaloom.runtime.threads import core_count
from alphaloom.studies.cluster import Cluster
from alphaloom.studies.jobs import Failure, Job, Result
from alphaloom.studies.processes import Processes


class Runner:
    """Use it in a `with` block. Workers start only when there is work for them."""

    def __init__(self, params: Params) -> None:
        self.params = params
        self._shared: dict[Panel, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if "_workers" in vars(self):
            self._workers.close()

    def run(self, jobs: Sequence[tuple[Panel, Job]]) -> list[Result | Failure]:
        """Each result is stored as it arrives. A failure is not, so it is tried again next time."""
        distinct = {job.key: (panel, job) for panel, job in jobs}
        outcomes: dict[str, Result | Failure] = {key: result for key in distinct if (result := _cached(key))}
        if outcomes:
            say(f"{len(outcomes):,} of {len(distinct):,} runs are already finished.")
        running = {self._submit(panel, job): job for key, (panel, job) in distinct.items() if key not in outcomes}
        if running:
            say(f"Starting {len(running):,} run{'s' * (len(running) > 1)}.")
        for future in as_completed(running):
            job = running.pop(future)
            outcome = outcomes[job.key] = _store(job, future)
            say(f"[{len(outcomes)}/{len(distinct)}] {job.title}: {_describe(outcome)}")
        return [outcomes[job.key] for _, job in jobs]

    @cached_property
    def _workers(self) -> Cluster | Processes:
        if self.params.cluster:
            return Cluster(self.params.cluster)
        return Processes(self.params.workers or max(1, core_count() // (self.params.threads or 1)))

    def _submit(self, panel: Panel, job: Job) -> Future[bytes | Failure]:
        if panel not in self._shared:
            self._shared[panel] = self._workers.share(panel)
        return self._workers.submit(self._shared[panel], job)


def _archive(key: str) -> Path:
    return layout.RUNS / f"{key}.zip"


def _cached(key: str) -> Result | None:
    if not _archive(key).exists():
        return None
    try:
        return Result(_archive(key))
    except (zipfile.BadZipFile, KeyError, ValueError):
        say(f"The cached run {_archive(key)} is damaged, so it runs again.")
        return None


def _store(job: Job, future: Future[bytes | Failure]) -> Result | Failure:
    error = future.exception()
    outcome = Failure(first_line(error)) if error else future.result()
    if isinstance(outcome, Failure):
        return outcome
    with replacing(_archive(job.key)) as draft:
        draft.write_bytes(outcome)
    Harness(layout.CHECKPOINTS / job.key).finish()
    return Result(_archive(job.key))


def _describe(outcome: Result | Failure) -> str:
    if isinstance(outcome, Failure):
        return f"failed: {outcome.reason}"
    if outcome.figures["pruned"]:
        return "pruned"
    return f"valid IC {outcome.figures['valid']['ic']:.4f}, {outcome.figures['timings']['seconds']:.0f} s"
