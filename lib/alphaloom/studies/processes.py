"""Workers on this machine."""

import itertools
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from alphaloom.market import Panel
from alphaloom.runtime.sharing import WORKER_NUMBER
from alphaloom.studies.jobs import Failure, Job, attempt


class Processes:
    """Each worker is a pool of one, so that a run that is killed takes no other with it."""

    def __init__(self, count: int) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="alphaloom-"))
        self._minders, self._minder = ThreadPoolExecutor(count), threading.local()
        self._numbers = itertools.count()
        self._others = set(multiprocessing.active_children())

    def share(self, panel: Panel) -> Path:
        """Workers map the same files, so the panel is in memory once."""
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        panel.save(folder)
        return folder

    def submit(self, shared: Path, job: Job) -> Future[bytes | Failure]:
        return self._minders.submit(self._run, shared, job)

    def close(self) -> None:
        self._minders.shutdown(wait=False, cancel_futures=True)
        for worker in set(multiprocessing.active_children()) - self._others:
            worker.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _run(self, shared: Path, job: Job) -> bytes | Failure:
        if not hasattr(self._minder, "number"):
            self._minder.number = next(self._numbers)
        if not hasattr(self._minder, "worker"):
            self._minder.worker = ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), _start, (self._folder, self._minder.number)
            )
        try:
            return self._minder.worker.submit(_attempt, shared, job).result()
        except BrokenProcessPool:
            del self._minder.worker
            return Failure("its process died; if memory ran out, lower the workers param")


def _start(folder: Path, number: int) -> None:
    """The parent handles Ctrl-C. If it is killed, the worker tidies up and follows."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ[WORKER_NUMBER] = str(number)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            shutil.rmtree(folder, ignore_errors=True)
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _attempt(shared: Path, job: Job) -> bytes | Failure:
    return attempt(Panel.load(shared), job)
