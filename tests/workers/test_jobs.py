import os
import signal

import pytest

from alphaloom.formulas import parse
from alphaloom.methods import Fit, Method, as_method
from alphaloom.methods.searches.common.model import PoolModel
from alphaloom.workers.cluster import gpus_for
from alphaloom.workers.jobs import Failure, Job, Result
from alphaloom.workers.runner import Runner
from tests.builders import quick_params, small_dataset


class Scripted(Method):
    name = "scripted"
    does: str

    def fit(self, dataset, run):
        state = run.checkpoints.restore()
        if self.does == "raise":
            raise LookupError("a bug")
        if self.does == "die once" and state is None:
            run.checkpoints.save(0.5, 0.0, lambda: {"process": os.getpid()})
            os.kill(os.getpid(), signal.SIGKILL)
        return Fit(PoolModel((parse("$open / $close"),), (1.0,)), figures={"run": {"resumed": int(bool(state))}})


def job(method, **overrides):
    params = quick_params(**overrides)
    return Job("a run", as_method(method, params), params, small_dataset().split, "bars")


def test_a_killed_worker_costs_no_other_run_and_its_own_resumes_in_the_next(tmp_path):
    jobs = [(small_dataset().panel, job(Scripted(does=does))) for does in ("die once", "raise", "finish")]
    with Runner(quick_params(workers=1), tmp_path) as runner:
        killed, broken, finished = runner.run(jobs)
        (again,) = runner.run(jobs[:1])
    assert killed == Failure("its process died; if memory ran out, lower the workers param")
    assert broken.reason.startswith("LookupError: a bug (test_jobs.py:")
    assert isinstance(finished, Result)
    assert [result.figures["fit"]["run"]["resumed"] for result in (finished, again)] == [0, 1]
    assert list((tmp_path / "checkpoints").iterdir()) == []


@pytest.mark.parametrize(
    ("method", "device", "in_cluster", "reserved"),
    [
        ("maple", "auto", 2, 1),
        ("maple", "auto", 0, 0),
        ("maple", "cpu", 2, 0),
        ("maple", "cuda", 0, 1),
        ("gp", "auto", 2, 0),
    ],
)
def test_a_cluster_reserves_a_gpu_for_a_run_that_would_use_one(method, device, in_cluster, reserved):
    assert gpus_for(job(method, device=device), in_cluster) == reserved
