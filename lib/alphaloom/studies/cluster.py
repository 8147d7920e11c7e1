"""Workers on a Ray cluster. They share no disk: panels go through Ray's object store, and results return as bytes."""

import os
from concurrent.futures import Future
from typing import Any

from alphaloom.market import Panel
from alphaloom.runtime.errors import InputError, first_line
from alphaloom.studies.jobs import Failure, Job, attempt


class Cluster:
    def __init__(self, address: str) -> None:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            import ray
        except ImportError:
            raise InputError("cluster needs Ray: install Alphaloom with its `ray` extra") from None
        try:
            ray.init(address, logging_level="error", log_to_driver=False)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise InputError(f"cluster: cannot reach Ray at {address}: {first_line(error)}") from error
        self._ray: Any = ray
        self._task = self._ray.remote(attempt)

    def share(self, panel: Panel) -> Any:
        """Ray copies it to a node once, and that node's workers map it."""
        return self._ray.put(panel)

    def submit(self, shared: Any, job: Job) -> Future[bytes | Failure]:
        """Ray runs a job again if its worker or node dies."""
        has_gpus = self._ray.cluster_resources().get("GPU", 0) > 0
        gpus = int(job.params.device.startswith("cuda") or (job.params.device == "auto" and has_gpus))
        return self._task.options(num_cpus=job.threads, num_gpus=gpus, max_retries=3).remote(shared, job).future()

    def close(self) -> None:
        self._ray.shutdown()
