"""Workers on a Ray cluster. They share no disk: panels go through Ray's object store, and results return as bytes."""

import os
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from alphaloom.errors import InputError, first_line
from alphaloom.market import Panel
from alphaloom.workers.jobs import Failure, Job, Parcel, attempt


class Cluster:
    """A connection to Ray."""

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
        """Store a panel for the workers. Ray copies it to a node once, and that node's workers map it."""
        return self._ray.put(panel)

    def submit(self, shared: Any, job: Job, checkpoints: Path) -> Future[bytes | Failure]:
        """Start a job. Ray runs it again if its worker or node dies."""
        gpus = gpus_for(job, self._ray.cluster_resources().get("GPU", 0))
        task = self._task.options(num_cpus=job.threads, num_gpus=gpus, max_retries=3)
        return task.remote(shared, Parcel.of(job, checkpoints)).future()

    def close(self) -> None:
        self._ray.shutdown()


def gpus_for(job: Job, in_cluster: float) -> int:
    """How many GPUs to reserve. Ray hides them from a task that reserves none."""
    device = job.params.device
    return int(job.method.uses_gpu and (device.startswith("cuda") or (device == "auto" and in_cluster > 0)))
